//! The pieces of a ResourceGraphDefinition that checking and loading both need.

use crdsmith_cel::{Dialect, Program};
use crdsmith_check::Evaluator;
use crdsmith_schema::{FieldPath, Schema};
use kube::core::{ApiResource, GroupVersionKind};
use serde_json::{Value, json};

use super::text::{whole, wrapped};
use crate::compose::Signature;

pub const API_VERSION: &str = "kro.run/v1alpha1";
pub const KIND: &str = "ResourceGraphDefinition";

/// What `readyWhen` calls one object of a collection.
pub(super) const EACH: &str = "each";

const WAITS_FOR: &str = "crdsmith.dev/waits-for";

/// On the instance of a singleton.
pub const FINGERPRINT: &str = "crdsmith.dev/singleton-fingerprint";

pub fn definition_name(signature: &Signature) -> String {
    format!("{}.{}", signature.kind.plural, signature.kind.group)
}

/// For an object of a kind that kro has made.
pub fn instance_evaluator() -> Evaluator {
    let labels = json!({"kro.run/resource-graph-definition-id": "any"});
    Evaluator::for_object(
        &json!({"apiVersion": API_VERSION, "kind": "Any", "metadata": {"labels": labels}}),
    )
}

pub(super) fn is_definition(object: &Value) -> bool {
    object["apiVersion"] == API_VERSION && object["kind"] == KIND
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// One entry of `spec.resources`.
#[derive(Clone, Copy)]
pub(super) struct Resource<'a>(pub(super) &'a Value);

impl<'a> Resource<'a> {
    pub(super) fn all(definition: &'a Value) -> impl Iterator<Item = Self> {
        list(&definition["spec"]["resources"]).iter().map(Self)
    }

    pub(super) fn id(self) -> &'a str {
        text(&self.0["id"])
    }

    pub(super) fn is_external(self) -> bool {
        !self.0["externalRef"].is_null()
    }

    /// The key under which its object is written.
    pub(super) fn object_key(self) -> &'static str {
        if self.is_external() {
            "externalRef"
        } else {
            "template"
        }
    }

    pub(super) fn object(self) -> &'a Value {
        &self.0[self.object_key()]
    }

    pub(super) fn type_names(self) -> (&'a str, &'a str) {
        (
            text(&self.object()["apiVersion"]),
            text(&self.object()["kind"]),
        )
    }

    pub(super) fn has_selector(self) -> bool {
        !self.0["externalRef"]["metadata"]["selector"].is_null()
    }

    /// Each loop's place in `forEach`, its variable and its list.
    pub(super) fn loops(self) -> impl Iterator<Item = (usize, &'a str, &'a Value)> {
        let dimensions = list(&self.0["forEach"]).iter().enumerate();
        dimensions.filter_map(|(index, it)| {
            it.as_object()?
                .iter()
                .next()
                .map(|(name, list)| (index, &**name, list))
        })
    }

    /// The name by which `readyWhen` reads the object.
    pub(super) fn own_name(self) -> &'a str {
        if self.loops().next().is_some() {
            EACH
        } else {
            self.id()
        }
    }
}

/// Each scalar in a value, with its path.
pub(super) fn leaves<'a>(
    value: &'a Value,
    path: &FieldPath,
    visit: &mut dyn FnMut(&FieldPath, &'a Value),
) {
    match value {
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(index, it)| leaves(it, &path.join(index), visit)),
        Value::Object(fields) => fields
            .iter()
            .for_each(|(key, it)| leaves(it, &path.join(key.as_str()), visit)),
        scalar => visit(path, scalar),
    }
}

/// Compiles an expression whose free names are its variables. `hiding` lists those that CEL would take for types.
pub(super) fn compile(source: &str, hiding: &[&str]) -> Result<Program, crdsmith_cel::Error> {
    let open = Program::compile_open(source, Dialect::Kro)?;
    if hiding.is_empty() {
        return Ok(open);
    }
    Program::compile(
        source,
        Dialect::Kro,
        &open
            .variables()
            .chain(hiding.iter().copied())
            .collect::<Vec<_>>(),
    )
}

/// The ids and loop variables for [`compile`].
pub(super) fn hiding_names(definition: &Value) -> Vec<&str> {
    let names = Resource::all(definition)
        .flat_map(|it| it.loops().map(|(_, name, _)| name).chain([it.id()]));
    let mut names: Vec<_> = names
        .filter(|name| crate::blueprint::hides_built_in(name))
        .collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// Makes a template wait for resources that it does not read, by an annotation that reads each. `awaited` gives their
/// ids, and whether each is a collection. A condition would do as well, but kro could then not finish deleting.
pub(super) fn add_waits(template: &mut Value, awaited: &[(&str, bool)]) {
    let read = |&(id, is_collection): &(&str, bool)| match is_collection {
        true => format!("string(size({id}))"),
        false => format!("{id}.metadata.name"),
    };
    let cel = format!(
        "[{}].join(\",\")",
        awaited.iter().map(read).collect::<Vec<_>>().join(", ")
    );
    let Some(metadata) = template.get_mut("metadata").and_then(Value::as_object_mut) else {
        return;
    };
    let annotations = metadata.entry("annotations").or_insert(Value::Null);
    match annotations {
        Value::Null | Value::Object(_) => annotations[WAITS_FOR] = wrapped(&cel).into(),
        _ => {
            let own = whole(text(annotations)).unwrap_or_default();
            *annotations = format!("${{({own}).merge({{\"{WAITS_FOR}\": {cel}}})}}").into();
        }
    }
}

/// Undoes [`add_waits`], and gives the annotation's CEL.
pub(super) fn take_waits(template: &mut Value) -> Option<String> {
    let metadata = template.get_mut("metadata")?.as_object_mut()?;
    let annotations = metadata.get_mut("annotations")?;
    if let Value::Object(entries) = annotations {
        let cel = whole(entries.get(WAITS_FOR)?.as_str()?)?.to_owned();
        entries.remove(WAITS_FOR);
        if entries.is_empty() {
            metadata.remove("annotations");
        }
        return Some(cel);
    }
    let merged = whole(annotations.as_str()?)?
        .strip_prefix('(')?
        .strip_suffix("})")?;
    let (own, cel) = merged.rsplit_once(&format!(").merge({{\"{WAITS_FOR}\": "))?;
    let cel = cel.to_owned();
    *annotations = wrapped(own).into();
    Some(cel)
}

/// The CRD of a definition's instances. kro infers the status from the cluster's schemas, so here it is free-form.
pub(super) fn crd(definition: &Value, spec: &Schema) -> Value {
    let schema = &definition["spec"]["schema"];
    let (group, version, kind) = (
        schema["group"].as_str().unwrap_or("kro.run"),
        text(&schema["apiVersion"]),
        text(&schema["kind"]),
    );
    let plural = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind)).plural;
    let status = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "names": {"kind": kind, "plural": plural},
            "scope": schema["scope"].as_str().unwrap_or("Namespaced"),
            "versions": [{
                "name": version, "served": true, "storage": true, "subresources": {"status": {}},
                "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec.to_json(), "status": status}}},
            }],
        },
    })
}
