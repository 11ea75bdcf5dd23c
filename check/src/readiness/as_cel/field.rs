//! Fields of the object in a CEL expression. kro checks each against the schema, so only what that
//! allows is named.

use crdsmith_cel_writer::{Source, is_identifier};
use crdsmith_schema_model::{Kind, Schema, Type, Version};

use super::term::{FALSE, TRUE, Term, integer, list};
use crate::readiness::object::{MAX_GENERATION_DIGITS, is_open};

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

#[derive(Clone)]
pub(crate) struct Field<'a> {
    /// The variable that holds the whole object.
    pub(crate) variable: &'a str,
    /// The kind, if its schema is at hand.
    pub(crate) schema: Option<(&'a Kind, &'a Version)>,
    /// The only controller whose entries in the status count.
    pub(crate) controller: Option<&'a str>,
    /// The optional that holds the field's value, and the same reached through `dyn`.
    typed: Source,
    untyped: Source,
    shape: Shape<'a>,
}

impl<'a> Field<'a> {
    pub(crate) fn root(
        variable: &'a str,
        schema: Option<(&'a Kind, &'a Version)>,
        controller: Option<&'a str>,
    ) -> Self {
        let shape = match schema {
            Some((kind, version)) => Shape::of(kind, &version.schema),
            None => Shape::Assumed,
        };
        Self {
            variable,
            schema,
            controller,
            typed: Source::name(variable),
            untyped: Source::call("dyn", [Source::name(variable)]),
            shape,
        }
    }

    fn starting_at(&self, start: Source, shape: Shape<'a>) -> Self {
        Self {
            untyped: Source::call("dyn", [start.clone()]),
            typed: start,
            shape,
            ..*self
        }
    }

    fn select(&self, shape: Shape<'a>, step: &dyn Fn(&Source) -> Source) -> Self {
        Self {
            typed: step(&self.typed),
            untyped: step(&self.untyped),
            shape,
            ..*self
        }
    }

    /// For what only some versions of a kind have.
    pub(crate) fn uncertain(&self) -> Self {
        match self.shape {
            Shape::Assumed => self.select(Shape::Open, &Source::clone),
            _ => self.clone(),
        }
    }

    /// A field of `metadata`, which CRDs do not spell out.
    pub(crate) fn metadata(&self, name: &str) -> Self {
        let metadata = Source::name(self.variable).field("metadata");
        self.starting_at(metadata, Shape::Assumed).property(name)
    }

    /// The field at a path such as `status.phase`.
    pub(crate) fn at(&self, path: &str) -> Self {
        let names = path.split('.');
        names.fold(self.clone(), |field, name| field.property(name))
    }

    pub(crate) fn property(&self, name: &str) -> Self {
        let mut shape = self.shape;
        if let Shape::Declared(kind, schema) = shape {
            shape = match schema.properties.get(name) {
                Some(property) => Shape::of(kind, property),
                None if is_open(schema) => Shape::Open,
                None => Shape::Absent,
            };
        }
        // kro takes this one reserved word as it is.
        if is_identifier(name) || name == "namespace" {
            return self.select(shape, &|whole| whole.optional_field(name));
        }
        if !matches!(shape, Shape::Absent) {
            shape = Shape::Open;
        }
        self.select(shape, &|whole| whole.optional_index(&Source::string(name)))
    }

    /// A map's value, or with a number a list's item.
    pub(crate) fn index(&self, key: &Source) -> Self {
        self.select(self.element(), &|whole| whole.optional_index(key))
    }

