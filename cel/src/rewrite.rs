//! Rewrites a program's source, leaving all that need not change as it was written.

use std::collections::{HashMap, HashSet};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::error::Result;
use crate::syntax::{self, Token, TokenKind, Tree};
use crdsmith_cel_writer::quote;

pub(crate) fn substitute(
    source: &str,
    tree: &Tree,
    replacement: &mut dyn FnMut(&str) -> Option<String>,
) -> Result<String> {
    let mut introduced = HashSet::new();
    let mut replacements = Vec::new();
    for variable in &tree.variables {
        let text = replacement(variable);
        if let Some(text) = &text {
            let (_, names) = syntax::parse(text)?;
            introduced.extend(names.into_iter().map(str::to_owned));
        }
        replacements.push(text.map(as_operand).transpose()?);
    }
    let mut taken = introduced.clone();
    taken.extend(
        tree.names
            .iter()
            .map(|name| source[name.span.clone()].to_owned()),
    );
    let mut renamed = HashMap::new();

    let (mut rewritten, mut copied) = (String::new(), 0);
    for name in &tree.names {
        let written = &source[name.span.clone()];
        let text = match name.variable {
            Some(index) => replacements[index].as_ref(),
            // A macro's variable must not capture a name in a replacement.
            None if introduced.contains(written) => {
                let new_name = renamed.entry(written);
                Some(&*new_name.or_insert_with(|| fresh_name(written, &mut taken)))
            }
            None => None,
        };
        let Some(text) = text else { continue };
        rewritten.push_str(&source[copied..name.span.start]);
        // A leading dot may be all that parts the name from the `in` before it.
        if rewritten.ends_with("in") && written.starts_with('.') {
            rewritten.push(' ');
        }
        rewritten.push_str(text);
        copied = name.span.end;
    }
    Ok(rewritten + &source[copied..])
}

fn fresh_name(base: &str, taken: &mut HashSet<String>) -> String {
    let mut name = format!("{base}_");
    while !taken.insert(name.clone()) {
        name.push('_');
    }
    name
}

/// An expression in a form that can take a name's place.
fn as_operand(expression: String) -> Result<String> {
    let tokens = syntax::tokens(&expression)?;
    let end = tokens.last().map_or(0, Token::end);
    Ok(if expression[end..].contains("//") {
        format!("({expression}\n)")
    } else if is_primary(&tokens) {
        expression
    } else {
        format!("({expression})")
    })
}

/// Whether all that stands outside brackets is names, dots and strings.
fn is_primary(tokens: &[Token<'_>]) -> bool {
    let mut depth = 0;
    for token in tokens {
        let is_plain = match token.text {
            "true" | "false" | "null" | "in" => false,
            _ => matches!(token.kind, TokenKind::Word | TokenKind::String(_)),
        };
        match token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            text if depth == 0 && text != "." && !is_plain => return false,
            _ => {}
        }
    }
    true
}

/// `source` has been compiled, so it splits into tokens.
pub(crate) fn double_quoted(source: &str) -> String {
    let (mut written, mut end) = (String::new(), 0);
    for token in syntax::tokens(source).unwrap_or_default() {
        if end > 0 && token.start > end {
            written.push(' ');
        }
        end = token.end();
        match &token.kind {
            TokenKind::String(text) => written += &quote(text),
            TokenKind::Bytes(bytes) => {
                written += &format!("base64.decode(\"{}\")", BASE64_STANDARD.encode(bytes));
            }
            _ => written += token.text,
        }
    }
    written
}
