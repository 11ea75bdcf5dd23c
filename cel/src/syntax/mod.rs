//! From source text to a tree in which every name and function is resolved.
//!
//! The lexer and the parser follow CEL's grammar. Lowering then resolves names, functions and
//! macros.

mod lexer;
mod lower;
mod macros;
mod parser;
mod tree;

pub(crate) use lexer::{Token, TokenKind, tokens};
pub(crate) use lower::{Extensions, Purpose, compile};
pub(crate) use parser::parse;
pub(crate) use tree::*;
