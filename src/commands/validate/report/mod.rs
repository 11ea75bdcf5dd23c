//! Prints verdicts. Each is rendered on the thread that judged it, and written in order.

mod github;
mod json;
mod junit;
mod sarif;
mod text;

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};

use crdsmith_check::Outcome;

use super::verdict::{Level, Note, Tally, Verdict};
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

    /// Whether the note makes the command fail.
    fn fails(self, note: &Note) -> bool {
        match note.level {
            Level::Error => true,
            Level::Unchecked => !self.allow_unchecked,
            Level::Warning => self.deny_warnings,
        }
    }

    pub(super) fn render(self, verdict: &Verdict<'_>) -> Entry {
        let is_unreadable = verdict.document.is_none();
        Entry {
            file: verdict.file.to_owned(),
            outcome: verdict.outcome(),
            warnings: verdict
                .notes
                .iter()
                .filter(|note| note.level == Level::Warning)
                .count(),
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

/// A note in one piece, for the formats that have a single message.
fn sentence(verdict: &Verdict<'_>, note: &Note) -> String {
    let subject = verdict
        .subject()
        .map(|subject| format!("{subject}: "))
        .unwrap_or_default();
    let help = note
        .help
        .as_ref()
        .map(|help| format!(" ({help})"))
        .unwrap_or_default();
    crdsmith_schema::printable(&format!("{subject}{}{help}", note.headline())).into_owned()
}

pub(super) struct Printer {
    style: Style,
    out: BufWriter<Stdout>,
    is_first: bool,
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
            is_first: true,
            suite: junit::Suite::default(),
        })
    }

    pub(super) fn print(&mut self, entry: Entry, tally: &mut Tally) -> io::Result<()> {
        tally.warnings += entry.warnings;
        *match entry.outcome {
            Some(Outcome::Valid) => &mut tally.valid,
            Some(Outcome::Invalid) => &mut tally.invalid,
            Some(Outcome::Unchecked) => &mut tally.unchecked,
            None => &mut tally.unreadable,
        } += 1;
        if let Some(complaint) = &entry.complaint {
            self.out.flush()?;
            output::note(complaint);
        }
        match self.style.format {
            Format::Junit => self.suite.add(entry, self.style, &mut self.out),
            _ if entry.output.is_empty() => Ok(()),
            Format::Sarif if !std::mem::take(&mut self.is_first) => {
                write!(self.out, ",\n{}", entry.output)
            }
            _ => self.out.write_all(entry.output.as_bytes()),
        }
    }

    pub(super) fn finish(mut self, tally: &Tally) -> io::Result<()> {
        match self.style.format {
            Format::Text | Format::Github => writeln!(self.out, "{}", text::summary(tally))?,
            Format::Sarif => self.out.write_all(sarif::TAIL.as_bytes())?,
            Format::Junit => {
                self.suite.end(&mut self.out)?;
                self.out.write_all(junit::TAIL.as_bytes())?;
            }
            Format::Json => {}
        }
        self.out.flush()
    }
}
