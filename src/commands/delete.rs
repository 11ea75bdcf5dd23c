//! `crdsmith delete`.

use std::io::{self, BufWriter, IsTerminal, Write};

use anyhow::ensure;
use crdsmith_runtime::Deployer;
use crdsmith_runtime::deploy::{Deletion, Plan};
use crdsmith_schema::printable;
use serde::Serialize;
use serde_json::{Value, json};

use crate::deploying::{self, ConnectionArgs, RemovalArgs, prompt};
use crate::output::{self, Format, OutputArgs};
use crate::{Answer, cluster};

/// Delete an instance's objects, dependents first, and wait until each has gone
///
/// Persistent and scoped objects are retained unless they are named. It exits with 1 if anything else remains.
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
        cluster::block_on(async {
            let (deployer, place) = self.connection.connect().await?;
            let deployer = self.removal.configure(deployer);
            let name = printable(&self.name);
            if self.dry_run {
                output::note(format_args!("planning to delete {name} in {place}"));
            }
            let plan = if self.dry_run || !self.yes {
                Some(deployer.plan_delete(&self.name).await)
            } else {
                None
            };
            let plan = match plan.transpose() {
                Err(error) => return deploying::answer(error),
                Ok(Some(plan)) if self.dry_run => {
                    super::plan::print(&plan, self.output.format)?;
                    return Ok(Answer::Yes);
                }
                Ok(Some(plan))
                    if !plan.changes.is_empty() && !self.is_confirmed(&plan, &place)? =>
                {
                    output::note("nothing was deleted");
                    return Ok(Answer::No);
                }
                Ok(plan) => plan,
            };
            // Only now, so that Ctrl-C at the question ends the process in the usual way.
            let deployer = deployer.cancel_on(deploying::interrupted()?);
            let delete = async |deployer: Deployer| match &plan {
                Some(plan) => deployer.delete_as_planned(&self.name, plan).await,
                None => deployer.delete(&self.name).await,
            };
            let deletion = match deploying::with_progress(
                format!("deleting {name} in {place}"),
                deployer,
                delete,
            )
            .await
            {
                Ok(deletion) => deletion,
                Err(error) => return deploying::answer(error),
            };
            let printed = print(&deletion, self.output.format);
            if deletion.is_complete() && deletion.deleted.is_empty() && deletion.retained.is_empty()
            {
                output::note(format_args!(
                    "found no object of an instance {} in this namespace",
                    self.name
                ));
            }
            let answer = deletion
                .into_result()
                .map_or_else(deploying::answer, |_| Ok(Answer::Yes))?;
            Ok(printed.map(|()| answer)?)
        })
    }

    fn is_confirmed(&self, plan: &Plan, place: &str) -> io::Result<bool> {
        output::note(plan);
        prompt::confirms(&format!("Delete the instance {} in {place}?", self.name))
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
    fn lines(out: &mut impl Write, objects: &[impl Serialize], outcome: &Value) -> io::Result<()> {
        objects
            .iter()
            .try_for_each(|object| output::json_line(out, &Line { object, outcome }))
    }
    let mut out = BufWriter::new(io::stdout().lock());
    match format {
        Format::Text => writeln!(out, "{deletion}")?,
        Format::Json => {
            lines(
                &mut out,
                &deletion.deleted,
                &json!({"action": "delete", "result": "deleted"}),
            )?;
            lines(
                &mut out,
                &deletion.retained,
                &json!({"action": "retain", "result": "retained"}),
            )?;
            let remaining = json!({"action": "delete", "result": "remaining", "retry_is_safe": deletion.retry_is_safe()});
            lines(&mut out, &deletion.remaining, &remaining)?;
        }
    }
    out.flush()
}
