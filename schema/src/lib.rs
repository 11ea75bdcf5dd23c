//! Reads manifests as kubectl does, and CRDs and OpenAPI v3 documents into one schema model.
//!
//! ```
//! use crdsmith_schema::Source;
//!
//! let source = Source::new("modes.yaml", "mode: 0644\ndebug: yes\n")?;
//! let documents = source.documents().collect::<Result<Vec<_>, _>>()?;
//! assert_eq!(documents[0].value, serde_json::json!({"mode": 420, "debug": true}));
//! # Ok::<(), crdsmith_schema::Error>(())
//! ```

pub mod built_in;
mod catalog;
#[cfg(feature = "read")]
mod diff;
pub mod embed;
mod error;
pub mod json;
mod json_parser;
mod limits;
mod load;
mod model;
mod path;
mod path_parser;
#[cfg(feature = "read")]
mod read;
mod secret;
pub mod spelling;
mod text;
mod write;

pub use built_in::KubernetesVersion;
pub use catalog::{Catalog, KindSource};
#[cfg(feature = "read")]
pub use diff::{Change, diff};
pub use error::{Error, Position};
pub use limits::MAX_DEPTH;
pub use load::is_crd;
pub use model::{
    Additional, Definitions, Form, Kind, ListType, Origin, PrinterColumn, Rule, Scale, Schema,
    ServerFacts, TextFormat, Type, Version, group_of, split_api_version, version_priority,
};
pub use path::{FieldPath, LazyPath, Step, try_value_at, value_at, value_at_mut};
#[cfg(feature = "read")]
pub use read::{Document, Input, LazyKinds, Objects, Parsed, Part, Source, files, manifest_files};
pub use secret::{holds_secret, is_core_secret, is_secret, is_secret_kind};
pub use text::printable;
