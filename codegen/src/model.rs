//! The typed model that the passes hand on: lower, merge, name, emit.

use std::collections::{BTreeMap, BTreeSet};

use crdsmith_schema::{Kind, Schema, Version};
use serde_json::Value;

use crate::overrides::Overrides;
use crate::selector::{Place, Step};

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
    pub(crate) module: ModuleId,
    pub(crate) overrides: &'k [&'k Overrides],
    /// The path of the static that holds its schema, from the output's root.
    pub(crate) schemas: Option<&'k [String]>,
}

impl<'k> Root<'k> {
    pub(crate) fn place(&self) -> Place<'k> {
        Place {
            group: &self.kind.group,
            version: &self.version.name,
            head: &self.kind.name,
            steps: Vec::new(),
        }
    }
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

    pub(crate) fn set_named(&mut self, to: TypeId) {
        match self {
            Self::Named(id) => *id = to,
            Self::List(inner)
            | Self::Map(inner)
            | Self::Nullable(inner)
            | Self::Extern(_, inner) => inner.set_named(to),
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

#[derive(Clone)]
pub(crate) struct Field<'k> {
    pub(crate) shape: Shape,
    pub(crate) presence: Presence,
    /// Its schema at each path of the type that has it.
    pub(crate) schemas: Vec<&'k Schema>,
    pub(crate) rename: Option<&'k str>,
    /// It closes a cycle, so it needs a box.
    pub(crate) boxed: bool,
    /// The lock says that it has a getter for its default.
    pub(crate) had_default: bool,
    /// It is JSON because the paths of its type disagree on it.
    pub(crate) is_mixed: bool,
}

impl<'k> Field<'k> {
    /// The default, if it is the same at every path. A path with none does not take away a getter that programs may use.
    pub(crate) fn default(&self) -> Option<&'k Value> {
        let all = self.schemas.iter().map(|schema| schema.default.as_ref());
        let mut defaults = all.filter(|default| default.is_some() || !self.had_default);
        let first = defaults.next()?;
        first.filter(|_| defaults.all(|default| default == first))
    }
}

#[derive(Clone)]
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
    pub(crate) place: Place<'k>,
    pub(crate) root: usize,
    /// The way from the root, which differs from the place inside a named definition.
    pub(crate) route: Vec<Step<'k>>,
    pub(crate) schema: &'k Schema,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Root,
    /// A named definition of an OpenAPI document.
    Definition,
    Inline,
}

#[derive(Clone)]
pub(crate) struct Type<'k> {
    pub(crate) body: Body<'k>,
    pub(crate) origin: Origin,
    /// Never empty.
    pub(crate) sites: Vec<Site<'k>>,
    /// The full name of its OpenAPI definition.
    pub(crate) definition: Option<&'k str>,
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

    pub(crate) fn fields(&self) -> impl Iterator<Item = (&'k str, &Field<'k>)> {
        let fields = match &self.body {
            Body::Struct(fields) => Some(fields),
            Body::Enum { .. } => None,
        };
        fields
            .into_iter()
            .flatten()
            .map(|(name, field)| (*name, field))
    }

    pub(crate) fn field(&self, name: &str) -> Option<&Field<'k>> {
        match &self.body {
            Body::Struct(fields) => fields.get(name),
            Body::Enum { .. } => None,
        }
    }

    pub(crate) fn fields_mut(&mut self) -> impl Iterator<Item = &mut Field<'k>> {
        let fields = match &mut self.body {
            Body::Struct(fields) => Some(fields),
            Body::Enum { .. } => None,
        };
        fields.into_iter().flat_map(BTreeMap::values_mut)
    }

    pub(crate) fn is_struct(&self) -> bool {
        matches!(self.body, Body::Struct(_))
    }

    pub(crate) fn children(&self) -> impl Iterator<Item = TypeId> {
        self.fields().filter_map(|(_, field)| field.shape.named())
    }
}
