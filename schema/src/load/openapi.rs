//! Reads the kinds of an OpenAPI v3 document, such as a cluster serves below `/openapi/v3`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use openapiv3::{Components, Paths};
use serde::Deserialize;
use serde_json::Value;

use super::crd::is_name;
use super::field::Field;
use super::schema::{REFERENCE_PREFIX, read_named};
use crate::{Definitions, Error, Kind, Schema, Type, Version};

const GROUP_VERSION_KIND: &str = "x-kubernetes-group-version-kind";

#[derive(Clone, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Identity {
    group: String,
    kind: String,
    version: String,
}

/// What the URLs tell about a kind.
#[derive(Default)]
struct Endpoint {
    plural: String,
    namespaced: bool,
    status_subresource: bool,
}

pub(super) fn kinds(document: &Value) -> Result<Vec<Kind>, Error> {
    let root = Field::root(document);
    let (paths, components) = (root.get("paths"), root.get("components"));
    let remedy = "use a document as a cluster serves it below /openapi/v3";
    let broken =
        |field: &Field<'_>, error| field.error(format!("is not valid OpenAPI v3: {error}"), remedy);
    let endpoints = match paths.mapping()? {
        Some(_) => {
            endpoints(&Paths::deserialize(paths.value).map_err(|error| broken(&paths, error))?)
        }
        None => BTreeMap::new(),
    };
    // Our own reader goes first for its error paths, and keeps the keywords that openapiv3 drops beside `allOf`.
    let mut schemas = read_named(components.get("schemas"))?;
    let mut roots = BTreeMap::new();
    if components.mapping()?.is_some() {
        let typed = Components::deserialize(components.value)
            .map_err(|error| broken(&components, error))?;
        for (name, schema) in typed.schemas {
            let listed = schema.into_item().and_then(|mut schema| {
                schema
                    .schema_data
                    .extensions
                    .swap_remove(GROUP_VERSION_KIND)
            });
            let identities = listed.and_then(|listed| Vec::<Identity>::deserialize(listed).ok());
            roots.extend(
                identities
                    .into_iter()
                    .flatten()
                    .map(|identity| (identity, name.clone())),
            );
        }
    }
    for (name, schema) in &mut schemas {
        normalise(name, schema);
    }
    follow_chains(&mut schemas).map_err(|(cause, name)| {
        components.get("schemas").get(&name).error(
            cause,
            format!("define what it refers to below {REFERENCE_PREFIX}"),
        )
    })?;
    let definitions = Definitions(Arc::new(schemas));

    let mut kinds = Vec::new();
    for (identity, endpoint) in endpoints {
        let Some((name, schema)) = roots
            .get(&identity)
            .and_then(|name| Some((name, definitions.get(name)?)))
        else {
            continue;
        };
        let names = [&identity.kind, &identity.version, &endpoint.plural];
        if !names.iter().all(|name| is_name(name, &['-']))
            || !(identity.group.is_empty() || is_name(&identity.group, &['-', '.']))
        {
            return Err(components
                .get("schemas")
                .get(name)
                .error("has a name that Kubernetes does not take", remedy));
        }
        let mut schema = schema.clone();
        schema.other.insert(
            crate::embed::DEFINITION_NAME.to_owned(),
            name.as_str().into(),
        );
        let (served, storage, status_subresource) = (true, true, endpoint.status_subresource);
        kinds.push(Kind {
            group: identity.group,
            name: identity.kind,
            plural: endpoint.plural,
            namespaced: endpoint.namespaced,
            versions: vec![Version {
                name: identity.version,
                served,
                storage,
                status_subresource,
                schema,
                ..Version::default()
            }],
            definitions: definitions.clone(),
            built_in: is_built_in(name),
            ..Kind::default()
        });
    }
    Ok(kinds)
}

/// Go types are named by their import path. A CRD's name is its reversed group, its version and its kind.
fn is_built_in(definition: &str) -> bool {
    definition.starts_with("io.k8s.api.") || definition.contains(".pkg.")
}

