//! Writes CEL source: literals, selections, calls and operators, with the brackets that they need.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value as Json;

use crate::names::escape_property;

/// The source of an expression, which knows when it needs brackets as a part of another.
///
/// ```
/// use crdsmith_cel_writer::Source;
///
/// let spec = Source::name("web").field("spec");
/// let wanted = spec.field("min-replicas").binary("+", &Source::literal(&1.into()));
/// let doubled = wanted.binary("*", &Source::literal(&2.into()));
/// assert_eq!(doubled.to_string(), "(web.spec.min__dash__replicas + 1) * 2");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    text: String,
    precedence: Precedence,
}

/// How tightly an expression binds, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    Conditional,
    Or,
    And,
    Relation,
    Sum,
    Product,
    Unary,
    Member,
}

impl Source {
    fn new(text: String, precedence: Precedence) -> Self {
        Self { text, precedence }
    }

    /// A variable, or other text that never needs brackets.
    pub fn name(name: impl Into<String>) -> Self {
        Self::new(name.into(), Precedence::Member)
    }

    /// Any expression, as it was written. As an operand it is always put in brackets.
    pub fn raw(text: impl Into<String>) -> Self {
        Self::new(text.into(), Precedence::Conditional)
    }

    /// A [quoted](quote) string.
    pub fn string(text: &str) -> Self {
        Self::name(quote(text))
    }

    /// A JSON value. An object is written as by [`map`](Self::map), with its keys sorted.
    pub fn literal(value: &Json) -> Self {
        match value {
            Json::String(text) => Self::string(text),
            Json::Array(items) => Self::list(items.iter().map(Self::literal)),
            Json::Object(entries) => {
                let sorted: BTreeMap<_, _> = entries.iter().collect();
                Self::map(
                    sorted
                        .into_iter()
                        .map(|(key, value)| (key, Self::literal(value))),
                )
            }
            Json::Number(number) if number.is_u64() && !number.is_i64() => {
                Self::name(format!("{number}u"))
            }
            Json::Number(number) if number.as_f64().is_some_and(f64::is_sign_negative) => {
                Self::new(number.to_string(), Precedence::Unary)
            }
            _ => Self::name(value.to_string()),
        }
    }

    /// `[a, ?b]`.
    pub fn list(items: impl IntoIterator<Item = impl Into<Element>>) -> Self {
        let items = items.into_iter().map(|item| item.into().after(""));
        Self::name(format!("[{}]", comma_separated(items)))
    }

    /// `dyn({"a": 1, ?"b": c})`. Without `dyn`, kro would require each value to fit every field of
    /// the object that the map stands for.
    pub fn map(entries: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Element>)>) -> Self {
        let entries = entries
            .into_iter()
            .map(|(key, value)| value.into().after(&format!("{}: ", quote(key.as_ref()))));
        Self::name(format!("dyn({{{}}})", comma_separated(entries)))
    }

    /// `function(arguments)`.
    pub fn call(function: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        Self::name(format!("{function}({})", comma_separated(arguments)))
    }

    /// `self.name(arguments)`, which is also the form of a macro such as `all`.
    pub fn method(&self, name: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        self.followed_by(format_args!(".{}", Self::call(name, arguments)))
    }

    /// `self.name`, with the name [escaped](escape_property), or `self["name"]` if it cannot be.
    pub fn field(&self, name: &str) -> Self {
        match field_name(name) {
            Some(name) => self.followed_by(format_args!(".{name}")),
            None => self.index(&Self::string(name)),
        }
    }

    /// As [`field`](Self::field), but it gives an optional: `self.?name`.
    pub fn optional_field(&self, name: &str) -> Self {
        match field_name(name) {
            Some(name) => self.followed_by(format_args!(".?{name}")),
            None => self.optional_index(&Self::string(name)),
        }
    }

    /// `self[key]`, for a list or a map.
    pub fn index(&self, key: &Self) -> Self {
        self.followed_by(format_args!("[{key}]"))
    }

    /// `self[?key]`.
    pub fn optional_index(&self, key: &Self) -> Self {
        self.followed_by(format_args!("[?{key}]"))
    }

    /// `!self` or `-self`.
    pub fn unary(&self, operator: &str) -> Self {
        Self::new(format!("{operator}{}", self.operand()), Precedence::Unary)
    }

    /// `self operator right`. A run of one operator gets no brackets, since CEL limits how deep
    /// they nest.
    pub fn binary(&self, operator: &str, right: &Self) -> Self {
        use Precedence::*;
        let (precedence, of_right) = match operator {
            "||" => (Or, Or),
            "&&" => (And, And),
            "+" | "-" => (Sum, Product),
            "*" | "/" | "%" => (Product, Unary),
            _ => (Relation, Sum),
        };
        let (left, right) = (self.at_least(precedence), right.at_least(of_right));
        Self::new(format!("{left} {operator} {right}"), precedence)
    }

    /// `self ? then : otherwise`.
    pub fn conditional(&self, then: &Self, otherwise: &Self) -> Self {
        let condition = self.at_least(Precedence::Or);
        let then = then.at_least(Precedence::Or);
        Self::raw(format!("{condition} ? {then} : {otherwise}"))
    }

    /// The same expression, in brackets if it has an operator outside any.
    pub fn operand(&self) -> Self {
        Self::name(self.at_least(Precedence::Member))
    }

    fn at_least(&self, precedence: Precedence) -> String {
        if self.precedence < precedence {
            format!("({self})")
        } else {
            self.text.clone()
        }
    }

    fn followed_by(&self, suffix: fmt::Arguments<'_>) -> Self {
        Self::name(format!("{}{suffix}", self.operand()))
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// An item of a [list](Source::list) or a value of a [map](Source::map).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Element {
    /// A value that is always there. A [`Source`] converts to this.
    Required(Source),
    /// An optional, which is left out when it is empty.
    Optional(Source),
}

impl Element {
    fn after(&self, key: &str) -> String {
        match self {
            Self::Required(value) => format!("{key}{value}"),
            Self::Optional(value) => format!("?{key}{value}"),
        }
    }
}

impl From<Source> for Element {
    fn from(value: Source) -> Self {
        Self::Required(value)
    }
}

/// `namespace` is reserved only as a variable, and everybody writes the field plainly.
fn field_name(name: &str) -> Option<String> {
    match name {
        "namespace" => Some(name.to_owned()),
        _ => escape_property(name),
    }
}

fn comma_separated(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}

/// Writes text as a double-quoted CEL string literal, on one line and with no control characters.
///
/// ```
/// assert_eq!(crdsmith_cel_writer::quote("say \"hi\"\n"), r#""say \"hi\"\n""#);
/// ```
pub fn quote(text: &str) -> String {
    let mut literal = String::with_capacity(text.len() + 2);
    literal.push('"');
    for c in text.chars() {
        match c {
            '"' => literal.push_str("\\\""),
            '\\' => literal.push_str("\\\\"),
            '\n' => literal.push_str("\\n"),
            '\r' => literal.push_str("\\r"),
            '\t' => literal.push_str("\\t"),
            c if c.is_control()
                || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') =>
            {
                literal += &format!("\\u{:04x}", c as u32);
            }
            c => literal.push(c),
        }
    }
    literal.push('"');
    literal
}
