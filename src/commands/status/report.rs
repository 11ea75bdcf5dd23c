//! Prints verdicts, as a table or as JSON lines.

use std::io::{self, BufWriter, Write};

use crdsmith_check::Verdict;
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::Answer;
use crate::output::{self, Format};

/// One object's verdict.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Row {
    pub(super) api_version: String,
    pub(super) kind: String,
    pub(super) namespace: Option<String>,
    #[serde(serialize_with = "null_if_empty")]
    pub(super) name: String,
    #[serde(flatten)]
    pub(super) verdict: Verdict,
}

fn null_if_empty<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    Some(text)
        .filter(|text| !text.is_empty())
        .serialize(serializer)
}

impl Row {
    pub(super) fn of(object: &Value, verdict: Verdict) -> Self {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        Self {
            api_version: text(&object["apiVersion"]).unwrap_or_default(),
            kind: text(&object["kind"]).unwrap_or_default(),
            namespace: text(&object["metadata"]["namespace"]),
            name: text(&object["metadata"]["name"]).unwrap_or_default(),
            verdict,
        }
    }

    fn cells(&self) -> [String; 5] {
        let Verdict {
            state,
            reason,
            message,
            ..
        } = &self.verdict;
        let name = self.namespace.as_ref().map_or_else(
            || self.name.clone(),
            |namespace| format!("{namespace}/{}", self.name),
        );
        // Controllers' messages often run over several lines.
        let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
        [
            self.kind.clone(),
            name,
            state.to_string(),
            reason.clone(),
            message,
        ]
    }
}

/// Prints the rows, and answers whether all are ready.
pub(super) fn print(rows: &[Row], format: Format) -> io::Result<Answer> {
    let mut out = BufWriter::new(io::stdout().lock());
    match format {
        Format::Json => rows
            .iter()
            .try_for_each(|row| output::json_line(&mut out, row))?,
        Format::Text if rows.is_empty() => {}
        Format::Text => {
            let cells: Vec<_> = rows.iter().map(Row::cells).collect();
            output::table(
                &mut out,
                ["KIND", "NAME", "STATE", "REASON", "MESSAGE"],
                &cells,
            )?;
        }
    }
    out.flush()?;
    Ok(Answer::yes_if(
        rows.iter().all(|row| row.verdict.is_ready()),
    ))
}
