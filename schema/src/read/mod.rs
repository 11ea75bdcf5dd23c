//! Files to documents, as kubectl reads them.

mod document;
mod files;
mod pieces;
mod positions;
mod scalar;
mod source;
mod split;
mod yaml;

pub use document::{Document, Part};
pub use files::files;
pub use source::Source;
