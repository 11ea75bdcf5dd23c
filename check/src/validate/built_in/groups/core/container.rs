//! Containers: their environment, probes, hooks and restarts.

use crdsmith_cel::Quantity;
use crdsmith_schema_model::json::text;
use crdsmith_schema_model::{KubernetesVersion, TextFormat};
use serde_json::Value;

use super::pod::containers;
use crate::validate::built_in::edit::fill;
use crate::validate::built_in::field::Field;
use crate::validate::built_in::formats::accepts_text;
use crate::validate::built_in::rule::Rule::{Check, Default};
use crate::validate::built_in::rule::Rules;
use crate::validate::wording::gate_warning;
use crate::validate::{Cause, Level};

#[rustfmt::skip]
pub(super) const RULES: Rules = &[
    ("core.v1.Container", &[
        Default(|container| default_pull_policy(container, "image", "imagePullPolicy")),
        Check(|container| container.get("ports").unique_by("name")),
        Check(|container| container.get("resizePolicy").unique_by("resourceName")),
        Check(probe_thresholds), Check(restart_rules),
    ]),
    ("core.v1.EnvFromSource", &[Check(|source| source.exactly_one_of(&["configMapRef", "secretRef"]))]),
    ("core.v1.EnvVar", &[Check(value_or_source)]),
    ("core.v1.EnvVarSource", &[Check(source)]),
    ("core.v1.ImageVolumeSource", &[Default(|volume| default_pull_policy(volume, "reference", "pullPolicy"))]),
    ("core.v1.Lifecycle", &[Check(stop_signal)]),
    ("core.v1.LifecycleHandler", &[Check(|hook| hook.exactly_one_of(&["exec", "httpGet", "sleep", "tcpSocket"]))]),
    ("core.v1.PodSpec", &[Check(init_containers), Check(own_restart_policies), Check(sleep_fits_grace_period), Check(resizes_need_restarts)]),
    ("core.v1.Probe", &[Check(|probe| probe.exactly_one_of(&["exec", "grpc", "httpGet", "tcpSocket"]))]),
    ("core.v1.ResourceFieldSelector", &[Check(resource_field)]),
];

/// An image with no tag and no digest is `latest` too. A name that cannot be parsed has no tag.
fn default_pull_policy(owner: &mut Value, image_key: &str, policy_key: &str) {
    let image = text(&owner[image_key]);
    let (name, digest) = image.split_once('@').unwrap_or((image, ""));
    let tag = name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
    let is_latest = match tag {
        Some((repository, tag)) => tag == "latest" && is_repository(repository),
        None => digest.is_empty() && is_repository(name),
    };
    fill(
        owner,
        policy_key,
        if is_latest { "Always" } else { "IfNotPresent" },
    );
}

fn is_repository(name: &str) -> bool {
    let path = name.split_once('/').map_or(name, |(_, path)| path);
    let is_allowed =
        |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'_' | b'-' | b'/');
    !path.is_empty() && path.bytes().all(is_allowed)
}

fn value_or_source(variable: Field<'_>) {
    variable.at_most_one_of(&["value", "valueFrom"]);
}

fn source(source: Field<'_>) {
    source.exactly_one_of(&[
        "configMapKeyRef",
        "fieldRef",
        "fileKeyRef",
        "resourceFieldRef",
        "secretKeyRef",
    ]);
    let fields = [
        "metadata.name",
        "metadata.namespace",
        "metadata.uid",
        "spec.nodeName",
        "spec.serviceAccountName",
        "status.hostIP",
        "status.hostIPs",
        "status.podIP",
        "status.podIPs",
    ];
    let path = source.at("fieldRef.fieldPath");
    // An old name of `spec.nodeName`.
    if !path.is("spec.host") {
        check_field_path(path, &fields);
    }
}

/// One of the `allowed` fields of the pod, or one of its labels or annotations.
pub(super) fn check_field_path(path: Field<'_>, allowed: &[&str]) {
    let subscript = path
        .text()
        .strip_suffix("']")
        .and_then(|rest| rest.split_once("['"));
    let (key, format) = match subscript {
        Some(("metadata.labels", key)) => (key, TextFormat::QualifiedName),
        Some(("metadata.annotations", key)) => (key, TextFormat::AnnotationKey),
        _ => return path.one_of(allowed),
    };
    if !accepts_text(format, key, path.kubernetes()) {
        path.must(Cause::Format, format_args!("have in its brackets {format}"));
    }
}

