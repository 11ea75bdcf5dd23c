//! ResourceQuotas and LimitRanges.

use std::collections::BTreeSet;

use crdsmith_cel::Format;
use crdsmith_schema_model::json::entries;
use serde_json::Value;

use super::resources::{
    can_overcommit, check_whole, container_resource_name, is_extended_resource, is_huge_pages,
    refuse_name,
};
use crate::validate::Cause;
use crate::validate::built_in::edit::{fill, mapping};
use crate::validate::built_in::field::Field;
use crate::validate::built_in::groups::meta::operator_and_values;
use crate::validate::built_in::rule::Rule::{Check, Default, Update};
use crate::validate::built_in::rule::Rules;

#[rustfmt::skip]
pub(super) const RULES: Rules = &[
    ("core.v1.LimitRangeItem", &[Default(default_container_limits), Check(limit_type), Check(limited_names), Check(limits_are_ordered)]),
    ("core.v1.LimitRangeSpec", &[Check(|spec| spec.get("limits").unique_by("type"))]),
    ("core.v1.ResourceQuotaSpec", &[Check(hard_limits), Check(scopes), Update(scopes_stay)]),
    ("core.v1.ScopedResourceSelectorRequirement", &[Check(operator_and_values), Check(scope_operator)]),
];

/// What a quota with a scope for pods can count.
#[rustfmt::skip]
const COMPUTE: &[&str] = &["cpu", "limits.cpu", "limits.memory", "memory", "pods", "requests.cpu", "requests.memory"];
const AMOUNTS: &[&str] = &[
    "ephemeral-storage",
    "limits.ephemeral-storage",
    "requests.ephemeral-storage",
    "requests.storage",
];
#[rustfmt::skip]
const COUNTS: &[&str] = &[
    "configmaps", "persistentvolumeclaims", "pods", "replicationcontrollers", "resourcequotas", "secrets", "services",
    "services.loadbalancers", "services.nodeports",
];

fn is_standard(name: &str) -> bool {
    [COMPUTE, AMOUNTS, COUNTS]
        .iter()
        .any(|names| names.contains(&name))
        || is_huge_pages(name.strip_prefix("requests.").unwrap_or(name))
}

fn check_name(name: &str, amount: Field<'_>, also: &str) {
    if !Format::QualifiedName.accepts(name)
        || !(name.contains('/') || is_standard(name) || name == also)
    {
        refuse_name(name, amount, &[COMPUTE, AMOUNTS, COUNTS].concat());
    }
}

fn hard_limits(spec: Field<'_>) {
    for (name, amount) in spec.get("hard").entries() {
        check_name(name, amount, "");
        if COUNTS.contains(&name) || is_extended_resource(name) {
            check_whole(amount);
        }
    }
}

fn scopes(spec: Field<'_>) {
    let selected = spec.at("scopeSelector.matchExpressions").items();
    let selected = selected.map(|requirement| requirement.get("scopeName"));
    check_scopes(spec, spec.get("scopes").items());
    check_scopes(spec, selected);
}

fn check_scopes<'a>(spec: Field<'a>, scopes: impl Iterator<Item = Field<'a>>) {
    let limited = spec.get("hard").entries().map(|(name, _)| name);
    let standard = Vec::from_iter(limited.filter(|name| is_standard(name)));
    let mut earlier = BTreeSet::new();
    for scope in scopes {
        let name = scope.text();
        let countable = match name {
            "BestEffort" => &["pods"],
            "VolumeAttributesClass" => &["persistentvolumeclaims", "requests.storage"][..],
            _ => COMPUTE,
        };
        if !standard.iter().all(|name| countable.contains(name)) {
            scope.refuse(format!(
                "allows only these in `hard`: {}",
                countable.join(", ")
            ));
        }
        let opposite = name
            .strip_prefix("Not")
            .map_or(format!("Not{name}"), str::to_owned);
        if earlier.contains(opposite.as_str()) {
            scope.refuse("contradicts an earlier scope");
        }
        earlier.insert(name);
    }
}

fn scope_operator(requirement: Field<'_>) {
    if !matches!(
        requirement.get("scopeName").text(),
        "PriorityClass" | "VolumeAttributesClass"
    ) {
        requirement.get("operator").one_of(&["Exists"]);
    }
}

fn scopes_stay(spec: Field<'_>, old: Field<'_>) {
    fn names(spec: Field<'_>) -> BTreeSet<&str> {
        spec.get("scopes").items().map(Field::text).collect()
    }
    if names(spec) != names(old) {
        spec.get("scopes").keep(old.get("scopes"));
    }
}

fn default_container_limits(item: &mut Value) {
    if item["type"] != "Container" {
        return;
    }
    for (from, to) in [
        ("max", "default"),
        ("default", "defaultRequest"),
        ("min", "defaultRequest"),
    ] {
        if let Some(source) = item.get(from).cloned()
            && let Some(target) = mapping(item, to)
        {
            for (name, amount) in entries(&source) {
                fill(target, name, amount.clone());
            }
        }
    }
}

fn limit_type(item: Field<'_>) {
    let limit_type = item.get("type");
    if !limit_type.text().contains('/') {
        limit_type.one_of(&["Container", "PersistentVolumeClaim", "Pod"]);
    }
    if limit_type.is("Pod") {
        for key in ["default", "defaultRequest"] {
            item.get(key).forbid("when `type` is `Pod`");
        }
    }
    let bounds_storage = item.at("min.storage").is_set() || item.at("max.storage").is_set();
    if limit_type.is("PersistentVolumeClaim") && !bounds_storage {
        item.refuse("must have `min.storage` or `max.storage` for claims");
    }
}

/// From the least to the most.
const ORDER: [&str; 4] = ["min", "defaultRequest", "default", "max"];

fn limited_names(item: Field<'_>) {
    let is_compute = matches!(item.get("type").text(), "Container" | "Pod");
    for key in ORDER.into_iter().chain(["maxLimitRequestRatio"]) {
        for (name, amount) in item.get(key).entries() {
            if is_compute {
                container_resource_name(name, amount);
            } else {
                check_name(name, amount, "storage");
            }
        }
    }
}

fn limits_are_ordered(item: Field<'_>) {
    let millis = |key, name| Some(item.get(key).get(name).quantity()?.millis());
    for (index, lower) in ORDER.into_iter().enumerate() {
        for (name, amount) in item.get(lower).entries() {
            let mut higher = ORDER[index + 1..].iter();
            let exceeded = higher
                .find(|key| millis(key, name).is_some_and(|most| millis(lower, name) > Some(most)));
            if let Some(key) = exceeded {
                amount.must(Cause::Rule, format_args!("be at most its `{key}`"));
            }
        }
    }
    for (name, request) in item.get("defaultRequest").entries() {
        let limit = millis("default", name);
        if !can_overcommit(name) && limit.is_some() && limit != millis("defaultRequest", name) {
            request.must(
                Cause::Rule,
                "equal its `default`, since it cannot be overcommitted",
            );
        }
    }
    for (name, field) in item.get("maxLimitRequestRatio").entries() {
        let Some(ratio) = millis("maxLimitRequestRatio", name) else {
            continue;
        };
        let span = millis("max", name).zip(millis("min", name));
        if ratio < 1000 {
            field.must(Cause::Bounds, "be at least 1");
        } else if span.is_some_and(|(max, min)| ratio as f64 / 1000.0 > max as f64 / min as f64) {
            field.must(Cause::Rule, "be at most `max` divided by `min`");
        }
    }
}
