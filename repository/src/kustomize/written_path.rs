//! Follows a path of a built object through a base or a patch, whose lists have other items.

use crdsmith_schema::json::{entries, items, text};
use crdsmith_schema::{FieldPath, Step, try_value_at};
use serde_json::Value;

/// The fields by which Kubernetes merges the items of a list.
const MERGE_KEYS: [&str; 8] = [
    "mountPath",
    "containerPort",
    "name",
    "port",
    "devicePath",
    "topologyKey",
    "ip",
    "type",
];

/// How far a path leads in what somebody wrote.
pub(super) struct Reach<'a> {
    /// The path there.
    pub(super) path: FieldPath,
    /// How many of the built object's steps that covers.
    pub(super) depth: usize,
    /// What stands at its end. A removal counts as null.
    pub(super) value: &'a Value,
}

pub(super) fn follow<'a>(mut written: &'a Value, mut built: &Value, path: &[Step]) -> Reach<'a> {
    let mut own = FieldPath::default();
    for step in path {
        let own_step = match step {
            Step::Key(_) => Some(step.clone()),
            Step::Index(index) => same_item(items(written), items(built), *index).map(Step::Index),
        };
        let Some((inner, own_step)) = own_step.and_then(|it| Some((it.get(written)?, it))) else {
            break;
        };
        own.push(own_step);
        written = inner;
        built = step.get(built).unwrap_or(&Value::Null);
    }
    Reach {
        depth: own.len(),
        path: own,
        value: written,
    }
}

fn same_item(written: &[Value], built: &[Value], index: usize) -> Option<usize> {
    let item = built.get(index)?;
    // Of equal items, the one in the same place is meant.
    let find = |is_same: &dyn Fn(&Value) -> bool| match written.get(index) {
        Some(other) if is_same(other) => Some(index),
        _ => written.iter().position(is_same),
    };
    let by_key = |key: &&str| {
        let own = item.get(key)?;
        find(&|other| other.get(key) == Some(own))
    };
    let mut keys = MERGE_KEYS.iter().filter(|key| item.get(key).is_some());
    find(&|other| other == item)
        .or_else(|| keys.next().and_then(by_key))
        .or((written.len() == built.len()).then_some(index))
}

/// The same for one operation of a JSON patch. Its path starts at the operation.
pub(super) fn follow_operation<'a>(
    operation: &'a Value,
    built: &Value,
    path: &[Step],
    is_about_key: bool,
) -> Option<Reach<'a>> {
    if operation["op"] == "test" {
        return None;
    }
    let value = &operation["value"];
    let tokens = Vec::from_iter(text(&operation["path"]).split('/').skip(1));
    for (depth, (token, step)) in tokens.iter().zip(path).enumerate() {
        let is_same = match step {
            Step::Key(key) => token.replace("~1", "/").replace("~0", "~") == *key,
            // A later operation may have moved the item that this one adds.
            Step::Index(_) if depth + 1 == tokens.len() && operation["op"] == "add" => {
                let item = try_value_at(built, &path[..=depth]).unwrap_or(&Value::Null);
                item == value || (item["name"].is_string() && item["name"] == value["name"])
            }
            Step::Index(index) => *token == index.to_string(),
        };
        if !is_same {
            return None;
        }
    }
    let at_pointer = |value| Reach {
        path: FieldPath::from_iter(["path"]),
        depth: path.len(),
        value,
    };
    let Some((head, rest)) = path.split_at_checked(tokens.len()) else {
        // It changes something inside the value at the path.
        return Some(at_pointer(operation));
    };
    let is_field = matches!(head.last(), Some(Step::Key(_)));
    if rest.is_empty() && (operation.get("value").is_none() || (is_about_key && is_field)) {
        return Some(at_pointer(value));
    }
    let inner = follow(value, try_value_at(built, head)?, rest);
    Some(Reach {
        path: FieldPath::from_iter(["value"]).join_all(&inner.path),
        depth: head.len() + inner.depth,
        value: inner.value,
    })
}

/// The first field or item that passes the test, which gets an item's key as empty.
pub(super) fn find(value: &Value, test: &dyn Fn(&str, &Value) -> bool) -> Option<FieldPath> {
    let fields = entries(value).map(|(key, inner)| (key.as_str().into(), inner));
    let items = items(value).iter().enumerate();
    for (step, inner) in fields.chain(items.map(|(index, inner)| (index.into(), inner))) {
        let path = FieldPath::from(vec![step]);
        if test(path[0].key().unwrap_or_default(), inner) {
            return Some(path);
        }
        if let Some(rest) = find(inner, test) {
            return Some(path.join_all(&rest));
        }
    }
    None
}
