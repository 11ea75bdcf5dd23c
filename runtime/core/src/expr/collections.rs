//! Expressions on lists and maps.

use std::collections::BTreeMap;
use std::ops;

use super::Expr;
use crate::tree::{Expression, Key, Selector, Tree};
use crate::{Input, Referable, Template};

impl<T: Referable> Expr<Vec<T>> {
    /// The item at `index`.
    pub fn at(&self, index: usize) -> T::Ref {
        self.tree().select(Selector::Index(index)).into_reference()
    }

    /// How many items there are.
    pub fn len(&self) -> Expr<i64> {
        self.method("size", None)
    }

    /// Whether there is no item.
    pub fn is_empty(&self) -> Expr<bool> {
        self.len().eq(0)
    }

    /// Whether an item equals `item`.
    pub fn contains(&self, item: impl Input<T>) -> Expr<bool> {
        Tree::of(item)
            .into_reference::<Expr<T>>()
            .infix("in", self.tree())
    }

    /// Whether some item passes `test`.
    pub fn any(&self, test: impl FnOnce(T::Ref) -> Expr<bool>) -> Expr<bool> {
        self.comprehension("exists", |item| test(item).into_tree())
            .into_reference()
    }

    /// Whether every item passes `test`.
    pub fn all(&self, test: impl FnOnce(T::Ref) -> Expr<bool>) -> Expr<bool> {
        self.comprehension("all", |item| test(item).into_tree())
            .into_reference()
    }

    /// The items that pass `test`.
    pub fn filter(&self, test: impl FnOnce(T::Ref) -> Expr<bool>) -> Self {
        self.comprehension("filter", |item| test(item).into_tree())
            .into_reference()
    }

    /// A list of what `convert` makes of each item.
    pub fn map<U, I: Input<U>>(&self, convert: impl FnOnce(T::Ref) -> I) -> Template<Vec<U>> {
        self.comprehension("map", |item| Tree::of(convert(item)))
            .typed()
    }

    fn comprehension(&self, name: &'static str, body: impl FnOnce(T::Ref) -> Tree) -> Tree {
        let item = Key::unique();
        let body = body(Tree::from(Expression::Variable(item)).into_reference());
        Expression::Comprehension {
            list: self.tree(),
            name,
            item,
            body,
        }
        .into()
    }
}

/// The items of both lists. One that is unset adds nothing.
impl<T, I: Input<Vec<T>>> ops::Add<I> for Expr<Vec<T>> {
    type Output = Self;

    fn add(self, later: I) -> Self {
        self.into_tree().concat(Tree::of(later)).into_reference()
    }
}

impl Expr<Vec<String>> {
    /// The items as one text, with `separator` between them.
    pub fn join(&self, separator: impl Input<String>) -> Expr<String> {
        self.method("join", Some(Tree::of(separator)))
    }
}

impl<T: Referable> Expr<BTreeMap<String, T>> {
    /// The entries of both maps, where those of `later` win. One that is unset adds nothing.
    pub fn merge(&self, later: impl Input<BTreeMap<String, T>>) -> Self {
        self.tree().merge_any(Tree::of(later)).into_reference()
    }

    /// The value under `key`.
    pub fn get(&self, key: impl Into<String>) -> T::Ref {
        self.tree()
            .select(Selector::Key(key.into()))
            .into_reference()
    }
}
