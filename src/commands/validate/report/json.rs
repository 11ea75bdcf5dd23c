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
    errors: Vec<Finding<'a>>,
    warnings: Vec<Finding<'a>>,
    unchecked: Vec<Finding<'a>>,
    left_aside: usize,
}

#[derive(Serialize)]
struct Finding<'a> {
    path: String,
    code: &'a str,
    message: &'a str,
    help: Option<&'a str>,
    file: &'a str,
    line: Option<usize>,
    column: Option<usize>,
}

pub(super) fn render(verdict: &Verdict<'_>) -> String {
    let findings = |level: Level| {
        let findings = verdict.at_level(level).map(|diagnostic| {
            let (line, column) = diagnostic.line_and_column().unzip();
            Finding {
                path: diagnostic.path.to_string(),
                code: &diagnostic.code,
                message: &diagnostic.message,
                help: diagnostic.help.as_deref(),
                file: &diagnostic.file,
                line,
                column,
            }
        });
        findings.collect()
    };
    let object = verdict.object();
    let line = Line {
        file: &verdict.file,
        line: verdict.line,
        api_version: object["apiVersion"].as_str(),
        kind: object["kind"].as_str(),
        namespace: object["metadata"]["namespace"].as_str(),
        name: object["metadata"]["name"].as_str(),
        result: verdict.outcome.map(|outcome| outcome.to_string()),
        errors: findings(Level::Error),
        warnings: findings(Level::Warning),
        unchecked: findings(Level::Unchecked),
        left_aside: verdict.left_aside(),
    };
    // Nothing in a `Line` can fail to serialise.
    output::json(&line).unwrap_or_default() + "\n"
}
