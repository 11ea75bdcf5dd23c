//! A composition's status expressions, stored so that any process can evaluate them.

use std::collections::BTreeMap;
use std::sync::Arc;

use crdsmith_cel::{Dialect, Program, Step};
use crdsmith_schema::FieldPath;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::blueprint::{Blueprint, Body, INSTANCE, Known, Values};
use crate::{Error, ErrorKind};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StoredStatus {
    template: Template,
    /// What the expressions read that is no live object: the instance, steps' outputs and empty loops.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    constants: BTreeMap<String, Value>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Template {
    Literal(Value),
    List(Vec<Template>),
    Map(BTreeMap<String, Template>),
    Cel(String),
}

impl StoredStatus {
    /// Refuses a status whose part that reads only the instance fails, or that would give away what goes into a Secret.
    pub(crate) fn check(blueprint: &Blueprint) -> Result<(), Error> {
        let (Some(status), Some(instance)) = (&blueprint.status, &blueprint.instance) else {
            return Ok(());
        };
        settled(status, instance)?;
        let secrets = blueprint.secret_inputs(instance)?;
        let mut pending = vec![(FieldPath::default(), status)];
        while let Some((path, field)) = pending.pop() {
            if let Body::Map(fields) = field {
                pending.extend(
                    fields
                        .iter()
                        .rev()
                        .map(|(key, field)| (path.join(key.as_str()), field)),
                );
            } else if let Some(secret) = secrets.read_by(field)
                && !is_same_for(field, instance, &secrets.stand_in)
            {
                return Err(Error::definition(format!(
                    "the status field {path} is made from {secret}, which goes into a Secret, but a status is stored \
                     and shown in clear\n  help: give the name of the Secret instead"
                )));
            }
        }
        Ok(())
    }

    /// Keeps of each `constant` only the fields that are read, and nothing of one that holds a secret.
    pub(crate) fn new<'a>(body: &Body, constant: impl Fn(&str) -> Option<&'a Known>) -> Self {
        let settled = constant(INSTANCE).and_then(|instance| settled(body, &instance.value).ok());
        let body = settled.as_ref().unwrap_or(body);
        let mut constants = BTreeMap::new();
        for reference in body.programs().flat_map(|program| program.references()) {
            if let Some(known) =
                constant(&reference.variable).filter(|known| known.secret.is_empty())
            {
                copy(
                    &known.value,
                    &reference.path,
                    constants.entry(reference.variable).or_default(),
                );
            }
        }
        Self {
            template: Template::of(body),
            constants,
        }
    }

    /// The template, and the values to which the live objects are still to be added.
    pub(crate) fn compile(&self) -> Result<(Body, Values), Error> {
        let known =
            |(name, value): (&String, &Value)| (name.clone(), Known::complete(value.clone()));
        Ok((
            self.template.compile()?,
            Values(self.constants.iter().map(known).collect()),
        ))
    }
}

/// With a value for each field that reads only the instance, so that the spec need not be stored for it.
fn settled(status: &Body, instance: &Value) -> Result<Body, Error> {
    fn field(body: &Body, values: &Values) -> Result<Body, Error> {
        Ok(match body {
            Body::Map(fields) => {
                let each = |(key, body): (&String, _)| {
                    Ok((
                        key.clone(),
                        field(body, values).map_err(|it| it.about(key))?,
                    ))
                };
                Body::Map(fields.iter().map(each).collect::<Result<_, Error>>()?)
            }
            _ if body
                .programs()
                .flat_map(Program::variables)
                .all(|name| name == INSTANCE) =>
            {
                let known = body.render(values, &[])?;
                Body::Literal(if known.unknown.is_empty() {
                    known.value
                } else {
                    Value::Null
                })
            }
            _ => body.clone(),
        })
    }
    let values = Values([(INSTANCE.to_owned(), Known::complete(instance.clone()))].into());
    field(status, &values).map_err(|error| error.about("in the status"))
}

/// Whether a field is stored as the same value for both instances. One that counts a list of logins is, whatever their
/// passwords.
fn is_same_for(field: &Body, one: &Value, other: &Value) -> bool {
    match (settled(field, one), settled(field, other)) {
        (Ok(Body::Literal(one)), Ok(Body::Literal(other))) => one == other,
        _ => false,
    }
}

fn copy(from: &Value, path: &[Step], to: &mut Value) {
    match (from, path) {
        (Value::Object(entries), [Step::Field(key), rest @ ..]) => {
            if !to.is_object() {
                *to = json!({});
            }
            if let Some(value) = entries.get(key) {
                copy(value, rest, &mut to[key]);
            }
        }
        _ => *to = from.clone(),
    }
}

impl Template {
    fn of(body: &Body) -> Self {
        match body {
            Body::Literal(value) => Self::Literal(value.clone()),
            Body::List(items) => Self::List(items.iter().map(Self::of).collect()),
            Body::Map(entries) => Self::Map(
                entries
                    .iter()
                    .map(|(key, body)| (key.clone(), Self::of(body)))
                    .collect(),
            ),
            Body::Formula(program) => Self::Cel(program.source().to_owned()),
        }
    }

    fn compile(&self) -> Result<Body, Error> {
        Ok(match self {
            Self::Literal(value) => Body::Literal(value.clone()),
            Self::List(items) => {
                Body::List(items.iter().map(Self::compile).collect::<Result<_, _>>()?)
            }
            Self::Map(entries) => {
                let compiled = entries
                    .iter()
                    .map(|(key, template)| Ok((key.clone(), template.compile()?)));
                Body::Map(compiled.collect::<Result<_, Error>>()?)
            }
            Self::Cel(source) => Body::Formula(Arc::new(
                Program::compile_open(source, Dialect::Kro).map_err(|error| {
                    let message = format!(
                        "the stored status cannot be read: {error}\n  help: update crdsmith"
                    );
                    Error::new(ErrorKind::Inventory, message)
                })?,
            )),
        })
    }
}
