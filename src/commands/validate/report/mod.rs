//! Prints verdicts. Each is rendered on the thread that judged it, and written in order.

mod github;
mod json;
mod junit;
mod sarif;
mod text;

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};

use crdsmith_check::{Level, Outcome};
use crdsmith_schema::printable;

use super::verdict::{Diagnostic, Verdict};
use crate::output;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Format {
    /// For people, with the source lines
    #[default]
    Text,
    /// One JSON object per line, for each object
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// JUnit XML, with a test case for each object
    Junit,
    /// Annotations for GitHub Actions
    Github,
}

#[derive(Clone, Copy)]
pub(super) struct Style {
    format: Format,
    allow_unchecked: bool,
    deny_warnings: bool,
    colour: bool,
}

/// A rendered verdict.
pub(super) struct Entry {
    file: String,
    /// `None` for input that could not be read.
    outcome: Option<Outcome>,
    warnings: usize,
    output: String,
    /// For standard error.
    complaint: Option<String>,
}

impl Style {
    pub(super) fn new(format: Format, allow_unchecked: bool, deny_warnings: bool) -> Self {
        let colour = io::stdout().is_terminal()
            && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        Self {
            format,
            allow_unchecked,
            deny_warnings,
            colour,
        }
    }

    /// `error` if the diagnostic makes the command fail, and otherwise `warning`.
    fn severity(self, diagnostic: &Diagnostic) -> &'static str {
        match diagnostic.level {
            Level::Unchecked if self.allow_unchecked => "warning",
            Level::Warning if !self.deny_warnings => "warning",
            _ => "error",
        }
    }

    pub(super) fn render(self, verdict: &Verdict<'_>) -> Entry {
        let is_unreadable = verdict.document.is_none();
        Entry {
            file: verdict.file.to_owned(),
            outcome: verdict.outcome,
            warnings: verdict.at_level(Level::Warning).count(),
            output: match self.format {
                Format::Text if is_unreadable => String::new(),
                Format::Text => text::render(verdict, self.colour),
                Format::Json => json::render(verdict),
                Format::Sarif => sarif::render(verdict, self),
                Format::Junit => junit::render(verdict, self),
                Format::Github => github::render(verdict, self),
            },
            complaint: is_unreadable.then(|| text::render(verdict, false)),
        }
    }
}

/// A diagnostic in one piece, for the formats that have a single message.
fn sentence(verdict: &Verdict<'_>, diagnostic: &Diagnostic) -> String {
    let mut sentence = diagnostic.headline();
    if let Some(subject) = verdict.subject() {
        sentence = format!("{subject}: {sentence}");
    }
    if let Some(help) = &diagnostic.help {
        sentence += &format!(" ({help})");
    }
    printable(&sentence).into_owned()
}

#[derive(Default)]
pub(super) struct Counts {
    pub(super) valid: usize,
    pub(super) invalid: usize,
    pub(super) unchecked: usize,
    pub(super) unreadable: usize,
    pub(super) warnings: usize,
}

impl Counts {
    pub(super) fn objects(&self) -> usize {
        self.valid + self.invalid + self.unchecked
    }
}

pub(super) struct Printer {
    style: Style,
    out: BufWriter<Stdout>,
    counts: Counts,
    /// What stands before the next SARIF result.
    separator: &'static str,
    suite: junit::Suite,
}

impl Printer {
    pub(super) fn start(style: Style) -> io::Result<Self> {
        let mut out = BufWriter::with_capacity(64 << 10, io::stdout());
        match style.format {
            Format::Sarif => out.write_all(sarif::head().as_bytes())?,
            Format::Junit => out.write_all(junit::HEAD.as_bytes())?,
            Format::Text | Format::Json | Format::Github => {}
        }
        Ok(Self {
            style,
            out,
            counts: Counts::default(),
            separator: "",
            suite: junit::Suite::default(),
        })
    }

    pub(super) fn print(&mut self, entry: Entry) -> io::Result<()> {
        self.counts.warnings += entry.warnings;
        match entry.outcome {
            Some(Outcome::Valid) => self.counts.valid += 1,
            Some(Outcome::Invalid) => self.counts.invalid += 1,
            Some(Outcome::Unchecked) => self.counts.unchecked += 1,
            None => self.counts.unreadable += 1,
        }
        if let Some(complaint) = &entry.complaint {
            self.out.flush()?;
            output::note(complaint);
        }
        match self.style.format {
            Format::Junit => self.suite.add(entry, self.style, &mut self.out),
            Format::Sarif if !entry.output.is_empty() => {
                let separator = std::mem::replace(&mut self.separator, ",\n");
                write!(self.out, "{separator}{}", entry.output)
            }
            _ => self.out.write_all(entry.output.as_bytes()),
        }
    }

    pub(super) fn finish(mut self) -> io::Result<Counts> {
        match self.style.format {
            Format::Text | Format::Github => writeln!(self.out, "{}", text::summary(&self.counts))?,
            Format::Sarif => self.out.write_all(sarif::TAIL.as_bytes())?,
            Format::Junit => {
                self.suite.end(&mut self.out)?;
                self.out.write_all(junit::TAIL.as_bytes())?;
            }
            Format::Json => {}
        }
        self.out.flush()?;
        Ok(self.counts)
    }
}
