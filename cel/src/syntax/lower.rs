//! Turns the parser's tree into ours. It visits names in source order, which substitution relies on.

use std::collections::HashMap;
use std::sync::OnceLock;

use cel::common::ast::{
    CallExpr, EntryExpr, Expr, ListExpr, LiteralValue, MapExpr, SelectExpr, operators,
};
use cel::parser::Expression;

use super::{Access, Call, Field, Item, Mode, Name, Node, Selector};
use crate::error::{Error, ErrorKind, Result};
use crate::library::{self, Arguments, Function, Style};
use crate::value::{self, List, Map, Value};
use crate::{Budget, Dialect, pattern};

/// How large the literal patterns of one expression may be when compiled, by estimate.
const MAX_PATTERN_BYTES: usize = 256 << 20;

pub(super) struct Lowering<'s> {
    pub(super) dialect: Dialect,
    declared: Option<&'s [&'s str]>,
    pub(super) locals: Vec<&'s str>,
    indexes: HashMap<&'s str, usize>,
    pub(super) variables: Vec<String>,
    pub(super) names: Vec<Name>,
    pattern_bytes: usize,
}

impl<'s> Lowering<'s> {
    pub(super) fn new(dialect: Dialect, declared: Option<&'s [&'s str]>) -> Self {
        Self {
            dialect,
            declared,
            locals: vec![],
            indexes: HashMap::new(),
            variables: vec![],
            names: vec![],
            pattern_bytes: 0,
        }
    }

    pub(super) fn lower(&mut self, expression: &'s Expression) -> Result<Node> {
        match &expression.expr {
            Expr::Literal(literal) => Ok(Node::Constant(constant(literal))),
            Expr::Ident(name) => self.name(name),
            Expr::Select(select) => self.select(select),
            Expr::List(list) => self.list(list),
            Expr::Map(map) => self.map(map),
            Expr::Call(call) => self.call(call),
            Expr::Comprehension(expanded) => self.standard_macro(expanded),
            Expr::Struct(message) => {
                Err(unknown_function(&message.type_name, message.entries.len()))
            }
            Expr::Unspecified => Err(Error::syntax("syntax error")),
        }
    }

    fn name(&mut self, written: &'s str) -> Result<Node> {
        if let Some(distance) = self.locals.iter().rev().position(|local| *local == written) {
            self.names.push(Name::Local);
            return Ok(Node::Local(distance));
        }
        let name = written.trim_start_matches('.');
        let type_name = value::type_named(name);
        // `type` is a field at the top of some objects, and hardly ever wanted as a type.
        if !self
            .declared
            .map_or(type_name.is_none() || name == "type", |declared| {
                declared.contains(&name)
            })
        {
            self.names.push(Name::Builtin);
            return type_name
                .map(|name| Node::Constant(Value::Type(name)))
                .ok_or_else(|| {
                    let known = self.declared.unwrap_or_default().iter().chain(&self.locals);
                    Error::new(
                        ErrorKind::UndeclaredVariable,
                        format!("undeclared variable `{name}`"),
                    )
                    .named(name)
                    .among(None, known.map(|&name| name.to_owned()).collect())
                });
        }
        let index = *self.indexes.entry(name).or_insert_with(|| {
            self.variables.push(name.to_owned());
            self.variables.len() - 1
        });
        self.names.push(Name::Variable(index));
        Ok(Node::Variable(index))
    }

    fn select(&mut self, select: &'s SelectExpr) -> Result<Node> {
        if let Some(name) = qualified_type(select) {
            self.names.push(Name::Builtin);
            return Ok(Node::Constant(Value::Type(name)));
        }
        let mode = if select.test {
            Mode::Presence
        } else {
            Mode::Required
        };
        Ok(access(
            self.lower(&select.operand)?,
            Selector::Field(Field::new(&select.field)),
            mode,
        ))
    }

    fn list(&mut self, list: &'s ListExpr) -> Result<Node> {
        let mut items = Vec::with_capacity(list.elements.len());
        for (at, element) in list.elements.iter().enumerate() {
            items.push(Item {
                node: self.lower(element)?,
                optional: list.optional_indices.binary_search(&at).is_ok(),
            });
        }
        Ok(match items.iter().map(constant_item).collect() {
            Some(values) => Node::Constant(Value::List(List::new(values)?)),
            None => Node::List(items),
        })
    }

    fn map(&mut self, map: &'s MapExpr) -> Result<Node> {
        let mut entries = Vec::with_capacity(map.entries.len());
        for entry in &map.entries {
            if let EntryExpr::MapEntry(entry) = &entry.expr {
                let key = self.lower(&entry.key)?;
                entries.push((
                    key,
                    Item {
                        node: self.lower(&entry.value)?,
                        optional: entry.optional,
                    },
                ));
            }
        }
        let constants = entries.iter().map(|(key, item)| match key {
            Node::Constant(key) => Some((key.clone(), constant_item(item)?)),
            _ => None,
        });
        Ok(
            match constants
                .collect::<Option<_>>()
                .and_then(|entries| Map::new(entries).ok())
            {
                Some(map) => Node::Constant(Value::Map(map)),
                None => Node::Map(entries),
            },
        )
    }

    fn call(&mut self, call: &'s CallExpr) -> Result<Node> {
        if let Some(node) = self.extension_macro(call)? {
            return Ok(node);
        }
        let (name, style) = self.callee(call);
        // Before the arguments: those of a macro that we lack would look like undeclared variables.
        self.require_known(&name, style, call)?;
        let mut arguments = Vec::with_capacity(call.args.len() + 1);
        for argument in call
            .target
            .as_deref()
            .filter(|_| style == Style::Method)
            .into_iter()
            .chain(&call.args)
        {
            arguments.push(self.lower(argument)?);
        }
        self.apply(&name, style, arguments)
    }

    /// The function's name, with its namespace if the receiver is one.
    fn callee(&mut self, call: &CallExpr) -> (String, Style) {
        let Some(target) = &call.target else {
            return (
                call.func_name.trim_start_matches('.').to_owned(),
                Style::Global,
            );
        };
        if let Expr::Ident(namespace) = &target.expr {
            let qualified = format!("{namespace}.{}", call.func_name);
            let is_variable = self.locals.contains(&namespace.as_str())
                || self
                    .declared
                    .is_none_or(|declared| declared.contains(&namespace.as_str()));
            // A call on a name that cannot be a variable is into a library, whether we have it or not.
            if library::named(self.dialect, &qualified).next().is_some()
                || !is_variable && !self.is_known(&call.func_name, Style::Method, call)
            {
                self.names.push(Name::Builtin);
                return (qualified, Style::Global);
            }
        }
        (call.func_name.clone(), Style::Method)
    }

    fn is_known(&self, name: &str, style: Style, call: &CallExpr) -> bool {
        let count = call.args.len() + usize::from(style == Style::Method);
        let is_operator = name.contains(|c: char| !c.is_alphanumeric() && !"_.".contains(c));
        is_operator
            || matches!((name, style, count), ("or" | "orValue", Style::Method, 2))
            || self.candidates(name, style, count).next().is_some()
    }

    fn require_known(&self, name: &str, style: Style, call: &CallExpr) -> Result<()> {
        if self.is_known(name, style, call) {
            return Ok(());
        }
        Err(match call.target.as_ref().map(|target| &target.expr) {
            // Where any name may be a variable, `math.abs(x)` was taken for a method of one.
            Some(Expr::Ident(namespace))
                if style == Style::Method
                    && self.declared.is_none()
                    && !self.locals.contains(&namespace.as_str()) =>
            {
                unknown_function(&format!("{namespace}.{name}"), call.args.len())
            }
            _ => unknown_function(name, call.args.len()),
        })
    }

    fn candidates(
        &self,
        name: &str,
        style: Style,
        count: usize,
    ) -> impl Iterator<Item = &'static Function> + use<> {
        library::named(self.dialect, name)
            .filter(move |function| function.style == style && function.takes(count))
    }

    fn apply(&mut self, name: &str, style: Style, arguments: Vec<Node>) -> Result<Node> {
        Ok(match (name, style, arguments.len()) {
            (operators::LOGICAL_AND | operators::LOGICAL_OR, ..) => Node::Logic {
                decisive: name == operators::LOGICAL_OR,
                terms: arguments,
            },
            (operators::LOGICAL_NOT, ..) => {
                let [operand] = *exactly(arguments)?;
                Node::Not(Box::new(operand))
            }
            (operators::CONDITIONAL, ..) => Node::Conditional(exactly(arguments)?),
            (operators::EQUALS | operators::NOT_EQUALS, ..) => Node::Equal {
                negated: name == operators::NOT_EQUALS,
                operands: exactly(arguments)?,
            },
            ("or" | "orValue", Style::Method, 2) => Node::Fallback {
                unwrap: name == "orValue",
                operands: exactly(arguments)?,
            },
            (operators::INDEX | operators::OPT_INDEX | operators::OPT_SELECT, ..) => {
                let [operand, index] = *exactly(arguments)?;
                let selector = match index {
                    Node::Constant(Value::String(field)) if name == operators::OPT_SELECT => {
                        Selector::Field(Field::new(&field))
                    }
                    index => Selector::Index(index),
                };
                access(
                    operand,
                    selector,
                    if name == operators::INDEX {
                        Mode::Required
                    } else {
                        Mode::Optional
                    },
                )
            }
            _ => self.function(operator_symbol(name), style, arguments)?,
        })
    }

    fn function(&mut self, name: &str, style: Style, arguments: Vec<Node>) -> Result<Node> {
        let candidates: Vec<_> = self.candidates(name, style, arguments.len()).collect();
        let first = candidates
            .first()
            .ok_or_else(|| unknown_function(name, arguments.len()))?;
        let pattern = match (name, arguments.get(1)) {
            ("matches" | "find" | "findAll", Some(Node::Constant(Value::String(literal)))) => {
                let (_, bytes) = pattern::translate(literal)
                    .map_err(|cause| pattern::invalid(ErrorKind::Syntax, cause))?;
                self.pattern_bytes += bytes;
                if self.pattern_bytes > MAX_PATTERN_BYTES {
                    return Err(Error::syntax(
                        "the regular expressions in this expression are too large",
                    ));
                }
                Some(OnceLock::new())
            }
            _ => None,
        };
        let call = Call {
            name: first.name,
            candidates,
            arguments,
            pattern,
        };
        Ok(self
            .converted_literal(&call)
            .map_or_else(|| Node::Call(Box::new(call)), Node::Constant))
    }

    /// The value of a call such as `duration('1h')`, which the server too works out once and charges nothing for.
    fn converted_literal(&self, call: &Call) -> Option<Value<'static>> {
        let ("int" | "uint" | "double" | "duration" | "timestamp", [Node::Constant(literal)]) =
            (call.name, &*call.arguments)
        else {
            return None;
        };
        let meter = &mut Budget::default().meter();
        Arguments {
            values: std::slice::from_ref(literal),
            call,
            dialect: self.dialect,
            meter,
        }
        .dispatch()
        .ok()
    }
}

