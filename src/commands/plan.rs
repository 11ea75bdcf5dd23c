//! `crdsmith plan`.

use std::io::{self, BufWriter, Write};

use crdsmith_runtime::deploy::Plan;
use crdsmith_schema::printable;

use crate::deploying::{self, ConnectionArgs, InputArgs};
use crate::output::{self, Format, OutputArgs};
use crate::{Answer, cluster};

/// Show what `apply` would create, update, delete and retain, field by field
///
/// It writes nothing. It exits with 1 if the manifests are invalid, or the apply would be refused.
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    output: OutputArgs,
    /// Exit with 1 also if anything would change, to detect drift
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    connection: ConnectionArgs,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Answer> {
        let Some(input) = self.input.read()? else {
            return Ok(Answer::No);
        };
        cluster::block_on(async {
            let (deployer, home) = self.connection.connect().await?;
            let name = printable(input.graph.name());
            output::note(format_args!("planning {name} in {home}"));
            let deployer = self.input.configure(deployer, &input);
            let plan = match deployer.plan(&input.graph).await {
                Ok(plan) => plan,
                Err(error) => return deploying::answer(error),
            };
            let objects = plan.changes.iter().map(|one| (&one.object, one.action));
            self.connection.warn_of_strays(objects);
            print(&plan, self.output.format)?;
            if let Some(error) = input.ignored.pruned_by(&plan) {
                output::note(format_args!("error: {error}"));
                return Ok(Answer::No);
            }
            let has_drifted = self.check && plan.has_changes();
            Ok(Answer::yes_if(!plan.is_refused() && !has_drifted))
        })
    }
}

pub(crate) fn print(plan: &Plan, format: Format) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match format {
        Format::Text => writeln!(out, "{plan}")?,
        Format::Json => {
            for warning in &plan.warnings {
                output::note(format_args!("warning: {warning}"));
            }
            for change in &plan.changes {
                output::json_line(&mut out, change)?;
            }
        }
    }
    out.flush()
}
