//! Workflow commands, which GitHub Actions shows beside the lines of a pull request.

use crdsmith_schema::printable;

use super::{Style, Verdict, sentence};

pub(super) fn render(verdict: &Verdict<'_>, style: Style) -> String {
    let file = verdict.file.strip_prefix("./").unwrap_or(verdict.file);
    let file = printable(file)
        .replace('%', "%25")
        .replace(':', "%3A")
        .replace(',', "%2C");
    let mut commands = String::new();
    for diagnostic in &verdict.diagnostics {
        commands += &format!("::{} file={file}", style.severity(diagnostic));
        if let Some((line, column)) = diagnostic.line_and_column() {
            commands += &format!(",line={line},col={column}");
        }
        let message = sentence(verdict, diagnostic).replace('%', "%25");
        commands += &format!(",title={}::{message}\n", diagnostic.code);
    }
    commands
}
