//! Finds the keys and the items of lists in the YAML between a template's actions.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::Action;

/// What stands for each byte of an action: one that prints nothing, a scalar, or maybe lines.
const SILENT: u8 = 1;
const SCALAR: u8 = 2;
const BLOCK: u8 = 3;

static START: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let indentation = r"^[ \x01]*(?<dashes>(?:- [ \x01]*)*)";
    let name = r#"[\w\x02\x03][\w./\x02\x03-]*|"[^"]*"|'[^']*'"#;
    let key = format!(r"(?<key>{name}) *:(?:[ \t\r\x01]|\x03+\r?$|$)");
    Regex::new(&format!("(?-u){indentation}(?:{key})?")).ok()
});

pub(in crate::chart) struct Line {
    /// From its key, or its item's value, to its end.
    pub(in crate::chart) bytes: Range<usize>,
    pub(in crate::chart) key: Option<Range<usize>>,
    /// The line of the key that it is indented under.
    pub(in crate::chart) parent: Option<usize>,
    /// The first line of its mapping.
    pub(in crate::chart) first: usize,
}

pub(super) fn lines(
    text: &str,
    actions: &[Action],
    definitions: &[(String, Range<usize>)],
) -> Vec<Line> {
    let mut masked = text.as_bytes().to_vec();
    for action in actions {
        masked[action.bytes.clone()].fill(match action {
            _ if action.prints_block => BLOCK,
            _ if action.prints => SCALAR,
            _ => SILENT,
        });
    }
    let mut lines: Vec<Line> = Vec::new();
    // The column and the line of each key that the next line may stand under or beside.
    let mut open: Vec<(usize, usize)> = Vec::new();
    let borders = definitions.iter().flat_map(|(_, it)| [it.start, it.end]);
    let mut borders = borders.peekable();
    let mut follows_dash = false;
    let mut next = 0;
    for row in masked.split(|byte| *byte == b'\n') {
        let offset = next;
        next += row.len() + 1;
        // A named template stands under nothing, and nothing stands under it.
        while borders.next_if(|border| *border < next).is_some() {
            open.clear();
        }
        let Some((start, key, has_dash)) = start_of(row) else {
            follows_dash |= row.trim_ascii() == b"-";
            continue;
        };
        let is_item = std::mem::take(&mut follows_dash) || has_dash;
        let column = row[..start].iter().filter(|it| **it != SILENT).count();
        let mut first = lines.len();
        while let Some((other, line)) = open.pop_if(|(other, _)| *other >= column) {
            if other == column && !is_item {
                first = lines[line].first;
            }
        }
        let parent = open.last().map(|(_, line)| *line);
        if key.is_some() {
            open.push((column, lines.len()));
        }
        lines.push(Line {
            bytes: offset + start..offset + row.trim_ascii_end().len(),
            key: key.map(|key| offset + key.start..offset + key.end),
            parent,
            first,
        });
    }
    lines
}

/// Where a row's key or item starts, its key, and whether it has a dash.
fn start_of(row: &[u8]) -> Option<(usize, Option<Range<usize>>, bool)> {
    let found = START.as_ref()?.captures(row)?;
    let dashes = found.name("dashes")?;
    // `{{ .repository }}:{{ include "tag" . }}` is no key.
    let is_one_word = found
        .get(0)?
        .as_bytes()
        .trim_ascii_end()
        .ends_with(&[BLOCK]);
    let is_key = |key: &regex::bytes::Match| {
        !is_one_word || (dashes.is_empty() && key.as_bytes().iter().all(|byte| *byte > BLOCK))
    };
    let key = found.name("key").filter(is_key).map(|key| key.range());
    let has_value = !row[dashes.end()..].trim_ascii().is_empty();
    let is_item = !dashes.is_empty() && has_value;
    (key.is_some() || is_item).then_some((dashes.end(), key, is_item))
}
