//! On a real control plane, with a namespace for each test.

mod adoption;
mod apply;
mod claims;
mod command;
mod crashes;
mod delete;
mod faults;
mod foresight;
mod hooks;
mod jobs;
mod order;
mod ownership;
mod plan;
mod proxy;
mod pruning;
mod recreate;
mod restore;
mod scopes;
mod secrets;
mod sharing;
mod state;
mod waiting;

use std::io::{Seek, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crdsmith_runtime::deploy::{Applied, Deletion, Event, Events, Progress, Retention};
use crdsmith_runtime::{Deployer, Error, Graph};
use crdsmith_testkit::{Access, Cli, ControlPlane, Outcome};
use kube::Client;
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use crate::{cli, object};

const PATIENCE: Duration = Duration::from_secs(120);
const CRDS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/deploy/fixtures/crds.yaml"
);

/// A namespace, and an administrator's view of it that goes round the product.
struct World {
    plane: &'static ControlPlane,
    namespace: String,
    client: Client,
}

impl World {
    async fn new() -> Self {
        let world = Self::without_namespace().await;
        world
            .create(object("v1", "Namespace", &world.namespace, json!({})))
            .await;
        world
    }

    async fn without_namespace() -> Self {
        let plane = ControlPlane::shared();
        plane.install_crds([CRDS]);
        Self::on(plane.with_controllers()).await
    }

    async fn on(plane: &'static ControlPlane) -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let namespace = format!("deploy-{}", NEXT.fetch_add(1, Ordering::Relaxed));
        Self {
            plane,
            namespace,
            client: plane.client().await,
        }
    }

    fn deployer(&self) -> Deployer {
        Deployer::new(self.client.clone())
            .namespace(&self.namespace)
            .timeout(PATIENCE)
    }

    async fn deployer_as(&self, access: &Access) -> Deployer {
        Deployer::new(access.client().await)
            .namespace(&self.namespace)
            .timeout(PATIENCE)
    }

    fn cli(&self) -> Cli {
        cli().kubeconfig(self.plane.kubeconfig())
    }

    fn run(&self, cli: &Cli, arguments: &str) -> Outcome {
        cli.run(arguments.split(' ').chain(["-n", &self.namespace]))
    }

