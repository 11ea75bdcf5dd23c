//! Tells which objects are Secrets.

use serde_json::Value;

use crate::json::text;

/// Whether the values of this kind must be hidden.
///
/// The `apiVersion` and the case do not count: a mistyped Secret still holds a password, and so may
/// a custom resource that is called Secret.
pub fn is_secret_kind(kind: &str) -> bool {
    kind.eq_ignore_ascii_case("Secret")
}

/// Whether the values of this object must be hidden; see [`is_secret_kind`].
pub fn is_secret(object: &Value) -> bool {
    is_secret_kind(text(&object["kind"]))
}

/// Whether the value is a Secret, or has one inside it.
pub fn holds_secret(value: &Value) -> bool {
    // A reference to a Secret has its kind too, but none of these.
    const OWN_FIELDS: [&str; 4] = ["data", "stringData", "metadata", "apiVersion"];
    match value {
        Value::Object(fields) => fields.iter().any(|(name, field)| {
            let is_secret = name == "kind"
                && is_secret_kind(text(field))
                && OWN_FIELDS.iter().any(|key| fields.contains_key(*key));
            is_secret || holds_secret(field)
        }),
        Value::Array(items) => items.iter().any(holds_secret),
        _ => false,
    }
}

/// Whether this is Kubernetes' own Secret, whose fields are known. To decide what to hide, use
/// [`is_secret`].
pub fn is_core_secret(api_version: &str, kind: &str) -> bool {
    api_version == "v1" && kind == "Secret"
}
