//! From the text of one document to the verdicts on its objects.

use crdsmith_check::{Cause, Finding, HIDDEN, Level, Report, StoredObjects, Validator};
use crdsmith_runtime_graph::kro::is_definition;
use crdsmith_schema::json::text;
use crdsmith_schema::{Document, Error, FieldPath, Part, Source};
use serde_json::Value;

use crate::file::FileState;
use crate::kinds::KnownKinds;
use crate::secrets;

/// Judges the text of manifests. Threads may share it.
pub struct Checker {
    kinds: KnownKinds,
    old: StoredObjects,
}

/// The verdict on one top-level document of a file.
#[non_exhaustive]
pub struct CheckedPart {
    /// Its object, or the items of its `List`, each with its report. Or why it cannot be read.
    pub objects: Result<Vec<(Document, Report)>, Error>,
    /// False if it has only comments or a null; a `List` of nothing has content.
    pub has_content: bool,
    /// How much of its text may be shown beside a finding.
    pub quoting: Quoting,
}

/// How much of a document's text may be shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    /// All of it.
    Allowed,
    /// No value, since it may hold a Secret's.
    Masked,
    /// None of it.
    Forbidden,
}

impl Checker {
    /// Objects that are among the `old` ones are judged as updates.
    pub fn new(kinds: KnownKinds, old: StoredObjects) -> Self {
        Self { kinds, old }
    }

    /// Judges a whole file, up to the first document that is past a limit.
    ///
    /// # Errors
    /// A schema that it needs cannot be loaded.
    pub fn check_source(&self, source: &Source) -> Result<Vec<CheckedPart>, Error> {
        let file = FileState::default();
        let parts = file.reached(source.parts());
        parts.map(|part| self.check_part(&part, &file)).collect()
    }

    /// Judges one part of a file.
    ///
    /// # Errors
    /// A schema that it needs cannot be loaded.
    pub fn check_part(&self, part: &Part, file: &FileState) -> Result<CheckedPart, Error> {
        let file_has_secret = || file.may_hold_secret(part.source());
        let parsed = match file.parse(part) {
            Ok(parsed) => parsed,
            Err(error) if error.is_past_limit() => {
                return Ok(unreadable(error, Quoting::Forbidden));
            }
            Err(error) => return Ok(unreadable(error, masked_if(file_has_secret()))),
        };
        let stray_text = parsed
            .list_run_together
            .as_ref()
            .or(parsed.passed_over.as_ref());
        if let Some(error) = stray_text
            && parsed.documents.is_empty()
        {
            return Ok(unreadable(error.clone(), Quoting::Forbidden));
        }
        // The items of a list can share lines and anchors, so one Secret hides the text of all.
        let may_hold_secret = (stray_text.is_some() && file_has_secret())
            || parsed.documents.iter().any(|document| {
                self.is_secret_instance(&document.value)
                    || secrets::may_be_in_document(document, file_has_secret)
            });

        let mut objects = Vec::with_capacity(parsed.documents.len());
        for document in parsed.documents {
            let mut report = self.check_object(&document.value, may_hold_secret)?;
            // The other repeated keys of objects that ran together have the same cause.
            if let Some(error) = document.run_together() {
                report.add(
                    Level::Error,
                    Finding::from_error(Cause::RunTogether, &error),
                );
            } else {
                for path in document.duplicate_keys() {
                    report.add(
                        Level::Warning,
                        duplicate_key(&document, path, may_hold_secret),
                    );
                }
            }
            objects.push((document, report));
        }
        // What is wrong with the text as a whole is said of its first object.
        if let Some((_, report)) = objects.first_mut() {
            for (level, cause, error) in [
                (Level::Warning, Cause::Encoding, encoding_error(part)),
                (Level::Warning, Cause::PassedOver, parsed.passed_over),
                (Level::Error, Cause::RunTogether, parsed.list_run_together),
            ] {
                if let Some(error) = error {
                    report.add(level, Finding::from_error(cause, &error));
                }
            }
        }
        Ok(CheckedPart {
            objects: Ok(objects),
            has_content: parsed.has_content,
            quoting: masked_if(may_hold_secret),
        })
    }

    fn is_secret_instance(&self, object: &Value) -> bool {
        self.kinds.secret_kinds.contains(text(&object["kind"]))
    }

    fn check_object(&self, object: &Value, hide_values: bool) -> Result<Report, Error> {
        let validate = |validator: &Validator| {
            let validator = if self.is_secret_instance(object) {
                validator.hiding_values_and_keys()
            } else if hide_values {
                validator.hiding_values()
            } else {
                validator.clone()
            };
            validator.validate_against(object, &self.old)
        };
        let (api_version, kind) = (text(&object["apiVersion"]), text(&object["kind"]));
        let mut report = self.kinds.judge(api_version, kind, validate)?;
        if report.errors().is_empty() && is_definition(object) {
            for (level, finding) in self.kinds.check_definition(object)?.findings() {
                report.add(level, finding.clone());
            }
        }
        Ok(report)
    }
}

fn unreadable(error: Error, quoting: Quoting) -> CheckedPart {
    CheckedPart {
        objects: Err(error),
        has_content: true,
        quoting,
    }
}

fn masked_if(may_hold_secret: bool) -> Quoting {
    if may_hold_secret {
        Quoting::Masked
    } else {
        Quoting::Allowed
    }
}

fn duplicate_key(document: &Document, path: &FieldPath, hide: bool) -> Finding {
    let shown = if hide {
        FieldPath::from_iter([HIDDEN])
    } else {
        path.clone()
    };
    let error = Error::new("is written more than once, and only the last counts")
        .with_remedy("remove the others")
        .with_path(shown)
        .in_file(document.source().name(), Some(document.locate_key(path)));
    Finding::from_error(Cause::DuplicateKey, &error)
}

fn encoding_error(part: &Part) -> Option<Error> {
    let position = part.first_replacement()?;
    let cause = "some bytes are not valid in the file's encoding, and kubectl would send U+FFFD in their place";
    let error = Error::new(cause).with_remedy("save the file as UTF-8");
    Some(error.in_file(part.source().name(), Some(position)))
}
