//! JSON values to the schema model.

pub(crate) mod crd;
pub(crate) mod field;
mod openapi;
pub(crate) mod schema;

pub use openapi::{Endpoint, Identity};

/// Whether objects of this type are CustomResourceDefinitions, of any version.
pub fn is_crd(api_version: &str, kind: &str) -> bool {
    kind == "CustomResourceDefinition" && api_version.starts_with("apiextensions")
}
