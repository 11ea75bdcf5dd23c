//! The schema model that the generator, the validator and readiness all read.

mod form;
mod kind;
mod schema;

pub use form::Form;
pub use kind::{Kind, Origin, PrinterColumn, Scale, Version, version_priority};
pub use schema::{Additional, Definitions, ListType, Rule, Schema, Type};
