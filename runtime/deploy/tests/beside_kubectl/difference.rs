//! Comparing two objects, field by field.

use std::collections::BTreeSet;
use std::fmt;

use serde_json::Value;

/// The last step of the path at which two lists have their common items in another order.
pub(crate) const ORDER: &str = "(order)";

#[derive(Clone, PartialEq)]
pub(crate) struct Difference {
    /// An item of a list is `[name]` if all items have names, and otherwise `[position]`.
    pub(crate) path: Vec<String>,
    pub(crate) left: Option<Value>,
    pub(crate) right: Option<Value>,
}

impl Difference {
    /// The path with `[]` for each item, as in `spec.ports[].port`.
    pub(crate) fn field(&self) -> String {
        let steps: Vec<&str> = self
            .path
            .iter()
            .map(|step| if step.starts_with('[') { "[]" } else { step })
            .collect();
        steps.join(".").replace(".[", "[")
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.path.starts_with(&other.path) || other.path.starts_with(&self.path)
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [left, right] = [&self.left, &self.right]
            .map(|side| side.as_ref().map_or("(none)".into(), Value::to_string));
        write!(f, "{}: {left} | {right}", self.path.join("."))
    }
}

/// The innermost fields in which two values differ.
pub(crate) fn differences(left: &Value, right: &Value) -> Vec<Difference> {
    let mut found = Vec::new();
    compare(Some(left), Some(right), &[], &mut found);
    found
}

fn compare(
    left: Option<&Value>,
    right: Option<&Value>,
    path: &[String],
    found: &mut Vec<Difference>,
) {
    if left == right {
        return;
    }
    let below = |step: &str| [path, &[step.to_owned()]].concat();
    let by_name = [left, right].into_iter().flatten().all(has_named_items);
    let (Some(ours), Some(theirs)) = (children(left, by_name), children(right, by_name)) else {
        return found.push(Difference {
            path: path.to_vec(),
            left: left.cloned(),
            right: right.cloned(),
        });
    };
    if ours.is_empty() && theirs.is_empty() {
        return found.push(Difference {
            path: path.to_vec(),
            left: left.cloned(),
            right: right.cloned(),
        });
    }
    for step in ours
        .iter()
        .chain(&theirs)
        .map(|(step, _)| step)
        .collect::<BTreeSet<_>>()
    {
        compare(
            child(&ours, step),
            child(&theirs, step),
            &below(step),
            found,
        );
    }
    let (our_order, their_order) = (common_steps(&ours, &theirs), common_steps(&theirs, &ours));
    if left.is_some_and(Value::is_array) && our_order != their_order {
        found.push(Difference {
            path: below(ORDER),
            left: Some(our_order),
            right: Some(their_order),
        });
    }
}

type Children<'a> = [(String, &'a Value)];

/// `None` for a scalar.
fn children(value: Option<&Value>, by_name: bool) -> Option<Vec<(String, &Value)>> {
    let step = |index: usize, item: &Value| match item["name"].as_str() {
        Some(name) if by_name => format!("[{name}]"),
        _ => format!("[{index}]"),
    };
    match value {
        None => Some(Vec::new()),
        Some(Value::Object(entries)) => Some(
            entries
                .iter()
                .map(|(key, value)| (key.clone(), value))
                .collect(),
        ),
        Some(Value::Array(items)) => Some(
            items
                .iter()
                .enumerate()
                .map(|(at, item)| (step(at, item), item))
                .collect(),
        ),
        Some(_) => None,
    }
}

fn child<'a>(children: &Children<'a>, step: &str) -> Option<&'a Value> {
    children
        .iter()
        .find(|(other, _)| other == step)
        .map(|(_, value)| *value)
}

fn common_steps(children: &Children<'_>, others: &Children<'_>) -> Value {
    children
        .iter()
        .filter(|(step, _)| child(others, step).is_some())
        .map(|(step, _)| step.as_str())
        .collect()
}

fn has_named_items(value: &Value) -> bool {
    let Some(items) = value.as_array() else {
        return false;
    };
    items
        .iter()
        .filter_map(|item| item["name"].as_str())
        .collect::<BTreeSet<_>>()
        .len()
        == items.len()
}

/// What is at a path of a [`Difference`]. Of items with one name, the last counts.
pub(crate) fn at<'a>(value: &'a Value, path: &[String]) -> Option<&'a Value> {
    let Some((step, rest)) = path.split_first() else {
        return Some(value);
    };
    let below = match step
        .strip_prefix('[')
        .and_then(|step| step.strip_suffix(']'))
    {
        None => value.get(step),
        Some(item) => match item.parse::<usize>() {
            Ok(index) => value.get(index),
            Err(_) => value
                .as_array()?
                .iter()
                .rfind(|other| other["name"] == item),
        },
    };
    at(below?, rest)
}
