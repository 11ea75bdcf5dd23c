//! Merging maps and joining lists, of which either may be a reference.

use serde_json::Value;

use super::{Expression, Tree};

impl Tree {
    /// The entries of both maps, where those of `later` win. What is unset adds nothing.
    pub fn merge(mut self, mut later: Self) -> Self {
        self.open();
        later.open();
        match (self, later) {
            (invalid @ Self::Invalid(_), _) | (_, invalid @ Self::Invalid(_)) => invalid,
            (earlier, Self::Map(later)) if later.is_empty() => earlier,
            (only, Self::Unset) | (Self::Unset, only) => only,
            (Self::Map(mut entries), Self::Map(later)) => {
                for (key, mut value) in later {
                    if value.may_be_unset()
                        && let Some(earlier) = entries.remove(&key)
                    {
                        value = value.or(earlier);
                    }
                    entries.insert(key, value);
                }
                Self::Map(entries)
            }
            // One call takes all the entries that follow a reference, since CEL nests only so deep.
            (earlier, later) => match (earlier.as_merge(), &later) {
                (Some((first, last @ Self::Map(_))), Self::Map(_)) => {
                    call_merge(first.clone(), last.clone().merge(later))
                }
                _ => call_merge(earlier, later),
            },
        }
    }

    /// As [`merge`](Self::merge), for maps whose values may be objects.
    pub(crate) fn merge_any(self, later: Self) -> Self {
        let loosen = |map: Self| match map {
            Self::Expression(_) => map.or_empty(Self::map([])).dynamic(),
            _ => map,
        };
        loosen(self).merge(loosen(later))
    }

    /// The earlier and the later map, if this merges two.
    pub(super) fn as_merge(&self) -> Option<(&Self, &Self)> {
        match self.expression()? {
            Expression::Method {
                target,
                name: "merge",
                arguments,
            } => Some((target, arguments.first()?)),
            _ => None,
        }
    }

    /// The items of this list, and then those of `later`. What is unset adds nothing.
    pub(crate) fn concat(mut self, mut later: Self) -> Self {
        self.open();
        later.open();
        match (self, later) {
            (invalid @ Self::Invalid(_), _) | (_, invalid @ Self::Invalid(_)) => invalid,
            (only, Self::Unset) | (Self::Unset, only) => only,
            (Self::List(mut items), Self::List(later)) => {
                items.extend(later);
                Self::List(items)
            }
            (Self::Map(_) | Self::Literal(_), _) | (_, Self::Map(_) | Self::Literal(_)) => {
                Self::invalid("only a list can be appended to")
            }
            (earlier, later) => {
                let Some(Expression::Infix(first, "+", last)) = earlier.expression() else {
                    return call_concat(earlier.or_empty(Self::list([])).dynamic(), later);
                };
                // One list takes all the items that follow a reference, as in `merge`.
                match (last.expression(), &later) {
                    (Some(Expression::Dynamic(last @ Self::List(_))), Self::List(_)) => {
                        call_concat(first.clone(), last.clone().concat(later))
                    }
                    _ => call_concat(earlier, later),
                }
            }
        }
    }

    fn or_empty(self, empty: Self) -> Self {
        if self.may_be_unset() {
            return self.or(empty);
        }
        self
    }

    fn dynamic(self) -> Self {
        Expression::Dynamic(self).into()
    }

    /// Takes out what is at a path of keys, and leaves it unset.
    pub(crate) fn take(&mut self, path: &[&str]) -> Self {
        let [key, rest @ ..] = path else {
            return std::mem::take(self);
        };
        if matches!(self, Self::Literal(Value::Object(_))) {
            self.open();
        }
        match self {
            Self::Map(entries) => entries.get_mut(*key).map(|entry| entry.take(rest)),
            _ => None,
        }
        .unwrap_or_default()
    }
}

fn call_merge(earlier: Tree, later: Tree) -> Tree {
    Tree::from(Expression::Method {
        target: earlier.or_empty(Tree::map([])),
        name: "merge",
        arguments: vec![later.or_empty(Tree::map([]))],
    })
}

fn call_concat(earlier: Tree, later: Tree) -> Tree {
    Expression::Infix(earlier, "+", later.or_empty(Tree::list([])).dynamic()).into()
}
