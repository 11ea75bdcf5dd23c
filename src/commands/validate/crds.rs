//! The CRDs among the manifests, and those that kro would make.

use std::convert::Infallible;

use crdsmith_check::__private::{check_schema, holds_secret};
use crdsmith_schema::{Document, FieldPath, Kind};

use super::inputs::{Batch, Input, Inputs, Mark};
use super::ordered;
use super::verdict::{Level, Note};
use crate::kinds::{defined_kinds, is_definition, may_define_kinds};

const KIND: &str = "CustomResourceDefinition";

pub(super) struct Defined {
    pub(super) kind: Kind,
    /// Whether it comes from a ResourceGraphDefinition that has a Secret.
    pub(super) has_secret: bool,
}

fn defined_in(document: &Document) -> impl Iterator<Item = Defined> + use<> {
    let has_secret = is_definition(&document.value) && holds_secret(&document.value);
    defined_kinds(document)
        .into_iter()
        .map(move |kind| Defined { kind, has_secret })
}

/// A pass of its own, since a CRD may come after its objects. What is broken is reported by the next one.
pub(super) fn find(inputs: &Inputs) -> Vec<Defined> {
    let read = |(input, batch): (&Input, Batch)| {
        let Batch::Parts(parts) = batch else {
            return Vec::new();
        };
        let mut kinds = Vec::new();
        for part in parts
            .into_iter()
            .take_while(|part| input.reaches(Mark::of(part)))
        {
            let mark = Mark::of(&part);
            match part.parse() {
                Ok(parsed) => kinds.extend(parsed.documents.iter().flat_map(defined_in)),
                Err(error) if error.is_past_limit() => input.end_at(mark),
                Err(_) => {}
            }
        }
        kinds
    };
    let mut kinds = Vec::new();
    let Ok(()) = ordered::map(inputs.batches(may_define_kinds), read, |found| {
        kinds.extend(found);
        Ok::<(), Infallible>(())
    });
    kinds
}

/// What the server asks of a CRD beyond its structure.
pub(super) fn check(document: &Document) -> Vec<Note> {
    let error = |path: FieldPath, message: String| Note::error("crd", path, message);
    let kinds = match (document.value["kind"] == KIND).then(|| document.kinds()) {
        Some(Ok(kinds)) => kinds,
        Some(Err(failure)) => {
            return vec![
                error(failure.path().clone(), failure.cause().to_owned()).help(failure.remedy()),
            ];
        }
        None => return Vec::new(),
    };
    let versions = FieldPath::from_iter(["spec", "versions"]);
    let mut notes = Vec::new();
    for kind in kinds {
        let name = format!("{}.{}", kind.plural, kind.group);
        if document.value["metadata"]["name"] != name {
            notes.push(error(
                FieldPath::from_iter(["metadata", "name"]),
                format!("must be `{name}`: the plural and the group"),
            ));
        }
        if kind
            .versions
            .iter()
            .filter(|version| version.storage)
            .count()
            != 1
        {
            notes.push(error(
                versions.clone(),
                "must have exactly one version with `storage: true`".to_owned(),
            ));
        }
        for (index, version) in kind.versions.iter().enumerate() {
            let root = versions.join(index).join("schema").join("openAPIV3Schema");
            notes.extend(
                Note::all_in(&check_schema(&version.schema))
                    .into_iter()
                    .map(|note| Note {
                        code: if note.level == Level::Error {
                            "crd".to_owned()
                        } else {
                            note.code
                        },
                        path: root
                            .steps()
                            .iter()
                            .chain(note.path.steps())
                            .cloned()
                            .collect(),
                        ..note
                    }),
            );
        }
    }
    notes
}
