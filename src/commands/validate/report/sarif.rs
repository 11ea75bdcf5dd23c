//! SARIF 2.1.0. It holds no source text.

use std::path::{MAIN_SEPARATOR, Path};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use super::{Style, Verdict, sentence};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~')
    .remove(b'/');

pub(super) const TAIL: &str = "\n]}]}\n";

/// The log up to its list of results, which is written as they come.
pub(super) fn head() -> String {
    let tool = json!({"driver": {"name": "crdsmith", "version": env!("CARGO_PKG_VERSION")}});
    let log = r#""$schema":"https://json.schemastore.org/sarif-2.1.0.json","version":"2.1.0""#;
    format!(
        "{{{log},\"runs\":[{{\"tool\":{tool},\"columnKind\":\"unicodeCodePoints\",\"results\":[\n"
    )
}

pub(super) fn render(verdict: &Verdict<'_>, style: Style) -> String {
    let results = verdict.diagnostics.iter().map(|diagnostic| {
        let (line, column) = diagnostic.line_and_column().unwrap_or((1, 1));
        let mut result = json!({
            "ruleId": diagnostic.code,
            "level": style.severity(diagnostic),
            "message": {"text": sentence(verdict, diagnostic)},
            "locations": [{"physicalLocation": {
                "artifactLocation": {"uri": uri(verdict.file)},
                "region": {"startLine": line, "startColumn": column},
            }}],
        });
        result.sort_all_objects();
        result.to_string()
    });
    results.collect::<Vec<_>>().join(",\n")
}

fn uri(file: &str) -> String {
    let path = file.replace(MAIN_SEPARATOR, "/");
    if Path::new(file).is_absolute() {
        let path = path.trim_start_matches('/');
        format!("file:///{}", utf8_percent_encode(path, ESCAPED))
    } else {
        utf8_percent_encode(path.strip_prefix("./").unwrap_or(&path), ESCAPED).to_string()
    }
}
