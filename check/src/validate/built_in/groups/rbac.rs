//! Roles and their bindings.

use crdsmith_schema_model::TextFormat;
use serde_json::Value;

use crate::validate::built_in::edit::fill;
use crate::validate::built_in::field::Field;
use crate::validate::built_in::rule::Rule::{Check, Default};
use crate::validate::built_in::rule::Rules;

pub(super) const RULES: Rules = &[
    ("rbac.v1.PolicyRule", &[Check(resources_or_urls)]),
    ("rbac.v1.RoleRef", &[Check(role_kind)]),
    (
        "rbac.v1.Subject",
        &[Default(default_subject), Check(subject)],
    ),
];

const GROUP: &str = "rbac.authorization.k8s.io";

fn resources_or_urls(rule: Field<'_>) {
    let urls = rule.get("nonResourceURLs");
    if !urls.is_set() {
        for key in ["apiGroups", "resources"] {
            rule.get(key).require("in a rule for resources");
        }
    } else if rule.is_in("Role") {
        urls.forbid("in a Role; use a ClusterRole");
    } else {
        for key in ["apiGroups", "resources", "resourceNames"] {
            rule.get(key).forbid("together with `nonResourceURLs`");
        }
    }
}

fn role_kind(reference: Field<'_>) {
    let kind = reference.get("kind");
    if reference.is_in("ClusterRoleBinding") && kind.is("Role") {
        kind.refuse("must be `ClusterRole` in a ClusterRoleBinding");
    }
}

fn default_subject(subject: &mut Value) {
    if subject["kind"] == "User" || subject["kind"] == "Group" {
        fill(subject, "apiGroup", GROUP);
    }
}

fn subject(subject: Field<'_>) {
    match subject.get("kind").text() {
        "ServiceAccount" => {
            subject.get("name").check_format(TextFormat::DnsSubdomain);
            subject.get("apiGroup").forbid("for a ServiceAccount");
            if subject.is_in("ClusterRoleBinding") {
                let namespace = subject.get("namespace");
                namespace.require("for a ServiceAccount in a ClusterRoleBinding");
            }
        }
        "User" | "Group" => subject.get("apiGroup").one_of(&[GROUP]),
        _ => {}
    }
}
