//! JUnit XML: a suite for each file, and a test case for each object.

use std::io::{self, Write};

use crdsmith_check::Outcome;
use crdsmith_schema::printable;

use super::{Entry, Level, Note, Style, Verdict, sentence};

pub(super) const HEAD: &str =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"crdsmith validate\">\n";
pub(super) const TAIL: &str = "</testsuites>\n";

fn escape(text: &str) -> String {
    let entities = [
        ('&', "&amp;"),
        ('<', "&lt;"),
        ('>', "&gt;"),
        ('"', "&quot;"),
        ('\u{fffe}', "?"),
        ('\u{ffff}', "?"),
    ];
    entities
        .into_iter()
        .fold(printable(text).into_owned(), |text, (plain, entity)| {
            text.replace(plain, entity)
        })
}

/// The element that says why a case did not pass.
fn element(outcome: Option<Outcome>, has_warnings: bool, style: Style) -> Option<&'static str> {
    match outcome {
        Some(_) if has_warnings && style.deny_warnings => Some("failure"),
        Some(Outcome::Valid) => None,
        Some(Outcome::Unchecked) if style.allow_unchecked => Some("skipped"),
        Some(Outcome::Unchecked | Outcome::Invalid) => Some("failure"),
        None => Some("error"),
    }
}

pub(super) fn render(verdict: &Verdict<'_>, style: Style) -> String {
    let (file, line) = (escape(verdict.file), verdict.line());
    let describe = |notes: &[&Note]| {
        let lines = notes.iter().map(|note| {
            let (line, column) = note.place().unwrap_or((1, 1));
            format!(
                "{file}:{line}:{column}: {}",
                escape(&sentence(verdict, note))
            )
        });
        lines.collect::<Vec<_>>().join("\n")
    };
    let (warnings, reasons): (Vec<_>, Vec<_>) = verdict
        .notes
        .iter()
        .partition(|note| note.level == Level::Warning && !style.deny_warnings);
    let has_warnings = verdict
        .notes
        .iter()
        .any(|note| note.level == Level::Warning);
    let name = escape(&verdict.subject().unwrap_or_else(|| format!("line {line}")));
    let mut case = format!(
        "    <testcase classname=\"{file}\" name=\"{name}\" file=\"{file}\" line=\"{line}\">"
    );
    if let Some((element, first)) =
        element(verdict.outcome(), has_warnings, style).zip(reasons.first())
    {
        case += &format!(
            "<{element} message=\"{}\">{}</{element}>",
            escape(&first.headline()),
            describe(&reasons)
        );
    }
    if !warnings.is_empty() {
        case += &format!("<system-out>{}</system-out>", describe(&warnings));
    }
    case + "</testcase>\n"
}

/// The cases of one file. They wait here because the suite's counts come before them.
#[derive(Default)]
pub(super) struct Suite {
    file: String,
    elements: Vec<Option<&'static str>>,
    cases: String,
}

impl Suite {
    pub(super) fn add(
        &mut self,
        entry: Entry,
        style: Style,
        out: &mut impl Write,
    ) -> io::Result<()> {
        if entry.file != self.file {
            self.end(out)?;
            self.file = entry.file;
        }
        self.elements
            .push(element(entry.outcome, entry.warnings > 0, style));
        self.cases += &entry.output;
        Ok(())
    }

    pub(super) fn end(&mut self, out: &mut impl Write) -> io::Result<()> {
        let Self {
            file,
            elements,
            cases,
        } = std::mem::take(self);
        if elements.is_empty() {
            return Ok(());
        }
        let [failures, errors, skipped] = ["failure", "error", "skipped"].map(|name| {
            elements
                .iter()
                .filter(|element| **element == Some(name))
                .count()
        });
        let counts = format!(
            "tests=\"{}\" failures=\"{failures}\" errors=\"{errors}\" skipped=\"{skipped}\"",
            elements.len()
        );
        writeln!(
            out,
            "  <testsuite name=\"{}\" {counts}>\n{cases}  </testsuite>",
            escape(&file)
        )
    }
}
