//! What the old schema says of the values that terms stand for.

use crdsmith_cel::Shape;
use crdsmith_schema::{Schema, Type};
use serde_json::Value;

use super::term::{Fold, Function, Term, Variable};

/// Whether CEL parses the string as bytes, a duration or a time. That can fail even for a string
/// that its format allows.
pub(super) fn is_parsed(schema: &Schema) -> bool {
    schema.value_type == Some(Type::String)
        && !matches!(Shape::string(schema.format.as_deref()), Shape::String)
}

/// The old schema of a value that is not null.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub(super) schema: &'a Schema,
    is_root: bool,
}

impl<'a> Place<'a> {
    pub(super) fn new(schema: &'a Schema, is_root: bool) -> Self {
        Self { schema, is_root }
    }

    fn inside(schema: &'a Schema) -> Option<Self> {
        let is_known = !schema.nullable && schema.reference.is_none();
        is_known.then_some(Self::new(schema, false))
    }

    pub(super) fn value_type(self) -> Option<Type> {
        let schema = self.schema;
        let is_certain = !schema.int_or_string && schema.unsupported.is_none();
        schema.value_type.filter(|_| is_certain)
    }

    /// Whether it is a string, an integer or a boolean, to CEL as in JSON.
    pub(super) fn is_plain(self) -> bool {
        match self.value_type() {
            Some(Type::String) => !is_parsed(self.schema),
            other => matches!(other, Some(Type::Integer | Type::Boolean)),
        }
    }

    /// Whether comparing it can parse no string, be it the value itself or one inside.
    fn is_safe_to_compare(self) -> bool {
        let schema = self.schema;
        !is_parsed(schema)
            && schema.properties.is_empty()
            && schema.items.is_none()
            && schema.map_values().is_none()
    }

    pub(super) fn is_type_of(self, value: &Value) -> bool {
        match self.value_type() {
            Some(Type::String) => value.is_string(),
            Some(Type::Integer) => value.is_i64(),
            Some(Type::Boolean) => value.is_boolean(),
            _ => false,
        }
    }

    /// All the values that it can have, if the schema lists them.
    pub(super) fn values(self) -> Option<Vec<Value>> {
        let listed = self.schema.listed_values();
        if self.value_type() == Some(Type::Boolean) && listed.is_empty() {
            return Some(vec![true.into(), false.into()]);
        }
        let are_plain = self.is_plain() && listed.iter().all(|value| self.is_type_of(value));
        (are_plain && !listed.is_empty()).then(|| listed.to_vec())
    }

    /// The server, and not the schema, decides about these fields.
    fn is_servers_field(self, name: &str) -> bool {
        (self.is_root || self.schema.embedded_resource)
            && matches!(name, "apiVersion" | "kind" | "metadata")
    }

    pub(super) fn field(self, name: &str) -> Option<Self> {
        if self.is_servers_field(name) || self.value_type() != Some(Type::Object) {
            return None;
        }
        Self::inside(
            self.schema
                .properties
                .get(name)
                .or(self.schema.map_values())?,
        )
    }

    fn is_closed(self) -> bool {
        let schema = self.schema;
        self.value_type() == Some(Type::Object)
            && !schema.preserve_unknown_fields
            && schema.additional_properties.is_none()
    }

    /// Whether every value has this field, or none.
    pub(super) fn presence(self, name: &str) -> Option<bool> {
        if self.is_servers_field(name) {
            return None;
        }
        if self.is_closed() && !self.schema.properties.contains_key(name) {
            return Some(false);
        }
        // A status subresource is discarded after its defaults are filled in.
        if self.is_root && name == "status" {
            return None;
        }
        self.field(name)?;
        let declared = self.schema.properties.get(name);
        let has_default = declared.is_some_and(|field| field.default.is_some());
        (has_default || self.schema.requires(name)).then_some(true)
    }

    /// The least and the most that [`Function::Size`] or [`Function::Count`] can be.
    pub(super) fn extent(self, function: &Function) -> (Option<u64>, Option<u64>) {
        let schema = self.schema;
        match (self.value_type(), function) {
            (Some(Type::Array), Function::Size) => (schema.min_items, schema.max_items),
            (Some(Type::Object), Function::Size) if schema.map_values().is_none() => (None, None),
            (Some(Type::Object), _) => {
                let names = schema.properties.keys();
                let present = names.filter(|name| self.presence(name) == Some(true));
                let is_resource = self.is_root || schema.embedded_resource;
                let declared = schema.properties.len() as u64;
                let declared = (self.is_closed() && !is_resource).then_some(declared);
                (
                    schema.min_properties.max(Some(present.count() as u64)),
                    schema.max_properties.into_iter().chain(declared).min(),
                )
            }
            _ => (None, None),
        }
    }
}

