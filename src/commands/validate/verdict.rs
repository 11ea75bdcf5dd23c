//! What is said about one object, or about input that could not be read.

use crdsmith_check::__private::HIDDEN;
use crdsmith_check::{Cause, Finding, Outcome, Report};
use crdsmith_schema::{Document, Error, FieldPath, Part, Position, Step};
use serde_json::Value;

use super::snippet::Excerpt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Error,
    Unchecked,
    Warning,
}

/// One finding about an object.
pub(super) struct Note {
    pub(super) level: Level,
    /// A fixed word for programs, such as `unknown-field`.
    pub(super) code: String,
    pub(super) path: FieldPath,
    /// Where `path` hides a key, the real path, which only gives the position.
    pub(super) written_path: Option<FieldPath>,
    pub(super) message: String,
    pub(super) help: Option<String>,
    /// It is about the field's name and not its value.
    pub(super) is_about_key: bool,
    /// Left empty, it is found from the path.
    pub(super) position: Option<Position>,
}

impl Note {
    pub(super) fn new(
        level: Level,
        code: impl ToString,
        path: FieldPath,
        message: impl Into<String>,
    ) -> Self {
        Self {
            level,
            code: code.to_string(),
            path,
            written_path: None,
            message: message.into(),
            help: None,
            is_about_key: false,
            position: None,
        }
    }

    pub(super) fn error(code: &str, path: FieldPath, message: impl Into<String>) -> Self {
        Self::new(Level::Error, code, path, message)
    }

    pub(super) fn help(self, help: Option<&str>) -> Self {
        Self {
            help: help.map(str::to_owned),
            ..self
        }
    }

    pub(super) fn all_in(report: &Report) -> Vec<Self> {
        let levels = [
            (Level::Error, report.errors()),
            (Level::Unchecked, report.unchecked()),
            (Level::Warning, report.warnings()),
        ];
        levels
            .into_iter()
            .flat_map(|(level, all)| all.iter().map(move |it| Self::from_finding(level, it)))
            .collect()
    }

    pub(super) fn from_error(level: Level, code: &str, error: &Error) -> Self {
        let note = Self::new(level, code, error.path().clone(), error.cause()).help(error.remedy());
        Self {
            position: error.position().cloned(),
            ..note
        }
    }

    fn from_finding(level: Level, finding: &Finding) -> Self {
        let help = match finding.cause() {
            Cause::WithheldRules => {
                Some("run `crdsmith sync` to fetch them, or pass the CRD with --crds")
            }
            Cause::NoSchema => Some("check its spelling, or pass its CRD with --crds"),
            _ => finding.help(),
        };
        let is_in_map = matches!(finding.path().steps(), [.., Step::Key(map), _] if map == "labels" || map == "annotations");
        let is_about_key = finding.cause() == Cause::UnknownField
            || (finding.cause() == Cause::Metadata && is_in_map);
        let written_path = Some(finding.written_path())
            .filter(|written| *written != finding.path())
            .cloned();
        let note = Self::new(
            level,
            finding.cause(),
            finding.path().clone(),
            finding.message(),
        )
        .help(help);
        Self {
            is_about_key,
            written_path,
            ..note
        }
    }

    /// The path and the message.
    pub(super) fn headline(&self) -> String {
        if self.path.is_empty() {
            self.message.clone()
        } else {
            format!("{}: {}", self.path, self.message)
        }
    }

    /// The line and the column, from 1.
    pub(super) fn place(&self) -> Option<(usize, usize)> {
        self.position
            .as_ref()
            .map(|position| (position.line, position.column))
    }
}

/// The text that notes point into.
#[derive(Clone, Copy)]
pub(super) struct Text<'a> {
    pub(super) part: &'a Part,
    pub(super) may_hold_secret: bool,
}

pub(super) struct Verdict<'a> {
    pub(super) file: &'a str,
    /// `None` for input that could not be read.
    pub(super) document: Option<&'a Document>,
    /// In the order of the text.
    pub(super) notes: Vec<Note>,
    text: Option<Text<'a>>,
}

