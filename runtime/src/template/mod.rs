//! Values in which any part may still be a reference.

mod input;
mod macros;
mod tree;

use std::fmt;
use std::marker::PhantomData;

pub use input::{Input, Null, Unset, Word};
use serde::Serialize;
use serde_json::Value;
pub(crate) use tree::Tree;

use crate::{Referable, Reference};

/// A `T` that may hold references. It is what every [`Input`] becomes, so it lets one list or one `if` mix literals,
/// factories and references.
///
/// ```
/// use crdsmith_runtime::{Expr, Template};
///
/// fn host(live: Option<Expr<String>>) -> Template<String> {
///     live.map_or_else(|| Template::new("localhost"), Template::new)
/// }
/// ```
pub struct Template<T = Value> {
    pub(crate) tree: Tree,
    value_type: PhantomData<fn() -> T>,
}

impl<T> Template<T> {
    /// Any input for a `T`.
    pub fn new(input: impl Input<T>) -> Self {
        input.into_template()
    }

    /// Any serializable value, taken for a `T` on the caller's word. `build` and `validate` still check it.
    pub fn from_serializable(value: &impl Serialize) -> Self {
        Tree::from_json(serde_json::to_value(value)).typed()
    }

    /// No value, but a mistake: whatever holds it fails with `cause` when it is built, validated or deployed.
    pub fn error(cause: impl Into<String>) -> Self {
        Tree::Fault(cause.into()).typed()
    }

    /// The same value, for a free-form field.
    pub fn untyped(self) -> Template {
        self.tree.typed()
    }

    /// The same value as a reference, to select from it or compute with it.
    pub fn to_ref(&self) -> T::Ref
    where
        T: Referable,
    {
        T::Ref::from_template(self.tree.clone().typed())
    }

    /// The same value as one that may be unset, to build something on it only if it is set.
    #[cfg(feature = "compose")]
    pub fn to_optional(&self) -> crate::Optional<T>
    where
        T: Referable,
    {
        crate::Optional::of(self.tree.clone())
    }
}

impl Tree {
    pub(crate) fn typed<T>(self) -> Template<T> {
        Template {
            tree: self,
            value_type: PhantomData,
        }
    }

    pub(crate) fn of<T>(input: impl Input<T>) -> Self {
        input.into_template().tree
    }
}

impl<T> Clone for Template<T> {
    fn clone(&self) -> Self {
        self.tree.clone().typed()
    }
}

impl<T> fmt::Debug for Template<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tree.fmt(f)
    }
}