/// The places of the variables, and the outcomes that the case at hand assumes.
pub(super) struct Facts<'a> {
    this: Place<'a>,
    /// The variables of the loops around, innermost last.
    pub(super) items: Vec<(Variable, Option<Place<'a>>)>,
    /// Each term with a constant or an error.
    pub(super) assumed: Vec<(Term, Term)>,
}

impl<'a> Facts<'a> {
    pub(super) fn new(this: Place<'a>) -> Self {
        Self {
            this,
            items: Vec::new(),
            assumed: Vec::new(),
        }
    }

    pub(super) fn outcome(&self, term: &Term) -> Option<&Term> {
        let found = self.assumed.iter().find(|(known, _)| known == term);
        found.map(|(_, outcome)| outcome)
    }

    pub(super) fn place(&self, term: &Term) -> Option<Place<'a>> {
        match term {
            Term::Variable(Variable::This | Variable::Old) => Some(self.this),
            Term::Variable(item) => self.items.iter().rfind(|(known, _)| known == item)?.1,
            Term::Field(parent, name) => self.place(parent)?.field(name),
            _ => None,
        }
    }

    /// The place of a loop's variable.
    pub(super) fn item_of(&self, range: &Term) -> Option<Place<'a>> {
        if let Term::Loop(inner) = range
            && inner.fold == Fold::Filter
        {
            return self.item_of(&inner.range);
        }
        let list = self.place(range)?.schema;
        // Such a list lets its items keep unknown fields too.
        if list.preserve_unknown_fields {
            return None;
        }
        Place::inside(list.items.as_deref()?)
    }

    /// The schema of a term that is a string.
    pub(super) fn text_schema(&self, term: &Term) -> Option<&'a Schema> {
        if let Term::Call(Function::Text, arguments) = term {
            return Some(self.place(arguments.first()?)?.schema);
        }
        let place = self.place(term)?;
        (place.is_plain() && place.value_type() == Some(Type::String)).then_some(place.schema)
    }

    pub(super) fn presence(&self, parent: &Term, name: &str) -> Option<bool> {
        match self.outcome(&parent.has(name)) {
            Some(Term::Constant(Value::Bool(is_present))) => Some(*is_present),
            Some(_) => None,
            None if self.is_safe(parent) => self.place(parent)?.presence(name),
            None => None,
        }
    }

    fn value_type(&self, term: &Term) -> Option<Type> {
        self.place(term)?.value_type()
    }

    pub(super) fn is_integer(&self, term: &Term) -> bool {
        matches!(term, Term::Call(Function::Size | Function::Count, _))
            || self.value_type(term) == Some(Type::Integer)
    }

    pub(super) fn is_collection(&self, term: &Term) -> bool {
        self.place(term)
            .is_some_and(|place| match place.value_type() {
                Some(Type::Object) => place.schema.map_values().is_some(),
                other => other == Some(Type::Array),
            })
    }

    /// Whether a term is certain not to be an error.
    pub(super) fn is_safe(&self, term: &Term) -> bool {
        let (function, arguments) = match term {
            Term::Constant(_) | Term::Variable(_) => return true,
            Term::Field(parent, name) => return self.presence(parent, name) == Some(true),
            Term::Has(parent, _) => {
                return self.value_type(parent) == Some(Type::Object) && self.is_safe(parent);
            }
            Term::Call(function, arguments) => (function, arguments),
            _ => return false,
        };
        let is_number = |term: &Term| {
            matches!(term, Term::Constant(Value::Number(_)))
                || self.is_integer(term)
                || self.value_type(term) == Some(Type::Number)
        };
        let is_text = |term: &Term| self.text_schema(term).is_some();
        let is_comparable = |term: &Term| {
            !matches!(term, Term::Field(..) | Term::Variable(_))
                || self.place(term).is_some_and(Place::is_safe_to_compare)
        };
        let takes = |argument: &Term| match function {
            Function::Test(_) | Function::Text | Function::Count => true,
            Function::Equal => is_comparable(argument),
            Function::Less => is_number(argument),
            Function::Size => is_text(argument) || self.is_collection(argument),
            Function::Matches(pattern) => {
                is_text(argument) && crdsmith_cel::Pattern::check(pattern).is_ok()
            }
            Function::Add | Function::List | Function::Other(_) => false,
        };
        arguments
            .iter()
            .all(|argument| takes(argument) && self.is_safe(argument))
    }
}
