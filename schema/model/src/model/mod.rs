//! The schema model that the generator, the validator and readiness all read.

mod api_version;
mod form;
mod kind;
mod schema;
mod server;

pub use api_version::{group_of, split_api_version, version_priority};
pub use form::Form;
pub use kind::{Kind, Origin, PrinterColumn, Scale, Version};
pub use schema::{Additional, Definitions, ListType, Rule, Schema, Type};
pub use server::{ServerFacts, TextFormat};
