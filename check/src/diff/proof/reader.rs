//! Reads a rule as a term, from the normal form of a program that has compiled. A rule with
//! anything unusual in it is opaque as a whole.

use crdsmith_cel::{Dialect, Program, Step};
use crdsmith_cel_writer::unescape_property;
use crdsmith_schema::Rule;
use serde_json::Value;

use super::term::{FALSE, Fold, Function, Loop, TRUE, Term, Variable};
use super::texts::literal;

/// Longer rules are opaque, which bounds the size of a term.
const MAX_TOKENS: usize = 2000;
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

pub(super) fn read(rule: &Rule) -> Term {
    let opaque =
        |text: &str, inputs| Term::Opaque(format!("{text} {}", rule.optional_old_self), inputs);
    let Some(program) = compile(rule) else {
        return opaque(&rule.rule, vec![Term::this()]);
    };
    let source = program.to_double_quoted();
    let tokens = tokens(&source);
    let mut reader = Reader {
        rest: &tokens,
        items: Vec::new(),
        optional_old_self: rule.optional_old_self,
    };
    if tokens.len() <= MAX_TOKENS
        && let Some(term) = reader.expression()
        && reader.rest.is_empty()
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
    opaque(&tokens.join(" "), inputs)
}

fn tokens(mut source: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = source.chars().next() {
        let until = |is_inside: fn(char) -> bool| source.find(|c| !is_inside(c));
        let length = if first == '"' {
            let mut strings = serde_json::Deserializer::from_str(source).into_iter::<String>();
            strings
                .next()
                .and_then(Result::ok)
                .map(|_| strings.byte_offset())
        } else if first.is_ascii_digit() {
            until(|c| c.is_ascii_alphanumeric() || c == '.')
        } else if first.is_ascii_alphabetic() || first == '_' {
            until(|c| c.is_ascii_alphanumeric() || c == '_')
        } else {
            let pairs = ["&&", "||", "==", "!=", "<=", ">="];
            let is_pair = pairs.iter().any(|pair| source.starts_with(pair));
            Some(first.len_utf8() + usize::from(is_pair))
        };
        let (token, rest) = source.split_at(length.unwrap_or(source.len()));
        tokens.push(token);
        source = rest.trim_start();
    }
    tokens
}

