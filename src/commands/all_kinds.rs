//! The flags by which `schema` and `explain` choose their kinds.

use std::path::PathBuf;
use std::sync::Arc;

use clap::{ArgMatches, Command};
use crdsmith_schema::{Kind, KubernetesVersion};

use crate::kinds::{FromClusterArgs, KindArgs};

#[derive(clap::Args)]
pub(super) struct AllKindArgs {
    /// The release of Kubernetes whose built-in kinds to take, such as 1.34. By default that of
    /// --from-cluster, or else of ./crd-sources/sources.yaml, or else the newest
    #[arg(long, value_name = "VERSION")]
    kubernetes_version: Option<KubernetesVersion>,
    #[command(flatten)]
    given: GivenPaths,
    #[command(flatten)]
    kinds: KindArgs,
    #[command(flatten)]
    cluster: FromClusterArgs,
}

impl AllKindArgs {
    /// Every known kind, and the release that the built-in ones are of.
    pub(super) fn load(&self) -> anyhow::Result<(Vec<Arc<Kind>>, KubernetesVersion)> {
        let known = self
            .kinds
            .load_over(self.cluster.load()?, self.kubernetes_version)?;
        let release = known.validator([])?.kubernetes().unwrap_or_default();
        Ok((known.all()?, release))
    }

    /// Those of --crds.
    pub(super) fn paths(&self) -> &[PathBuf] {
        &self.given.0
    }
}

/// A copy of the values of --crds, made before `KindArgs` takes them.
struct GivenPaths(Vec<PathBuf>);

impl clap::FromArgMatches for GivenPaths {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let paths = matches.get_many::<PathBuf>("crds").unwrap_or_default();
        Ok(Self(paths.cloned().collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

impl clap::Args for GivenPaths {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}
