//! Reads a rule as a term. A rule with anything unusual in it is opaque as a whole.

use crdsmith_cel::{Dialect, Entry, Expression, Form, Identifier, Program, Step};
use crdsmith_cel_writer::unescape_property;
use crdsmith_schema::{Rule, Schema, Type};
use serde_json::Value;

use super::facts::is_parsed;
use super::term::{FALSE, Fold, Function, Loop, TRUE, Term, Variable};
use super::texts::literal;

/// Longer rules are opaque, which bounds the size of a term.
const MAX_BYTES: usize = 12_000;
const MAX_CHAIN: usize = 24;

/// Methods that bind variables or leave an argument unevaluated, unless they are read as loops.
#[rustfmt::skip]
const MACROS: [&str; 14] = [
    "all", "exists", "exists_one", "existsOne", "filter", "map", "sortBy", "transformList",
    "transformMap", "transformMapEntry", "optMap", "optFlatMap", "or", "orValue",
];

fn compile(rule: &Rule) -> Option<Program> {
    Program::compile(&rule.rule, Dialect::Kubernetes, &["self", "oldSelf"]).ok()
}

pub(super) fn runs_only_on_updates(rule: &Rule) -> bool {
    let uses_old = match compile(rule) {
        Some(program) => program.uses("oldSelf"),
        None => rule.rule.contains("oldSelf"),
    };
    uses_old && !rule.optional_old_self
}

/// `schema` is that of `self`, in the release that has the rule.
pub(super) fn read(rule: &Rule, schema: &Schema) -> Term {
    let opaque =
        |text: &str, inputs| Term::Opaque(format!("{text} {}", rule.optional_old_self), inputs);
    let Some(program) = compile(rule) else {
        return opaque(&rule.rule, vec![Term::this()]);
    };
    let text = Expression::normal_text(&rule.rule).unwrap_or_else(|_| rule.rule.clone());
    let mut reader = Reader {
        schema,
        items: Vec::new(),
        optional_old_self: rule.optional_old_self,
    };
    if text.len() <= MAX_BYTES
        && let Ok(expression) = Expression::parse(&rule.rule)
        && let Some(term) = reader.term(&expression)
    {
        return term;
    }
    let mut inputs = Vec::new();
    for reference in program.references() {
        let mut input = Term::this();
        for step in reference.path.iter().take(MAX_CHAIN) {
            let Step::Field(name) = step else { break };
            input = input.field(name);
        }
        inputs.push(input);
    }
    opaque(&text, inputs)
}

struct Reader<'s> {
    schema: &'s Schema,
    /// The variables of the loops around, outermost first, each with its schema if that is known.
    items: Vec<(&'s str, Option<&'s Schema>)>,
    optional_old_self: bool,
}

impl<'s> Reader<'s> {
    fn term(&mut self, expression: &Expression<'s>) -> Option<Term> {
        Some(match &expression.form {
            Form::Literal(literal) => match literal.to_json()? {
                Value::Null => Term::Opaque("null".to_owned(), Vec::new()),
                value => Term::Constant(value),
            },
            Form::Name(identifier) => self.name(identifier),
            Form::Select(..) => {
                let (term, guards) = self.selection(expression)?;
                guards.is_empty().then_some(term)?
            }
            Form::Index(operands, false) => other("[]", self.terms(&**operands)?),
            Form::List(entries) => list(self.list_items(entries)?),
            Form::Unary("!", operand) => self.term(operand)?.negated(),
            Form::Unary(operator, operand) => other(operator, vec![self.term(operand)?]),
            Form::Binary(operator, operands) => {
                let [left, right] = &**operands;
                let (left, right) = (self.term(left)?, self.term(right)?);
                self.binary(operator, left, right)
            }
            Form::Logic("||", operands) => Term::Or(self.terms(operands)?),
            Form::Logic(_, operands) => Term::And(self.terms(operands)?),
            Form::Conditional(operands) => {
                let [test, then, otherwise] = &**operands;
                self.term(test)?
                    .choose(self.term(then)?, self.term(otherwise)?)
            }
            Form::Call(None, "has", arguments) => match self.term(arguments.first()?)? {
                Term::Field(parent, name) => self.has(&parent, &name),
                _ => return None,
            },
            Form::Call(None, name, arguments) => call(name, self.terms(arguments)?),
            Form::Call(Some(receiver), name, arguments) => {
                self.method(receiver, name, arguments)?
            }
            _ => return None,
        })
    }

