//! Gives a part's expressions their values, as far as those are known.

use crdsmith_cel::{Binding, Budget, ErrorKind, Program, Schema, Shape};
use crdsmith_schema::{FieldPath, Step};
use serde_json::{Map, Value};

use super::{CompiledNode, CompiledTemplate, INSTANCE, PartialValue, Variables, steps};
use crate::Error;

/// kro's default limit on the objects of one loop.
pub const MAX_OBJECTS_PER_LOOP: usize = 1000;

pub enum Expansion {
    /// A condition is false.
    Excluded,
    /// The CEL of a condition or a list that has no value yet.
    Undecided(String),
    Objects(Vec<PartialValue>),
}

/// An object of which one field is known.
pub struct OneField(pub &'static str, pub &'static dyn Schema);

/// A Secret as kro sees it.
pub const DECODED_SECRET: OneField = OneField("data", &Shape::Map(&Shape::Bytes));

impl Schema for OneField {
    fn shape(&self) -> Shape<'_> {
        Shape::Object {
            open: true,
            resource: false,
        }
    }

    fn property(&self, name: &str) -> Option<&dyn Schema> {
        (name == self.0).then_some(self.1)
    }
}

struct Renderer<'a> {
    values: &'a Variables,
    items: &'a [(&'a str, PartialValue)],
    path: Vec<Step>,
    rendered: PartialValue,
    /// `None` for a value that becomes no object.
    part: Option<&'a CompiledNode>,
}

impl<'a> Renderer<'a> {
    fn variable(&self, name: &str) -> Option<&'a PartialValue> {
        self.items
            .iter()
            .find(|(item, _)| *item == name)
            .map(|(_, item)| item)
            .or_else(|| self.values.0.get(name))
    }

    fn binding(&self, value: &'a Value) -> Binding<'a> {
        match value {
            _ if !self.part.is_some_and(|part| part.is_read_as_by_kro) => Binding::json(value),
            _ if value["kind"] == "Secret" => Binding::typed(value, &DECODED_SECRET),
            _ if value[0]["kind"] == "Secret" => {
                Binding::typed(value, &Shape::List(&DECODED_SECRET))
            }
            _ => Binding::json(value),
        }
    }

    /// `None` for an empty optional, which leaves its field out.
    fn body(&mut self, body: &CompiledTemplate) -> Result<Option<Value>, Error> {
        Ok(Some(match body {
            CompiledTemplate::Literal(value) => value.clone(),
            CompiledTemplate::List(items) => {
                let mut list = Vec::new();
                for item in items {
                    list.extend(self.child(list.len().into(), item)?);
                }
                list.into()
            }
            CompiledTemplate::Map(entries) => {
                let mut map = Map::new();
                for (key, value) in entries {
                    map.extend(
                        self.child(key.as_str().into(), value)?
                            .map(|value| (key.clone(), value)),
                    );
                }
                map.into()
            }
            CompiledTemplate::Formula(program) => return self.formula(program),
        }))
    }

    fn child(&mut self, step: Step, body: &CompiledTemplate) -> Result<Option<Value>, Error> {
        self.path.push(step);
        let value = self.body(body);
        self.path.pop();
        value
    }

    fn formula(&mut self, program: &Program) -> Result<Option<Value>, Error> {
        let here: FieldPath = self.path.iter().cloned().collect();
        let reads: Vec<_> = program
            .references()
            .iter()
            .map(|read| (self.variable(&read.variable), steps(read)))
            .collect();
        if reads
            .iter()
            .any(|(known, path)| known.is_some_and(|known| known.is_secret(path)))
        {
            self.rendered.secret.push(here.clone());
        }
        if reads
            .iter()
            .all(|(known, path)| known.is_some_and(|known| known.has(path)))
        {
            match program.evaluate(
                |name| Some(self.binding(&self.variable(name)?.value)),
                &mut Budget::default(),
            ) {
                Ok(value) => return Ok(Some(value).filter(|value| !value.is_null())),
                Err(error)
                    if error.kind() == ErrorKind::Missing && self.reads_only_given(program) =>
                {
                    return Err(lacking(program, &here, error));
                }
                // A live object may get the field later.
                Err(error) if error.kind() == ErrorKind::Missing => {}
                Err(error) => {
                    return Err(Error::at(
                        &here,
                        format_args!("`{}` fails: {error}", program.source()),
                    ));
                }
            }
        }
        // Whatever else it reads, waiting for that would not help.
        let required = self
            .part
            .into_iter()
            .flat_map(|_| program.required_references());
        for (name, path) in required.map(|read| (read.variable.clone(), steps(&read))) {
            if self.variable(&name).is_some_and(|known| known.lacks(&path)) {
                return Err(lacking(program, &here, FieldPath::from_iter(path)));
            }
        }
        self.rendered
            .unknown
            .push((here, program.source().to_owned()));
        Ok(Some(Value::Null))
    }

    fn reads_only_given(&self, program: &Program) -> bool {
        program
            .variables()
            .all(|name| self.variable(name).is_some_and(|known| known.is_given))
    }
}

