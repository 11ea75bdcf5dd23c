//! The kinds that a cluster serves.

use crdsmith_runtime::deploy::ServedKinds;
use crdsmith_schema::Kind;

use crate::cluster::{ClusterArgs, block_on};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct FromClusterArgs {
    /// Read the cluster's CRDs and its /openapi/v3
    #[arg(long)]
    pub(crate) from_cluster: bool,
    #[command(flatten)]
    cluster: ClusterArgs,
}

impl FromClusterArgs {
    pub(crate) fn namespace(&self) -> Option<&str> {
        self.cluster.namespace()
    }

    /// Nothing, and no connection, unless the flag is given.
    pub(crate) fn load(&self) -> anyhow::Result<Vec<Kind>> {
        if !self.from_cluster {
            return Ok(Vec::new());
        }
        block_on(async {
            let connection = self.cluster.connect().await?;
            let served = ServedKinds::fetch(&connection.client()).await;
            let served = served.map_err(|error| anyhow::anyhow!("{connection}: {error}"))?;
            for warning in served.warnings {
                output::note(format_args!("warning: {warning}"));
            }
            Ok(served.kinds)
        })
    }
}
