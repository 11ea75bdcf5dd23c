//! From the text of one document to the verdicts on its objects.

use std::collections::{HashMap, HashSet};
use std::sync::{PoisonError, RwLock};

use crdsmith_check::__private::HIDDEN;
use crdsmith_check::{Cause, Validator};
use crdsmith_schema::{Document, Error, FieldPath, Parsed, Part, group_of};

use super::inputs::{Input, Mark};
use super::old::{OldObjects, Replaced};
use super::verdict::{Level, Note, Text, Verdict};
use super::{crds, secrets};
use crate::kinds::{KnownKinds, is_definition};

pub(super) struct Judge {
    kinds: KnownKinds,
    /// The kinds whose ResourceGraphDefinition writes a Secret, so that their spec may hold a password.
    secret_kinds: HashSet<String>,
    old: OldObjects,
    /// By `apiVersion` and kind.
    validators: RwLock<HashMap<(String, String), Validator>>,
}

impl Judge {
    pub(super) fn new(kinds: KnownKinds, secret_kinds: HashSet<String>, old: OldObjects) -> Self {
        Self {
            kinds,
            secret_kinds,
            old,
            validators: RwLock::default(),
        }
    }

    /// Tells whether the part has any content, which a `List` of nothing does.
    pub(super) fn part(
        &self,
        part: &Part,
        input: &Input,
        take: &mut dyn FnMut(Verdict<'_>),
    ) -> anyhow::Result<bool> {
        let file_mentions_secret = || input.may_hold_secret(part.source());
        let Parsed {
            documents,
            has_content,
            passed_over,
            list_run_together,
        } = match part.clone().parse() {
            Ok(
                Parsed {
                    documents,
                    list_run_together: Some(error),
                    ..
                }
                | Parsed {
                    documents,
                    passed_over: Some(error),
                    ..
                },
            ) if documents.is_empty() => {
                take(Verdict::unreadable(&error, None));
                return Ok(true);
            }
            Ok(parsed) => parsed,
            Err(error) if error.is_past_limit() => {
                input.end_at(Mark::of(part));
                take(Verdict::unreadable(&error, None));
                return Ok(true);
            }
            Err(error) => {
                take(Verdict::unreadable(
                    &error,
                    Some(Text {
                        part,
                        may_hold_secret: file_mentions_secret(),
                    }),
                ));
                return Ok(true);
            }
        };
        // The items of a list can share lines and anchors, so one Secret hides the text of all.
        let may_hold_secret = ((passed_over.is_some() || list_run_together.is_some())
            && file_mentions_secret())
            || documents
                .iter()
                .any(|document| self.is_secret_instance(document))
            || documents
                .iter()
                .any(|document| secrets::may_be_in_document(document, file_mentions_secret));
        let passed_over =
            passed_over.map(|error| Note::from_error(Level::Warning, "passed-over", &error));
        let list_run_together = list_run_together.as_ref().map(run_together_error);
        let mut about_text = lossy_warning(part)
            .into_iter()
            .chain(passed_over)
            .chain(list_run_together);
        for document in &documents {
            let mut notes = self.schema_notes(document, may_hold_secret)?;
            if !notes.iter().any(|note| note.level == Level::Error) {
                notes.extend(self.further_notes(document)?);
            }
            match document.run_together() {
                // Its other repeated keys have the same cause.
                Some(error) => notes.push(run_together_error(&error)),
                None => notes.extend(
                    document
                        .duplicate_keys()
                        .iter()
                        .map(|path| duplicate_key_warning(path, may_hold_secret)),
                ),
            }
            notes.extend(&mut about_text);
            take(Verdict::new(
                document,
                Text {
                    part,
                    may_hold_secret,
                },
                notes,
            ));
        }
        Ok(has_content)
    }

    fn is_secret_instance(&self, document: &Document) -> bool {
        document.value["kind"]
            .as_str()
            .is_some_and(|kind| self.secret_kinds.contains(kind))
    }

    /// The checks for particular kinds, which run on an object that fits its schema. A new one goes here.
    fn further_notes(&self, document: &Document) -> anyhow::Result<Vec<Note>> {
        if is_definition(&document.value) {
            return Ok(Note::all_in(&self.kinds.check_definition(&document.value)?));
        }
        Ok(crds::check(document))
    }

    fn schema_notes(&self, document: &Document, hide_values: bool) -> anyhow::Result<Vec<Note>> {
        let object = &document.value;
        let names = object["apiVersion"].as_str().zip(object["kind"].as_str());
        let mut validator = match names {
            Some((api_version, kind)) => self.validator(api_version, kind)?,
            None => Validator::default(),
        };
        if self.is_secret_instance(document) {
            validator = validator.hiding_values_and_keys();
        } else if hide_values {
            validator = validator.hiding_values();
        }
        let replaced = self.old.replaced_by(object);
        let report = match replaced {
            Replaced::One(old) => validator.validate_update(object, old),
            Replaced::Nothing | Replaced::OneOfSeveral => validator.validate(object),
        };
        // A CRD's group must have a dot, and every built-in kind is known.
        if report
            .unchecked()
            .iter()
            .any(|finding| finding.cause() == Cause::NoSchema)
            && let Some((_, kind)) =
                names.filter(|(api_version, _)| !group_of(api_version).contains('.'))
        {
            let note = Note::error(
                "version",
                FieldPath::from_iter(["kind"]),
                "no such kind is served in this apiVersion",
            );
            return Ok(vec![note.help(Some(&self.kinds.built_in_help(kind)?))]);
        }
        let mut notes = Note::all_in(&report);
        if matches!(replaced, Replaced::OneOfSeveral) {
            let (path, message) = (
                FieldPath::from_iter(["metadata", "name"]),
                "--old has it in several namespaces",
            );
            let note = Note::new(Level::Unchecked, "ambiguous-old", path, message);
            notes.push(note.help(Some("choose one with -n, or with metadata.namespace")));
        }
        Ok(notes)
    }

    fn validator(&self, api_version: &str, kind: &str) -> anyhow::Result<Validator> {
        let key = (api_version.to_owned(), kind.to_owned());
        if let Some(validator) = self
            .validators
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(&key)
        {
            return Ok(validator.clone());
        }
        let validator = self.kinds.find(api_version, kind)?.into_iter().collect();
        Ok(self
            .validators
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(key)
            .or_insert(validator)
            .clone())
    }
}

fn run_together_error(error: &Error) -> Note {
    Note {
        is_about_key: true,
        ..Note::from_error(Level::Error, "run-together", error)
    }
}

fn duplicate_key_warning(path: &FieldPath, may_hold_secret: bool) -> Note {
    let message = "is written more than once, and only the last counts";
    let note = Note::new(Level::Warning, "duplicate-key", path.clone(), message)
        .help(Some("remove the others"));
    if may_hold_secret {
        return Note {
            path: FieldPath::from_iter([HIDDEN]),
            written_path: Some(path.clone()),
            ..note
        };
    }
    Note {
        is_about_key: true,
        ..note
    }
}

fn lossy_warning(part: &Part) -> Option<Note> {
    const REPLACEMENT: char = char::REPLACEMENT_CHARACTER;
    let (before, _) = part
        .source()
        .is_lossy()
        .then(|| part.text().split_once(REPLACEMENT))??;
    let mut position = part.position().clone();
    position.line += before.matches('\n').count();
    position.column = match before.rsplit_once('\n') {
        Some((_, line)) => line.chars().count() + 1,
        None => position.column + before.chars().count(),
    };
    position.bytes.start += before.len();
    position.bytes.end = position.bytes.start + REPLACEMENT.len_utf8();
    let message = "some bytes are not valid in the file's encoding, and kubectl would send U+FFFD in their place";
    let note = Note::new(Level::Warning, "encoding", FieldPath::default(), message)
        .help(Some("save the file as UTF-8"));
    Some(Note {
        position: Some(position),
        ..note
    })
}
