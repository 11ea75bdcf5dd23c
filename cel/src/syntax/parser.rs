//! Parses tokens by precedence climbing.
//!
//! It recurses only at brackets, and refuses a tree that is too tall for the later walks to recurse
//! through.

use super::expression::{Entry, Expression, Form, Identifier, Literal};
use super::lexer::{Token, TokenKind, error_at, tokens};
use crate::error::{Error, Result};
use crate::value::Value;
use crdsmith_cel_writer::RESERVED;

const MAX_CHARACTERS: usize = 100_000;
const MAX_BRACKETS: usize = 64;
const MAX_HEIGHT: usize = 250;

/// Parses an expression. It also gives the names in it that are neither fields nor functions.
pub(crate) fn parse(source: &str) -> Result<(Expression<'_>, Vec<&str>)> {
    if source.len() > MAX_CHARACTERS && source.chars().count() > MAX_CHARACTERS {
        let message = format!("the expression is longer than {MAX_CHARACTERS} characters");
        return Err(Error::syntax(message));
    }
    let mut parser = Parser {
        source,
        rest: &tokens(source)?,
        brackets: 0,
        names: Vec::new(),
    };
    let expression = parser.expression()?;
    if !parser.rest.is_empty() {
        return Err(parser.expected("an operator"));
    }
    Ok((expression, parser.names))
}

fn too_deep(limit: usize) -> Error {
    Error::syntax(format!("the expression nests deeper than {limit} levels")).own_limit()
}

fn node(form: Form<'_>) -> Result<Expression<'_>> {
    let children: Vec<&Expression<'_>> = match &form {
        Form::Literal(_) | Form::Name(_) => Vec::new(),
        Form::Select(operand, ..) | Form::Unary(_, operand) => vec![operand],
        Form::Index(operands, _) | Form::Binary(_, operands) => operands.iter().collect(),
        Form::Logic(_, operands) => operands.iter().collect(),
        Form::Conditional(operands) => operands.iter().collect(),
        Form::Call(receiver, _, others) => receiver.as_deref().into_iter().chain(others).collect(),
        Form::List(entries) | Form::Map(entries) | Form::Message(_, entries) => entries
            .iter()
            .flat_map(|entry| entry.key.iter().chain([&entry.value]))
            .collect(),
    };
    let height = children.iter().map(|child| child.height + 1).max();
    match height.unwrap_or(0) {
        height @ ..=MAX_HEIGHT => Ok(Expression { form, height }),
        _ => Err(too_deep(MAX_HEIGHT)),
    }
}

fn precedence(operator: &str) -> Option<u8> {
    match operator {
        "||" => Some(1),
        "&&" => Some(2),
        "==" | "!=" | "<" | "<=" | ">" | ">=" | "in" => Some(3),
        "+" | "-" => Some(4),
        "*" | "/" | "%" => Some(5),
        _ => None,
    }
}

struct Parser<'s, 't> {
    source: &'s str,
    rest: &'t [Token<'s>],
    brackets: usize,
    names: Vec<&'s str>,
}

