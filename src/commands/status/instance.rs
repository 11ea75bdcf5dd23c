//! `crdsmith status NAME`.

use std::io::{self, Write};

use crdsmith_runtime::deploy::Phase;
use crdsmith_schema::printable;

use super::report::{self, Row};
use crate::deploying::{self, ConnectionArgs};
use crate::output::{self, Format};
use crate::{Answer, cluster};

pub(super) fn run(
    name: &str,
    connection: &ConnectionArgs,
    format: Format,
) -> anyhow::Result<Answer> {
    let status = cluster::block_on(async { Ok(connection.deployer().await?.status(name).await) })?;
    let found = match status {
        Ok(found) => found,
        Err(error) => return deploying::answer(error),
    };
    let answer = Answer::yes_if(found.is_ready());
    let rows = found.objects.into_iter().map(|each| Row {
        api_version: each.object.api_version,
        kind: each.object.kind,
        namespace: each.object.namespace,
        name: Some(each.object.name),
        verdict: each.verdict,
    });
    report::print(&rows.collect::<Vec<_>>(), format)?;
    if let (Some(status), Format::Text) = (&found.status, format) {
        writeln!(io::stdout(), "\nstatus: {}", printable(&status.to_string()))?;
    }
    match found.instance.phase {
        Phase::Applied => {}
        Phase::Partial => output::note("the last apply has not written every object"),
        Phase::Retained => {
            output::note("the instance was deleted, and these objects were retained")
        }
        phase => output::note(format_args!("the instance is {phase}")),
    }
    Ok(answer)
}
