//! The kinds that a cluster serves.

use std::collections::{BTreeMap, HashSet};

use anyhow::Context;
use crdsmith_schema::{Kind, Source};
use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::ListParams;
use kube::core::Request;
use kube::{Client, Resource};
use serde::Deserialize;

use crate::cluster::{ClusterArgs, block_on};
use crate::output;

/// Some CRDs take megabytes, and a page must stay below the limit on one file.
const CRDS_PER_PAGE: u32 = 25;

#[derive(clap::Args)]
pub(crate) struct FromClusterArgs {
    /// Read the cluster's CRDs and its /openapi/v3
    #[arg(long)]
    pub(crate) from_cluster: bool,
    #[command(flatten)]
    cluster: ClusterArgs,
}

#[derive(Deserialize)]
struct OpenApiIndex {
    paths: BTreeMap<String, serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
struct Page {
    metadata: kube::core::ListMeta,
}

impl FromClusterArgs {
    pub(crate) fn namespace(&self) -> Option<&str> {
        self.cluster.namespace.as_deref()
    }

    /// Nothing, and no connection, unless the flag is given.
    pub(crate) fn load(&self) -> anyhow::Result<Vec<Kind>> {
        if !self.from_cluster {
            return Ok(Vec::new());
        }
        block_on(async {
            let client = self.cluster.client().await?;
            let mut kinds = crds(&client).await.context("cannot list the cluster's CRDs")?;
            kinds.extend(published(&client, &kinds).await.context("cannot read the cluster's /openapi/v3")?);
            Ok(kinds)
        })
    }
}

/// They are read as text, since k8s-openapi's type would round large bounds.
async fn crds(client: &Client) -> anyhow::Result<Vec<Kind>> {
    let request = Request::new(CustomResourceDefinition::url_path(&(), None));
    let (mut kinds, mut page) = (Vec::new(), ListParams::default().limit(CRDS_PER_PAGE));
    loop {
        let text = client.request_text(request.list(&page)?).await?;
        page.continue_token = serde_json::from_str::<Page>(&text)?.metadata.continue_.filter(|token| !token.is_empty());
        kinds.extend(Source::new("<cluster>", text)?.kinds()?);
        if page.continue_token.is_none() {
            return Ok(kinds);
        }
    }
}

/// The kinds that no CRD defines: built-in ones, and those of aggregated API servers.
async fn published(client: &Client, crds: &[Kind]) -> anyhow::Result<Vec<Kind>> {
    let get = async |path: String| anyhow::Ok(client.request_text(http::Request::get(path).body(Vec::new())?).await?);
    let index: OpenApiIndex = serde_json::from_str(&get("/openapi/v3".to_owned()).await?)?;
    let custom: HashSet<&str> = crds.iter().map(|kind| kind.group.as_str()).collect();
    let is_wanted = |path: &String| match path.split('/').collect::<Vec<_>>().as_slice() {
        ["api", _] => true,
        ["apis", group, _] => !custom.contains(group),
        _ => false,
    };
    let read = async |path: String| {
        let url = format!("/openapi/v3/{path}");
        match get(url.clone()).await {
            Ok(text) => anyhow::Ok(Source::new(url, text)?.kinds()?),
            // An aggregated server may be down while the cluster is fine.
            Err(error) if matches!(error.downcast_ref(), Some(kube::Error::Api(_))) => {
                output::note(format_args!("warning: {url} is left out: {error}"));
                Ok(Vec::new())
            }
            Err(error) => Err(error),
        }
    };
    stream::iter(index.paths.into_keys().filter(is_wanted)).map(read).buffered(4).try_concat().await
}
