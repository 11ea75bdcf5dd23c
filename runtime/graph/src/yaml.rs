//! Graphs as plain YAML.

use std::collections::BTreeSet;

use crdsmith_check::Validator;
use crdsmith_schema::printable;
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::blueprint::{Blueprint, Expansion, INSTANCE};
use crate::graph::Role;
use crate::{Error, Graph, secret};

impl Graph {
    /// The graph's objects as YAML documents for GitOps: valid, in dependency order, and the same on every run.
    ///
    /// A reference to a field that the graph itself sets has that field's value. External objects and singletons are
    /// not the graph's own, so a comment at the top only lists them.
    ///
    /// # Errors
    /// If an object is invalid, or needs a live value, a secret or a step. The error names each reference in the way.
    pub fn to_yaml(&self) -> Result<String, Error> {
        render(&Blueprint::new(self, None)?)
    }

    /// As [`to_yaml`](Self::to_yaml), for a graph that reads the namespace it is deployed to. Objects that name no
    /// namespace still get none, so apply the result in that namespace.
    pub fn to_yaml_in(&self, namespace: &str) -> Result<String, Error> {
        render(&Blueprint::new(self, Some(namespace))?)
    }
}

fn render(blueprint: &Blueprint) -> Result<String, Error> {
    blueprint.validate(blueprint.initial_variables(), &Validator::default())?;
    let (mut objects, mut expected, mut obstacles) = (Vec::new(), BTreeSet::new(), Vec::new());
    for (part, expansion) in blueprint
        .parts
        .iter()
        .zip(blueprint.preview(blueprint.initial_variables())?)
    {
        let label = &part.label;
        match (expansion, &part.role) {
            (Expansion::Excluded, _) => {}
            (_, Role::Step(_)) => {
                obstacles.push(format!("{label} is a step, which only a deployer can run"))
            }
            (_, Role::External | Role::Singleton(_)) => _ = expected.insert(label),
            (Expansion::Undecided(cel), _) => obstacles.push(format!("{label} depends on `{cel}`")),
            (Expansion::Objects(all), _) => {
                for object in all {
                    obstacles.extend(
                        object
                            .unknown
                            .iter()
                            .map(|(path, cel)| format!("{label}: {path} is `{cel}`")),
                    );
                    if object.unknown.is_empty() {
                        obstacles.extend(
                            object
                                .secret
                                .iter()
                                .map(|path| format!("{label}: {path} is read from a Secret")),
                        );
                    }
                    objects.push(object.value);
                }
            }
        }
    }
    if !obstacles.is_empty() {
        return Err(refusal(blueprint, obstacles));
    }
    let comments = expected
        .into_iter()
        .map(|label| format!("# Expects {} to exist.\n", printable(label)));
    Ok(comments.collect::<String>() + &documents(&objects)?)
}

fn refusal(blueprint: &Blueprint, mut lines: Vec<String>) -> Error {
    lines.dedup();
    let reads_namespace = lines
        .iter()
        .any(|line| line.contains(&format!("{INSTANCE}.metadata.namespace")));
    let secrets = blueprint.secrets.iter().enumerate();
    lines.extend(
        secrets.map(|(index, source)| format!("`{}` is {source}", secret::variable(index))),
    );
    let help = match reads_namespace {
        true => "`to_yaml_in` gives the instance a namespace",
        false => "replace them by literals, or deploy the graph directly",
    };
    Error::definition(format!(
        "plain YAML cannot hold live values or secrets:\n  {}\n  help: {help}",
        lines.join("\n  ")
    ))
}

/// Objects as YAML that kubectl reads back unchanged.
pub(crate) fn documents(objects: &[Value]) -> Result<String, Error> {
    let document = |object| {
        // Folded lines are harder to compare and to search.
        let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX };
        let yaml = serde_saphyr::to_string_with_options(&Ordered(object), options);
        yaml.map(|yaml| format!("---\n{yaml}"))
            .map_err(|error| Error::definition(error.to_string()))
    };
    objects.iter().map(document).collect()
}

/// Sorted keys, with those that say what a thing is ahead of the rest.
struct Ordered<'a>(&'a Value);

impl Serialize for Ordered<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        const FIRST: [&str; 6] = ["id", "apiVersion", "kind", "name", "metadata", "schema"];
        match self.0 {
            Value::Array(items) => serializer.collect_seq(items.iter().map(Ordered)),
            Value::Object(fields) => {
                let mut fields: Vec<_> = fields
                    .iter()
                    .map(|(key, value)| (key, Ordered(value)))
                    .collect();
                fields.sort_by_key(|(key, _)| {
                    (
                        FIRST
                            .iter()
                            .position(|first| first == key)
                            .unwrap_or(FIRST.len()),
                        *key,
                    )
                });
                serializer.collect_map(fields)
            }
            scalar => scalar.serialize(serializer),
        }
    }
}
