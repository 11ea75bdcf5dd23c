//! The review as JSON: a line for each change, and one for each reason to refuse an object.

use std::io::{self, Write};

use crdsmith_schema::Change;
use serde::Serialize;

use super::Review;
use crate::output;

#[derive(Serialize)]
struct Line<'a> {
    group: &'a str,
    kind: &'a str,
    version: &'a str,
    path: &'a str,
    change: &'a str,
    breaking: bool,
    breaks: Vec<&'static str>,
    message: &'a str,
    #[serde(flatten)]
    object: Option<Object<'a>>,
}

#[derive(Serialize)]
struct Object<'a> {
    name: &'a str,
    file: &'a str,
    line: usize,
}

impl<'a> From<&'a Change> for Line<'a> {
    fn from(change: &'a Change) -> Self {
        let mut breaks = Vec::new();
        for (what, can_break) in [
            ("manifests", change.breaks_manifests),
            ("code", change.breaks_code),
            ("cluster", change.breaks_cluster),
            ("struct-fields", change.breaks_struct_fields),
            ("readiness", change.changes_readiness),
        ] {
            if can_break {
                breaks.push(what);
            }
        }
        Self {
            group: &change.group,
            kind: &change.kind,
            version: &change.version,
            path: &change.path,
            change: change.change,
            breaking: change.is_breaking(),
            breaks,
            message: &change.message,
            object: None,
        }
    }
}

pub(super) fn write(out: &mut impl Write, review: &Review) -> io::Result<()> {
    for change in &review.changes {
        output::json_line(out, &Line::from(change))?;
    }
    let Some(refusals) = &review.refusals else {
        return Ok(());
    };
    for refusal in &refusals.refused {
        for fault in &refusal.faults {
            let line = Line {
                group: &refusal.group,
                kind: &refusal.kind,
                version: &refusal.version,
                path: &fault.path.to_string(),
                change: "object-refused",
                breaking: true,
                breaks: vec!["manifests"],
                message: &fault.message,
                object: Some(Object {
                    name: &refusal.name,
                    file: &fault.file,
                    line: fault.line,
                }),
            };
            output::json_line(out, &line)?;
        }
    }
    for error in &refusals.unchecked {
        output::note(format_args!("warning: not checked: {error}"));
    }
    Ok(())
}
