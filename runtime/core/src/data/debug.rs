//! The shared `Debug`: fields under their JSON names, and unset ones left out.

use std::fmt::{self, Debug, Formatter};

use super::write::each_entry;
use super::{Slot, View};

/// `Debug` for any generated type.
pub fn debug(slot: &dyn Slot, f: &mut Formatter<'_>) -> fmt::Result {
    slot.view().fmt(f)
}

impl Debug for View<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent | Self::Null => f.write_str("null"),
            Self::Bool(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
            Self::Text(value) => value.fmt(f),
            Self::Json(value) => fmt::Display::fmt(value, f),
            Self::Foreign(Ok(value)) => fmt::Display::fmt(value, f),
            Self::Foreign(Err(error)) => error.fmt(f),
            Self::List(list) => {
                let items = (0..list.count()).map(|index| list.item(index).view());
                f.debug_list().entries(items).finish()
            }
            Self::Map(map) => {
                let mut entries = f.debug_map();
                for (key, slot) in map.entries() {
                    entries.entry(&key, &slot.view());
                }
                entries.finish()
            }
            Self::Record(record) => {
                let mut result = Ok(());
                record.fields(&mut |layout, slots, unknown| {
                    let mut fields = f.debug_struct(layout.name);
                    each_entry(layout, slots, unknown, &mut |name, value| {
                        fields.field(name, value);
                    });
                    result = fields.finish();
                });
                result
            }
        }
    }
}
