//! From a composition to a ResourceGraphDefinition.

mod resource;
mod template;

use std::collections::{HashMap, HashSet};

use crdsmith_check::Validator;
use crdsmith_schema::{FieldPath, Step};
use serde_json::{Map, Value, json};

use self::template::Writer;
use super::parts::{API_VERSION, FINGERPRINT, KIND, definition_name};
use super::{Checked, Definition, Shared, holder, simple_schema};
use crate::blueprint::{Blueprint, CompiledNode, CompiledTemplate};
use crate::compose::Signature;
use crate::compose::types::{Formats, Mistake, Types};
use crate::graph::{Role, Singleton};
use crate::{Error, Graph};

/// Exports the composition that `graph` is of. Its instance, if it has one, plays no part.
pub fn export(graph: &Graph, given: &Validator) -> Result<Definition, Error> {
    let signature = &graph
        .origin
        .as_ref()
        .ok_or_else(|| Error::definition("only a composition can go to kro"))?
        .signature;
    let blueprint = Blueprint::new(graph, None)?;
    definition(&blueprint, signature, given)
        .map_err(|error| error.about(format_args!("cannot export {} to kro", signature.kind.name)))
}

pub(super) fn cannot(construct: impl std::fmt::Display, remedy: &str) -> Error {
    Error::definition(format!("kro cannot express {construct}\n  help: {remedy}"))
}

fn definition(
    blueprint: &Blueprint,
    signature: &Signature,
    given: &Validator,
) -> Result<Definition, Error> {
    if let Some(secret) = blueprint.secrets.first() {
        return Err(cannot(
            format_args!("a resolved secret: {secret}"),
            "put it in a Secret, and refer to that by name",
        ));
    }
    // Once optional fields have turned objects into expressions, their literals can no longer be judged.
    blueprint.validate(Default::default(), given)?;
    let types = Types::of_blueprint(blueprint, signature, given, Formats::Decoded);
    let presence = Presence::of(blueprint);
    let (mut resources, mut singletons, mut kept) = (Vec::new(), Vec::new(), Vec::new());
    for part in blueprint
        .parts
        .iter()
        .filter(|part| !presence.never.contains(part.id.as_str()))
    {
        let about = |error: Error| error.about(&part.label);
        resources.push(resource::write(part, blueprint, &presence, &types).map_err(about)?);
        if let Role::Singleton(singleton) = &part.role {
            share(singleton, given, &mut singletons).map_err(about)?;
        }
        kept.push(part);
    }
    let status = blueprint
        .status
        .as_ref()
        .map(|body| status(body, &presence, &types))
        .transpose();
    let object = json!({
        "apiVersion": API_VERSION,
        "kind": KIND,
        "metadata": {"name": definition_name(signature)},
        "spec": {
            "schema": schema(signature, status.map_err(|error| error.about("in the status"))?.unwrap_or_default())?,
            "resources": resources,
        },
    });
    let (mut kinds, not_given) = (
        given.clone(),
        kept.iter()
            .filter(|it| given.find(&it.api_version, &it.kind).is_none()),
    );
    kinds.extend(not_given.filter_map(|part| part.info?.definition().cloned()));
    let mut own = Checked::new(object, &kinds).map_err(|error| blame(error, &kept))?;
    holder::wrap(&mut own.object)?;
    let mut by_name = HashMap::new();
    for definition in singletons
        .iter()
        .map(|shared| &shared.definition.object)
        .chain([&own.object])
    {
        if *by_name
            .entry(&definition["metadata"]["name"])
            .or_insert(definition)
            != definition
        {
            return Err(cannot(
                "two different compositions of one kind",
                "give each singleton a kind of its own",
            ));
        }
    }
    Ok(Definition { singletons, own })
}

/// Which parts are left out, as far as that does not depend on the instance.
#[derive(Default)]
struct Presence<'a> {
    never: HashSet<&'a str>,
    sometimes: HashSet<&'a str>,
}

impl<'a> Presence<'a> {
    fn of(blueprint: &'a Blueprint) -> Self {
        let mut presence = Self::default();
        for part in &blueprint.parts {
            let needs_one_of = |ids: &HashSet<&str>| {
                part.needs
                    .iter()
                    .any(|&it| ids.contains(&*blueprint.parts[it].id))
            };
            if part.conditions.iter().any(CompiledTemplate::is_never)
                || needs_one_of(&presence.never)
            {
                presence.never.insert(&part.id);
            } else if part
                .conditions
                .iter()
                .any(|it| !matches!(it, CompiledTemplate::Literal(_)))
                || needs_one_of(&presence.sometimes)
            {
                presence.sometimes.insert(&part.id);
            }
        }
        presence
    }
}

