//! Serde for generated types, written once.
//!
//! A derive would give each struct its own visitor, compiled again for each format. Here a struct
//! only lists its fields, and one visitor per format walks them through [`Slot`].
#![allow(missing_docs, reason = "public only to the macros")]

mod debug;
mod int_or_string;
mod metadata;
mod read;
mod slot;
mod write;

pub use debug::debug;
pub use int_or_string::IntOrString;
pub(crate) use read::fill;
pub use read::read;
pub use slot::{Choice, Fields, FieldsMut, Foreign, Layout, Record, Slot, View, ViewMut};
pub use write::write;

/// The fields of an object that its type does not declare, such as those of a newer CRD. They are
/// written back as they were read.
pub type UnknownFields = std::collections::BTreeMap<String, serde_json::Value>;
