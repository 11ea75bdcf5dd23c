//! Expressions as CEL, the one form in which they are evaluated, stored and handed to kro.

use std::sync::Arc;

use crdsmith_cel::{Dialect, Program, escape_property, quote};
use serde_json::Value;

use super::{Expression, Key, Selector};
use crate::secret::Source;
use crate::template::Tree;

/// Gives the names that an expression's variables have in its graph.
pub(crate) trait Names {
    fn variable(&mut self, key: Key) -> Result<String, String>;

    fn secret(&mut self, source: &Arc<Source>) -> Result<String, String> {
        Err(format!("{source} cannot be read here"))
    }
}

/// The CEL of a tree. An error holds its cause.
pub(crate) fn print(tree: &Tree, names: &mut dyn Names) -> Result<String, String> {
    Printer { names, items: Vec::new(), depth: 0 }.tree(tree)
}

/// CEL's parsers stop at about this depth too.
const MAX_DEPTH: usize = 200;

struct Printer<'a> {
    names: &'a mut dyn Names,
    /// The variables of the comprehensions around this point.
    items: Vec<Key>,
    depth: usize,
}

impl Printer<'_> {
    fn tree(&mut self, tree: &Tree) -> Result<String, String> {
        if self.depth == MAX_DEPTH {
            return Err(format!("the expression is nested more than {MAX_DEPTH} deep"));
        }
        self.depth += 1;
        let printed = match tree {
            Tree::Unset => Ok("null".to_owned()),
            Tree::Literal(value) => Ok(literal(value)),
            Tree::List(items) => self.all(items).map(|items| format!("[{}]", items.join(", "))),
            Tree::Map(entries) => {
                self.all(entries.values()).map(|values| map_literal(entries.keys().zip(values).collect()))
            }
            Tree::Expression(expression) => self.expression(expression),
            Tree::Fault(cause) => Err(cause.clone()),
        };
        self.depth -= 1;
        printed
    }

    fn all<'t>(&mut self, trees: impl IntoIterator<Item = &'t Tree>) -> Result<Vec<String>, String> {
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
        Ok(if is_loose { format!("({printed})") } else { printed })
    }

    fn expression(&mut self, expression: &Expression) -> Result<String, String> {
        Ok(match expression {
            Expression::Variable(key) => match self.items.iter().position(|item| item == key) {
                Some(level) => item_name(level),
                None => self.names.variable(*key)?,
            },
            Expression::Secret(source) => self.names.secret(source)?,
            Expression::Select(whole, selector) => self.operand(whole)? + &selection(selector, ""),
            Expression::IsSet(tree) => match self.optional(tree)? {
                Some(optional) => format!("{optional}.hasValue()"),
                None => format!("({} != null)", self.operand(tree)?),
            },
            Expression::Or(tree, fallback) => match self.optional(tree)? {
                Some(optional) => format!("{optional}.orValue({})", self.tree(fallback)?),
                None => self.operand(tree)?,
            },
            Expression::Text(parts) => {
                let printed = parts.iter().zip(self.all(parts)?);
                let strings =
                    printed.map(|(part, cel)| if part.as_str().is_some() { cel } else { format!("string({cel})") });
                strings.collect::<Vec<_>>().join(" + ")
            }
            Expression::Prefix(operator, operand) => format!("{operator}{}", self.operand(operand)?),
            Expression::Infix(left, operator, right) => {
                format!("{} {operator} {}", self.operand(left)?, self.operand(right)?)
            }
            Expression::Conditional { condition, then, otherwise } => {
                format!("{} ? {} : {}", self.operand(condition)?, self.operand(then)?, self.operand(otherwise)?)
            }
            Expression::Method { target, name, arguments } => {
                format!("{}.{name}({})", self.operand(target)?, self.all(arguments)?.join(", "))
            }
            Expression::Comprehension { list, name, item, body } => {
                let (list, variable) = (self.operand(list)?, item_name(self.items.len()));
                self.items.push(*item);
                let body = self.tree(body);
                self.items.pop();
                format!("{list}.{name}({variable}, {})", body?)
            }
            Expression::Raw { source, variables } => {
                let names: Vec<&str> = variables.keys().map(String::as_str).collect();
                let values = self.all(variables.values())?;
                let value_of = |name: &str| values.get(names.iter().position(|known| *known == name)?).cloned();
                let printed = Program::compile(source, Dialect::Kro, &names)
                    .and_then(|program| program.substitute(value_of))
                    .map_err(|error| format!("in the CEL {source:?}: {error}"))?;
                // A comment at its end would swallow whatever follows.
                let may_end_in_comment =
                    self.depth > 1 && source.lines().last().is_some_and(|line| line.contains("//"));
                if may_end_in_comment { printed + "\n" } else { printed }
            }
        })
    }

    /// A chain of selections in its optional form, or `None` for anything else.
    fn optional(&mut self, tree: &Tree) -> Result<Option<String>, String> {
        let Tree::Expression(expression) = tree else { return Ok(None) };
        let Expression::Select(whole, selector) = &**expression else { return Ok(None) };
        let whole = match self.optional(whole)? {
            Some(optional) => optional,
            None => self.operand(whole)?,
        };
        Ok(Some(whole + &selection(selector, "?")))
    }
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

fn literal(value: &Value) -> String {
    match value {
        Value::String(text) => quote(text),
        Value::Array(items) => format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", ")),
        Value::Object(entries) => map_literal(entries.iter().map(|(key, value)| (key, literal(value))).collect()),
        Value::Number(number) if number.is_u64() && !number.is_i64() => format!("{number}u"),
        _ => value.to_string(),
    }
}

fn map_literal(entries: std::collections::BTreeMap<&String, String>) -> String {
    let entries: Vec<String> = entries.into_iter().map(|(key, value)| format!("{}: {value}", quote(key))).collect();
    format!("{{{}}}", entries.join(", "))
}