fn share(singleton: &Singleton, given: &Validator, all: &mut Vec<Shared>) -> Result<(), Error> {
    let Definition { singletons, own } = export(&singleton.graph, given)?;
    if !own.signature.kind.namespaced {
        return Err(cannot(
            "a singleton of a cluster-scoped kind",
            "add `namespaced` to its `#[kube(..)]`",
        ));
    }
    let mut instance = singleton
        .graph
        .origin
        .as_ref()
        .and_then(|it| it.instance.clone())
        .unwrap_or_default();
    instance["metadata"]["namespace"] = singleton.namespace.as_str().into();
    instance["metadata"]["annotations"][FINGERPRINT] = singleton.fingerprint.as_str().into();
    for shared in singletons.into_iter().chain([Shared {
        definition: own,
        instance,
    }]) {
        if all
            .iter()
            .all(|earlier| earlier.instance != shared.instance)
        {
            all.push(shared);
        }
    }
    Ok(())
}

fn schema(signature: &Signature, status: Map<String, Value>) -> Result<Value, Error> {
    let (spec, types) = simple_schema::write(&signature.spec)?;
    if !signature.version.schema.rules.is_empty() {
        return Err(cannot(
            "rules on the instance as a whole",
            "move them to fields of the spec",
        ));
    }
    let mut schema = json!({
        "group": signature.kind.group,
        "apiVersion": signature.version.name,
        "kind": signature.kind.name,
        "scope": if signature.kind.namespaced { "Namespaced" } else { "Cluster" },
        "spec": spec,
    });
    for (key, section) in [("types", types), ("status", status)]
        .into_iter()
        .filter(|(_, it)| !it.is_empty())
    {
        schema[key] = section.into();
    }
    let crd = signature.kind.to_crd().unwrap_or_default();
    if let Some(columns) = crd["spec"]["versions"][0]["additionalPrinterColumns"]
        .as_array()
        .filter(|it| !it.is_empty())
    {
        schema["additionalPrinterColumns"] = columns.clone().into();
    }
    Ok(schema)
}

fn status(
    body: &CompiledTemplate,
    presence: &Presence<'_>,
    types: &Types<'_>,
) -> Result<Map<String, Value>, Error> {
    let CompiledTemplate::Map(fields) = body else {
        return Err(cannot(
            "a status that is one reference",
            "set its fields one by one, on its `factory()`",
        ));
    };
    if let Some(name) = ["state", "conditions"]
        .into_iter()
        .find(|name| fields.contains_key(*name))
    {
        return Err(cannot(
            format_args!("a status field `{name}`, since it writes one itself"),
            "rename the field",
        ));
    }
    Writer { types, items: &[] }.status(
        fields,
        &|id| presence.never.contains(id),
        &FieldPath::default(),
    )
}

/// Says of a mistake in the exported definition which node it is about.
fn blame(error: Error, parts: &[&CompiledNode]) -> Error {
    let first = error
        .report()
        .and_then(|report| report.objects().next()?.report.errors().first());
    let Some(finding) = first else { return error };
    let mistake = Mistake {
        cause: finding.message().to_owned(),
        help: finding.help().map(str::to_owned),
    };
    match finding.path().steps() {
        [_, _, Step::Index(index), rest @ ..] if *index < parts.len() => mistake
            .at(&rest.iter().cloned().collect())
            .about(&parts[*index].label),
        _ => mistake.at(finding.path()),
    }
}

/// What to give kro for a composition's graph, in this order.
pub struct Export {
    /// The definitions that it needs and that have no instance of their own.
    pub holders: Vec<super::holder::Holder>,
    /// Each singleton's definition and instance.
    pub singletons: Vec<(Value, Value)>,
    /// Its own ResourceGraphDefinition.
    pub definition: Value,
}

impl Export {
    /// Exports a graph that a composition made.
    pub fn new(graph: &Graph, validator: &Validator) -> Result<Self, Error> {
        let all = export(graph, validator)?;
        let holder = |definition| super::holder::Holder {
            api_version: super::HOLDER.0,
            kind: super::HOLDER.1.into(),
            definition,
        };
        Ok(Self {
            holders: all.holder().map(holder).into_iter().collect(),
            singletons: all
                .singletons()
                .map(|(a, b)| (a.clone(), b.clone()))
                .collect(),
            definition: all.resource_graph_definition().clone(),
        })
    }
}
