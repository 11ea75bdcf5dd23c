//! Writes expressions in Kubernetes' dialect of CEL.
//!
//! It is apart from `crdsmith-cel` so that an evaluator can be written as CEL in a program that
//! compiles no CEL engine.

mod names;
mod source;

pub use names::{RESERVED, escape_property, is_identifier, unescape_property};
pub use source::{Element, Source, quote};
