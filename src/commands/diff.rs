//! `crdsmith diff`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use crdsmith_codegen::BreakingChange;
use crdsmith_manifests::read_kinds;
use crdsmith_schema::{Change, diff};
use serde::Serialize;

use crate::Answer;
use crate::output::{self, Format, OutputArgs};

/// Compare two releases of some CRDs. Exits 1 if a change can break manifests or Rust code
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A file or a folder of CRDs
    old: PathBuf,
    /// The same, after the change
    new: PathBuf,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Serialize)]
pub(super) struct Line<'a> {
    group: &'a str,
    kind: &'a str,
    version: &'a str,
    path: &'a str,
    change: &'a str,
    breaking: bool,
    breaks: Vec<&'static str>,
    message: &'a str,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Answer> {
        let changes = diff(&read_kinds(&self.old)?, &read_kinds(&self.new)?);
        let lines: Vec<_> = changes.iter().map(Line::from).collect();
        print(&lines, self.output.format)?;
        Ok(Answer::yes_if(!changes.iter().any(Change::is_breaking)))
    }
}

impl<'a> From<&'a Change> for Line<'a> {
    fn from(change: &'a Change) -> Self {
        let mut breaks = Vec::new();
        for (what, can_break) in [
            ("manifests", change.breaks_manifests),
            ("code", change.breaks_code),
            ("struct-fields", change.breaks_struct_fields),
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
        }
    }
}

impl<'a> From<&'a BreakingChange> for Line<'a> {
    fn from(change: &'a BreakingChange) -> Self {
        Self {
            group: &change.group,
            kind: &change.kind,
            version: &change.version,
            path: &change.path,
            change: change.change,
            breaking: true,
            breaks: vec!["code"],
            message: &change.message,
        }
    }
}

impl Line<'_> {
    fn row(&self) -> [String; 4] {
        let breaks = match self.breaks.as_slice() {
            [] => "-".to_owned(),
            all => all.join(", "),
        };
        let change = match self.path {
            "" => self.message.to_owned(),
            path => format!("{path}: {}", self.message),
        };
        [self.kind.into(), self.version.into(), breaks, change]
    }
}

pub(super) fn print(lines: &[Line<'_>], format: Format) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    if format == Format::Json {
        for line in lines {
            output::json_line(&mut out, line)?;
        }
    } else if lines.is_empty() {
        writeln!(out, "No changes.")?;
    } else {
        let rows: Vec<_> = lines.iter().map(Line::row).collect();
        output::table(&mut out, ["KIND", "VERSION", "CAN BREAK", "CHANGE"], &rows)?;
        let count = |what| {
            lines
                .iter()
                .filter(|line| line.breaks.contains(&what))
                .count()
        };
        let (all, manifests, code) = (lines.len(), count("manifests"), count("code"));
        writeln!(
            out,
            "\nChanges: {all}. Can break manifests: {manifests}. Can break Rust code: {code}."
        )?;
        let fields = count("struct-fields");
        if fields > 0 {
            writeln!(out, "Struct fields that become an Option: {fields}.")?;
        }
    }
    out.flush()
}
