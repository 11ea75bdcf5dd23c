//! ConfigMaps, Secrets and Namespaces. No message here may hold a value.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crdsmith_schema_model::json::entries;
use serde_json::{Map, Value};

use crate::validate::built_in::edit::{copy, mapping, set};
use crate::validate::built_in::field::Field;
use crate::validate::built_in::object_meta::is_standard_finalizer;
use crate::validate::built_in::rule::Rule::{Check, Default, Prepare, Update};
use crate::validate::built_in::rule::Rules;
use crate::validate::formats::go_bytes;
use crate::validate::{Cause, Level};

#[rustfmt::skip]
pub(super) const RULES: Rules = &[
    ("core.v1.ConfigMap", &[Check(keys_differ), Check(config_map_size), Update(immutable_data)]),
    ("core.v1.Namespace", &[Prepare(keep_finalizers)]),
    ("core.v1.NamespaceSpec", &[Check(finalizers)]),
    ("core.v1.Secret", &[Default(merge_string_data), Check(secret_size), Check(data_fits_type), Update(immutable_data)]),
];

const MAX_BYTES: usize = 1 << 20;

fn keys_differ(config_map: Field<'_>) {
    for (key, value) in config_map.get("binaryData").entries() {
        if config_map.get("data").has(key) {
            value.refuse("is also a key of `data`");
        }
    }
}

fn config_map_size(config_map: Field<'_>) {
    let values = config_map.get("data").entries();
    let text_bytes: usize = values.map(|(_, value)| value.text().len()).sum();
    check_size(
        config_map,
        text_bytes + decoded_size(config_map.get("binaryData")),
    );
}

fn secret_size(secret: Field<'_>) {
    check_size(secret, decoded_size(secret.get("data")));
}

fn decoded_size(data: Field<'_>) -> usize {
    data.entries().map(|(_, value)| decoded(value).len()).sum()
}

fn decoded(value: Field<'_>) -> Vec<u8> {
    go_bytes(value.text())
}

fn check_size(object: Field<'_>, bytes: usize) {
    if bytes > MAX_BYTES {
        let message = format!("must hold at most {MAX_BYTES} bytes in all");
        let mut maps = ["stringData", "data", "binaryData"].into_iter();
        let key = maps.find(|key| object.has(key)).unwrap_or_default();
        object
            .get(key)
            .report(Level::Error, Cause::Size, message, None);
    }
}

fn merge_string_data(secret: &mut Value) {
    let Some(plain) = secret.get("stringData").cloned() else {
        return;
    };
    if plain.is_null() {
        return set(secret, "data", Value::Null);
    }
    let Some(data) = mapping(secret, "data") else {
        return;
    };
    for (key, value) in entries(&plain) {
        set(data, key, value.as_str().map(|text| STANDARD.encode(text)));
    }
}

fn data_fits_type(secret: Field<'_>) {
    let data = secret.get("data");
    let when = "in a Secret of this type";
    let written = |key| {
        let plain = secret.get("stringData").get(key);
        if plain.is_set() { plain } else { data.get(key) }
    };
    let require_key = |key| {
        if !data.has(key) {
            data.refuse(format!(
                "must have the key `{key}` {when}, here or in `stringData`"
            ));
        }
    };
    let require_json = |key| {
        require_key(key);
        let value = data.get(key);
        if value.is_set() && serde_json::from_slice::<Option<Map<_, _>>>(&decoded(value)).is_err() {
            written(key).refuse("must hold a JSON object");
        }
    };
    match secret.get("type").text() {
        "kubernetes.io/basic-auth" => data.at_least_one_of(&["username", "password"]),
        "kubernetes.io/dockercfg" => require_json(".dockercfg"),
        "kubernetes.io/dockerconfigjson" => require_json(".dockerconfigjson"),
        "kubernetes.io/service-account-token" => {
            let annotations = secret.at("metadata.annotations");
            if annotations
                .get("kubernetes.io/service-account.name")
                .text()
                .is_empty()
            {
                annotations.refuse(format!(
                    "must have `kubernetes.io/service-account.name` {when}"
                ));
            }
        }
        "kubernetes.io/ssh-auth" => {
            require_key("ssh-privatekey");
            if data.has("ssh-privatekey") && decoded(data.get("ssh-privatekey")).is_empty() {
                written("ssh-privatekey").refuse("cannot be empty");
            }
        }
        "kubernetes.io/tls" => {
            require_key("tls.crt");
            require_key("tls.key");
        }
        _ => {}
    }
}

/// It names no key, since a Secret's may be a piece of a value.
fn immutable_data(object: Field<'_>, old: Field<'_>) {
    if !old.get("immutable").is_true() {
        return;
    }
    for key in ["binaryData", "data", "immutable"] {
        let (field, stored) = (object.get(key), old.get(key));
        let is_encoded = key == "binaryData" || (key == "data" && object.is_in("Secret"));
        let is_same = if is_encoded {
            let decode = |(key, value)| (key, decoded(value));
            field.entries().map(decode).eq(stored.entries().map(decode))
        } else {
            field.value() == stored.value()
        };
        if !is_same {
            let message = "cannot be changed, since the stored object is immutable".to_owned();
            object
                .get(key)
                .report(Level::Error, Cause::Immutable, message, None);
        }
    }
}

/// Only a subresource changes them.
fn keep_finalizers(namespace: &mut Value, old: Option<&Value>) {
    if let Some(old) = old {
        copy(namespace, old, &["spec"]);
    }
}

fn finalizers(spec: Field<'_>) {
    for finalizer in spec.get("finalizers").items() {
        if !finalizer.text().contains('/') && !is_standard_finalizer(finalizer.text()) {
            finalizer.must(
                Cause::Format,
                "be `kubernetes`, or have a domain as in `example.com/cleanup`",
            );
        }
    }
}
