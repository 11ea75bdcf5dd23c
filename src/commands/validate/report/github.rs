//! Workflow commands, which GitHub Actions shows beside the lines of a pull request.

use crdsmith_schema::printable;

use super::{Style, Verdict, sentence};

pub(super) fn render(verdict: &Verdict<'_>, style: Style) -> String {
    let file = verdict.file.strip_prefix("./").unwrap_or(verdict.file);
    let file = printable(file)
        .replace('%', "%25")
        .replace(':', "%3A")
        .replace(',', "%2C");
    let commands = verdict.notes.iter().map(|note| {
        let command = if style.fails(note) {
            "error"
        } else {
            "warning"
        };
        let place = note
            .place()
            .map(|(line, column)| format!(",line={line},col={column}"))
            .unwrap_or_default();
        format!(
            "::{command} file={file}{place},title={}::{}\n",
            note.code,
            sentence(verdict, note).replace('%', "%25")
        )
    });
    commands.collect()
}
