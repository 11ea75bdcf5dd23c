//! The typed model that the passes hand on: lower, merge, name, emit.

use std::collections::{BTreeMap, BTreeSet};

use crdsmith_schema::{Kind, Schema, Version};
use serde_json::Value;

use crate::overrides::Settings;
use crate::selector::{SchemaPath, Step};

pub(crate) type TypeId = usize;
pub(crate) type ModuleId = usize;

/// The kinds that may share types: those of one group, or all that come from OpenAPI documents.
pub(crate) struct Unit<'k> {
    /// In order of preference. A type is defined in the first that uses it.
    pub(crate) modules: Vec<Module<'k>>,
    pub(crate) roots: Vec<Root<'k>>,
    /// Whether the types are only stand-ins for k8s-openapi's.
    pub(crate) k8s_openapi_types: bool,
}

/// The module of one group and version.
pub(crate) struct Module<'k> {
    pub(crate) path: Vec<String>,
    pub(crate) group: &'k str,
    pub(crate) version: &'k str,
}

/// One version of one kind.
pub(crate) struct Root<'k> {
    pub(crate) kind: &'k Kind,
    pub(crate) version: &'k Version,
    /// For a built-in kind, the same with what the API server really asks of each field.
    pub(crate) with_facts: Option<&'k Kind>,
    pub(crate) module: ModuleId,
    pub(crate) settings: &'k Settings,
    /// The path of the static that holds its schema, from the output's root.
    pub(crate) schemas: Option<&'k [String]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    Bool,
    I32,
    I64,
    F64,
    Text,
    IntOrString,
    Json,
    Named(TypeId),
    List(Box<Shape>),
    Map(Box<Shape>),
    Nullable(Box<Shape>),
    /// The data type is the user's. Factories and references still go by the schema.
    Extern(String, Box<Shape>),
}

impl Shape {
    pub(crate) fn inner(&self) -> Option<&Self> {
        match self {
            Self::List(inner)
            | Self::Map(inner)
            | Self::Nullable(inner)
            | Self::Extern(_, inner) => Some(inner),
            _ => None,
        }
    }

    /// The shape of its items, if it is a list.
    pub(crate) fn item(&self) -> Option<&Self> {
        match self {
            Self::List(item) => Some(item),
            Self::Nullable(inner) | Self::Extern(_, inner) => inner.item(),
            _ => None,
        }
    }

    /// This shape and those inside it.
    pub(crate) fn layers(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |shape| shape.inner())
    }

    /// The struct or enum at the bottom.
    pub(crate) fn named(&self) -> Option<TypeId> {
        match self.layers().last() {
            Some(Self::Named(id)) => Some(*id),
            _ => None,
        }
    }

    /// Replaces the struct or enum at the bottom.
    pub(crate) fn map_named(&mut self, map: &dyn Fn(TypeId) -> TypeId) {
        match self {
            Self::Named(id) => *id = map(*id),
            Self::List(inner)
            | Self::Map(inner)
            | Self::Nullable(inner)
            | Self::Extern(_, inner) => inner.map_named(map),
            _ => {}
        }
    }

    pub(crate) fn has_extern(&self) -> bool {
        self.layers().any(|layer| matches!(layer, Self::Extern(..)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Presence {
    Required,
    /// Required, but with a default that the server fills in, so manifests leave it out.
    Defaulted,
    Optional,
}

pub(crate) struct Field<'k> {
    pub(crate) shape: Shape,
    pub(crate) presence: Presence,
    /// Its schema at each path of the type that has it.
    pub(crate) schemas: Vec<&'k Schema>,
    /// True at each of those paths.
    pub(crate) description: Option<String>,
    pub(crate) rename: Option<&'k str>,
    /// It closes a cycle, so it needs a box.
    pub(crate) boxed: bool,
    /// The lock says that it has a getter for its default.
    pub(crate) had_default: bool,
    /// It is JSON because the paths of its type disagree on it.
    pub(crate) is_mixed: bool,
    pub(crate) built_in: Option<BuiltInField<'k>>,
}

/// What the API server asks of a built-in field. It goes into the docs, and never changes a type or
/// a constructor.
pub(crate) struct BuiltInField<'k> {
    /// The full name of the OpenAPI definition that has it.
    pub(crate) definition: &'k str,
    pub(crate) name: &'k str,
    pub(crate) schema: &'k Schema,
    pub(crate) is_required: bool,
}

impl<'k> Field<'k> {
    /// The default, if it is the same at every path. A path with none does not take away a getter
    /// that programs may use.
    pub(crate) fn default(&self) -> Option<&'k Value> {
        let mut defaults = self.schemas.iter().map(|schema| schema.default.as_ref());
        let first = defaults.clone().flatten().next()?;
        let agree = defaults.all(|default| default.map_or(self.had_default, |one| one == first));
        agree.then_some(first)
    }

    pub(crate) fn description(&self) -> Option<&String> {
        self.description.as_ref()
    }

    /// A nullable field is optional even when required, since one `Option` would write null as
    /// absent.
    pub(crate) fn is_optional(&self) -> bool {
        self.presence != Presence::Required || matches!(self.shape, Shape::Nullable(_))
    }
}

