//! Paths into a JSON value.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;

use serde_json::Value;

/// One step of a [`FieldPath`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Step {
    /// A field of an object, or a key of a map.
    Key(String),
    /// An item of a list.
    Index(usize),
}

impl Step {
    /// The key, unless this is an index.
    pub fn key(&self) -> Option<&str> {
        match self {
            Self::Key(key) => Some(key),
            Self::Index(_) => None,
        }
    }

    /// The field or item of `value` that this step leads to.
    pub fn get<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        match self {
            Self::Key(key) => value.get(key),
            Self::Index(index) => value.get(index),
        }
    }
}

impl From<String> for Step {
    fn from(key: String) -> Self {
        Self::Key(key)
    }
}

impl From<&str> for Step {
    fn from(key: &str) -> Self {
        Self::Key(key.to_owned())
    }
}

impl From<usize> for Step {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

/// A path into a JSON value. It prints as `spec.rules[0].name`, or `labels["example.com/tier"]`.
///
/// It dereferences to its steps, as a `Vec` does.
///
/// ```
/// use crdsmith_schema::{FieldPath, value_at};
///
/// let port: FieldPath = "spec.ports[0]".parse()?;
/// assert!(port.starts_with(&FieldPath::from_iter(["spec"])));
/// assert_eq!(value_at(&serde_json::json!({"spec": {"ports": [80]}}), &port), 80);
/// # Ok::<(), crdsmith_schema::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FieldPath(Vec<Step>);

impl FieldPath {
    /// The steps, from the root.
    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    /// Whether this is the root.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// This path and one more step.
    #[must_use]
    pub fn join(&self, step: impl Into<Step>) -> Self {
        self.0.iter().cloned().chain([step.into()]).collect()
    }

    /// This path, followed by `steps`.
    #[must_use]
    pub fn join_all(&self, steps: &[Step]) -> Self {
        Self([&self.0, steps].concat())
    }

    /// Adds a step.
    pub fn push(&mut self, step: impl Into<Step>) {
        self.0.push(step.into());
    }

    /// Removes the last step.
    pub fn pop(&mut self) -> Option<Step> {
        self.0.pop()
    }

    /// Whether either path starts with the other, so that one value holds the other.
    pub fn overlaps(&self, other: &[Step]) -> bool {
        self.starts_with(other) || other.starts_with(self)
    }
}

impl Deref for FieldPath {
    type Target = [Step];

    fn deref(&self) -> &[Step] {
        &self.0
    }
}

impl Borrow<[Step]> for FieldPath {
    fn borrow(&self) -> &[Step] {
        &self.0
    }
}

impl From<&[Step]> for FieldPath {
    fn from(steps: &[Step]) -> Self {
        Self(steps.to_vec())
    }
}

impl From<Vec<Step>> for FieldPath {
    fn from(steps: Vec<Step>) -> Self {
        Self(steps)
    }
}

/// The value at a path; `None` if there is none.
pub fn try_value_at<'a>(root: &'a Value, path: &[Step]) -> Option<&'a Value> {
    path.iter().try_fold(root, |value, step| step.get(value))
}

/// The value at a path; null if there is none.
pub fn value_at<'a>(root: &'a Value, path: &[Step]) -> &'a Value {
    try_value_at(root, path).unwrap_or(&Value::Null)
}

/// The value at a path, to be changed; `None` if there is none.
pub fn value_at_mut<'a>(root: &'a mut Value, path: &[Step]) -> Option<&'a mut Value> {
    path.iter().try_fold(root, |value, step| match step {
        Step::Key(key) => value.get_mut(key),
        Step::Index(index) => value.get_mut(index),
    })
}

impl<S: Into<Step>> FromIterator<S> for FieldPath {
    fn from_iter<I: IntoIterator<Item = S>>(steps: I) -> Self {
        Self(steps.into_iter().map(Into::into).collect())
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Index(index) => write!(f, "[{index}]")?,
                Step::Key(key) if key.is_empty() || key.contains(['.', '[', ']', '"', ' ']) => {
                    write!(f, "[{}]", Value::from(key.as_str()))?;
                }
                Step::Key(key) if position == 0 => f.write_str(key)?,
                Step::Key(key) => write!(f, ".{key}")?,
            }
        }
        Ok(())
    }
}

/// A path that lives on the stack, so that a recursive walk pays for it only when it reports
/// something.
#[derive(Clone, Copy, Debug)]
pub enum LazyPath<'a> {
    /// The whole value.
    Root,
    /// A field of the value at a path.
    Key(&'a LazyPath<'a>, &'a str),
    /// An item of the list at a path.
    Index(&'a LazyPath<'a>, usize),
}

impl LazyPath<'_> {
    /// Copies the steps.
    pub fn to_path(self) -> FieldPath {
        let (mut path, step) = match self {
            Self::Root => return FieldPath::default(),
            Self::Key(parent, key) => (parent.to_path(), Step::from(key)),
            Self::Index(parent, index) => (parent.to_path(), Step::from(index)),
        };
        path.push(step);
        path
    }
}
