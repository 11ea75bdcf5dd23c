//! Collects what the checks find.

use std::collections::HashSet;
use std::fmt;

use crdsmith_schema::spelling;
use crdsmith_schema::{FieldPath, Step};
use serde_json::Value;

use super::place::{Below, Place};
use super::report::{Cause, Finding, HIDDEN, Report};
use super::wording;

/// Each finding holds its whole path, so a long key above many errors would multiply. This is some 100,000 findings.
const MOST_BYTES: usize = 16 << 20;

/// Fields that land in the wrong place, or that a tool adds. They are no piece of a secret value.
const FAMILIAR_KEYS: [&str; 10] = [
    "annotations",
    "data",
    "labels",
    "name",
    "namespace",
    "sops",
    "spec",
    "status",
    "stringData",
    "type",
];

/// A report in the making.
pub(super) struct Findings {
    report: Report,
    /// The bytes that findings may still take up.
    room: usize,
    pub(super) show_values: bool,
    /// A line of a value that lost its indentation reads as a key.
    pub(super) show_unknown_keys: bool,
    /// The paths whose last key no finding may show.
    hidden: HashSet<Vec<Step>>,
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

fn add<'a>(
    to: &'a mut Vec<Finding>,
    room: &mut usize,
    cause: Cause,
    at: impl Into<FieldPath>,
    message: String,
) -> Added<'a> {
    if *room == 0 {
        // It still counts, and all of its like become one in the report.
        let message = "there are more findings than can be listed".to_owned();
        return Added(to.push_mut(Finding::new(FieldPath::default(), Cause::Size, message)));
    }
    let path = at.into();
    let step_bytes = |step: &Step| {
        size_of::<Step>()
            + if let Step::Key(key) = step {
                key.len()
            } else {
                0
            }
    };
    *room = room.saturating_sub(message.len() + path.steps().iter().map(step_bytes).sum::<usize>());
    Added(to.push_mut(Finding::new(path, cause, message)))
}

fn mask(finding: &mut Finding, hidden: &HashSet<Vec<Step>>) {
    let steps = finding.path.steps();
    if let Some(depth) = (0..steps.len()).find(|&last| hidden.contains(&steps[..=last])) {
        let masked = steps
            .iter()
            .take(depth)
            .cloned()
            .chain([HIDDEN.into()])
            .collect();
        finding.written_path = Some(std::mem::replace(&mut finding.path, masked));
    }
}

impl Findings {
    pub(super) fn new(show_values: bool) -> Self {
        Self {
            report: Report::default(),
            room: MOST_BYTES,
            show_values,
            show_unknown_keys: true,
            hidden: HashSet::new(),
        }
    }

    /// An empty one, for a check whose findings may not count.
    pub(super) fn scratch(&self) -> Self {
        Self {
            report: Report::default(),
            hidden: HashSet::new(),
            ..*self
        }
    }

    /// Whether further findings lose their paths and messages, so that building those is a waste.
    pub(super) fn is_full(&self) -> bool {
        self.room == 0
    }

    pub(super) fn errors(&self) -> &[Finding] {
        &self.report.errors
    }

    pub(super) fn error(
        &mut self,
        cause: Cause,
        at: impl Into<FieldPath>,
        message: impl Into<String>,
    ) -> Added<'_> {
        add(
            &mut self.report.errors,
            &mut self.room,
            cause,
            at,
            message.into(),
        )
    }

    pub(super) fn warning(
        &mut self,
        cause: Cause,
        at: impl Into<FieldPath>,
        message: impl Into<String>,
    ) -> Added<'_> {
        add(
            &mut self.report.warnings,
            &mut self.room,
            cause,
            at,
            message.into(),
        )
    }

    pub(super) fn unchecked(
        &mut self,
        cause: Cause,
        at: impl Into<FieldPath>,
        message: impl Into<String>,
    ) -> Added<'_> {
        add(
            &mut self.report.unchecked,
            &mut self.room,
            cause,
            at,
            message.into(),
        )
    }

    /// Takes over what a trial of the value `at` could not check, and tells whether there was any.
    pub(super) fn take_unchecked(&mut self, trial: Self, at: Place<'_>) -> bool {
        let any = !trial.report.unchecked.is_empty();
        for Finding {
            path,
            cause,
            message,
            help,
            ..
        } in trial.report.unchecked
        {
            self.unchecked(cause, Below(at, &path), message)
                .maybe_help(help);
        }
        any
    }

    /// Turns the errors after the first `kept` into warnings, as the server does for a value that has not changed.
    pub(super) fn forgive(&mut self, kept: usize) {
        for mut finding in self.report.errors.split_off(kept) {
            finding.help =
                Some("the server lets this pass only while the value stays as it is".to_owned());
            self.report.warnings.push(finding);
        }
    }

    /// An error that says what a value must be, and what it is if that may be shown.
    pub(super) fn must(
        &mut self,
        cause: Cause,
        at: Place<'_>,
        demand: impl fmt::Display,
        actual: &Value,
    ) -> Added<'_> {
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
        self.error(
            Cause::Type,
            at,
            format!("must be {wanted}, but is {}", wording::type_of(value)),
        )
        .maybe_help(help);
    }

    pub(super) fn unknown_field<'a>(
        &mut self,
        at: Place<'_>,
        name: &str,
        known: impl Iterator<Item = &'a str> + Clone,
    ) {
        let is_familiar =
            || FAMILIAR_KEYS.contains(&name) || spelling::nearest(name, known.clone()).is_some();
        if !self.show_unknown_keys && !self.is_full() && !is_familiar() {
            self.hide_key(at);
        }
        self.error(Cause::UnknownField, at, "unknown field")
            .maybe_help(spelling::field_help(name, known));
    }

    /// Keeps a key out of the paths of all findings, earlier ones too.
    pub(super) fn hide_key(&mut self, at: Place<'_>) {
        self.hidden.insert(FieldPath::from(at).steps().to_vec());
    }

    pub(super) fn into_report(mut self) -> Report {
        for findings in [
            &mut self.report.errors,
            &mut self.report.warnings,
            &mut self.report.unchecked,
        ] {
            if !self.hidden.is_empty() {
                findings
                    .iter_mut()
                    .for_each(|finding| mask(finding, &self.hidden));
            }
            findings.sort();
            findings.dedup();
        }
        self.report
    }
}
