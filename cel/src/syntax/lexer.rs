//! Splits source text into tokens, and decodes the escapes in strings.

use crate::error::{Error, Result};

/// Longer symbols come first.
const SYMBOLS: [&str; 24] = [
    "==", "!=", "<=", ">=", "&&", "||", "(", ")", "[", "]", "{", "}", ".", ",", ":", "?", "!", "<",
    ">", "+", "-", "*", "/", "%",
];

pub(crate) struct Token<'s> {
    pub(crate) kind: TokenKind,
    /// As it is written, with any quotes.
    pub(crate) text: &'s str,
    pub(crate) start: usize,
}

#[derive(PartialEq)]
pub(crate) enum TokenKind {
    /// A name or a keyword.
    Word,
    Number,
    String(String),
    Bytes(Vec<u8>),
    Symbol,
}

impl Token<'_> {
    pub(crate) fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

/// The tokens of an expression, without white space and comments.
pub(crate) fn tokens(source: &str) -> Result<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    let mut rest = skip_blank(source);
    while !rest.is_empty() {
        let start = source.len() - rest.len();
        let (kind, length) = first_token(rest).map_err(|cause| error_at(source, start, cause))?;
        let (text, after) = rest.split_at(length);
        tokens.push(Token { kind, text, start });
        rest = skip_blank(after);
    }
    Ok(tokens)
}

pub(super) fn error_at(source: &str, offset: usize, cause: &str) -> Error {
    let lines: Vec<_> = source[..offset].split('\n').collect();
    let column = lines.last().map_or(0, |line| line.chars().count()) + 1;
    Error::syntax(format!("syntax error at {}:{column}: {cause}", lines.len()))
}

fn skip_blank(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches([' ', '\t', '\n', '\r', '\x0b', '\x0c']);
        if !text.starts_with("//") {
            return text;
        }
        text = text.split_once('\n').map_or("", |(_, rest)| rest);
    }
}

/// The kind and length of a token, or what is wrong with it.
type Scanned = std::result::Result<(TokenKind, usize), &'static str>;

fn first_token(text: &str) -> Scanned {
    if starts_with_digit(text.strip_prefix('.').unwrap_or(text)) {
        return Ok((TokenKind::Number, number_length(text)));
    }
    let (word, rest) = text.split_at(word_length(text));
    if rest.starts_with(['"', '\''])
        && let prefix @ ("" | "r" | "b" | "rb" | "br") = &*word.to_ascii_lowercase()
    {
        return string(text, prefix);
    }
    if !word.is_empty() {
        return Ok((TokenKind::Word, word.len()));
    }
    match SYMBOLS.iter().find(|symbol| text.starts_with(**symbol)) {
        Some(symbol) => Ok((TokenKind::Symbol, symbol.len())),
        None => Err("unexpected character"),
    }
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

fn word_length(text: &str) -> usize {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    text.bytes().take_while(is_in_word).count()
}

/// Stray letters count as a part of the number, which the parser then refuses.
fn number_length(text: &str) -> usize {
    let mut end = word_length(text);
    if matches!(text.get(..2), Some("0x" | "0X")) {
        return end;
    }
    let is_whole = text[..end].bytes().all(|byte| byte.is_ascii_digit());
    if is_whole && text[end..].strip_prefix('.').is_some_and(starts_with_digit) {
        end += 1 + word_length(&text[end + 1..]);
    }
    if text[..end].ends_with(['e', 'E']) && text[end..].starts_with(['+', '-']) {
        end += 1 + word_length(&text[end + 1..]);
    }
    end
}

/// Reads a literal whose quotes follow `prefix`, in which `r` means raw and `b` bytes.
fn string(text: &str, prefix: &str) -> Scanned {
    let (is_raw, is_bytes) = (prefix.contains('r'), prefix.contains('b'));
    let quoted = &text[prefix.len()..];
    let is_triple = quoted.starts_with("'''") || quoted.starts_with("\"\"\"");
    let (quotes, mut rest) = quoted.split_at(if is_triple { 3 } else { 1 });
    let mut content = Vec::new();
    while !rest.starts_with(quotes) {
        let mut character = rest.chars().next().ok_or("unterminated string")?;
        rest = &rest[character.len_utf8()..];
        match character {
            '\r' if rest.starts_with('\n') => continue,
            '\r' => character = '\n',
            '\\' if !is_raw => {
                (character, rest) = escape(rest, is_bytes).ok_or("invalid escape in a string")?;
                if is_bytes {
                    content.push(character as u8);
                    continue;
                }
            }
            _ => {}
        }
        content.extend(character.encode_utf8(&mut [0; 4]).bytes());
    }
    let kind = if is_bytes {
        TokenKind::Bytes(content)
    } else {
        TokenKind::String(String::from_utf8_lossy(&content).into_owned())
    };
    Ok((kind, text.len() - rest.len() + quotes.len()))
}

/// The character that the text after a backslash stands for, and what follows it.
fn escape(text: &str, is_bytes: bool) -> Option<(char, &str)> {
    let (letter, rest) = text.split_at_checked(1)?;
    let ((digits, rest), radix) = match letter {
        "\\" | "'" | "\"" | "`" | "?" => return Some((letter.chars().next()?, rest)),
        "0" | "1" | "2" | "3" => (text.split_at_checked(3)?, 8),
        "x" | "X" => (rest.split_at_checked(2)?, 16),
        "u" if !is_bytes => (rest.split_at_checked(4)?, 16),
        "U" if !is_bytes => (rest.split_at_checked(8)?, 16),
        // The control characters 7 to 13.
        _ => return Some((char::from("abtnvfr".find(letter)? as u8 + 7), rest)),
    };
    if digits.starts_with('+') {
        return None;
    }
    let code = u32::from_str_radix(digits, radix).ok()?;
    Some((char::from_u32(code)?, rest))
}
