//! The kinds that run Pods.

use serde_json::{Value, json};

use super::pod;
use super::values::Values;

pub(super) fn deployment(values: &Values<'_>) -> Value {
    let strategies = json!([
        {},
        {"type": "Recreate"},
        {"type": "Recreate", "rollingUpdate": null},
        {"type": "RollingUpdate"},
        {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}},
        {"rollingUpdate": {"maxSurge": "50%"}},
    ]);
    workload(
        values,
        "strategy",
        strategies,
        json!({"replicas": values.optional("replicas", json!([0, 2, 3]))}),
    )
}

pub(super) fn stateful_set(values: &Values<'_>) -> Value {
    let strategies = json!([
        {},
        {"type": "OnDelete"},
        {"type": "RollingUpdate"},
        {"type": "RollingUpdate", "rollingUpdate": {"partition": 1}},
    ]);
    let claim =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let spec = json!({
        "replicas": values.optional("replicas", json!([0, 2, 3])),
        "serviceName": "web",
        "volumeClaimTemplates": [{"metadata": {"name": "data", "annotations": null}, "spec": claim}],
        "persistentVolumeClaimRetentionPolicy": values.optional("retention", json!([{"whenScaled": "Delete"}])),
    });
    workload(values, "updateStrategy", strategies, spec)
}

pub(super) fn daemon_set(values: &Values<'_>) -> Value {
    let strategies = json!([
        {},
        {"type": "OnDelete"},
        {"type": "RollingUpdate"},
        {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": "10%"}},
        {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}},
    ]);
    workload(values, "updateStrategy", strategies, json!({}))
}

fn workload(values: &Values<'_>, strategy: &str, strategies: Value, mut spec: Value) -> Value {
    spec[strategy] = values.optional("strategy", strategies);
    spec["revisionHistoryLimit"] = values.optional("history", json!([0, 3]));
    spec["selector"] = json!({"matchLabels": {"app": "web"}});
    spec["template"] = pod::template(values);
    json!({"spec": spec})
}

pub(super) fn cron_job(values: &Values<'_>) -> Value {
    let mut template = pod::template(values);
    template["spec"]["restartPolicy"] = values.pick("restart", json!(["Never", "OnFailure"]));
    json!({"spec": {
        "schedule": values.pick("schedule", json!(["0 * * * *", "@daily"])),
        "suspend": values.optional("suspend", json!([true, false])),
        "concurrencyPolicy": values.optional("concurrency", json!(["Forbid", ""])),
        "jobTemplate": {"spec": {"backoffLimit": values.optional("backoff", json!([0, 2])), "template": template}},
    }})
}
