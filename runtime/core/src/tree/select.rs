//! Taking a part of a tree, and dealing with parts that may be unset.

use serde_json::Value;

use super::{Expression, Selector, Tree};

impl Tree {
    /// The property of this name.
    pub fn field(&self, name: &str) -> Self {
        self.clone().select(Selector::Field(name.to_owned()))
    }

    /// A part of this value. A part that is already at hand is taken directly, so it depends on
    /// nothing else.
    pub fn select(self, selector: Selector) -> Self {
        self.select_by(selector, Expression::Select)
    }

    /// As [`select`](Self::select), where `later` makes the expression for a part that is not at
    /// hand.
    pub(crate) fn select_by(
        mut self,
        selector: Selector,
        later: fn(Self, Selector) -> Expression,
    ) -> Self {
        self.open();
        match (&mut self, &selector) {
            (Self::Unset | Self::Invalid(_), _) => return self,
            (Self::Map(entries), Selector::Field(key) | Selector::Key(key)) => {
                return entries.remove(key).unwrap_or_default();
            }
            // An item that may be left out moves those after it.
            (Self::List(items), &Selector::Index(index))
                if !items.iter().take(index).any(Self::may_be_unset) =>
            {
                return items.drain(..).nth(index).unwrap_or_default();
            }
            _ => {}
        }
        let select = |whole: Self| whole.select_by(selector.clone(), later);
        if let Some(Expression::Conditional {
            condition,
            then,
            otherwise,
        }) = self.expression()
        {
            let then = select(then.clone());
            let otherwise = select(otherwise.clone());
            return Self::conditional(condition.clone(), then, otherwise);
        }
        if self.may_be_unset() {
            return Self::conditional(self.is_set(), select(self.unwrapped()), Self::Unset);
        }
        later(self, selector).into()
    }

    /// `then` if `condition` holds, and `otherwise` if not.
    pub fn conditional(condition: Self, then: Self, otherwise: Self) -> Self {
        Expression::Conditional {
            condition,
            then,
            otherwise,
        }
        .into()
    }

    /// Whether it can turn out to have no value, and so be left out of its map or list.
    pub fn may_be_unset(&self) -> bool {
        match self.expression() {
            Some(Expression::SelectOptional(..)) => true,
            Some(Expression::Conditional {
                then, otherwise, ..
            }) => then.may_be_unset() || otherwise.may_be_unset(),
            Some(Expression::Or(_, fallback)) => fallback.may_be_unset(),
            _ => self.is_unset(),
        }
    }

    /// The same value, for a place where it must have one.
    pub fn unwrapped(self) -> Self {
        match self.expression() {
            Some(Expression::SelectOptional(whole, selector)) => {
                Expression::Select(whole.clone(), selector.clone()).into()
            }
            Some(_) if self.may_be_unset() => Expression::Unwrap(self).into(),
            _ => self,
        }
    }

    /// A tree that says whether this one has a value.
    pub fn is_set(&self) -> Self {
        match self {
            Self::Unset | Self::Literal(Value::Null) => Self::Literal(false.into()),
            Self::Expression(_) | Self::Invalid(_) => Expression::IsSet(self.clone()).into(),
            _ => Self::Literal(true.into()),
        }
    }

    /// This value, or `fallback` where it has none.
    pub fn or(self, fallback: Self) -> Self {
        match self {
            Self::Unset | Self::Literal(Value::Null) => fallback,
            Self::Expression(_) => Expression::Or(self, fallback).into(),
            _ => self,
        }
    }
}
