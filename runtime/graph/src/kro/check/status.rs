//! `spec.schema.status`.

use crdsmith_schema::FieldPath;
use serde_json::Value;

use super::Checker;
use super::expression::Place;
use crate::kro::parts::{leaves, text};

impl Checker<'_, '_> {
    pub(super) fn status(&mut self, status: &Value) {
        for (key, value) in status.as_object().into_iter().flatten() {
            let path = FieldPath::from_iter(["spec", "schema", "status", key]);
            match key.as_str() {
                "conditions" => self.own_conditions(value, &path),
                _ => leaves(value, &path, &mut |path, leaf| {
                    self.status_field(leaf, path)
                }),
            }
            if key == "state" {
                self.findings
                    .warning(&path, "kro writes `state` itself, and will overwrite this");
            }
        }
    }

    fn status_field(&mut self, leaf: &Value, path: &FieldPath) {
        let errors = self.findings.report.errors().len();
        self.reads.clear();
        self.string(text(leaf), path, Place::Other, &[]);
        if self.reads.is_empty() && errors == self.findings.report.errors().len() {
            self.findings.error(
                path,
                "is a constant, but a status field must read a resource or the instance",
            );
        }
    }

    fn own_conditions(&mut self, conditions: &Value, path: &FieldPath) {
        let Some(conditions) = conditions.as_array() else {
            return self.findings.error(
                path,
                "must be a list of expressions that call `runtime.newCondition`",
            );
        };
        for (index, condition) in conditions.iter().enumerate() {
            let (path, found) = (
                path.join(index),
                self.findings.report.errors().len() + self.findings.report.unchecked().len(),
            );
            self.alone(text(condition), &path, Place::Conditions, &[]);
            // Only the functions that we lack make a condition, so one that compiles makes none.
            if found == self.findings.report.errors().len() + self.findings.report.unchecked().len()
            {
                self.findings.error(
                    &path,
                    "must give `runtime.newCondition(..)`, or a list of those",
                );
            }
        }
    }
}
