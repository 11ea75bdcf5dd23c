//! The CEL expressions inside built-in kinds: those of admission and of device selectors.

use crdsmith_cel::{self as cel, Policy, PolicyField, admit_device_selector};
use crdsmith_schema_model::spelling::field_help;

use super::field::Field;
use crate::validate::{Cause, Level};

pub(super) fn check_device_selector(selector: Field<'_>) {
    let expression = selector.get("expression");
    if expression.is_known() {
        report(
            expression,
            admit_device_selector(expression.kubernetes().minor(), expression.text()),
        );
    }
}

pub(super) fn check_match_condition(condition: Field<'_>) {
    let expression = condition.get("expression");
    if expression.is_known() {
        let mut policy = policy_of(expression.root().get("spec"));
        report(
            expression,
            policy.admit(PolicyField::MatchCondition, expression.text()),
        );
    }
}

/// Checks all of a policy's expressions but its match conditions.
pub(super) fn check_policy(spec: Field<'_>) {
    let mut policy = policy_of(spec);
    for (place, expression) in expressions_of(spec) {
        // A variable that is missing or still a reference is declared all the same.
        let source = if expression.is_known() {
            expression.text()
        } else {
            ""
        };
        let verdict = policy.admit(place, source);
        if expression.is_known() {
            report(expression, verdict);
        }
    }
}

fn policy_of(spec: Field<'_>) -> Policy {
    Policy::new(spec.kubernetes().minor(), spec.has("paramKind"))
}

/// The variables come first, in their order.
fn expressions_of(spec: Field<'_>) -> impl Iterator<Item = (PolicyField<'_>, Field<'_>)> {
    const OTHERS: [(&str, &str, PolicyField<'_>); 5] = [
        ("validations", "expression", PolicyField::Validation),
        ("validations", "messageExpression", PolicyField::Message),
        (
            "auditAnnotations",
            "valueExpression",
            PolicyField::AuditAnnotation,
        ),
        (
            "mutations",
            "applyConfiguration.expression",
            PolicyField::ApplyConfiguration,
        ),
        ("mutations", "jsonPatch.expression", PolicyField::JsonPatch),
    ];
    let variables = spec.get("variables").items();
    let variables = variables.map(|one| {
        (
            PolicyField::Variable(one.get("name").text()),
            one.get("expression"),
        )
    });
    let others = OTHERS.into_iter().flat_map(move |(list, path, place)| {
        spec.get(list)
            .items()
            .map(move |item| (place, item.at(path)))
    });
    variables.chain(others)
}

fn report(expression: Field<'_>, verdict: Result<(), Vec<cel::Error>>) {
    for error in verdict.err().unwrap_or_default() {
        if error.is_own_limit() {
            let message = "uses CEL that could not be checked".to_owned();
            expression.report(Level::Unchecked, Cause::UnknownFunction, message, None);
        } else if expression.shows_values() {
            let known = error.known_names().iter().map(String::as_str);
            let help = field_help(error.name().unwrap_or_default(), known);
            expression.report(Level::Error, Cause::Rule, error.to_string(), help);
        } else {
            expression.refuse("must be valid CEL");
        }
    }
}
