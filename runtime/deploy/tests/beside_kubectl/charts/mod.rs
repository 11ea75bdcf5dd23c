//! Templates for common kinds, which render the nulls and empty values that Helm's do.

mod network;
mod others;
mod pod;
mod values;
mod workloads;

use serde_json::{Value, json};
pub(crate) use values::Store;
use values::Values;

pub(crate) struct Chart {
    api_version: &'static str,
    kind: &'static str,
    /// All but the type and the metadata.
    body: fn(&Values<'_>) -> Value,
    /// A JSON pointer and a value that is refused there, in any object or only in an update.
    mistake: (&'static str, &'static str),
}

const fn chart(
    api_version: &'static str,
    kind: &'static str,
    body: fn(&Values<'_>) -> Value,
    mistake: (&'static str, &'static str),
) -> Chart {
    Chart {
        api_version,
        kind,
        body,
        mistake,
    }
}

const RBAC: &str = "rbac.authorization.k8s.io/v1";
const NETWORKING: &str = "networking.k8s.io/v1";
const BAD_LABEL: (&str, &str) = ("/metadata/labels/version", "1.0.0+build");

/// A kind that has much to edit, or two mistakes to make, comes twice.
pub(crate) const CHARTS: [Chart; 19] = [
    chart(
        "apps/v1",
        "Deployment",
        workloads::deployment,
        ("/spec/selector/matchLabels/tier", "web"),
    ),
    chart(
        "apps/v1",
        "Deployment",
        workloads::deployment,
        ("/spec/template/spec/restartPolicy", "Never"),
    ),
    chart(
        "apps/v1",
        "StatefulSet",
        workloads::stateful_set,
        ("/spec/serviceName", "renamed"),
    ),
    chart(
        "apps/v1",
        "DaemonSet",
        workloads::daemon_set,
        ("/spec/selector/matchLabels/tier", "web"),
    ),
    chart(
        "batch/v1",
        "CronJob",
        workloads::cron_job,
        ("/spec/schedule", "at noon"),
    ),
    chart(
        "v1",
        "Service",
        network::service,
        ("/spec/sessionAffinity", "Cookie"),
    ),
    chart("v1", "Service", network::service, BAD_LABEL),
    chart(
        NETWORKING,
        "Ingress",
        network::ingress,
        ("/spec/ingressClassName", "No Name"),
    ),
    chart(NETWORKING, "NetworkPolicy", network::policy, BAD_LABEL),
    chart("v1", "ConfigMap", others::config_map, ("/data/a b", "text")),
    chart(
        "v1",
        "Secret",
        others::secret,
        ("/type", "example.com/token"),
    ),
    chart("v1", "Secret", others::secret, ("/data/password", "null")),
    chart("v1", "ServiceAccount", others::service_account, BAD_LABEL),
    chart(RBAC, "Role", others::role, BAD_LABEL),
    chart(
        RBAC,
        "RoleBinding",
        others::role_binding,
        ("/roleRef/name", "writer"),
    ),
    chart(
        "autoscaling/v2",
        "HorizontalPodAutoscaler",
        others::autoscaler,
        ("/spec/scaleTargetRef/name", "a/b"),
    ),
    chart(
        "policy/v1",
        "PodDisruptionBudget",
        others::budget,
        ("/spec/unhealthyPodEvictionPolicy", "Never"),
    ),
    chart(
        "v1",
        "PersistentVolumeClaim",
        others::claim,
        ("/spec/storageClassName", "slow"),
    ),
    chart(
        "beside.example.com/v1",
        "Gadget",
        others::gadget,
        ("/spec/mode", "Reckless"),
    ),
];

impl Chart {
    pub(crate) fn render(&self, store: &mut Store) -> Value {
        store.render(|values| {
            let mut manifest = (self.body)(values);
            manifest["apiVersion"] = self.api_version.into();
            manifest["kind"] = self.kind.into();
            let values = values.within("metadata");
            manifest["metadata"] =
                json!({"labels": labels(&values), "annotations": annotations(&values)});
            manifest
        })
    }

    pub(crate) fn with_mistake(&self, mut manifest: Value) -> Value {
        let (pointer, text) = self.mistake;
        let mut field = &mut manifest;
        for key in pointer.split('/').skip(1) {
            field = &mut field[key];
        }
        *field = if text == "null" {
            Value::Null
        } else {
            text.into()
        };
        manifest
    }
}

fn labels(values: &Values<'_>) -> Value {
    values.map(
        "labels",
        &["app.kubernetes.io/version", "team", "stage"],
        json!(["a", "b", "c", "d", "e", "f", "", null]),
    )
}

fn annotations(values: &Values<'_>) -> Value {
    values.map(
        "annotations",
        &["checksum/config", "example.com/note"],
        json!(["1", "2", "3", "4", "5", "two\nlines\n", "", null]),
    )
}
