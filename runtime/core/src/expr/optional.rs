//! Values that may be unset.

use std::fmt;
use std::marker::PhantomData;

use super::Expr;
use crate::tree::Tree;
use crate::{Input, Referable, Template};

/// A reference to a field of type `Option<T>` in a composition's spec or status.
///
/// Given to a setter as it is, it leaves that field, entry or item out when it is unset.
pub struct Optional<T> {
    tree: Tree,
    value_type: PhantomData<fn() -> T>,
}

impl<T: Referable> Optional<T> {
    pub(crate) fn of(tree: Tree) -> Self {
        Self {
            tree,
            value_type: PhantomData,
        }
    }

    /// Whether it has a value.
    pub fn is_set(&self) -> Expr<bool> {
        if !self.tree.may_be_unset() {
            return Tree::Literal(true.into()).into_reference();
        }
        self.tree.is_set().into_reference()
    }

    /// Its value, or `fallback` when it has none.
    pub fn unwrap_or(&self, fallback: impl Input<T>) -> T::Ref {
        let mut tree = self.tree.clone();
        if tree.may_be_unset() {
            tree = tree.or(Tree::of(fallback));
        }
        tree.into_reference()
    }

    /// Its value, for an object that is included only `when` it [is set](Self::is_set). Anywhere
    /// else, an instance that leaves it unset is refused.
    pub fn value(&self) -> T::Ref {
        self.tree.clone().unwrapped().into_reference()
    }

    /// What `convert` makes of its value. The result is unset when this is.
    pub fn map<U, I: Input<U>>(&self, convert: impl FnOnce(T::Ref) -> I) -> Template<U> {
        match self.tree {
            Tree::Unset => Tree::Unset.typed(),
            _ => self.is_set().then_else(convert(self.value()), crate::Unset),
        }
    }
}

impl<U, T: Referable<Ref: Input<U>>> Input<U> for Optional<T> {
    fn into_template(self) -> Template<U> {
        self.tree.typed()
    }
}

impl<T> Clone for Optional<T> {
    fn clone(&self) -> Self {
        Self {
            tree: self.tree.clone(),
            value_type: PhantomData,
        }
    }
}

impl<T> fmt::Debug for Optional<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tree.fmt(f)
    }
}
