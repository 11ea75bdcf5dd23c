//! One line of JSON for each object.

use serde::Serialize;

use super::{Level, Verdict};
use crate::output;

#[derive(Serialize)]
struct Line<'a> {
    file: &'a str,
    line: usize,
    #[serde(rename = "apiVersion")]
    api_version: Option<&'a str>,
    kind: Option<&'a str>,
    namespace: Option<&'a str>,
    name: Option<&'a str>,
    /// Input that cannot be read is no object, and has none.
    result: Option<String>,
    errors: Vec<Remark<'a>>,
    warnings: Vec<Remark<'a>>,
    unchecked: Vec<Remark<'a>>,
}

#[derive(Serialize)]
struct Remark<'a> {
    path: String,
    code: &'a str,
    message: &'a str,
    help: Option<&'a str>,
    line: Option<usize>,
    column: Option<usize>,
}

pub(super) fn render(verdict: &Verdict<'_>) -> String {
    let remarks = |level: Level| {
        let notes = verdict.notes.iter().filter(|note| note.level == level);
        let remarks = notes.map(|note| {
            let (line, column) = note.place().unzip();
            Remark {
                path: note.path.to_string(),
                code: &note.code,
                message: &note.message,
                help: note.help.as_deref(),
                line,
                column,
            }
        });
        remarks.collect()
    };
    let line = Line {
        file: verdict.file,
        line: verdict.line(),
        api_version: verdict.field(["apiVersion"]),
        kind: verdict.field(["kind"]),
        namespace: verdict.field(["metadata", "namespace"]),
        name: verdict.field(["metadata", "name"]),
        result: verdict.outcome().map(|outcome| outcome.to_string()),
        errors: remarks(Level::Error),
        warnings: remarks(Level::Warning),
        unchecked: remarks(Level::Unchecked),
    };
    // Nothing in a `Line` can fail to serialise.
    output::json(&line).unwrap_or_default() + "\n"
}
