//! `crdsmith delete`.

use std::io::{self, BufWriter, IsTerminal, Write};

use anyhow::ensure;
use crdsmith_runtime::Deployer;
use crdsmith_runtime::deploy::Deletion;
use crdsmith_schema::printable;
use serde::Serialize;
use serde_json::{Value, json};

use crate::deploying::{self, ConnectionArgs, RemovalArgs, prompt};
use crate::output::{self, Format, OutputArgs};
use crate::{Answer, cluster};

/// Delete an instance's objects, dependents first, and wait until each has gone
///
/// Persistent and scoped objects are retained unless they are named. It exits with 1 if anything
/// else remains.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The instance
    name: String,
    /// Do not ask first. Without a terminal this is required
    #[arg(short, long)]
    yes: bool,
    /// Only show what would be deleted and retained
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    removal: RemovalArgs,
    #[command(flatten)]
    connection: ConnectionArgs,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Answer> {
        ensure!(
            self.yes || self.dry_run || (io::stdin().is_terminal() && io::stderr().is_terminal()),
            "there is no terminal to ask on, so nothing was deleted\n  help: pass --yes, or see what would go with --dry-run"
        );
        cluster::block_on(self.delete())
    }

    async fn delete(&self) -> anyhow::Result<Answer> {
        let (deployer, cluster) = self.connection.connect().await?;
        let deployer = self.removal.configure(deployer);
        let name = printable(&self.name);
        if self.dry_run {
            output::note(format_args!("planning to delete {name} in {cluster}"));
        }
        let mut confirmed = None;
        if self.dry_run || !self.yes {
            let plan = match deployer.plan_delete(&self.name).await {
                Ok(plan) => plan,
                Err(error) => return deploying::answer(error),
            };
            if self.dry_run {
                super::plan::print(&plan, self.output.format)?;
                return Ok(Answer::Yes);
            }
            if !plan.changes.is_empty() {
                output::note(&plan);
                if !prompt::confirms(&format!("Delete the instance {name} in {cluster}?"))? {
                    output::note("nothing was deleted");
                    return Ok(Answer::No);
                }
            }
            confirmed = Some(plan);
        }
        // Only now, so that Ctrl-C at the question ends the process in the usual way.
        let deployer = deployer.cancel_on(deploying::interrupted()?);
        let delete = async |deployer: Deployer| match &confirmed {
            Some(plan) => deployer.delete_as_planned(&self.name, plan).await,
            None => deployer.delete(&self.name).await,
        };
        let title = format!("deleting {name} in {cluster}");
        match deploying::with_progress(title, deployer, delete).await {
            Ok(deletion) => self.report(deletion),
            Err(error) => deploying::answer(error),
        }
    }

    fn report(&self, deletion: Deletion) -> anyhow::Result<Answer> {
        // What remains is reported even if standard output is closed.
        let printed = print(&deletion, self.output.format);
        if deletion.is_complete() && deletion.deleted.is_empty() && deletion.retained.is_empty() {
            let name = &self.name;
            output::note(format_args!(
                "found no object of an instance {name} in this namespace"
            ));
        }
        let answer = match deletion.into_result() {
            Ok(_) => Answer::Yes,
            Err(error) => deploying::answer(error)?,
        };
        printed?;
        Ok(answer)
    }
}

#[derive(Serialize)]
struct Line<'a, T> {
    #[serde(flatten)]
    object: &'a T,
    #[serde(flatten)]
    outcome: &'a Value,
}

fn print(deletion: &Deletion, format: Format) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match format {
        Format::Text => writeln!(out, "{deletion}")?,
        Format::Json => {
            let deleted = json!({"action": "delete", "result": "deleted"});
            let retained = json!({"action": "retain", "result": "retained"});
            let mut remaining = json!({"action": "delete", "result": "remaining"});
            remaining["retry_is_safe"] = deletion.retry_is_safe().into();
            lines(&mut out, &deletion.deleted, &deleted)?;
            lines(&mut out, &deletion.retained, &retained)?;
            lines(&mut out, &deletion.remaining, &remaining)?;
        }
    }
    out.flush()
}

fn lines(out: &mut impl Write, objects: &[impl Serialize], outcome: &Value) -> io::Result<()> {
    for object in objects {
        output::json_line(out, &Line { object, outcome })?;
    }
    Ok(())
}
