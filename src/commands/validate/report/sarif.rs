//! SARIF 2.1.0. It holds no source text.

use std::path::{MAIN_SEPARATOR, Path};

use serde_json::json;

use super::{Style, Verdict, sentence};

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
    let results = verdict.notes.iter().map(|note| {
        let (line, column) = note.place().unwrap_or((1, 1));
        let mut result = json!({
            "ruleId": note.code,
            "level": if style.fails(note) { "error" } else { "warning" },
            "message": {"text": sentence(verdict, note)},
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
    let (scheme, path) = match Path::new(file).is_absolute() {
        true => ("file:///", path.trim_start_matches('/')),
        false => ("", path.strip_prefix("./").unwrap_or(&path)),
    };
    let encoded =
        path.bytes().map(
            |byte| match byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte) {
                true => char::from(byte).to_string(),
                false => format!("%{byte:02X}"),
            },
        );
    [scheme.to_owned()].into_iter().chain(encoded).collect()
}
