//! Where a walk is, and which values there are still references.

use std::collections::BTreeMap;

use crdsmith_schema::{FieldPath, Step};
use serde_json::Value;

use super::findings::Findings;
use super::report::Cause;

/// The paths of a template's references, as a tree.
#[derive(Default)]
pub(super) struct Holes {
    here: bool,
    keys: BTreeMap<String, Holes>,
    items: BTreeMap<usize, Holes>,
}

impl Holes {
    /// Also reports each as left aside. A path that is not in the value stands for nothing.
    pub(super) fn new(value: &Value, paths: &[FieldPath], findings: &mut Findings) -> Self {
        let mut root = Self::default();
        for path in paths {
            findings.unchecked(
                Cause::Reference,
                path.clone(),
                "is still a reference, so it was left aside",
            );
            let found = path
                .steps()
                .iter()
                .try_fold(value, |value, step| match step {
                    Step::Key(key) => value.get(key),
                    Step::Index(index) => value.get(index),
                });
            if found.is_some() {
                let hole = path
                    .steps()
                    .iter()
                    .fold(&mut root, |holes, step| match step {
                        Step::Key(key) => holes.keys.entry(key.clone()).or_default(),
                        Step::Index(index) => holes.items.entry(*index).or_default(),
                    });
                hole.here = true;
            }
        }
        root
    }
}

#[derive(Clone, Copy)]
enum Way<'a> {
    Root,
    Key(&'a Place<'a>, &'a str),
    Index(&'a Place<'a>, usize),
}

/// A path that lives on the stack, so that a walk pays for it only when it reports something.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    way: Way<'a>,
    holes: Option<&'a Holes>,
}

impl<'a> Place<'a> {
    /// The root of a value that has no references.
    pub(super) const PLAIN: Self = Self {
        way: Way::Root,
        holes: None,
    };

    pub(super) fn root(holes: &'a Holes) -> Self {
        let any = holes.here || !holes.keys.is_empty() || !holes.items.is_empty();
        Self {
            way: Way::Root,
            holes: any.then_some(holes),
        }
    }

    pub(super) fn key<'b>(&'b self, key: &'b str) -> Place<'b> {
        Place {
            way: Way::Key(self, key),
            holes: self.inner(|holes| holes.keys.get(key)),
        }
    }

    pub(super) fn index(&self, index: usize) -> Place<'_> {
        Place {
            way: Way::Index(self, index),
            holes: self.inner(|holes| holes.items.get(&index)),
        }
    }

    /// The same value with paths that start at it. [`Below`] makes them whole again.
    pub(super) fn rerooted(&self) -> Self {
        Self {
            way: Way::Root,
            holes: self.holes,
        }
    }

    /// All that is inside a reference is unknown too.
    fn inner(&self, child: impl FnOnce(&'a Holes) -> Option<&'a Holes>) -> Option<&'a Holes> {
        self.holes.and_then(|holes| {
            if holes.here {
                Some(holes)
            } else {
                child(holes)
            }
        })
    }

    pub(super) fn is_root(&self) -> bool {
        matches!(self.way, Way::Root)
    }

    pub(super) fn is_hole(&self) -> bool {
        self.holes.is_some_and(|holes| holes.here)
    }

    /// Whether this value, or any inside it, is a reference.
    pub(super) fn holds_hole(&self) -> bool {
        self.holes.is_some()
    }
}

impl From<Place<'_>> for FieldPath {
    fn from(place: Place<'_>) -> Self {
        let (mut steps, mut way) = (Vec::new(), place.way);
        loop {
            let (parent, step) = match way {
                Way::Root => return steps.into_iter().rev().collect(),
                Way::Key(parent, key) => (parent, Step::from(key)),
                Way::Index(parent, index) => (parent, Step::from(index)),
            };
            steps.push(step);
            way = parent.way;
        }
    }
}

/// A path that starts at a place.
pub(super) struct Below<'a>(pub(super) Place<'a>, pub(super) &'a FieldPath);

impl From<Below<'_>> for FieldPath {
    fn from(Below(place, inner): Below<'_>) -> Self {
        let outer = Self::from(place);
        outer.steps().iter().chain(inner.steps()).cloned().collect()
    }
}
