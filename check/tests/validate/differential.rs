//! Asks the validator and a real API server about the same generated objects.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crdsmith_check::{Outcome, Report, Validator};
use crdsmith_schema::{Kind, KubernetesVersion, Source, files};
use crdsmith_testkit::{Fill, Generator};
use kube::Client;
use kube::api::PostParams;
use kube::core::Request;
use serde_json::{Value, json};

pub(crate) const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/// The objects of each kind that are stored while its schema is lifted, so that some of them break
/// it.
const STORED: usize = 8;

/// The schema that stands in meanwhile refuses this one name, which shows when it is gone.
const PROBE: &str = "still-lifted";

#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) kinds: usize,
    pub(crate) creates: usize,
    pub(crate) updates: usize,
    /// How many the server accepted.
    pub(crate) accepted: usize,
    /// Updates that pass only because their errors are forgiven.
    pub(crate) forgiven: usize,
    pub(crate) misses: Vec<String>,
}

/// The status and message of a refusal.
pub(crate) type Refusal = (u16, String);

/// Creates an object, or replaces it if it has a `resourceVersion`.
pub(crate) async fn send(
    client: &Client,
    url: &str,
    object: &Value,
    dry_run: bool,
) -> Result<Value, Refusal> {
    let (params, body) = (
        PostParams {
            dry_run,
            ..PostParams::default()
        },
        serde_json::to_vec(object).unwrap(),
    );
    let mut request = match object["metadata"]["name"].as_str() {
        Some(name) if object["metadata"]["resourceVersion"].is_string() => {
            Request::new(url).replace(name, &params, body)
        }
        _ => Request::new(url).create(&params, body),
    }
    .unwrap();
    if dry_run {
        *request.uri_mut() = format!("{}&fieldValidation=Strict", request.uri())
            .parse()
            .unwrap();
    }
    client.request(request).await.map_err(|error| match error {
        kube::Error::Api(status) => (status.code, status.message),
        // The server cuts the connection when a request makes it panic.
        other => (0, format!("the request failed: {other}")),
    })
}

pub(crate) async fn release_of(client: &Client) -> KubernetesVersion {
    let version = client.apiserver_version().await.unwrap();
    format!("{}.{}", version.major, version.minor)
        .parse()
        .unwrap()
}

/// The collection of a kind's first version, in the namespace `default`.
pub(crate) fn url(kind: &Kind) -> String {
    let root = if kind.group.is_empty() { "api" } else { "apis" };
    let scope = if kind.namespaced {
        "namespaces/default/"
    } else {
        ""
    };
    format!(
        "/{root}/{}/{scope}{}",
        kind.api_version(&kind.versions[0]),
        kind.plural
    )
}

/// The CRDs in a file or folder, each cut down to its first version and made installable by itself.
pub(crate) fn crds_in(path: &Path) -> Vec<Value> {
    let documents = files(path)
        .into_iter()
        .flat_map(|file| Source::read(&file.unwrap()).unwrap().documents());
    let objects = documents.flatten().map(|document| document.value);
    let crds = objects.filter(|object| object["kind"] == "CustomResourceDefinition");
    crds.map(|mut crd| {
        let mut version = crd["spec"]["versions"][0].take();
        (version["served"], version["storage"]) = (true.into(), true.into());
        let spec = &crd["spec"];
        let names = json!({"kind": spec["names"]["kind"], "plural": spec["names"]["plural"]});
        json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": crd["metadata"]["name"], "annotations": {"api-approved.kubernetes.io": "unapproved"}},
            "spec": {"group": spec["group"], "scope": spec["scope"], "names": names, "versions": [version]},
        })
    })
    .collect()
}

/// The catalog's CRDs of distinct names in an order that the seed decides. Every other one has CEL
/// rules, while they last.
pub(crate) fn shuffled_catalog(catalog: &Path, seed: u64) -> impl Iterator<Item = Value> {
    let mut paths: Vec<_> = files(catalog).into_iter().map(Result::unwrap).collect();
    fastrand::Rng::with_seed(seed).shuffle(&mut paths);
    let has_rules = |path: &PathBuf| {
        fs::read_to_string(path)
            .unwrap()
            .contains("x-kubernetes-validations")
    };
    let (mut with, mut names) = (paths.clone().into_iter().filter(has_rules), HashSet::new());
    let mixed = paths
        .into_iter()
        .flat_map(move |path| with.next().into_iter().chain([path]));
    mixed
        .flat_map(|path| crds_in(&path))
        .filter(move |crd| names.insert(crd["metadata"]["name"].clone()))
}

