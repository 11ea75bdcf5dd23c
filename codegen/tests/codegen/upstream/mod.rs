//! The generator against upstream's files.

mod updates;

use std::collections::BTreeMap;
use std::fs;

use crdsmith_schema::{Kind, Schema, Source, embed};
use crdsmith_testkit::Project;

/// The module and the name that the table gives a definition, if it lists it.
fn short_name<'a>(kind: &Kind, definition: &'a str) -> Option<(&'static str, &'a str)> {
    if kind.definitions.get(definition)?.properties.is_empty() {
        return None;
    }
    match definition.rsplit_once('.')? {
        ("io.k8s.api.core.v1", name) => Some(("core", name)),
        ("io.k8s.apimachinery.pkg.apis.meta.v1", name) => Some(("meta", name)),
        _ => None,
    }
}

fn table_line(kind: &Kind, name: &str, definition: &Schema) -> Option<String> {
    let (module, name) = short_name(kind, name)?;
    let mut line = format!("{module}.{name}");
    for (name, field) in &definition.properties {
        line += &format!(" {name}");
        if definition.requires(name) {
            line.push('!');
        }
        let value = field.items.as_deref().or(field.map_values());
        if let Some(reference) = &value.unwrap_or(field).reference
            && let Some((_, held)) = short_name(kind, reference)
        {
            line += &format!("={held}");
        }
    }
    Some(line + "\n")
}

#[test]
#[ignore = "needs the upstream files"]
fn the_table_of_core_types_is_fresh() {
    let mut kinds = Vec::new();
    for path in ["api/v1.json", "apis/apps/v1.json"] {
        let source = Source::read(&Project::Kubernetes.crds().join(path));
        kinds.extend(source.unwrap().kinds().unwrap());
    }
    let mut pending = Vec::new();
    for kind in &kinds {
        pending.push((kind, embed::definition_name(&kind.versions[0]).unwrap()));
    }
    let mut lines = BTreeMap::new();
    while let Some((kind, name)) = pending.pop() {
        let definition = kind.definitions.get(name).unwrap();
        if lines
            .insert(name, table_line(kind, name, definition))
            .is_none()
        {
            definition.walk(&mut |inner| {
                pending.extend(inner.reference.as_deref().map(|name| (kind, name)));
            });
        }
    }
    let table: String = lines.into_values().flatten().collect();
    let path = "src/core_types.txt";
    if std::env::var_os("CRDSMITH_UPDATE").is_some() {
        fs::write(path, &table).unwrap();
    }
    let is_fresh = fs::read_to_string(path).unwrap() == table;
    assert!(is_fresh, "run this test with CRDSMITH_UPDATE=1");
}
