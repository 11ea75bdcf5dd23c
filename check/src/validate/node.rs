//! A CRD's schema in the form that the walks need. Patterns and rules are compiled when a value
//! first reaches them.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use crdsmith_cel::{self as cel, Dialect, Memo, Pattern, Program, Shape};
use crdsmith_schema_model::{
    Additional, Kind, KubernetesVersion, ListType, Rule, Schema, Type, Version,
};
use serde_json::Value;

use super::Location;
use super::formats::StringFormat;
use super::numbers::{NumberBounds, TYPED_FORMATS, is_nearly_whole};
use super::wording::Wanted;
use crate::cel_schema::{bare_shape, with_elements};

/// Source text and what it compiles to. Schemas repeat their patterns and rules, so nodes share
/// these.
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
        let compile = || Program::compile(&self.source, Dialect::Kubernetes, &["self", "oldSelf"]);
        self.compiled.get_or_init(compile).as_ref()
    }
}

pub(super) struct CompiledRule {
    pub(super) written: Rule,
    pub(super) program: Arc<Lazy<Program>>,
    pub(super) message: Option<Arc<Lazy<Program>>>,
}

/// The values on which all of a node's rules have held, where they had no old value to read.
pub(super) struct Memos {
    /// By the value that the rules saw.
    pub(super) admitted: Memo,
    /// By the value before it got its defaults.
    pub(super) written: Memo,
    pub(super) reads_old: bool,
}

/// The minimum and the maximum of a length or count.
pub(super) type Extent = (Option<u64>, Option<u64>);

#[derive(Default)]
pub(super) struct Alternatives {
    pub(super) all_of: Vec<Node>,
    pub(super) any_of: Vec<Node>,
    pub(super) one_of: Vec<Node>,
    pub(super) not: Option<Box<Node>>,
}

#[derive(Default)]
pub(super) struct Node {
    pub(super) wanted: Option<Wanted>,
    pub(super) nullable: bool,
    pub(super) default: Option<Value>,
    pub(super) enum_values: Vec<Value>,
    pub(super) bounds: NumberBounds,
    /// The length of a string.
    pub(super) length: Extent,
    pub(super) pattern: Option<Arc<Lazy<Pattern>>>,
    format: Option<StringFormat>,
    shape: Option<Shape<'static>>,

    pub(super) items: Option<Box<Node>>,
    pub(super) item_count: Extent,
    pub(super) list_type: Option<ListType>,
    pub(super) list_map_keys: Vec<String>,

