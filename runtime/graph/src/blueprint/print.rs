//! Expressions as CEL, the one form in which they are evaluated, stored and handed to kro.

use std::collections::BTreeMap;
use std::mem::discriminant;
use std::sync::Arc;

use crdsmith_cel::{Dialect, Program, escape_property, quote};
use serde_json::Value;

use crate::tree::Tree;
use crate::tree::{Expression, Key, SecretSource, Selector};

/// Gives the names that an expression's variables have in its graph.
pub(crate) trait Names {
    fn variable(&mut self, key: Key) -> Result<String, String>;

    fn secret(&mut self, _: Key, source: &Arc<SecretSource>) -> Result<String, String> {
        Err(format!("{source} cannot be read here"))
    }
}

/// The CEL of a tree, which is an optional if the tree may be unset. An error holds its cause.
pub(crate) fn print(tree: &Tree, names: &mut dyn Names) -> Result<String, String> {
    let mut printer = Printer {
        names,
        items: Vec::new(),
        depth: 0,
    };
    if tree.may_be_unset() {
        printer.optional(tree, Absence::Declared)
    } else {
        printer.tree(tree)
    }
}

/// CEL's parsers stop at about this depth too.
const MAX_DEPTH: usize = 200;

/// What makes an optional empty.
#[derive(Clone, Copy, PartialEq)]
enum Absence {
    /// Only what was said to be optional.
    Declared,
    /// Any selection that finds nothing.
    Any,
}

struct Printer<'a> {
    names: &'a mut dyn Names,
    /// The variables of the comprehensions around this point.
    items: Vec<Key>,
    depth: usize,
}

