//! What a validation found.

use std::fmt;

use crdsmith_schema::{FieldPath, printable};
use serde_json::Value;

use super::place::Place;
use super::wording;

/// The verdict on an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outcome {
    /// Every check ran, and passed.
    Valid,
    /// The API server would refuse it.
    Invalid,
    /// No check failed, but some could not run.
    Unchecked,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Valid => "valid",
            Self::Invalid => "invalid",
            Self::Unchecked => "unchecked",
        })
    }
}

/// What a [`Finding`] is about. It prints as a fixed code, such as `unknown-field`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Cause {
    /// The schema does not declare the field.
    UnknownField,
    /// A required field is missing.
    Required,
    /// The value has the wrong type.
    Type,
    /// The value is none of the `enum`.
    Enum,
    /// A number, length or count is out of bounds.
    Bounds,
    /// A string does not match its `pattern`.
    Pattern,
    /// A string does not have its `format`.
    Format,
    /// An item of a list is not unique.
    Duplicate,
    /// `oneOf`, `anyOf` or `not` does not hold.
    Alternatives,
    /// A CEL rule does not hold, or fails to run.
    Rule,
    /// A name, label, annotation, finalizer or owner breaks Kubernetes' rules.
    Metadata,
    /// The version is deprecated, or not served.
    Version,
    /// A null that a create drops, but that server-side apply refuses.
    Null,
    /// The object is too large or nested too deep.
    Size,
    /// Unchecked: the validator does not know the kind.
    NoSchema,
    /// Unchecked: the schema came without its CEL rules, and some would have applied.
    WithheldRules,
    /// Unchecked: a CEL rule calls a function that this library lacks.
    UnknownFunction,
    /// Unchecked: a part of the schema cannot be understood.
    UnsupportedSchema,
    /// Unchecked: the value is still a reference.
    Reference,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::UnknownField => "unknown-field",
            Self::Required => "required",
            Self::Type => "type",
            Self::Enum => "enum",
            Self::Bounds => "bounds",
            Self::Pattern => "pattern",
            Self::Format => "format",
            Self::Duplicate => "duplicate",
            Self::Alternatives => "alternatives",
            Self::Rule => "rule",
            Self::Metadata => "metadata",
            Self::Version => "version",
            Self::Null => "null",
            Self::Size => "size",
            Self::NoSchema => "no-schema",
            Self::WithheldRules => "withheld-rules",
            Self::UnknownFunction => "unknown-function",
            Self::UnsupportedSchema => "unsupported-schema",
            Self::Reference => "reference",
        })
    }
}

/// One error, warning or check that did not run. `Display` escapes control characters; the accessors do not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    path: FieldPath,
    cause: Cause,
    message: String,
    help: Option<String>,
}

impl Finding {
    /// The value that it is about, which may be missing; empty for the whole object.
    pub fn path(&self) -> &FieldPath {
        &self.path
    }

    /// What it is about.
    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// What is wrong, without the path.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "{}: ", printable(&self.path.to_string()))?;
        }
        f.write_str(&printable(&self.message))?;
        self.help().map_or(Ok(()), |help| write!(f, "\n  help: {}", printable(help)))
    }
}

/// Everything that a validation found, sorted by path.
#[derive(Clone, Default, PartialEq, Eq)]
#[must_use = "a report says whether the object is valid"]
pub struct Report {
    errors: Vec<Finding>,
    warnings: Vec<Finding>,
    unchecked: Vec<Finding>,
}

impl Report {
    /// Invalid if there is an error; otherwise unchecked if a check did not run; otherwise valid.
    pub fn outcome(&self) -> Outcome {
        match (self.errors.is_empty(), self.unchecked.is_empty()) {
            (false, _) => Outcome::Invalid,
            (true, false) => Outcome::Unchecked,
            (true, true) => Outcome::Valid,
        }
    }

    /// Why the API server would refuse the object.
    pub fn errors(&self) -> &[Finding] {
        &self.errors
    }

    /// What is legal, but hurts.
    pub fn warnings(&self) -> &[Finding] {
        &self.warnings
    }

    /// What went unchecked, and why.
    pub fn unchecked(&self) -> &[Finding] {
        &self.unchecked
    }

