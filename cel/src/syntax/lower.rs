//! Resolves the names and functions of a parsed expression, and folds its constants.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::expression::{Entry, Expression, Form, Identifier, Literal};
use super::parser::parse;
use super::tree::{Access, Call, Field, Item, Message, Mode, Name, Node, Selector, Tree};
use crate::budget::Budget;
use crate::dialect::Dialect;
use crate::error::{Error, ErrorKind, Result};
use crate::library::{self, Callee, Function, Style};
use crate::pattern;
use crate::schema::Schema;
use crate::value::{self, Map, Value};

/// How large the literal patterns of one expression may be when compiled, by estimate.
const MAX_PATTERN_BYTES: usize = 256 << 20;

/// What an expression is compiled for.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    /// Collections of literals, and conversions of a literal, become constants.
    Evaluation,
    /// The server checks and prices an expression as it is written.
    Admission(Extensions),
}

/// What a place in a built-in kind adds to the Kubernetes dialect. It can be checked, but not
/// evaluated.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extensions {
    pub(crate) libraries: &'static [&'static [Function]],
    /// `cel.bind`
    pub(crate) has_bind: bool,
    pub(crate) messages: Option<MessageNamed>,
}

/// Gives the type of a literal such as `Object{..}`, if there is one of that name.
type MessageNamed = fn(&str) -> Option<&'static dyn Schema>;

/// With no `declared` variables, every free name is one.
pub(crate) fn compile(
    source: &str,
    dialect: Dialect,
    declared: Option<&[&str]>,
    purpose: Purpose,
) -> Result<Tree> {
    let (expression, _) = parse(source)?;
    let (folds, extensions) = match purpose {
        Purpose::Evaluation => (true, Extensions::default()),
        Purpose::Admission(extensions) => (false, extensions),
    };
    let mut lowering = Lowering {
        dialect,
        declared,
        folds,
        extensions,
        locals: Vec::new(),
        indexes: HashMap::new(),
        variables: Vec::new(),
        names: Vec::new(),
        pattern_bytes: 0,
    };
    let root = lowering.lower(&expression)?;
    lowering.names.sort_by_key(|name| name.span.start);
    Ok(Tree {
        dialect,
        root,
        variables: lowering.variables,
        names: lowering.names,
    })
}

pub(super) struct Lowering<'s> {
    pub(super) dialect: Dialect,
    declared: Option<&'s [&'s str]>,
    folds: bool,
    pub(super) extensions: Extensions,
    pub(super) locals: Vec<&'s str>,
    indexes: HashMap<&'s str, usize>,
    variables: Vec<String>,
    names: Vec<Name>,
    pattern_bytes: usize,
}

impl<'s> Lowering<'s> {
    pub(super) fn lower(&mut self, expression: &Expression<'s>) -> Result<Node> {
        match &expression.form {
            Form::Literal(literal) => Ok(Node::Constant(literal.0.clone())),
            Form::Name(identifier) => self.name(identifier),
            Form::Select(operand, field, optional) => match qualified_type(expression, field) {
                Some(name) => Ok(Node::Constant(Value::Type(name))),
                None => self.select(operand, field, Mode::new(*optional)),
            },
            Form::Index(operands, optional) => self.index(operands, Mode::new(*optional)),
            Form::List(entries) | Form::Map(entries) => {
                self.collection(entries, matches!(expression.form, Form::Map(_)))
            }
            Form::Message(name, entries) => self.message(name, entries),
            Form::Unary(operator, operand) => self.unary(operator, operand),
            Form::Binary(operator, operands) => self.binary(operator, operands),
            Form::Logic(operator, terms) => Ok(Node::Logic {
                decisive: *operator == "||",
                terms: self.lower_all(terms)?,
            }),
            Form::Conditional(operands) => self.conditional(operands),
            Form::Call(receiver, name, arguments) => {
                match self.expand_macro(receiver.as_deref(), name, arguments)? {
                    Some(expanded) => Ok(expanded),
                    None => self.call(receiver.as_deref(), name, arguments),
                }
            }
        }
    }

