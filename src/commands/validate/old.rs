//! The stored objects of `--old`.

use std::collections::HashMap;
use std::path::PathBuf;

use crdsmith_schema::{Error, Source, group_of};
use serde_json::Value;

use super::inputs::manifests;

/// By group, kind and name, and then by namespace, which is empty if the object names none.
#[derive(Default)]
pub(super) struct OldObjects(HashMap<[String; 3], HashMap<String, Value>>);

fn identity(object: &Value) -> Option<([String; 3], &str)> {
    let group = group_of(object["apiVersion"].as_str()?);
    let key = [group, object["kind"].as_str()?, object["metadata"]["name"].as_str()?].map(str::to_owned);
    Some((key, object["metadata"]["namespace"].as_str().unwrap_or_default()))
}

impl OldObjects {
    pub(super) fn load(paths: &[PathBuf]) -> Result<Self, Error> {
        let mut old = Self::default();
        for file in paths.iter().flat_map(|path| manifests(path)) {
            for document in Source::read(&file?)?.documents() {
                let document = document?;
                match identity(&document.value).map(|(key, namespace)| (key, namespace.to_owned())) {
                    Some((key, namespace)) => drop(old.0.entry(key).or_default().insert(namespace, document.value)),
                    None if document.value["metadata"]["generateName"].is_string() => {}
                    None => {
                        let error = Error::new("an old object needs apiVersion, kind and metadata.name to be paired");
                        return Err(document.place(error));
                    }
                }
            }
        }
        Ok(old)
    }

    /// A manifest may leave its namespace to whoever applies it, so a missing one pairs with `default` or the only one.
    pub(super) fn replaced_by(&self, object: &Value) -> Option<&Value> {
        if self.0.is_empty() {
            return None;
        }
        let (key, namespace) = identity(object)?;
        let namesakes = self.0.get(&key)?;
        namesakes.get(namespace).or_else(|| match namespace {
            "" if namesakes.len() == 1 => namesakes.values().next(),
            "" => namesakes.get("default"),
            _ => namesakes.get(""),
        })
    }
}
