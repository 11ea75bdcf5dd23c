//! Macros become loops and bindings of their own, which run faster than their expansions would.

use cel::common::ast::{CallExpr, ComprehensionExpr, Expr, operators};
use cel::parser::Expression;

use super::lower::Lowering;
use super::{Binder, Fold, Loop, Name, Node};
use crate::Dialect;
use crate::error::{Error, Result};

impl<'s> Lowering<'s> {
    /// Recovers one of the macros that the parser always expands.
    pub(super) fn standard_macro(&mut self, expanded: &'s ComprehensionExpr) -> Result<Node> {
        let (fold, filter, body) =
            unexpand(&expanded.loop_step).ok_or_else(|| Error::syntax("malformed macro"))?;
        self.comprehension(
            fold,
            &expanded.iter_range,
            &[&expanded.iter_var],
            filter,
            body,
        )
    }

    /// Lowers a call that is a macro in this dialect.
    pub(super) fn extension_macro(&mut self, call: &'s CallExpr) -> Result<Option<Node>> {
        let Some(target) = call.target.as_deref() else {
            return Ok(None);
        };
        let (fold, variables) = match (call.func_name.as_str(), call.args.as_slice()) {
            ("optMap" | "optFlatMap", [variable, body]) => {
                let binder = if call.func_name == "optMap" {
                    Binder::OptMap
                } else {
                    Binder::OptFlatMap
                };
                let value = self.lower(target)?;
                self.names.push(Name::Local);
                return self.bind(binder, variable, value, body).map(Some);
            }
            ("bind", [variable, value, body])
                if self.dialect == Dialect::Kro
                    && matches!(&target.expr, Expr::Ident(name) if name == "cel") =>
            {
                self.names.extend([Name::Builtin, Name::Local]);
                let value = self.lower(value)?;
                return self.bind(Binder::Bind, variable, value, body).map(Some);
            }
            _ if self.dialect == Dialect::Flux => return Ok(None),
            ("sortBy", [_, _]) => (Fold::SortBy, 1),
            ("all", [_, _, _]) => (Fold::All, 2),
            ("exists", [_, _, _]) => (Fold::Exists, 2),
            ("existsOne" | "exists_one", [_, _, _]) => (Fold::ExistsOne, 2),
            ("transformList", [_, _, _] | [_, _, _, _]) => (Fold::List, 2),
            ("transformMap", [_, _, _] | [_, _, _, _]) => (Fold::Map, 2),
            ("transformMapEntry", [_, _, _] | [_, _, _, _]) => (Fold::MapEntries, 2),
            _ => return Ok(None),
        };
        let (variables, rest) = call.args.split_at(variables);
        let variables = variables
            .iter()
            .map(simple_name)
            .collect::<Result<Vec<_>>>()?;
        let Some((body, filter)) = rest.split_last() else {
            return Ok(None);
        };
        self.comprehension(fold, target, &variables, filter.first(), body)
            .map(Some)
    }

    fn bind(
        &mut self,
        binder: Binder,
        variable: &'s Expression,
        value: Node,
        body: &'s Expression,
    ) -> Result<Node> {
        self.locals.push(simple_name(variable)?);
        let body = self.lower(body)?;
        self.locals.pop();
        Ok(Node::Bind(binder, Box::new([value, body])))
    }

    fn comprehension(
        &mut self,
        fold: Fold,
        range: &'s Expression,
        variables: &[&'s str],
        filter: Option<&'s Expression>,
        body: &'s Expression,
    ) -> Result<Node> {
        if matches!(variables, [first, second] if first == second) {
            return Err(Error::syntax(
                "the two variables of a comprehension need different names",
            ));
        }
        let range = self.lower(range)?;
        self.locals.extend(variables);
        self.names.extend(variables.iter().map(|_| Name::Local));
        // `filter` expands to a `map` whose body is the declaration of its variable: a node older than the condition.
        let keeps_item = filter.is_some_and(|filter| body.id < filter.id);
        let filter = filter.map(|filter| self.lower(filter)).transpose()?;
        let body = if keeps_item {
            Node::Local(0)
        } else {
            self.lower(body)?
        };
        self.locals.truncate(self.locals.len() - variables.len());
        Ok(Node::Loop(Box::new(Loop {
            fold,
            pairs: variables.len() == 2,
            range,
            filter,
            body,
        })))
    }
}

fn simple_name(expression: &Expression) -> Result<&str> {
    match &expression.expr {
        Expr::Ident(name) => Ok(name),
        _ => Err(Error::syntax("a macro's variable must be a simple name")),
    }
}

/// The kind, filter and body of a macro, from the step that it expanded to.
fn unexpand(step: &Expression) -> Option<(Fold, Option<&Expression>, &Expression)> {
    let Expr::Call(call) = &step.expr else {
        return None;
    };
    match (call.func_name.as_str(), call.args.as_slice()) {
        (operators::LOGICAL_AND, [_, body]) => Some((Fold::All, None, body)),
        (operators::LOGICAL_OR, [_, body]) => Some((Fold::Exists, None, body)),
        (
            operators::ADD,
            [
                _,
                Expression {
                    expr: Expr::List(list),
                    ..
                },
            ],
        ) => Some((Fold::List, None, list.elements.first()?)),
        (operators::CONDITIONAL, [condition, then, _]) => Some(match unexpand(then) {
            Some((fold, _, body)) => (fold, Some(condition), body),
            None => (Fold::ExistsOne, None, condition),
        }),
        _ => None,
    }
}
