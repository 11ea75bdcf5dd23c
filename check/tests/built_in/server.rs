//! A real API server, as a judge of objects.

use std::collections::{BTreeMap, BTreeSet};

use crdsmith_schema::KubernetesVersion;
use crdsmith_testkit::{ControlPlane, Rest};
use serde_json::{Value, json};

use crate::case::Case;
use crate::go_types::GoTypes;
use crate::seeds::seeds;

const DRY_RUN: &str = "dryRun=All&fieldValidation=Strict";

/// Parts of the refusals that no object deserves by itself.
const CLUSTER_STATE: [&str; 9] = [
    "failed to allocate",
    "not in the valid range",
    "already allocated",
    "not configured on this cluster",
    "not configured for dual-stack",
    "does not match the name on the URL",
    "does not match the namespace",
    "admin access to devices",
    "could not retrieve namespace",
];

#[derive(Debug)]
pub(crate) struct Refusal {
    pub(crate) code: u16,
    pub(crate) message: String,
}

pub(crate) fn depends_on_the_cluster(case: &Case) -> bool {
    // A conflict, or a server that is overloaded or gave no answer.
    matches!(case.code, 409 | 429 | 501..)
        || CLUSTER_STATE.iter().any(|part| case.message.contains(part))
}

pub(crate) struct Server {
    pub(crate) release: KubernetesVersion,
    pub(crate) types: GoTypes,
    /// The seeds, without the kinds and fields that this server lacks.
    pub(crate) seeds: Vec<Value>,
    /// The plural of each kind, and whether it is namespaced.
    resources: BTreeMap<String, (String, bool)>,
    rest: Rest,
    _plane: ControlPlane,
}

impl Server {
    pub(crate) fn start() -> Self {
        let plane = ControlPlane::start_without_admission();
        let rest = plane.admin().rest();
        let version = rest.get("/version").unwrap();
        let release = version["gitVersion"].as_str().unwrap().parse().unwrap();
        let labels = json!({"resource.kubernetes.io/admin-access": "true"});
        let patch = json!({"metadata": {"labels": labels}});
        rest.patch("/api/v1/namespaces/default", &patch).unwrap();

        let mut seeds = seeds();
        let (mut types, mut resources) = (GoTypes::default(), BTreeMap::new());
        for root in seeds.iter().map(root).collect::<BTreeSet<_>>() {
            let discovery = match verdict(rest.get(&root)) {
                Err(Refusal { code: 404, .. }) => continue,
                other => other.unwrap(),
            };
            for resource in discovery["resources"].as_array().unwrap() {
                let plural = resource["name"].as_str().unwrap().to_owned();
                if !plural.contains('/') {
                    let kind = resource["kind"].as_str().unwrap().to_owned();
                    resources.insert(kind, (plural, resource["namespaced"] == true));
                }
            }
            types.add_document(&rest.get(&format!("/openapi/v3{root}")).unwrap());
        }
        seeds.retain(|seed| types.of(seed).is_some());
        for seed in &mut seeds {
            types.drop_unknown_fields(seed);
        }
        Self {
            release,
            types,
            seeds,
            resources,
            rest,
            _plane: plane,
        }
    }

    /// A dry run of a create, or of an update of the stored object `old`.
    pub(crate) fn judge(&self, object: &Value, old: Option<&Value>) -> Result<(), Refusal> {
        let Some(old) = old else {
            let url = format!("{}?{DRY_RUN}", self.collection(object));
            return verdict(self.rest.post(&url, object)).map(drop);
        };
        let url = format!("{}?{DRY_RUN}", self.url(old));
        match verdict(self.rest.update(&url, object)) {
            // The server itself writes the status of a few kinds, such as APIService.
            Err(Refusal { code: 409, .. }) => {
                let current = verdict(self.rest.get(&self.url(old)))?;
                let version = current["metadata"]["resourceVersion"].clone();
                let mut object = object.clone();
                object["metadata"]["resourceVersion"] = version;
                verdict(self.rest.update(&url, &object))
            }
            other => other,
        }
    }

    /// Creates an object, and returns it as `kubectl get` would.
    pub(crate) fn store(&self, object: &Value) -> Result<Value, Refusal> {
        let mut stored = match verdict(self.rest.post(&self.collection(object), object)) {
            // One of the objects that every cluster starts with.
            Err(Refusal { code: 409, .. }) => verdict(self.rest.get(&self.url(object)))?,
            other => other?,
        };
        let metadata = stored["metadata"].as_object_mut().unwrap();
        metadata.remove("managedFields");
        Ok(stored)
    }

    pub(crate) fn delete(&self, object: &Value) {
        let options = json!({"gracePeriodSeconds": 0, "propagationPolicy": "Background"});
        self.rest.delete(&self.url(object), &options).unwrap();
    }

    fn url(&self, object: &Value) -> String {
        let name = object["metadata"]["name"].as_str().unwrap();
        format!("{}/{name}", self.collection(object))
    }

    fn collection(&self, object: &Value) -> String {
        let (plural, is_namespaced) = &self.resources[object["kind"].as_str().unwrap()];
        if !is_namespaced {
            return format!("{}/{plural}", root(object));
        }
        let fits_a_url = |name: &&str| {
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
            name.chars().all(is_plain) && name.chars().any(|c| c != '.')
        };
        let namespace = object["metadata"]["namespace"].as_str().filter(fits_a_url);
        let namespace = namespace.unwrap_or("default");
        format!("{}/namespaces/{namespace}/{plural}", root(object))
    }
}

fn root(object: &Value) -> String {
    match object["apiVersion"].as_str().unwrap() {
        "v1" => "/api/v1".to_owned(),
        api_version => format!("/apis/{api_version}"),
    }
}

fn verdict<T>(answer: crdsmith_testkit::Result<T>) -> Result<T, Refusal> {
    answer.map_err(|error| match error.downcast_ref() {
        Some(kube::Error::Api(status)) => Refusal {
            code: status.code,
            message: status.message.clone(),
        },
        _ => Refusal {
            code: 503,
            message: format!("no answer: {error}"),
        },
    })
}