fn resource_field(selector: Field<'_>) {
    let resource = selector.get("resource");
    let (bound, name) = resource.text().split_once('.').unwrap_or_default();
    if !(matches!(bound, "limits" | "requests") && name.starts_with("hugepages-")) {
        resource.one_of(&[
            "limits.cpu",
            "limits.ephemeral-storage",
            "limits.memory",
            "requests.cpu",
            "requests.ephemeral-storage",
            "requests.memory",
        ]);
    }
    let units: &[&str] = match name {
        "cpu" => &["1m", "1"],
        _ => &[
            "1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei",
        ],
    };
    // The server compares its own spelling, in which 1000 is `1k` but 1024 is not `1Ki`.
    let divisor = selector.get("divisor");
    let is_same = |unit: &&str| {
        let is_same_base = unit.ends_with('i') == divisor.text().ends_with('i');
        Quantity::parse(unit) == divisor.quantity() && (is_same_base || divisor.is_update())
    };
    if divisor.quantity().is_some_and(|amount| amount.sign() != 0) && !units.iter().any(is_same) {
        divisor.one_of(units);
    }
}

fn probe_thresholds(container: Field<'_>) {
    for key in ["livenessProbe", "startupProbe"] {
        let threshold = container.get(key).get("successThreshold");
        if threshold.int() > Some(1) {
            threshold.must(Cause::Bounds, "be 1, except in a readiness probe");
        }
    }
    let grace_period = container.at("readinessProbe.terminationGracePeriodSeconds");
    grace_period.forbid("in a readiness probe");
}

/// It is no plain gated field, since the server also drops a lifecycle that has nothing else.
fn stop_signal(lifecycle: Field<'_>) {
    let signal = lifecycle.get("stopSignal");
    if signal.is_set() {
        signal.report(
            Level::Warning,
            Cause::FeatureGate,
            gate_warning("ContainerStopSignals"),
            None,
        );
    }
}

fn restart_rules(container: Field<'_>) {
    if container.has("restartPolicyRules") {
        container
            .get("restartPolicy")
            .require("with `restartPolicyRules`");
    }
}

fn is_sidecar(init_container: Field<'_>) -> bool {
    init_container.get("restartPolicy").is("Always")
}

fn init_containers(spec: Field<'_>) {
    for container in spec
        .get("initContainers")
        .items()
        .filter(|one| !is_sidecar(*one))
    {
        let when = "in an init container, unless its `restartPolicy` is `Always`";
        let lifecycle = container.get("lifecycle");
        if !lifecycle.entries().map(|(key, _)| key).eq(["stopSignal"]) {
            lifecycle.forbid(when);
        }
        for key in ["livenessProbe", "readinessProbe", "startupProbe"] {
            container.get(key).forbid(when);
        }
        for policy in container.get("resizePolicy").items() {
            let restart = policy.get("restartPolicy");
            if restart.is("RestartContainer") && spec.since(KubernetesVersion::V1_36) {
                restart.refuse(format!("cannot be `RestartContainer` {when}"));
            }
        }
    }
}

/// Before 1.35 only a sidecar has a policy of its own. 1.33 refuses any other, and 1.34 drops it.
fn own_restart_policies(spec: Field<'_>) {
    if spec.kubernetes() == KubernetesVersion::V1_35 {
        for sidecar in spec
            .get("initContainers")
            .items()
            .filter(|one| is_sidecar(*one))
        {
            sidecar
                .get("restartPolicyRules")
                .forbid("in a sidecar before Kubernetes 1.36");
        }
    }
    if spec.since(KubernetesVersion::V1_35) {
        return;
    }
    let init_containers = spec
        .get("initContainers")
        .items()
        .filter(|one| !is_sidecar(*one));
    for container in spec.get("containers").items().chain(init_containers) {
        let policy = container.get("restartPolicy");
        if !spec.since(KubernetesVersion::V1_34) {
            policy.forbid("except as `Always` in an init container");
        } else if policy.is_set() {
            policy.report(
                Level::Warning,
                Cause::FeatureGate,
                gate_warning("ContainerRestartRules"),
                None,
            );
        }
    }
}

fn sleep_fits_grace_period(spec: Field<'_>) {
    for container in containers(spec) {
        for hook in ["lifecycle.postStart.sleep", "lifecycle.preStop.sleep"] {
            let sleep = container.at(hook);
            let seconds = sleep.get("seconds");
            if sleep.is_set()
                && seconds.int().or(Some(0)) > spec.get("terminationGracePeriodSeconds").int()
            {
                seconds.must(
                    Cause::Rule,
                    "be at most the pod's `terminationGracePeriodSeconds`",
                );
            }
        }
    }
}

fn resizes_need_restarts(spec: Field<'_>) {
    if !spec.get("restartPolicy").is("Never") {
        return;
    }
    for policy in containers(spec).flat_map(|container| container.get("resizePolicy").items()) {
        let restart = policy.get("restartPolicy");
        if restart.is("RestartContainer") {
            restart.refuse("must be `NotRequired` when the pod's `restartPolicy` is `Never`");
        }
    }
}
