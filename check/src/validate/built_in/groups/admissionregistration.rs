//! Webhook configurations, admission policies and their bindings.

use std::collections::HashSet;

use crdsmith_cel::Format;
use crdsmith_schema_model::TextFormat;

use crate::validate::Cause;
use crate::validate::built_in::expressions::{check_match_condition, check_policy};
use crate::validate::built_in::field::Field;
use crate::validate::built_in::formats::{is_identifier, is_subdomain};
use crate::validate::built_in::rule::Rule::Check;
use crate::validate::built_in::rule::Rules;
use crate::validate::formats::is_webhook_path;

#[rustfmt::skip]
pub(super) const RULES: Rules = &[
    ("admissionregistration.v1.AuditAnnotation", &[Check(audit_annotation)]),
    ("admissionregistration.v1.MatchCondition", &[Check(check_match_condition)]),
    ("admissionregistration.v1.MutatingAdmissionPolicyBindingSpec", &[Check(|spec| no_deletes(spec.get("matchResources")))]),
    ("admissionregistration.v1.MutatingAdmissionPolicySpec", &[Check(check_policy), Check(matches_something), Check(|spec| no_deletes(spec.get("matchConstraints")))]),
    ("admissionregistration.v1.MutatingWebhook", &[Check(review_versions)]),
    ("admissionregistration.v1.Mutation", &[Check(mutation)]),
    ("admissionregistration.v1.NamedRuleWithOperations", &[Check(rule_lists), Check(rule_resources)]),
    ("admissionregistration.v1.ParamKind", &[Check(param_kind)]),
    ("admissionregistration.v1.ParamRef", &[Check(|reference| reference.exactly_one_of(&["name", "selector"]))]),
    ("admissionregistration.v1.RuleWithOperations", &[Check(rule_lists), Check(rule_resources)]),
    ("admissionregistration.v1.ServiceReference", &[Check(service_path)]),
    ("admissionregistration.v1.ValidatingAdmissionPolicyBindingSpec", &[Check(actions)]),
    ("admissionregistration.v1.ValidatingAdmissionPolicySpec", &[Check(check_policy), Check(matches_something), Check(does_something)]),
    ("admissionregistration.v1.ValidatingWebhook", &[Check(review_versions)]),
    ("admissionregistration.v1.Validation", &[Check(message)]),
    ("admissionregistration.v1.Variable", &[Check(variable)]),
    ("admissionregistration.v1.WebhookClientConfig", &[Check(client)]),
];

fn review_versions(webhook: Field<'_>) {
    let versions = webhook.get("admissionReviewVersions");
    if versions.is_set() && !versions.holds("v1") && !versions.holds("v1beta1") {
        versions.refuse("must hold `v1` or `v1beta1`");
    }
}

fn client(client: Field<'_>) {
    client.exactly_one_of(&["service", "url"]);
    let url = client.get("url");
    if url.is_set() {
        // It is not shown, since it may hold a password.
        for problem in Format::WebhookUrl.problems(url.text()) {
            url.refuse(problem);
        }
    }
}

fn service_path(service: Field<'_>) {
    let path = service.get("path");
    if !is_webhook_path(path.text()) {
        path.must(
            Cause::Format,
            "be a path from `/` whose parts are DNS subdomains",
        );
    }
}

fn rule_lists(rule: Field<'_>) {
    for key in ["apiGroups", "apiVersions", "operations"] {
        rule.get(key).wildcard_stands_alone();
    }
    for item in rule
        .get("apiVersions")
        .items()
        .chain(rule.get("resources").items())
    {
        item.require("");
    }
}

/// A wildcard must not cover another entry. The server looks only at those that come later.
fn rule_resources(rule: Field<'_>) {
    let resources = rule.get("resources");
    let mut earlier = HashSet::new();
    let mut last_plain = "";
    for item in resources.items() {
        let Some((resource, subresource)) = item.text().split_once('/') else {
            last_plain = item.text();
            continue;
        };
        if earlier.contains(&(resource, "*")) || earlier.contains(&("*", subresource)) {
            item.refuse("is covered by an earlier wildcard");
        }
        earlier.insert((resource, subresource));
    }
    let covers_all = resources.holds("*/*") && resources.items().len() > 1;
    if covers_all || (resources.holds("*") && !matches!(last_plain, "*" | "")) {
        resources.refuse("cannot hold a wildcard and a resource that it covers");
    }
}

fn matches_something(spec: Field<'_>) {
    let constraints = spec.get("matchConstraints");
    if constraints.is_set() {
        constraints.get("resourceRules").require("in a policy");
    }
}

fn does_something(spec: Field<'_>) {
    spec.at_least_one_of(&["validations", "auditAnnotations"]);
    spec.get("auditAnnotations").unique_by("key");
}

fn no_deletes(resources: Field<'_>) {
    for rule in resources.get("resourceRules").items() {
        for operation in rule.get("operations").items() {
            if operation.is("DELETE") {
                operation.refuse("cannot be `DELETE`, which leaves nothing to mutate");
            }
        }
    }
}

fn mutation(mutation: Field<'_>) {
    for (key, name) in [
        ("applyConfiguration", "ApplyConfiguration"),
        ("jsonPatch", "JSONPatch"),
    ] {
        let is_wanted = mutation.get("patchType").is(name);
        mutation
            .get(key)
            .set_only(is_wanted, &format!("`patchType` is `{name}`"));
    }
}

fn message(validation: Field<'_>) {
    let message = validation.get("message");
    let text = message.text().trim();
    if message.is_set() && (text.is_empty() || text.contains(['\n', '\r'])) {
        message.refuse("must be one line that is not blank");
    }
}

fn variable(variable: Field<'_>) {
    let name = variable.get("name");
    if name.is_set() && !is_identifier(name.text()) {
        name.must(Cause::Format, "be a CEL identifier");
    }
}

fn audit_annotation(annotation: Field<'_>) {
    let key = annotation.get("key");
    if key.text().contains('/') {
        key.must(
            Cause::Format,
            "have no `/`, since the policy's name is its prefix",
        );
    }
    key.check_format(TextFormat::QualifiedName);
}

fn param_kind(param: Field<'_>) {
    let [api_version, kind] = ["apiVersion", "kind"].map(|key| param.get(key));
    let (group, version) = api_version
        .text()
        .split_once('/')
        .unwrap_or(("", api_version.text()));
    let is_group = group.is_empty() || is_subdomain(group);
    if api_version.is_set() && !(is_group && Format::Dns1035Label.accepts(version)) {
        api_version.must(Cause::Format, "be a version, or a group and a version");
    }
    if kind.is_set() && !Format::Dns1035Label.accepts(&kind.text().to_lowercase()) {
        kind.must(
            Cause::Format,
            "be letters, digits and `-`, and start with a letter",
        );
    }
}

fn actions(binding: Field<'_>) {
    let actions = binding.get("validationActions");
    if actions.holds("Deny") && actions.holds("Warn") {
        actions.refuse("cannot hold both `Deny` and `Warn`");
    }
}
