//! Merges the nodes that ask for one singleton.

use std::collections::HashMap;
use std::sync::Arc;

use crdsmith_runtime_core::tree::Key;

use crate::error::{Error, ErrorExt, Result};
use crate::model::{Entry, Role};

/// Settles where each singleton lives, and keeps one entry of those that are alike. Also gives, for
/// the key of each entry, the index of the one that now stands for it.
pub(super) fn merge(entries: Vec<Entry>) -> Result<(Vec<Entry>, HashMap<Key, usize>)> {
    let mut kept = Vec::new();
    let mut indices = HashMap::new();
    let mut fingerprints = HashMap::new();
    let mut unconditional = HashMap::new();
    for mut entry in entries {
        let mut index = kept.len();
        if let Role::Singleton(singleton) = &mut entry.role {
            let Some(namespace) = entry.tree.text_at(&["metadata", "namespace"]) else {
                let cause =
                    "its namespace must be literal text, since all its consumers must agree on it";
                return Err(refusal(&entry, cause));
            };
            Arc::make_mut(singleton).namespace = namespace.to_owned();
            let instance = (namespace.to_owned(), singleton.graph.name.clone());
            let earlier = fingerprints.insert(instance.clone(), singleton.fingerprint.clone());
            if earlier.is_some_and(|earlier| earlier != singleton.fingerprint) {
                let error = refusal(&entry, "is asked for with two different specs");
                return Err(error.with_help("make them equal, or give one another name"));
            }
            if entry.conditions.is_empty() && entry.after.is_empty() {
                index = *unconditional.entry(instance).or_insert(index);
            }
        }
        indices.insert(entry.key, index);
        if index == kept.len() {
            kept.push(entry);
        }
    }
    Ok((kept, indices))
}

fn refusal(entry: &Entry, cause: &str) -> Error {
    Error::definition(format!("the singleton {}: {cause}", entry.label()))
}