fn unknown_function(name: &str, arguments: usize) -> Error {
    let plural = if arguments == 1 { "" } else { "s" };
    Error::new(
        ErrorKind::UnknownFunction,
        format!("unknown function `{name}` with {arguments} argument{plural}"),
    )
    .named(name)
}

/// `+` for the parser's `_+_`; a function's name is unchanged.
fn operator_symbol(name: &str) -> &str {
    if name.contains(char::is_alphanumeric) {
        name.trim_start_matches('@')
    } else {
        name.trim_matches('_')
    }
}

fn exactly<const N: usize>(operands: Vec<Node>) -> Result<Box<[Node; N]>> {
    operands
        .try_into()
        .map_err(|_| Error::syntax("an operator has the wrong number of operands"))
}

fn access(operand: Node, selector: Selector, mode: Mode) -> Node {
    Node::Access(Box::new(Access {
        operand,
        selector,
        mode,
    }))
}

fn constant(literal: &LiteralValue) -> Value<'static> {
    match literal {
        LiteralValue::Null => Value::Null,
        LiteralValue::Boolean(value) => Value::Bool(**value),
        LiteralValue::Int(value) => Value::Int(**value),
        LiteralValue::UInt(value) => Value::Uint(**value),
        LiteralValue::Double(value) => Value::Double(**value),
        LiteralValue::String(value) => Value::string(value.inner()),
        LiteralValue::Bytes(value) => Value::Bytes(value.inner().into()),
    }
}

fn constant_item(item: &Item) -> Option<Value<'static>> {
    match item {
        Item {
            node: Node::Constant(value),
            optional: false,
        } => Some(value.clone()),
        _ => None,
    }
}

/// The type that a selection such as `google.protobuf.Duration` names.
fn qualified_type(select: &SelectExpr) -> Option<&'static str> {
    if select.test || !select.field.starts_with(|c: char| c.is_ascii_uppercase()) {
        return None;
    }
    value::type_named(&match &select.operand.expr {
        Expr::Ident(package) => format!("{package}.{}", select.field),
        Expr::Select(SelectExpr {
            operand,
            field,
            test: false,
        }) => match &operand.expr {
            Expr::Ident(root) => format!("{root}.{field}.{}", select.field),
            _ => return None,
        },
        _ => return None,
    })
}
