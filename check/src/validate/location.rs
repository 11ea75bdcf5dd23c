//! Where a walk is in a value, and which values there are unresolved references of a template.

use std::collections::BTreeMap;

use crdsmith_schema_model::{FieldPath, LazyPath, Step, try_value_at};
use serde_json::Value;

use super::{Cause, Findings};

/// The paths of a template's references, as a tree.
#[derive(Default)]
pub(super) struct Unresolved {
    here: bool,
    keys: BTreeMap<String, Unresolved>,
    items: BTreeMap<usize, Unresolved>,
}

impl Unresolved {
    /// Also reports each path as unchecked. One that is not in the value has no other effect.
    pub(super) fn new(value: &Value, paths: &[FieldPath], findings: &mut Findings) -> Self {
        let mut root = Self::default();
        for path in paths {
            let message = "is still a reference, so it was left aside";
            findings.unchecked(Cause::Reference, path.clone(), message);
            if try_value_at(value, path).is_none() {
                continue;
            }
            let mut node = &mut root;
            for step in path.steps() {
                node = match step {
                    Step::Key(key) => node.keys.entry(key.clone()).or_default(),
                    Step::Index(index) => node.items.entry(*index).or_default(),
                };
            }
            node.here = true;
        }
        root
    }
}

/// A path, and the unresolved references at or below it. A step costs no allocation.
#[derive(Clone, Copy)]
pub(super) struct Location<'a> {
    path: LazyPath<'a>,
    unresolved: Option<&'a Unresolved>,
}

impl<'a> Location<'a> {
    /// The root of a value that has no references.
    pub(super) const ROOT: Self = Self {
        path: LazyPath::Root,
        unresolved: None,
    };

    /// A place below the root, for a check whose findings are never shown.
    pub(super) const SOMEWHERE: Self = Self {
        path: LazyPath::Index(&LazyPath::Root, 0),
        unresolved: None,
    };

    pub(super) fn root(tree: &'a Unresolved) -> Self {
        let any = tree.here || !tree.keys.is_empty() || !tree.items.is_empty();
        Self {
            path: LazyPath::Root,
            unresolved: any.then_some(tree),
        }
    }

    pub(super) fn key<'b>(&'b self, key: &'b str) -> Location<'b> {
        Location {
            path: LazyPath::Key(&self.path, key),
            unresolved: self.inner(|tree| tree.keys.get(key)),
        }
    }

    pub(super) fn index(&self, index: usize) -> Location<'_> {
        Location {
            path: LazyPath::Index(&self.path, index),
            unresolved: self.inner(|tree| tree.items.get(&index)),
        }
    }

    /// The same value, with paths that start at it.
    pub(super) fn rerooted(mut self) -> Self {
        self.path = LazyPath::Root;
        self
    }

    /// Everything inside a reference is unresolved too.
    fn inner(&self, child: impl FnOnce(&Unresolved) -> Option<&Unresolved>) -> Option<&Unresolved> {
        let tree = self.unresolved?;
        if tree.here { Some(tree) } else { child(tree) }
    }

    pub(super) fn is_root(&self) -> bool {
        matches!(self.path, LazyPath::Root)
    }

    pub(super) fn is_unresolved(&self) -> bool {
        self.unresolved.is_some_and(|tree| tree.here)
    }

    /// Whether this value, or any inside it, is a reference.
    pub(super) fn holds_unresolved(&self) -> bool {
        self.unresolved.is_some()
    }
}

impl From<Location<'_>> for FieldPath {
    fn from(location: Location<'_>) -> Self {
        location.path.to_path()
    }
}