    fn lower_all(&mut self, expressions: &[Expression<'s>]) -> Result<Vec<Node>> {
        expressions.iter().map(|each| self.lower(each)).collect()
    }

    /// How many macros' variables were declared after the one of this name.
    fn local(&self, identifier: &Identifier<'_>) -> Option<usize> {
        if identifier.is_absolute {
            return None;
        }
        let mut innermost_first = self.locals.iter().rev();
        innermost_first.position(|local| *local == identifier.name)
    }

    pub(super) fn record(&mut self, identifier: &Identifier<'_>, variable: Option<usize>) {
        let span = identifier.span.clone();
        self.names.push(Name { span, variable });
    }

    fn name(&mut self, identifier: &Identifier<'s>) -> Result<Node> {
        if let Some(distance) = self.local(identifier) {
            self.record(identifier, None);
            return Ok(Node::Local(distance));
        }
        let name = identifier.name;
        let type_name = value::type_named(name);
        let is_variable = match self.declared {
            Some(declared) => declared.contains(&name),
            // `type` is a field at the top of some objects, and hardly ever wanted as a type.
            None => type_name.is_none() || name == "type",
        };
        if !is_variable {
            let type_name = type_name.ok_or_else(|| self.undeclared(name))?;
            return Ok(Node::Constant(Value::Type(type_name)));
        }
        let index = *self.indexes.entry(name).or_insert(self.variables.len());
        if index == self.variables.len() {
            self.variables.push(name.to_owned());
        }
        self.record(identifier, Some(index));
        Ok(Node::Variable(index))
    }

    fn undeclared(&self, name: &str) -> Error {
        let known = self.declared.unwrap_or_default().iter().chain(&self.locals);
        let message = format!("undeclared variable `{name}`");
        Error::new(ErrorKind::UndeclaredVariable, message)
            .named(name)
            .among(None, known.map(|&name| name.to_owned()).collect())
    }

    pub(super) fn select(&mut self, from: &Expression<'s>, name: &str, mode: Mode) -> Result<Node> {
        Ok(Node::Access(Box::new(Access {
            operand: self.lower(from)?,
            selector: Selector::Field(Field::new(name)),
            mode,
        })))
    }

    fn index(&mut self, [from, index]: &[Expression<'s>; 2], mode: Mode) -> Result<Node> {
        Ok(Node::Access(Box::new(Access {
            operand: self.lower(from)?,
            selector: Selector::Index(self.lower(index)?),
            mode,
        })))
    }

    fn collection(&mut self, entries: &[Entry<'s>], is_map: bool) -> Result<Node> {
        let (mut keys, mut items) = (Vec::new(), Vec::new());
        for entry in entries {
            if let Some(key) = &entry.key {
                keys.push(self.lower(key)?);
            }
            items.push(Item {
                node: self.lower(&entry.value)?,
                optional: entry.optional,
            });
        }
        let values: Option<Vec<_>> = items.iter().map(Item::constant).collect();
        let values = values.filter(|_| self.folds);
        if !is_map {
            return Ok(match values {
                Some(values) => Node::Constant(Value::list(values)?),
                None => Node::List(items),
            });
        }
        // A key of the wrong type is an error only if the map is evaluated.
        if let Some(values) = values
            && let Some(keys) = keys.iter().map(Node::constant).collect::<Option<Vec<_>>>()
            && let Ok(map) = Map::new(keys.into_iter().zip(values).collect())
        {
            return Ok(Node::Constant(Value::Map(map)));
        }
        Ok(Node::Map(keys.into_iter().zip(items).collect()))
    }

    fn message(&mut self, name: &str, entries: &[Entry<'s>]) -> Result<Node> {
        let Some(schema) = self.extensions.messages.and_then(|messages| messages(name)) else {
            // A protocol buffer message is valid CEL, so it is no syntax error.
            let error = Error::unknown_function(name, entries.len());
            let is_known = name.starts_with("google.protobuf.");
            return Err(if is_known { error.own_limit() } else { error });
        };
        let mut fields = Vec::new();
        for entry in entries {
            if let Some(Form::Literal(Literal(Value::String(key)))) =
                entry.key.as_ref().map(|key| &key.form)
            {
                let (node, optional) = (self.lower(&entry.value)?, entry.optional);
                fields.push((key.to_string(), Item { node, optional }));
            }
        }
        let name = name.to_owned();
        Ok(Node::Message(Box::new(Message {
            name,
            schema,
            fields,
        })))
    }

    fn unary(&mut self, operator: &str, operand: &Expression<'s>) -> Result<Node> {
        let operand = self.lower(operand)?;
        match operator {
            "!" => Ok(Node::Not(Box::new(operand))),
            _ => self.function(operator, Style::Global, vec![operand]),
        }
    }

    fn binary(&mut self, operator: &str, [left, right]: &[Expression<'s>; 2]) -> Result<Node> {
        let operands = [self.lower(left)?, self.lower(right)?];
        match operator {
            "==" | "!=" => Ok(Node::Equal {
                negated: operator == "!=",
                operands: Box::new(operands),
            }),
            _ => self.function(operator, Style::Global, operands.into()),
        }
    }

    fn conditional(&mut self, [test, then, otherwise]: &[Expression<'s>; 3]) -> Result<Node> {
        let operands = [self.lower(test)?, self.lower(then)?, self.lower(otherwise)?];
        Ok(Node::Conditional(Box::new(operands)))
    }

    /// The function is looked up first: the arguments of a macro that we lack would look like
    /// undeclared variables.
    fn call(
        &mut self,
        receiver: Option<&Expression<'s>>,
        name: &str,
        arguments: &[Expression<'s>],
    ) -> Result<Node> {
        let count = arguments.len();
        let Some(receiver) = receiver else {
            if self.candidates(name, Style::Global, count).is_empty() {
                return Err(Error::unknown_function(name, count));
            }
            let arguments = self.lower_all(arguments)?;
            return self.function(name, Style::Global, arguments);
        };
        let is_method = !self.candidates(name, Style::Method, count + 1).is_empty();
        if let Form::Name(namespace) = &receiver.form {
            let qualified = format!("{}.{name}", namespace.name);
            let is_variable = self.local(namespace).is_some()
                || self.declared.unwrap_or_default().contains(&namespace.name);
            // An unknown method of a name that is no variable is a call into a library that we
            // lack.
            let is_in_library = self.named(&qualified).next().is_some();
            if is_in_library || !(is_method || is_variable) {
                return self.call(None, &qualified, arguments);
            }
        }
        if !is_method {
            return Err(Error::unknown_function(name, count));
        }
        let mut all = vec![self.lower(receiver)?];
        all.append(&mut self.lower_all(arguments)?);
        self.function(name, Style::Method, all)
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &'static Function> {
        let extensions = self.extensions.libraries.iter().copied().flatten();
        library::named(self.dialect, name)
            .chain(extensions.filter(move |function| function.name == name))
    }

    fn candidates(&self, name: &str, style: Style, count: usize) -> Vec<&'static Function> {
        self.named(name)
            .filter(|function| function.style == style && function.takes(count))
            .collect()
    }

    fn function(&mut self, name: &str, style: Style, arguments: Vec<Node>) -> Result<Node> {
        let candidates = self.candidates(name, style, arguments.len());
        let Some(first) = candidates.first() else {
            return Err(Error::unknown_function(name, arguments.len()));
        };
        let mut callee = Callee {
            name: first.name,
            candidates,
            pattern: None,
        };
        match (name, &*arguments) {
            ("matches" | "find" | "findAll", [_, Node::Constant(Value::String(literal)), ..]) => {
                self.admit_pattern(literal)?;
                callee.pattern = Some(OnceLock::new());
            }
            // The server too works out a call such as `duration('1h')` once, and charges nothing
            // for it.
            ("int" | "uint" | "double" | "duration" | "timestamp", [Node::Constant(literal)])
                if self.folds =>
            {
                let meter = &mut Budget::default().meter();
                if let Ok(value) = callee.call(std::slice::from_ref(literal), self.dialect, meter) {
                    return Ok(Node::Constant(value));
                }
            }
            _ => {}
        }
        Ok(Node::Call(Box::new(Call { callee, arguments })))
    }

    fn admit_pattern(&mut self, literal: &str) -> Result<()> {
        let (_, bytes) = pattern::translate(literal)
            .map_err(|cause| pattern::invalid(ErrorKind::Syntax, cause))?;
        self.pattern_bytes += bytes;
        if self.pattern_bytes > MAX_PATTERN_BYTES {
            let message = "the regular expressions in this expression are too large";
            return Err(Error::syntax(message).own_limit());
        }
        Ok(())
    }
}

/// The type that a selection such as `google.protobuf.Duration` names.
fn qualified_type(selection: &Expression<'_>, field: &str) -> Option<&'static str> {
    if !field.starts_with(|c: char| c.is_ascii_uppercase()) {
        return None;
    }
    value::type_named(&selection.qualified_name()?)
}
