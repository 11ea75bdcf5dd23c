//! From a checked ResourceGraphDefinition to a graph.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crdsmith_cel::{Program, Step};
use crdsmith_check::__private::ready_when_alone;
use crdsmith_check::Evaluator;
use serde_json::Value;

use super::parts::{self, Resource, list, text};
use super::text::{Segment, scan};
use crate::blueprint::{INSTANCE, hides_built_in};
use crate::compose::Signature;
use crate::graph::{Check, CompositionInfo, Entry, Role};
use crate::tree::Tree;
use crate::tree::{Expression, Key};
use crate::{Error, Expr, Graph};

/// What the API server would add to an instance, which here never reaches one.
const SERVER_SET: [&str; 5] = [
    "uid",
    "generation",
    "resourceVersion",
    "creationTimestamp",
    "managedFields",
];

/// `singletons` stand in for the external references that name them.
pub(super) fn graph(
    definition: &Value,
    signature: &Arc<Signature>,
    name: &str,
    instance: Value,
    singletons: &[Entry],
) -> Result<Graph, Error> {
    let instance_key = Key::unique();
    let keys = Resource::all(definition)
        .map(|resource| (resource.id(), Key::unique()))
        .chain([(INSTANCE, instance_key)]);
    let importer = Importer {
        keys: keys.collect(),
        hiding: parts::hiding_names(definition),
        instance: &instance,
    };
    let mut graph = Graph::new(name);
    for resource in Resource::all(definition) {
        let entry = importer
            .entry(resource, singletons)
            .map_err(|error| error.about(resource.id()))?;
        graph.push::<Expr<Value>>(entry);
    }
    let status = match &definition["spec"]["schema"]["status"] {
        Value::Null => Tree::map([]),
        status => importer
            .tree(status, &[])
            .map_err(|error| error.about("in the status"))?,
    };
    graph.origin = Some(CompositionInfo::new(
        signature.clone(),
        instance_key,
        Some(instance),
        status,
    ));
    Ok(graph)
}

struct Importer<'a> {
    keys: HashMap<&'a str, Key>,
    hiding: Vec<&'a str>,
    instance: &'a Value,
}

impl Importer<'_> {
    fn entry(&self, resource: Resource<'_>, singletons: &[Entry]) -> Result<Entry, Error> {
        if resource.has_selector() {
            return Err(Error::definition(
                "only kro can follow an `externalRef` with a selector\n  help: name the object",
            ));
        }
        let items: Vec<_> = resource
            .loops()
            .map(|(_, name, _)| (name, Key::unique()))
            .collect();
        let mut object = resource.object().clone();
        let waits =
            parts::take_waits(&mut object).and_then(|cel| parts::compile(&cel, &self.hiding).ok());
        let mut entry = Entry::new(self.tree(&object, &items)?);
        if resource.is_external() {
            let paths: [&[&str]; 4] = [
                &["apiVersion"],
                &["kind"],
                &["metadata", "name"],
                &["metadata", "namespace"],
            ];
            let is_named = |it: &&Entry| {
                paths
                    .iter()
                    .all(|path| it.tree.text_at(path) == entry.tree.text_at(path))
            };
            entry = singletons.iter().find(is_named).cloned().unwrap_or(Entry {
                role: Role::External,
                ..entry
            });
        }
        entry.key = self.keys.get(resource.id()).copied().unwrap_or(entry.key);
        entry.id = Some(resource.id().to_owned()).filter(|id| !hides_built_in(id));
        entry.is_read_as_by_kro = true;
        entry.after = waits
            .iter()
            .flat_map(Program::variables)
            .filter_map(|id| self.keys.get(id))
            .copied()
            .collect();
        for condition in list(&resource.0["includeWhen"]) {
            entry.conditions.push(self.tree(condition, &[])?);
        }
        for ((_, _, written), (_, item)) in resource.loops().zip(&items) {
            entry.loops.push((*item, self.tree(written, &[])?));
        }
        let evaluator = match list(&resource.0["readyWhen"]) {
            [] => Evaluator::exists(),
            all => ready_when_alone(resource.own_name(), all.iter().map(text))
                .map_err(|error| Error::definition(format!("in `readyWhen`: {error}")))?,
        };
        entry.ready_when = Some(Check::Evaluator(evaluator));
        Ok(entry)
    }

    fn tree(&self, value: &Value, items: &[(&str, Key)]) -> Result<Tree, Error> {
        Ok(match value {
            Value::Array(all) => Tree::List(
                all.iter()
                    .map(|it| self.tree(it, items))
                    .collect::<Result<_, _>>()?,
            ),
            Value::Object(fields) => {
                let fields = fields
                    .iter()
                    .map(|(key, field)| Ok((key.clone(), self.tree(field, items)?)));
                Tree::Map(fields.collect::<Result<_, Error>>()?)
            }
            Value::String(written) if written.contains("${") => self.string(written, items)?,
            scalar => Tree::Literal(scalar.clone()),
        })
    }

    fn string(&self, written: &str, items: &[(&str, Key)]) -> Result<Tree, Error> {
        let mut parts = Vec::new();
        for segment in scan(written).map_err(Error::definition)? {
            let part = match segment {
                Segment::Text(text) => Tree::Literal(text.into()),
                Segment::Expression(source) => self.expression(source, items)?,
            };
            // A script may escape hundreds of its own variables, which is more than one expression can join.
            match (parts.last_mut(), part.as_str()) {
                (Some(Tree::Literal(Value::String(earlier))), Some(text)) => earlier.push_str(text),
                _ => parts.push(part),
            }
        }
        Ok(if parts.len() == 1 {
            parts.remove(0)
        } else {
            Expression::Text(parts).into()
        })
    }

    fn expression(&self, source: &str, items: &[(&str, Key)]) -> Result<Tree, Error> {
        let program = parts::compile(source, &self.hiding)
            .map_err(|error| Error::definition(error.to_string()))?;
        for read in program
            .references()
            .iter()
            .filter(|read| read.variable == INSTANCE)
        {
            if let [Step::Field(first), Step::Field(field), ..] = read.path.as_slice()
                && first == "metadata"
                && SERVER_SET.contains(&field.as_str())
                && self.instance["metadata"][field].is_null()
            {
                return Err(Error::definition(format!(
                    "reads `schema.metadata.{field}`, but without kro the instance is no object of the cluster\n  \
                     help: use its name instead, or set that field in the instance"
                )));
            }
        }
        let key_of = |name| {
            items
                .iter()
                .find(|(item, _)| *item == name)
                .map(|(_, key)| key)
                .or(self.keys.get(name))
        };
        let variables = program.variables().filter_map(|name| {
            Some((name.to_owned(), Expression::Variable(*key_of(name)?).into()))
        });
        let variables: BTreeMap<String, Tree> = variables.collect();
        let constant = variables
            .is_empty()
            .then(|| program.evaluate(|_| None, &mut Default::default()));
        Ok(match constant {
            Some(Ok(text @ Value::String(_))) => Tree::Literal(text),
            _ => Expression::Raw {
                source: source.to_owned(),
                variables,
            }
            .into(),
        })
    }
}
