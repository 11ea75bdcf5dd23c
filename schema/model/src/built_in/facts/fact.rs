//! The words in which the tables are written.

use serde_json::json;

use crate::built_in::KubernetesVersion;
use crate::model::{Additional, Schema, TextFormat};

/// The facts of one API group's fields. Each field is named as `Type.field`.
pub(super) type Table = &'static [(&'static str, &'static [Fact])];

/// One thing that the server asks of a field, beyond what its OpenAPI document says.
///
/// On a list or a map, the facts about a single value hold for each item.
pub(super) enum Fact {
    Required,
    /// The document calls it required, but the server does not.
    Optional,
    DefaultText(&'static str),
    DefaultInt(i64),
    DefaultBool(bool),
    /// A missing struct is filled in, with its own defaults.
    DefaultEmpty,
    OneOf(&'static [&'static str]),
    Min(i64),
    /// Greater than this.
    Above(i64),
    Range(i64, i64),
    MaxLength(u64),
    Is(TextFormat),
    Keys(TextFormat),
    MaxItems(u64),
    /// It may be missing, but not empty.
    NotEmpty,
    /// No two items are equal, or have the same list keys.
    Unique,
    Immutable,
    Unvalidated,
    /// The server drops it, since this feature gate is off by default.
    Gate(&'static str),
    Since(KubernetesVersion, &'static [Fact]),
    Before(KubernetesVersion, &'static [Fact]),
    Only(KubernetesVersion, &'static [Fact]),
    All(&'static [Fact]),
}

pub(super) const PORT: Fact = Fact::Range(1, 65535);
pub(super) const LABELS: Fact = Fact::All(&[
    Fact::Keys(TextFormat::QualifiedName),
    Fact::Is(TextFormat::LabelValue),
]);

impl Fact {
    pub(super) fn apply(&self, schema: &mut Schema, version: KubernetesVersion) {
        match *self {
            // `required` belongs to the struct.
            Self::Required | Self::Optional => {}
            Self::DefaultText(text) => schema.default = Some(text.into()),
            Self::DefaultInt(number) => schema.default = Some(number.into()),
            Self::DefaultBool(flag) => schema.default = Some(flag.into()),
            Self::DefaultEmpty => schema.default = Some(json!({})),
            Self::OneOf(values) => {
                single_value(schema).enum_values = values.iter().map(|&one| one.into()).collect();
            }
            Self::Min(least) => single_value(schema).minimum = Some(least.into()),
            Self::Above(limit) => {
                let value = single_value(schema);
                (value.minimum, value.exclusive_minimum) = (Some(limit.into()), true);
            }
            Self::Range(least, most) => {
                let value = single_value(schema);
                (value.minimum, value.maximum) = (Some(least.into()), Some(most.into()));
            }
            Self::MaxLength(most) => single_value(schema).max_length = Some(most),
            Self::Is(format) => single_value(schema).server.format = Some(format),
            Self::Keys(format) => schema.server.key_format = Some(format),
            Self::MaxItems(most) => schema.max_items = Some(most),
            Self::NotEmpty => (schema.min_items, schema.server.zero_is_unset) = (Some(1), false),
            Self::Unique => schema.unique_items = true,
            Self::Immutable => schema.server.immutable = true,
            Self::Unvalidated => schema.server.unvalidated = true,
            Self::Gate(name) => schema.server.feature_gate = Some(name),
            Self::Since(..) | Self::Before(..) | Self::Only(..) | Self::All(_) => {
                for fact in self.inner(version) {
                    fact.apply(schema, version);
                }
            }
        }
    }

    /// Whether it makes the field required or optional, if it does either.
    pub(super) fn requires(&self, version: KubernetesVersion) -> Option<bool> {
        match self {
            Self::Required => Some(true),
            Self::Optional => Some(false),
            _ => {
                let mut inner = self.inner(version).iter();
                inner.find_map(|fact| fact.requires(version))
            }
        }
    }

    /// The facts of a group, if they hold in this release.
    fn inner(&self, version: KubernetesVersion) -> &'static [Self] {
        match *self {
            Self::Since(first, facts) if version >= first => facts,
            Self::Before(first, facts) if version < first => facts,
            Self::Only(release, facts) if version == release => facts,
            Self::All(facts) => facts,
            _ => &[],
        }
    }
}

/// The schema of a list's items or of a map's values, or else the schema itself.
pub(super) fn single_value(schema: &mut Schema) -> &mut Schema {
    match schema {
        Schema {
            items: Some(inner), ..
        }
        | Schema {
            additional_properties: Some(Additional::Schema(inner)),
            ..
        } => inner,
        _ => schema,
    }
}