    /// The report, as an error if the object is invalid.
    pub fn into_result(self) -> Result<Self, Self> {
        if self.errors.is_empty() { Ok(self) } else { Err(self) }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let groups = [("error", &self.errors), ("unchecked", &self.unchecked), ("warning", &self.warnings)];
        let mut lines = groups.into_iter().flat_map(|(level, all)| all.iter().map(move |finding| (level, finding)));
        let Some((level, first)) = lines.next() else { return f.write_str("valid") };
        write!(f, "{level}: {first}")?;
        lines.try_for_each(|(level, finding)| write!(f, "\n{level}: {finding}"))
    }
}

// A `main` that returns this error prints it with `Debug`.
impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Report {}

/// A report in the making.
pub(super) struct Findings {
    report: Report,
    pub(super) show_values: bool,
}

/// A finding that was just added.
pub(super) struct Added<'a>(&'a mut Finding);

impl Added<'_> {
    pub(super) fn help(self, help: impl Into<String>) {
        self.0.help = Some(help.into());
    }

    pub(super) fn maybe_help(self, help: Option<String>) {
        self.0.help = help;
    }
}

fn add(to: &mut Vec<Finding>, cause: Cause, path: FieldPath, message: String) -> Added<'_> {
    Added(to.push_mut(Finding { path, cause, message, help: None }))
}

impl Findings {
    pub(super) fn new(show_values: bool) -> Self {
        Self { report: Report::default(), show_values }
    }

    /// An empty one, for a check whose findings may not count.
    pub(super) fn scratch(&self) -> Self {
        Self::new(self.show_values)
    }

    pub(super) fn errors(&self) -> &[Finding] {
        &self.report.errors
    }

    pub(super) fn error(&mut self, cause: Cause, at: impl Into<FieldPath>, message: impl Into<String>) -> Added<'_> {
        add(&mut self.report.errors, cause, at.into(), message.into())
    }

    pub(super) fn warning(&mut self, cause: Cause, at: impl Into<FieldPath>, message: impl Into<String>) -> Added<'_> {
        add(&mut self.report.warnings, cause, at.into(), message.into())
    }

    pub(super) fn unchecked(
        &mut self,
        cause: Cause,
        at: impl Into<FieldPath>,
        message: impl Into<String>,
    ) -> Added<'_> {
        add(&mut self.report.unchecked, cause, at.into(), message.into())
    }

    /// Takes over what a trial could not check, and tells whether there was any.
    pub(super) fn take_unchecked(&mut self, trial: &mut Self) -> bool {
        let any = !trial.report.unchecked.is_empty();
        self.report.unchecked.append(&mut trial.report.unchecked);
        any
    }

    /// Turns the errors after the first `kept` into warnings, as the server does for a value that has not changed.
    pub(super) fn forgive(&mut self, kept: usize) {
        for mut finding in self.report.errors.split_off(kept) {
            finding.help = Some("the server lets this pass only while the value stays as it is".to_owned());
            self.report.warnings.push(finding);
        }
    }

    /// An error that says what a value must be, and what it is if that may be shown.
    pub(super) fn must(&mut self, cause: Cause, at: Place<'_>, demand: impl fmt::Display, actual: &Value) -> Added<'_> {
        let message = match self.show_values {
            true => format!("must {demand}, but is {}", wording::quote(actual)),
            false => format!("must {demand}"),
        };
        self.error(cause, at, message)
    }

    pub(super) fn missing(&mut self, at: Place<'_>) {
        self.error(Cause::Required, at, "is required, but missing");
    }

    pub(super) fn wrong_type(&mut self, at: Place<'_>, value: &Value, wanted: &str) {
        let help = wording::type_help(value, wanted, self.show_values);
        self.error(Cause::Type, at, format!("must be {wanted}, but is {}", wording::type_of(value))).maybe_help(help);
    }

    pub(super) fn unknown_field<'a>(
        &mut self,
        at: Place<'_>,
        name: &str,
        known: impl Iterator<Item = &'a str> + Clone,
    ) {
        self.error(Cause::UnknownField, at, "unknown field").maybe_help(wording::field_help(name, known));
    }

    pub(super) fn into_report(mut self) -> Report {
        for findings in [&mut self.report.errors, &mut self.report.warnings, &mut self.report.unchecked] {
            findings.sort();
            findings.dedup();
        }
        self.report
    }
}
