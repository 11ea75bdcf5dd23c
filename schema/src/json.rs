//! JSON text to values, with numbers as kubectl sends them.

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use crate::FieldPath;
use crate::limits::MAX_DEPTH;
use crate::path::Trail;

/// What a parse noticed beside the value.
#[derive(Default)]
pub(crate) struct Remarks {
    pub(crate) duplicate_keys: Vec<FieldPath>,
    pub(crate) too_deep: bool,
}

pub(crate) fn parse(text: &str, remarks: &mut Remarks) -> serde_json::Result<Value> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    deserializer.disable_recursion_limit();
    let value = Reader { trail: Trail::Root, depth: 0, remarks }.deserialize(&mut deserializer)?;
    deserializer.end().map(|()| value)
}

/// Go writes a whole float without a fraction, so the server reads `3.0` as an integer.
pub(crate) fn number(float: f64) -> Value {
    let fits = float.fract() == 0.0 && float.abs() < i64::MAX as f64;
    if fits { Value::from(float as i64) } else { Value::from(float) }
}

struct Reader<'a> {
    trail: Trail<'a>,
    depth: usize,
    remarks: &'a mut Remarks,
}

impl Reader<'_> {
    fn inner_depth<E: de::Error>(&mut self) -> Result<usize, E> {
        self.remarks.too_deep = self.depth >= MAX_DEPTH;
        if self.remarks.too_deep { Err(E::custom("nested too deep")) } else { Ok(self.depth + 1) }
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(i64::try_from(value).map_or_else(|_| Value::from(value as f64), Value::from))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(number(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut access: A) -> Result<Value, A::Error> {
        let depth = self.inner_depth()?;
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(Reader {
            trail: Trail::Index(&self.trail, items.len()),
            depth,
            remarks: self.remarks,
        })? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut access: A) -> Result<Value, A::Error> {
        let depth = self.inner_depth()?;
        let mut entries = Map::new();
        while let Some(key) = access.next_key::<String>()? {
            let trail = Trail::Key(&self.trail, &key);
            let value = access.next_value_seed(Reader { trail, depth, remarks: self.remarks })?;
            if entries.contains_key(&key) {
                self.remarks.duplicate_keys.push(trail.to_path());
            }
            entries.insert(key, value);
        }
        Ok(Value::Object(entries))
    }
}
