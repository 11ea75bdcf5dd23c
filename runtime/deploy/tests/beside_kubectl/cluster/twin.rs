//! One copy of a sequence's object, and the checks that each apply by crdsmith must pass.

use crdsmith_runtime::deploy::{Action, Change};
use crdsmith_runtime::{Deployer, Graph};
use kube::Client;
use serde_json::{Value, json};

use super::replay::{replayed, without_nulls};
use crate::difference::{Difference, at, differences};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// It counts the changes to a DaemonSet's template.
const TEMPLATE_GENERATION: &str = "deprecated.daemonset.template.generation";
/// The server chooses these, so they differ between twins, and between a dry run and the write.
const ALLOCATED: [&str; 4] = [
    "spec.clusterIP",
    "spec.clusterIPs[]",
    "spec.healthCheckNodePort",
    "spec.ports[].nodePort",
];

pub(super) struct Twin {
    client: Client,
    url: String,
    /// The object before and after the last step; null while there is none.
    pub(super) before: Value,
    pub(super) live: Value,
}

impl Twin {
    pub(super) fn new(client: &Client, namespace: &str, manifest: &Value) -> Self {
        let [version, kind, name] = [
            &manifest["apiVersion"],
            &manifest["kind"],
            &manifest["metadata"]["name"],
        ]
        .map(|it| it.as_str().unwrap());
        let root = if version == "v1" { "api" } else { "apis" };
        let plural = format!("{}s", kind.to_lowercase())
            .replace("sss", "sses")
            .replace("policys", "policies");
        let url = format!("/{root}/{version}/namespaces/{namespace}/{plural}/{name}");
        Self {
            client: client.clone(),
            url,
            before: Value::Null,
            live: Value::Null,
        }
    }

    async fn send(&self, method: &str) -> Value {
        let request = http::Request::builder()
            .method(method)
            .uri(&self.url)
            .body(Vec::new())
            .unwrap();
        match self.client.request(request).await {
            Err(kube::Error::Api(status)) if status.code == 404 => Value::Null,
            answer => answer.unwrap(),
        }
    }

    pub(super) async fn read(&mut self) {
        let live = self.send("GET").await;
        self.before = std::mem::replace(&mut self.live, live);
    }

    /// No controller runs that would take a claim's finalizer off.
    pub(super) async fn delete(&self) {
        self.send("DELETE").await;
        let patch =
            http::Request::patch(&self.url).header("content-type", "application/merge-patch+json");
        let patch = patch
            .body(br#"{"metadata": {"finalizers": null}}"#.to_vec())
            .unwrap();
        if !self.send("GET").await.is_null() {
            self.client.request::<Value>(patch).await.unwrap();
        }
    }

    /// Plans, applies and plans again. It returns the refusal, if there is one, and adds what is
    /// amiss to `faults`.
    pub(super) async fn deploy(
        &mut self,
        deployer: &Deployer,
        manifest: &Value,
        faults: &mut Vec<String>,
    ) -> Result<(), String> {
        let mut graph = Graph::new(manifest["metadata"]["name"].as_str().unwrap());
        graph
            .add_yaml(&manifest.to_string())
            .map_err(|error| error.to_string())?;
        let plan = deployer.plan(&graph).await;
        let applied = deployer.apply(&graph).await;
        self.read().await;
        let plan = plan.ok().filter(|plan| !plan.is_refused());
        let applied = match applied {
            Ok(applied) => applied,
            Err(error) => {
                if plan.is_some() {
                    faults.push(format!("the plan did not foretell this refusal: {error}"));
                }
                if self.live != self.before {
                    faults.push(format!("a refused apply has changed the object: {error}"));
                }
                return Err(error.to_string());
            }
        };
        match plan {
            Some(plan) => self.check_plan(&plan.changes[0], applied.objects[0].action, faults),
            None => faults.push("the plan was refused, and the apply was not".to_owned()),
        }
        let second = deployer.plan(&graph).await.unwrap();
        if second.has_changes() {
            faults.push(format!("a second plan is not empty: {second}"));
        }
        let managers = self.live["metadata"]["managedFields"].as_array().unwrap();
        let is_kubectl = |entry: &Value| entry["manager"].as_str().unwrap().starts_with("kubectl");
        if managers.iter().any(is_kubectl)
            || !self.live["metadata"]["annotations"][LAST_APPLIED].is_null()
        {
            faults.push(format!(
                "kubectl still has a share in it: {}",
                self.live["metadata"]
            ));
        }
        Ok(())
    }

    fn check_plan(&self, change: &Change, done: Action, faults: &mut Vec<String>) {
        if change.action != done {
            faults.push(format!(
                "the plan said `{}`, and the apply `{done}`",
                change.action
            ));
        }
        if self.before.is_null() {
            return;
        }
        let [before, live] = [&self.before, &self.live].map(as_planned);
        let foretold = replayed(&before, &live, &change.fields, faults);
        let amiss = differences(&foretold, &live)
            .into_iter()
            .filter(|it| !is_untellable(it, &before));
        faults.extend(amiss.map(|it| format!("planned | done: {it}")));
    }
}

/// A plan cannot tell which value is allocated, and does not tell whether a map goes with its last
/// entry.
fn is_untellable(difference: &Difference, before: &Value) -> bool {
    let is_planned = difference.left.as_ref() != at(before, &difference.path);
    is_planned
        && match (&difference.left, &difference.right) {
            (Some(_), Some(_)) => ALLOCATED.contains(&difference.field().as_str()),
            (Some(planned), None) => *planned == json!({}),
            (None, _) => false,
        }
}

fn as_planned(object: &Value) -> Value {
    without_nulls(&without_bookkeeping(object))
}

fn without_bookkeeping(object: &Value) -> Value {
    let mut object = object.clone();
    object.as_object_mut().unwrap().remove("status");
    for key in ["generation", "managedFields", "resourceVersion"] {
        object["metadata"].as_object_mut().unwrap().remove(key);
    }
    object
}

/// An object without what tells twins apart. An allocated value only says whether it has replaced
/// the one `before`.
pub(super) fn comparable(object: &Value, before: &Value) -> Value {
    let mut object = without_bookkeeping(object);
    let metadata = object["metadata"].as_object_mut().unwrap();
    for key in ["creationTimestamp", "namespace", "uid"] {
        metadata.remove(key);
    }
    for (map, mark) in [
        ("annotations", LAST_APPLIED),
        ("annotations", TEMPLATE_GENERATION),
        ("labels", "crdsmith.dev/instance"),
    ] {
        let Some(Value::Object(entries)) = metadata.get_mut(map) else {
            continue;
        };
        entries.remove(mark);
        if entries.is_empty() {
            metadata.remove(map);
        }
    }
    let mask = |value: Option<&mut Value>, old: &Value| {
        if let Some(value) = value {
            *value = if old.is_null() || old == value {
                "(allocated)"
            } else {
                "(allocated anew)"
            }
            .into();
        }
    };
    for pointer in [
        "/spec/clusterIP",
        "/spec/clusterIPs",
        "/spec/healthCheckNodePort",
    ] {
        mask(
            object.pointer_mut(pointer),
            before.pointer(pointer).unwrap_or(&Value::Null),
        );
    }
    for port in object
        .pointer_mut("/spec/ports")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
    {
        let is_same =
            |old: &&Value| old["name"] == port["name"] && old["protocol"] == port["protocol"];
        let old = before["spec"]["ports"]
            .as_array()
            .into_iter()
            .flatten()
            .find(is_same);
        mask(
            port.get_mut("nodePort"),
            old.map_or(&Value::Null, |old| &old["nodePort"]),
        );
    }
    object
}