impl Printer<'_> {
    fn nested(
        &mut self,
        print: impl FnOnce(&mut Self) -> Result<String, String>,
    ) -> Result<String, String> {
        if self.depth == MAX_DEPTH {
            return Err(format!(
                "the expression is nested more than {MAX_DEPTH} deep"
            ));
        }
        self.depth += 1;
        let printed = print(self);
        self.depth -= 1;
        printed
    }

    fn tree(&mut self, tree: &Tree) -> Result<String, String> {
        self.nested(|this| match tree {
            Tree::Literal(value) => Ok(literal(value)),
            Tree::List(items) => {
                let items = items.iter().map(|item| this.member(String::new(), item));
                Ok(format!(
                    "[{}]",
                    items.collect::<Result<Vec<_>, _>>()?.join(", ")
                ))
            }
            Tree::Map(entries) => {
                let entries = entries
                    .iter()
                    .map(|(key, value)| this.member(format!("{}: ", quote(key)), value));
                Ok(map_literal(entries.collect::<Result<_, _>>()?))
            }
            Tree::Expression(expression) if !tree.may_be_unset() => this.expression(expression),
            Tree::Invalid(cause) => Err(cause.to_string()),
            Tree::Unset | Tree::Expression(_) => Err(MAY_BE_UNSET.to_owned()),
        })
    }

    /// An item of a list, or with its key an entry of a map.
    fn member(&mut self, key: String, value: &Tree) -> Result<String, String> {
        Ok(match value.may_be_unset() {
            true => format!("?{key}{}", self.optional(value, Absence::Declared)?),
            false => key + &self.tree(value)?,
        })
    }

    /// A value that must have the type of `other`. To kro, objects from two places never do.
    fn beside(&mut self, tree: &Tree, other: &Tree) -> Result<String, String> {
        let agree = match (tree, other) {
            (Tree::Literal(Value::Null), _) | (_, Tree::Literal(Value::Null)) => false,
            (Tree::Literal(one), Tree::Literal(other)) => discriminant(one) == discriminant(other),
            _ => is_plainly_typed(tree) || is_plainly_typed(other),
        };
        if agree {
            self.operand(tree)
        } else {
            Ok(format!("dyn({})", self.tree(tree)?))
        }
    }

    fn all<'t>(
        &mut self,
        trees: impl IntoIterator<Item = &'t Tree>,
    ) -> Result<Vec<String>, String> {
        trees.into_iter().map(|tree| self.tree(tree)).collect()
    }

    /// A tree in a place where it must bind tighter than any operator.
    fn operand(&mut self, tree: &Tree) -> Result<String, String> {
        let printed = self.tree(tree)?;
        let is_loose = match tree {
            Tree::Expression(expression) => matches!(
                **expression,
                Expression::Text(_)
                    | Expression::Prefix(..)
                    | Expression::Infix(..)
                    | Expression::Conditional { .. }
                    | Expression::Raw { .. }
            ),
            _ => printed.starts_with('-'),
        };
        Ok(if is_loose {
            format!("({printed})")
        } else {
            printed
        })
    }

    fn expression(&mut self, expression: &Expression) -> Result<String, String> {
        Ok(match expression {
            Expression::Variable(key) => match self.items.iter().position(|item| item == key) {
                Some(level) => item_name(level),
                None => self.names.variable(*key)?,
            },
            Expression::SecretHolder { key, .. } => self.names.variable(*key)?,
            Expression::Secret(key, source) => self.names.secret(*key, source)?,
            Expression::Select(whole, selector) => self.operand(whole)? + &selection(selector, ""),
            Expression::SelectOptional(..) => return Err(MAY_BE_UNSET.to_owned()),
            Expression::Unwrap(tree) => {
                format!("{}.value()", self.optional(tree, Absence::Declared)?)
            }
            Expression::IsSet(tree) => {
                format!("{}.hasValue()", self.optional(tree, absence(tree))?)
            }
            Expression::Or(tree, fallback) => {
                format!(
                    "{}.orValue({})",
                    self.optional(tree, absence(tree))?,
                    self.beside(fallback, tree)?
                )
            }
            Expression::Text(parts) => {
                let printed = parts.iter().zip(self.all(parts)?);
                let strings = printed.map(|(part, cel)| {
                    if part.as_str().is_some() {
                        cel
                    } else {
                        format!("string({cel})")
                    }
                });
                sum(strings.collect())
            }
            Expression::Prefix(operator, operand) => {
                format!("{operator}{}", self.operand(operand)?)
            }
            Expression::Infix(left, operator @ ("==" | "!="), right) => {
                format!(
                    "{} {operator} {}",
                    self.operand(left)?,
                    self.beside(right, left)?
                )
            }
            Expression::Infix(left, operator, right) => {
                // A long chain would otherwise nest more brackets than CEL takes.
                let is_chain = matches!(left.expression(), Some(Expression::Infix(_, inner, _)) if inner == operator);
                let left = if is_chain {
                    self.tree(left)?
                } else {
                    self.operand(left)?
                };
                format!("{left} {operator} {}", self.operand(right)?)
            }
            Expression::Conditional {
                condition,
                then,
                otherwise,
            } => {
                format!(
                    "{} ? {} : {}",
                    self.operand(condition)?,
                    self.operand(then)?,
                    self.beside(otherwise, then)?
                )
            }
            Expression::Method {
                target,
                name,
                arguments,
            } => {
                format!(
                    "{}.{name}({})",
                    self.operand(target)?,
                    self.all(arguments)?.join(", ")
                )
            }
            Expression::Comprehension {
                list,
                name,
                item,
                body,
            } => {
                let (list, variable) = (self.operand(list)?, item_name(self.items.len()));
                self.items.push(*item);
                let skips = *name == "map" && body.may_be_unset();
                let body = if skips {
                    self.optional(body, Absence::Declared)
                } else {
                    self.tree(body)
                };
                self.items.pop();
                format!(
                    "{list}.{name}({variable}, {}){}",
                    body?,
                    if skips { ".unwrapOpt()" } else { "" }
                )
            }
            Expression::Raw { source, variables } => {
                let names: Vec<&str> = variables.keys().map(String::as_str).collect();
                let values = self.all(variables.values())?;
                let value_of = |name: &str| {
                    values
                        .get(names.iter().position(|known| *known == name)?)
                        .cloned()
                };
                let printed = Program::compile(source, Dialect::Kro, &names)
                    .and_then(|program| program.substitute(value_of))
                    .map_err(|error| format!("in the CEL {source:?}: {error}"))?;
                // A comment at its end would swallow whatever follows.
                let may_end_in_comment = self.depth > 1
                    && source
                        .lines()
                        .last()
                        .is_some_and(|line| line.contains("//"));
                if may_end_in_comment {
                    printed + "\n"
                } else {
                    printed
                }
            }
        })
    }

    /// A tree as a CEL optional, in a form that binds tighter than any operator.
    fn optional(&mut self, tree: &Tree, absence: Absence) -> Result<String, String> {
        let inputs = if absence == Absence::Any {
            inputs(tree)
        } else {
            Vec::new()
        };
        let are_set = inputs
            .into_iter()
            .map(|input| self.nested(|this| Ok(this.optional(input, absence)? + ".hasValue()")));
        let are_set = are_set.collect::<Result<Vec<_>, _>>()?.join(" && ");
        let printed = self.unguarded_optional(tree, absence)?;
        Ok(if are_set.is_empty() {
            printed
        } else {
            format!("({are_set} ? {printed} : optional.none())")
        })
    }

    fn unguarded_optional(&mut self, tree: &Tree, absence: Absence) -> Result<String, String> {
        self.nested(|this| {
            Ok(match tree.expression() {
                Some(Expression::SelectOptional(whole, selector)) => {
                    this.operand(whole)? + &selection(selector, "?")
                }
                Some(Expression::Select(whole, selector)) if absence == Absence::Any => {
                    let whole = match whole.expression() {
                        Some(Expression::Select(..)) => this.optional(whole, absence)?,
                        _ => this.operand(whole)?,
                    };
                    whole + &selection(selector, "?")
                }
                Some(Expression::Conditional {
                    condition,
                    then,
                    otherwise,
                }) => {
                    let (then, otherwise) = (
                        this.optional(then, absence)?,
                        this.optional(otherwise, absence)?,
                    );
                    format!("({} ? {then} : {otherwise})", this.operand(condition)?)
                }
                Some(Expression::Or(first, fallback)) => {
                    let first = this.optional(first, self::absence(first))?;
                    format!("{first}.or({})", this.optional(fallback, absence)?)
                }
                Some(Expression::Raw { .. }) if absence == Absence::Any => {
                    format!(
                        "[dyn({})].filter(item_, item_ != null)[?0]",
                        this.tree(tree)?
                    )
                }
                _ if matches!(tree, Tree::Unset) => "optional.none()".to_owned(),
                _ => format!("optional.of({})", this.tree(tree)?),
            })
        })
    }
}

