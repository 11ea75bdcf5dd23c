//! The static types of a graph's variables and fields.

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use crdsmith_cel::{Program, Shape, Type};
use crdsmith_check::__private::field_help;
use crdsmith_check::Validator;
use crdsmith_schema::{Definitions, FieldPath, Kind, Schema, Step, Type as Json, Version};

use super::Signature;
use crate::Error;
use crate::blueprint::{
    Blueprint, CompiledNode, CompiledTemplate, DECODED_SECRET, INSTANCE, OneField, steps,
};

/// How strings with a `format` are seen.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Formats {
    /// As text, which is what direct deployment does.
    Ignored,
    /// As bytes, durations and timestamps, which is what kro does.
    Decoded,
}

/// A schema as CEL's checker takes it. Children are made when asked for, since definitions may form cycles.
struct Typed<'a> {
    schema: &'a Schema,
    definitions: &'a Definitions,
    formats: Formats,
    is_root: bool,
    is_quantity: bool,
    properties: OnceLock<BTreeMap<&'a str, Typed<'a>>>,
    element: OnceLock<Box<Typed<'a>>>,
}

impl<'a> Typed<'a> {
    fn new(
        written: &'a Schema,
        definitions: &'a Definitions,
        formats: Formats,
        is_root: bool,
    ) -> Self {
        let is_quantity = written
            .reference
            .as_ref()
            .is_some_and(|name| name.ends_with(".Quantity"));
        let schema = definitions.resolve(written);
        Self {
            schema,
            definitions,
            formats,
            is_root,
            is_quantity,
            properties: OnceLock::new(),
            element: OnceLock::new(),
        }
    }

    fn child(&self, schema: &'a Schema) -> Self {
        Self::new(schema, self.definitions, self.formats, false)
    }

    fn element(&self, schema: &'a Schema) -> &Self {
        self.element.get_or_init(|| Box::new(self.child(schema)))
    }
}

impl crdsmith_cel::Schema for Typed<'_> {
    fn shape(&self) -> Shape<'_> {
        let schema = self.schema;
        match (
            schema.value_type,
            schema.items.as_deref().or(schema.map_values()),
        ) {
            _ if schema.int_or_string || self.is_quantity => Shape::Any,
            (Some(Json::Boolean), _) => Shape::Bool,
            (Some(Json::Integer), _) => Shape::Int,
            (Some(Json::Number), _) => Shape::Double,
            (Some(Json::String), _) if self.formats == Formats::Ignored => Shape::String,
            (Some(Json::String), _) => Shape::string(schema.format.as_deref()),
            (Some(Json::Array), Some(items)) => Shape::List(self.element(items)),
            (Some(Json::Object), Some(values)) => Shape::Map(self.element(values)),
            (Some(Json::Object), None) => Shape::Object {
                open: schema.preserve_unknown_fields || schema.additional_properties.is_some(),
                resource: self.is_root || schema.embedded_resource,
            },
            _ => Shape::Any,
        }
    }

    fn property(&self, name: &str) -> Option<&dyn crdsmith_cel::Schema> {
        let all = || {
            self.schema
                .properties
                .iter()
                .map(|(name, schema)| (name.as_str(), self.child(schema)))
                .collect()
        };
        self.properties
            .get_or_init(all)
            .get(name)
            .map(|typed| typed as _)
    }

    fn property_names(&self) -> Vec<&str> {
        self.schema.properties.keys().map(String::as_str).collect()
    }
}

/// The loop variables in scope.
pub(crate) type Locals<'a> = [(&'a str, Type<'a>)];

type AnySchema<'a> = Box<dyn crdsmith_cel::Schema + 'a>;

pub(crate) struct Types<'a> {
    formats: Formats,
    /// Each variable's object, if its kind is known, and whether it is a list of those.
    variables: HashMap<&'a str, (Option<AnySchema<'a>>, bool)>,
}

impl<'a> Types<'a> {
    pub(crate) fn new(signature: Option<&'a Signature>, formats: Formats) -> Self {
        let instance = signature.map(|it| {
            Box::new(Typed::new(
                &it.readable,
                &it.kind.definitions,
                formats,
                true,
            )) as _
        });
        Self {
            formats,
            variables: HashMap::from([(INSTANCE, (instance, false))]),
        }
    }

    /// The schemas in `given` outrank those of the generated types.
    pub(crate) fn of_blueprint(
        blueprint: &'a Blueprint,
        signature: &'a Signature,
        given: &'a Validator,
        formats: Formats,
    ) -> Self {
        let mut types = Self::new(Some(signature), formats);
        for part in &blueprint.parts {
            let names = (part.api_version.as_str(), part.kind.as_str());
            types.declare(
                &part.id,
                names,
                given.find(names.0, names.1).or(schema_of(part)),
                !part.loops.is_empty(),
            );
        }
        types
    }

