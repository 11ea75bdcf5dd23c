//! Changes `sources.yaml` as text, so that its comments and layout stay.

use anyhow::Context;
use crdsmith_schema::{Document, FieldPath, Source};
use serde_json::Value;

pub(crate) const EMPTY: &str = "format: 1\nsources:\n";

fn parse(text: &str) -> anyhow::Result<Document> {
    Ok(Source::new("sources.yaml", text)?
        .documents()
        .next()
        .context("sources.yaml is empty")??)
}

/// Plain where every YAML reader takes that for the same text.
fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && !text.ends_with(':')
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_./:{}+%=?&@".contains(c))
        && parse(&format!("key: {text}")).is_ok_and(|document| document.value["key"] == text);
    if is_plain {
        text.to_owned()
    } else {
        Value::from(text).to_string()
    }
}

pub(crate) fn set_version(text: &str, name: &str, version: &str) -> anyhow::Result<String> {
    let old = parse(text)?
        .locate(&FieldPath::from_iter(["sources", name, "version"]))
        .bytes;
    let (before, after) = text
        .get(..old.start)
        .zip(text.get(old.end..))
        .context("cannot find the version in sources.yaml")?;
    Ok(format!("{before}{}{after}", scalar(version)))
}

/// Puts a new source first under `sources`, indented like the one after it.
pub(crate) fn add_source(
    text: &str,
    name: &str,
    version: Option<&str>,
    urls: &[String],
    save: bool,
) -> anyhow::Result<String> {
    let document = parse(text)?;
    let (path, newline) = (
        FieldPath::from_iter(["sources"]),
        if text.contains("\r\n") { "\r\n" } else { "\n" },
    );
    let first = document.value["sources"]
        .as_object()
        .and_then(|sources| sources.keys().next());
    let indent = first.map_or(2, |first| {
        document
            .locate_key(&path.join(first.as_str()))
            .column
            .saturating_sub(1)
    });

    let mut lines = vec![format!("{}:", scalar(name))];
    lines.extend(version.map(|version| format!("  version: {}", scalar(version))));
    lines.extend((!save).then(|| "  save: false".to_owned()));
    lines.push("  urls:".to_owned());
    lines.extend(urls.iter().map(|url| format!("    - {}", scalar(url))));
    // A formatting width panics past 65,535.
    let margin = " ".repeat(indent);
    let block: String = lines
        .iter()
        .map(|line| format!("{margin}{line}{newline}"))
        .collect();

    if document.value.get("sources").is_none() {
        return Ok(format!(
            "{}{newline}sources:{newline}{block}",
            text.trim_end()
        ));
    }
    let (before, rest) = text
        .split_at_checked(document.locate_key(&path).bytes.start)
        .unwrap_or((text, ""));
    let (key_line, after) = rest.split_once('\n').unwrap_or((rest, ""));
    let key_line = if first.is_none() {
        key_line.replacen("{}", "", 1)
    } else {
        key_line.to_owned()
    };
    Ok(format!(
        "{before}{}{newline}{block}{after}",
        key_line.trim_end()
    ))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_source_may_stand_at_any_column() {
        let margin = " ".repeat(70_000);
        let text = format!("format: 1\nsources:\n{margin}old: {{paths: [crds]}}\n");
        let added = super::add_source(&text, "new", None, &[], true);
        assert!(added.is_ok_and(|added| added.contains(&format!("\n{margin}new:\n"))));
    }
}
