//! The shared `Serialize`.

use serde::ser::{Error, Serialize, SerializeMap, SerializeSeq, Serializer};

use super::{Layout, Slot, UnknownFields, View};

/// `Serialize` for any generated type.
pub fn write<S: Serializer>(slot: &dyn Slot, serializer: S) -> Result<S::Ok, S::Error> {
    slot.view().serialize(serializer)
}

impl Serialize for View<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Absent | Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::Integer(value) => serializer.serialize_i64(*value),
            // As Go does, so that a `3` in a number field comes back as it was.
            Self::Float(value) if value.fract() == 0.0 && value.abs() < i64::MAX as f64 => {
                serializer.serialize_i64(*value as i64)
            }
            Self::Float(value) if value.is_finite() => serializer.serialize_f64(*value),
            Self::Float(_) => Err(Error::custom("JSON has no infinity or NaN")),
            Self::Text(value) => serializer.serialize_str(value),
            Self::Json(value) => value.serialize(serializer),
            Self::Foreign(Ok(value)) => value.serialize(serializer),
            Self::Foreign(Err(error)) => Err(Error::custom(error.to_string())),
            Self::List(list) => {
                let mut items = serializer.serialize_seq(Some(list.count()))?;
                for index in 0..list.count() {
                    items.serialize_element(&list.item(index).view())?;
                }
                items.end()
            }
            Self::Map(map) => {
                let mut entries = serializer.serialize_map(None)?;
                for (key, value) in map.entries() {
                    entries.serialize_entry(key, &value.view())?;
                }
                entries.end()
            }
            Self::Record(record) => {
                let mut entries = serializer.serialize_map(None)?;
                let mut result = Ok(());
                record.fields(&mut |layout, slots, unknown| {
                    each_entry(layout, slots, unknown, &mut |key, value| {
                        if result.is_ok() {
                            result = entries.serialize_entry(key, value);
                        }
                    });
                });
                result?;
                entries.end()
            }
        }
    }
}

/// Calls `visit` on each entry of a struct's JSON form.
pub(super) fn each_entry(
    layout: &Layout,
    slots: &[&dyn Slot],
    unknown: &UnknownFields,
    visit: &mut dyn FnMut(&str, &View<'_>),
) {
    if let Some((api_version, kind)) = layout.identity {
        visit("apiVersion", &View::Text(api_version));
        visit("kind", &View::Text(kind));
    }
    for (name, slot) in layout.fields.iter().zip(slots) {
        match slot.view() {
            View::Absent => {}
            view => visit(name, &view),
        }
    }
    // A program may have set a field here before its type knew it. That still counts, unless the
    // field itself is set.
    for (name, value) in unknown {
        let is_set = |(field, slot): (&&str, &&dyn Slot)| {
            field == name && !matches!(slot.view(), View::Absent)
        };
        let is_identity =
            layout.identity.is_some() && matches!(name.as_str(), "apiVersion" | "kind");
        if !is_identity && !layout.fields.iter().zip(slots).any(is_set) {
            visit(name, &View::Json(value));
        }
    }
}
