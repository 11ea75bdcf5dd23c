//! Prints verdicts. Each is rendered on the thread that judged it, and written in order.

mod annotation;
mod counts;
mod files;
mod github;
mod json;
mod junit;
mod sarif;
mod text;

use std::collections::HashSet;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};

use crdsmith_check::{Level, Outcome};
use crdsmith_repository::Account;
use crdsmith_schema::printable;

use self::annotation::{Annotation, Distinct};
use self::counts::Counts;
use self::text::Paragraph;
use super::verdict::{Diagnostic, Subject, Verdict};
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
    counts_as: Subject,
    warnings: usize,
    left_aside: usize,
    output: Output,
    /// For standard error.
    complaints: Vec<Paragraph>,
}

enum Output {
    Nothing,
    Paragraphs(Vec<Paragraph>),
    Line(String),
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
        let is_unreadable = verdict.counts_as == Subject::Unreadable;
        Entry {
            outcome: verdict.outcome,
            counts_as: verdict.counts_as,
            left_aside: verdict.left_aside(),
            warnings: verdict.at_level(Level::Warning).count(),
            output: match self.format {
                _ if verdict.is_silent() => Output::Nothing,
                Format::Text if is_unreadable || verdict.diagnostics.is_empty() => Output::Nothing,
                Format::Text => Output::Paragraphs(text::render(verdict, self.colour)),
                Format::Json => Output::Line(json::render(verdict)),
                Format::Sarif | Format::Github => {
                    Output::Annotations(Annotation::all(verdict, self))
                }
                Format::Junit => Output::Case(junit::Case::new(verdict, self)),
            },
            complaints: if is_unreadable {
                text::render(verdict, false)
            } else {
                Vec::new()
            },
        }
    }

    pub(super) fn passes(self, counts: &Counts) -> bool {
        counts.invalid + counts.broken == 0
            && (self.allow_unchecked || counts.unchecked + counts.not_built == 0)
            && !(self.deny_warnings && counts.warnings > 0)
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

pub(super) struct Printer {
    style: Style,
    out: BufWriter<Stdout>,
    counts: Counts,
    gists: HashSet<String>,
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
            gists: HashSet::new(),
            distinct: Distinct::default(),
            results: sarif::Results::default(),
            suites: junit::Suites::default(),
        })
    }

    pub(super) fn print(&mut self, entry: Entry) -> io::Result<()> {
        self.counts.add(&entry);
        for complaint in &entry.complaints {
            self.out.flush()?;
            output::note(&complaint.text);
        }
        match entry.output {
            Output::Nothing => {}
            Output::Paragraphs(paragraphs) => {
                for Paragraph { gist, text } in paragraphs {
                    if gist.is_none_or(|gist| self.gists.insert(gist)) {
                        self.out.write_all(text.as_bytes())?;
                    }
                }
            }
            Output::Line(line) => self.out.write_all(line.as_bytes())?,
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

    pub(super) fn finish(mut self, account: Option<&Account>) -> io::Result<Counts> {
        match self.style.format {
            Format::Text | Format::Github => {
                if let Some(account) = account {
                    writeln!(self.out, "{account}")?;
                }
                writeln!(self.out, "{}", self.counts)?;
            }
            Format::Sarif => self.out.write_all(sarif::TAIL.as_bytes())?,
            Format::Junit => self.suites.write(&mut self.out)?,
            Format::Json => {}
        }
        self.out.flush()?;
        Ok(self.counts)
    }
}