impl<'a> Verdict<'a> {
    pub(super) fn new(document: &'a Document, text: Text<'a>, mut notes: Vec<Note>) -> Self {
        for note in notes.iter_mut().filter(|note| note.position.is_none()) {
            if let Some(written) = note.written_path.take() {
                note.position = Some(document.locate_key(&written));
                continue;
            }
            // A list or a mapping starts on the line after its key, and a null may take up no text at all.
            let (found, value) = follow(&document.value, &note.path);
            note.is_about_key |= found < note.path.steps().len()
                || value.is_null()
                || value.is_array()
                || value.is_object();
            note.position = Some(if note.is_about_key {
                document.locate_key(&note.path)
            } else {
                document.locate(&note.path)
            });
        }
        notes.sort_by_key(|note| (note.place(), note.level));
        Self {
            file: document.source().name(),
            document: Some(document),
            notes,
            text: Some(text),
        }
    }

    pub(super) fn unreadable(error: &'a Error, text: Option<Text<'a>>) -> Self {
        let notes = vec![Note::from_error(Level::Error, "unreadable", error)];
        Self {
            file: error.file().unwrap_or_default(),
            document: None,
            notes,
            text,
        }
    }

    /// `None` for input that could not be read.
    pub(super) fn outcome(&self) -> Option<Outcome> {
        self.document
            .map(|_| match self.notes.iter().map(|note| note.level).min() {
                Some(Level::Error) => Outcome::Invalid,
                Some(Level::Unchecked) => Outcome::Unchecked,
                Some(Level::Warning) | None => Outcome::Valid,
            })
    }

    pub(super) fn line(&self) -> usize {
        let position = self
            .document
            .map(Document::position)
            .or(self.notes.first().and_then(|note| note.position.as_ref()));
        position.map_or(1, |position| position.line)
    }

    /// A string of the object, such as the one at `["metadata", "name"]`.
    pub(super) fn field<const N: usize>(&self, path: [&str; N]) -> Option<&'a str> {
        path.into_iter()
            .try_fold(&self.document?.value, |value, key| value.get(key))?
            .as_str()
    }

    /// Such as `HTTPRoute shop/web`.
    pub(super) fn subject(&self) -> Option<String> {
        // It is repeated with every note.
        let short = |text: &'a str| text.get(..text.floor_char_boundary(253));
        let kind = self.field(["kind"]).and_then(short)?;
        let name = self
            .field(["metadata", "name"])
            .or(self.field(["metadata", "generateName"]))
            .and_then(short);
        Some(
            match (self.field(["metadata", "namespace"]).and_then(short), name) {
                (Some(namespace), Some(name)) => format!("{kind} {namespace}/{name}"),
                (None, Some(name)) => format!("{kind} {name}"),
                (_, None) => kind.to_owned(),
            },
        )
    }

    pub(super) fn excerpt(&self, note: &Note) -> Option<Excerpt> {
        let (text, position) = self.text.zip(note.position.as_ref())?;
        if !text.may_hold_secret {
            return Excerpt::of(text.part, position);
        }
        let is_nameless = note
            .path
            .steps()
            .last()
            .is_none_or(|step| *step == HIDDEN.into());
        let Some(document) = self.document.filter(|_| !is_nameless) else {
            return Some(Excerpt::masked(None, position.column, false));
        };
        let key = match note
            .path
            .steps()
            .get(..follow(&document.value, &note.path).0)
        {
            Some([.., Step::Key(key)]) => Some(key.as_str()),
            _ => None,
        };
        Some(Excerpt::masked(
            key,
            document.locate_key(&note.path).column,
            note.is_about_key,
        ))
    }
}

/// How many steps of the path exist, and the value that they lead to.
fn follow<'a>(mut value: &'a Value, path: &FieldPath) -> (usize, &'a Value) {
    let found = path.steps().iter().map_while(|step| {
        value = match step {
            Step::Key(key) => value.get(key),
            Step::Index(index) => value.get(index),
        }?;
        Some(())
    });
    (found.count(), value)
}

#[derive(Default)]
pub(super) struct Tally {
    pub(super) valid: usize,
    pub(super) invalid: usize,
    pub(super) unchecked: usize,
    pub(super) unreadable: usize,
    pub(super) warnings: usize,
}

impl Tally {
    pub(super) fn objects(&self) -> usize {
        self.valid + self.invalid + self.unchecked
    }
}
