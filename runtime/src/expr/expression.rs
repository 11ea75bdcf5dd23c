//! The untyped tree of an expression.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::Value;

use crate::template::Tree;

/// Identifies a node or a variable within the process. Names are given late, so that graphs nest without renaming, and
/// a reference into another graph is noticed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key(u64);

impl Key {
    /// The instance that is being deployed, whichever graph the expression ends up in.
    #[cfg(feature = "validate")]
    pub(crate) const INSTANCE: Self = Self(u64::MAX);

    pub(crate) fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

#[derive(Clone)]
pub(crate) enum Selector {
    /// A property, whose name CEL escapes.
    Field(String),
    /// A key of a map.
    Key(String),
    Index(usize),
}

// Only the printer looks inside an expression.
#[cfg_attr(not(feature = "validate"), expect(dead_code))]
pub(crate) enum Expression {
    /// A node's live object, the item of a loop, or a composition's instance.
    Variable(Key),
    /// The variable of a Secret, whose data is secret, or of a step whose whole output is.
    #[cfg(feature = "validate")]
    SecretHolder {
        key: Key,
        is_whole: bool,
    },
    #[cfg(feature = "validate")]
    Secret(Arc<crate::secret::Source>),
    Select(Tree, Selector),
    /// A selection that gives no value, rather than waiting for one, when it finds nothing.
    #[cfg_attr(not(feature = "compose"), allow(dead_code))]
    SelectOptional(Tree, Selector),
    /// The value of a tree that may be unset.
    Unwrap(Tree),
    /// Whether every selection in the tree finds a value.
    IsSet(Tree),
    /// The first tree, or the second where a selection in the first finds nothing.
    Or(Tree, Tree),
    /// Parts to join, each made a string.
    Text(Vec<Tree>),
    Prefix(&'static str, Tree),
    Infix(Tree, &'static str, Tree),
    Conditional {
        condition: Tree,
        then: Tree,
        otherwise: Tree,
    },
    Method {
        target: Tree,
        name: &'static str,
        arguments: Vec<Tree>,
    },
    /// A macro such as `all` or `map`.
    Comprehension {
        list: Tree,
        name: &'static str,
        item: Key,
        body: Tree,
    },
    Raw {
        source: String,
        variables: BTreeMap<String, Tree>,
    },
}

impl From<Expression> for Tree {
    fn from(expression: Expression) -> Self {
        Self::Expression(Arc::new(expression))
    }
}

#[cfg(feature = "validate")]
impl Tree {
    /// The trees directly inside this one.
    pub(crate) fn children(&self) -> Vec<&Self> {
        use Expression::*;
        let expression = match self {
            Self::Unset | Self::Literal(_) | Self::Fault(_) => return Vec::new(),
            Self::List(items) => return items.iter().collect(),
            Self::Map(entries) => return entries.values().collect(),
            Self::Expression(expression) => &**expression,
        };
        match expression {
            Variable(_) | SecretHolder { .. } | Secret(_) => Vec::new(),
            Select(one, _) | SelectOptional(one, _) | Unwrap(one) | IsSet(one) | Prefix(_, one) => {
                vec![one]
            }
            Or(one, other)
            | Infix(one, _, other)
            | Comprehension {
                list: one,
                body: other,
                ..
            } => vec![one, other],
            Text(parts) => parts.iter().collect(),
            Conditional {
                condition,
                then,
                otherwise,
            } => vec![condition, then, otherwise],
            Method {
                target, arguments, ..
            } => [target].into_iter().chain(arguments).collect(),
            Raw { variables, .. } => variables.values().collect(),
        }
    }

    /// Each expression in this tree, except those inside one that `enters` turns down.
    pub(crate) fn expressions(
        &self,
        enters: fn(&Expression) -> bool,
    ) -> impl Iterator<Item = &Expression> {
        let mut pending = vec![self];
        let next = move || {
            let tree = pending.pop()?;
            if tree.expression().is_none_or(enters) {
                pending.extend(tree.children());
            }
            Some(tree.expression())
        };
        std::iter::from_fn(next).flatten()
    }
}

impl Tree {
    /// A part of this value. A part that is already at hand is taken directly, so it depends on nothing else.
    pub(crate) fn select(self, selector: Selector) -> Self {
        self.select_by(selector, Expression::Select)
    }

    pub(crate) fn select_by(
        mut self,
        selector: Selector,
        later: fn(Self, Selector) -> Expression,
    ) -> Self {
        self.open();
        match (self, selector) {
            (Self::Map(mut entries), Selector::Field(key) | Selector::Key(key)) => {
                entries.remove(&key).unwrap_or_default()
            }
            // An item that may be left out moves those after it.
            (Self::List(items), Selector::Index(index))
                if !items.iter().take(index).any(Self::may_be_unset) =>
            {
                items.into_iter().nth(index).unwrap_or_default()
            }
            (whole @ (Self::Unset | Self::Fault(_)), _) => whole,
            (whole, selector) => match whole.expression() {
                Some(Expression::Conditional {
                    condition,
                    then,
                    otherwise,
                }) => {
                    let [then, otherwise] =
                        [then, otherwise].map(|it| it.clone().select_by(selector.clone(), later));
                    Expression::Conditional {
                        condition: condition.clone(),
                        then,
                        otherwise,
                    }
                    .into()
                }
                _ if whole.may_be_unset() => {
                    let then = whole.clone().unwrapped().select_by(selector, later);
                    Expression::Conditional {
                        condition: whole.is_set(),
                        then,
                        otherwise: Self::Unset,
                    }
                    .into()
                }
                _ => later(whole, selector).into(),
            },
        }
    }

    pub(crate) fn expression(&self) -> Option<&Expression> {
        if let Self::Expression(expression) = self {
            Some(expression)
        } else {
            None
        }
    }

    /// Whether it can turn out to have no value, and so be left out of its map or list.
    pub(crate) fn may_be_unset(&self) -> bool {
        match self.expression() {
            Some(Expression::SelectOptional(..)) => true,
            Some(Expression::Conditional {
                then, otherwise, ..
            }) => then.may_be_unset() || otherwise.may_be_unset(),
            Some(Expression::Or(_, fallback)) => fallback.may_be_unset(),
            _ => matches!(self, Self::Unset),
        }
    }

    /// The same value, for a place where it must have one.
    pub(crate) fn unwrapped(self) -> Self {
        match self.expression() {
            Some(Expression::SelectOptional(whole, selector)) => {
                Expression::Select(whole.clone(), selector.clone()).into()
            }
            Some(_) if self.may_be_unset() => Expression::Unwrap(self).into(),
            _ => self,
        }
    }

    pub(crate) fn field(&self, name: &str) -> Self {
        self.clone().select(Selector::Field(name.to_owned()))
    }

    pub(crate) fn is_set(&self) -> Self {
        match self {
            Self::Unset | Self::Literal(Value::Null) => Self::Literal(false.into()),
            Self::Expression(_) | Self::Fault(_) => Expression::IsSet(self.clone()).into(),
            _ => Self::Literal(true.into()),
        }
    }

    pub(crate) fn or(self, fallback: Self) -> Self {
        match self {
            Self::Unset | Self::Literal(Value::Null) => fallback,
            Self::Expression(_) => Expression::Or(self, fallback).into(),
            _ => self,
        }
    }
}

/// Puts `arguments` in the places of the `{}`s in `format`.
pub(crate) fn text(format: &str, arguments: impl IntoIterator<Item = Tree>) -> Tree {
    let fault = |cause: &str| Tree::Fault(format!("in text!({format:?}): {cause}"));
    let (mut parts, mut literal) = (Vec::new(), String::new());
    let (mut chars, mut arguments) = (format.chars(), arguments.into_iter());
    while let Some(c) = chars.next() {
        match (c, matches!(c, '{' | '}').then(|| chars.next()).flatten()) {
            ('{', Some('}')) => match arguments.next() {
                Some(Tree::Literal(Value::String(text))) => literal.push_str(&text),
                // With no `.0`, as CEL writes it.
                Some(Tree::Literal(Value::Number(number))) if number.is_f64() => {
                    literal.extend(number.as_f64().map(|number| number.to_string()))
                }
                Some(Tree::Literal(scalar @ (Value::Number(_) | Value::Bool(_)))) => {
                    literal.push_str(&scalar.to_string())
                }
                Some(reference @ (Tree::Expression(_) | Tree::Fault(_))) => {
                    parts.push(Tree::Literal(std::mem::take(&mut literal).into()));
                    match reference.expression() {
                        Some(Expression::Text(inner)) => parts.extend(inner.iter().cloned()),
                        _ => parts.push(reference),
                    }
                }
                _ => return fault("each part must be a string, a number or a boolean"),
            },
            ('{', Some('{')) | ('}', Some('}')) => literal.push(c),
            ('{' | '}', _) => return fault("a placeholder must be a bare `{}`"),
            _ => literal.push(c),
        }
    }
    if parts.is_empty() {
        return Tree::Literal(literal.into());
    }
    parts.push(Tree::Literal(literal.into()));
    parts.retain(|part| part.as_str() != Some(""));
    Expression::Text(parts).into()
}
