//! `crdsmith status NAME`.

use std::io::{self, Write};

use crdsmith_runtime::deploy::{ObjectStatus, Phase};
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
    let found =
        match cluster::block_on(async { Ok(connection.deployer().await?.status(name).await) })? {
            Ok(found) => found,
            Err(error) => return deploying::answer(error),
        };
    let answer = Answer::yes_if(found.is_ready());
    let row = |ObjectStatus {
                   object, verdict, ..
               }| Row {
        api_version: object.api_version,
        kind: object.kind,
        namespace: object.namespace,
        name: object.name,
        verdict,
    };
    report::print(
        &found.objects.into_iter().map(row).collect::<Vec<_>>(),
        format,
    )?;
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
