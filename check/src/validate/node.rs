//! A CRD's schema in the form that the walks need. Patterns and rules are compiled when a value first reaches them.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use crdsmith_cel::{self as cel, Dialect, Pattern, Program, Shape};
use crdsmith_schema::{Additional, Kind, ListType, Rule, Schema, Type, Version};
use serde_json::Value;

use super::formats::StringFormat;
use super::numbers::NumberBounds;
use crate::cel_schema::{bare_shape, with_elements};

/// Source text and what it compiles to. Schemas repeat their patterns and rules, so nodes share these.
pub(super) struct Lazy<T> {
    pub(super) source: String,
    compiled: OnceLock<Result<T, cel::Error>>,
}

impl Lazy<Pattern> {
    pub(super) fn get(&self) -> Result<&Pattern, &cel::Error> {
        self.compiled
            .get_or_init(|| Pattern::new(&self.source))
            .as_ref()
    }
}

impl Lazy<Program> {
    pub(super) fn get(&self) -> Result<&Program, &cel::Error> {
        self.compiled
            .get_or_init(|| {
                Program::compile(&self.source, Dialect::Kubernetes, &["self", "oldSelf"])
            })
            .as_ref()
    }
}

pub(super) struct CompiledRule {
    pub(super) written: Rule,
    pub(super) program: Arc<Lazy<Program>>,
    pub(super) message: Option<Arc<Lazy<Program>>>,
}

/// The least and the most of a length or count.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    pub(super) min: Option<u64>,
    pub(super) max: Option<u64>,
}

#[derive(Default)]
pub(super) struct Alternatives {
    pub(super) all_of: Vec<Node>,
    pub(super) any_of: Vec<Node>,
    pub(super) one_of: Vec<Node>,
    pub(super) not: Option<Box<Node>>,
}

#[derive(Default)]
pub(super) struct Node {
    pub(super) value_type: Option<Type>,
    pub(super) int_or_string: bool,
    pub(super) nullable: bool,
    pub(super) default: Option<Value>,
    pub(super) enum_values: Vec<Value>,
    pub(super) bounds: NumberBounds,
    /// The length of a string.
    pub(super) length: Extent,
    pub(super) pattern: Option<Arc<Lazy<Pattern>>>,
    pub(super) format: Option<StringFormat>,
    shape: Option<Shape<'static>>,

    pub(super) items: Option<Box<Node>>,
    pub(super) item_count: Extent,
    pub(super) list_type: Option<ListType>,
    pub(super) list_map_keys: Vec<String>,

    /// Sorted by name.
    pub(super) properties: Vec<(String, Node)>,
    pub(super) required: Vec<String>,
    pub(super) map_values: Option<Box<Node>>,
    /// `additionalProperties`, where it is a boolean.
    pub(super) allows_others: Option<bool>,
    pub(super) field_count: Extent,
    pub(super) preserves_unknown: bool,
    /// It is the root of an object, or an embedded one.
    pub(super) is_resource: bool,

    pub(super) alternatives: Option<Box<Alternatives>>,
    pub(super) rules: Vec<CompiledRule>,
    pub(super) withheld_rules: u64,
    pub(super) unsupported: Option<String>,

    /// Whether it or a node inside it has rules.
    pub(super) holds_rules: bool,
    /// Whether it or a node inside it is a set or a map list.
    pub(super) holds_keyed_lists: bool,
    /// Whether it or a node inside it is an embedded resource.
    pub(super) holds_resources: bool,
}

impl Node {
    pub(super) fn of_value(schema: &Schema) -> Self {
        *Compiler::default().compile(schema)
    }

    pub(super) fn of_root(schema: &Schema) -> Self {
        Self {
            is_resource: true,
            shape: Some(bare_shape(schema, true)),
            ..Self::of_value(schema)
        }
    }

    /// `None` for a kind that is not a custom resource. Published CRDs refer to no type but that of metadata.
    pub(super) fn of_resource(kind: &Kind, version: &Version) -> Option<Self> {
        let mut is_go_type = kind.built_in;
        version.schema.walk(&mut |schema| {
            is_go_type |= schema
                .reference
                .as_ref()
                .is_some_and(|name| !name.ends_with(".ObjectMeta"));
        });
        (!is_go_type).then(|| Self::of_root(&version.schema))
    }

    pub(super) fn declared(&self, name: &str) -> Option<&Self> {
        // Most names differ in length, which makes a scan of a few faster than a search.
        let position = match self.properties.len() {
            ..32 => self.properties.iter().position(|(known, _)| known == name),
            _ => self
                .properties
                .binary_search_by(|(known, _)| known.as_str().cmp(name))
                .ok(),
        }?;
        self.properties.get(position).map(|(_, node)| node)
    }

    /// The node of a property, or of a map's value.
    pub(super) fn field(&self, name: &str) -> Option<&Self> {
        self.declared(name).or(self.map_values.as_deref())
    }

    pub(super) fn field_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.properties.iter().map(|(name, _)| name.as_str())
    }

    /// The type that it asks for, in a message's words.
    pub(super) fn wanted_type(&self) -> Option<&'static str> {
        if self.int_or_string {
            Some("an integer or a string")
        } else {
            self.value_type.map(type_in_words)
        }
    }

    pub(super) fn has_type_of(&self, value: &Value) -> bool {
        match self.value_type {
            _ if self.int_or_string => value.is_string() || is_of_type(value, Type::Integer),
            Some(wanted) => is_of_type(value, wanted),
            None => true,
        }
    }

    /// Whether CEL takes the type of its values from the values.
    pub(super) fn is_dynamic(&self) -> bool {
        self.int_or_string || self.value_type.is_none()
    }

    fn children(&self) -> impl Iterator<Item = &Self> {
        self.properties
            .iter()
            .map(|(_, node)| node)
            .chain(self.items.as_deref())
            .chain(self.map_values.as_deref())
    }
}

