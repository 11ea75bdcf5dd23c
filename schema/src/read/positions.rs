//! Where each value of a document stands. Built on demand, since most documents have nothing to report.

use std::collections::HashMap;

use serde_json::Value;

use super::events::Span;
use super::yaml::Tree;
use crate::Step;

#[derive(Clone)]
pub(super) struct Positions {
    span: Span,
    children: Children,
}

#[derive(Clone)]
enum Children {
    None,
    Items(Vec<Positions>),
    Entries(HashMap<String, (Span, Positions)>),
}

/// The spans of a value, and of its key if it has one.
pub(super) struct Found {
    pub(super) key: Option<Span>,
    pub(super) value: Span,
    /// False when the path leads nowhere, and this is the last value on its way.
    pub(super) exact: bool,
}

impl Positions {
    pub(super) fn find<'a>(&self, steps: impl Iterator<Item = &'a Step>) -> Found {
        let (mut key, mut node) = (None, self);
        for step in steps {
            let child = match (&node.children, step) {
                (Children::Items(items), Step::Index(index)) => {
                    items.get(*index).map(|item| (None, item))
                }
                (Children::Entries(entries), Step::Key(name)) => {
                    entries.get(name).map(|(key, value)| (Some(*key), value))
                }
                _ => None,
            };
            let Some(child) = child else {
                return Found {
                    key,
                    value: node.span,
                    exact: false,
                };
            };
            (key, node) = child;
        }
        Found {
            key,
            value: node.span,
            exact: true,
        }
    }
}

impl Tree for Positions {
    type Entries = HashMap<String, (Span, Positions)>;

    fn scalar(_: Value, span: Span) -> Self {
        Self {
            span,
            children: Children::None,
        }
    }

    fn list(items: Vec<Self>, span: Span) -> Self {
        Self {
            span,
            children: Children::Items(items),
        }
    }

    fn mapping(entries: Self::Entries, span: Span) -> Self {
        Self {
            span,
            children: Children::Entries(entries),
        }
    }

    fn contains(entries: &Self::Entries, key: &str) -> bool {
        entries.contains_key(key)
    }

    fn insert(entries: &mut Self::Entries, key: String, key_span: Span, value: Self) {
        entries.insert(key, (key_span, value));
    }

    fn merge_into(self, entries: &mut Self::Entries) -> bool {
        match self.children {
            Children::Entries(merged) => entries.extend(merged),
            Children::Items(all) => {
                return all.into_iter().rev().all(|one| one.merge_into(entries));
            }
            Children::None => return false,
        }
        true
    }
}
