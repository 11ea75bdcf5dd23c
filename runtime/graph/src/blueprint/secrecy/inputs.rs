//! Which values of the instance and of the steps are secret: those that go into the data of a Secret, and that no
//! object shows in clear.

use std::collections::{BTreeSet, HashMap};

use crdsmith_cel::{Program, Reference};
use crdsmith_schema::{FieldPath, Step, value_at, value_at_mut};
use serde_json::Value;

use crate::Error;
use crate::blueprint::{
    Blueprint, CompiledNode, CompiledTemplate, Expansion, INSTANCE, PartialValue, overlap, steps,
};
use crate::graph::Role;

/// A place in the instance, or in the output of a step.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Input {
    variable: String,
    /// `None` stands for every item of a list.
    path: Vec<Option<Step>>,
}

impl Input {
    fn at(variable: &str, path: &[Step]) -> Self {
        Self {
            variable: variable.to_owned(),
            path: path.iter().cloned().map(Some).collect(),
        }
    }

    fn overlaps(&self, other: &Self) -> bool {
        let is_same = |(one, other): (&Option<Step>, &Option<Step>)| {
            one.is_none() || other.is_none() || one == other
        };
        self.variable == other.variable && self.path.iter().zip(&other.path).all(is_same)
    }
}

/// What one variable of the expressions is made from.
#[derive(Default)]
struct Variable {
    /// The input that it is, field for field.
    same_as: Option<Input>,
    /// Its computed places, each with the inputs of its expression.
    computed: Vec<(FieldPath, BTreeSet<Input>)>,
    /// Whether it is a list of objects, each of which has those places.
    is_list: bool,
}

struct Provenance(HashMap<String, Variable>);

impl Provenance {
    fn new(parts: &[CompiledNode]) -> Self {
        let instance = Variable {
            same_as: Some(Input::at(INSTANCE, &[])),
            ..Variable::default()
        };
        let mut variables = Self([(INSTANCE.to_owned(), instance)].into());
        for part in parts {
            for (name, list) in &part.loops {
                variables.0.insert(name.clone(), variables.item_of(list));
            }
            variables
                .0
                .insert(part.id.clone(), variables.result_of(part));
        }
        variables
    }

    fn item_of(&self, list: &CompiledTemplate) -> Variable {
        if let CompiledTemplate::Formula(program) = list
            && let Some(read) = only_selection(program)
            && let Some(mut input) = self.selected(&read)
        {
            input.path.push(None);
            let computed = vec![(FieldPath::default(), self.computed_from(&read))];
            return Variable {
                same_as: Some(input),
                computed,
                is_list: false,
            };
        }
        Variable {
            computed: vec![(FieldPath::default(), self.inputs(list.programs()))],
            ..Variable::default()
        }
    }

    fn result_of(&self, part: &CompiledNode) -> Variable {
        if matches!(part.role, Role::Step(_)) {
            let computed = vec![(FieldPath::default(), self.inputs(part.template.programs()))];
            return Variable {
                same_as: Some(Input::at(&part.id, &[])),
                computed,
                is_list: false,
            };
        }
        let formulas = part.template.expressions().into_iter();
        let computed = formulas
            .map(|(place, program)| (above_lists(&place), self.inputs([program])))
            .collect();
        Variable {
            same_as: None,
            computed,
            is_list: !part.loops.is_empty(),
        }
    }

    fn inputs<'a>(&self, programs: impl IntoIterator<Item = &'a Program>) -> BTreeSet<Input> {
        let mut inputs = BTreeSet::new();
        for read in programs.into_iter().flat_map(Program::references) {
            inputs.extend(self.selected(&read));
            inputs.extend(self.computed_from(&read));
        }
        inputs
    }

    fn selected(&self, read: &Reference) -> Option<Input> {
        let mut input = self.0.get(&read.variable)?.same_as.clone()?;
        input.path.extend(steps(read).into_iter().map(Some));
        Some(input)
    }

    fn computed_from(&self, read: &Reference) -> BTreeSet<Input> {
        let Some(variable) = self.0.get(&read.variable) else {
            return BTreeSet::new();
        };
        let path = steps(read);
        let path = path
            .get(usize::from(variable.is_list)..)
            .unwrap_or_default();
        let reached = variable
            .computed
            .iter()
            .filter(|(place, _)| overlap(place.steps(), path));
        reached.flat_map(|(_, inputs)| inputs).cloned().collect()
    }
}

/// What a program reads, if it does no more than select a field.
fn only_selection(program: &Program) -> Option<Reference> {
    let source = program.source().trim();
    let source = source.strip_suffix(".orValue([])").unwrap_or(source);
    if !source
        .chars()
        .all(|it| it.is_ascii_alphanumeric() || matches!(it, '_' | '.' | '?'))
    {
        return None;
    }
    program.references().pop()
}

/// An item that is left out moves those after it, so a list counts as one place.
fn above_lists(place: &FieldPath) -> FieldPath {
    place
        .steps()
        .iter()
        .take_while(|step| matches!(step, Step::Key(_)))
        .cloned()
        .collect()
}

