//! Where a pod may run: affinity, tolerations and spread.

use std::collections::HashSet;

use crdsmith_schema_model::{KubernetesVersion, TextFormat};

use crate::validate::built_in::field::Field;
use crate::validate::built_in::groups::meta::operator_and_values;
use crate::validate::built_in::rule::Rule::Check;
use crate::validate::built_in::rule::Rules;

#[rustfmt::skip]
pub(super) const RULES: Rules = &[
    ("core.v1.NodeSelector", &[Check(required_values)]),
    ("core.v1.NodeSelectorRequirement", &[Check(operator_and_values)]),
    ("core.v1.NodeSelectorTerm", &[Check(node_fields)]),
    ("core.v1.PodAffinityTerm", &[Check(affinity_label_keys)]),
    ("core.v1.Toleration", &[Check(toleration)]),
    ("core.v1.TopologySpreadConstraint", &[Check(min_domains), Check(spread_label_keys)]),
];

/// The server does not ask this of a preferred term.
fn required_values(selector: Field<'_>) {
    for term in selector.get("nodeSelectorTerms").items() {
        for requirement in term.get("matchExpressions").items() {
            for value in requirement.get("values").items() {
                value.check_format(TextFormat::LabelValue);
            }
        }
    }
}

fn node_fields(term: Field<'_>) {
    for requirement in term.get("matchFields").items() {
        requirement.get("key").one_of(&["metadata.name"]);
        requirement.get("operator").one_of(&["In", "NotIn"]);
        let values = requirement.get("values");
        if values.items().len() > 1 {
            values.refuse("must have one item in `matchFields`");
        }
        for value in values.items() {
            value.check_format(TextFormat::DnsSubdomain);
        }
    }
}

fn affinity_label_keys(term: Field<'_>) {
    let [matching, mismatching] = ["matchLabelKeys", "mismatchLabelKeys"].map(|key| term.get(key));
    if !term.has("labelSelector") {
        matching.forbid("without `labelSelector`");
        mismatching.forbid("without `labelSelector`");
    }
    let mismatching: HashSet<_> = mismatching.items().map(Field::text).collect();
    for key in matching.items() {
        if mismatching.contains(key.text()) {
            key.refuse("is also in `mismatchLabelKeys`");
        }
    }
    check_keys_are_not_selected(term, true);
}

fn spread_label_keys(constraint: Field<'_>) {
    if !constraint.has("labelSelector") {
        constraint
            .get("matchLabelKeys")
            .forbid("without `labelSelector`");
    }
    check_keys_are_not_selected(constraint, constraint.since(KubernetesVersion::V1_34));
}

/// Where the server merges these keys into the selector of a new pod, it looks only for a key that
/// the selector then has twice.
fn check_keys_are_not_selected(owner: Field<'_>, is_merged: bool) {
    let keys = owner.get("matchLabelKeys");
    if !keys.is_set() {
        return;
    }
    let selector = owner.get("labelSelector");
    let mut once: HashSet<_> = selector
        .get("matchLabels")
        .entries()
        .map(|(key, _)| key)
        .collect();
    let mut twice = HashSet::new();
    for requirement in selector.get("matchExpressions").items() {
        let key = requirement.get("key").text();
        if !once.insert(key) {
            twice.insert(key);
        }
    }
    if is_merged && owner.is_in("Pod") && !owner.is_update() {
        let labels = owner.root().at("metadata.labels");
        for key in keys.items().map(Field::text) {
            if labels.has(key) && !once.insert(key) {
                twice.insert(key);
            }
        }
    }
    let selected = if is_merged { twice } else { once };
    for key in keys.items().filter(|key| selected.contains(key.text())) {
        key.refuse("is also in `labelSelector`, or is listed twice");
    }
}

fn min_domains(constraint: Field<'_>) {
    if !constraint.get("whenUnsatisfiable").is("DoNotSchedule") {
        let domains = constraint.get("minDomains");
        domains.forbid("unless `whenUnsatisfiable` is `DoNotSchedule`");
    }
}

pub(super) fn toleration(toleration: Field<'_>) {
    if toleration.has("tolerationSeconds") && !toleration.get("effect").is("NoExecute") {
        toleration
            .get("effect")
            .refuse("must be `NoExecute` with `tolerationSeconds`");
    }
    if toleration.get("operator").is("Exists") {
        toleration
            .get("value")
            .forbid("when the operator is `Exists`");
    } else {
        toleration
            .get("key")
            .require("unless the operator is `Exists`");
    }
}

/// All of it but `tolerationSeconds`.
pub(in super::super) fn toleration_identity(toleration: Field<'_>) -> [&str; 4] {
    ["key", "operator", "value", "effect"].map(|key| toleration.get(key).text())
}
