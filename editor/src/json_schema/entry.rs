//! The schema that picks another by `apiVersion` and `kind`, and says nothing of other documents.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

/// The file of each `apiVersion` and kind.
#[derive(Default)]
pub(super) struct Paths(BTreeMap<String, BTreeMap<String, String>>);

impl Paths {
    pub(super) fn get(&self, api_version: &str, kind: &str) -> Option<&String> {
        self.0.get(api_version)?.get(kind)
    }

    pub(super) fn insert(&mut self, api_version: String, kind: String, path: String) {
        self.0.entry(api_version).or_default().insert(kind, path);
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        self.0.iter().flat_map(|(api_version, kinds)| {
            let kinds = kinds.iter();
            kinds.map(|(kind, path)| (api_version.as_str(), kind.as_str(), path.as_str()))
        })
    }
}

/// With `oneOf`, an editor would try every kind on every document, and report the nearest one's
/// errors for a kind that it lacks.
pub(super) fn schema(paths: &Paths) -> Map<String, Value> {
    let mut choices = Vec::new();
    for (api_version, kinds) in &paths.0 {
        let mut files = Vec::new();
        for (kind, path) in kinds {
            files.push(json!({"if": has("kind", kind), "then": {"$ref": path}}));
        }
        let then = json!({"properties": {"kind": suggest(kinds.keys())}, "allOf": files});
        choices.push(json!({"if": has("apiVersion", api_version), "then": then}));
    }
    let is_list = json!({"required": ["kind"], "properties": {"kind": {"pattern": "List$"}}});
    let items = json!({"items": {"$ref": "#/definitions/object"}});
    choices.push(json!({"if": is_list, "then": {"properties": {"items": items}}}));

    // The values of a SOPS file are not yet the real ones, and a patch is no whole object.
    let is_partial = json!({"anyOf": [{"required": ["sops"]}, {"required": ["$patch"]}]});
    let object = json!({"if": is_partial, "else": {"allOf": choices}});
    let head = json!({"apiVersion": suggest(paths.0.keys()), "kind": {}});
    Map::from_iter([
        ("title".into(), "Kubernetes".into()),
        ("properties".into(), head),
        ("allOf".into(), json!([{"$ref": "#/definitions/object"}])),
        ("definitions".into(), json!({"object": object})),
    ])
}

/// While it completes, yaml-language-server lets the start of a `const` pass for all of it. The
/// length keeps the fields of a ServiceAccount out of a Service.
fn has(field: &str, value: &str) -> Value {
    let exactly = json!({"type": "string", "const": value, "minLength": value.chars().count()});
    json!({"required": [field], "properties": {field: exactly}})
}

/// Unlike an `enum`, examples are offered and not demanded.
fn suggest<'a>(values: impl Iterator<Item = &'a String>) -> Value {
    json!({"examples": Vec::from_iter(values)})
}
