//! A sound definition for kro, which the facade's and the command's tests use too.

use crdsmith_schema::Source;
use serde_json::{Value, json};

pub(crate) const SITE: &str = include_str!("site.yaml");

/// The sound definition with values replaced, each by its JSON pointer below `spec`.
pub(crate) fn changed(changes: &Value) -> Value {
    let mut definition = Source::new("site.yaml", SITE)
        .unwrap()
        .documents()
        .next()
        .unwrap()
        .unwrap()
        .value;
    for (pointer, value) in changes.as_object().unwrap() {
        let place = pointer
            .split('/')
            .fold(&mut definition["spec"], |at, step| {
                match step.parse::<usize>() {
                    Ok(index) => &mut at[index],
                    Err(_) => &mut at[step.replace("~1", "/")],
                }
            });
        *place = value.clone();
    }
    definition
}

pub(crate) fn site(spec: Value) -> Value {
    json!({"apiVersion": "example.com/v1alpha1", "kind": "Site", "spec": spec})
}
