//! `crdsmith apply`.

use std::io::{self, BufWriter, Write};
use std::time::Duration;

use anyhow::bail;
use crdsmith_runtime::deploy::{Action, Applied, AppliedObject, Progress};
use crdsmith_runtime::{Error, ErrorKind};
use crdsmith_schema::printable;
use futures::FutureExt;
use serde::Serialize;

use crate::deploying::{self, ConnectionArgs, Input, InputArgs, prompt};
use crate::output::{self, Format, OutputArgs};
use crate::{Answer, cluster};

/// Apply manifests in dependency order, wait until all is ready, and prune what has left them
///
/// It exits with 1 if the manifests are invalid, an object is refused, or something does not become ready.
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    output: OutputArgs,
    /// Do not ask before pruning most of the instance. Without a terminal that needs this
    #[arg(short, long)]
    yes: bool,
    /// Do not wait for objects to be ready. Pruning then does not wait for their replacements either
    #[arg(long)]
    no_wait: bool,
    /// On failure, restore what this run updated and delete what it created
    #[arg(long)]
    rollback: bool,
    /// How long an object may stay failed before that counts
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = deploying::duration)]
    grace_period: Duration,
    /// Show normal Kubernetes events too, and not only warnings
    #[arg(long)]
    events: bool,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    connection: ConnectionArgs,
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    object: &'a AppliedObject,
    rollback: bool,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Answer> {
        let Some(input) = self.input.read()? else {
            return Ok(Answer::No);
        };
        let Some(result) = cluster::block_on(self.apply(&input))? else {
            return Ok(Answer::No);
        };
        let applied = result.as_ref().map_or_else(|error| error.applied(), Some);
        self.connection.warn_of_strays(
            applied
                .iter()
                .flat_map(|it| &it.objects)
                .map(|it| (&it.object, it.action)),
        );
        let printed = applied.map(|it| print(it, self.output.format));
        // A closed pipe must not hide why the apply failed.
        let answer = result.map_or_else(deploying::answer, |_| Ok(Answer::Yes))?;
        printed.transpose()?;
        Ok(answer)
    }

    /// `None` if pruning most of the instance was not confirmed.
    async fn apply(&self, input: &Input) -> anyhow::Result<Option<Result<Applied, Error>>> {
        let (deployer, place) = self.connection.connect().await?;
        let (graph, interrupted) = (&input.graph, deploying::interrupted()?.shared());
        let heading = format!("applying {} in {place}", printable(graph.name()));
        // Whoever allows an empty input, and gives one, has said what they mean.
        let is_meant = self.yes || graph.check_inputs().is_err();
        let deployer = self
            .input
            .configure(deployer, input)
            .guard_pruning(!is_meant)
            .cancel_on(interrupted.clone());
        let deployer = deployer
            .wait(!self.no_wait)
            .rollback(self.rollback)
            .grace_period(self.grace_period);
        let deployer = deployer.normal_events(self.events);

        let refusal =
            match deploying::with_progress(heading.clone(), deployer.clone(), async |it| {
                it.apply(graph).await
            })
            .await
            {
                Err(error) if error.kind() == ErrorKind::Unconfirmed => error,
                result => return Ok(Some(result)),
            };
        if !prompt::is_possible() {
            let help =
                "check the input; if this is meant pass --yes, or keep the objects with --no-prune";
            output::note(format_args!("error: {refusal}\n  help: {help}"));
            return Ok(None);
        }
        let plan = deployer.plan(graph).await?;
        output::note(&plan);
        let question = format!("Prune most of the instance {} in {place}?", graph.name());
        let is_confirmed = tokio::select! {
            reply = tokio::task::spawn_blocking(move || prompt::confirms(&question)) => reply??,
            () = interrupted => bail!("interrupted; nothing was written"),
        };
        if !is_confirmed {
            output::note("nothing was written");
            return Ok(None);
        }
        Ok(Some(
            deploying::with_progress(heading, deployer, async |it| {
                it.apply_as_planned(graph, &plan).await
            })
            .await,
        ))
    }
}

fn print(applied: &Applied, format: Format) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    let undone = applied.rolled_back.iter().map(|object| Line {
        object,
        rollback: true,
    });
    for line in applied
        .objects
        .iter()
        .map(|object| Line {
            object,
            rollback: false,
        })
        .chain(undone)
    {
        let (done, object) = (
            Progress::Did(line.object.action).to_string(),
            &line.object.object,
        );
        match format {
            Format::Json => output::json_line(&mut out, &line)?,
            Format::Text => {
                let note = line
                    .object
                    .note
                    .as_ref()
                    .map(|note| format!(": {}", printable(note)))
                    .unwrap_or_default();
                writeln!(
                    out,
                    "{done:9}  {object}{note}{}",
                    if line.rollback { "  (rollback)" } else { "" }
                )?;
            }
        }
    }
    if format == Format::Text {
        let counts = [
            Action::Create,
            Action::Update,
            Action::Unchanged,
            Action::Delete,
            Action::Retain,
        ]
        .map(|action| {
            let count = applied
                .objects
                .iter()
                .filter(|object| object.action == action)
                .count();
            format!("{count} {}", Progress::Did(action))
        });
        writeln!(out, "{}", counts.join(", "))?;
        applied
            .status
            .iter()
            .try_for_each(|status| writeln!(out, "status: {}", printable(&status.to_string())))?;
    }
    out.flush()
}
