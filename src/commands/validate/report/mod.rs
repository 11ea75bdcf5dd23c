//! Prints verdicts. Each is rendered on the thread that judged it, and written in order.

mod annotation;
mod files;
mod github;
mod json;
mod junit;
mod sarif;
mod text;

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};

use crdsmith_check::{Level, Outcome};
use crdsmith_schema::printable;

use self::annotation::{Annotation, Distinct};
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
    /// `None` for input that could not be read.
    outcome: Option<Outcome>,
    warnings: usize,
    output: Output,
    /// For standard error.
    complaint: Option<String>,
}

enum Output {
    Text(String),
    Annotations(Vec<Annotation>),
    Case(junit::Case),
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
            outcome: verdict.outcome,
            warnings: verdict.at_level(Level::Warning).count(),
            output: match self.format {
                Format::Text if is_unreadable => Output::Text(String::new()),
                Format::Text => Output::Text(text::render(verdict, self.colour)),
                Format::Json => Output::Text(json::render(verdict)),
                Format::Sarif | Format::Github => {
                    Output::Annotations(Annotation::all(verdict, self))
                }
                Format::Junit => Output::Case(junit::Case::new(verdict, self)),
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
    distinct: Distinct,
    results: sarif::Results,
    suites: junit::Suites,
}

impl Printer {
    pub(super) fn start(style: Style) -> io::Result<Self> {
        let mut out = BufWriter::with_capacity(64 << 10, io::stdout());
        if style.format == Format::Sarif {
            out.write_all(sarif::head().as_bytes())?;
        }
        Ok(Self {
            style,
            out,
            counts: Counts::default(),
            distinct: Distinct::default(),
            results: sarif::Results::default(),
            suites: junit::Suites::default(),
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
        match entry.output {
            Output::Text(text) => self.out.write_all(text.as_bytes())?,
            Output::Annotations(annotations) => self.annotate(&annotations)?,
            Output::Case(case) => self.suites.add(case),
        }
        Ok(())
    }

    fn annotate(&mut self, annotations: &[Annotation]) -> io::Result<()> {
        for annotation in annotations {
            let Some(place) = self.distinct.place(annotation) else {
                continue;
            };
            match self.style.format {
                Format::Sarif => self.results.write(annotation, place, &mut self.out)?,
                _ => github::write(annotation, place, &mut self.out)?,
            }
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> io::Result<Counts> {
        match self.style.format {
            Format::Text | Format::Github => writeln!(self.out, "{}", text::summary(&self.counts))?,
            Format::Sarif => self.out.write_all(sarif::TAIL.as_bytes())?,
            Format::Junit => self.suites.write(&mut self.out)?,
            Format::Json => {}
        }
        self.out.flush()?;
        Ok(self.counts)
    }
}
