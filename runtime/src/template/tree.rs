//! The untyped tree that every factory wraps.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crdsmith_schema::{FieldPath, Step};
use serde_json::Value;

use crate::Error;
use crate::expr::Expression;

#[derive(Clone, Default)]
pub(crate) enum Tree {
    /// Left out of its map or list.
    #[default]
    Unset,
    Literal(Value),
    List(Vec<Tree>),
    Map(BTreeMap<String, Tree>),
    Expression(Arc<Expression>),
    /// A mistake in a chain of setters, kept until `build` or the graph can report it with its path.
    Fault(String),
}

impl Tree {
    pub(crate) fn from_json(json: serde_json::Result<Value>) -> Self {
        json.map_or_else(|error| Self::Fault(error.to_string()), Self::Literal)
    }

    pub(crate) fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::List(
            items
                .into_iter()
                .filter(|item| !matches!(item, Self::Unset))
                .collect(),
        )
    }

    pub(crate) fn map(entries: impl IntoIterator<Item = (String, Self)>) -> Self {
        Self::Map(
            entries
                .into_iter()
                .filter(|(_, value)| !matches!(value, Self::Unset))
                .collect(),
        )
    }

    pub(crate) fn as_str(&self) -> Option<&str> {
        match self {
            Self::Literal(value) => value.as_str(),
            _ => None,
        }
    }

    /// The literal text at a path of keys.
    pub(crate) fn text_at(&self, path: &[&str]) -> Option<&str> {
        match (self, path) {
            (Self::Literal(value), _) => {
                path.iter().fold(value, |value, key| &value[*key]).as_str()
            }
            (Self::Map(entries), [key, rest @ ..]) => entries.get(*key)?.text_at(rest),
            _ => None,
        }
    }

    /// Turns the top level of a literal into a tree, so that one part of it can change.
    pub(crate) fn open(&mut self) {
        *self = match std::mem::take(self) {
            Self::Literal(Value::Object(entries)) => Self::Map(
                entries
                    .into_iter()
                    .map(|(key, value)| (key, Self::Literal(value)))
                    .collect(),
            ),
            Self::Literal(Value::Array(items)) => {
                Self::List(items.into_iter().map(Self::Literal).collect())
            }
            Self::Literal(Value::Null) => Self::Unset,
            other => other,
        };
    }

    /// Puts `value` at `path`, making the maps on the way. An index may name the place just past a list's end.
    pub(crate) fn set(&mut self, path: &[Step], value: Self) {
        let [step, rest @ ..] = path else {
            return *self = value;
        };
        self.open();
        match (&mut *self, step) {
            (Self::Unset, _) if matches!(value, Self::Unset) => {}
            (Self::Unset, _) => {
                *self = if matches!(step, Step::Key(_)) {
                    Self::Map(BTreeMap::new())
                } else {
                    Self::List(Vec::new())
                };
                self.set(path, value);
            }
            (Self::Map(entries), Step::Key(key)) => {
                let mut entry = entries.remove(key).unwrap_or_default();
                entry.set(rest, value);
                if !matches!(entry, Self::Unset) {
                    entries.insert(key.clone(), entry);
                }
            }
            (Self::List(items), Step::Index(index)) if *index <= items.len() => {
                let mut item = if *index < items.len() {
                    items.remove(*index)
                } else {
                    Self::Unset
                };
                item.set(rest, value);
                if !matches!(item, Self::Unset) {
                    items.insert(*index, item);
                }
            }
            (Self::Fault(_), _) => {}
            (other, _) => {
                let found = match other {
                    Self::List(items) => format!("a list of {} items", items.len()),
                    Self::Expression(_) => "a reference".to_owned(),
                    _ => "a value of another type".to_owned(),
                };
                *other = Self::Fault(format!(
                    "cannot set `{}` inside {found}",
                    FieldPath::from_iter(path.iter().cloned())
                ));
            }
        }
    }

    /// The JSON of this tree, in which `leaf` gives the value of each expression.
    pub(crate) fn to_json(
        &self,
        leaf: &mut dyn FnMut(FieldPath) -> Result<Value, Error>,
    ) -> Result<Value, Error> {
        self.json_at(&mut Vec::new(), leaf)
    }

    fn json_at(
        &self,
        path: &mut Vec<Step>,
        leaf: &mut dyn FnMut(FieldPath) -> Result<Value, Error>,
    ) -> Result<Value, Error> {
        let mut child = |step: Step, tree: &Self| {
            path.push(step);
            let json = tree.json_at(path, leaf);
            path.pop();
            json
        };
        match self {
            Self::Unset => Ok(Value::Null),
            Self::Literal(value) => Ok(value.clone()),
            Self::List(items) => items
                .iter()
                .enumerate()
                .map(|(index, item)| child(index.into(), item))
                .collect(),
            Self::Map(entries) => entries
                .iter()
                .map(|(key, value)| Ok((key, child(key.as_str().into(), value)?)))
                .collect(),
            Self::Expression(_) => leaf(path.iter().cloned().collect()),
            Self::Fault(cause) => Err(Error::at(&path.iter().cloned().collect(), cause)),
        }
    }
}

// Any literal may end up in a Secret, so only the structure shows.
impl fmt::Debug for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unset => f.write_str("<unset>"),
            Self::Literal(_) => f.write_str("<literal>"),
            Self::List(items) => f.debug_list().entries(items).finish(),
            Self::Map(entries) => f.debug_map().entries(entries).finish(),
            Self::Expression(_) => f.write_str("<reference>"),
            Self::Fault(cause) => write!(f, "<{cause}>"),
        }
    }
}