impl<'s> Parser<'s, '_> {
    /// The text of the next token, which is empty at the end.
    fn peek(&self) -> &'s str {
        self.rest.first().map_or("", |token| token.text)
    }

    fn offset(&self) -> usize {
        let next = self.rest.first();
        next.map_or(self.source.len(), |token| token.start)
    }

    fn advance(&mut self) -> &'s str {
        self.rest.split_off_first().map_or("", |token| token.text)
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_next = self.peek() == text;
        if is_next {
            self.advance();
        }
        is_next
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if !self.eat(text) {
            return Err(self.expected(&format!("`{text}`")));
        }
        Ok(())
    }

    fn expected(&self, wanted: &str) -> Error {
        error_at(self.source, self.offset(), &format!("expected {wanted}"))
    }

    fn expression(&mut self) -> Result<Expression<'s>> {
        if self.brackets > MAX_BRACKETS {
            return Err(too_deep(MAX_BRACKETS));
        }
        self.brackets += 1;
        let mut branches = Vec::new();
        let mut last = self.binary(1)?;
        while self.eat("?") {
            branches.push((last, self.binary(1)?));
            self.expect(":")?;
            last = self.binary(1)?;
        }
        for (test, then) in branches.into_iter().rev() {
            last = node(Form::Conditional(Box::new([test, then, last])))?;
        }
        self.brackets -= 1;
        Ok(last)
    }

    /// Takes the operators whose precedence is at least `lowest`.
    fn binary(&mut self, lowest: u8) -> Result<Expression<'s>> {
        let mut left = self.unary()?;
        while let Some(level) = precedence(self.peek())
            && level >= lowest
        {
            let operator = self.advance();
            let right = self.binary(level + 1)?;
            left = if let "&&" | "||" = operator {
                let mut terms = vec![left, right];
                while self.eat(operator) {
                    terms.push(self.binary(level + 1)?);
                }
                node(Form::Logic(operator, terms))?
            } else {
                node(Form::Binary(operator, Box::new([left, right])))?
            };
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expression<'s>> {
        let mut operators = Vec::new();
        while let "!" | "-" = self.peek() {
            let operator = self.advance();
            // As in cel-go, two of a kind cancel out.
            if operators.pop_if(|last| *last == operator).is_none() {
                operators.push(operator);
            }
        }
        // The sign belongs to the literal, or the least integer could not be written.
        let is_negative = operators == ["-"] && self.rest.first().is_some_and(is_signed_number);
        if is_negative {
            operators.clear();
        }
        let primary = self.primary(is_negative)?;
        let mut operand = self.selections(primary)?;
        for operator in operators.into_iter().rev() {
            operand = node(Form::Unary(operator, Box::new(operand)))?;
        }
        Ok(operand)
    }

    fn primary(&mut self, is_negative: bool) -> Result<Expression<'s>> {
        let Some(token) = self.rest.first() else {
            return Err(self.expected("an expression"));
        };
        if self.eat("(") {
            let inner = self.expression()?;
            self.expect(")")?;
            return Ok(inner);
        }
        let value = match (&token.kind, token.text) {
            (TokenKind::String(text), _) => Value::string(&**text),
            (TokenKind::Bytes(bytes), _) => Value::Bytes(bytes[..].into()),
            (TokenKind::Number, text) => number(text, is_negative)
                .ok_or_else(|| self.expected("a number that its type can hold"))?,
            (_, "null") => Value::Null,
            (_, "true" | "false") => Value::Bool(token.text == "true"),
            (_, "[") => return node(Form::List(self.entries("]", Self::expression)?)),
            (_, "{") => return node(Form::Map(self.entries("}", Self::expression)?)),
            (TokenKind::Word, _) | (_, ".") => return self.name_or_call(),
            _ => return Err(self.expected("an expression")),
        };
        self.advance();
        node(Form::Literal(Literal(value)))
    }

    fn name_or_call(&mut self) -> Result<Expression<'s>> {
        let start = self.offset();
        let is_absolute = self.eat(".");
        if RESERVED.contains(&self.peek()) {
            return Err(self.expected(&format!("a name, but `{}` is reserved", self.peek())));
        }
        let span = start..self.offset() + self.peek().len();
        let name = self.word()?;
        if self.eat("(") {
            return node(Form::Call(None, name, self.arguments()?));
        }
        self.names.push(&self.source[span.clone()]);
        node(Form::Name(Identifier {
            name,
            is_absolute,
            span,
        }))
    }

    /// A field may have a reserved name, unless that is a literal or an operator.
    fn word(&mut self) -> Result<&'s str> {
        let next = self.rest.first();
        let is_word = next.is_some_and(|token| token.kind == TokenKind::Word);
        if !is_word || matches!(self.peek(), "true" | "false" | "null" | "in") {
            return Err(self.expected("a name"));
        }
        Ok(self.advance())
    }

    /// The fields, indexes and method calls after an operand.
    fn selections(&mut self, mut operand: Expression<'s>) -> Result<Expression<'s>> {
        loop {
            let form = if self.eat(".") {
                let optional = self.eat("?");
                let name = self.word()?;
                if !optional && self.eat("(") {
                    Form::Call(Some(Box::new(operand)), name, self.arguments()?)
                } else {
                    Form::Select(Box::new(operand), name, optional)
                }
            } else if self.eat("[") {
                let optional = self.eat("?");
                let index = self.expression()?;
                self.expect("]")?;
                Form::Index(Box::new([operand, index]), optional)
            } else if self.peek() == "{"
                && let Some(name) = operand.qualified_name()
            {
                Form::Message(name, self.entries("}", Self::field_name)?)
            } else {
                return Ok(operand);
            };
            operand = node(form)?;
        }
    }

    fn arguments(&mut self) -> Result<Vec<Expression<'s>>> {
        let mut arguments = Vec::new();
        while !self.eat(")") {
            if !arguments.is_empty() && !self.eat(",") {
                return Err(self.expected("`,` or `)`"));
            }
            arguments.push(self.expression()?);
        }
        Ok(arguments)
    }

    fn field_name(&mut self) -> Result<Expression<'s>> {
        node(Form::Literal(Literal(Value::string(self.word()?))))
    }

    /// A list, a map or a message, from its opening bracket on.
    fn entries(
        &mut self,
        closing: &str,
        read_key: fn(&mut Self) -> Result<Expression<'s>>,
    ) -> Result<Vec<Entry<'s>>> {
        self.advance();
        let mut entries = Vec::new();
        while self.peek() != closing {
            let optional = self.eat("?");
            let mut key = None;
            if closing == "}" {
                key = Some(read_key(self)?);
                self.expect(":")?;
            }
            let value = self.expression()?;
            entries.push(Entry {
                key,
                value,
                optional,
            });
            if !self.eat(",") {
                break;
            }
        }
        self.expect(closing)?;
        Ok(entries)
    }
}

fn is_signed_number(token: &Token<'_>) -> bool {
    token.kind == TokenKind::Number && !token.text.ends_with(['u', 'U'])
}

fn number(text: &str, is_negative: bool) -> Option<Value<'static>> {
    let (digits, radix) = match text.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (digits, 16),
        _ => (text, 10),
    };
    if let Some(digits) = digits.strip_suffix(['u', 'U']) {
        return u64::from_str_radix(digits, radix).ok().map(Value::Uint);
    }
    let signed = [if is_negative { "-" } else { "" }, digits].concat();
    if radix == 10 && digits.contains(['.', 'e', 'E']) {
        let value: f64 = signed.parse().ok()?;
        return value.is_finite().then_some(Value::Double(value));
    }
    i64::from_str_radix(&signed, radix).ok().map(Value::Int)
}
