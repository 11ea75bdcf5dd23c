//! A built-in kind in the form that the walks need: with its facts, and with each reference and
//! each type's rules looked up once.

use std::collections::HashMap;

use crdsmith_schema_model::built_in::with_facts;
use crdsmith_schema_model::embed::definition_name;
use crdsmith_schema_model::{Definitions, Kind, KubernetesVersion, Schema, Type};

use super::groups;
use super::rule::Rule;

pub(in crate::validate) struct BuiltInKind {
    pub(in crate::validate) kind: Kind,
    /// The first are those of the kind's versions, in their order.
    pub(super) structs: Vec<Struct>,
}

pub(super) struct Struct {
    pub(super) fields: Vec<(String, Shape)>,
    /// The indexes of the fields that are filled in when they are missing.
    pub(super) filled: Vec<usize>,
    pub(super) required: Vec<String>,
    pub(super) rules: &'static [Rule],
}

pub(super) struct Shape {
    /// As it stands in its struct, with the field's facts.
    pub(super) schema: Box<Schema>,
    pub(super) form: Form,
}

pub(super) enum Form {
    /// By its index in [`BuiltInKind::structs`].
    Struct(usize),
    List(Box<Shape>),
    Map(Box<Shape>),
    Quantity,
    /// With the schema that gives its type.
    Scalar(Box<Schema>),
    Any,
}

impl Struct {
    /// Finds fields by their names. Keys mostly come in the fields' own order, so each search starts
    /// where the last one ended.
    pub(super) fn finder<'a>(&'a self) -> impl FnMut(&str) -> Option<&'a Shape> {
        let mut next = 0;
        move |name| {
            let mut indexes = (next..self.fields.len()).chain(0..next);
            let index = indexes.find(|&index| self.fields[index].0 == name)?;
            next = index + 1;
            Some(&self.fields[index].1)
        }
    }
}

impl BuiltInKind {
    pub(in crate::validate) fn new(kind: &Kind, release: KubernetesVersion) -> Self {
        let kind = with_facts(kind, release);
        let versions = kind.versions.iter();
        let roots = versions.map(|version| {
            (
                definition_name(version).unwrap_or_default(),
                &version.schema,
            )
        });
        let mut compiler = Compiler {
            definitions: &kind.definitions,
            found: roots.collect(),
            indexes: HashMap::new(),
        };
        let mut structs = Vec::new();
        while let Some(&(definition, schema)) = compiler.found.get(structs.len()) {
            structs.push(compiler.compile(definition, schema));
        }
        Self { kind, structs }
    }
}

struct Compiler<'a> {
    definitions: &'a Definitions,
    /// The structs that have an index so far, with the names of their definitions.
    found: Vec<(&'a str, &'a Schema)>,
    indexes: HashMap<&'a str, usize>,
}

impl<'a> Compiler<'a> {
    fn compile(&mut self, definition: &str, schema: &'a Schema) -> Struct {
        let (mut fields, mut filled) = (Vec::new(), Vec::new());
        for (index, (name, property)) in schema.properties.iter().enumerate() {
            let shape = self.shape(property);
            let is_inline = property.server.zero_is_unset && matches!(shape.form, Form::Struct(_));
            if is_inline || property.default.is_some() {
                filled.push(index);
            }
            fields.push((name.clone(), shape));
        }
        Struct {
            fields,
            filled,
            required: schema.required.clone(),
            rules: groups::rules_of(definition),
        }
    }

    fn shape(&mut self, written: &'a Schema) -> Shape {
        let schema = self.definitions.resolve(written);
        let form = match (written.reference.as_deref(), schema.value_type) {
            _ if schema.preserve_unknown_fields => Form::Any,
            (Some(definition), _) if definition.ends_with("api.resource.Quantity") => {
                Form::Quantity
            }
            (Some(definition), Some(Type::Object)) => Form::Struct(self.index(definition, schema)),
            (None, Some(Type::Object)) => match schema.map_values() {
                Some(values) => Form::Map(Box::new(self.shape(values))),
                None => Form::Any,
            },
            (None, Some(Type::Array)) => match &schema.items {
                Some(items) => Form::List(Box::new(self.shape(items))),
                None => Form::Any,
            },
            _ => Form::Scalar(Box::new(schema.clone())),
        };
        let schema = Box::new(written.clone());
        Shape { schema, form }
    }

    fn index(&mut self, definition: &'a str, schema: &'a Schema) -> usize {
        *self.indexes.entry(definition).or_insert_with(|| {
            self.found.push((definition, schema));
            self.found.len() - 1
        })
    }
}