pub(super) fn type_in_words(value_type: Type) -> &'static str {
    match value_type {
        Type::Boolean => "a boolean",
        Type::Integer => "an integer",
        Type::Number => "a number",
        Type::String => "a string",
        Type::Array => "a list",
        Type::Object => "a mapping",
    }
}

fn is_of_type(value: &Value, wanted: Type) -> bool {
    match wanted {
        Type::Boolean => value.is_boolean(),
        Type::Integer => {
            value.is_i64() || value.as_f64().is_some_and(super::numbers::is_nearly_whole)
        }
        Type::Number => value.is_number(),
        Type::String => value.is_string(),
        Type::Array => value.is_array(),
        Type::Object => value.is_object(),
    }
}

impl cel::Schema for Node {
    fn shape(&self) -> Shape<'_> {
        with_elements(
            self.shape.unwrap_or(Shape::Any),
            self.items.as_deref(),
            self.map_values.as_deref(),
            &self.list_map_keys,
        )
    }

    fn property(&self, name: &str) -> Option<&dyn cel::Schema> {
        self.declared(name).map(|node| node as _)
    }

    fn property_names(&self) -> Vec<&str> {
        self.field_names().collect()
    }
}

#[derive(Default)]
struct Compiler<'a> {
    patterns: HashMap<&'a str, Arc<Lazy<Pattern>>>,
    programs: HashMap<&'a str, Arc<Lazy<Program>>>,
}

fn shared<'a, T>(seen: &mut HashMap<&'a str, Arc<Lazy<T>>>, source: &'a str) -> Arc<Lazy<T>> {
    let new = || {
        Arc::new(Lazy {
            source: source.to_owned(),
            compiled: OnceLock::new(),
        })
    };
    seen.entry(source).or_insert_with(new).clone()
}

impl<'a> Compiler<'a> {
    // Nodes are large and nest deeply, so the recursion holds them on the heap.
    fn compile(&mut self, schema: &'a Schema) -> Box<Node> {
        let mut node = self.own_keywords(schema);
        for (name, property) in &schema.properties {
            node.properties
                .push((name.clone(), *self.compile(property)));
        }
        node.items = schema.items.as_deref().map(|items| self.compile(items));
        node.map_values = schema.map_values().map(|values| self.compile(values));
        let lists = [&schema.all_of, &schema.any_of, &schema.one_of];
        if schema.not.is_some() || lists.iter().any(|list| !list.is_empty()) {
            let [all_of, any_of, one_of] =
                lists.map(|list| list.iter().map(|one| *self.compile(one)).collect());
            let not = schema.not.as_deref().map(|not| self.compile(not));
            node.alternatives = Some(Box::new(Alternatives {
                all_of,
                any_of,
                one_of,
                not,
            }));
        }
        node.holds_rules = !node.rules.is_empty()
            || node.withheld_rules > 0
            || node.children().any(|child| child.holds_rules);
        node.holds_keyed_lists = matches!(node.list_type, Some(ListType::Set | ListType::Map))
            || node.children().any(|child| child.holds_keyed_lists);
        node.holds_resources =
            node.is_resource || node.children().any(|child| child.holds_resources);
        node
    }

    fn own_keywords(&mut self, schema: &'a Schema) -> Box<Node> {
        let rules = schema.rules.iter().map(|rule| CompiledRule {
            written: rule.clone(),
            program: shared(&mut self.programs, &rule.rule),
            message: rule
                .message_expression
                .as_deref()
                .map(|source| shared(&mut self.programs, source)),
        });
        Box::new(Node {
            rules: rules.collect(),
            value_type: schema.value_type,
            int_or_string: schema.int_or_string,
            nullable: schema.nullable,
            default: schema.default.clone(),
            enum_values: schema.enum_values.clone(),
            bounds: NumberBounds::of(schema),
            length: Extent {
                min: schema.min_length,
                max: schema.max_length,
            },
            pattern: schema
                .pattern
                .as_deref()
                .map(|pattern| shared(&mut self.patterns, pattern)),
            format: schema.format.as_deref().and_then(StringFormat::named),
            shape: Some(bare_shape(schema, false)),
            item_count: Extent {
                min: schema.min_items,
                max: schema.max_items,
            },
            // The server refuses a CRD with `uniqueItems`, but a bare schema may have it.
            list_type: schema
                .list_type
                .or(schema.unique_items.then_some(ListType::Set)),
            list_map_keys: schema.list_map_keys.clone(),
            required: schema.required.clone(),
            allows_others: match schema.additional_properties {
                Some(Additional::Allowed(allowed)) => Some(allowed),
                _ => None,
            },
            field_count: Extent {
                min: schema.min_properties,
                max: schema.max_properties,
            },
            preserves_unknown: schema.preserve_unknown_fields || schema.reference.is_some(),
            is_resource: schema.embedded_resource,
            withheld_rules: schema.withheld_rules,
            unsupported: schema.unsupported.clone(),
            ..Node::default()
        })
    }
}
