//! What is known of an object besides its value.

use crdsmith_schema::{Error, FieldPath};
use serde_json::Value;

/// How much of an object a document is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Extent {
    /// All of it.
    #[default]
    Whole,
    /// A kustomization would still change it, but that could not be built in full.
    Unbuilt,
    /// A patch, of which only the fields that it has can be checked.
    Patch,
}

/// What is known of an object besides its value.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Prepared {
    /// How much of an object it is.
    pub extent: Extent,
    /// The values that only the cluster knows. Each still holds its ciphertext or its `${NAME}`.
    pub left_aside: Vec<FieldPath>,
    /// For those of them that are known not to be strings, some value of the right type. They are
    /// in the order of their paths.
    pub samples: Vec<(FieldPath, Value)>,
    /// The substitutions that Flux would fail on. Each has a path, and no file.
    pub errors: Vec<Error>,
}

impl Prepared {
    /// Whether not even its kind is known, so that nothing can be said of it.
    pub fn is_opaque(&self) -> bool {
        let is_identity = |path: &FieldPath| match path.steps() {
            [step] => matches!(step.key(), Some("apiVersion" | "kind")),
            _ => false,
        };
        self.left_aside.iter().any(is_identity)
    }

    pub(crate) fn leave_aside(&mut self, path: FieldPath) {
        self.left_aside.push(path);
    }
}
