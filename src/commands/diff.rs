//! `crdsmith diff`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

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
struct Line<'a> {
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
        print(&changes, self.output.format)?;
        Ok(Answer::yes_if(!changes.iter().any(Change::is_breaking)))
    }
}

fn breaks(change: &Change) -> Vec<&'static str> {
    [change.breaks_manifests.then_some("manifests"), change.breaks_code.then_some("code")]
        .into_iter()
        .flatten()
        .collect()
}

pub(super) fn print(changes: &[Change], format: Format) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match format {
        Format::Json => {
            for one @ Change { group, kind, version, path, change, message, .. } in changes {
                let line = Line {
                    group,
                    kind,
                    version,
                    path,
                    change,
                    breaking: one.is_breaking(),
                    breaks: breaks(one),
                    message,
                };
                output::json_line(&mut out, &line)?;
            }
        }
        Format::Text if changes.is_empty() => writeln!(out, "No changes.")?,
        Format::Text => {
            let row = |change: &Change| {
                let breaks = if change.is_breaking() { breaks(change).join(", ") } else { "-".to_owned() };
                let what = if change.path.is_empty() {
                    change.message.clone()
                } else {
                    format!("{}: {}", change.path, change.message)
                };
                [change.kind.clone(), change.version.clone(), breaks, what]
            };
            output::table(
                &mut out,
                ["KIND", "VERSION", "CAN BREAK", "CHANGE"],
                &changes.iter().map(row).collect::<Vec<_>>(),
            )?;
            let count = |test: fn(&Change) -> bool| changes.iter().filter(|change| test(change)).count();
            let (manifests, code) = (count(|change| change.breaks_manifests), count(|change| change.breaks_code));
            writeln!(
                out,
                "\nChanges: {}. Can break manifests: {manifests}. Can break Rust code: {code}.",
                changes.len()
            )?;
        }
    }
    out.flush()
}
