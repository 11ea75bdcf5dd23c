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
    /// One for each value that had variables put in.
    pub(crate) notes: Vec<(FieldPath, Note)>,
    /// No error may quote its text.
    pub(crate) is_secret: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Note {
    /// Where the variables came from.
    pub(crate) source: Option<String>,
    /// It is a number or a boolean now, whatever its author wrote.
    pub(crate) has_lost_quotes: bool,
}

pub(crate) const QUOTES: &str =
    "Flux drops needless quotes before it substitutes, so put the quotes into the variable's value";

impl Prepared {
    /// Whether not even its kind is known, so that nothing can be said of it.
    pub fn is_opaque(&self) -> bool {
        let is_identity = |path: &FieldPath| match path.steps() {
            [step] => matches!(step.key(), Some("apiVersion" | "kind")),
            _ => false,
        };
        self.left_aside.iter().any(is_identity)
    }

    /// The help for a finding about a value that had variables put in. `own` is the finding's, which
    /// knows nothing of them.
    pub fn help(&self, path: &FieldPath, is_wrong_type: bool, own: Option<&str>) -> Option<String> {
        let (_, note) = self.notes.iter().find(|note| note.0 == *path)?;
        let advice = if is_wrong_type && note.has_lost_quotes {
            Some(QUOTES)
        } else {
            own
        };
        let parts = Vec::from_iter(advice.into_iter().chain(note.source.as_deref()));
        (!parts.is_empty()).then(|| parts.join("; "))
    }

    pub(crate) fn leave_aside(&mut self, path: FieldPath) {
        self.left_aside.push(path);
    }
}
