//! The requests and limits of containers and of pods.

use std::collections::HashSet;

use crdsmith_cel::{Format, Quantity};
use crdsmith_schema_model::json::{entries, items};
use serde_json::Value;

use super::pod::containers;
use crate::validate::built_in::edit::{fill, mapping};
use crate::validate::built_in::field::{Field, refuse_repeats};
use crate::validate::built_in::rule::Rule::Check;
use crate::validate::built_in::rule::Rules;
use crate::validate::wording::did_you_mean;
use crate::validate::{Cause, Level};

#[rustfmt::skip]
pub(super) const RULES: Rules = &[
    ("core.v1.Container", &[Check(|container| huge_pages_need_more(both(container.get("resources"))))]),
    ("core.v1.PodSpec", &[Check(|spec| overhead(spec.get("overhead"))), Check(claims_exist), Check(pod_resources)]),
    ("core.v1.ResourceRequirements", &[Check(names), Check(amounts), Check(requests_fit_limits)]),
];

const STANDARD: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];
const BOUNDS: [&str; 2] = ["limits", "requests"];

pub(super) fn is_huge_pages(name: &str) -> bool {
    name.starts_with("hugepages-")
}

fn is_cpu_or_memory(name: &str) -> bool {
    matches!(name, "cpu" | "memory")
}

fn is_native(name: &str) -> bool {
    !name.contains('/') || name.contains("kubernetes.io/")
}

/// Its name must also serve in a quota, with `requests.` before it.
pub(in super::super) fn is_extended_resource(name: &str) -> bool {
    !is_native(name)
        && !name.starts_with("requests.")
        && Format::QualifiedName.accepts(&format!("requests.{name}"))
}

/// Whether a request for it may be below its limit.
pub(super) fn can_overcommit(name: &str) -> bool {
    is_native(name) && !is_huge_pages(name)
}

/// `field` stands under the name, or holds it.
pub(in super::super) fn container_resource_name(name: &str, field: Field<'_>) {
    let is_own = is_huge_pages(name) || name.contains("kubernetes.io/");
    let is_valid = STANDARD.contains(&name)
        || (is_own && Format::QualifiedName.accepts(name))
        || is_extended_resource(name);
    if !is_valid {
        refuse_name(name, field, &STANDARD);
    }
}

pub(super) fn refuse_name(name: &str, field: Field<'_>, standard: &[&str]) {
    let message = "is neither a standard resource nor one with a domain, as in `example.com/gpu`";
    let mut help = None;
    if field.shows_values() {
        help = did_you_mean(name, standard.iter().copied());
    }
    field.report(Level::Error, Cause::Format, message.to_owned(), help);
}

pub(super) fn check_whole(amount: Field<'_>) {
    if amount
        .quantity()
        .is_some_and(|amount| amount.millis() % 1000 != 0)
    {
        amount.must(Cause::Bounds, "be a whole number");
    }
}

fn both<'a>(resources: Field<'a>) -> impl Iterator<Item = (&'a str, Field<'a>)> + Clone {
    BOUNDS
        .into_iter()
        .flat_map(move |bound| resources.get(bound).entries())
}

fn names(resources: Field<'_>) {
    for (name, amount) in both(resources) {
        container_resource_name(name, amount);
    }
}

fn huge_pages_need_more<'a>(mut amounts: impl Iterator<Item = (&'a str, Field<'a>)> + Clone) {
    if let Some((_, pages)) = amounts.clone().find(|(name, _)| is_huge_pages(name))
        && !amounts.any(|(name, _)| is_cpu_or_memory(name))
    {
        pages.refuse("needs `cpu` or `memory` beside it");
    }
}

fn amounts(resources: Field<'_>) {
    for (name, amount) in both(resources) {
        check_amount(name, amount);
    }
}

fn check_amount(name: &str, amount: Field<'_>) {
    if let Some(size) = name.strip_prefix("hugepages-") {
        let size = Quantity::parse(size).map_or(0, Quantity::millis);
        let bytes = (millis(amount) + 999) / 1000;
        if size <= 0 || size % 1000 != 0 || bytes % (size / 1000) != 0 {
            amount.must(Cause::Bounds, "be a multiple of the page size in its name");
        }
    } else if !is_native(name) {
        check_whole(amount);
    }
}

fn requests_fit_limits(resources: Field<'_>) {
    for (name, request) in resources.get("requests").entries() {
        let limit = resources.get("limits").get(name);
        if !can_overcommit(name) && !limit.is_set() {
            request.refuse("needs an equal limit, since it cannot be overcommitted");
        }
        if !limit.is_known() || !request.is_known() {
            continue;
        }
        let Some((asked, most)) = request.quantity().zip(limit.quantity()) else {
            continue;
        };
        if asked.millis() > most.millis() {
            request.must(Cause::Rule, "be at most its limit");
        } else if asked.millis() < most.millis() && !can_overcommit(name) {
            request.must(
                Cause::Rule,
                "equal its limit, since it cannot be overcommitted",
            );
        }
    }
}