    fn terms(&mut self, expressions: &[Expression<'s>]) -> Option<Vec<Term>> {
        expressions.iter().map(|each| self.term(each)).collect()
    }

    fn list_items(&mut self, entries: &[Entry<'s>]) -> Option<Vec<Term>> {
        if entries.iter().any(|entry| entry.optional) {
            return None;
        }
        entries
            .iter()
            .map(|entry| self.term(&entry.value))
            .collect()
    }

    /// A chain of fields. After a `.?`, it also gives the conditions under which it has a value.
    fn selection(&mut self, expression: &Expression<'s>) -> Option<(Term, Vec<Term>)> {
        let Form::Select(operand, name, is_optional) = &expression.form else {
            return Some((self.term(expression)?, Vec::new()));
        };
        let (parent, mut guards) = self.selection(operand)?;
        let name = self.json_name(&parent, name)?;
        if *is_optional || !guards.is_empty() {
            // Each guard holds a copy of the term.
            if !is_path(&parent) || guards.len() == MAX_CHAIN {
                return None;
            }
            guards.push(self.has(&parent, &name));
        }
        Some((Term::Field(Box::new(parent), name), guards))
    }

    fn schema_of(&self, term: &Term) -> Option<&'s Schema> {
        match term {
            Term::Variable(Variable::This | Variable::Old) => Some(self.schema),
            Term::Variable(Variable::Item(depth)) => self.items.get(*depth)?.1,
            Term::Field(parent, name) => {
                let parent = self.schema_of(parent)?;
                parent.properties.get(name).or(parent.map_values())
            }
            Term::Loop(inner) if inner.fold == Fold::Filter => self.schema_of(&inner.range),
            _ => None,
        }
    }

    /// The names of an object's properties are escaped, and the keys of a map are not.
    fn json_name(&self, parent: &Term, written: &str) -> Option<String> {
        if !written.contains("__") {
            return Some(written.to_owned());
        }
        let schema = self.schema_of(parent)?;
        match (schema.value_type, schema.map_values()) {
            (Some(Type::Object), Some(_)) => Some(written.to_owned()),
            (Some(Type::Object), None) => Some(unescape_property(written)?.into_owned()),
            _ => None,
        }
    }

    /// CEL's `has` reads the value, so it is an error for a string that cannot be parsed.
    fn has(&self, parent: &Term, name: &str) -> Term {
        let field = parent.field(name);
        if !self.schema_of(&field).is_some_and(is_parsed) {
            return parent.has(name);
        }
        let parses = field.apply(Function::Test("parses".to_owned()));
        let when_present = parses.choose(TRUE, Term::Error);
        parent.has(name).choose(when_present, FALSE)
    }

    fn equals(&self, left: Term, right: Term) -> Term {
        let is_scalar = |term: &Term| {
            let value_type = self.schema_of(term).and_then(|schema| schema.value_type);
            !matches!(value_type, None | Some(Type::Array | Type::Object))
        };
        if is_scalar(&left) || is_scalar(&right) {
            return left.equals_scalar(right);
        }
        left.equals(right)
    }

    fn binary(&self, operator: &str, left: Term, right: Term) -> Term {
        let are_scalars =
            |values: &[Value]| !values.is_empty() && !values.iter().any(Value::is_array);
        match (operator, right) {
            ("==", right) => self.equals(left, right),
            ("!=", right) => self.equals(left, right).negated(),
            ("<", right) => left.less(right),
            (">", right) => right.less(left),
            ("<=", right) => right.less(left).negated(),
            (">=", right) => left.less(right).negated(),
            ("in", Term::Constant(Value::Array(values)))
                if are_scalars(&values) && is_path(&left) =>
            {
                left.is_among(&values)
            }
            ("+", right) => Term::Call(Function::Add, vec![left, right]),
            (_, right) => other(operator, vec![left, right]),
        }
    }

    fn method(
        &mut self,
        receiver: &Expression<'s>,
        name: &str,
        arguments: &[Expression<'s>],
    ) -> Option<Term> {
        let (receiver, guards) = self.selection(receiver)?;
        if !guards.is_empty() {
            let guards = guards.into_iter();
            let has_value = guards.rfold(TRUE, |rest, has| has.choose(rest, FALSE));
            return match (name, arguments) {
                ("hasValue", []) => Some(has_value),
                ("orValue", [otherwise]) => Some(has_value.choose(receiver, self.term(otherwise)?)),
                _ => None,
            };
        }
        let fold = match name {
            "all" | "exists" => Fold::All,
            "exists_one" => Fold::ExistsOne,
            "filter" => Fold::Filter,
            "map" => Fold::Map,
            _ if MACROS.contains(&name) => return None,
            _ => {
                let mut arguments = self.terms(arguments)?;
                arguments.insert(0, receiver);
                return Some(call(&format!(".{name}"), arguments));
            }
        };
        let [
            Expression {
                form: Form::Name(item),
                ..
            },
            body,
        ] = arguments
        else {
            return None;
        };
        let variable = Variable::Item(self.items.len());
        let items = self.schema_of(&receiver).and_then(|it| it.items.as_deref());
        self.items.push((item.name, items));
        let body = self.term(body)?;
        self.items.pop();
        let over = |body| {
            let range = receiver;
            Term::Loop(Box::new(Loop {
                fold,
                variable,
                range,
                body,
            }))
        };
        Some(match name {
            "exists" => over(body.negated()).negated(),
            _ => over(body),
        })
    }

    fn name(&self, identifier: &Identifier<'_>) -> Term {
        let name = identifier.name;
        if !identifier.is_absolute
            && let Some(depth) = self.items.iter().rposition(|(item, _)| *item == name)
        {
            return Term::Variable(Variable::Item(depth));
        }
        let old = Term::Variable(Variable::Old);
        match name {
            "self" => Term::this(),
            "oldSelf" if self.optional_old_self => Term::Opaque("optional".to_owned(), vec![old]),
            "oldSelf" => old,
            _ => Term::Opaque(name.to_owned(), Vec::new()),
        }
    }
}

fn other(operator: &str, operands: Vec<Term>) -> Term {
    Term::Call(Function::Other(operator.to_owned()), operands)
}

fn is_path(term: &Term) -> bool {
    match term {
        Term::Field(parent, _) => is_path(parent),
        _ => matches!(term, Term::Variable(_)),
    }
}

fn list(items: Vec<Term>) -> Term {
    let values = items.iter().map(|item| match item {
        Term::Constant(value) => Some(value.clone()),
        _ => None,
    });
    match values.collect() {
        Some(values) => Term::Constant(Value::Array(values)),
        None => Term::Call(Function::List, items),
    }
}

/// The name of a method starts with a dot.
fn call(name: &str, mut arguments: Vec<Term>) -> Term {
    let function = match (name, arguments.as_slice()) {
        ("size" | ".size", [_]) => Function::Size,
        (_, [_, Term::Constant(Value::String(text))]) => match name {
            "matches" | ".matches" => Function::Matches(text.clone()),
            ".startsWith" => Function::Matches(format!("^{}", literal(text))),
            ".endsWith" => Function::Matches(format!("{}$", literal(text))),
            ".contains" => Function::Matches(literal(text)),
            _ => Function::Other(name.to_owned()),
        },
        _ => Function::Other(name.to_owned()),
    };
    if matches!(function, Function::Matches(_)) {
        arguments.pop();
    }
    Term::Call(function, arguments)
}
