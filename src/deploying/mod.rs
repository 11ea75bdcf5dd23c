//! What the commands that work on a deployed instance share.

mod definition;
mod input;
mod progress;
mod tree;

use std::time::Duration;

use crdsmith_runtime::{Deployer, Error, ErrorKind};
use k8s_openapi::jiff::SignedDuration;

pub(crate) use self::input::InputArgs;
pub(crate) use self::progress::with_progress;
use crate::cluster::ClusterArgs;
use crate::{Answer, output};

#[derive(clap::Args)]
pub(crate) struct ConnectionArgs {
    /// How long the whole command may take, such as 90s or 1h30m
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = positive_duration)]
    timeout: Duration,
    /// How many requests run at once
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..))]
    concurrency: u16,
    #[command(flatten)]
    cluster: ClusterArgs,
}

impl ConnectionArgs {
    pub(crate) async fn deployer(&self) -> anyhow::Result<Deployer> {
        let deployer = Deployer::new(self.cluster.client().await?);
        Ok(deployer.timeout(self.timeout).concurrency(self.concurrency.into()))
    }
}

/// What may be deleted.
#[derive(clap::Args)]
#[command(next_help_heading = "Deleting")]
pub(crate) struct RemovalArgs {
    /// Let a persistent object be deleted, such as pvc/data or PersistentVolumeClaim/other/data; repeatable
    #[arg(long, value_name = "KIND/NAME", value_parser = object_name)]
    confirm: Vec<String>,
    /// Let the objects of this scope be deleted too; repeatable
    #[arg(long, value_name = "NAME")]
    scope: Vec<String>,
    /// Work only on the objects of this scope; repeatable
    #[arg(long, value_name = "NAME", conflicts_with = "scope")]
    only_scope: Vec<String>,
    /// Work only on the objects that have no scope
    #[arg(long, conflicts_with_all = ["scope", "only_scope"])]
    only_unscoped: bool,
}

impl RemovalArgs {
    pub(crate) fn configure(&self, deployer: Deployer) -> Deployer {
        let deployer = deployer.confirm(&self.confirm).scopes(&self.scope);
        if self.only_unscoped || !self.only_scope.is_empty() {
            deployer.only_scopes(&self.only_scope)
        } else {
            deployer
        }
    }
}

fn object_name(text: &str) -> Result<String, &'static str> {
    let is_whole = (2..=3).contains(&text.split('/').count()) && !text.split('/').any(str::is_empty);
    is_whole.then(|| text.to_owned()).ok_or("write KIND/NAME, or KIND/NAMESPACE/NAME")
}

pub(crate) fn duration(text: &str) -> Result<Duration, &'static str> {
    let parsed = if text == "0" { Some(SignedDuration::ZERO) } else { text.parse().ok() };
    parsed.and_then(|duration| duration.try_into().ok()).ok_or("write a number with a unit, such as 90s, 5m or 1h30m")
}

fn positive_duration(text: &str) -> Result<Duration, &'static str> {
    Some(duration(text)?).filter(|duration| !duration.is_zero()).ok_or("it must be above zero")
}

/// Completes at Ctrl-C or SIGTERM. From its first poll on, neither ends the process by itself.
pub(crate) async fn interrupted() {
    #[cfg(unix)]
    let terminated = async {
        use tokio::signal::unix::{SignalKind, signal};
        signal(SignalKind::terminate()).ok()?.recv().await
    };
    #[cfg(not(unix))]
    let terminated = std::future::pending::<Option<()>>();
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => {}
        Some(()) = terminated => {}
        else => std::future::pending().await,
    }
}

/// A negative answer when the graph or the cluster has said no, and an error when the command could not find out.
pub(crate) fn answer(error: Error) -> anyhow::Result<Answer> {
    use ErrorKind::{Blocked, Conflict, Definition, Failed, Invalid, NotFound, Rejected, Timeout};
    let has_waited = error.kind() == Timeout && error.applied().is_some();
    if has_waited || matches!(error.kind(), Definition | Invalid | Rejected | Conflict | Failed | Blocked | NotFound) {
        output::note(format_args!("error: {error}"));
        return Ok(Answer::No);
    }
    Err(error.into())
}