    /// Sorted by name.
    pub(super) properties: Vec<(String, Node)>,
    /// The indexes of the properties that have a default.
    defaulted: Vec<usize>,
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
    memos: OnceLock<Option<Box<Memos>>>,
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
            shape: Some(bare_shape(schema, schema.reference.as_deref(), true)),
            ..Self::of_value(schema)
        }
    }

    /// `None` for a kind that is not a custom resource. Published CRDs refer to no type but that of
    /// metadata.
    pub(super) fn of_resource(kind: &Kind, version: &Version) -> Option<Self> {
        let mut is_go_type = kind.built_in;
        version.schema.walk(&mut |schema| {
            if let Some(name) = &schema.reference {
                is_go_type |= !name.ends_with(".ObjectMeta");
            }
        });
        (!is_go_type).then(|| Self::of_root(&version.schema))
    }

    pub(super) fn declared(&self, name: &str) -> Option<&Self> {
        let properties = &self.properties;
        // Most names differ in length, which makes a scan of a few faster than a search.
        let position = if properties.len() < 32 {
            properties.iter().position(|(known, _)| known == name)
        } else {
            let found = properties.binary_search_by_key(&name, |(known, _)| known);
            found.ok()
        };
        Some(&properties[position?].1)
    }

    /// The node of a property, or of a map's value.
    pub(super) fn field(&self, name: &str) -> Option<&Self> {
        self.declared(name).or(self.map_values.as_deref())
    }

    pub(super) fn field_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.properties.iter().map(|(name, _)| name.as_str())
    }

    /// The name, the node and the default of each property that has one.
    pub(super) fn defaults(&self) -> impl Iterator<Item = (&str, &Self, &Value)> {
        self.defaulted.iter().filter_map(|&index| {
            let (name, node) = &self.properties[index];
            Some((name.as_str(), node, node.default.as_ref()?))
        })
    }

    /// `None` if one of its rules cannot be compiled.
    pub(super) fn memos(&self) -> Option<&Memos> {
        let compile = || {
            let programs = self.rules.iter().map(|rule| rule.program.get().ok());
            let programs: Vec<&Program> = programs.collect::<Option<_>>()?;
            let memo = || Memo::new(programs.iter().copied(), "self");
            Some(Box::new(Memos {
                admitted: memo(),
                written: memo(),
                reads_old: programs.iter().any(|program| program.uses("oldSelf")),
            }))
        };
        self.memos.get_or_init(compile).as_deref()
    }

    /// Calls `visit` on each field or item of `value` that has a node.
    pub(super) fn for_each_child(
        &self,
        value: &Value,
        at: Location<'_>,
        mut visit: impl FnMut(&Value, &Self, Location<'_>),
    ) {
        match (value, &self.items) {
            (Value::Object(fields), _) => {
                for (name, value) in fields {
                    if let Some(node) = self.field(name) {
                        visit(value, node, at.key(name));
                    }
                }
            }
            (Value::Array(items), Some(node)) => {
                for (index, item) in items.iter().enumerate() {
                    visit(item, node, at.index(index));
                }
            }
            _ => {}
        }
    }

    pub(super) fn has_type_of(&self, value: &Value, kubernetes: KubernetesVersion) -> bool {
        let is_integer = || {
            value.is_i64()
                || value
                    .as_f64()
                    .is_some_and(|float| is_nearly_whole(float, kubernetes))
        };
        match self.wanted {
            Some(Wanted::Type(Type::Boolean)) => value.is_boolean(),
            Some(Wanted::Type(Type::Integer)) => is_integer(),
            Some(Wanted::Type(Type::Number)) => value.is_number(),
            Some(Wanted::Type(Type::String)) => value.is_string(),
            Some(Wanted::Type(Type::Array)) => value.is_array(),
            Some(Wanted::Type(Type::Object)) => value.is_object(),
            Some(Wanted::IntOrString) => value.is_string() || is_integer(),
            Some(Wanted::Quantity) | None => true,
        }
    }

    pub(super) fn has_format(&self) -> bool {
        self.format.is_some()
    }

    /// Its string format, if this release checks it.
    pub(super) fn format_on(&self, kubernetes: KubernetesVersion) -> Option<StringFormat> {
        let format = self.format.filter(|format| format.since <= kubernetes)?;
        let is_misplaced = !self.is_dynamic() && self.wanted != Some(Wanted::STRING);
        (!is_misplaced || kubernetes < TYPED_FORMATS).then_some(format)
    }

    /// Whether CEL takes the type of its values from the values.
    pub(super) fn is_dynamic(&self) -> bool {
        !matches!(self.wanted, Some(Wanted::Type(_)))
    }

    fn children(&self) -> impl Iterator<Item = &Self> {
        let elements = self.items.iter().chain(&self.map_values).map(Box::as_ref);
        self.properties.iter().map(|(_, node)| node).chain(elements)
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
            if property.default.is_some() {
                node.defaulted.push(node.properties.len());
            }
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
            wanted: if schema.int_or_string {
                Some(Wanted::IntOrString)
            } else {
                schema.value_type.map(Wanted::Type)
            },
            nullable: schema.nullable,
            default: schema.default.clone(),
            enum_values: schema.enum_values.clone(),
            bounds: NumberBounds::of(schema),
            length: (schema.min_length, schema.max_length),
            pattern: schema
                .pattern
                .as_deref()
                .map(|pattern| shared(&mut self.patterns, pattern)),
            format: schema.format.as_deref().and_then(StringFormat::named),
            shape: Some(bare_shape(schema, schema.reference.as_deref(), false)),
            item_count: (schema.min_items, schema.max_items),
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
            field_count: (schema.min_properties, schema.max_properties),
            preserves_unknown: schema.preserve_unknown_fields || schema.reference.is_some(),
            is_resource: schema.embedded_resource,
            withheld_rules: schema.withheld_rules,
            unsupported: schema.unsupported.clone(),
            ..Node::default()
        })
    }
}
