//! Gives a Valkey a definition to itself.
//!
//! kro prunes each object that has an instance's label, is of a kind that the instance holds, and is not in its graph.
//! The Valkey operator copies that label to its ConfigMaps, Services, Secrets and StatefulSets. So an exported graph
//! holds a `ValkeyHolder`, whose own graph is the Valkey alone, and reads the Valkey as an external object.

use serde_json::{Value, json};

use super::export::cannot;
use super::parts::{API_VERSION, KIND, Resource, instance_evaluator, text};
use super::text::wrapped;
use crate::Error;

const HELD: (&str, &str) = ("hyperspike.io/v1", "Valkey");
pub const HOLDER: (&str, &str) = ("crdsmith.dev/v1alpha1", "ValkeyHolder");

/// Clusters share this between releases, so a change to it needs another kind.
pub(super) fn definition() -> Value {
    let map = "map[string]string | default={}";
    let metadata = json!({
        "name": "${schema.metadata.name}", "labels": "${schema.spec.labels}", "annotations": "${schema.spec.annotations}",
    });
    json!({
        "apiVersion": API_VERSION,
        "kind": KIND,
        "metadata": {"name": "valkeyholders.crdsmith.dev"},
        "spec": {
            "schema": {
                "group": "crdsmith.dev", "apiVersion": "v1alpha1", "kind": HOLDER.1, "scope": "Namespaced",
                "spec": {"labels": map, "annotations": map, "valkey": "object | default={}"},
            },
            "resources": [{
                "id": "valkey",
                "template": {"apiVersion": HELD.0, "kind": HELD.1, "metadata": metadata, "spec": "${schema.spec.valkey}"},
            }],
        },
    })
}

pub(super) fn is_used_by(definition: &Value) -> bool {
    Resource::all(definition).any(|resource| resource.type_names() == HOLDER)
}

fn resources(definition: &mut Value) -> Vec<Value> {
    definition["spec"]["resources"]
        .as_array_mut()
        .map(std::mem::take)
        .unwrap_or_default()
}

/// Moves a field, if it is there.
fn pass(from: &mut Value, key: &str, to: &mut Value, new_key: &str) {
    if let Some(value) = from.as_object_mut().and_then(|fields| fields.remove(key)) {
        to[new_key] = value;
    }
}

/// The reference to the Valkey that a holder makes.
fn held_by(holder: &str) -> Value {
    let read = |field| format!("${{{holder}.metadata.{field}}}");
    json!({"apiVersion": HELD.0, "kind": HELD.1, "metadata": {"name": read("name"), "namespace": read("namespace")}})
}

pub(super) fn wrap(definition: &mut Value) -> Result<(), Error> {
    let ids: Vec<_> = Resource::all(definition)
        .map(|it| it.id().to_owned())
        .collect();
    let mut all = Vec::new();
    for mut resource in resources(definition) {
        if Resource(&resource).is_external() || Resource(&resource).type_names() != HELD {
            all.push(resource);
            continue;
        }
        let mut id = format!("{}Holder", text(&resource["id"]));
        while ids.contains(&id) {
            id.push('X');
        }
        let mut external = json!({"id": resource["id"], "externalRef": held_by(&id)});
        pass(&mut resource, "readyWhen", &mut external, "readyWhen");
        let (mut spec, mut template) = (json!({}), resource["template"].take());
        pass(&mut template, "spec", &mut spec, "valkey");
        ["labels", "annotations"]
            .into_iter()
            .for_each(|key| pass(&mut template["metadata"], key, &mut spec, key));
        let has_more = |value: &Value, known: &[&str]| {
            value
                .as_object()
                .into_iter()
                .flatten()
                .any(|(key, _)| !known.contains(&key.as_str()))
        };
        if !resource["forEach"].is_null() || has_more(&template["metadata"], &["name", "namespace"])
        {
            let construct = "a Valkey in a loop, or with more metadata than a name, a namespace, labels and annotations";
            return Err(cannot(construct, "add each by itself, with only those")
                .about(text(&resource["id"])));
        }
        let is_ready = instance_evaluator()
            .to_cel(&id, None)
            .map_err(|error| Error::definition(error.cause()))?;
        resource["template"] = json!({"apiVersion": HOLDER.0, "kind": HOLDER.1, "metadata": template["metadata"], "spec": spec});
        (resource["id"], resource["readyWhen"]) = (id.into(), json!([wrapped(&is_ready)]));
        all.extend([resource, external]);
    }
    definition["spec"]["resources"] = all.into();
    Ok(())
}

/// Undoes [`wrap`].
pub(super) fn unwrap(mut definition: Value) -> Value {
    let mut all: Vec<Value> = Vec::new();
    for mut resource in resources(&mut definition) {
        let is_its_holder = |it: &&mut Value| {
            let has_maps = ["spec", "metadata"]
                .iter()
                .all(|key| it["template"][key].is_object());
            has_maps
                && Resource(it).type_names() == HOLDER
                && resource["externalRef"] == held_by(text(&it["id"]))
        };
        let Some(holder) = all.last_mut().filter(is_its_holder) else {
            all.push(resource);
            continue;
        };
        let mut spec = holder["template"]["spec"].take();
        let mut template = json!({"apiVersion": HELD.0, "kind": HELD.1, "metadata": holder["template"]["metadata"]});
        pass(&mut spec, "valkey", &mut template, "spec");
        ["labels", "annotations"]
            .into_iter()
            .for_each(|key| pass(&mut spec, key, &mut template["metadata"], key));
        (holder["id"], holder["readyWhen"], holder["template"]) = (
            resource["id"].take(),
            resource["readyWhen"].take(),
            template,
        );
    }
    definition["spec"]["resources"] = all.into();
    definition
}

/// A kind whose instances each hold one object, to keep kro from pruning that object's children.
pub struct Holder {
    /// The `apiVersion` of the kind that `definition` defines.
    pub api_version: &'static str,
    /// That kind.
    pub kind: String,
    /// The ResourceGraphDefinition.
    pub definition: Value,
}
