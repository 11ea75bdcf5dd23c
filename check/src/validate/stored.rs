//! Pairs manifests with the stored objects that they would replace.

use std::collections::HashMap;
use std::fmt;

use crdsmith_schema_model::json::text;
use crdsmith_schema_model::{Error, group_of};
use serde_json::Value;

/// Objects as a cluster stores them now, for
/// [`Validator::validate_against`](super::Validator::validate_against).
///
/// Objects pair by group, kind, namespace and name. A stored object with no namespace fits any.
#[derive(Clone, Default)]
pub struct StoredObjects {
    /// By group, kind and name, and then by namespace, which is empty if the object names none.
    objects: HashMap<[String; 3], HashMap<String, Value>>,
    default_namespace: Option<String>,
}

pub(super) enum Pairing<'a> {
    New,
    Update(&'a Value),
    Ambiguous,
}

impl StoredObjects {
    /// An empty set. Manifests that name no namespace are taken to be in `default_namespace`.
    /// Without one they pair with the only object of their name, or else with the one in `default`.
    pub fn new(default_namespace: Option<&str>) -> Self {
        Self {
            objects: HashMap::new(),
            default_namespace: default_namespace.map(str::to_owned),
        }
    }

    /// Adds an object. One that has only a `generateName` is ignored, since nothing can replace it.
    pub fn add(&mut self, object: Value) -> Result<(), Error> {
        if let Some(key) = identity(&object) {
            let namespace = text(&object["metadata"]["namespace"]).to_owned();
            self.objects
                .entry(key)
                .or_default()
                .insert(namespace, object);
        } else if !object["metadata"]["generateName"].is_string() {
            let cause = "an old object needs apiVersion, kind and metadata.name to be paired";
            return Err(Error::new(cause));
        }
        Ok(())
    }

    pub(super) fn pair(&self, object: &Value) -> Pairing<'_> {
        if self.objects.is_empty() {
            return Pairing::New;
        }
        let Some(namesakes) = identity(object).and_then(|key| self.objects.get(&key)) else {
            return Pairing::New;
        };
        let namespace = match text(&object["metadata"]["namespace"]) {
            "" => self.default_namespace.as_deref(),
            own => Some(own),
        };
        if let Some(namespace) = namespace {
            let found = namesakes.get(namespace).or(namesakes.get(""));
            return found.map_or(Pairing::New, Pairing::Update);
        }
        let found = if namesakes.len() == 1 {
            namesakes.values().next()
        } else {
            namesakes.get("").or(namesakes.get("default"))
        };
        found.map_or(Pairing::Ambiguous, Pairing::Update)
    }
}

fn identity(object: &Value) -> Option<[String; 3]> {
    let group = group_of(object["apiVersion"].as_str()?);
    let name = object["metadata"]["name"].as_str()?;
    Some([group, object["kind"].as_str()?, name].map(str::to_owned))
}

// The objects may be Secrets.
impl fmt::Debug for StoredObjects {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StoredObjects").finish_non_exhaustive()
    }
}
