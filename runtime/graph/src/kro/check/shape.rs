//! The outline of a definition, which all other checks rely on. kro's CRD asks the same.

use crdsmith_schema::FieldPath;
use serde_json::Value;

use super::{Findings, resource_path};
use crate::kro::parts::{API_VERSION, KIND, Resource, is_definition, list, text};

/// As for manifests. The other checks recurse.
const MAX_DEPTH: usize = 200;

#[derive(Clone, Copy)]
enum Holds {
    Text,
    Map,
    List,
    Texts,
}

use Holds::{List, Map, Text, Texts};

const SCHEMA: &[(&str, Holds)] = &[
    ("apiVersion", Text),
    ("kind", Text),
    ("group", Text),
    ("scope", Text),
    ("spec", Map),
    ("status", Map),
    ("types", Map),
    ("metadata", Map),
    ("additionalPrinterColumns", List),
];

const RESOURCE: &[(&str, Holds)] = &[
    ("id", Text),
    ("template", Map),
    ("externalRef", Map),
    ("includeWhen", Texts),
    ("readyWhen", Texts),
    ("forEach", List),
];

pub(super) fn check(definition: &Value, findings: &mut Findings) {
    let root = FieldPath::default();
    if !is_definition(definition) {
        return findings.error(&root, format!("is not a {KIND} of {API_VERSION}"));
    }
    if is_too_deep(definition) {
        return findings.error(&root, format!("is nested more than {MAX_DEPTH} deep"));
    }
    let (spec, path) = (&definition["spec"], root.join("spec"));
    fields(
        spec,
        &path,
        &[("schema", Map), ("resources", List)],
        findings,
    );
    schema(&spec["schema"], &path.join("schema"), findings);
    Resource::all(definition)
        .enumerate()
        .for_each(|(index, it)| resource(it, &resource_path(index), findings));
}

fn is_too_deep(value: &Value) -> bool {
    let mut pending = vec![(value, 0)];
    while let Some((value, depth)) = pending.pop() {
        if depth > MAX_DEPTH {
            return true;
        }
        let members = value
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.values());
        pending.extend(
            list(value)
                .iter()
                .chain(members)
                .map(|inner| (inner, depth + 1)),
        );
    }
    false
}

fn fields(value: &Value, path: &FieldPath, known: &[(&str, Holds)], findings: &mut Findings) {
    let Some(fields) = value.as_object() else {
        return findings.error(path, "must be a map");
    };
    for (key, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
        let cause = match known
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, holds)| holds)
        {
            Some(Text) if !value.is_string() => "must be a string",
            Some(Map) if !value.is_object() => "must be a map",
            Some(List) if !value.is_array() => "must be a list",
            Some(Texts) if !value.is_array() || !list(value).iter().all(Value::is_string) => {
                "must be a list of strings"
            }
            Some(_) => continue,
            None => "is no field of a definition",
        };
        findings.error(&path.join(key.as_str()), cause);
    }
}

fn schema(schema: &Value, path: &FieldPath, findings: &mut Findings) {
    fields(schema, path, SCHEMA, findings);
    let patterns = [
        (
            "kind",
            "^[A-Z][a-zA-Z0-9]{0,62}$",
            "a capital letter followed by up to 62 letters and digits",
        ),
        (
            "apiVersion",
            "^v[0-9]+(alpha[0-9]+|beta[0-9]+)?$",
            "a bare version such as v1alpha1",
        ),
    ];
    for (key, pattern, wanted) in patterns {
        if !crdsmith_cel::Pattern::new(pattern)
            .is_ok_and(|pattern| pattern.is_match(text(&schema[key])))
        {
            findings.error(&path.join(key), format!("must be {wanted}"));
        }
    }
    if !matches!(
        schema["scope"].as_str(),
        None | Some("Namespaced" | "Cluster")
    ) {
        findings.error(&path.join("scope"), "must be Namespaced or Cluster");
    }
}

fn resource(resource: Resource<'_>, path: &FieldPath, findings: &mut Findings) {
    fields(resource.0, path, RESOURCE, findings);
    if resource.is_external() != resource.0["template"].is_null() {
        return findings.error(
            path,
            "must have exactly one of `template` and `externalRef`",
        );
    }
    if resource.is_external()
        && resource.has_selector() != resource.object()["metadata"]["name"].is_null()
    {
        findings.error(
            &path.join("externalRef").join("metadata"),
            "must have exactly one of `name` and `selector`",
        );
    }
    for (index, dimension) in list(&resource.0["forEach"]).iter().enumerate() {
        if !dimension
            .as_object()
            .is_some_and(|only| only.len() == 1 && only.values().all(Value::is_string))
        {
            findings.error(
                &path.join("forEach").join(index),
                "must be a map of one name to one expression",
            );
        }
    }
}
