//! `--graph`: one instance of a kro ResourceGraphDefinition.

use std::path::{Path, PathBuf};

use anyhow::bail;
use crdsmith_runtime::kro::Definition;
use crdsmith_runtime::{ErrorKind, Graph};
use crdsmith_schema::{Document, Error, Input};

use crate::kinds::{KnownKinds, is_definition};
use crate::output;

/// `None` once it has said why a file that could be read is invalid.
fn documents(paths: &[PathBuf], allow_empty: bool) -> Result<Option<Vec<Document>>, Error> {
    let mut documents = Vec::new();
    for path in paths {
        let objects =
            Input::read(path)?
                .objects()
                .and_then(|objects| match objects.empty.first() {
                    Some(name) if !allow_empty => {
                        let error = Error::new("holds no object")
                            .with_remedy("check the path, or the command that fills it");
                        Err(error.in_file(name, None))
                    }
                    _ => Ok(objects),
                });
        match objects {
            Ok(objects) => documents.extend(objects.documents),
            Err(error) => {
                output::note(format_args!("error: {error}"));
                return Ok(None);
            }
        }
    }
    Ok(Some(documents))
}

/// `None` once it has said why the definition or the instance is refused.
pub(super) fn graph(
    name: &str,
    path: &Path,
    instance: &[PathBuf],
    allow_empty: bool,
    known: &KnownKinds,
) -> anyhow::Result<Option<Graph>> {
    let paths = [path.to_owned()];
    if instance
        .iter()
        .chain(&paths)
        .filter(|path| path.as_os_str() == "-")
        .count()
        > 1
    {
        bail!("standard input can be read only once, but `-` is given twice");
    }
    let (Some(definitions), Some(mut instances)) = (
        documents(&paths, allow_empty)?,
        documents(instance, allow_empty)?,
    ) else {
        return Ok(None);
    };
    // One file may hold both.
    instances.retain(|document| !is_definition(&document.value));
    let [instance] = instances.as_slice() else {
        bail!(
            "with --graph, -f must give exactly one instance, but it gives {}",
            instances.len()
        );
    };
    let mut is_refused = false;
    for document in definitions
        .iter()
        .filter(|document| is_definition(&document.value))
    {
        for finding in known.check_definition(&document.value)?.errors() {
            let error = Error::new(finding.message()).with_path(finding.path().clone());
            let error = finding.help().into_iter().fold(error, Error::with_remedy);
            output::note(format_args!("error: {}", document.place(error)));
            is_refused = true;
        }
    }
    if is_refused {
        return Ok(None);
    }
    let refuse = |file: &str, error| {
        output::note(format_args!(
            "error: {}: {error}",
            crdsmith_schema::printable(file)
        ))
    };
    let kinds = known.used_by(definitions.iter().map(|document| &document.value))?;
    let definition = Definition::from_objects_with(
        definitions.into_iter().map(|document| document.value),
        &kinds,
    );
    let Ok(definition) = definition.map_err(|error| refuse(&path.to_string_lossy(), error)) else {
        return Ok(None);
    };
    let blame = |error: crdsmith_runtime::Error| match error.kind() {
        ErrorKind::Invalid => refuse(instance.source().name(), error),
        _ => refuse(&path.to_string_lossy(), error),
    };
    Ok(definition
        .instance(name, &instance.value)
        .map_err(blame)
        .ok())
}