fn endpoints(paths: &Paths) -> BTreeMap<Identity, Endpoint> {
    let mut found = BTreeMap::<Identity, Endpoint>::new();
    for (url, item) in paths
        .iter()
        .filter_map(|(url, item)| Some((url, item.as_item()?)))
    {
        let segments: Vec<&str> = url.trim_matches('/').split('/').collect();
        let (["api", _, resource @ ..] | ["apis", _, _, resource @ ..]) = segments.as_slice()
        else {
            continue;
        };
        let (namespaced, resource) = match resource {
            ["namespaces", "{namespace}", rest @ ..] => (true, rest),
            _ => (false, resource),
        };
        let ([plural] | [plural, "{name}", "status"]) = resource else {
            continue;
        };
        let identities = item
            .iter()
            .filter_map(|(_, operation)| operation.extensions.get(GROUP_VERSION_KIND));
        for identity in identities.filter_map(|identity| Identity::deserialize(identity).ok()) {
            let endpoint = found.entry(identity).or_default();
            (*plural).clone_into(&mut endpoint.plural);
            endpoint.namespaced |= namespaced;
            endpoint.status_subresource |= resource.len() == 3;
        }
    }
    found
}

/// Undoes what publishing does to a schema, so that it reads like a CRD's.
fn normalise(name: &str, definition: &mut Schema) {
    let built_in = is_built_in(name);
    definition.walk_mut(&mut |schema| {
        // A reference cannot have siblings, so one with a description is wrapped in `allOf`.
        if let [
            Schema {
                reference: Some(target),
                ..
            },
        ] = schema.all_of.as_slice()
        {
            schema.reference = Some(target.clone());
            schema.all_of.clear();
        }
        if schema.format.as_deref() == Some("int-or-string") {
            schema.int_or_string = true;
            schema.value_type = None;
            schema.format = None;
            schema.one_of.clear();
        }
        schema.other.clear();
        if built_in {
            // Go's zero values are published as defaults, even for required fields. The server applies none of them.
            schema.default.take_if(|default| {
                *default == 0 || *default == "" || *default == false || default.is_object()
            });
            let shapeless =
                schema.reference.is_none() && schema.one_of.is_empty() && !schema.int_or_string;
            schema.preserve_unknown_fields |= shapeless
                && matches!(schema.value_type, None | Some(Type::Object))
                && schema.properties.is_empty()
                && schema.additional_properties.is_none();
        }
    });
}

/// Points each reference at a definition that has a shape of its own. An error holds its cause and the definition at fault.
fn follow_chains(schemas: &mut BTreeMap<String, Schema>) -> Result<(), (String, String)> {
    let mut ends = BTreeMap::<String, String>::new();
    for name in schemas.keys() {
        let (mut passed, mut current) = (BTreeSet::new(), name);
        while let Some(next) = schemas
            .get(current)
            .and_then(|schema| schema.reference.as_ref())
        {
            if let Some(end) = ends.get(current) {
                current = end;
                break;
            }
            if !passed.insert(current) {
                return Err((
                    "is nothing but a reference to itself".to_owned(),
                    name.clone(),
                ));
            }
            current = next;
        }
        let end = current.clone();
        let passed: Vec<String> = passed.into_iter().chain([name]).cloned().collect();
        ends.extend(passed.into_iter().map(|link| (link, end.clone())));
    }
    // Only now, so that a chain which leads nowhere is also followed just once.
    ends.retain(|_, end| schemas.contains_key(end.as_str()));
    for (name, definition) in schemas {
        let mut missing = None;
        definition.walk_mut(&mut |schema| {
            if let Some(target) = &mut schema.reference {
                match ends.get(target) {
                    Some(end) => target.clone_from(end),
                    None => missing = Some(target.clone()),
                }
            }
        });
        if let Some(target) = missing {
            return Err((
                format!("refers to `{target}`, which is not defined"),
                name.clone(),
            ));
        }
    }
    Ok(())
}
