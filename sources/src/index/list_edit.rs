//! Changes the `urls` of a source as text, so that the comments and the layout of `sources.yaml`
//! stay. The caller checks that the result says what it should.

use std::ops::Range;

use crdsmith_schema::FieldPath;
use serde_json::Value;

use crate::edit::scalar;
use crate::format::first_document;

/// Adds URLs after the last one.
pub(super) fn append_urls(text: &str, name: &str, urls: &[String]) -> Option<String> {
    let last = url_spans(text, name)?.pop()?;
    let line = line_at(text, last.start)?;
    let lead = text.get(line.start..last.start)?;
    let mut added = String::new();
    let mut edited = text.to_owned();
    if lead.trim() == "-" {
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        for url in urls {
            added += &format!("{newline}{lead}{}", scalar(&url.as_str().into()));
        }
        // After the line's comment, and before its end.
        let content = text.get(line.clone())?.trim_end_matches(['\r', '\n']);
        edited.insert_str(line.start + content.len(), &added);
    } else {
        for url in urls {
            added += &format!(", {}", Value::from(url.as_str()));
        }
        edited.insert_str(last.end, &added);
    }
    Some(edited)
}

/// Removes the lines of the URLs at these positions, which ascend.
pub(super) fn remove_urls(text: &str, name: &str, positions: &[usize]) -> Option<String> {
    let spans = url_spans(text, name)?;
    let mut edited = String::new();
    let mut rest = 0;
    for &position in positions {
        let line = line_at(text, spans.get(position)?.start)?;
        edited += text.get(rest..line.start)?;
        rest = line.end;
    }
    Some(edited + text.get(rest..)?)
}

/// Removes a source: the line of its name, and those that are indented below it.
pub(super) fn remove_source(text: &str, name: &str) -> Option<String> {
    let key = first_document(text)?.locate_key(&FieldPath::from_iter(["sources", name]));
    let first = line_at(text, key.bytes.start)?;
    let (mut end, mut seen) = (first.end, first.end);
    for line in text.get(first.end..)?.split_inclusive('\n') {
        seen += line.len();
        let indent = line.len() - line.trim_start().len();
        if line.trim().is_empty() {
            continue;
        } else if indent < key.column {
            break;
        }
        end = seen;
    }
    Some(format!("{}{}", text.get(..first.start)?, text.get(end..)?))
}

/// Where each URL of a source stands.
fn url_spans(text: &str, name: &str) -> Option<Vec<Range<usize>>> {
    let document = first_document(text)?;
    let list = FieldPath::from_iter(["sources", name, "urls"]);
    let count = document.value["sources"][name]["urls"].as_array()?.len();
    let spans = (0..count).map(|position| document.locate(&list.join(position)).bytes);
    Some(spans.collect())
}

/// The line that holds this byte, with its end.
fn line_at(text: &str, offset: usize) -> Option<Range<usize>> {
    let (before, after) = text.split_at_checked(offset)?;
    let start = before.rfind('\n').map_or(0, |newline| newline + 1);
    let length = after.find('\n').map_or(after.len(), |newline| newline + 1);
    Some(start..offset + length)
}
