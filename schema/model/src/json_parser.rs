//! JSON text to values, with numbers as kubectl sends them.

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use crate::Error;
use crate::limits::{Budget, MAPPING_BYTES, MAX_DEPTH, VALUE_BYTES, too_deep};
use crate::path::LazyPath;

/// What a parse keeps beside the value, since serde's errors carry only text.
pub struct State {
    /// What the values have used.
    pub budget: Budget,
    /// The limit that stopped the parse.
    pub excess: Option<Error>,
}

impl State {
    /// The state before a document that may take this much memory.
    pub fn new(max_value_bytes: usize) -> Self {
        Self {
            budget: Budget::new(max_value_bytes),
            excess: None,
        }
    }

    fn stop<E: de::Error>(&mut self, excess: Error) -> E {
        E::custom(self.excess.insert(excess).cause())
    }

    fn charge<E: de::Error>(&mut self, bytes: usize) -> Result<(), E> {
        self.budget
            .charge(bytes)
            .map_err(|excess| self.stop(excess))
    }
}

/// Parses one value.
pub fn parse(text: &str, state: &mut State) -> serde_json::Result<Value> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    deserializer.disable_recursion_limit();
    let reader = Reader {
        path: LazyPath::Root,
        depth: 0,
        state,
    };
    let value = reader.deserialize(&mut deserializer)?;
    deserializer.end().map(|()| value)
}

/// Go writes a whole float without a fraction, so the server reads `3.0` as an integer.
pub fn number(float: f64) -> Value {
    let fits = float.fract() == 0.0 && float.abs() < i64::MAX as f64;
    if fits {
        Value::from(float as i64)
    } else {
        Value::from(float)
    }
}

struct Reader<'a> {
    path: LazyPath<'a>,
    depth: usize,
    state: &'a mut State,
}

impl Reader<'_> {
    fn is_list_item(&self) -> bool {
        matches!(
            self.path,
            LazyPath::Index(LazyPath::Key(LazyPath::Root, "items"), _)
        )
    }

    fn inner_depth<E: de::Error>(&mut self) -> Result<usize, E> {
        if self.depth < MAX_DEPTH {
            Ok(self.depth + 1)
        } else {
            Err(self.state.stop(too_deep()))
        }
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        if self.is_list_item() {
            let started = self.state.budget.start_list_item();
            started.map_err(|excess| self.state.stop::<D::Error>(excess))?;
        }
        self.state.charge(VALUE_BYTES)?;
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

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Value, E> {
        self.state.charge(value.len())?;
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut access: A) -> Result<Value, A::Error> {
        let depth = self.inner_depth()?;
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(Reader {
            path: LazyPath::Index(&self.path, items.len()),
            depth,
            state: self.state,
        })? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut access: A) -> Result<Value, A::Error> {
        let depth = self.inner_depth()?;
        self.state.charge(MAPPING_BYTES - VALUE_BYTES)?;
        let mut entries = Map::new();
        while let Some(key) = access.next_key::<String>()? {
            self.state.charge(VALUE_BYTES + key.len())?;
            let path = LazyPath::Key(&self.path, &key);
            let value = access.next_value_seed(Reader {
                path,
                depth,
                state: self.state,
            })?;
            if entries.contains_key(&key) {
                let is_in_object = depth == 1 || self.is_list_item();
                let budget = &mut self.state.budget;
                budget.repeat_key(is_in_object, || path.to_path());
            }
            entries.insert(key, value);
        }
        Ok(Value::Object(entries))
    }
}
