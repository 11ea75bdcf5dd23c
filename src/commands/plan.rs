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
            let (deployer, place) = self.connection.connect().await?;
            output::note(format_args!(
                "planning {} in {place}",
                printable(input.graph.name())
            ));
            let deployer = self.input.configure(deployer, &input);
            match deployer.plan(&input.graph).await {
                Ok(plan) => {
                    self.connection
                        .warn_of_strays(plan.changes.iter().map(|it| (&it.object, it.action)));
                    print(&plan, self.output.format)?;
                    Ok(Answer::yes_if(
                        !(plan.is_refused() || self.check && plan.has_changes()),
                    ))
                }
                Err(error) => deploying::answer(error),
            }
        })
    }
}

pub(crate) fn print(plan: &Plan, format: Format) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match format {
        Format::Text => writeln!(out, "{plan}")?,
        Format::Json => {
            plan.warnings
                .iter()
                .for_each(|warning| output::note(format_args!("warning: {warning}")));
            plan.changes
                .iter()
                .try_for_each(|change| output::json_line(&mut out, change))?;
        }
    }
    out.flush()
}
