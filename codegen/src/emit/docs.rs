//! Doc comments, and a schema's facts in our words.

use crdsmith_schema::spelling::short_list;
use crdsmith_schema::{KubernetesVersion, ListType, Schema};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::markdown::code;
use crate::model::{BuiltInField, Field, Presence};

/// Each line as it stands after `///`.
#[derive(Default)]
pub(super) struct Docs(pub(super) Vec<String>);

impl Docs {
    pub(super) fn new(markdown: &str) -> Self {
        let mut docs = Self::default();
        docs.push(markdown);
        docs
    }

    /// Adds a paragraph, unless it is empty.
    pub(super) fn push(&mut self, markdown: &str) {
        if !markdown.is_empty() && !self.0.is_empty() {
            self.0.push(String::new());
        }
        for line in markdown.lines() {
            let space = if line.is_empty() { "" } else { " " };
            self.0.push([space, line].concat());
        }
    }
}

impl ToTokens for Docs {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let lines = &self.0;
        tokens.extend(quote!(#(#[doc = #lines])*));
    }
}

/// JSON with sorted keys.
pub(super) fn json(value: &serde_json::Value) -> String {
    let mut value = value.clone();
    value.sort_all_objects();
    value.to_string()
}

/// Whether a Rust name has just the letters and digits of a JSON name, so that docs need not give
/// both.
pub(super) fn is_spelt_like(rust: &str, json: &str) -> bool {
    let is_plain = json.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_plain
        && rust
            .replace('_', "")
            .eq_ignore_ascii_case(&json.replace('_', ""))
}

/// The sentence that says how JSON spells a name. It follows a space.
pub(super) fn json_name(json: &str) -> String {
    format!(" In JSON it is {}.", code(json))
}

/// What a field's schemas say of it, as far as they agree. Each sentence follows a space.
pub(super) fn facts(field: &Field<'_>) -> String {
    if let Some(built_in) = &field.built_in {
        return server_facts(built_in) + &releases(built_in);
    }
    let mut text = String::new();
    if field.presence == Presence::Required {
        text += " Required.";
    }
    if let Some(default) = field.default() {
        text += &format!(" Default: {}.", code(&json(default)));
    } else if field.schemas.iter().any(|schema| schema.default.is_some()) {
        text += " The default depends on the path.";
    }
    let mut all = field.schemas.iter().map(|schema| limits(schema));
    let first = all.next().unwrap_or_default();
    if all.all(|other| other == first) {
        text + &first
    } else {
        text + " Limits depend on the path."
    }
}

fn server_facts(field: &BuiltInField<'_>) -> String {
    let schema = field.schema;
    let mut text = String::new();
    if field.is_required {
        text += " Required.";
    }
    if let Some(default) = &schema.default {
        text += &format!(" Default: {}.", code(&json(default)));
    }
    text += &value_facts(schema);
    if let Some(format) = schema.server.key_format {
        text += &format!(" Each key must be {format}.");
    }
    for (noun, inner) in [
        ("item", schema.items.as_deref()),
        ("value", schema.map_values()),
    ] {
        let facts = inner.map(value_facts).unwrap_or_default();
        if !facts.is_empty() {
            text += &format!(" For each {noun}:{facts}");
        }
    }
    if schema.server.immutable {
        text += " An update cannot change it.";
    }
    if let Some(gate) = schema.server.feature_gate {
        text += &format!(
            " The server drops it unless the feature gate {} is on.",
            code(gate)
        );
    }
    text
}

fn value_facts(schema: &Schema) -> String {
    let mut text = String::new();
    let words = schema.enum_values.iter().filter_map(|value| value.as_str());
    let listed = short_list(words.filter(|word| !word.is_empty()).map(code));
    if !listed.is_empty() {
        text += &format!(" One of {}.", listed.replace("...", "and more"));
    }
    if let Some(format) = schema.server.format {
        text += &format!(" Must be {format}.");
    }
    text + &limits(schema)
}

/// Which releases have the field, unless all do that have its struct.
fn releases(field: &BuiltInField<'_>) -> String {
    let mut all = KubernetesVersion::ALL.to_vec();
    all.retain(|release| release.definitions().get(field.definition).is_some());
    let mut having = all.clone();
    having.retain(|release| release.has_field(field.definition, field.name));
    match having[..] {
        _ if having == all => String::new(),
        [] => String::new(),
        [first, ..] if having.last() == all.last() => format!(" Since Kubernetes {first}."),
        [only] => format!(" Only in Kubernetes {only}."),
        [first, .., last] => format!(" Only in Kubernetes {first} to {last}."),
    }
}

fn limits(schema: &Schema) -> String {
    let mut text = String::new();
    if let Some(least) = &schema.minimum {
        let words = if schema.exclusive_minimum {
            "Above"
        } else {
            "At least"
        };
        text += &format!(" {words} {least}.");
    }
    if let Some(most) = &schema.maximum {
        let words = if schema.exclusive_maximum {
            "Below"
        } else {
            "At most"
        };
        text += &format!(" {words} {most}.");
    }
    if let Some(factor) = &schema.multiple_of {
        text += &format!(" A multiple of {factor}.");
    }
    // Strings are the variants of an enum.
    let others = schema.enum_values.iter().filter(|value| !value.is_string());
    let others: Vec<String> = others.map(json).collect();
    if !others.is_empty() {
        text += &format!(" One of {}.", code(&others.join(", ")));
    }
    text += &range(schema.min_length, schema.max_length, "character");
    text += &range(schema.min_items, schema.max_items, "item");
    text += &range(schema.min_properties, schema.max_properties, "key");
    if let Some(format) = &schema.format
        && !format.starts_with("int")
    {
        text += &format!(" Format: {}.", code(format));
    }
    if let Some(pattern) = &schema.pattern {
        text += &format!(" Matches {}.", code(pattern));
    }
    if schema.list_type == Some(ListType::Map) {
        let keys: Vec<_> = schema.list_map_keys.iter().map(|key| code(key)).collect();
        text += &format!(" Items are unique by {}.", keys.join(" and "));
    } else if schema.list_type == Some(ListType::Set) || schema.unique_items {
        text += " Items are unique.";
    }
    if schema.nullable {
        text += " May be null.";
    }
    match schema.rules.len() as u64 + schema.withheld_rules {
        0 => text,
        1 => text + " Has 1 CEL rule.",
        count => format!("{text} Has {count} CEL rules."),
    }
}

fn range(least: Option<u64>, most: Option<u64>, unit: &str) -> String {
    match (least.unwrap_or(0), most) {
        (0, None) => String::new(),
        (0, Some(1)) => format!(" At most 1 {unit}."),
        (0, Some(most)) => format!(" At most {most} {unit}s."),
        (1, None) => " Not empty.".to_owned(),
        (least, None) => format!(" At least {least} {unit}s."),
        (least, Some(most)) => format!(" {least} to {most} {unit}s."),
    }
}