    fn element(&self) -> Shape<'a> {
        let Shape::Declared(kind, schema) = self.shape else {
            return self.shape;
        };
        let element = schema.items.as_deref().or(schema.map_values());
        element.map_or(Shape::Open, |element| Shape::of(kind, element))
    }

    pub(crate) fn declared(&self) -> Option<&'a Schema> {
        match self.shape {
            Shape::Declared(_, schema) => Some(schema),
            _ => None,
        }
    }

    /// The names of the properties that its schema lists.
    pub(crate) fn property_names(&self) -> Vec<&'a str> {
        match self.declared() {
            Some(schema) => schema.properties.keys().map(String::as_str).collect(),
            None => Vec::new(),
        }
    }

    /// Whether it may hold fields that no schema lists.
    pub(crate) fn is_open(&self) -> bool {
        matches!(self.shape, Shape::Open) || self.declared().is_some_and(is_open)
    }

    /// Whether a value of this type can stand here.
    pub(crate) fn may_be(&self, wanted: Type) -> bool {
        match self.shape {
            Shape::Declared(_, schema) => {
                schema.value_type == Some(wanted)
                    || (wanted, schema.value_type) == (Type::Integer, Some(Type::Number))
            }
            Shape::Assumed | Shape::Open => true,
            Shape::Absent => false,
        }
    }

    /// The optional that holds its value. A double or a formatted string would not agree with our
    /// literals.
    fn optional(&self) -> &Source {
        match self.shape {
            Shape::Declared(_, schema) => match schema.value_type {
                Some(Type::Number) => &self.untyped,
                Some(Type::String) if schema.format.is_some() => &self.untyped,
                _ => &self.typed,
            },
            Shape::Assumed => &self.typed,
            Shape::Open | Shape::Absent => &self.untyped,
        }
    }

    /// Its value, or `default` when it is missing.
    pub(crate) fn or(&self, wanted: Type, default: Source) -> Source {
        if !self.may_be(wanted) {
            return default;
        }
        self.optional().method("orValue", [default])
    }

    pub(crate) fn text(&self) -> Source {
        self.or(Type::String, Source::string(""))
    }

    pub(crate) fn count(&self) -> Source {
        self.or(Type::Integer, integer(0))
    }

    fn items(&self) -> Source {
        self.or(Type::Array, list(&[]))
    }

    pub(crate) fn is_set(&self) -> Term {
        match self.shape {
            Shape::Absent => FALSE,
            _ => Term::Holds(self.optional().method("hasValue", [])),
        }
    }

    pub(crate) fn is(&self, text: &str) -> Term {
        self.is_one_of(&[text])
    }

    /// A missing string counts as the empty one.
    pub(crate) fn is_one_of(&self, texts: &[&str]) -> Term {
        if texts.is_empty() || !self.may_be(Type::String) {
            return Term::Constant(texts.contains(&""));
        }
        match texts {
            [text] => Term::compare(&self.text(), "==", &Source::string(text)),
            _ => Term::compare(&self.text(), "in", &list(texts)),
        }
    }

    /// `words` are in lower case.
    pub(crate) fn is_in_any_case(&self, words: &[&str]) -> Term {
        Term::compare(&self.text().method("lowerAscii", []), "in", &list(words))
    }

    pub(crate) fn is_flag(&self, value: bool) -> Term {
        if !self.may_be(Type::Boolean) {
            return FALSE;
        }
        let found = self.or(Type::Boolean, Term::Constant(!value).source());
        Term::compare(&found, "==", &Term::Constant(value).source())
    }

    /// Whether it is missing, or names the object's generation.
    pub(crate) fn is_current(&self) -> Term {
        let metadata = Source::name(self.variable).field("metadata");
        let generation = metadata.field("generation");
        let value = self.optional().method("value", []);
        let is_hash = !Term::matches(&value, &format!("^[-+0-9]{{1,{MAX_GENERATION_DIGITS}}}$"));
        let as_text = |number: &Source| Source::call("string", [number.clone()]);
        let has_same_text = Term::compare(&as_text(&value), "==", &as_text(&generation));
        if matches!(self.shape, Shape::Open) {
            !self.is_set() | has_same_text | (Term::has_type_of(&value, "\"\"") & is_hash)
        } else if self.may_be(Type::Integer) {
            !self.is_set() | Term::compare(&value, "==", &generation)
        } else if self.may_be(Type::String) {
            !self.is_set() | has_same_text | is_hash
        } else {
            TRUE
        }
    }

    /// Whether it holds something other than a list.
    pub(crate) fn is_no_list(&self) -> Term {
        match self.shape {
            Shape::Open => !Term::has_type_of(&self.items(), "[]"),
            _ => Term::Constant(!self.may_be(Type::Array)) & self.is_set(),
        }
    }

    pub(crate) fn is_empty(&self) -> Term {
        if !self.may_be(Type::Array) {
            return TRUE;
        }
        Term::compare(&Source::call("size", [self.items()]), "==", &integer(0))
    }

    /// Whether `test` holds for each item of this list. `name` is the loop's variable.
    pub(crate) fn all(&self, name: &str, test: impl FnOnce(&Self) -> Term) -> Term {
        if !self.may_be(Type::Array) {
            return TRUE;
        }
        let item = self.starting_at(self.local(name), self.element());
        test(&item).for_all(&item.typed, &self.items())
    }

    /// As [`Self::all`], for at least one item.
    pub(crate) fn any(&self, name: &str, test: impl FnOnce(&Self) -> Term) -> Term {
        if !self.may_be(Type::Array) {
            return FALSE;
        }
        let item = self.starting_at(self.local(name), self.element());
        test(&item).for_any(&item.typed, &self.items())
    }

    /// This map's values, as a list.
    pub(crate) fn values(&self) -> Self {
        let (map, key) = (self.or(Type::Object, Source::name("{}")), self.local("key"));
        let values = map.method("map", [key.clone(), map.index(&key)]);
        self.starting_at(Source::call("optional.of", [values]), Shape::Open)
    }

    /// A loop's variable that does not hide the object.
    pub(crate) fn local(&self, name: &str) -> Source {
        let suffix = if name == self.variable { "1" } else { "" };
        Source::name([name, suffix].concat())
    }
}