    /// `names` are the `apiVersion` and the `kind`.
    pub(crate) fn declare(
        &mut self,
        id: &'a str,
        names: (&str, &str),
        kind: Option<(&'a Kind, &'a Version)>,
        is_list: bool,
    ) {
        let typed = match (kind, names, self.formats) {
            (Some((kind, version)), ..) => Some(Box::new(Typed::new(
                &version.schema,
                &kind.definitions,
                self.formats,
                true,
            )) as _),
            (None, ("v1", "Secret"), Formats::Decoded) => Some(Box::new(DECODED_SECRET) as _),
            (None, ("v1", "ConfigMap"), Formats::Decoded) => {
                Some(Box::new(OneField("binaryData", DECODED_SECRET.1)) as _)
            }
            _ => None,
        };
        self.variables.entry(id).or_insert((typed, is_list));
    }

    /// The paths at which an expression reads what kro decodes from base64, unless it only passes that on.
    pub(crate) fn decoded_reads<'t>(
        &'t self,
        program: &Program,
        locals: &Locals<'t>,
    ) -> Vec<Vec<Step>> {
        let is_bytes = |found: Type<'_>| match content(found) {
            Type::Map(_, values) => matches!(*values, Type::Bytes),
            other => matches!(other, Type::Bytes),
        };
        let reads = program
            .references()
            .into_iter()
            .map(|read| (self.variable(&read.variable, locals), steps(&read)));
        let mut paths: Vec<_> = reads
            .filter_map(|(whole, path)| is_bytes(within(whole, &path)).then_some(path))
            .collect();
        if !paths.is_empty() && self.check(program, locals).is_ok_and(is_bytes) {
            paths.clear();
        }
        paths
    }

    /// The type of one object of a node.
    pub(crate) fn object(&self, id: &str) -> Type<'_> {
        self.variables
            .get(id)
            .and_then(|(typed, _)| typed.as_deref())
            .map_or(Type::Dyn, Type::of)
    }

    pub(crate) fn variable<'t>(&'t self, name: &str, locals: &Locals<'t>) -> Type<'t> {
        match (
            locals.iter().find(|(local, _)| *local == name),
            self.variables.get(name),
        ) {
            (Some((_, local)), _) => local.clone(),
            (None, Some((_, true))) => Type::List(Box::new(self.object(name))),
            (None, _) => self.object(name),
        }
    }

    /// The type of an expression's result, or its first mistake with what might mend it.
    pub(crate) fn check<'t>(
        &'t self,
        program: &Program,
        locals: &Locals<'t>,
    ) -> Result<Type<'t>, Mistake> {
        program
            .check(|name| self.variable(name, locals))
            .map_err(|errors| {
                let first = errors.first();
                let help = first.and_then(|it| {
                    field_help(it.name()?, it.known_names().iter().map(String::as_str))
                });
                Mistake {
                    cause: first.map(ToString::to_string).unwrap_or_default(),
                    help,
                }
            })
    }

    /// Checks that `found` can be the value at `path` in a node's template.
    pub(crate) fn check_field(
        &self,
        id: &str,
        path: &[Step],
        found: &Type<'_>,
    ) -> Result<(), Mistake> {
        let text_map = || Type::Map(Box::new(Type::String), Box::new(Type::String));
        let wanted = match path {
            [Step::Key(first), Step::Key(field), rest @ ..] if first == "metadata" => {
                match field.as_str() {
                    "name" | "namespace" => Type::String,
                    "labels" | "annotations" => within(text_map(), rest),
                    _ => Type::Dyn,
                }
            }
            _ => within(self.object(id), path),
        };
        if !found.fits(&wanted) {
            let help =
                matches!(wanted, Type::String).then(|| "convert it with `string(..)`".to_owned());
            return Err(Mistake {
                cause: format!("the expression gives {found}, but the field takes {wanted}"),
                help,
            });
        }
        let stray = stray_field(found, &wanted, STRUCT_DEPTH);
        stray.map_or(Ok(()), |name| {
            Err(format!("the expression's field `{name}` does not fit the value here").into())
        })
    }

    /// The types of a part's loop variables.
    pub(crate) fn items<'t>(&'t self, part: &'t CompiledNode) -> Vec<(&'t str, Type<'t>)> {
        let item = |list: &CompiledTemplate| match list {
            CompiledTemplate::Formula(program) => self
                .check(program, &[])
                .map_or(Type::Dyn, |list| within(list, &[0.into()])),
            _ => Type::Dyn,
        };
        part.loops
            .iter()
            .map(|(name, list)| (name.as_str(), item(list)))
            .collect()
    }
}

