//! What the server asks of a CRD's own schema.

use crdsmith_cel::{self as cel, ErrorKind, Pattern, Program};
use crdsmith_schema::{Schema, Type};

use super::constraints;
use super::findings::Findings;
use super::node::{Lazy, Node};
use super::place::Place;
use super::report::{Cause, Report};

/// The mistakes in an `openAPIV3Schema` that are certain, with paths that start there.
pub fn check_schema(schema: &Schema) -> Report {
    let mut findings = Findings::new(true);
    visit(&Node::of_root(schema), true, Place::PLAIN, &mut findings);
    findings.into_report()
}

/// The nodes inside `allOf` and its kin only restrict values, and so need no type.
fn visit(node: &Node, needs_type: bool, at: Place<'_>, findings: &mut Findings) {
    check_keywords(node, needs_type, at, findings);
    for (name, property) in &node.properties {
        visit(
            property,
            needs_type,
            at.key("properties").key(name),
            findings,
        );
    }
    for (key, inner) in [
        ("items", &node.items),
        ("additionalProperties", &node.map_values),
    ] {
        inner
            .iter()
            .for_each(|inner| visit(inner, needs_type, at.key(key), findings));
    }
    let Some(alternatives) = &node.alternatives else {
        return;
    };
    for (key, all) in [
        ("allOf", &alternatives.all_of),
        ("anyOf", &alternatives.any_of),
        ("oneOf", &alternatives.one_of),
    ] {
        all.iter()
            .enumerate()
            .for_each(|(index, one)| visit(one, false, at.key(key).index(index), findings));
    }
    alternatives
        .not
        .iter()
        .for_each(|not| visit(not, false, at.key("not"), findings));
}

fn check_keywords(node: &Node, needs_type: bool, at: Place<'_>, findings: &mut Findings) {
    if let Some(why) = &node.unsupported {
        findings.error(Cause::UnsupportedSchema, at, why);
    } else if needs_type && node.wanted_type().is_none() && !node.preserves_unknown {
        findings.missing(at.key("type"));
    } else if needs_type && node.value_type == Some(Type::Array) && node.items.is_none() {
        findings.missing(at.key("items"));
    }
    if let Some(Err(error)) = node.pattern.as_deref().map(Lazy::<Pattern>::get) {
        findings.error(Cause::Pattern, at.key("pattern"), error.to_string());
    }
    if let Some(default) = &node.default {
        constraints::check(default, None, node, at.key("default"), findings);
    }
    let rules = at.key("x-kubernetes-validations");
    for (index, rule) in node.rules.iter().enumerate() {
        let (at, own) = (rules.index(index), cel::Type::of(node));
        let type_of = |name: &str| match name == "oldSelf" && rule.written.optional_old_self {
            true => cel::Type::Optional(Box::new(own.clone())),
            false => own.clone(),
        };
        check_program(
            &rule.program,
            type_of,
            &cel::Type::Bool,
            at.key("rule"),
            findings,
        );
        if let Some(message) = &rule.message {
            check_program(
                message,
                type_of,
                &cel::Type::String,
                at.key("messageExpression"),
                findings,
            );
        }
    }
}

fn check_program<'a>(
    program: &Lazy<Program>,
    type_of: impl Fn(&str) -> cel::Type<'a>,
    wanted: &cel::Type<'_>,
    at: Place<'_>,
    findings: &mut Findings,
) {
    match program
        .get()
        .map_err(|error| vec![error.clone()])
        .and_then(|program| program.check(type_of))
    {
        Ok(result) if result.fits(wanted) => {}
        Ok(result) => {
            _ = findings.error(
                Cause::Rule,
                at,
                format!("must give a {wanted}, but gives {result}"),
            )
        }
        Err(errors) => {
            for error in errors {
                match error.kind() {
                    ErrorKind::UnknownFunction => {
                        findings.unchecked(Cause::UnknownFunction, at, error.to_string())
                    }
                    _ => findings.error(Cause::Rule, at, error.to_string()),
                };
            }
        }
    }
}
