//! An expression as it is written, before any name or macro is resolved.

use std::ops::Range;

use crate::value::Value;

/// An expression's syntax tree, which is at most 250 levels tall.
pub struct Expression<'s> {
    /// Its outermost operation.
    pub form: Form<'s>,
    pub(super) height: usize,
}

/// What an [`Expression`] is.
#[non_exhaustive]
pub enum Form<'s> {
    /// A number has its sign in it.
    Literal(Literal),
    /// A variable, a type, or the first part of a function's name.
    Name(Identifier<'s>),
    /// `operand.field`, or with true `operand.?field`.
    Select(Box<Expression<'s>>, &'s str, bool),
    /// `operand[index]`, or with true `operand[?index]`.
    Index(Box<[Expression<'s>; 2]>, bool),
    /// `[item]`.
    List(Vec<Entry<'s>>),
    /// `{key: value}`.
    Map(Vec<Entry<'s>>),
    /// `Name{field: value}`, in which each key is a literal string.
    Message(String, Vec<Entry<'s>>),
    /// `!` or `-`.
    Unary(&'s str, Box<Expression<'s>>),
    /// A comparison, `in`, or arithmetic.
    Binary(&'s str, Box<[Expression<'s>; 2]>),
    /// A whole run of `&&`, or of `||`.
    Logic(&'s str, Vec<Expression<'s>>),
    /// `test ? then : otherwise`.
    Conditional(Box<[Expression<'s>; 3]>),
    /// The receiver if there is one, the function or macro, and the other arguments.
    Call(Option<Box<Expression<'s>>>, &'s str, Vec<Expression<'s>>),
}

/// A constant in an [`Expression`].
pub struct Literal(pub(super) Value<'static>);

/// A name in an [`Expression`].
pub struct Identifier<'s> {
    /// Without a leading dot.
    pub name: &'s str,
    /// It has a leading dot, so it is never a macro's variable.
    pub is_absolute: bool,
    /// With that dot.
    pub(super) span: Range<usize>,
}

/// An entry of a map, or with no key an item of a list.
pub struct Entry<'s> {
    /// Its key.
    pub key: Option<Expression<'s>>,
    /// Its value.
    pub value: Expression<'s>,
    /// Whether it starts with `?`.
    pub optional: bool,
}

impl Expression<'_> {
    /// The text of a name with only plain selections, such as `google.protobuf.Duration`.
    pub(super) fn qualified_name(&self) -> Option<String> {
        match &self.form {
            Form::Name(identifier) => Some(identifier.name.to_owned()),
            Form::Select(operand, field, false) => Some(operand.qualified_name()? + "." + field),
            _ => None,
        }
    }
}

impl Literal {
    /// The same in JSON, which has no bytes and no unsigned type.
    pub fn to_json(&self) -> Option<serde_json::Value> {
        Some(match &self.0 {
            Value::Null => serde_json::Value::Null,
            Value::Bool(value) => (*value).into(),
            Value::Int(value) => (*value).into(),
            Value::Double(value) => (*value).into(),
            Value::String(text) => (**text).into(),
            _ => return None,
        })
    }
}
