//! Writes what a kubelet, the scheduler and a cloud's load balancers would write.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{MicroTime, Time};
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::Containers;
use crate::{Rest, Result};

const NODE: &str = "stand-in";
const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases";
const HEARTBEAT_PERIOD: Duration = Duration::from_secs(10);
/// A Pod that started at once would hide a client that does not wait for it.
const STARTUP: Duration = Duration::from_secs(1);
/// From the range that is reserved for documentation. Nothing connects to it.
const ADDRESS: &str = "192.0.2.1";

pub(super) struct Kubelet {
    api: Rest,
    containers: Arc<dyn Containers>,
    log: File,
    last_heartbeat: Instant,
    /// By the Pod's UID.
    first_seen: HashMap<String, Instant>,
}

impl Kubelet {
    pub(super) fn register(
        api: Rest,
        folder: &Path,
        containers: Arc<dyn Containers>,
    ) -> Result<Self> {
        let labels = json!({"kubernetes.io/os": "linux", "kubernetes.io/hostname": NODE});
        let status = json!({"conditions": [{"type": "Ready", "status": "True"}]});
        api.create(
            "/api/v1/nodes",
            &json!({"metadata": {"name": NODE, "labels": labels}, "status": status}),
        )?;
        let lease = json!({"holderIdentity": NODE, "renewTime": MicroTime(Timestamp::now())});
        api.create(LEASES, &json!({"metadata": {"name": NODE}, "spec": lease}))?;
        let log = File::create(folder.join("kubelet.log"))?;
        Ok(Self {
            api,
            containers,
            log,
            last_heartbeat: Instant::now(),
            first_seen: HashMap::new(),
        })
    }

    /// Whatever fails is logged, and tried again the next time.
    pub(super) fn sync(&mut self) {
        for result in [
            self.send_heartbeat(),
            self.sync_pods(),
            self.sync_load_balancers(),
        ] {
            if let Err(error) = result {
                let _ = writeln!(self.log, "{error}");
            }
        }
    }

    fn send_heartbeat(&mut self) -> Result<()> {
        if self.last_heartbeat.elapsed() > HEARTBEAT_PERIOD {
            let renewal = json!({"spec": {"renewTime": MicroTime(Timestamp::now())}});
            self.api.patch(&format!("{LEASES}/{NODE}"), &renewal)?;
            self.last_heartbeat = Instant::now();
        }
        Ok(())
    }

    fn sync_load_balancers(&self) -> Result<()> {
        for service in self
            .api
            .list("/api/v1/services?fieldSelector=spec.type%3DLoadBalancer")?
        {
            if service["status"]["loadBalancer"]["ingress"].is_null() {
                let status = json!({"status": {"loadBalancer": {"ingress": [{"ip": ADDRESS}]}}});
                self.api
                    .patch(&format!("{}/status", path(&service, "services")), &status)?;
            }
        }
        Ok(())
    }

    fn sync_pods(&mut self) -> Result<()> {
        for pod in self.api.list("/api/v1/pods")? {
            if let Err(error) = self.sync_pod(&pod) {
                writeln!(self.log, "{}: {error}", path(&pod, "pods"))?;
            }
        }
        Ok(())
    }

    fn sync_pod(&mut self, pod: &Value) -> Result<()> {
        let (metadata, path) = (&pod["metadata"], path(pod, "pods"));
        let age = self
            .first_seen
            .entry(text(&metadata["uid"]).to_owned())
            .or_insert_with(Instant::now)
            .elapsed();
        if !metadata["deletionTimestamp"].is_null() {
            let at_once =
                json!({"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}});
            return self.api.delete(&path, &at_once);
        }
        if pod["spec"]["nodeName"].is_null() {
            let binding = json!({"metadata": {"name": metadata["name"]}, "target": {"name": NODE}});
            return self.api.create(&format!("{path}/binding"), &binding);
        }
        match text(&pod["status"]["phase"]) {
            "Pending" if age > STARTUP => self.start(pod),
            "Running" => items(&pod["spec"]["containers"])
                .iter()
                .try_for_each(|it| self.run(pod, it)),
            _ => Ok(()),
        }
    }

    /// As on a real node, a Pod stays pending while a ConfigMap or a Secret that it needs is
    /// missing.
    fn start(&self, pod: &Value) -> Result<()> {
        let spec = &pod["spec"];
        for volume in items(&spec["volumes"]) {
            self.require(pod, "configmaps", &volume["configMap"])?;
            self.require(pod, "secrets", &volume["secret"])?;
        }
        for container in items(&spec["initContainers"])
            .iter()
            .chain(items(&spec["containers"]))
        {
            for variable in items(&container["env"]) {
                self.require(pod, "configmaps", &variable["valueFrom"]["configMapKeyRef"])?;
                self.require(pod, "secrets", &variable["valueFrom"]["secretKeyRef"])?;
            }
            self.run(pod, container)?;
        }

        let (phase, ready) = if spec["restartPolicy"] == "Always" {
            ("Running", "True")
        } else {
            ("Succeeded", "False")
        };
        let now = Time(Timestamp::now());
        let condition =
            |name, status| json!({"type": name, "status": status, "lastTransitionTime": now});
        let conditions = [condition("PodScheduled", "True"), condition("Ready", ready)];
        let status =
            json!({"phase": phase, "conditions": conditions, "startTime": now, "podIP": ADDRESS});
        let patch = json!({"metadata": {"uid": pod["metadata"]["uid"]}, "status": status});
        self.api
            .patch(&format!("{}/status", path(pod, "pods")), &patch)
    }

    fn require(&self, pod: &Value, plural: &str, reference: &Value) -> Result<()> {
        if reference.is_null() || reference["optional"] == true {
            return Ok(());
        }
        let name = text(reference.get("secretName").unwrap_or(&reference["name"]));
        self.api
            .get(&format!(
                "/api/v1/namespaces/{}/{plural}/{name}",
                text(&pod["metadata"]["namespace"])
            ))
            .map(drop)
    }

    fn run(&self, pod: &Value, container: &Value) -> Result<()> {
        let (namespace, account) = (
            text(&pod["metadata"]["namespace"]),
            text(&pod["spec"]["serviceAccountName"]),
        );
        let api = self.api.acting_as(
            format!("system:serviceaccount:{namespace}:{account}"),
            text(&container["name"]),
        );
        self.containers.run(pod, container, &api)
    }
}

fn path(object: &Value, plural: &str) -> String {
    let metadata = &object["metadata"];
    format!(
        "/api/v1/namespaces/{}/{plural}/{}",
        text(&metadata["namespace"]),
        text(&metadata["name"])
    )
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
