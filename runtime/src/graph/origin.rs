//! What a graph has beyond its objects when a composition made it.
#![allow(
    dead_code,
    reason = "only compositions make these, and only the deployer reads all of them"
)]

use serde_json::Value;

use super::Graph;
use crate::expr::Key;
use crate::template::Tree;

#[derive(Clone)]
pub(crate) struct Origin {
    /// The composition's `Kind.group`, by which its instances are listed.
    pub(crate) kind: String,
    /// The variable by which expressions read the instance.
    pub(crate) key: Key,
    /// `apiVersion`, `kind`, `metadata` and the defaulted `spec`. `None` for the definition alone.
    pub(crate) instance: Option<Value>,
    pub(crate) status: Tree,
    #[cfg(feature = "compose")]
    pub(crate) signature: std::sync::Arc<crate::compose::Signature>,
}

/// An instance that many graphs share. It is deployed by itself, and no consumer deletes it.
pub(crate) struct Singleton {
    /// Its name is the instance's.
    pub(crate) graph: Graph,
    pub(crate) namespace: String,
    /// Of the kind and the spec. An instance that was deployed under another must be refused, not changed.
    pub(crate) fingerprint: String,
}
