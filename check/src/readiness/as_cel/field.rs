//! Fields of the object in a CEL expression. kro checks each against the schema, so only what that allows is named.

use crdsmith_schema::{Kind, Schema, Type, Version};

use super::term::{FALSE, TRUE, Term, is_identifier, list, quote};
use crate::readiness::infer::fields::PHASE_NOUNS;
use crate::readiness::infer::is_open;

#[derive(Clone, Copy)]
enum Shape<'a> {
    Declared(&'a Kind, &'a Schema),
    /// No schema says so, but every version of the kind has it.
    Assumed,
    /// It may be anything, so it is reached through `dyn`, which the type checker lets pass.
    Open,
    /// The server would prune it.
    Absent,
}

#[derive(Clone)]
pub(in crate::readiness) struct Field<'a> {
    /// The variable that holds the whole object.
    pub(in crate::readiness) object: &'a str,
    /// That, or a loop's variable.
    start: String,
    steps: String,
    shape: Shape<'a>,
    /// The kind, if its schema is at hand.
    pub(in crate::readiness) schema: Option<(&'a Kind, &'a Version)>,
}

impl<'a> Field<'a> {
    pub(super) fn root(object: &'a str, schema: Option<(&'a Kind, &'a Version)>) -> Self {
        let shape = schema.map_or(Shape::Assumed, |(kind, version)| {
            Shape::of(kind, &version.schema)
        });
        Self {
            object,
            start: object.to_owned(),
            steps: String::new(),
            shape,
            schema,
        }
    }

    /// For what only some versions of a kind have.
    pub(in crate::readiness) fn uncertain(&self) -> Self {
        let shape = if matches!(self.shape, Shape::Assumed) {
            Shape::Open
        } else {
            self.shape
        };
        Self {
            shape,
            ..self.clone()
        }
    }

    /// A field of `metadata`, which CRDs do not spell out.
    pub(super) fn metadata(&self, name: &str) -> Self {
        let (start, steps) = (format!("{}.metadata", self.object), format!(".?{name}"));
        Self {
            start,
            steps,
            shape: Shape::Assumed,
            ..self.clone()
        }
    }

    /// The field at a path such as `status.phase`.
    pub(in crate::readiness) fn at(&self, path: &str) -> Self {
        path.split('.')
            .fold(self.clone(), |field, name| field.property(name))
    }

    pub(super) fn property(&self, name: &str) -> Self {
        let shape = match self.shape {
            Shape::Declared(kind, schema) => match schema.properties.get(name) {
                Some(property) => Shape::of(kind, property),
                None if is_open(schema) => Shape::Open,
                None => Shape::Absent,
            },
            shape => shape,
        };
        // kro takes this one reserved word as it is, as in `metadata.namespace`.
        if is_identifier(name) || name == "namespace" {
            return Self {
                steps: format!("{}.?{name}", self.steps),
                shape,
                ..self.clone()
            };
        }
        let shape = if matches!(shape, Shape::Absent) {
            shape
        } else {
            Shape::Open
        };
        Self {
            steps: format!("{}[?{}]", self.steps, quote(name)),
            shape,
            ..self.clone()
        }
    }

    /// A map's value, or with a number a list's item.
    pub(super) fn index(&self, key: &str) -> Self {
        Self {
            steps: format!("{}[?{key}]", self.steps),
            shape: self.element(),
            ..self.clone()
        }
    }