    /// `path` is such as `configmaps/a`, or starts with `/`.
    fn url(&self, path: &str) -> String {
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
    async fn send(&self, method: &str, path: &str, body: &Value) -> Option<Value> {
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

    async fn find(&self, path: &str) -> Option<Value> {
        self.send("GET", path, &Value::Null).await
    }

    async fn has(&self, path: &str) -> bool {
        self.find(path).await.is_some()
    }

    async fn get(&self, path: &str) -> Value {
        self.find(path)
            .await
            .unwrap_or_else(|| panic!("there is no {path}"))
    }

    async fn value_of(&self, config_map: &str) -> Value {
        self.get(&format!("configmaps/{config_map}")).await["data"]["key"].clone()
    }

    async fn create(&self, object: Value) -> Value {
        let kind = object["kind"].as_str().unwrap().to_lowercase();
        let plural = if kind.ends_with('s') {
            kind + "es"
        } else {
            kind + "s"
        };
        self.send("POST", &plural, &object).await.unwrap()
    }

    async fn patch(&self, path: &str, patch: Value) -> Value {
        self.send("PATCH", path, &patch)
            .await
            .unwrap_or_else(|| panic!("there is no {path}"))
    }

    async fn delete(&self, path: &str) {
        self.send("DELETE", path, &Value::Null).await.unwrap();
    }

    async fn await_object(&self, path: &str) -> Value {
        eventually(path, async || self.find(path).await).await
    }

    /// The names in a collection, but for what every namespace has.
    async fn names(&self, collection: &str) -> Vec<String> {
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
    async fn report(&self, widget: &str, condition: &str, message: &str) {
        let generation =
            self.await_object(&format!("widgets/{widget}")).await["metadata"]["generation"].clone();
        let conditions = json!([{"type": condition, "status": "True", "reason": "Reported", "message": message}]);
        let status =
            json!({"status": {"observedGeneration": generation, "conditions": conditions}});
        self.patch(&format!("widgets/{widget}/status"), status)
            .await;
    }

    /// From then on, Pod Security denies the tests' Pods.
    async fn restrict_pods(&self) {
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
    fn kubectl(&self, arguments: &str, objects: impl IntoIterator<Item = Value>) -> String {
        let mut input = tempfile::tempfile().unwrap();
        input
            .write_all(crate::manifests(objects).as_bytes())
            .unwrap();
        input.rewind().unwrap();
        let mut kubectl = self.plane.kubectl();
        kubectl
            .args(arguments.split(' '))
            .args(["-n", &self.namespace])
            .stdin(input);
        Outcome::from(kubectl.output().unwrap()).exits(0).stdout
    }

    /// Ends a Job's Pod as a kubelet would.
    async fn end_job(&self, name: &str, phase: &str) {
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

    async fn make_ready(&self, widget: &str) {
        self.report(widget, "Ready", "").await;
    }

    async fn record_event(&self, about: &Value, kind: &str, reason: &str, message: &str) {
        let metadata = &about["metadata"];
        let involved = json!({"apiVersion": about["apiVersion"], "kind": about["kind"], "name": metadata["name"],
            "namespace": metadata["namespace"], "uid": metadata["uid"]});
        self.create(json!({"kind": "Event", "metadata": {"generateName": "event-"}, "involvedObject": involved,
            "type": kind, "reason": reason, "message": message}))
            .await;
    }
}

async fn eventually<T>(what: &str, probe: impl AsyncFn() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = probe().await {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "gave up on {what}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

/// An apply in the background.
struct Running {
    task: JoinHandle<Result<Applied, Error>>,
    events: Events,
    seen: Vec<Event>,
}

impl Running {
    fn start(mut deployer: Deployer, graph: Graph) -> Self {
        let events = deployer.events();
        Self {
            task: tokio::spawn(async move { deployer.apply(&graph).await }),
            events,
            seen: Vec::new(),
        }
    }

    /// Waits for an event whose line has all these parts, unless there has been one.
    async fn until(&mut self, parts: &[&str]) {
        let fits = |event: &Event| parts.iter().all(|part| event.to_string().contains(part));
        while !self.seen.iter().any(fits) {
            let Some(event) = self.events.recv().await else {
                panic!(
                    "the run ended before {parts:?}: {:?}",
                    (&mut self.task).await
                );
            };
            self.seen.push(event);
        }
    }

    async fn finish(mut self) -> (Result<Applied, Error>, Vec<Event>) {
        while let Some(event) = self.events.recv().await {
            self.seen.push(event);
        }
        (self.task.await.unwrap(), self.seen)
    }

    async fn succeed(self) -> Applied {
        self.finish().await.0.unwrap()
    }
}

fn warnings(events: &[Event]) -> Vec<String> {
    events
        .iter()
        .filter(|event| matches!(event.progress, Progress::Warning { .. }))
        .map(ToString::to_string)
        .collect()
}

/// Each object as `action name`.
fn actions(applied: &Applied) -> Vec<String> {
    applied
        .objects
        .iter()
        .map(|it| format!("{} {}", it.action, it.object.name))
        .collect()
}

fn retained(deletion: &Deletion) -> Vec<(&str, Retention)> {
    deletion
        .retained
        .iter()
        .map(|it| (&*it.object.name, it.reason))
        .collect()
}

fn deleted(deletion: &Deletion) -> Vec<&str> {
    deletion
        .deleted
        .iter()
        .map(|object| &*object.name)
        .collect()
}

/// The object with one more annotation or label.
fn marked(mut object: Value, map: &str, key: &str, value: &str) -> Value {
    object["metadata"][map][key] = value.into();
    object
}

fn widget(name: &str, spec: Value) -> Value {
    object(
        "deploy.example.com/v1",
        "Widget",
        name,
        json!({"spec": spec}),
    )
}

fn claim(name: &str, class: &str) -> Value {
    let spec = json!({"storageClassName": class, "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    object("v1", "PersistentVolumeClaim", name, json!({"spec": spec}))
}

fn unawaited(object: Value) -> Value {
    crate::annotated(object, "wait", "false")
}

fn deployment(name: &str, container: Value) -> Value {
    let pod = json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}});
    object(
        "apps/v1",
        "Deployment",
        name,
        json!({"spec": {"selector": {"matchLabels": {"app": name}}, "template": pod}}),
    )
}

fn pod(name: &str, value: &str) -> Value {
    let container = json!({"name": "main", "image": "v1", "env": [{"name": "A", "value": value}]});
    unawaited(object(
        "v1",
        "Pod",
        name,
        json!({"spec": {"containers": [container]}}),
    ))
}

fn inside(namespace: &str, mut object: Value) -> Value {
    object["metadata"]["namespace"] = namespace.into();
    object
}

fn job(name: &str, image: &str) -> Value {
    let pod = json!({"spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": image}]}});
    object("batch/v1", "Job", name, json!({"spec": {"template": pod}}))
}

/// The CRD of the kind `Goose`, whose plural nobody would guess, with these fields in its spec.
fn goose_crd(group: &str, fields: &[&str]) -> Value {
    let fields: Value = fields
        .iter()
        .map(|name| (*name, json!({"type": "integer"})))
        .collect();
    let schema =
        json!({"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}});
    let spec = json!({"group": group, "scope": "Namespaced", "names": {"kind": "Goose", "plural": "geese"},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}]});
    object(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        &format!("geese.{group}"),
        json!({"spec": spec}),
    )
}

fn goose(group: &str, spec: Value) -> Value {
    object(
        &format!("{group}/v1"),
        "Goose",
        "goose",
        json!({"spec": spec}),
    )
}

/// What the manual says that a namespaced graph needs, for these further resources.
fn namespaced_rights(resources: &[&str]) -> Value {
    json!([
        {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "list", "create", "patch", "delete"]},
        {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["get", "create", "patch", "delete"]},
        {"apiGroups": ["*"], "resources": resources, "verbs": ["get", "list", "watch", "create", "patch", "delete"]},
        {"apiGroups": [""], "resources": ["events"], "verbs": ["list", "watch"]},
        {"apiGroups": [""], "resources": ["persistentvolumeclaims"], "verbs": ["list"]},
        {"apiGroups": ["autoscaling"], "resources": ["horizontalpodautoscalers"], "verbs": ["list"]},
    ])
}