/// A place that anybody who may read its object can see.
struct ClearPlace {
    inputs: BTreeSet<Input>,
    /// What stands there, as far as that is known before anything is deployed.
    texts: Vec<String>,
}

impl ClearPlace {
    fn new(inputs: BTreeSet<Input>, place: &FieldPath, objects: &[PartialValue]) -> Self {
        let place = above_lists(place);
        let values = objects
            .iter()
            .flat_map(|object| scalars(value_at(&object.value, place.steps())));
        Self {
            inputs,
            texts: values.map(|(_, text)| text).collect(),
        }
    }

    fn reads(&self, input: &Input) -> bool {
        self.inputs
            .iter()
            .any(|read| read.overlaps(input) && read.path.len() <= input.path.len())
    }

    /// To read a value is not yet to show it: the place may hold a checksum of it.
    fn shows(&self, input: &Input, text: &str) -> bool {
        self.reads(input) && self.texts.iter().any(|shown| shown.contains(text))
    }
}

/// Each number and each text that is not empty, with its place.
fn scalars(value: &Value) -> Vec<(FieldPath, String)> {
    let (mut found, mut pending) = (Vec::new(), vec![(FieldPath::default(), value)]);
    while let Some((path, value)) = pending.pop() {
        match value {
            Value::String(text) if !text.is_empty() => found.push((path, text.clone())),
            Value::Number(number) => found.push((path, number.to_string())),
            Value::Array(items) => pending.extend(
                items
                    .iter()
                    .enumerate()
                    .map(|(index, it)| (path.join(index), it)),
            ),
            Value::Object(fields) => {
                pending.extend(fields.iter().map(|(key, it)| (path.join(key.as_str()), it)))
            }
            _ => {}
        }
    }
    found
}

/// The inventory is named after the instance, and records its kind.
fn names_the_instance(path: &FieldPath) -> bool {
    matches!(
        path.to_string().as_str(),
        "apiVersion" | "kind" | "metadata.name" | "metadata.namespace"
    )
}

pub struct SecretInputs {
    variables: Provenance,
    /// Each with the words that name it in an error.
    secrets: Vec<(Input, String)>,
    /// The instance, with another value in place of each secret one.
    pub stand_in: Value,
}

impl Blueprint {
    pub fn secret_inputs(&self, instance: &Value) -> Result<SecretInputs, Error> {
        let variables = Provenance::new(&self.parts);
        let (mut in_secrets, mut clear) = (BTreeSet::new(), Vec::new());
        for (part, expansion) in self
            .parts
            .iter()
            .zip(self.preview(self.initial_variables())?)
        {
            for (place, program) in part.template.expressions() {
                let inputs = variables.inputs([program]);
                let is_data = ["data", "stringData"]
                    .iter()
                    .any(|field| overlap(place.steps(), &[(*field).into()]));
                if part.is_secret() && is_data {
                    in_secrets.extend(inputs);
                } else if let Expansion::Objects(objects) = &expansion
                    && !matches!(part.role, Role::Step(_))
                {
                    clear.push(ClearPlace::new(inputs, &place, objects));
                }
            }
        }

        let (mut secrets, mut stand_in) = (Vec::new(), instance.clone());
        for (path, text) in scalars(instance) {
            let input = Input::at(INSTANCE, path.steps());
            let is_in_secret = in_secrets.iter().any(|read| read.overlaps(&input));
            if is_in_secret
                && !names_the_instance(&path)
                && !clear.iter().any(|place| place.shows(&input, &text))
            {
                replace(&mut stand_in, &path);
                secrets.push((input, format!("`{path}`")));
            }
        }
        // What a step returns is not known yet, so an object that reads it is taken to show it.
        for input in in_secrets {
            if input.variable != INSTANCE && !clear.iter().any(|place| place.reads(&input)) {
                let name = format!("the output of the step `{}`", input.variable);
                secrets.push((input, name));
            }
        }
        Ok(SecretInputs {
            variables,
            secrets,
            stand_in,
        })
    }
}

impl SecretInputs {
    /// Names a secret value that `body` reads, by itself or by way of objects and steps.
    pub fn read_by(&self, body: &CompiledTemplate) -> Option<&str> {
        let reads = self.variables.inputs(body.programs());
        let found = self
            .secrets
            .iter()
            .find(|(secret, _)| reads.iter().any(|read| read.overlaps(secret)));
        found.map(|(_, name)| name.as_str())
    }
}

/// Gives a scalar another value of its type.
fn replace(root: &mut Value, path: &FieldPath) {
    let Some(value) = value_at_mut(root, path.steps()) else {
        return;
    };
    let others: [Value; 2] = match &*value {
        Value::Number(number) if number.is_f64() => [1.0.into(), 2.0.into()],
        Value::Number(_) => [1.into(), 2.into()],
        _ => ["?".into(), "!".into()],
    };
    *value = others
        .into_iter()
        .find(|other| other != value)
        .unwrap_or_default();
}
