//! Deployments, ReplicaSets, DaemonSets and StatefulSets.

use std::collections::HashSet;

use crdsmith_schema_model::json::items;
use crdsmith_schema_model::{KubernetesVersion, TextFormat};
use serde_json::{Value, json};

use super::meta::{labels_and_annotations, selector_matches_template};
use crate::validate::Cause;
use crate::validate::built_in::edit::{fill, items_mut, mapping, remove};
use crate::validate::built_in::field::Field;
use crate::validate::built_in::formats::percentage;
use crate::validate::built_in::rule::Rule::{Check, Default};
use crate::validate::built_in::rule::{Rule, Rules};

#[rustfmt::skip]
pub(super) const RULES: Rules = &[
    ("apps.v1.DaemonSet", &[Check(|set| numeric_annotation(set, "deprecated.daemonset.template.generation"))]),
    ("apps.v1.DaemonSetSpec", CONTROLLER),
    ("apps.v1.DaemonSetUpdateStrategy", &[Default(default_daemon_set_strategy)]),
    ("apps.v1.Deployment", &[Check(|deployment| numeric_annotation(deployment, "deprecated.deployment.rollback.to"))]),
    ("apps.v1.DeploymentSpec", CONTROLLER),
    ("apps.v1.DeploymentSpec", &[Check(progress_deadline)]),
    ("apps.v1.DeploymentStrategy", &[Check(rolling_update_fits_type)]),
    ("apps.v1.ReplicaSetSpec", CONTROLLER),
    ("apps.v1.RollingUpdateDaemonSet", &[Check(daemon_set_rollout)]),
    ("apps.v1.RollingUpdateDeployment", &[Check(deployment_rollout)]),
    ("apps.v1.RollingUpdateStatefulSetStrategy", &[Check(stateful_set_rollout)]),
    ("apps.v1.StatefulSetSpec", CONTROLLER),
    ("apps.v1.StatefulSetSpec", &[Default(default_claim_templates), Default(ignore_host_name), Default(ignore_replaced_volumes), Check(templates)]),
    ("apps.v1.StatefulSetUpdateStrategy", &[Check(rolling_update_fits_type)]),
];

const CONTROLLER: &[Rule] = &[
    Check(selector_is_not_empty),
    Check(selector_matches_template),
    Check(pods_run_forever),
];

fn selector_is_not_empty(spec: Field<'_>) {
    let selector = spec.get("selector");
    if selector.is_set() {
        selector.at_least_one_of(&["matchLabels", "matchExpressions"]);
    }
}

pub(super) fn pods_run_forever(spec: Field<'_>) {
    let pod = spec.at("template.spec");
    let when = "in pods that are kept running; use a Job for those that end";
    pod.get("activeDeadlineSeconds").forbid(when);
    let policy = pod.get("restartPolicy");
    if matches!(policy.text(), "Never" | "OnFailure") {
        policy.must(Cause::Enum, "be `Always` in pods that are kept running");
    }
}

fn progress_deadline(spec: Field<'_>) {
    let deadline = spec.get("progressDeadlineSeconds");
    if deadline.int() <= spec.get("minReadySeconds").int().or(Some(0)) {
        deadline.must(Cause::Rule, "be greater than `minReadySeconds`");
    }
}

fn rolling_update_fits_type(strategy: Field<'_>) {
    if matches!(strategy.get("type").text(), "Recreate" | "OnDelete") {
        let rolling_update = strategy.get("rollingUpdate");
        rolling_update.forbid("unless `type` is `RollingUpdate`");
    }
}

/// With `OnDelete` the server does not look at the rest.
fn default_daemon_set_strategy(strategy: &mut Value) {
    if strategy["type"] == "OnDelete" {
        remove(strategy, "rollingUpdate");
    }
}

fn is_zero(amount: Field<'_>) -> bool {
    amount.int() == Some(0) || percentage(amount.text()) == Some(0)
}

pub(super) fn at_most_all(amount: Field<'_>) {
    if amount.is_known() && percentage(amount.text()).is_some_and(|percent| percent > 100) {
        amount.must(Cause::Bounds, "be at most 100%");
    }
}

fn deployment_rollout(rollout: Field<'_>) {
    let unavailable = rollout.get("maxUnavailable");
    at_most_all(unavailable);
    if is_zero(unavailable) && is_zero(rollout.get("maxSurge")) {
        unavailable.refuse("cannot be 0 when `maxSurge` is 0");
    }
}

fn daemon_set_rollout(rollout: Field<'_>) {
    let [surge, unavailable] = ["maxSurge", "maxUnavailable"].map(|key| rollout.get(key));
    at_most_all(surge);
    deployment_rollout(rollout);
    if !is_zero(surge) && !is_zero(unavailable) {
        surge.refuse("must be 0, unless `maxUnavailable` is set to 0");
    }
}

fn stateful_set_rollout(rollout: Field<'_>) {
    let unavailable = rollout.get("maxUnavailable");
    at_most_all(unavailable);
    if is_zero(unavailable) {
        unavailable.refuse("cannot be 0");
    }
}

/// A stored template has a type and a phase that its manifest need not have.
fn default_claim_templates(spec: &mut Value) {
    for claim in items_mut(spec, "volumeClaimTemplates") {
        remove(claim, "apiVersion");
        remove(claim, "kind");
        if let Some(status) = mapping(claim, "status") {
            fill(status, "phase", "Pending");
        }
    }
}

/// The controller names each pod itself.
fn ignore_host_name(spec: &mut Value) {
    if let Some(pod) = spec.pointer_mut("/template/spec") {
        remove(pod, "hostname");
        remove(pod, "subdomain");
    }
}

/// A claim template takes the place of a volume of its name.
fn ignore_replaced_volumes(spec: &mut Value) {
    let claims = items(&spec["volumeClaimTemplates"]).iter();
    let names = HashSet::<Value>::from_iter(claims.map(|claim| claim["metadata"]["name"].clone()));
    let Some(pod) = spec.pointer_mut("/template/spec") else {
        return;
    };
    for volume in items_mut(pod, "volumes") {
        if volume["name"].is_string() && names.contains(&volume["name"]) {
            *volume = json!({"name": volume["name"], "emptyDir": {}});
        }
    }
}

/// Before 1.34 the server checks only the pod template's metadata. From then each claim's name must
/// also serve as that of a volume.
fn templates(spec: Field<'_>) {
    if !spec.since(KubernetesVersion::V1_34) {
        return labels_and_annotations(spec.get("template"));
    }
    for claim in spec.get("volumeClaimTemplates").items() {
        let name = claim.at("metadata.name");
        name.require("");
        name.check_format(TextFormat::DnsLabel);
    }
}

/// These annotations stand for fields of older API versions.
fn numeric_annotation(object: Field<'_>, key: &str) {
    let annotation = object.at("metadata.annotations").get(key);
    let is_ignored = !annotation.is_set() || (annotation.is("") && object.is_in("Deployment"));
    if !is_ignored
        && !annotation
            .text()
            .parse()
            .is_ok_and(|number: i64| number >= 0)
    {
        annotation.must(Cause::Format, "be an integer from 0 up");
    }
}