/// The type at `path` inside a value.
pub(crate) fn within<'t>(whole: Type<'t>, path: &[Step]) -> Type<'t> {
    path.iter()
        .fold(whole, |whole, step| match (content(whole), step) {
            (Type::List(item), Step::Index(_)) | (Type::Map(_, item), Step::Key(_)) => *item,
            (Type::Object(object), Step::Key(key)) => {
                object.property(key).map_or(Type::Dyn, Type::of)
            }
            _ => Type::Dyn,
        })
}

pub(crate) fn content(maybe_optional: Type<'_>) -> Type<'_> {
    if let Type::Optional(content) = maybe_optional {
        *content
    } else {
        maybe_optional
    }
}

/// Definitions may form cycles.
const STRUCT_DEPTH: usize = 6;

/// A field of `found` that `wanted` lacks, or has with another type.
fn stray_field(found: &Type<'_>, wanted: &Type<'_>, depth: usize) -> Option<String> {
    match (&content(found.clone()), wanted) {
        (Type::List(found), Type::List(wanted)) | (Type::Map(_, found), Type::Map(_, wanted)) => {
            stray_field(found, wanted, depth)
        }
        (Type::Object(found), Type::Object(wanted)) if depth > 0 => {
            let is_closed = matches!(
                wanted.shape(),
                Shape::Object {
                    open: false,
                    resource: false
                }
            ) && !wanted.property_names().is_empty();
            found.property_names().into_iter().find_map(|name| {
                let Some(wanted) = wanted.property(name).map(Type::of) else {
                    return is_closed.then(|| name.to_owned());
                };
                let found = Type::of(found.property(name)?);
                if found.fits(&wanted) {
                    stray_field(&found, &wanted, depth - 1)
                } else {
                    Some(name.to_owned())
                }
            })
        }
        _ => None,
    }
}

#[derive(Clone)]
pub(crate) struct Mistake {
    pub(crate) cause: String,
    pub(crate) help: Option<String>,
}

impl<T: Into<String>> From<T> for Mistake {
    fn from(cause: T) -> Self {
        Self {
            cause: cause.into(),
            help: None,
        }
    }
}

impl Mistake {
    pub(crate) fn at(self, path: &FieldPath) -> Error {
        Error::at(
            path,
            self.cause
                + &self
                    .help
                    .map(|help| format!("\n  help: {help}"))
                    .unwrap_or_default(),
        )
    }
}

pub(crate) fn schema_of(part: &CompiledNode) -> Option<(&'static Kind, &'static Version)> {
    let info = part.info?;
    let kind = info.definition()?;
    Some((kind, kind.version(info.version())?))
}

/// Checks a CEL rule on a field, as the API server does when it is given the CRD.
pub(crate) fn check_rule(rule: &Program, field: &Schema) -> Result<(), String> {
    let definitions = Definitions::default();
    let field = Typed::new(field, &definitions, Formats::Decoded, false);
    match rule.check(|_| Type::of(&field)) {
        Ok(Type::Bool | Type::Dyn) => Ok(()),
        Ok(other) => Err(format!("it gives {other}, but a rule must give a bool")),
        Err(errors) => Err(errors.first().map(ToString::to_string).unwrap_or_default()),
    }
}

/// Checks each expression of a composition. Rust has checked most; raw CEL and untyped references remain.
pub(super) fn check(
    blueprint: &Blueprint,
    signature: &Signature,
    given: &Validator,
) -> Result<(), Error> {
    let types = Types::of_blueprint(blueprint, signature, given, Formats::Ignored);
    let check_alone = |body: &CompiledTemplate, place: &str| {
        let check = |(path, program)| {
            types
                .check(program, &[])
                .map(drop)
                .map_err(|it| it.at(&path).about(place))
        };
        body.expressions().into_iter().try_for_each(check)
    };
    let check_part = |part: &CompiledNode| {
        part.conditions
            .iter()
            .try_for_each(|body| check_alone(body, "in its condition"))?;
        part.loops
            .iter()
            .try_for_each(|(_, body)| check_alone(body, "in its list"))?;
        let items = types.items(part);
        part.template
            .expressions()
            .into_iter()
            .try_for_each(|(path, program)| {
                let fits = types
                    .check(program, &items)
                    .and_then(|found| types.check_field(&part.id, path.steps(), &found));
                fits.map_err(|mistake| mistake.at(&path))
            })
    };
    blueprint
        .parts
        .iter()
        .try_for_each(|part| check_part(part).map_err(|error| error.about(&part.label)))?;
    blueprint
        .status
        .iter()
        .try_for_each(|status| check_alone(status, "in the status"))
}
