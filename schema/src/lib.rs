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

#[cfg(feature = "read")]
mod diff;
#[doc(hidden)]
pub mod embed;
mod error;
mod json;
mod limits;
mod load;
mod model;
mod path;
#[cfg(feature = "read")]
mod read;
mod text;
mod write;

#[cfg(feature = "read")]
pub use diff::{Change, diff};
pub use error::{Error, Position};
#[doc(hidden)]
pub use limits::MAX_DEPTH;
pub use model::{
    Additional, Definitions, Kind, ListType, Origin, PrinterColumn, Rule, Scale, Schema, Type,
    Version,
};
#[doc(hidden)]
pub use model::{Form, group_of, split_api_version, version_priority};
pub use path::{FieldPath, Step};
#[doc(hidden)]
pub use path::{value_at, value_at_mut};
#[cfg(feature = "read")]
pub use read::{Document, Source, files};
#[cfg(feature = "read")]
#[doc(hidden)]
pub use read::{Input, Objects, Parsed, Part};
#[doc(hidden)]
pub use text::printable;