    fn element(&self) -> Shape<'a> {
        match self.shape {
            Shape::Declared(kind, schema) => schema
                .items
                .as_deref()
                .or(schema.map_values())
                .map_or(Shape::Open, |items| Shape::of(kind, items)),
            shape => shape,
        }
    }

    pub(super) fn declared(&self) -> Option<&'a Schema> {
        if let Shape::Declared(_, schema) = self.shape {
            Some(schema)
        } else {
            None
        }
    }

    /// Whether it may hold fields that no schema lists.
    pub(super) fn is_open(&self) -> bool {
        matches!(self.shape, Shape::Open) || self.declared().is_some_and(is_open)
    }

    /// Whether it, its items or its values may have a field such as `phase`.
    pub(super) fn may_hold_phases(&self) -> bool {
        let has_phase = |part: &Self| {
            PHASE_NOUNS
                .iter()
                .any(|noun| part.property(noun).may_be(Type::String))
        };
        let inner = self
            .declared()
            .into_iter()
            .flat_map(|schema| schema.properties.keys());
        has_phase(self)
            || (self.may_be(Type::Array) && has_phase(&self.index("0")))
            || inner
                .into_iter()
                .any(|name| has_phase(&self.property(name)))
    }

    /// Whether a value of this type can stand here.
    pub(super) fn may_be(&self, wanted: Type) -> bool {
        match self.shape {
            Shape::Declared(_, schema) => {
                schema.value_type == Some(wanted)
                    || (wanted, schema.value_type) == (Type::Integer, Some(Type::Number))
            }
            Shape::Assumed | Shape::Open => true,
            Shape::Absent => false,
        }
    }

    /// The optional that holds its value.
    pub(super) fn optional(&self) -> String {
        let is_plain = |schema: &Schema| {
            schema.value_type != Some(Type::Number)
                && (schema.value_type != Some(Type::String) || schema.format.is_none())
        };
        match self.shape {
            Shape::Declared(_, schema) if is_plain(schema) => {
                format!("{}{}", self.start, self.steps)
            }
            Shape::Assumed => format!("{}{}", self.start, self.steps),
            _ => format!("dyn({}){}", self.start, self.steps),
        }
    }

    /// Its value, or `default` when it is missing.
    pub(super) fn or(&self, wanted: Type, default: &str) -> String {
        if self.may_be(wanted) {
            format!("{}.orValue({default})", self.optional())
        } else {
            default.to_owned()
        }
    }

    pub(super) fn text(&self) -> String {
        self.or(Type::String, "\"\"")
    }

    pub(super) fn count(&self) -> String {
        self.or(Type::Integer, "0")
    }

    pub(super) fn is_set(&self) -> Term {
        match self.shape {
            Shape::Absent => FALSE,
            _ => Term::operand(format!("{}.hasValue()", self.optional())),
        }
    }

    pub(super) fn is(&self, text: &str) -> Term {
        self.is_one_of([text])
    }

    /// A missing string counts as the empty one.
    pub(super) fn is_one_of<'t>(&self, texts: impl IntoIterator<Item = &'t str>) -> Term {
        match texts.into_iter().collect::<Vec<_>>().as_slice() {
            [] => FALSE,
            texts if !self.may_be(Type::String) => Term::Constant(texts.contains(&"")),
            [text] => Term::comparison(format!("{} == {}", self.text(), quote(text))),
            texts => Term::comparison(format!(
                "{} in {}",
                self.text(),
                list(texts.iter().copied())
            )),
        }
    }

    pub(super) fn is_flag(&self, value: bool) -> Term {
        match self.may_be(Type::Boolean) {
            true => Term::comparison(format!(
                "{} == {value}",
                self.or(Type::Boolean, &(!value).to_string())
            )),
            false => FALSE,
        }
    }

    /// Whether it is missing, or names the object's generation.
    pub(in crate::readiness) fn is_current(&self) -> Term {
        let generation = format!("{}.metadata.generation", self.object);
        let value = format!("{}.value()", self.optional());
        let digits = crate::readiness::object::MAX_GENERATION_DIGITS;
        let is_hash = || Term::operand(format!("!{value}.matches(\"^[-+0-9]{{1,{digits}}}$\")"));
        let same_text = || Term::comparison(format!("string({value}) == string({generation})"));
        match (
            self.shape,
            self.may_be(Type::Integer),
            self.may_be(Type::String),
        ) {
            (Shape::Open, ..) => {
                !self.is_set()
                    | same_text()
                    | (Term::comparison(format!("type({value}) == type(\"\")")) & is_hash())
            }
            (_, true, _) => !self.is_set() | Term::comparison(format!("{value} == {generation}")),
            (_, _, true) => !self.is_set() | same_text() | is_hash(),
            _ => TRUE,
        }
    }

    /// Whether it holds something other than a list.
    pub(super) fn is_no_list(&self) -> Term {
        match self.shape {
            Shape::Open => {
                Term::comparison(format!("type({}) != type([])", self.or(Type::Array, "[]")))
            }
            _ => Term::Constant(!self.may_be(Type::Array)) & self.is_set(),
        }
    }

    pub(super) fn is_empty(&self) -> Term {
        match self.may_be(Type::Array) {
            true => Term::comparison(format!("size({}) == 0", self.or(Type::Array, "[]"))),
            false => TRUE,
        }
    }

    /// Whether `test` holds for each item of this list. `name` is the loop's variable.
    pub(super) fn all(&self, name: &str, test: impl FnOnce(&Self) -> Term) -> Term {
        match self.item(name).map(|item| (test(&item), item.start)) {
            None | Some((Term::Constant(true), _)) => TRUE,
            Some((test, name)) => Term::operand(format!(
                "{}.all({name}, {test})",
                self.or(Type::Array, "[]")
            )),
        }
    }

    /// As [`Self::all`], for at least one item.
    pub(super) fn any(&self, name: &str, test: impl FnOnce(&Self) -> Term) -> Term {
        match self.item(name).map(|item| (test(&item), item.start)) {
            None | Some((Term::Constant(false), _)) => FALSE,
            Some((test, name)) => Term::operand(format!(
                "{}.exists({name}, {test})",
                self.or(Type::Array, "[]")
            )),
        }
    }

    /// This map's values, as a list.
    pub(super) fn values(&self) -> Self {
        let (map, key) = (self.or(Type::Object, "{}"), self.local("key"));
        let start = format!("optional.of({map}.map({key}, {map}[{key}]))");
        Self {
            start,
            steps: String::new(),
            shape: Shape::Open,
            ..self.clone()
        }
    }

    fn item(&self, name: &str) -> Option<Self> {
        let item = Self {
            start: self.local(name),
            steps: String::new(),
            shape: self.element(),
            ..self.clone()
        };
        self.may_be(Type::Array).then_some(item)
    }

    /// A name for a loop's variable that does not hide the object.
    pub(super) fn local(&self, name: &str) -> String {
        if name == self.object {
            format!("{name}1")
        } else {
            name.to_owned()
        }
    }
}

impl<'a> Shape<'a> {
    fn of(kind: &'a Kind, schema: &'a Schema) -> Self {
        let schema = kind.definitions.resolve(schema);
        if schema.value_type.is_some() && !schema.int_or_string {
            Self::Declared(kind, schema)
        } else {
            Self::Open
        }
    }
}
