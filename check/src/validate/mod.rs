//! Gives the API server's verdict on an object, without a server.
//!
//! `validator` picks the schema. A custom resource then goes through the steps in `custom`,
//! unless the `shortcut` finds it valid, and a kind that the server implements in Go through
//! `built_in`.

mod admit;
mod built_in;
mod causes;
mod constraints;
mod crd;
mod custom;
mod decode;
mod field_path;
mod findings;
mod formats;
mod limits;
mod lists;
mod location;
mod metadata;
mod node;
mod numbers;
mod previous;
mod report;
mod rules;
mod schema_validator;
mod shortcut;
mod stored;
mod unserved;
mod validator;
mod wording;

pub use built_in::check_secret_keys;
pub use causes::CauseDescription;
pub use report::{Cause, Finding, HIDDEN, Level, Outcome, Report};
pub use schema_validator::SchemaValidator;
pub use stored::StoredObjects;
pub use validator::Validator;

use findings::Findings;
use location::{Location, Unresolved};
use node::Node;
