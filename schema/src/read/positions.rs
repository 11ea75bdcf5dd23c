//! Where each value of a document stands. Built on demand, since most documents have nothing to
//! report.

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
        let (mut key, mut node, mut exact) = (None, self, true);
        for step in steps {
            let Some(child) = node.child(step) else {
                exact = false;
                break;
            };
            (key, node) = child;
        }
        let value = node.span;
        Found { key, value, exact }
    }

    fn child(&self, step: &Step) -> Option<(Option<Span>, &Self)> {
        match (&self.children, step) {
            (Children::Items(items), Step::Index(index)) => Some((None, items.get(*index)?)),
            (Children::Entries(entries), Step::Key(name)) => {
                entries.get(name).map(|(key, value)| (Some(*key), value))
            }
            _ => None,
        }
    }
}

impl Tree for Positions {
    type Entries = HashMap<String, (Span, Positions)>;

    fn scalar(_: Value, span: Span) -> Self {
        let children = Children::None;
        Self { span, children }
    }

    fn list(items: Vec<Self>, span: Span) -> Self {
        let children = Children::Items(items);
        Self { span, children }
    }

    fn mapping(entries: Self::Entries, span: Span) -> Self {
        let children = Children::Entries(entries);
        Self { span, children }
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
