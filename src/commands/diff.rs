//! `crdsmith diff`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use crdsmith_codegen::__cli::BrokenPromise;
use crdsmith_schema::{Change, diff};
use serde::Serialize;

use crate::output::{self, Format, OutputArgs};
use crate::{Answer, kinds};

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
        let changes = diff(&kinds::read(&self.old)?, &kinds::read(&self.new)?);
        print(
            &changes.iter().map(Line::from).collect::<Vec<_>>(),
            self.output.format,
        )?;
        Ok(Answer::yes_if(!changes.iter().any(Change::is_breaking)))
    }
}

impl<'a> From<&'a Change> for Line<'a> {
    fn from(
        one @ Change {
            group,
            kind,
            version,
            path,
            change,
            message,
            ..
        }: &'a Change,
    ) -> Self {
        let all = [
            ("manifests", one.breaks_manifests),
            ("code", one.breaks_code),
            ("struct-fields", one.breaks_struct_fields),
        ];
        let breaks = all
            .into_iter()
            .filter_map(|(what, can)| can.then_some(what))
            .collect();
        Self {
            group,
            kind,
            version,
            path,
            change,
            breaking: one.is_breaking(),
            breaks,
            message,
        }
    }
}

impl<'a> From<&'a BrokenPromise> for Line<'a> {
    fn from(
        BrokenPromise {
            group,
            kind,
            version,
            path,
            change,
            message,
        }: &'a BrokenPromise,
    ) -> Self {
        Self {
            group,
            kind,
            version,
            path,
            change,
            breaking: true,
            breaks: vec!["code"],
            message,
        }
    }
}

pub(super) fn print(lines: &[Line<'_>], format: Format) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match format {
        Format::Json => lines
            .iter()
            .try_for_each(|line| output::json_line(&mut out, line))?,
        Format::Text if lines.is_empty() => writeln!(out, "No changes.")?,
        Format::Text => {
            let row = |Line {
                           kind,
                           version,
                           path,
                           breaks,
                           message,
                           ..
                       }: &Line<'_>| {
                let breaks = if breaks.is_empty() {
                    "-".to_owned()
                } else {
                    breaks.join(", ")
                };
                let what = if path.is_empty() {
                    (*message).to_owned()
                } else {
                    format!("{path}: {message}")
                };
                [(*kind).to_owned(), (*version).to_owned(), breaks, what]
            };
            output::table(
                &mut out,
                ["KIND", "VERSION", "CAN BREAK", "CHANGE"],
                &lines.iter().map(row).collect::<Vec<_>>(),
            )?;
            let [manifests, code, fields] = ["manifests", "code", "struct-fields"].map(|what| {
                lines
                    .iter()
                    .filter(|line| line.breaks.contains(&what))
                    .count()
            });
            writeln!(
                out,
                "\nChanges: {}. Can break manifests: {manifests}. Can break Rust code: {code}.",
                lines.len()
            )?;
            if fields > 0 {
                writeln!(out, "Struct fields that become an Option: {fields}.")?;
            }
        }
    }
    out.flush()
}
