//! From source text to a tree in which every name and function is resolved.
//!
//! The lexer and the parser follow CEL's grammar. Lowering then resolves names, functions and
//! macros.

mod expression;
mod lexer;
mod lower;
mod macros;
mod parser;
mod tree;

pub use expression::{Entry, Expression, Form, Identifier, Literal};
pub(crate) use lexer::{Token, TokenKind, tokens};
pub(crate) use lower::{Extensions, Purpose, compile};
pub(crate) use parser::parse;
pub(crate) use tree::*;

impl<'s> Expression<'s> {
    /// Parses an expression, for a caller that reasons about its form.
    ///
    /// # Errors
    /// It is not CEL, or is past a limit of length or nesting.
    pub fn parse(source: &'s str) -> Result<Self, crate::Error> {
        parse(source).map(|(expression, _)| expression)
    }

    /// A text that two expressions share if they differ only in white space, comments and quotes.
    ///
    /// # Errors
    /// It holds something that is no token of CEL's.
    pub fn normal_text(source: &str) -> Result<String, crate::Error> {
        let mut words = Vec::new();
        for token in tokens(source)? {
            words.push(match &token.kind {
                TokenKind::String(text) => crate::quote(text),
                _ => token.text.to_owned(),
            });
        }
        Ok(words.join(" "))
    }
}
