//! How a CRD's objects are converted between its versions.

use std::collections::HashSet;

use crdsmith_cel::Format;
use crdsmith_schema_model::json::{items, text};
use serde_json::Value;

use super::definition::Definition;
use super::demands::{label, one_of, refuse};
use crate::validate::formats::{go_bytes, is_webhook_path};
use crate::validate::{Cause, Findings, Location};

const REVIEW_VERSIONS: &str = "conversionReviewVersions";

pub(super) fn check(new: &Definition<'_>, old: Option<&Definition<'_>>, findings: &mut Findings) {
    let (conversion, spec) = (&new.spec["conversion"], Location::ROOT.key("spec"));
    if conversion.is_null() {
        return;
    }
    let at = spec.key("conversion");
    one_of(
        &conversion["strategy"],
        &["None", "Webhook"],
        at.key("strategy"),
        findings,
    );
    let (webhook, at) = (&conversion["webhook"], at.key("webhook"));
    let (client, versions) = (&webhook["clientConfig"], items(&webhook[REVIEW_VERSIONS]));
    if conversion["strategy"] != "Webhook" {
        if !client.is_null() || !versions.is_empty() {
            refuse(findings, at, "needs `strategy: Webhook`");
        }
        return;
    }
    if new.spec["preserveUnknownFields"] == true {
        refuse(
            findings,
            at,
            "cannot be used with `preserveUnknownFields: true`",
        );
    }
    if versions.is_empty() {
        findings.missing(at.key(REVIEW_VERSIONS));
    }
    let mut seen = HashSet::new();
    for (index, version) in versions.iter().map(text).enumerate() {
        label(version, at.key(REVIEW_VERSIONS).index(index), findings);
        if !seen.insert(version) {
            refuse(
                findings,
                at.key(REVIEW_VERSIONS).index(index),
                "is listed twice",
            );
        }
    }

    let at = at.key("clientConfig");
    check_client(client, at, findings);
    // A new CRD may hold a placeholder, which a controller replaces.
    if old.is_some_and(|old| old.is_established() && has_usable_bundle(old))
        && !has_usable_bundle(new)
    {
        let finding = refuse(
            findings,
            at.key("caBundle"),
            "must hold a certificate in PEM",
        );
        finding.set_help("leave it out if a controller fills it in");
    }
}

pub(super) fn check_review_versions(crd: &Definition<'_>, findings: &mut Findings) {
    let versions = items(&crd.spec["conversion"]["webhook"][REVIEW_VERSIONS]);
    if !versions.is_empty()
        && !versions
            .iter()
            .any(|name| name == "v1" || name == "v1beta1")
    {
        let spec = Location::ROOT.key("spec");
        let message = "must include `v1` or `v1beta1`";
        refuse(
            findings,
            spec.key("conversion").key("webhook").key(REVIEW_VERSIONS),
            message,
        );
    }
}

/// Of a certificate this reads only the outer frame.
fn has_usable_bundle(crd: &Definition<'_>) -> bool {
    let encoded = text(&crd.spec["conversion"]["webhook"]["clientConfig"]["caBundle"]);
    let bundle = go_bytes(encoded);
    let blocks = pem::parse_many(&bundle).unwrap_or_default();
    let is_certificate = |block: &pem::Pem| match block.contents() {
        [0x30, 0x82, high, low, rest @ ..] => {
            usize::from(u16::from_be_bytes([*high, *low])) == rest.len()
        }
        [0x30, 0x81, length, rest @ ..] => usize::from(*length) == rest.len(),
        _ => false,
    };
    bundle.is_empty()
        || blocks
            .iter()
            .any(|block| block.tag() == "CERTIFICATE" && is_certificate(block))
}

fn check_client(client: &Value, at: Location<'_>, findings: &mut Findings) {
    match (client["url"].as_str(), &client["service"]) {
        (Some(url), Value::Null) => {
            for problem in Format::WebhookUrl.problems(url) {
                refuse(findings, at.key("url"), problem);
            }
        }
        (None, service @ Value::Object(_)) => check_service(service, at.key("service"), findings),
        _ => {
            refuse(findings, at, "must have exactly one of `url` and `service`");
        }
    }
}

fn check_service(service: &Value, at: Location<'_>, findings: &mut Findings) {
    for key in ["name", "namespace"] {
        findings.require_text(&service[key], at.key(key));
    }
    let port = &service["port"];
    if port
        .as_f64()
        .is_some_and(|port| !(1.0..=65535.0).contains(&port))
    {
        findings.must(Cause::Crd, at.key("port"), "be from 1 to 65535", port);
    }
    if !is_webhook_path(text(&service["path"])) {
        let demand = "be a path of lower-case names, such as `/convert`";
        findings.must(Cause::Crd, at.key("path"), demand, &service["path"]);
    }
}