/// A pod's container requests what it is limited to, unless it says otherwise.
pub(super) fn default_requests(resources: &mut Value) {
    if let Some(limits) = resources.get("limits").cloned()
        && let Some(requests) = mapping(resources, "requests")
    {
        for (name, limit) in entries(&limits) {
            fill(requests, name, limit.clone());
        }
    }
}

/// A pod's limit on huge pages is that of its containers, unless it says otherwise.
pub(super) fn default_pod_limits(spec: &mut Value) {
    let containers = items(&spec["containers"])
        .iter()
        .chain(items(&spec["initContainers"]));
    let limits = containers.flat_map(|container| entries(&container["resources"]["limits"]));
    let pages = limits
        .map(|(name, _)| name)
        .filter(|name| is_huge_pages(name));
    let pages = Vec::from_iter(pages.cloned());
    let Some(resources) = spec.get_mut("resources") else {
        return;
    };
    for name in pages {
        if let Some(request) = resources["requests"].get(&name).cloned()
            && let Some(limits) = mapping(resources, "limits")
        {
            fill(limits, &name, request);
        }
    }
}

/// The server holds an overhead to the rules for limits.
pub(in super::super) fn overhead(overhead: Field<'_>) {
    huge_pages_need_more(overhead.entries());
    for (name, amount) in overhead.entries() {
        container_resource_name(name, amount);
        check_amount(name, amount);
    }
}

fn claims_exist(spec: Field<'_>) {
    let declared = spec.get("resourceClaims").names();
    let known: HashSet<_> = declared.clone().collect();
    for container in containers(spec) {
        let claims = container.at("resources.claims");
        for name in claims.items().map(|claim| claim.get("name")) {
            if name.is_set() && !known.contains(name.text()) {
                name.must_be_among(
                    Cause::Rule,
                    "name one of the pod's `resourceClaims`",
                    declared.clone(),
                );
            }
        }
        check_claims_differ(claims);
    }
}

/// A claim without a request stands for all of its requests.
fn check_claims_differ(claims: Field<'_>) {
    let whole = claims.items().filter(|claim| !claim.has("request"));
    let whole: HashSet<_> = whole.map(|claim| claim.get("name").text()).collect();
    let identities = claims.items().map(|claim| {
        let name = claim.get("name").text();
        let request = if whole.contains(name) {
            ""
        } else {
            claim.get("request").text()
        };
        ((name, request), claim)
    });
    refuse_repeats(identities, "name and request");
}

fn pod_resources(spec: Field<'_>) {
    let resources = spec.get("resources");
    if !resources.is_set() {
        return;
    }
    resources.get("claims").forbid("for a whole pod");
    // By default a Pod requests what its containers do. A template gets no such default.
    let mut requests =
        containers(spec).flat_map(|container| container.at("resources.requests").entries());
    if !(spec.is_in("Pod") && requests.any(|(name, _)| is_cpu_or_memory(name))) {
        huge_pages_need_more(both(resources));
    }
    for (name, amount) in both(resources) {
        if !is_cpu_or_memory(name) && !is_huge_pages(name) {
            amount.refuse("cannot be set for a whole pod; only CPU, memory and huge pages can");
        }
    }
    for (name, request) in resources.get("requests").entries().take(MAX_POD_RESOURCES) {
        if millis(request) < needed(spec, "requests", name) {
            request.must(
                Cause::Rule,
                "be at least what the containers request together",
            );
        }
    }
    for (name, limit) in resources.get("limits").entries().take(MAX_POD_RESOURCES) {
        let own = |container: Field<'_>| millis(container.at("resources.limits").get(name));
        let largest = spec.get("containers").items().map(own).max();
        if Some(millis(limit)) < largest {
            limit.must(Cause::Rule, "be at least each container's limit");
        } else if is_huge_pages(name) && millis(limit) < needed(spec, "limits", name) {
            limit.must(Cause::Rule, "be at least the containers' limits together");
        } else if spec.is_in("Pod") && millis(limit) < needed(spec, "requests", name) {
            limit.must(
                Cause::Rule,
                "be at least what the containers request together",
            );
        }
    }
}

/// Far more than there are sizes of pages. Each resource takes a pass over the containers.
const MAX_POD_RESOURCES: usize = 64;

fn millis(amount: Field<'_>) -> i128 {
    amount.quantity().map_or(0, Quantity::millis)
}

/// The most that the pod needs at any time. Sidecars keep running beside all that start after them.
fn needed(spec: Field<'_>, bound: &str, name: &str) -> i128 {
    let own = |container: Field<'_>| millis(container.get("resources").get(bound).get(name));
    let (mut sidecars, mut peak) = (0_i128, 0);
    for container in spec.get("initContainers").items() {
        let running = sidecars.saturating_add(own(container));
        peak = peak.max(running);
        if container.get("restartPolicy").is("Always") {
            sidecars = running;
        }
    }
    let running = spec.get("containers").items().map(own);
    peak.max(running.fold(sidecars, i128::saturating_add))
}
