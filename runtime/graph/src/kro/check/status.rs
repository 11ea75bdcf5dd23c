//! Checks `spec.schema.status`.

use crdsmith_check::{Cause, Level};
use crdsmith_schema::FieldPath;
use crdsmith_schema::json::{entries, text};
use serde_json::Value;

use super::Checker;
use super::expression::Context;
use crate::blueprint::value::visit_scalars;
use crate::error::{Error, ErrorExt};

impl Checker<'_, '_> {
    pub(super) fn status(&mut self, status: &Value) {
        for (key, value) in entries(status) {
            let path = FieldPath::from_iter(["spec", "schema", "status", key]);
            if key == "conditions" {
                self.status_conditions(value, &path);
            } else {
                visit_scalars(value, &path, &mut |path, leaf| {
                    self.status_field(leaf, path)
                });
            }
            if key == "state" {
                let error = Error::definition("kro writes `state` itself, and will overwrite this");
                self.findings
                    .add(Level::Warning, Cause::Graph, &path, error);
            }
        }
    }

    fn status_field(&mut self, leaf: &Value, path: &FieldPath) {
        let errors = self.findings.error_count();
        self.reads.clear();
        self.string(text(leaf), Context::Other.at(path, &[]));
        if self.reads.is_empty() && errors == self.findings.error_count() {
            let cause = "is a constant, but a status field must read a resource or the instance";
            self.findings.error(path, cause);
        }
    }

    fn status_conditions(&mut self, conditions: &Value, path: &FieldPath) {
        let Some(conditions) = conditions.as_array() else {
            let cause = "must be a list of expressions that call `runtime.newCondition`";
            return self.findings.error(path, cause);
        };
        let count =
            |this: &Self| this.findings.error_count() + this.findings.report.unchecked().len();
        for (index, condition) in conditions.iter().enumerate() {
            let path = path.join(index);
            let before = count(self);
            self.sole_expression(text(condition), Context::StatusConditions.at(&path, &[]));
            // Only the functions that we lack make a condition, so one that compiles makes none.
            if count(self) == before {
                let cause = "must give `runtime.newCondition(..)`, or a list of those";
                self.findings.error(&path, cause);
            }
        }
    }
}
