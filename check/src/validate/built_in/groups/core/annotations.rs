//! The annotations of pods that the server reads.

use std::collections::HashMap;

use crdsmith_schema_model::{KubernetesVersion, TextFormat};
use serde_json::{Map, Value};

use super::pod::containers;
use crate::validate::Cause;
use crate::validate::built_in::field::Field;
use crate::validate::built_in::formats::accepts_text;
use crate::validate::built_in::review::Review;
use crate::validate::built_in::rule::Rule::Check;
use crate::validate::built_in::rule::Rules;

pub(super) const RULES: Rules = &[
    ("core.v1.Pod", &[Check(annotations), Check(profiles_agree)]),
    (
        "core.v1.PodTemplateSpec",
        &[Check(annotations), Check(profiles_agree)],
    ),
];

pub(super) const APP_ARMOR: &str = "container.apparmor.security.beta.kubernetes.io/";
pub(super) const MIRROR: &str = "kubernetes.io/config.mirror";
const CONTAINER_SECCOMP: &str = "container.seccomp.security.alpha.kubernetes.io/";
const POD_SECCOMP: &str = "seccomp.security.alpha.kubernetes.io/pod";

fn annotations(pod: Field<'_>) {
    let spec = pod.get("spec");
    for (key, value) in pod.at("metadata.annotations").entries() {
        if key == MIRROR {
            spec.get("nodeName").require("in a mirror pod");
            if pod.is_in("Pod") {
                spec.get("resourceClaims").forbid("in a mirror pod");
            }
        } else if key == "controller.kubernetes.io/pod-deletion-cost" {
            deletion_cost(value);
        } else if key == "scheduler.alpha.kubernetes.io/tolerations" {
            tolerations(value);
        } else if key == POD_SECCOMP || key.starts_with(CONTAINER_SECCOMP) {
            seccomp(value);
        } else if key.starts_with(APP_ARMOR) {
            app_armor(value);
        }
    }
}

fn deletion_cost(cost: Field<'_>) {
    let text = cost.text();
    if text.parse::<i32>().is_err() || (text != "0" && text.starts_with(['+', '0'])) {
        cost.must(
            Cause::Format,
            "be a 32-bit integer with no `+` or leading zero",
        );
    }
}

fn tolerations(annotation: Field<'_>) {
    if annotation.is("") {
        return;
    }
    let list = serde_json::from_str::<Option<Vec<Map<_, _>>>>(annotation.text());
    if !list.is_ok_and(|list| list.into_iter().flatten().all(is_toleration)) {
        annotation.must(Cause::Format, "be a list of valid tolerations in JSON");
    }
}

fn is_toleration(mut fields: Map<String, Value>) -> bool {
    fields.retain(|_, value| !value.is_null() && value != "");
    let value = Value::Object(fields);
    let review = Review::new(&value, KubernetesVersion::default());
    let toleration = Field::new(&value, &review);
    toleration
        .get("key")
        .check_format(TextFormat::QualifiedName);
    toleration.get("value").check_format(TextFormat::LabelValue);
    toleration.get("operator").one_of(&["Equal", "Exists"]);
    toleration
        .get("effect")
        .one_of(&["NoExecute", "NoSchedule", "PreferNoSchedule"]);
    super::scheduling::toleration(toleration);
    review.is_clean()
}

fn seccomp(profile: Field<'_>) {
    let is_valid = match profile.text().strip_prefix("localhost/") {
        Some(path) => accepts_text(TextFormat::RelativePath, path, profile.kubernetes()),
        None => matches!(
            profile.text(),
            "docker/default" | "runtime/default" | "unconfined"
        ),
    };
    if !is_valid {
        profile.must(
            Cause::Format,
            "be `runtime/default`, `unconfined` or `localhost/PATH`",
        );
    }
}

fn app_armor(profile: Field<'_>) {
    let text = profile.text();
    if !matches!(text, "" | "runtime/default" | "unconfined") && !text.starts_with("localhost/") {
        profile.must(
            Cause::Format,
            "be `runtime/default`, `unconfined` or `localhost/NAME`",
        );
    }
}

/// These annotations are older than the fields that say the same.
fn profiles_agree(pod: Field<'_>) {
    let (annotations, spec) = (pod.at("metadata.annotations"), pod.get("spec"));
    if !annotations.is_set() {
        return;
    }
    let by_name = containers(spec).map(|container| (container.get("name").text(), container));
    let by_name = HashMap::<_, _>::from_iter(by_name);
    let is_new = !pod.is_update() || !pod.is_in("Pod");
    for (key, annotation) in annotations.entries() {
        let profile = if key == POD_SECCOMP {
            spec.at("securityContext.seccompProfile")
        } else if let Some(name) = key.strip_prefix(CONTAINER_SECCOMP) {
            let Some(container) = by_name.get(name) else {
                continue;
            };
            container.at("securityContext.seccompProfile")
        } else if let Some(name) = key.strip_prefix(APP_ARMOR) {
            let Some(container) = by_name.get(name) else {
                annotation.refuse("does not end in the name of one of the pod's containers");
                continue;
            };
            app_armor_profile(*container, spec)
        } else {
            continue;
        };
        if is_new && profile.is_set() && !says_the_same(annotation.text(), profile) {
            annotation.refuse("must name the same profile as the `securityContext`");
        }
    }
}

/// A new Pod's containers take their profile from the annotation, but a template's do not.
fn app_armor_profile<'a>(container: Field<'a>, spec: Field<'a>) -> Field<'a> {
    let own = container.at("securityContext.appArmorProfile");
    if own.is_set() || spec.is_in("Pod") {
        own
    } else {
        spec.at("securityContext.appArmorProfile")
    }
}

fn says_the_same(annotation: &str, profile: Field<'_>) -> bool {
    match profile.get("type").text() {
        "Localhost" => {
            annotation.strip_prefix("localhost/") == Some(profile.get("localhostProfile").text())
        }
        "RuntimeDefault" => matches!(annotation, "docker/default" | "runtime/default"),
        _ => annotation == "unconfined",
    }
}
