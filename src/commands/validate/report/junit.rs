//! JUnit XML: a suite for each file, and a test case for each object.

use std::collections::HashMap;
use std::io::{self, Write};

use crdsmith_check::Outcome;
use crdsmith_schema::printable;

use super::files::Places;
use super::{Diagnostic, Level, Style, Verdict, sentence};

const HEAD: &str =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"crdsmith validate\">\n";
const TAIL: &str = "</testsuites>\n";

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

/// A test case, but for what depends on the others: its suite and its final name.
pub(super) struct Case {
    file: String,
    line: usize,
    name: String,
    /// The element that says why it did not pass, and that element's message.
    fault: Option<(&'static str, String)>,
    reasons: Vec<Remark>,
    warnings: Vec<Remark>,
}

/// A diagnostic, which may lie in another file than its object.
struct Remark {
    file: String,
    /// What follows the file's name.
    text: String,
}

impl Case {
    pub(super) fn new(verdict: &Verdict<'_>, style: Style) -> Self {
        let remark = |diagnostic: &Diagnostic| {
            let (line, column) = diagnostic.line_and_column().unwrap_or((1, 1));
            Remark {
                file: diagnostic.file.clone(),
                text: format!("{line}:{column}: {}", sentence(verdict, diagnostic)),
            }
        };
        let (warnings, reasons): (Vec<_>, Vec<_>) = verdict
            .diagnostics
            .iter()
            .partition(|diagnostic| diagnostic.level == Level::Warning && !style.deny_warnings);
        let has_warnings = verdict.at_level(Level::Warning).next().is_some();
        let message = reasons.first().map(|first| first.headline());
        let line = verdict.line;
        Self {
            file: verdict.file.clone(),
            line,
            name: verdict.subject().unwrap_or_else(|| format!("line {line}")),
            fault: element(verdict.outcome, has_warnings, style).zip(message),
            reasons: reasons.into_iter().map(remark).collect(),
            warnings: warnings.into_iter().map(remark).collect(),
        }
    }
}

/// All cases wait here, because a suite's counts come first, and the objects of one file need not
/// follow one another.
#[derive(Default)]
pub(super) struct Suites {
    places: Places,
    /// In the order in which their files first came.
    suites: Vec<Suite>,
    index_by_name: HashMap<String, usize>,
}

impl Suites {
    pub(super) fn add(&mut self, case: Case) {
        let place = self.places.of(&case.file);
        let (file, is_file) = (escape(place.name()), place.file().is_some());
        let mut content = String::new();
        if let Some((element, message)) = &case.fault {
            let (message, body) = (escape(message), self.describe(&case.reasons));
            content += &format!("<{element} message=\"{message}\">{body}</{element}>");
        }
        if !case.warnings.is_empty() {
            content += &format!("<system-out>{}</system-out>", self.describe(&case.warnings));
        }

        let suite = self.named(&file);
        let name = suite.unique_name(escape(&case.name));
        suite.cases += &format!("    <testcase classname=\"{file}\" name=\"{name}\"");
        if is_file {
            suite.cases += &format!(" file=\"{file}\" line=\"{}\"", case.line);
        }
        suite.cases += &format!(">{content}</testcase>\n");
        suite
            .elements
            .extend(case.fault.map(|(element, _)| element));
    }

    fn describe(&mut self, remarks: &[Remark]) -> String {
        let mut lines = Vec::new();
        for Remark { file, text } in remarks {
            lines.push(escape(&format!("{}:{text}", self.places.of(file).name())));
        }
        lines.join("\n")
    }

    fn named(&mut self, name: &str) -> &mut Suite {
        let next = self.suites.len();
        let index = *self.index_by_name.entry(name.to_owned()).or_insert(next);
        if index == next {
            self.suites.push(Suite {
                name: name.to_owned(),
                ..Suite::default()
            });
        }
        &mut self.suites[index]
    }

    pub(super) fn write(&self, out: &mut impl Write) -> io::Result<()> {
        out.write_all(HEAD.as_bytes())?;
        for suite in &self.suites {
            suite.write(out)?;
        }
        out.write_all(TAIL.as_bytes())
    }
}

/// The cases of one file. All of its text is escaped already.
#[derive(Default)]
struct Suite {
    name: String,
    /// Each case's name, with the number that its last namesake got.
    names: HashMap<String, usize>,
    /// The elements of the cases that did not pass.
    elements: Vec<&'static str>,
    cases: String,
}

impl Suite {
    /// Namesakes are counted, rather than named by their lines, so that a case keeps its history
    /// when lines move.
    fn unique_name(&mut self, wanted: String) -> String {
        let mut number = self.names.get(&wanted).copied().unwrap_or(1);
        let mut name = wanted.clone();
        while self.names.contains_key(&name) {
            number += 1;
            name = format!("{wanted} ({number})");
        }
        self.names.insert(name.clone(), 1);
        self.names.insert(wanted, number);
        name
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let (name, tests) = (&self.name, self.names.len());
        write!(out, "  <testsuite name=\"{name}\" tests=\"{tests}\"")?;
        for (attribute, element) in [
            ("failures", "failure"),
            ("errors", "error"),
            ("skipped", "skipped"),
        ] {
            let count = self.elements.iter().filter(|&&one| one == element).count();
            write!(out, " {attribute}=\"{count}\"")?;
        }
        writeln!(out, ">\n{}  </testsuite>", self.cases)
    }
}
