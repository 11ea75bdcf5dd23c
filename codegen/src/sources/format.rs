//! Reads our own YAML files, each of which says its format's version.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_yaml::{Deserializer, Value};

use crate::Error;

pub(super) const FORMAT: u64 = 1;

pub(super) fn parse<T: DeserializeOwned>(
    text: &str,
    file: &Path,
    remedy: &str,
) -> Result<T, Error> {
    let broken = |error: serde_yaml::Error| {
        let message = error.to_string();
        let cause = message
            .rsplit_once(" at line ")
            .map_or(message.as_str(), |(cause, _)| cause);
        match error.location() {
            Some(at) => Error::new(cause, remedy).in_file(Path::new(&format!(
                "{}:{}:{}",
                file.display(),
                at.line(),
                at.column()
            ))),
            None => Error::new(message, remedy).in_file(file),
        }
    };
    // A first pass as plain values finds duplicate keys, and the version before anything is made of the rest.
    let mut documents = Vec::new();
    for (index, document) in Deserializer::from_str(text).enumerate() {
        let value = Value::deserialize(document).map_err(broken)?;
        documents.extend((!value.is_null()).then_some((index, value)));
    }
    let refuse = |cause: String, remedy: &str| Err(Error::new(cause, remedy).in_file(file));
    let [(index, value)] = documents.as_slice() else {
        return refuse(
            format!("holds {} documents, but must hold one", documents.len()),
            remedy,
        );
    };
    match value.get("format").and_then(Value::as_u64) {
        Some(FORMAT) => {}
        Some(newer) if newer > FORMAT => {
            return refuse(
                format!("has format {newer}, and this release reads only {FORMAT}"),
                "update crdsmith",
            );
        }
        _ => {
            return refuse(
                "does not say its format as a number".to_owned(),
                "start it with `format: 1`",
            );
        }
    }
    // Only plain values can have their `<<` keys merged, at the cost of the lines in errors.
    let mut merged = value.clone();
    merged.apply_merge().map_err(broken)?;
    if merged != *value {
        return T::deserialize(merged).map_err(broken);
    }
    match Deserializer::from_str(text).nth(*index) {
        Some(document) => T::deserialize(document).map_err(broken),
        None => refuse("is empty".to_owned(), remedy),
    }
}
