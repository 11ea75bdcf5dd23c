//! Writes a part that a schema repeats only once. An editor loads every schema before it checks
//! the first document, and a CRD may spell out a container many times.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

/// The distinct objects of a schema, in which each inner object is replaced by a reference.
#[derive(Default)]
struct Parts {
    parts: Vec<Part>,
    index_by_text: HashMap<String, usize>,
}

struct Part {
    schema: Map<String, Value>,
    /// How many places in the distinct parts refer to it.
    uses: usize,
}

/// Marks a place while its part is taken out. No schema has this keyword.
const PART: &str = "part";

pub(super) fn share_repeats(root: &mut Map<String, Value>) {
    let mut parts = Parts::default();
    parts.take_from(root);
    parts.count_uses_in(root);
    let mut shared = Map::new();
    parts.put_back(root, &mut shared);
    if !shared.is_empty()
        && let Value::Object(definitions) = root.entry("definitions").or_insert(json!({}))
    {
        definitions.extend(shared);
    }
}

/// The schemas of an object's fields, a list's items and a map's values.
fn children(schema: &mut Map<String, Value>) -> Vec<&mut Map<String, Value>> {
    let mut children = Vec::new();
    for (keyword, value) in schema {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(fields)) => {
                children.extend(fields.values_mut().filter_map(Value::as_object_mut));
            }
            ("items" | "additionalProperties", Value::Object(inner)) => children.push(inner),
            _ => {}
        }
    }
    children
}

fn index_at(place: &Map<String, Value>) -> Option<usize> {
    place.get(PART)?.as_u64()?.try_into().ok()
}

impl Parts {
    fn take_from(&mut self, schema: &mut Map<String, Value>) {
        for child in children(schema) {
            self.take_from(child);
            if !child.contains_key("properties") {
                continue;
            }
            // Equal shapes are often described differently.
            let description = child.remove("description");
            let index = self.index_of(std::mem::take(child));
            child.insert(PART.into(), index.into());
            child.extend(description.map(|text| ("description".into(), text)));
        }
    }

    fn index_of(&mut self, mut schema: Map<String, Value>) -> usize {
        let text = serde_json::to_string(&schema).unwrap_or_default();
        let next = self.parts.len();
        let index = *self.index_by_text.entry(text).or_insert(next);
        if index == next {
            self.count_uses_in(&mut schema);
            self.parts.push(Part { schema, uses: 0 });
        }
        index
    }

    fn count_uses_in(&mut self, schema: &mut Map<String, Value>) {
        for child in children(schema) {
            match index_at(child) {
                Some(index) => self.parts[index].uses += 1,
                None => self.count_uses_in(child),
            }
        }
    }

    fn put_back(&mut self, schema: &mut Map<String, Value>, shared: &mut Map<String, Value>) {
        for child in children(schema) {
            let Some(index) = index_at(child) else {
                self.put_back(child, shared);
                continue;
            };
            child.remove(PART);
            // It is empty from its second use on.
            let mut part = std::mem::take(&mut self.parts[index].schema);
            self.put_back(&mut part, shared);
            if self.parts[index].uses == 1 {
                child.extend(part);
                continue;
            }
            let name = format!("part{index}");
            child.insert("$ref".into(), format!("#/definitions/{name}").into());
            shared.entry(name).or_insert(part.into());
        }
    }
}
