//! A composition's status expressions, stored so that any process can evaluate them.

use std::collections::BTreeMap;
use std::sync::Arc;

use crdsmith_cel::{Dialect, Program, Step};
use crdsmith_runtime_graph::blueprint::{
    Blueprint, CompiledTemplate, INSTANCE, PartialValue, Variables,
};
use crdsmith_schema::FieldPath;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Error, ErrorExt, ErrorKind, Result};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StoredStatus {
    template: Template,
    /// What the expressions read that is no live object: the instance, steps' outputs and empty
    /// loops.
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
    /// Refuses a status whose part that reads only the instance fails, or that would give away what
    /// goes into a Secret.
    pub(crate) fn check(blueprint: &Blueprint) -> Result<()> {
        let (Some(status), Some(instance)) = (&blueprint.status, &blueprint.instance) else {
            return Ok(());
        };
        folded(status, instance)?;
        let secrets = blueprint.secret_inputs(instance)?;
        let mut pending = vec![(FieldPath::default(), status)];
        while let Some((path, field)) = pending.pop() {
            if let CompiledTemplate::Map(fields) = field {
                for (key, field) in fields.iter().rev() {
                    pending.push((path.join(key.as_str()), field));
                }
            } else if let Some(secret) = secrets.read_by(field)
                && !is_same_for(field, instance, &secrets.stand_in)
            {
                let message = format!(
                    "the status field {path} is made from {secret}, which goes into a Secret, but a status is stored \
                     and shown in clear"
                );
                let help = "give the name of the Secret instead";
                return Err(Error::definition(message).with_help(help));
            }
        }
        Ok(())
    }

    /// Keeps of each `constant` only the fields that are read, and nothing of one that holds a
    /// secret.
    pub(crate) fn new<'a>(
        body: &CompiledTemplate,
        constant: impl Fn(&str) -> Option<&'a PartialValue>,
    ) -> Self {
        let folded = constant(INSTANCE).and_then(|instance| folded(body, &instance.value).ok());
        let body = folded.as_ref().unwrap_or(body);
        let mut constants = BTreeMap::new();
        for reference in body.programs().flat_map(|program| program.references()) {
            if let Some(value) = constant(&reference.variable)
                && value.secret.is_empty()
            {
                let kept = constants.entry(reference.variable).or_default();
                copy(&value.value, &reference.path, kept);
            }
        }
        Self {
            template: Template::of(body),
            constants,
        }
    }

    /// The template, and the values to which the live objects are still to be added.
    pub(crate) fn compile(&self) -> Result<(CompiledTemplate, Variables)> {
        let mut values = Variables::default();
        for (name, value) in self.constants.clone() {
            values.insert(name, PartialValue::complete(value));
        }
        Ok((self.template.compile()?, values))
    }
}

/// With a value for each field that reads only the instance, so that the spec need not be stored
/// for it.
fn folded(status: &CompiledTemplate, instance: &Value) -> Result<CompiledTemplate> {
    let mut values = Variables::default();
    values.insert(INSTANCE, PartialValue::complete(instance.clone()));
    fold(status, &values).map_err(|error| error.about("in the status"))
}

fn fold(body: &CompiledTemplate, values: &Variables) -> Result<CompiledTemplate> {
    if let CompiledTemplate::Map(fields) = body {
        let mut fields = fields.clone();
        for (key, field) in &mut fields {
            *field = fold(field, values).map_err(|error| error.about(key))?;
        }
        return Ok(CompiledTemplate::Map(fields));
    }
    let mut variables = body.programs().flat_map(Program::variables);
    if variables.any(|name| name != INSTANCE) {
        return Ok(body.clone());
    }
    let rendered = body.render(values, &[])?;
    if !rendered.unknown.is_empty() {
        return Ok(CompiledTemplate::Literal(Value::Null));
    }
    Ok(CompiledTemplate::Literal(rendered.value))
}

/// Whether a field is stored as the same value for both instances. One that counts a list of logins
/// is, whatever their passwords.
fn is_same_for(field: &CompiledTemplate, one: &Value, other: &Value) -> bool {
    match (folded(field, one), folded(field, other)) {
        (Ok(CompiledTemplate::Literal(one)), Ok(CompiledTemplate::Literal(other))) => one == other,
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
    fn of(body: &CompiledTemplate) -> Self {
        match body {
            CompiledTemplate::Literal(value) => Self::Literal(value.clone()),
            CompiledTemplate::List(items) => Self::List(items.iter().map(Self::of).collect()),
            CompiledTemplate::Map(entries) => Self::Map(
                entries
                    .iter()
                    .map(|(key, body)| (key.clone(), Self::of(body)))
                    .collect(),
            ),
            CompiledTemplate::Cel(program) => Self::Cel(program.source().to_owned()),
        }
    }

    fn compile(&self) -> Result<CompiledTemplate> {
        Ok(match self {
            Self::Literal(value) => CompiledTemplate::Literal(value.clone()),
            Self::List(items) => {
                CompiledTemplate::List(items.iter().map(Self::compile).collect::<Result<_, _>>()?)
            }
            Self::Map(entries) => {
                let compiled = entries
                    .iter()
                    .map(|(key, template)| Ok((key.clone(), template.compile()?)));
                CompiledTemplate::Map(compiled.collect::<Result<_>>()?)
            }
            Self::Cel(source) => {
                let program = Program::compile_open(source, Dialect::Kro).map_err(|error| {
                    let error = Error::from_source(ErrorKind::Inventory, error);
                    error
                        .about("the stored status cannot be read")
                        .with_help("update crdsmith")
                })?;
                CompiledTemplate::Cel(Arc::new(program))
            }
        })
    }
}
