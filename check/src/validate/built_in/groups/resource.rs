//! DeviceClasses, and the claims for their devices.

use std::collections::HashSet;

use crdsmith_schema_model::{KubernetesVersion, TextFormat};
use serde_json::Value;

use super::core::is_extended_resource;
use super::meta::claim_template_metadata;
use crate::validate::Cause;
use crate::validate::built_in::edit::fill;
use crate::validate::built_in::expressions::check_device_selector;
use crate::validate::built_in::field::Field;
use crate::validate::built_in::formats;
use crate::validate::built_in::rule::Rule::{Check, Default};
use crate::validate::built_in::rule::Rules;

#[rustfmt::skip]
pub(super) const RULES: Rules = &[
    ("resource.v1.CELDeviceSelector", &[Check(check_device_selector)]),
    ("resource.v1.DeviceClaim", &[Check(|claim| claim.get("requests").unique_by("name")), Check(named_requests_exist)]),
    ("resource.v1.DeviceClassSpec", &[Check(extended_resource)]),
    ("resource.v1.DeviceConstraint", &[Check(constraint)]),
    ("resource.v1.DeviceRequest", &[Check(request)]),
    ("resource.v1.DeviceSubRequest", &[Default(default_count), Check(count)]),
    ("resource.v1.DeviceToleration", &[Check(toleration)]),
    ("resource.v1.ExactDeviceRequest", &[Default(default_count), Check(count)]),
    ("resource.v1.OpaqueDeviceConfiguration", &[Check(parameters)]),
    ("resource.v1.ResourceClaimTemplateSpec", &[Check(claim_template_metadata)]),
];

fn request(request: Field<'_>) {
    request.exactly_one_of(&["exactly", "firstAvailable"]);
    request.get("firstAvailable").unique_by("name");
}

fn default_count(request: &mut Value) {
    if request["allocationMode"] == "ExactCount" {
        fill(request, "count", 1);
    }
}

fn count(request: Field<'_>) {
    if request.get("allocationMode").is("All") {
        request
            .get("count")
            .forbid("when `allocationMode` is `All`");
    }
}

fn toleration(toleration: Field<'_>) {
    if toleration.get("operator").is("Exists") {
        toleration
            .get("value")
            .forbid("when the operator is `Exists`");
    }
}

fn named_requests_exist(claim: Field<'_>) {
    let mut names = HashSet::new();
    for request in claim.get("requests").items() {
        let name = request.get("name").text();
        names.insert((name, None));
        names.extend(
            request
                .get("firstAvailable")
                .names()
                .map(|sub| (name, Some(sub))),
        );
    }
    let users = claim
        .get("config")
        .items()
        .chain(claim.get("constraints").items());
    for name in users.flat_map(|user| user.get("requests").items()) {
        let wanted = match name.text().split_once('/') {
            Some((request, sub)) => (request, Some(sub)),
            None => (name.text(), None),
        };
        if !names.contains(&wanted) {
            name.must(
                Cause::Rule,
                "name one of the claim's requests, or `request/subrequest`",
            );
        }
    }
}

fn constraint(constraint: Field<'_>) {
    let keys = ["matchAttribute", "distinctAttribute"];
    constraint.at_least_one_of(&keys);
    for attribute in keys.map(|key| constraint.get(key)) {
        if attribute.is_set() && !is_attribute(attribute) {
            let demand = "be a domain and an identifier, such as `example.com/model`";
            attribute.must(Cause::Format, demand);
        }
        // Older releases look only at the first.
        if attribute.is_set() && !constraint.since(KubernetesVersion::V1_37) {
            break;
        }
    }
}

fn is_attribute(field: Field<'_>) -> bool {
    let (domain, name) = field.text().split_once('/').unwrap_or_default();
    let is_domain = formats::accepts_text(TextFormat::DriverName, domain, field.kubernetes())
        && (formats::is_subdomain(domain) || !field.since(KubernetesVersion::V1_37));
    // The server does not look at a name with more slashes.
    name.contains('/') || (is_domain && name.len() <= 32 && formats::is_identifier(name))
}

fn extended_resource(spec: Field<'_>) {
    let name = spec.get("extendedResourceName");
    if name.is_set() && !is_extended_resource(name.text()) {
        name.must(
            Cause::Format,
            "be an extended resource, such as `example.com/gpu`",
        );
    }
}

fn parameters(configuration: Field<'_>) {
    const MAX_BYTES: usize = 10 << 10;
    let parameters = configuration.get("parameters");
    let value = parameters.value();
    if parameters.is_set() && (!value.is_object() || value.to_string().len() > MAX_BYTES) {
        parameters.refuse(format!(
            "must be a mapping of at most {MAX_BYTES} bytes as JSON"
        ));
    }
}
