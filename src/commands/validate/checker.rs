//! From the text of one document to the verdicts on its objects.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::sync::RwLock;

use crdsmith_check::{HIDDEN, Level, StoredObjects, Validator};
use crdsmith_schema::json::text;
use crdsmith_schema::{Document, Error, FieldPath, Part, holds_secret};
use serde_json::Value;

use super::inputs::{Batch, Input, Inputs};
use super::verdict::{Diagnostic, Text, Verdict};
use super::{ordered, secrets};
use crate::kinds::{KnownKinds, defined_kinds, is_definition, may_define_kinds};

pub(super) struct Checker {
    kinds: KnownKinds,
    /// The kinds whose ResourceGraphDefinition writes a Secret, so that their spec may hold a password.
    secret_kinds: HashSet<String>,
    old: StoredObjects,
    /// By `apiVersion` and kind.
    validators: RwLock<HashMap<(String, String), Validator>>,
}

impl Checker {
    pub(super) fn new(kinds: KnownKinds, old: StoredObjects) -> Self {
        Self {
            kinds,
            secret_kinds: HashSet::new(),
            old,
            validators: RwLock::default(),
        }
    }

    /// A pass of its own, since a CRD may come after its objects. What is broken is reported by the next one.
    pub(super) fn add_kinds_defined_in(&mut self, inputs: &Inputs) {
        let read = |(input, batch): (&Input, Batch)| {
            let mut found = Vec::new();
            if let Batch::Parts(parts) = batch {
                let parsed = input.reached(&parts).flat_map(|part| input.parse(part));
                for document in parsed.flat_map(|parsed| parsed.documents) {
                    let is_secret = is_definition(&document.value) && holds_secret(&document.value);
                    found.push((defined_kinds(&document), is_secret));
                }
            }
            found
        };
        let Ok(()) = ordered::map(inputs.batches(may_define_kinds), read, |found| {
            for (kinds, is_secret) in found {
                for kind in kinds {
                    if is_secret {
                        self.secret_kinds.insert(kind.name.clone());
                    }
                    self.kinds.add(kind);
                }
            }
            Ok::<(), Infallible>(())
        });
    }

    /// Gives each verdict to `take`. Tells whether the part has any content, which a `List` of nothing does.
    pub(super) fn check_part(
        &self,
        part: &Part,
        input: &Input,
        take: &mut dyn FnMut(Verdict<'_>),
    ) -> anyhow::Result<bool> {
        let file_has_secret = || input.may_hold_secret(part.source());
        let parsed = match input.parse(part) {
            Ok(parsed) => parsed,
            Err(error) => {
                let text = (!error.is_past_limit()).then(|| Text {
                    part,
                    may_hold_secret: file_has_secret(),
                });
                take(Verdict::unreadable(&error, text));
                return Ok(true);
            }
        };
        let stray_text = parsed
            .list_run_together
            .as_ref()
            .or(parsed.passed_over.as_ref());
        if let Some(error) = stray_text
            && parsed.documents.is_empty()
        {
            take(Verdict::unreadable(error, None));
            return Ok(true);
        }
        // The items of a list can share lines and anchors, so one Secret hides the text of all.
        let may_hold_secret = (stray_text.is_some() && file_has_secret())
            || parsed.documents.iter().any(|document| {
                self.is_secret_instance(&document.value)
                    || secrets::may_be_in_document(document, file_has_secret)
            });
        let text = Text {
            part,
            may_hold_secret,
        };

        // What is wrong with the text as a whole is said of its first object.
        let mut about_text = Vec::from_iter(encoding_warning(part));
        if let Some(error) = &parsed.passed_over {
            about_text.push(Diagnostic::from_error(Level::Warning, "passed-over", error));
        }
        about_text.extend(parsed.list_run_together.as_ref().map(run_together_error));
        for document in &parsed.documents {
            let mut diagnostics = self.check_object(&document.value, may_hold_secret)?;
            // The other repeated keys of objects that ran together have the same cause.
            if let Some(error) = document.run_together() {
                diagnostics.push(run_together_error(&error));
            } else {
                for path in document.duplicate_keys() {
                    diagnostics.push(duplicate_key_warning(document, path, may_hold_secret));
                }
            }
            diagnostics.append(&mut about_text);
            take(Verdict::new(document, text, diagnostics));
        }
        Ok(parsed.has_content)
    }

    fn is_secret_instance(&self, object: &Value) -> bool {
        self.secret_kinds.contains(text(&object["kind"]))
    }

    fn check_object(&self, object: &Value, hide_values: bool) -> anyhow::Result<Vec<Diagnostic>> {
        let mut validator = self.validator(text(&object["apiVersion"]), text(&object["kind"]))?;
        if self.is_secret_instance(object) {
            validator = validator.hiding_values_and_keys();
        } else if hide_values {
            validator = validator.hiding_values();
        }
        let report = validator.validate_against(object, &self.old);
        let mut diagnostics = Vec::from_iter(report.findings().map(Diagnostic::from_finding));
        if report.errors().is_empty() && is_definition(object) {
            let report = self.kinds.check_definition(object)?;
            diagnostics.extend(report.findings().map(Diagnostic::from_finding));
        }
        Ok(diagnostics)
    }

    fn validator(&self, api_version: &str, kind: &str) -> Result<Validator, Error> {
        if api_version.is_empty() || kind.is_empty() {
            return Ok(Validator::default());
        }
        let key = (api_version.to_owned(), kind.to_owned());
        if let Ok(validators) = self.validators.read()
            && let Some(validator) = validators.get(&key)
        {
            return Ok(validator.clone());
        }
        let validator = Validator::from_iter(self.kinds.find(api_version, kind)?);
        // Of threads that race here all take the first one's, so that a schema is compiled once.
        match self.validators.write() {
            Ok(mut validators) => Ok(validators.entry(key).or_insert(validator).clone()),
            Err(_) => Ok(validator),
        }
    }
}

fn run_together_error(error: &Error) -> Diagnostic {
    let mut diagnostic = Diagnostic::from_error(Level::Error, "run-together", error);
    diagnostic.is_about_key = true;
    diagnostic
}

fn duplicate_key_warning(document: &Document, path: &FieldPath, hide: bool) -> Diagnostic {
    let shown = if hide {
        FieldPath::from_iter([HIDDEN])
    } else {
        path.clone()
    };
    let error = Error::new("is written more than once, and only the last counts")
        .with_remedy("remove the others")
        .with_path(shown);
    let mut diagnostic = Diagnostic::from_error(Level::Warning, "duplicate-key", &error);
    diagnostic.position = Some(document.locate_key(path));
    diagnostic.is_about_key = true;
    diagnostic
}

fn encoding_warning(part: &Part) -> Option<Diagnostic> {
    let position = part.first_replacement()?;
    let cause = "some bytes are not valid in the file's encoding, and kubectl would send U+FFFD in their place";
    let error = Error::new(cause)
        .with_remedy("save the file as UTF-8")
        .in_file(part.source().name(), Some(position));
    Some(Diagnostic::from_error(Level::Warning, "encoding", &error))
}
