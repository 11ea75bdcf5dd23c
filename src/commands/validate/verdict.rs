//! What is said about one object, or about input that could not be read.

use crdsmith_check::{Cause, Finding, HIDDEN, Level, Outcome, Report};
use crdsmith_manifests::Quoting;
use crdsmith_schema::{Document, Error, FieldPath, Part, Position, Step, try_value_at};
use serde_json::Value;

use super::snippet::Excerpt;

/// A finding as it is printed: located in the text, and with advice that names flags.
pub(super) struct Diagnostic {
    /// The file that `position` is in.
    pub(super) file: String,
    pub(super) level: Level,
    /// A fixed word for programs, such as `unknown-field`.
    pub(super) code: String,
    pub(super) path: FieldPath,
    /// Where `path` hides a key, the real path, which only gives the position.
    written_path: Option<FieldPath>,
    pub(super) message: String,
    pub(super) help: Option<String>,
    /// It is about the field's name and not its value.
    pub(super) is_about_key: bool,
    /// Left empty, it is found from the path.
    pub(super) position: Option<Position>,
}

impl Diagnostic {
    /// Also puts in the command's own advice, where a flag is the remedy.
    fn from_finding((level, finding): (Level, &Finding), file: &str) -> Self {
        let (cause, path) = (finding.cause(), finding.path());
        let message = match cause {
            Cause::AmbiguousOld => "--old has it in several namespaces",
            _ => finding.message(),
        };
        let help = match cause {
            Cause::AmbiguousOld => Some("choose one with -n, or with metadata.namespace"),
            Cause::NoSchema => Some("check its spelling, or pass its CRD with --crds"),
            Cause::WithheldRules => {
                Some("run `crdsmith sync` to fetch them, or pass the CRD with --crds")
            }
            _ => finding.help(),
        };
        let parent = path.iter().nth_back(1).and_then(Step::key);
        let is_in_map = matches!(parent, Some("labels" | "annotations"));
        Self {
            file: file.to_owned(),
            level,
            code: cause.to_string(),
            path: path.clone(),
            written_path: (finding.written_path() != path).then(|| finding.written_path().clone()),
            message: message.to_owned(),
            help: help.map(str::to_owned),
            is_about_key: matches!(
                cause,
                Cause::UnknownField | Cause::RunTogether | Cause::DuplicateKey
            ) || (cause == Cause::Metadata && is_in_map),
            position: finding.position().cloned(),
        }
    }

    fn locate(&mut self, document: &Document) -> Position {
        if let Some(written) = &self.written_path {
            return document.locate_key(written);
        }
        // A list or a mapping starts on the line after its key, and a null may take up no text at
        // all.
        let value = try_value_at(&document.value, &self.path);
        self.is_about_key |= matches!(
            value,
            None | Some(Value::Null | Value::Array(_) | Value::Object(_))
        );
        if self.is_about_key {
            document.locate_key(&self.path)
        } else {
            document.locate(&self.path)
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

    /// Both from 1.
    pub(super) fn line_and_column(&self) -> Option<(usize, usize)> {
        let position = self.position.as_ref()?;
        Some((position.line, position.column))
    }
}

/// The text that diagnostics point into.
#[derive(Clone, Copy)]
pub(super) struct Text<'a> {
    pub(super) part: &'a Part,
    pub(super) quoting: Quoting,
}

pub(super) struct Verdict<'a> {
    pub(super) file: &'a str,
    /// `None` for input that could not be read.
    pub(super) document: Option<&'a Document>,
    /// In the order of the text.
    pub(super) diagnostics: Vec<Diagnostic>,
    /// `None` for input that could not be read.
    pub(super) outcome: Option<Outcome>,
    text: Option<Text<'a>>,
}

impl<'a> Verdict<'a> {
    pub(super) fn new(document: &'a Document, text: Text<'a>, report: &Report) -> Self {
        let file = document.source().name();
        let findings = report.findings();
        let mut diagnostics =
            Vec::from_iter(findings.map(|one| Diagnostic::from_finding(one, file)));
        for diagnostic in &mut diagnostics {
            if diagnostic.position.is_none() {
                diagnostic.position = Some(diagnostic.locate(document));
            }
        }
        diagnostics.sort_by_key(|one| (one.line_and_column(), one.level));
        Self {
            file,
            document: Some(document),
            diagnostics,
            outcome: Some(report.outcome()),
            text: Some(text),
        }
    }

    pub(super) fn unreadable(error: &'a Error, text: Option<Text<'a>>) -> Self {
        let finding = Finding::from_error(Cause::Unreadable, error);
        let file = error.file().unwrap_or_default();
        Self {
            file,
            document: None,
            diagnostics: vec![Diagnostic::from_finding((Level::Error, &finding), file)],
            outcome: None,
            text,
        }
    }

    pub(super) fn at_level(&self, level: Level) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics
            .iter()
            .filter(move |one| one.level == level)
    }

    pub(super) fn line(&self) -> usize {
        let position = match self.document {
            Some(document) => Some(document.position()),
            None => self
                .diagnostics
                .first()
                .and_then(|one| one.position.as_ref()),
        };
        position.map_or(1, |position| position.line)
    }

    /// Null for input that could not be read.
    pub(super) fn object(&self) -> &'a Value {
        self.document.map_or(&Value::Null, |found| &found.value)
    }

    /// Such as `HTTPRoute shop/web`.
    pub(super) fn subject(&self) -> Option<String> {
        let kind = short_text(&self.object()["kind"])?;
        let metadata = &self.object()["metadata"];
        let name = short_text(&metadata["name"]).or(short_text(&metadata["generateName"]));
        Some(match (short_text(&metadata["namespace"]), name) {
            (Some(namespace), Some(name)) => format!("{kind} {namespace}/{name}"),
            (None, Some(name)) => format!("{kind} {name}"),
            (_, None) => kind.to_owned(),
        })
    }

    pub(super) fn excerpt(&self, diagnostic: &Diagnostic) -> Option<Excerpt> {
        let (text, position) = self.text.zip(diagnostic.position.as_ref())?;
        match text.quoting {
            Quoting::Allowed => return Excerpt::of(text.part, position),
            Quoting::Forbidden => return None,
            Quoting::Masked => {}
        }
        let path = &diagnostic.path;
        let is_named = path.last().is_some_and(|step| step.key() != Some(HIDDEN));
        match self.document {
            Some(document) if is_named => {
                let (key, column) = (
                    last_key(&document.value, path),
                    document.locate_key(path).column,
                );
                Some(Excerpt::masked(key, column, diagnostic.is_about_key))
            }
            _ => Some(Excerpt::masked(None, position.column, false)),
        }
    }
}

/// A name is repeated with every diagnostic, so an overlong one is cut.
fn short_text(value: &Value) -> Option<&str> {
    let text = value.as_str()?;
    text.get(..text.floor_char_boundary(253))
}

/// The last step of the path that exists in the value, if that is a key.
fn last_key<'a>(mut value: &Value, path: &'a [Step]) -> Option<&'a str> {
    let mut key = None;
    for step in path {
        let Some(inner) = step.get(value) else { break };
        (key, value) = (step.key(), inner);
    }
    key
}
