//! APIServices.

use crate::validate::Cause;
use crate::validate::built_in::field::Field;
use crate::validate::built_in::rule::Rule::Check;
use crate::validate::built_in::rule::Rules;

pub(super) const RULES: Rules = &[
    (
        "apiregistration.v1.APIService",
        &[Check(name_is_version_and_group)],
    ),
    (
        "apiregistration.v1.APIServiceSpec",
        &[Check(group), Check(connection)],
    ),
];

fn name_is_version_and_group(service: Field<'_>) {
    let [version, group] = ["spec.version", "spec.group"].map(|path| service.at(path).text());
    for name in ["metadata.name", "metadata.generateName"].map(|path| service.at(path)) {
        if name.is_set() && !name.is(&format!("{version}.{group}")) {
            name.must(Cause::Metadata, "be the version, a dot and the group");
        }
    }
}

fn group(spec: Field<'_>) {
    if !spec.get("version").is("v1") {
        spec.get("group").require("unless the version is `v1`");
    }
}

fn connection(spec: Field<'_>) {
    let trust = ["caBundle", "insecureSkipTLSVerify"];
    spec.at_most_one_of(&trust);
    if !spec.has("service") {
        for key in trust {
            spec.get(key).forbid("without `service`");
        }
    }
}
