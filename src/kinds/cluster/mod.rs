//! The kinds that a cluster serves.

mod request;

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use anyhow::{Context, bail};
use crdsmith_schema::{Kind, Source};
use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::List;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use k8s_openapi::kube_aggregator::pkg::apis::apiregistration::v1::APIService;
use kube::api::ListParams;
use kube::core::Request;
use kube::{Client, Resource};
use serde::Deserialize;

use self::request::{BRIEF, Failure, PATIENT, get};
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
        self.cluster.namespace()
    }

    /// Nothing, and no connection, unless the flag is given.
    pub(crate) fn load(&self) -> anyhow::Result<Vec<Kind>> {
        if !self.from_cluster {
            return Ok(Vec::new());
        }
        block_on(async {
            let connection = self.cluster.connect().await?;
            let client = connection.client();
            let mut kinds = crds(&client)
                .await
                .with_context(|| format!("cannot list the CRDs of {connection}"))?;
            let others = published(&client, &kinds).await;
            kinds.extend(
                others.with_context(|| format!("cannot read the /openapi/v3 of {connection}"))?,
            );
            Ok(kinds)
        })
    }
}

/// They are read as text, since k8s-openapi's type would round large bounds.
async fn crds(client: &Client) -> anyhow::Result<Vec<Kind>> {
    let request = Request::new(CustomResourceDefinition::url_path(&(), None));
    let (mut kinds, mut page) = (Vec::new(), ListParams::default().limit(CRDS_PER_PAGE));
    loop {
        let body = get(client, &request.list(&page)?.uri().to_string(), PATIENT).await?;
        page.continue_token = serde_json::from_slice::<Page>(&body)?
            .metadata
            .continue_
            .filter(|token| !token.is_empty());
        kinds.extend(Source::new("<cluster>", body)?.kinds()?);
        if page.continue_token.is_none() {
            return Ok(kinds);
        }
    }
}

/// The kinds that no CRD defines: built-in ones, and those of aggregated API servers.
async fn published(client: &Client, crds: &[Kind]) -> anyhow::Result<Vec<Kind>> {
    let index: OpenApiIndex = serde_json::from_slice(&get(client, "/openapi/v3", PATIENT).await?)?;
    let custom: HashSet<&str> = crds.iter().map(|kind| kind.group.as_str()).collect();
    let outages = outages(client).await;
    for (api_version, cause) in &outages {
        leave_out(api_version, cause);
    }
    let is_wanted = |path: &String| match path.split('/').collect::<Vec<_>>().as_slice() {
        ["api", _] => true,
        ["apis", group, version] => {
            !custom.contains(group) && !outages.contains_key(&format!("{group}/{version}"))
        }
        _ => false,
    };
    let paths = stream::iter(index.paths.into_keys().filter(is_wanted));
    paths
        .map(|path| kinds_at(client, path))
        .buffered(4)
        .try_concat()
        .await
}

async fn kinds_at(client: &Client, path: String) -> anyhow::Result<Vec<Kind>> {
    let url = format!("/openapi/v3/{path}");
    // A group without a dot is built in.
    let may_be_aggregated = path.contains('.');
    let failure = match get(
        client,
        &url,
        if may_be_aggregated { BRIEF } else { PATIENT },
    )
    .await
    {
        Ok(body) => return Ok(Source::new(url, body)?.kinds()?),
        Err(failure) => failure,
    };
    if !may_be_aggregated || matches!(failure, Failure::Transport(_)) || failure.is_throttled() {
        bail!("{url}: {failure}");
    }
    leave_out(path.trim_start_matches("apis/"), failure);
    Ok(Vec::new())
}

/// A broken API is no error, since most inputs do not use it.
fn leave_out(api_version: &str, cause: impl fmt::Display) {
    output::note(format_args!(
        "warning: the kinds of {api_version} are left out: {cause}"
    ));
}

/// Why each aggregated API that is down is so, by its `apiVersion`. `/openapi/v3` may not even list those.
async fn outages(client: &Client) -> BTreeMap<String, String> {
    // Not every user may read this, and nothing but the explanation depends on it.
    let body = get(client, "/apis/apiregistration.k8s.io/v1/apiservices", BRIEF)
        .await
        .unwrap_or_default();
    let list: List<APIService> = serde_json::from_slice(&body).unwrap_or_default();
    let mut outages = BTreeMap::new();
    for service in list.items {
        let name = service.metadata.name.unwrap_or_default();
        let is_aggregated = service.spec.is_some_and(|spec| spec.service.is_some());
        let conditions = service
            .status
            .and_then(|status| status.conditions)
            .unwrap_or_default();
        let outage = conditions
            .into_iter()
            .find(|it| it.type_ == "Available" && it.status == "False");
        if is_aggregated
            && let Some(outage) = outage
            && let Some((version, group)) = name.split_once('.')
        {
            let cause = format!(
                "the APIService {name} is not available: {}",
                outage.message.unwrap_or_default()
            );
            outages.insert(format!("{group}/{version}"), cause);
        }
    }
    outages
}
