//! The piece of a source line that a report shows.

use std::ops::Range;

use crdsmith_check::HIDDEN;
use crdsmith_schema::{Position, printable};

/// Characters shown on each side of the start of the mark. A line of JSON can be a whole file.
const REACH: usize = 100;

pub(super) struct Excerpt {
    pub(super) line: String,
    pub(super) marked: Range<usize>,
}

impl Excerpt {
    fn new(before: &str, marked: &str, after: &str) -> Self {
        let [before, marked, after] =
            [before, marked, after].map(|text| printable(&text.replace('\t', "    ")).into_owned());
        Self {
            marked: before.len()..before.len() + marked.len(),
            line: [before, marked, after].concat(),
        }
    }

    /// The line at `position`, as far as it lies in `text`, which starts at byte `start` of its file.
    pub(super) fn of(text: &str, start: usize, position: &Position) -> Option<Self> {
        let offset = position.bytes.start.checked_sub(start)?;
        let (before, rest) = text.split_at_checked(offset)?;
        // One character past the reach shows that the line is cut.
        let in_line = |c: &char| !matches!(c, '\n' | '\r');
        let mut before: Vec<char> = before
            .chars()
            .rev()
            .take_while(in_line)
            .take(REACH + 1)
            .collect();
        let mut rest: String = rest.chars().take_while(in_line).take(REACH + 1).collect();
        if before.len() > REACH {
            before.splice(REACH.., ['.'; 3]);
        }
        let is_cut = rest.chars().count() > REACH;
        if is_cut {
            rest.pop();
        }
        let (marked, after) = rest.split_at_checked(position.bytes.len().min(rest.len()))?;
        let before = String::from_iter(before.iter().rev());
        let dots = if is_cut { "..." } else { "" };
        Some(Self::new(&before, marked, &format!("{after}{dots}")))
    }

    /// A line made up from the key alone, so that no source text can slip into it.
    pub(super) fn masked(key: Option<&str>, column: usize, marks_key: bool) -> Self {
        let indent = " ".repeat(column.saturating_sub(1).min(REACH / 4));
        match key.map(|key| key.chars().take(REACH).collect::<String>()) {
            Some(key) if marks_key => Self::new(&indent, &key, &format!(": {HIDDEN}")),
            Some(key) => Self::new(&format!("{indent}{key}: "), HIDDEN, ""),
            None => Self::new(&indent, HIDDEN, ""),
        }
    }
}