fn lacking(program: &Program, place: &FieldPath, what: impl std::fmt::Display) -> Error {
    let help = "set it in the spec, or give the field a default";
    Error::at(
        place,
        format_args!(
            "`{}` reads what the instance lacks: {what}\n  help: {help}",
            program.source()
        ),
    )
}

impl CompiledTemplate {
    pub fn render(
        &self,
        values: &Variables,
        items: &[(&str, PartialValue)],
    ) -> Result<PartialValue, Error> {
        self.render_as(values, items, None)
    }

    fn render_as(
        &self,
        values: &Variables,
        items: &[(&str, PartialValue)],
        part: Option<&CompiledNode>,
    ) -> Result<PartialValue, Error> {
        let mut renderer = Renderer {
            values,
            items,
            path: Vec::new(),
            rendered: PartialValue::default(),
            part,
        };
        renderer.rendered.value = renderer.body(self)?.unwrap_or_default();
        Ok(renderer.rendered)
    }
}

impl CompiledNode {
    /// The objects that this part stands for, given what is known of the others.
    pub fn expand(&self, values: &Variables) -> Result<Expansion, Error> {
        let expansion = self
            .expand_unlabelled(values)
            .map_err(|error| error.about(&self.label))?;
        if let Expansion::Objects(objects) = &expansion {
            self.check_secret_keys(objects)?;
        }
        Ok(expansion)
    }

    fn expand_unlabelled(&self, values: &Variables) -> Result<Expansion, Error> {
        let mut undecided = None;
        for condition in &self.conditions {
            let mut known = condition.render_as(values, &[], Some(self))?;
            match (known.unknown.pop(), known.value) {
                (Some((_, cel)), _) => undecided = Some(cel),
                (None, Value::Bool(true)) => {}
                (None, Value::Bool(false) | Value::Null) => return Ok(Expansion::Excluded),
                _ => return Err(Error::definition("its condition is not a boolean")),
            }
        }
        if let Some(cel) = undecided {
            return Ok(Expansion::Undecided(cel));
        }
        let mut combinations = vec![Vec::new()];
        for (name, list) in &self.loops {
            let mut known = list.render_as(values, &[], Some(self))?;
            let items = match (known.unknown.pop(), known.value) {
                (Some((_, cel)), _) => return Ok(Expansion::Undecided(cel)),
                (None, Value::Array(items)) => items,
                (None, Value::Null) => Vec::new(),
                _ => {
                    return Err(Error::definition(
                        "it loops over something that is not a list",
                    ));
                }
            };
            if combinations.len().saturating_mul(items.len()) > MAX_OBJECTS_PER_LOOP {
                return Err(Error::definition(format!(
                    "its loop gives more than {MAX_OBJECTS_PER_LOOP} objects"
                )));
            }
            let secret: Vec<_> = known
                .secret
                .first()
                .map(|_| FieldPath::default())
                .into_iter()
                .collect();
            let is_given = list
                .programs()
                .flat_map(Program::variables)
                .all(|name| name == INSTANCE);
            let item = |value: &Value| {
                (
                    name.as_str(),
                    PartialValue {
                        secret: secret.clone(),
                        is_given,
                        ..PartialValue::complete(value.clone())
                    },
                )
            };
            let extend = |earlier: &Vec<_>| {
                items
                    .iter()
                    .map(|value| [earlier.clone(), vec![item(value)]].concat())
                    .collect::<Vec<_>>()
            };
            combinations = combinations.iter().flat_map(extend).collect();
        }
        combinations
            .iter()
            .map(|items| self.template.render_as(values, items, Some(self)))
            .collect::<Result<_, _>>()
            .map(Expansion::Objects)
    }

    /// What other parts read under this one's id.
    pub fn as_variable(&self, objects: &[PartialValue]) -> PartialValue {
        match objects {
            [only] if self.loops.is_empty() => only.clone(),
            _ => PartialValue::list(objects),
        }
    }
}