struct Reader<'a> {
    rest: &'a [&'a str],
    /// The variables of the loops around, outermost first.
    items: Vec<&'a str>,
    optional_old_self: bool,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Option<&'a str> {
        self.rest.split_off_first().copied()
    }

    fn take_any(&mut self, tokens: &[&str]) -> Option<&'a str> {
        tokens.contains(self.rest.first()?).then(|| self.next())?
    }

    fn take(&mut self, token: &str) -> bool {
        self.take_any(&[token]).is_some()
    }

    fn expression(&mut self) -> Option<Term> {
        let condition = self.logic("||")?;
        if !self.take("?") {
            return Some(condition);
        }
        let then = self.logic("||")?;
        self.take_any(&[":"])?;
        Some(condition.choose(then, self.expression()?))
    }

    fn logic(&mut self, operator: &str) -> Option<Term> {
        let mut terms = Vec::new();
        while terms.is_empty() || self.take(operator) {
            terms.push(match operator {
                "||" => self.logic("&&")?,
                _ => self.relation()?,
            });
        }
        match (terms.len(), operator) {
            (1, _) => terms.pop(),
            (_, "||") => Some(Term::Or(terms)),
            _ => Some(Term::And(terms)),
        }
    }

    fn relation(&mut self) -> Option<Term> {
        let left = self.sum()?;
        let Some(operator) = self.take_any(&["==", "!=", "<", "<=", ">", ">=", "in"]) else {
            return Some(left);
        };
        Some(match (operator, self.sum()?) {
            ("==", right) => left.equals(right),
            ("!=", right) => left.equals(right).negated(),
            ("<", right) => left.less(right),
            (">", right) => right.less(left),
            ("<=", right) => right.less(left).negated(),
            (">=", right) => left.less(right).negated(),
            (_, Term::Constant(Value::Array(values))) if !values.is_empty() && is_path(&left) => {
                left.is_among(&values)
            }
            (_, right) => Term::Call(Function::Other("in".to_owned()), vec![left, right]),
        })
    }

    fn sum(&mut self) -> Option<Term> {
        let mut term = self.product()?;
        while let Some(operator) = self.take_any(&["+", "-"]) {
            let function = match operator {
                "+" => Function::Add,
                _ => Function::Other(operator.to_owned()),
            };
            term = Term::Call(function, vec![term, self.product()?]);
        }
        Some(term)
    }

    fn product(&mut self) -> Option<Term> {
        let mut term = self.unary()?;
        while let Some(operator) = self.take_any(&["*", "/", "%"]) {
            let function = Function::Other(operator.to_owned());
            term = Term::Call(function, vec![term, self.unary()?]);
        }
        Some(term)
    }

    fn unary(&mut self) -> Option<Term> {
        match self.take_any(&["!", "-"]) {
            None => self.member(),
            Some("!") => Some(self.member()?.negated()),
            Some(_) => match self.member()? {
                Term::Constant(Value::Number(number)) => number_term(&format!("-{number}")),
                term => Some(term.apply(Function::Other("-".to_owned()))),
            },
        }
    }

    fn member(&mut self) -> Option<Term> {
        let mut term = self.primary()?;
        // After a `.?`, these are the conditions under which the optional has a value.
        let mut guards = Vec::new();
        for _ in 0..MAX_CHAIN {
            if guards.is_empty() && self.take("[") {
                term = Term::Call(
                    Function::Other("[]".to_owned()),
                    vec![term, self.expression()?],
                );
                self.take_any(&["]"])?;
                continue;
            }
            if !self.take(".") {
                return guards.is_empty().then_some(term);
            }
            let is_optional = self.take("?") || !guards.is_empty();
            let name = self.next()?;
            if !self.take("(") {
                let name = unescape_property(name)?;
                if is_optional {
                    // Each guard holds a copy of the term.
                    is_path(&term).then(|| guards.push(term.has(&name)))?;
                }
                term = Term::Field(Box::new(term), name.into_owned());
            } else if guards.is_empty() {
                term = self.method(term, name)?;
            } else {
                let has_value = guards
                    .drain(..)
                    .rfold(TRUE, |rest, has| has.choose(rest, FALSE));
                term = match (name, self.arguments(")")?.pop()) {
                    ("hasValue", None) => has_value,
                    ("orValue", Some(otherwise)) => has_value.choose(term, otherwise),
                    _ => return None,
                };
            }
        }
        None
    }

    /// Reads what follows the opening bracket.
    fn method(&mut self, receiver: Term, name: &str) -> Option<Term> {
        let fold = match name {
            "all" | "exists" => Fold::All,
            "exists_one" => Fold::ExistsOne,
            "filter" => Fold::Filter,
            "map" => Fold::Map,
            _ if MACROS.contains(&name) => return None,
            _ => {
                let mut arguments = self.arguments(")")?;
                arguments.insert(0, receiver);
                return Some(call(&format!(".{name}"), arguments));
            }
        };
        let (variable, item) = (Variable::Item(self.items.len()), self.next()?);
        self.take_any(&[","])?;
        self.items.push(item);
        let body = self.expression()?;
        self.items.pop();
        self.take_any(&[")"])?;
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

    fn arguments(&mut self, end: &str) -> Option<Vec<Term>> {
        let mut arguments = Vec::new();
        while !self.take(end) {
            arguments.push(self.expression()?);
            self.take(",");
        }
        Some(arguments)
    }

    fn primary(&mut self) -> Option<Term> {
        let token = self.next()?;
        match token.chars().next()? {
            '(' => self.expression().filter(|_| self.take(")")),
            '[' => Some(list(self.arguments("]")?)),
            '"' => serde_json::from_str(token).ok().map(Term::Constant),
            '0'..='9' => number_term(token),
            'a'..='z' | 'A'..='Z' | '_' if self.take("(") => {
                let mut arguments = self.arguments(")")?;
                if token != "has" {
                    return Some(call(token, arguments));
                }
                match arguments.pop()? {
                    Term::Field(parent, name) => Some(Term::Has(parent, name)),
                    _ => None,
                }
            }
            'a'..='z' | 'A'..='Z' | '_' => Some(self.name(token)),
            _ => None,
        }
    }

    fn name(&self, name: &str) -> Term {
        if let Some(depth) = self.items.iter().rposition(|item| *item == name) {
            return Term::Variable(Variable::Item(depth));
        }
        let old = Term::Variable(Variable::Old);
        match name {
            "true" => TRUE,
            "false" => FALSE,
            "self" => Term::this(),
            "oldSelf" if self.optional_old_self => Term::Opaque("optional".to_owned(), vec![old]),
            "oldSelf" => old,
            _ => Term::Opaque(name.to_owned(), Vec::new()),
        }
    }
}

fn is_path(term: &Term) -> bool {
    match term {
        Term::Field(parent, _) => is_path(parent),
        _ => matches!(term, Term::Variable(_)),
    }
}

fn number_term(text: &str) -> Option<Term> {
    serde_json::from_str(text).ok().map(Term::Constant)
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
