//! The type of `self` when the server checks a rule, with the sizes that its estimate of the cost
//! assumes. A rule sees less than an object holds: no value without a type, and of a resource's
//! metadata only the names.

use std::collections::{BTreeMap, HashSet};

use crdsmith_cel::{self as cel, MaxSize, Shape};
use crdsmith_schema_model::KubernetesVersion;
use crdsmith_schema_model::json::{entries, items, text};
use serde_json::{Value, json};

use super::demands::MAX_SUGGESTED;
use super::walk::{EMBEDDED, INT_OR_STRING, Link, has};

pub(super) const REQUEST_BYTES: u64 = 3 << 20;

/// What a request has room for between two quotes or brackets.
const ROOM: u64 = REQUEST_BYTES - 2;

pub(super) struct RuleType {
    /// That of a list or a map lacks its elements.
    shape: Shape<'static>,
    elements: Option<Box<RuleType>>,
    properties: BTreeMap<String, RuleType>,
    max_size: MaxSize,
    /// The bytes of its shortest value in JSON.
    pub(super) least_bytes: u64,
}

impl RuleType {
    /// `None` if rules cannot read such a value.
    pub(super) fn of(schema: &Value, is_root: bool, kubernetes: KubernetesVersion) -> Option<Self> {
        let elements = |keyword| Self::of(&schema[keyword], false, kubernetes);
        if has(schema, INT_OR_STRING) {
            let length =
                limit(schema, "maxLength").filter(|_| kubernetes >= KubernetesVersion::V1_34);
            return Some(Self::plain(Shape::IntOrString, text_size(length), 1));
        }
        let nothing = MaxSize::Declared(0);
        Some(match text(&schema["type"]) {
            "boolean" => Self::plain(Shape::Bool, nothing, 4),
            "integer" => Self::plain(Shape::Int, nothing, 1),
            "number" => Self::plain(Shape::Double, nothing, 1),
            "string" => Self::string(schema),
            "array" => {
                elements("items")?.collected(Shape::List(&Shape::Any), limit(schema, "maxItems"), 1)
            }
            "object" if schema["additionalProperties"].is_object() => elements(
                "additionalProperties",
            )?
            .collected(Shape::Map(&Shape::Any), limit(schema, "maxProperties"), 6),
            "object" => Self::object(schema, is_root || has(schema, EMBEDDED), kubernetes),
            _ => return None,
        })
    }

    pub(super) fn child(&self, link: Link<'_>) -> Option<&Self> {
        match (link, self.shape) {
            (Link::Property(name), _) => self.properties.get(name),
            _ => self.elements.as_deref(),
        }
    }

    fn plain(shape: Shape<'static>, max_size: MaxSize, least_bytes: u64) -> Self {
        Self {
            shape,
            elements: None,
            properties: BTreeMap::new(),
            max_size,
            least_bytes,
        }
    }

    fn string(schema: &Value) -> Self {
        let shape = Shape::string(schema["format"].as_str());
        let length = limit(schema, "maxLength");
        let longest_choice = items(&schema["enum"])
            .iter()
            .map(|choice| text(choice).len() as u64)
            .max();
        let (max_size, least_bytes) = match (shape, length, longest_choice) {
            (Shape::Duration, ..) => (MaxSize::Declared(32), 3),
            (Shape::Date, ..) => (MaxSize::Declared(12), 12),
            (Shape::DateTime, ..) => (MaxSize::Declared(32), 21),
            (Shape::Bytes, Some(bytes), _) | (Shape::String, None, Some(bytes)) => {
                (MaxSize::Declared(bytes), 2)
            }
            _ => (text_size(length), 2),
        };
        Self::plain(shape, max_size, least_bytes)
    }

    /// A list or a map of this, in which each element takes `overhead` more bytes.
    fn collected(self, shape: Shape<'static>, count: Option<u64>, overhead: u64) -> Self {
        let assumed = MaxSize::Assumed(ROOM / (self.least_bytes + overhead));
        Self {
            elements: Some(Box::new(self)),
            ..Self::plain(shape, count.map_or(assumed, MaxSize::Declared), 2)
        }
    }

    fn object(schema: &Value, is_resource: bool, kubernetes: KubernetesVersion) -> Self {
        let shape = Shape::Object {
            open: false,
            resource: false,
        };
        let mut object = Self::plain(shape, MaxSize::Declared(0), 2);
        let mut fields: BTreeMap<_, _> = entries(&schema["properties"]).collect();
        let implied = is_resource.then(|| implied_fields(&schema["properties"], kubernetes));
        fields.extend(implied.iter().flat_map(entries));
        let required: HashSet<_> = items(&schema["required"]).iter().map(text).collect();
        for (name, field) in fields {
            let Some(of_field) = Self::of(field, false, kubernetes) else {
                continue;
            };
            if required.contains(name.as_str()) && !has(field, "default") {
                object.least_bytes += name.len() as u64 + of_field.least_bytes + 4;
            }
            object.properties.insert(name.clone(), of_field);
        }
        object
    }
}

/// The schemas that replace those of a resource's own fields, unless it declares them all.
fn implied_fields(declared: &Value, kubernetes: KubernetesVersion) -> Value {
    let names = &declared["metadata"]["properties"];
    let texts = [
        &declared["apiVersion"],
        &declared["kind"],
        &names["name"],
        &names["generateName"],
    ];
    if texts.iter().all(|field| field["type"] == "string") {
        return Value::Null;
    }
    let name = |key: &str, longest: u64| {
        let length = limit(&names[key], "maxLength").map_or(longest, |length| length.min(longest));
        json!({"type": "string", "maxLength": (kubernetes >= KubernetesVersion::V1_37).then_some(length)})
    };
    let names = json!({"name": name("name", 253), "generateName": name("generateName", 252)});
    json!({"apiVersion": {"type": "string"}, "kind": {"type": "string"}, "metadata": {"type": "object", "properties": names}})
}

/// A negative limit counts as zero.
pub(super) fn limit(schema: &Value, keyword: &str) -> Option<u64> {
    Some(schema[keyword].as_i64()?.max(0).cast_unsigned())
}

/// A character may take four bytes.
fn text_size(length: Option<u64>) -> MaxSize {
    length.map_or(MaxSize::Assumed(ROOM), |length| {
        MaxSize::Declared(length.saturating_mul(4))
    })
}

impl cel::Schema for RuleType {
    fn shape(&self) -> Shape<'_> {
        crate::cel_schema::with_elements(
            self.shape,
            self.elements.as_deref(),
            self.elements.as_deref(),
            &[],
        )
    }

    fn property(&self, name: &str) -> Option<&dyn cel::Schema> {
        Some(self.properties.get(name)?)
    }

    fn property_names(&self) -> Vec<&str> {
        self.properties
            .keys()
            .take(MAX_SUGGESTED)
            .map(String::as_str)
            .collect()
    }

    fn max_size(&self) -> Option<MaxSize> {
        Some(self.max_size)
    }
}