/// Installs the CRD, compares `count` verdicts, and removes it. Does nothing if the server refuses
/// the CRD.
pub(crate) async fn compare(
    client: &Client,
    crd: &Value,
    count: usize,
    generator: &mut Generator,
    tally: &mut Tally,
) {
    if send(client, CRDS, crd, true).await.is_err() {
        return;
    }
    let kind = Kind::from_crd(crd).unwrap();
    let (version, url) = (&kind.versions[0], url(&kind));
    let validator = Validator::from_iter([kind.clone()]).for_kubernetes(release_of(client).await);
    let stored = install_with_objects(client, crd, &kind, generator).await;

    let mut base = Value::Null;
    for turn in 0..count {
        let old = (turn % 4 == 3).then(|| &stored[turn / 4 % STORED]);
        let is_fresh = old.is_none() && (turn % 16 == 0 || base.is_null());
        let mut object = match old {
            Some(old) => old.clone(),
            None if is_fresh => generator.object(&kind, version, fill(turn / 4)),
            None => base.clone(),
        };
        let change = if is_fresh {
            "none".to_owned()
        } else {
            generator.mutate(&kind, version, &mut object)
        };
        if let Some(old) = old {
            object["metadata"]["name"] = old["metadata"]["name"].clone();
        }
        let ours = old.map_or_else(
            || validator.validate(&object),
            |old| validator.validate_update(&object, old),
        );
        let theirs = send(client, &url, &object, true).await;
        tally.record(&object, old, &change, &ours, &theirs);
        tally.forgiven += usize::from(
            old.is_some()
                && theirs.is_ok()
                && validator.validate(&object).outcome() == Outcome::Invalid,
        );
        // An object that is broken already would give the same answer whatever is changed next.
        if old.is_none() && (theirs.is_ok() || base.is_null()) {
            base = object;
        }
    }
    tally.kinds += 1;
    let removal = Request::new(CRDS).delete(
        crd["metadata"]["name"].as_str().unwrap(),
        &Default::default(),
    );
    client.request_text(removal.unwrap()).await.unwrap();
}

fn fill(turn: usize) -> Fill {
    [
        Fill::Minimal,
        Fill::Sparse,
        Fill::Sparse,
        Fill::Nulls,
        Fill::Sparse,
        Fill::Full,
        Fill::Newer,
    ][turn % 7]
}

/// Returns the stored objects, as they were sent but for the server's metadata.
async fn install_with_objects(
    client: &Client,
    crd: &Value,
    kind: &Kind,
    generator: &mut Generator,
) -> Vec<Value> {
    let (version, url) = (&kind.versions[0], url(kind));
    let name = json!({"type": "string", "not": {"enum": [PROBE]}});
    let schema = json!({
        "type": "object",
        "x-kubernetes-preserve-unknown-fields": true,
        "properties": {"metadata": {"type": "object", "properties": {"name": name}}},
    });
    let mut lifted = crd.clone();
    lifted["spec"]["versions"] = json!([{"name": version.name, "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}]);
    send(client, CRDS, &lifted, false).await.unwrap();
    let probe = json!({"apiVersion": kind.api_version(version), "kind": kind.name, "metadata": {"name": PROBE}});
    wait_for_probe(client, &url, &probe, true).await;

    let mut stored = Vec::new();
    for turn in 0..STORED {
        let mut object = generator.object(kind, version, Fill::Sparse);
        for _ in 0..turn % 3 {
            generator.mutate(kind, version, &mut object);
        }
        object["metadata"] = json!({"name": format!("stored-{turn}")});
        object["metadata"] = send(client, &url, &object, false).await.unwrap()["metadata"].take();
        object["metadata"]
            .as_object_mut()
            .unwrap()
            .remove("managedFields");
        stored.push(object);
    }
    let patch = kube::api::Patch::Merge(json!({"spec": {"versions": crd["spec"]["versions"]}}));
    let request = Request::new(CRDS).patch(
        crd["metadata"]["name"].as_str().unwrap(),
        &Default::default(),
        &patch,
    );
    client.request_text(request.unwrap()).await.unwrap();
    wait_for_probe(client, &url, &probe, false).await;
    stored
}

async fn wait_for_probe(client: &Client, url: &str, probe: &Value, lifted: bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    let is_refused =
        |(_, message): Refusal| message.contains("\"metadata.name\" must not validate");
    while send(client, url, probe, true).await.is_err_and(is_refused) != lifted {
        assert!(
            Instant::now() < deadline,
            "{url} did not take its new schema"
        );
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

impl Tally {
    fn record(
        &mut self,
        object: &Value,
        old: Option<&Value>,
        change: &str,
        ours: &Report,
        theirs: &Result<Value, Refusal>,
    ) {
        match old {
            Some(_) => self.updates += 1,
            None => self.creates += 1,
        }
        self.accepted += usize::from(theirs.is_ok());
        let (expected, theirs) = match theirs {
            Ok(_) => (Outcome::Valid, "valid".to_owned()),
            Err((code, message)) => (Outcome::Invalid, format!("{code} {message}")),
        };
        if ours.outcome() != expected {
            let old = old.map(|old| format!("\nold: {old}")).unwrap_or_default();
            self.misses.push(format!(
                "change: {change}\nserver: {theirs}\ncrdsmith: {ours}\nobject: {object}{old}"
            ));
        }
    }

    pub(crate) fn total(&self) -> usize {
        self.creates + self.updates
    }

    pub(crate) fn summary(&self) -> String {
        let Self {
            kinds,
            creates,
            updates,
            accepted,
            forgiven,
            ..
        } = self;
        let agreed = self.total() - self.misses.len();
        format!(
            "{agreed} of {} verdicts agree ({:.3}%) over {kinds} CRDs: {creates} creates and {updates} updates, of which the \
             server accepted {accepted}, {forgiven} by ratcheting",
            self.total(),
            100.0 * agreed as f64 / self.total() as f64,
        )
    }
}
