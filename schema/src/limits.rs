//! The sizes past which input is refused.

use crate::Error;

/// Lists and mappings inside one another. The deepest real CRD, of 38 schema levels, takes about 85.
pub(crate) const MAX_DEPTH: usize = 200;

#[cfg(feature = "read")]
pub(crate) const MAX_FILE_BYTES: usize = 128 << 20;

/// The memory that a document's anchors and aliases may copy. It grows with the document, so that many small
/// documents cannot add up to a long wait.
#[cfg(feature = "read")]
pub(crate) fn alias_budget(document_bytes: usize) -> usize {
    document_bytes.saturating_mul(4096).saturating_add(1 << 20).min(64 << 20)
}

pub(crate) fn too_deep() -> Error {
    Error::new(format!("lists and mappings are nested more than {MAX_DEPTH} deep"))
        .with_remedy("flatten the document")
        .past_limit()
}
