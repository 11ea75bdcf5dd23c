//! JUnit XML: a suite for each file, and a test case for each object.

use std::io::{self, Write};

use crdsmith_check::Outcome;
use crdsmith_schema::printable;

use super::{Diagnostic, Entry, Level, Style, Verdict, sentence};

pub(super) const HEAD: &str =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"crdsmith validate\">\n";
pub(super) const TAIL: &str = "</testsuites>\n";

fn escape(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace(['\u{fffe}', '\u{ffff}'], "?")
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
    let describe = |diagnostics: &[&Diagnostic]| {
        let lines = diagnostics.iter().map(|diagnostic| {
            let (line, column) = diagnostic.line_and_column().unwrap_or((1, 1));
            let message = escape(&sentence(verdict, diagnostic));
            format!("{file}:{line}:{column}: {message}")
        });
        lines.collect::<Vec<_>>().join("\n")
    };
    let (warnings, reasons): (Vec<_>, Vec<_>) = verdict
        .diagnostics
        .iter()
        .partition(|diagnostic| diagnostic.level == Level::Warning && !style.deny_warnings);
    let has_warnings = verdict.at_level(Level::Warning).next().is_some();
    let name = escape(&verdict.subject().unwrap_or_else(|| format!("line {line}")));
    let mut case = format!(
        "    <testcase classname=\"{file}\" name=\"{name}\" file=\"{file}\" line=\"{line}\">"
    );
    if let Some(element) = element(verdict.outcome, has_warnings, style)
        && let Some(first) = reasons.first()
    {
        let (message, body) = (escape(&first.headline()), describe(&reasons));
        case += &format!("<{element} message=\"{message}\">{body}</{element}>");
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
    tests: usize,
    /// The elements of the cases that did not pass.
    elements: Vec<&'static str>,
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
        self.tests += 1;
        self.elements
            .extend(element(entry.outcome, entry.warnings > 0, style));
        self.cases += &entry.output;
        Ok(())
    }

    pub(super) fn end(&mut self, out: &mut impl Write) -> io::Result<()> {
        let suite = std::mem::take(self);
        if suite.tests == 0 {
            return Ok(());
        }
        let (name, tests) = (escape(&suite.file), suite.tests);
        write!(out, "  <testsuite name=\"{name}\" tests=\"{tests}\"")?;
        for (attribute, element) in [
            ("failures", "failure"),
            ("errors", "error"),
            ("skipped", "skipped"),
        ] {
            let count = suite.elements.iter().filter(|&&one| one == element).count();
            write!(out, " {attribute}=\"{count}\"")?;
        }
        writeln!(out, ">\n{}  </testsuite>", suite.cases)
    }
}
