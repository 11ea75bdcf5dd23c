//! One edit to one field. Most edits keep its type, since the rules come after the decoder.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::go_types::{GoTypes, Shape};
use crate::values::{self, numbered, respelt};

/// The lengths at which the server's lists tend to end.
const LIST_LIMITS: [usize; 12] = [2, 3, 3, 4, 8, 8, 20, 32, 32, 64, 100, 255];

/// Gives the value that a seed has for a type and field. The flag asks for a seed of the same kind.
type Borrow<'a> = &'a dyn Fn(&mut Rng, &str, &str, bool) -> Option<Value>;

pub(crate) struct Editor<'a> {
    pub(crate) rng: &'a mut Rng,
    pub(crate) types: &'a GoTypes,
    /// The whole object, before the edit.
    pub(crate) object: &'a Value,
    pub(crate) borrow: Borrow<'a>,
    pub(crate) go_type: &'a str,
    pub(crate) field: &'a str,
}

impl Editor<'_> {
    /// Edits the field within its struct.
    pub(crate) fn edit(&mut self, fields: &mut Map<String, Value>) {
        let shape = &self.types.fields(self.go_type)[self.field];
        let subject = format!("{}.{}", self.go_type, self.field);
        let is_set = fields.contains_key(self.field);
        let current = match fields.get(self.field) {
            Some(value) => value.clone(),
            None => self.borrowed(shape),
        };
        let value = match self.rng.u8(..100) {
            0..2 => values::from_pool(self.rng, "json"),
            2..5 => Value::Null,
            5..12 => zero(shape),
            12..22 if is_set => {
                fields.remove(self.field);
                return;
            }
            12..22 => {
                self.remove_sibling(fields);
                current
            }
            22..45 if !is_set => current,
            22..32 => self.borrowed(shape),
            45..53 => self.relative(fields, shape).unwrap_or(current),
            _ => self.changed(shape, &subject, current),
        };
        fields.insert(self.field.to_owned(), value);
    }

    fn borrowed(&mut self, shape: &Shape) -> Value {
        let is_near = self.rng.bool();
        let near = (self.borrow)(self.rng, self.go_type, self.field, is_near);
        near.or_else(|| (self.borrow)(self.rng, self.go_type, self.field, false))
            .unwrap_or_else(|| sample(shape))
    }

    /// Makes room for another member of a union.
    fn remove_sibling(&mut self, fields: &mut Map<String, Value>) {
        let known = self.types.fields(self.go_type).keys();
        let set: Vec<_> = known.filter(|it| fields.contains_key(*it)).collect();
        if let Some(sibling) = self.rng.choice(set) {
            fields.remove(sibling);
        }
    }

    /// The value of a sibling of the same shape, or of the same field elsewhere in the object.
    fn relative(&mut self, fields: &Map<String, Value>, shape: &Shape) -> Option<Value> {
        let mut relatives = Vec::new();
        for (sibling, its_shape) in self.types.fields(self.go_type) {
            if its_shape == shape {
                relatives.extend(fields.get(sibling));
            }
        }
        for place in self.types.places(self.object) {
            if self.types.fields(&place.go_type).get(self.field) == Some(shape) {
                relatives.extend(self.object.pointer(&place.pointer)?.get(self.field));
            }
        }
        relatives.retain(|value| Some(*value) != fields.get(self.field));
        let relative = self.rng.choice(relatives)?;
        Some(match relative.as_i64() {
            Some(number) => number.saturating_add(self.rng.i64(-1..=1)).into(),
            None => relative.clone(),
        })
    }

    /// Another value of the shape. The `subject` chooses the pools of `values.yaml`.
    fn changed(&mut self, shape: &Shape, subject: &str, current: Value) -> Value {
        match (shape, current) {
            (Shape::Boolean, current) => (current != true).into(),
            (Shape::Text(choices), Value::String(text)) => self.text(choices, subject, &text),
            (Shape::Scalar(pool), current) => self.scalar(pool, subject, &current),
            (Shape::List(inner), Value::Array(items)) => self.list(inner, subject, items).into(),
            (Shape::Map(inner), Value::Object(map)) => self.map(inner, subject, map).into(),
            (Shape::Struct(go_type), Value::Object(fields)) => self.fields(go_type, fields).into(),
            _ => sample(shape),
        }
    }

    fn text(&mut self, choices: &[String], subject: &str, current: &str) -> Value {
        let choice = self.rng.choice(choices);
        let suited = choice.map(|it| json!(it));
        let suited = suited.or_else(|| values::suited_to(self.rng, subject));
        match (self.rng.u8(..10), suited) {
            (0..6, Some(suited)) => suited,
            (6, Some(Value::String(suited))) => respelt(self.rng, &suited, subject).into(),
            (0..3 | 7, _) => values::from_pool(self.rng, "text"),
            _ => respelt(self.rng, current, subject).into(),
        }
    }

    fn scalar(&mut self, pool: &str, subject: &str, current: &Value) -> Value {
        let suited = values::suited_to(self.rng, &format!("{subject}#"));
        match (self.rng.u8(..10), suited, current) {
            (0..5, Some(suited), _) => suited,
            (5..7, _, Value::Number(number)) => {
                let number = number.as_i64().unwrap_or_default();
                number.saturating_add(self.rng.i64(-2..=2)).into()
            }
            // Nearly every number has this bound.
            (7 | 8, _, _) if ["integer", "quantity", "int-or-string"].contains(&pool) => json!(-1),
            (5, _, Value::String(text)) => numbered(&json!(text), self.rng.usize(..200)),
            _ => values::from_pool(self.rng, pool),
        }
    }

    fn list(&mut self, inner: &Shape, subject: &str, mut items: Vec<Value>) -> Vec<Value> {
        if items.is_empty() {
            return vec![self.changed(inner, subject, sample(inner))];
        }
        let index = self.rng.usize(..items.len());
        let item = items[index].clone();
        match self.rng.u8(..20) {
            0..2 => items.push(item),
            2 => items.reverse(),
            3..5 => drop(items.remove(index)),
            5 => items.push(self.rng.choice([Value::Null, zero(inner)]).unwrap()),
            6..8 => {
                let length = self.rng.choice(LIST_LIMITS).unwrap() + self.rng.usize(..2);
                items.extend((items.len()..length).map(|number| numbered(&item, number)));
            }
            8..11 => {
                let borrowed = self.borrowed(&Shape::List(inner.clone().into()));
                let others = borrowed.as_array().into_iter().flatten();
                items.extend(self.rng.choice(others.collect::<Vec<_>>()).cloned());
            }
            11..14 => items.push(self.changed(inner, subject, item)),
            _ => items[index] = self.changed(inner, subject, item),
        }
        items
    }

    fn map(
        &mut self,
        inner: &Shape,
        subject: &str,
        mut map: Map<String, Value>,
    ) -> Map<String, Value> {
        let (key, value) = self.entry(&map).unwrap_or(("a".to_owned(), sample(inner)));
        match self.rng.u8(..20) {
            0..2 => drop(map.remove(&key)),
            2 => drop(map.insert(key, Value::Null)),
            3..6 => {
                let borrowed = self.borrowed(&Shape::Map(inner.clone().into()));
                map.extend(borrowed.as_object().and_then(|other| self.entry(other)));
            }
            choice @ 6..13 => {
                if choice < 9 {
                    map.remove(&key);
                }
                let key = self.text(&[], &format!("{subject}{{}}"), &key);
                let key = key.as_str().unwrap();
                let suited = values::suited_to(self.rng, &format!("{subject}[{key}]"));
                let suited = suited.filter(|_| matches!(inner, Shape::Text(_)));
                map.insert(key.to_owned(), suited.unwrap_or(value));
            }
            _ => {
                let value = self.changed(inner, &format!("{subject}[{key}]"), value);
                map.insert(key, value);
            }
        }
        map
    }

    fn entry(&mut self, map: &Map<String, Value>) -> Option<(String, Value)> {
        let mut keys: Vec<_> = map.keys().collect();
        keys.sort();
        let key = self.rng.choice(keys)?;
        Some((key.clone(), map[key].clone()))
    }

    /// Edits one field of a struct, or now and then adds an unknown one.
    fn fields(&mut self, go_type: &str, mut fields: Map<String, Value>) -> Map<String, Value> {
        let must_be_set = !fields.is_empty() && self.rng.bool();
        let known = self.types.fields(go_type).keys();
        let known = known.filter(|field| !must_be_set || fields.contains_key(*field));
        match self.rng.choice(known.collect::<Vec<_>>()) {
            Some(field) if self.rng.u8(..25) > 0 => {
                let mut editor = Editor {
                    rng: self.rng,
                    go_type,
                    field,
                    ..*self
                };
                editor.edit(&mut fields);
            }
            _ => drop(fields.insert("unknown".to_owned(), json!("a"))),
        }
        fields
    }
}

fn zero(shape: &Shape) -> Value {
    match shape {
        Shape::Struct(_) | Shape::Map(_) | Shape::Scalar("json") => json!({}),
        Shape::List(_) => json!([]),
        Shape::Boolean => json!(false),
        Shape::Text(_) | Shape::Scalar("bytes") => json!(""),
        Shape::Scalar("time") => Value::Null,
        Shape::Scalar(_) => json!(0),
    }
}

/// For a field that no seed sets.
fn sample(shape: &Shape) -> Value {
    match shape {
        Shape::List(inner) => json!([sample(inner)]),
        Shape::Text(_) => json!("a"),
        _ => zero(shape),
    }
}
