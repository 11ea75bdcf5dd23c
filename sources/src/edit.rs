//! Changes `sources.yaml` as text, so that its comments and layout stay. The caller checks that the
//! result says what it should.

use crdsmith_schema::FieldPath;
use serde_json::{Value, json};

use crate::SourceSpec;
use crate::format::first_document;

/// Text is quoted unless every YAML reader takes it as it is.
pub(crate) fn scalar(value: &Value) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "-_./:{}+%=?&@".contains(c);
    if let Some(text) = value.as_str()
        && text.starts_with(|c: char| c.is_ascii_alphabetic())
        && !text.ends_with(':')
        && text.chars().all(is_safe)
        && first_document(format!("key: {text}"))
            .is_some_and(|document| document.value["key"] == text)
    {
        return text.to_owned();
    }
    value.to_string()
}

pub(crate) fn set_version(text: &str, name: &str, version: &str) -> Option<String> {
    let path = FieldPath::from_iter(["sources", name, "version"]);
    let old = first_document(text)?.locate(&path).bytes;
    let (before, after) = (text.get(..old.start)?, text.get(old.end..)?);
    Some(format!("{before}{}{after}", scalar(&version.into())))
}

/// Puts a new source first under `sources`, indented like the one after it.
pub(crate) fn add_source(text: &str, name: &str, source: &SourceSpec) -> Option<String> {
    let document = first_document(text)?;
    let path = FieldPath::from_iter(["sources"]);
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let sources = document.value["sources"].as_object();
    let first = sources.and_then(|sources| sources.keys().next());
    let column = match first {
        Some(first) => document.locate_key(&path.join(first.as_str())).column,
        None => 3,
    };
    // A formatting width panics past 65,535.
    let margin = " ".repeat(column.saturating_sub(1));
    let mut block = String::new();
    for line in entry(name, source) {
        block += &format!("{margin}{line}{newline}");
    }

    if document.value.get("sources").is_none() {
        let text = text.trim_end();
        return Some(format!("{text}{newline}sources:{newline}{block}"));
    }
    let (before, rest) = text.split_at_checked(document.locate_key(&path).bytes.start)?;
    let (key_line, after) = rest.split_once('\n').unwrap_or((rest, ""));
    let key_line = match first {
        Some(_) => key_line.to_owned(),
        None => key_line.replacen("{}", "", 1),
    };
    let key_line = key_line.trim_end();
    Some(format!("{before}{key_line}{newline}{block}{after}"))
}

/// The lines that say where a source's files come from.
fn entry(name: &str, source: &SourceSpec) -> Vec<String> {
    let mut lines = vec![format!("{}:", scalar(&name.into()))];
    push_key(&mut lines, 1, "version", &source.version.clone().into());
    push_key(&mut lines, 1, "releases", &source.releases.clone().into());
    push_key(&mut lines, 1, "save", &source.save.into());
    push_key(&mut lines, 1, "urls", &source.urls.clone().into());
    for (kind, spec) in source.trees() {
        lines.push(format!("  {}:", scalar(&json!(kind))));
        push_key(&mut lines, 2, "url", &spec.url.as_str().into());
        push_key(&mut lines, 2, "paths", &spec.paths.clone().into());
        push_key(&mut lines, 2, "chart", &spec.chart.clone().into());
        push_key(&mut lines, 2, "values", &json!(spec.values));
    }
    lines
}

/// Adds a key at a depth of indentation, unless its value is empty.
fn push_key(lines: &mut Vec<String>, depth: usize, key: &str, value: &Value) {
    let margin = "  ".repeat(depth);
    let mut inner = Vec::new();
    match value {
        Value::Null => {}
        Value::Array(items) => inner.extend(items.iter().map(|item| format!("- {}", scalar(item)))),
        Value::Object(fields) => {
            for (key, value) in fields {
                inner.push(format!(
                    "{}: {}",
                    scalar(&key.as_str().into()),
                    scalar(value)
                ));
            }
        }
        value => lines.push(format!("{margin}{key}: {}", scalar(value))),
    }
    if !inner.is_empty() {
        lines.push(format!("{margin}{key}:"));
        lines.extend(inner.iter().map(|line| format!("{margin}  {line}")));
    }
}
