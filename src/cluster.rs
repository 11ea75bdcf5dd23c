//! The connection to a cluster, chosen as kubectl chooses it.

use std::env;
use std::future::Future;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, anyhow};
use kube::client::AuthError;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Cluster")]
pub(crate) struct ClusterArgs {
    /// The kubeconfig file [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// The namespace [default: the context's]
    #[arg(short, long, value_name = "NAME")]
    pub(crate) namespace: Option<String>,
}

impl ClusterArgs {
    /// The namespace that was asked for by name.
    pub(crate) fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    /// A client whose default namespace is the chosen one. No request is made yet.
    pub(crate) async fn client(&self) -> anyhow::Result<Client> {
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        let mut config = match self.read_kubeconfig()? {
            Some(kubeconfig) => Config::from_custom_kubeconfig(kubeconfig, &options).await?,
            None => Config::incluster().context("found no cluster; pass --kubeconfig, or set KUBECONFIG")?,
        };
        if let Some(namespace) = &self.namespace {
            namespace.clone_into(&mut config.default_namespace);
        }
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        // This runs the login plugin, if there is one. kube's errors would show its environment and its output.
        tokio::task::spawn_blocking(|| Client::try_from(config)).await?.map_err(|error| match error {
            kube::Error::Auth(AuthError::AuthExecRun { out, .. }) => {
                anyhow!("the login plugin failed ({})\n{}", out.status, String::from_utf8_lossy(&out.stderr))
            }
            kube::Error::Auth(AuthError::AuthExecParse(_)) => anyhow!("the login plugin gave no ExecCredential"),
            error => error.into(),
        })
    }

    /// `None` if there is none, or it chooses no context, as in a Pod.
    fn read_kubeconfig(&self) -> anyhow::Result<Option<Kubeconfig>> {
        let mut paths = match (&self.kubeconfig, env::var_os("KUBECONFIG").filter(|paths| !paths.is_empty())) {
            (Some(path), _) => vec![path.clone()],
            (None, Some(paths)) => env::split_paths(&paths).collect(),
            (None, None) => env::home_dir().map(|home| home.join(".kube/config")).into_iter().collect(),
        };
        paths.retain(|path| self.kubeconfig.is_some() || path.exists());
        let mut merged = Kubeconfig::default();
        for path in paths {
            merged = merged.merge(Kubeconfig::read_from(&path).map_err(|error| match error {
                // Its own text quotes the lines around the fault, credentials included.
                KubeconfigError::Parse(error) => {
                    let place = error.location().map(|at| format!(":{}:{}", at.line(), at.column()));
                    anyhow!("{}{}: this is not a valid kubeconfig", path.display(), place.unwrap_or_default())
                }
                error => error.into(),
            })?)?;
        }
        let is_chosen = self.kubeconfig.is_some()
            || self.context.is_some()
            || merged.current_context.as_ref().is_some_and(|name| !name.is_empty());
        Ok(is_chosen.then_some(merged))
    }
}

/// Runs the part of a command that talks to a cluster. Offline commands never start a runtime.
pub(crate) fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    // It lives until the process ends: it goes on listening for signals, and nothing waits for a stuck login plugin.
    Box::leak(Box::new(tokio::runtime::Builder::new_multi_thread().enable_all().build()?)).block_on(work)
}
