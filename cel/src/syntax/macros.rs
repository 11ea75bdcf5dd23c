//! Macros become loops and bindings of their own, which run faster than their expansions would.

use super::expression::{Expression, Form};
use super::lower::Lowering;
use super::tree::{Binder, Fold, Loop, Mode, Node};
use crate::dialect::Dialect;
use crate::error::{Error, Result};

impl<'s> Lowering<'s> {
    /// Lowers a call that is a macro in this dialect, or that does not evaluate all its arguments.
    pub(super) fn expand_macro(
        &mut self,
        receiver: Option<&Expression<'s>>,
        name: &str,
        arguments: &[Expression<'s>],
    ) -> Result<Option<Node>> {
        let node = match (receiver, name, arguments) {
            (None, "has", [argument]) => match &argument.form {
                Form::Select(operand, field, false) => self.select(operand, field, Mode::Presence),
                _ => Err(Error::syntax("`has` takes a field, as in `has(a.b)`")),
            },
            (Some(first), "or" | "orValue", [second]) => Ok(Node::Fallback {
                unwrap: name == "orValue",
                operands: Box::new([self.lower(first)?, self.lower(second)?]),
            }),
            (Some(value), "optMap", [variable, body]) => {
                self.bind(Binder::OptMap, variable, value, body)
            }
            (Some(value), "optFlatMap", [variable, body]) => {
                self.bind(Binder::OptFlatMap, variable, value, body)
            }
            (Some(namespace), "bind", [variable, value, body])
                if (self.dialect == Dialect::Kro || self.extensions.has_bind)
                    && namespace.qualified_name().as_deref() == Some("cel") =>
            {
                self.bind(Binder::Bind, variable, value, body)
            }
            (Some(range), ..) => match comprehension(self.dialect, name, arguments.len()) {
                Some((fold, count)) => {
                    let (variables, rest) = arguments.split_at(count);
                    self.comprehension(name, fold, range, variables, rest)
                }
                None => return Ok(None),
            },
            (None, ..) => return Ok(None),
        };
        node.map(Some)
    }

    fn declare(&mut self, variable: &Expression<'s>) -> Result<()> {
        let identifier = match &variable.form {
            Form::Name(identifier) if !identifier.is_absolute => identifier,
            _ => return Err(Error::syntax("a macro's variable must be a simple name")),
        };
        if identifier.name == "__result__" {
            return Err(Error::syntax("a macro's variable cannot be `__result__`"));
        }
        self.record(identifier, None);
        self.locals.push(identifier.name);
        Ok(())
    }

    fn bind(
        &mut self,
        binder: Binder,
        variable: &Expression<'s>,
        value: &Expression<'s>,
        body: &Expression<'s>,
    ) -> Result<Node> {
        let value = self.lower(value)?;
        self.declare(variable)?;
        let body = self.lower(body)?;
        self.locals.pop();
        Ok(Node::Bind(binder, Box::new([value, body])))
    }

    /// `rest` is the body, or a filter and then the body.
    fn comprehension(
        &mut self,
        name: &str,
        fold: Fold,
        range: &Expression<'s>,
        variables: &[Expression<'s>],
        rest: &[Expression<'s>],
    ) -> Result<Node> {
        let range = self.lower(range)?;
        let outer = self.locals.len();
        for variable in variables {
            self.declare(variable)?;
        }
        if matches!(self.locals[outer..], [first, second] if first == second) {
            let message = "the two variables of a comprehension need different names";
            return Err(Error::syntax(message));
        }
        let first = self.lower(&rest[0])?;
        let (filter, body) = match rest.get(1) {
            Some(body) => (Some(first), self.lower(body)?),
            None if name == "filter" => (Some(first), Node::Local(0)),
            None => (None, first),
        };
        self.locals.truncate(outer);
        Ok(Node::Loop(Box::new(Loop {
            fold,
            pairs: variables.len() == 2,
            range,
            filter,
            body,
        })))
    }
}

/// What a method with so many arguments gathers, and how many variables it declares.
fn comprehension(dialect: Dialect, name: &str, arguments: usize) -> Option<(Fold, usize)> {
    let (fold, variables) = match (name, arguments) {
        ("all", 2 | 3) => (Fold::All, arguments - 1),
        ("exists", 2 | 3) => (Fold::Exists, arguments - 1),
        ("existsOne", 2) if dialect == Dialect::Kubernetes => return None,
        ("exists_one" | "existsOne", 2 | 3) => (Fold::ExistsOne, arguments - 1),
        ("map", 2 | 3) | ("filter", 2) => (Fold::List, 1),
        ("sortBy", 2) => (Fold::SortBy, 1),
        ("transformList", 3 | 4) => (Fold::List, 2),
        ("transformMap", 3 | 4) => (Fold::Map, 2),
        ("transformMapEntry", 3 | 4) => (Fold::MapEntries, 2),
        _ => return None,
    };
    let is_standard = variables == 1 && fold != Fold::SortBy;
    (is_standard || dialect != Dialect::Flux).then_some((fold, variables))
}