pub(crate) enum Body<'k> {
    Struct(BTreeMap<&'k str, Field<'k>>),
    /// `open` when the values are only the user's known ones.
    Enum {
        values: Vec<&'k str>,
        open: bool,
    },
}

/// One path at which a type stands.
#[derive(Clone)]
pub(crate) struct Site<'k> {
    pub(crate) path: SchemaPath<'k>,
    pub(crate) root: usize,
    /// The steps from the root, which differ from those of `path` inside a named definition.
    pub(crate) route: Vec<Step<'k>>,
    pub(crate) schema: &'k Schema,
}

impl<'k> Site<'k> {
    pub(crate) fn step(&self, step: Step<'k>, schema: &'k Schema) -> Self {
        let mut site = self.clone();
        site.schema = schema;
        site.path.steps.push(step);
        site.route.push(step);
        site
    }

    pub(crate) fn is_in_status(&self) -> bool {
        self.route.first() == Some(&Step::Field("status"))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Root,
    /// A named definition of an OpenAPI document.
    Definition,
    Inline,
}

pub(crate) struct Type<'k> {
    pub(crate) body: Body<'k>,
    pub(crate) origin: Origin,
    /// Never empty.
    pub(crate) sites: Vec<Site<'k>>,
    /// The full name of its OpenAPI definition.
    pub(crate) definition: Option<&'k str>,
    /// True at each of its paths.
    pub(crate) description: Option<String>,
    /// The name that it asks for first, which is true at each of its paths. Merging chooses it.
    pub(crate) stem: String,
    pub(crate) rename: Option<&'k str>,
    /// Its entry among the lock's records.
    pub(crate) record: Option<usize>,
    pub(crate) derives: BTreeSet<&'k str>,
    pub(crate) attributes: BTreeSet<&'k str>,
}

impl<'k> Type<'k> {
    pub(crate) fn site(&self) -> &Site<'k> {
        &self.sites[0]
    }

    fn field_map(&self) -> Option<&BTreeMap<&'k str, Field<'k>>> {
        match &self.body {
            Body::Struct(fields) => Some(fields),
            Body::Enum { .. } => None,
        }
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = (&'k str, &Field<'k>)> {
        let fields = self.field_map().map(BTreeMap::iter).unwrap_or_default();
        fields.map(|(name, field)| (*name, field))
    }

    pub(crate) fn field(&self, name: &str) -> Option<&Field<'k>> {
        self.field_map()?.get(name)
    }

    pub(crate) fn fields_mut(&mut self) -> impl Iterator<Item = &mut Field<'k>> {
        match &mut self.body {
            Body::Struct(fields) => fields.values_mut(),
            Body::Enum { .. } => Default::default(),
        }
    }

    pub(crate) fn is_struct(&self) -> bool {
        matches!(self.body, Body::Struct(_))
    }

    pub(crate) fn children(&self) -> impl Iterator<Item = TypeId> {
        self.fields().filter_map(|(_, field)| field.shape.named())
    }
}
