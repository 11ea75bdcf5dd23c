//! The kinds that a cluster serves.

use crdsmith_runtime::deploy::ServedKinds;

use crate::cluster::{ClusterArgs, block_on};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct FromClusterArgs {
    /// Read the cluster's CRDs, its /openapi/v3 and its release of Kubernetes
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
    pub(crate) fn load(&self) -> anyhow::Result<ServedKinds> {
        if !self.from_cluster {
            return Ok(ServedKinds::default());
        }
        block_on(async {
            let connection = self.cluster.connect().await?;
            let served = ServedKinds::fetch(&connection.client()).await;
            let served = served.map_err(|error| anyhow::anyhow!("{connection}: {error}"))?;
            for warning in &served.warnings {
                output::note(format_args!("warning: {warning}"));
            }
            if served.minor_version.is_none() {
                output::note("warning: the cluster does not say which release it runs");
            }
            Ok(served)
        })
    }
}