const MAY_BE_UNSET: &str =
    "computes with a value that may be unset\n  help: use its `unwrap_or` or its `map`";

/// The values that a tree is computed from, and that may turn out to be unset.
fn inputs(tree: &Tree) -> Vec<&Tree> {
    use Expression::{Comprehension, Conditional, Infix, Method, Or, Prefix, Select, Text};
    fn operands(tree: &Tree) -> Vec<&Tree> {
        match tree.expression() {
            Some(Comprehension { list, .. }) => vec![list],
            None | Some(Text(_) | Prefix(..) | Infix(..) | Method { .. }) => tree.children(),
            _ => Vec::new(),
        }
    }
    let mut pending = match tree.expression() {
        Some(Select(whole, _)) if !matches!(whole.expression(), Some(Select(..))) => vec![whole],
        Some(Conditional { condition, .. }) => vec![condition],
        _ => operands(tree),
    };
    let mut found = Vec::new();
    while let Some(tree) = pending.pop() {
        match tree.expression() {
            _ if tree.may_be_unset() => {}
            Some(Select(..) | Conditional { .. } | Or(..)) => found.push(tree),
            _ => pending.extend(operands(tree)),
        }
    }
    found
}

/// In groups, since each `+` of a chain nests one level deeper.
fn sum(mut terms: Vec<String>) -> String {
    const GROUP: usize = 32;
    while terms.len() > GROUP {
        terms = terms
            .chunks(GROUP)
            .map(|group| format!("({})", group.join(" + ")))
            .collect();
    }
    terms.join(" + ")
}

fn absence(tree: &Tree) -> Absence {
    if tree.may_be_unset() {
        Absence::Declared
    } else {
        Absence::Any
    }
}

/// Whether it is a scalar, or already of a type that agrees with every other.
fn is_plainly_typed(tree: &Tree) -> bool {
    use Expression::{Infix, IsSet, Method, Prefix, Text};
    matches!(tree, Tree::Literal(_) | Tree::Map(_))
        || matches!(
            tree.expression(),
            Some(Text(_) | Infix(..) | Prefix(..) | IsSet(_) | Method { .. })
        )
}

// Ids have no underscore, so these names hide none.
fn item_name(level: usize) -> String {
    format!("item_{level}")
}

fn selection(selector: &Selector, optional: &str) -> String {
    match selector {
        // `namespace` is reserved only as a variable, and everybody writes it plainly.
        Selector::Field(name) if name == "namespace" => format!(".{optional}{name}"),
        Selector::Field(name) => match escape_property(name) {
            Some(escaped) => format!(".{optional}{escaped}"),
            None => format!("[{optional}{}]", quote(name)),
        },
        Selector::Key(key) => format!("[{optional}{}]", quote(key)),
        Selector::Index(index) => format!("[{optional}{index}]"),
    }
}

pub(crate) fn literal(value: &Value) -> String {
    match value {
        Value::String(text) => quote(text),
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(literal).collect::<Vec<_>>().join(", ")
        ),
        Value::Object(entries) => {
            let sorted: BTreeMap<_, _> = entries.iter().collect();
            map_literal(
                sorted
                    .into_iter()
                    .map(|(key, value)| format!("{}: {}", quote(key), literal(value)))
                    .collect(),
            )
        }
        Value::Number(number) if number.is_u64() && !number.is_i64() => format!("{number}u"),
        _ => value.to_string(),
    }
}

/// Without `dyn`, kro would require each value to fit every field of the object that the map stands for.
pub(crate) fn map_literal(entries: Vec<String>) -> String {
    format!("dyn({{{}}})", entries.join(", "))
}
