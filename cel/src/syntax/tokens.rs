//! What the parser does not tell: how deep it would recurse, and where names stand in the source.

use std::ops::Range;

use cel::parser::pratt_parser::TokenKind::*;
use cel::parser::pratt_parser::{Lexer, Token};

use crate::error::{Error, Result};

const MAX_CHARACTERS: usize = 100_000;
const MAX_BRACKETS: usize = 64;
const MAX_DEPTH: usize = 250;

fn tokens(source: &str) -> impl Iterator<Item = Token> {
    let mut lexer = Lexer::new(source);
    std::iter::repeat_with(move || lexer.lex())
        .take_while(|token| token.kind != TokEnd)
        .filter(|token| !matches!(token.kind, TokWhitespace | TokComment))
}

/// An upper bound on the height of the tree between a pair of brackets.
#[derive(Default)]
struct Height {
    /// For each precedence, loosest first: the operators in the current run, and its tallest operand.
    runs: [(usize, usize); 7],
}

impl Height {
    const ITEMS: usize = 0;
    const CONDITIONAL: usize = 1;
    const OR: usize = 2;
    const AND: usize = 3;
    const RELATION: usize = 4;
    const ARITHMETIC: usize = 5;
    const MEMBER: usize = 6;

    /// Ends the runs that bind tighter than `precedence`, which become one of its operands.
    fn end_operand(&mut self, precedence: usize) -> &mut (usize, usize) {
        for tighter in (precedence + 1..self.runs.len()).rev() {
            let (operators, tallest) = std::mem::take(&mut self.runs[tighter]);
            let outer = &mut self.runs[tighter - 1].1;
            *outer = (*outer).max(operators + tallest);
        }
        &mut self.runs[precedence]
    }

    fn total(mut self) -> usize {
        self.end_operand(Self::ITEMS).1
    }

    fn enclose(&mut self, inner: Self) {
        let tallest = &mut self.runs[Self::MEMBER].1;
        *tallest = (*tallest).max(inner.total() + 1);
    }
}

/// Refuses what is too long, or too deep for the recursive parser and for every later walk of the tree.
pub(super) fn check_limits(source: &str) -> Result<()> {
    if source.len() > MAX_CHARACTERS && source.chars().count() > MAX_CHARACTERS {
        return Err(Error::syntax(format!(
            "the expression is longer than {MAX_CHARACTERS} characters"
        )));
    }
    let too_deep =
        |limit| Error::syntax(format!("the expression nests deeper than {limit} levels"));
    let (mut current, mut outer) = (Height::default(), Vec::new());
    let mut previous = TokLeftParen;
    for Token { kind, .. } in tokens(source) {
        match kind {
            TokLeftParen | TokLeftBracket | TokLeftBrace => {
                current.runs[Height::MEMBER].0 +=
                    usize::from(kind != TokLeftParen && ends_operand(previous));
                outer.push(std::mem::take(&mut current));
                if outer.len() > MAX_BRACKETS {
                    return Err(too_deep(MAX_BRACKETS));
                }
            }
            TokRightParen | TokRightBracket | TokRightBrace => {
                if let Some(parent) = outer.pop() {
                    let inner = std::mem::replace(&mut current, parent);
                    current.enclose(inner);
                }
            }
            TokDot | TokExclamation => current.runs[Height::MEMBER].0 += 1,
            TokComma => _ = current.end_operand(Height::ITEMS),
            TokColon => _ = current.end_operand(Height::CONDITIONAL),
            TokQuestion if previous != TokDot => current.end_operand(Height::CONDITIONAL).0 += 1,
            TokLogicalOr => current.end_operand(Height::OR).0 = 1,
            TokLogicalAnd => current.end_operand(Height::AND).0 = 1,
            TokEqualEqual | TokExclamationEqual | TokLess | TokLessEqual | TokGreater
            | TokGreaterEqual | TokIn => {
                current.end_operand(Height::RELATION).0 += 1;
            }
            TokMinus if !ends_operand(previous) => current.runs[Height::MEMBER].0 += 1,
            TokPlus | TokMinus | TokAsterisk | TokSlash | TokPercent => {
                current.end_operand(Height::ARITHMETIC).0 += 1
            }
            _ => {}
        }
        previous = kind;
    }
    while let Some(mut parent) = outer.pop() {
        parent.enclose(current);
        current = parent;
    }
    if current.total() > MAX_DEPTH {
        Err(too_deep(MAX_DEPTH))
    } else {
        Ok(())
    }
}

fn ends_operand(kind: cel::parser::pratt_parser::TokenKind) -> bool {
    matches!(
        kind,
        TokIdent | TokReservedWord | TokRightParen | TokRightBracket | TokRightBrace
    ) || matches!(
        kind,
        TokNull | TokTrue | TokFalse | TokInt | TokUint | TokFloat | TokString | TokBytes
    )
}

/// Where the bare names are, which are neither fields nor functions. A name's span includes its leading dot.
pub(crate) fn name_spans(source: &str) -> Vec<Range<usize>> {
    let tokens: Vec<_> = tokens(source).collect();
    let mut spans = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        if token.kind != TokIdent
            || tokens
                .get(at + 1)
                .is_some_and(|next| next.kind == TokLeftParen)
        {
            continue;
        }
        match &tokens[..at] {
            [.., operand, Token { kind: TokDot, .. }] if ends_operand(operand.kind) => {}
            [
                ..,
                Token { kind: TokDot, .. },
                Token {
                    kind: TokQuestion, ..
                },
            ] => {}
            [
                ..,
                Token {
                    kind: TokDot,
                    start,
                    ..
                },
            ] => spans.push(*start..token.end),
            _ => spans.push(token.start..token.end),
        }
    }
    spans
}

/// Whether an expression can stand wherever a name can, without parentheses.
pub(crate) fn is_primary(source: &str) -> bool {
    let mut depth = 0_usize;
    tokens(source).all(|token| {
        match token.kind {
            TokLeftParen | TokLeftBracket | TokLeftBrace => depth += 1,
            TokRightParen | TokRightBracket | TokRightBrace => depth = depth.saturating_sub(1),
            TokIdent | TokReservedWord | TokDot | TokString => {}
            _ => return depth > 0,
        }
        true
    })
}

pub(crate) fn ends_in_comment(source: &str) -> bool {
    let end = tokens(source).last().map_or(0, |token| token.end);
    source.get(end..).is_some_and(|rest| rest.contains("//"))
}
