//! A namespace for each test that deploys, and what such tests do round the product.
#![allow(missing_docs, reason = "most helpers are as short as their names")]

pub mod proxy;
mod samples;

use std::io::{Seek, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use kube::Client;
pub use samples::*;
use serde_json::{Value, json};

use crate::{Cli, ControlPlane, Outcome};

/// How long a test waits for anything.
pub const PATIENCE: Duration = Duration::from_secs(120);
/// The kinds that have no controller, so that a test writes their status itself.
pub const CRDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/widgets.yaml");

/// A namespace, and an administrator's view of it that goes round the product.
pub struct World {
    pub plane: &'static ControlPlane,
    pub namespace: String,
    pub client: Client,
}

impl World {
    pub async fn new() -> Self {
        let world = Self::without_namespace().await;
        world
            .create(object("v1", "Namespace", &world.namespace, json!({})))
            .await;
        world
    }

    pub async fn without_namespace() -> Self {
        let plane = ControlPlane::shared();
        plane.install_crds([CRDS]);
        Self::on(plane.with_controllers()).await
    }

    pub async fn on(plane: &'static ControlPlane) -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let namespace = format!("deploy-{}", NEXT.fetch_add(1, Ordering::Relaxed));
        Self {
            plane,
            namespace,
            client: plane.client().await,
        }
    }

    pub fn run(&self, cli: &Cli, arguments: &str) -> Outcome {
        cli.run(arguments.split(' ').chain(["-n", &self.namespace]))
    }

    /// `path` is such as `configmaps/a`, or starts with `/`.
    pub fn url(&self, path: &str) -> String {
        let (prefix, is_namespaced) = match path.split(['/', '?']).next().unwrap() {
            "" => return path.to_owned(),
            "namespaces" | "persistentvolumes" => ("api/v1", false),
            "clusterroles" => ("apis/rbac.authorization.k8s.io/v1", false),
            "storageclasses" => ("apis/storage.k8s.io/v1", false),
            "customresourcedefinitions" => ("apis/apiextensions.k8s.io/v1", false),
            "deployments" | "replicasets" | "statefulsets" => ("apis/apps/v1", true),
            "horizontalpodautoscalers" => ("apis/autoscaling/v2", true),
            "helmreleases" => ("apis/helm.toolkit.fluxcd.io/v2", true),
            "kustomizations" => ("apis/kustomize.toolkit.fluxcd.io/v1", true),
            "applications" => ("apis/argoproj.io/v1alpha1", true),
            "jobs" => ("apis/batch/v1", true),
            "leases" => ("apis/coordination.k8s.io/v1", true),
            "widgets" => ("apis/deploy.example.com/v1", true),
            _ => ("api/v1", true),
        };
        if is_namespaced {
            format!("/{prefix}/namespaces/{}/{path}", self.namespace)
        } else {
            format!("/{prefix}/{path}")
        }
    }

    /// `None` for a 404.
    pub async fn send(&self, method: &str, path: &str, body: &Value) -> Option<Value> {
        let format = if method == "PATCH" {
            "application/merge-patch+json"
        } else {
            "application/json"
        };
        let body = if body.is_null() {
            Vec::new()
        } else {
            body.to_string().into_bytes()
        };
        let request = http::Request::builder()
            .method(method)
            .uri(self.url(path))
            .header("content-type", format);
        match self
            .client
            .request(request.header("user-agent", "someone").body(body).unwrap())
            .await
        {
            Err(kube::Error::Api(status)) if status.code == 404 => None,
            answer => Some(answer.unwrap()),
        }
    }

    pub async fn find(&self, path: &str) -> Option<Value> {
        self.send("GET", path, &Value::Null).await
    }

    pub async fn has(&self, path: &str) -> bool {
        self.find(path).await.is_some()
    }

    pub async fn get(&self, path: &str) -> Value {
        self.find(path)
            .await
            .unwrap_or_else(|| panic!("there is no {path}"))
    }

    pub async fn value_of(&self, config_map: &str) -> Value {
        self.get(&format!("configmaps/{config_map}")).await["data"]["key"].clone()
    }

    pub async fn create(&self, object: Value) -> Value {
        let kind = object["kind"].as_str().unwrap().to_lowercase();
        let plural = if kind.ends_with('s') {
            kind + "es"
        } else {
            kind + "s"
        };
        self.send("POST", &plural, &object).await.unwrap()
    }

    pub async fn patch(&self, path: &str, patch: Value) -> Value {
        self.send("PATCH", path, &patch)
            .await
            .unwrap_or_else(|| panic!("there is no {path}"))
    }

    pub async fn delete(&self, path: &str) {
        self.send("DELETE", path, &Value::Null).await.unwrap();
    }

    pub async fn await_object(&self, path: &str) -> Value {
        eventually(path, async || self.find(path).await).await
    }

    /// The names in a collection, but for what every namespace has.
    pub async fn names(&self, collection: &str) -> Vec<String> {
        let list = self.get(collection).await;
        let names = list["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item["metadata"]["name"].as_str().unwrap());
        names
            .filter(|name| *name != "kube-root-ca.crt")
            .map(str::to_owned)
            .collect()
    }

    /// Writes a Widget's status as its controller would, once the Widget exists.
    pub async fn report(&self, widget: &str, condition: &str, message: &str) {
        let generation =
            self.await_object(&format!("widgets/{widget}")).await["metadata"]["generation"].clone();
        let conditions = json!([{"type": condition, "status": "True", "reason": "Reported", "message": message}]);
        let status =
            json!({"status": {"observedGeneration": generation, "conditions": conditions}});
        self.patch(&format!("widgets/{widget}/status"), status)
            .await;
    }

    /// From then on, Pod Security denies the tests' Pods.
    pub async fn restrict_pods(&self) {
        let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
        self.patch(
            &format!("namespaces/{}", self.namespace),
            json!({"metadata": {"labels": labels}}),
        )
        .await;
        let probe = || {
            let arguments = [
                "run",
                "probe",
                "--image=v1",
                "--dry-run=server",
                "-n",
                &self.namespace,
            ];
            String::from_utf8(
                self.plane
                    .kubectl()
                    .args(arguments)
                    .output()
                    .unwrap()
                    .stderr,
            )
            .unwrap()
        };
        eventually("the policy", async || {
            probe().contains("PodSecurity").then_some(())
        })
        .await;
    }

    /// Runs kubectl in the namespace, with these objects as its standard input.
    pub fn kubectl(&self, arguments: &str, objects: impl IntoIterator<Item = Value>) -> String {
        let mut input = tempfile::tempfile().unwrap();
        input.write_all(manifests(objects).as_bytes()).unwrap();
        input.rewind().unwrap();
        let mut kubectl = self.plane.kubectl();
        kubectl
            .args(arguments.split(' '))
            .args(["-n", &self.namespace])
            .stdin(input);
        Outcome::from(kubectl.output().unwrap()).exits(0).stdout
    }

    /// Ends a Job's Pod as a kubelet would.
    pub async fn end_job(&self, name: &str, phase: &str) {
        let job = self.await_object(&format!("jobs/{name}")).await;
        let pods = format!(
            "pods?labelSelector=controller-uid={}",
            job["metadata"]["uid"].as_str().unwrap()
        );
        let pod = eventually("a pod", async || self.names(&pods).await.pop()).await;
        self.patch(
            &format!("pods/{pod}/status"),
            json!({"status": {"phase": phase}}),
        )
        .await;
    }

    pub async fn make_ready(&self, widget: &str) {
        self.report(widget, "Ready", "").await;
    }

    pub async fn record_event(&self, about: &Value, kind: &str, reason: &str, message: &str) {
        let metadata = &about["metadata"];
        let involved = json!({"apiVersion": about["apiVersion"], "kind": about["kind"], "name": metadata["name"],
            "namespace": metadata["namespace"], "uid": metadata["uid"]});
        self.create(json!({"kind": "Event", "metadata": {"generateName": "event-"}, "involvedObject": involved,
            "type": kind, "reason": reason, "message": message}))
            .await;
    }
}

pub async fn eventually<T>(what: &str, probe: impl AsyncFn() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = probe().await {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "gave up on {what}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

#[track_caller]
pub fn assert_says(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    parts
        .iter()
        .for_each(|part| assert!(text.contains(part), "`{part}` is not in:\n{text}"));
}
