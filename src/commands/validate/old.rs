//! The stored objects of `--old`.

use std::collections::HashMap;
use std::path::PathBuf;

use crdsmith_schema::{Error, Source, group_of};
use serde_json::Value;

use super::inputs::manifests;

pub(super) struct OldObjects {
    /// By group, kind and name, and then by namespace, which is empty if the object names none.
    objects: HashMap<[String; 3], HashMap<String, Value>>,
    /// Where manifests go that name no namespace.
    namespace: Option<String>,
}

#[derive(Clone, Copy)]
pub(super) enum Replaced<'a> {
    Nothing,
    One(&'a Value),
    OneOfSeveral,
}

fn identity(object: &Value) -> Option<([String; 3], &str)> {
    let group = group_of(object["apiVersion"].as_str()?);
    let key = [
        group,
        object["kind"].as_str()?,
        object["metadata"]["name"].as_str()?,
    ]
    .map(str::to_owned);
    Some((
        key,
        object["metadata"]["namespace"].as_str().unwrap_or_default(),
    ))
}

impl OldObjects {
    pub(super) fn load(paths: &[PathBuf], namespace: Option<&str>) -> Result<Self, Error> {
        let mut objects: HashMap<_, HashMap<_, _>> = HashMap::new();
        for file in paths.iter().flat_map(|path| manifests(path)) {
            let file = file?;
            let source = Source::read(&file)?;
            // It is what a failed `kubectl get` leaves behind.
            if paths.contains(&file) && source.text().trim().is_empty() {
                let error =
                    Error::new("is empty").with_remedy("leave out --old if nothing is stored yet");
                return Err(error.in_file(source.name(), None));
            }
            for document in source.documents() {
                let document = document?;
                match identity(&document.value).map(|(key, namespace)| (key, namespace.to_owned()))
                {
                    Some((key, namespace)) => drop(
                        objects
                            .entry(key)
                            .or_default()
                            .insert(namespace, document.value),
                    ),
                    None if document.value["metadata"]["generateName"].is_string() => {}
                    None => {
                        let error = Error::new(
                            "an old object needs apiVersion, kind and metadata.name to be paired",
                        );
                        return Err(document.place(error));
                    }
                }
            }
        }
        Ok(Self {
            objects,
            namespace: namespace.map(str::to_owned),
        })
    }

    /// A manifest may leave its namespace to whoever applies it. Without `-n` it pairs with `default` or the only one.
    pub(super) fn replaced_by(&self, object: &Value) -> Replaced<'_> {
        let found = (!self.objects.is_empty())
            .then(|| identity(object))
            .flatten();
        let Some((namesakes, own)) =
            found.and_then(|(key, own)| Some((self.objects.get(&key)?, own)))
        else {
            return Replaced::Nothing;
        };
        match Some(own)
            .filter(|own| !own.is_empty())
            .or(self.namespace.as_deref())
        {
            Some(namespace) => namesakes
                .get(namespace)
                .or(namesakes.get(""))
                .map_or(Replaced::Nothing, Replaced::One),
            None => {
                let only = namesakes.values().next().filter(|_| namesakes.len() == 1);
                only.or(namesakes.get(""))
                    .or(namesakes.get("default"))
                    .map_or(Replaced::OneOfSeveral, Replaced::One)
            }
        }
    }
}
