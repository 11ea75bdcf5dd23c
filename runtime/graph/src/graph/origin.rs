//! What a graph has beyond its objects when a composition made it.
#![allow(
    dead_code,
    reason = "only compositions make these, and only the deployer reads all of them"
)]

use serde_json::Value;

use super::Graph;
use crate::tree::Key;
use crate::tree::Tree;

#[derive(Clone)]
pub(crate) struct CompositionInfo {
    /// The composition's `Kind.group`, by which its instances are listed.
    pub kind: String,
    /// The variable by which expressions read the instance.
    pub key: Key,
    /// `apiVersion`, `kind`, `metadata` and the defaulted `spec`. `None` for the definition alone.
    pub instance: Option<Value>,
    pub status: Tree,
    #[cfg(feature = "compose")]
    pub signature: std::sync::Arc<crate::compose::Signature>,
}

/// An instance that many graphs share. It is deployed by itself, and no consumer deletes it.
pub struct Singleton {
    /// Its name is the instance's.
    pub graph: Graph,
    pub namespace: String,
    /// Of the kind and the spec. An instance that was deployed under another must be refused, not changed.
    pub fingerprint: String,
}
