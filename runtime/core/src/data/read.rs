//! The shared visitor. Its generic part, compiled once for each format, is kept small.

use std::fmt;

use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::slot::{List, Taken};
use super::{IntOrString, Layout, Slot, UnknownFields, View, ViewMut};

/// `Deserialize` for any generated type.
pub fn read<'de, T: Slot + Default, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    let mut value = T::default();
    Fill(&mut value).deserialize(deserializer)?;
    Ok(value)
}

/// Fills a slot from JSON, with no code generated in the caller's crate.
pub(crate) fn fill(slot: &mut dyn Slot, json: &Value) -> serde_json::Result<()> {
    Fill(slot).deserialize(json)
}

struct Fill<'a>(&'a mut dyn Slot);

impl<'de> DeserializeSeed<'de> for Fill<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Fill<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        if self.0.set_null() {
            Ok(())
        } else {
            Err(E::custom(mismatch(&self.0.view_mut(), "null")))
        }
    }

    fn visit_none<E: Error>(self) -> Result<(), E> {
        self.visit_unit()
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.deserialize(deserializer)
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<(), E> {
        put(self.0.view_mut(), Value::Bool(value)).map_err(E::custom)
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<(), E> {
        put(self.0.view_mut(), value.into()).map_err(E::custom)
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<(), E> {
        put(self.0.view_mut(), value.into()).map_err(E::custom)
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<(), E> {
        put(self.0.view_mut(), value.into()).map_err(E::custom)
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<(), E> {
        put_text(self.0.view_mut(), value).map_err(E::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        match self.0.view_mut() {
            ViewMut::List(list) => {
                while access.next_element_seed(Append(list))?.is_some() {}
                Ok(())
            }
            target => {
                let json = Value::deserialize(SeqAccessDeserializer::new(access))?;
                put(target, json).map_err(Error::custom)
            }
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        match self.0.view_mut() {
            ViewMut::Record(record) => {
                let mut result = Ok(());
                record.fields_mut(&mut |layout, slots, unknown| {
                    result = read_fields(&mut access, layout, slots, unknown)
                });
                result
            }
            ViewMut::Map(map) => {
                while let Some(key) = access.next_key()? {
                    access.next_value_seed(Fill(map.put(key)))?;
                }
                Ok(())
            }
            target => {
                let json = Value::deserialize(MapAccessDeserializer::new(access))?;
                put(target, json).map_err(Error::custom)
            }
        }
    }
}

/// Adds an item only once the format says that there is one.
struct Append<'a>(&'a mut dyn List);

impl<'de> DeserializeSeed<'de> for Append<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        Fill(self.0.append()).deserialize(deserializer)
    }
}

fn read_fields<'de, A: MapAccess<'de>>(
    access: &mut A,
    layout: &'static Layout,
    slots: &mut [&mut dyn Slot],
    unknown: &mut UnknownFields,
) -> Result<(), A::Error> {
    while let Some(key) = access.next_key_seed(KeyOf(layout))? {
        match key {
            Key::Declared(index) => access.next_value_seed(Fill(take(slots, index)))?,
            Key::Unknown(name) => access.next_value_seed(Fill(unknown_slot(unknown, name)))?,
        }
    }
    finish(layout, slots, unknown).map_err(Error::custom)
}

fn take<'a>(slots: &mut [&'a mut dyn Slot], index: usize) -> &'a mut dyn Slot {
    match slots.get_mut(index) {
        Some(slot) => std::mem::replace(slot, Taken::slot()),
        None => Taken::slot(),
    }
}

fn unknown_slot(unknown: &mut UnknownFields, name: String) -> &mut dyn Slot {
    unknown.entry(name).or_default()
}

fn finish(
    layout: &Layout,
    slots: &[&mut dyn Slot],
    unknown: &mut UnknownFields,
) -> Result<(), String> {
    if let Some((api_version, kind)) = layout.identity {
        for (field, expected) in [("kind", kind), ("apiVersion", api_version)] {
            if let Some(found) = unknown.remove(field).filter(|found| found != expected) {
                return Err(format!("expected {field} \"{expected}\", found {found}"));
            }
        }
    }
    // A field that was read has been taken, and an optional one is absent. Whatever still shows a
    // value is required.
    for (name, slot) in layout.fields.iter().zip(slots) {
        let is_metadata = layout.identity.is_some() && *name == "metadata";
        if !is_metadata && !matches!(slot.view(), View::Absent) {
            return Err(format!("missing field `{name}` in {}", layout.name));
        }
    }
    Ok(())
}

enum Key {
    Declared(usize),
    Unknown(String),
}

struct KeyOf(&'static Layout);

impl<'de> DeserializeSeed<'de> for KeyOf {
    type Value = Key;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Key, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for KeyOf {
    type Value = Key;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a field's name")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<Key, E> {
        Ok(look_up(self.0, name))
    }
}

fn look_up(layout: &Layout, name: &str) -> Key {
    match layout.fields.iter().position(|field| *field == name) {
        Some(index) => Key::Declared(index),
        None => Key::Unknown(name.to_owned()),
    }
}

fn put_text(target: ViewMut<'_>, text: &str) -> Result<(), String> {
    match target {
        ViewMut::Text(slot) => *slot = text.to_owned(),
        ViewMut::Choice(choice) => choice.choose(text),
        target => return put(target, text.into()),
    }
    Ok(())
}

fn put(target: ViewMut<'_>, value: Value) -> Result<(), String> {
    // The server takes `3.0` for an integer.
    let whole = |float: &f64| float.fract() == 0.0 && float.abs() < i64::MAX as f64;
    let integer = value
        .as_i64()
        .or_else(|| value.as_f64().filter(whole).map(|float| float as i64));
    match (target, value, integer) {
        (ViewMut::Json(slot), value, _) => *slot = value,
        (ViewMut::Foreign(slot), value, _) => {
            slot.set_json(value).map_err(|error| error.to_string())?
        }
        (ViewMut::Bool(slot), Value::Bool(value), _) => *slot = value,
        (ViewMut::I32(slot), _, Some(integer)) => {
            *slot = integer
                .try_into()
                .map_err(|_| format!("{integer} does not fit the 32 bits that the schema gives"))?;
        }
        (ViewMut::I64(slot), _, Some(integer)) => *slot = integer,
        (ViewMut::F64(slot), Value::Number(number), _) => {
            *slot = number.as_f64().unwrap_or_default()
        }
        (ViewMut::IntOrString(slot), _, Some(integer)) => *slot = IntOrString::Int(integer),
        (ViewMut::IntOrString(slot), Value::String(text), _) => *slot = IntOrString::String(text),
        (target, value, _) => return Err(mismatch(&target, type_name(&value))),
    }
    Ok(())
}

// The value itself stays out of the message, since it may be secret.
fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    }
}

fn mismatch(target: &ViewMut<'_>, found: &str) -> String {
    let expected = match target {
        ViewMut::Bool(_) => "a boolean",
        ViewMut::I32(_) | ViewMut::I64(_) => "an integer",
        ViewMut::F64(_) => "a number",
        ViewMut::Text(_) | ViewMut::Choice(_) => "a string",
        ViewMut::IntOrString(_) => "an integer or a string",
        ViewMut::List(_) => "a list",
        ViewMut::Map(_) | ViewMut::Record(_) => "an object",
        ViewMut::Json(_) | ViewMut::Foreign(_) => "one value for this field",
    };
    format!("expected {expected}, found {found}")
}
