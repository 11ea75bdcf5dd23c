//! Finds the `{{ ... }}` of a template, and the words in each.

use std::ops::Range;

use super::Read;

const KEYWORDS: [&str; 9] = [
    "if", "else", "end", "range", "with", "define", "block", "break", "continue",
];

/// The functions that may give lines of YAML.
const BLOCK_FUNCTIONS: [&str; 8] = [
    "include",
    "tpl",
    "toYaml",
    "mustToYaml",
    "toYamlPretty",
    "indent",
    "nindent",
    "template",
];

pub(in crate::chart) struct Action {
    /// With its braces.
    pub(in crate::chart) bytes: Range<usize>,
    /// Without its braces, and the dashes that trim.
    pub(in crate::chart) body: Range<usize>,
    pub(in crate::chart) prints: bool,
    /// Whether what it prints may be lines of YAML.
    pub(in crate::chart) prints_block: bool,
    /// The values that it may use.
    pub(in crate::chart) reads: Vec<Read>,
    /// The named templates that it calls, itself or through a variable.
    pub(in crate::chart) calls: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::chart) enum Word<'a> {
    /// A function, a keyword or a number.
    Name(&'a str),
    /// Such as `.`, `.a.b`, `$` or `$item.a`.
    Field(&'a str),
    /// The fields after a bracket, as in `(.a).b`.
    Chained(&'a str),
    /// Without its quotes.
    Text(&'a str),
    Assign,
    Other,
}

impl Action {
    pub(in crate::chart) fn words<'a>(&self, text: &'a str) -> Vec<Word<'a>> {
        words(&text[self.body.clone()])
    }

    /// The strings that it holds.
    pub(in crate::chart) fn texts<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let mut texts = Vec::new();
        for word in self.words(text) {
            if let Word::Text(text) = word {
                texts.push(text);
            }
        }
        texts
    }

    pub(in crate::chart) fn has_name(&self, text: &str, name: &str) -> bool {
        self.words(text).contains(&Word::Name(name))
    }
}

pub(super) fn find(text: &str) -> Vec<Action> {
    let mut actions = Vec::new();
    let mut done = 0;
    while let Some(found) = text[done..].find("{{") {
        let start = done + found;
        let mut body = start + 2..start + 2;
        if let Some(rest) = text[body.start..].strip_prefix('-')
            && rest.starts_with(char::is_whitespace)
        {
            body.start += 1;
        }
        let is_comment = text[body.start..].trim_start().starts_with("/*");
        let Some(length) = length_of_body(&text[body.start..], is_comment) else {
            break;
        };
        body.end = body.start + length;
        done = body.end + 2;
        if let Some(rest) = text[body.clone()].strip_suffix('-')
            && rest.ends_with(char::is_whitespace)
        {
            body.end -= 1;
        }
        if is_comment {
            body.end = body.start;
        }
        let words = words(&text[body.clone()]);
        let prints = match words[..] {
            [] | [Word::Field(_), Word::Assign, ..] => false,
            [Word::Name(name), ..] => !KEYWORDS.contains(&name),
            _ => true,
        };
        let gives_block = |word: &Word| match word {
            Word::Name(name) => BLOCK_FUNCTIONS.contains(name),
            Word::Field(field) => field.contains(".Files."),
            _ => false,
        };
        actions.push(Action {
            bytes: start..done,
            body,
            prints,
            prints_block: prints && words.iter().any(gives_block),
            reads: Vec::new(),
            calls: Vec::new(),
        });
    }
    actions
}

/// How far it is to the closing braces, which may also stand in a string or a comment.
fn length_of_body(text: &str, is_comment: bool) -> Option<usize> {
    let mut at = if is_comment { text.find("*/")? } else { 0 };
    loop {
        at += text[at..].find(['"', '`', '\'', '}'])?;
        if text[at..].starts_with("}}") {
            return Some(at);
        }
        at += length_of_string(&text[at..]).unwrap_or(1);
    }
}

/// Of the string that starts the text, with its quotes.
fn length_of_string(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate();
    let (_, quote) = bytes.next().filter(|(_, byte)| b"\"`'".contains(byte))?;
    while let Some((offset, byte)) = bytes.next() {
        match byte {
            _ if byte == quote => return Some(offset + 1),
            _ if quote == b'`' => {}
            b'\\' => drop(bytes.next()),
            b'\n' => break,
            _ => {}
        }
    }
    None
}

fn words(body: &str) -> Vec<Word<'_>> {
    let is_in_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | '$');
    let mut words = Vec::new();
    let mut at = 0;
    while let Some(first) = body[at..].chars().next() {
        let rest = &body[at..];
        let mut length = first.len_utf8();
        if let Some(with_quotes) = length_of_string(rest) {
            length = with_quotes;
            words.push(Word::Text(&rest[1..length - 1]));
        } else if is_in_word(first) {
            length = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
            words.push(match first {
                '.' if body[..at].ends_with(')') => Word::Chained(&rest[..length]),
                '.' | '$' => Word::Field(&rest[..length]),
                _ => Word::Name(&rest[..length]),
            });
        } else if first == '=' {
            words.push(Word::Assign);
        } else if matches!(first, '|' | '(' | ')') {
            words.push(Word::Other);
        }
        at += length;
    }
    words
}
