//! StorageClasses, VolumeAttributesClasses and CSIDrivers.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::meta::byte_count;
use crate::validate::built_in::edit::fill;
use crate::validate::built_in::field::{Field, refuse_repeats};
use crate::validate::built_in::rule::Rule::{Check, Default};
use crate::validate::built_in::rule::Rules;

#[rustfmt::skip]
pub(super) const RULES: Rules = &[
    ("core.v1.TopologySelectorTerm", &[Check(|term| term.get("matchLabelExpressions").unique_by("key"))]),
    ("storage.v1.CSIDriverSpec", &[Default(default_driver), Check(token_requests)]),
    ("storage.v1.StorageClass", &[Check(parameters), Check(topologies_differ)]),
    ("storage.v1.VolumeAttributesClass", &[Check(parameters)]),
];

fn parameters(class: Field<'_>) {
    const MAX_BYTES: usize = 256 << 10;
    let parameters = class.get("parameters");
    parameters.get("").forbid("under an empty key");
    if byte_count(parameters) > MAX_BYTES {
        parameters.refuse(format!("must hold at most {MAX_BYTES} bytes in all"));
    }
}

fn topologies_differ(class: Field<'_>) {
    let terms = class.get("allowedTopologies").items().map(|term| {
        let mut identity = BTreeMap::new();
        for requirement in term.get("matchLabelExpressions").items() {
            let values = requirement.get("values").items().map(Field::text);
            identity.insert(requirement.get("key").text(), BTreeSet::from_iter(values));
        }
        (identity, term)
    });
    refuse_repeats(terms, "keys and values");
}

fn default_driver(spec: &mut Value) {
    fill(spec, "volumeLifecycleModes", json!(["Persistent"]));
}

fn token_requests(spec: Field<'_>) {
    let requests = spec.get("tokenRequests");
    if !requests.is_set() {
        let in_secrets = spec.get("serviceAccountTokenInSecrets");
        in_secrets.forbid("without `tokenRequests`");
    }
    let audiences = requests.items().map(|request| request.get("audience"));
    refuse_repeats(
        audiences.map(|audience| (audience.text(), audience)),
        "audience",
    );
}
