//! The OpenAPI keywords of a custom resource's schema.

use crdsmith_schema::spelling;
use crdsmith_schema::{FieldPath, Type};
use serde_json::{Map, Value};

use super::findings::Findings;
use super::node::{Alternatives, Extent, Node};
use super::place::{Below, Place};
use super::previous::{OldItems, is_unchanged};
use super::report::{Cause, Finding};
use super::{numbers, wording};

pub(super) fn check(
    value: &Value,
    old: Option<&Value>,
    node: &Node,
    root: Place<'_>,
    findings: &mut Findings,
) {
    Checker {
        findings,
        in_doubt: false,
    }
    .visit(value, old, node, root);
}

struct Checker<'a> {
    findings: &'a mut Findings,
    /// A check was left aside, so the absence of errors proves nothing.
    in_doubt: bool,
}

/// Whether a value matches one alternative.
enum Trial {
    Matches,
    InDoubt,
    /// Its path starts at the value.
    Fails(Finding),
}

impl Checker<'_> {
    fn visit(&mut self, value: &Value, old: Option<&Value>, node: &Node, at: Place<'_>) {
        if at.is_hole() {
            self.in_doubt = true;
            return;
        }
        let errors_before = self.findings.errors().len();
        if let Some(why) = &node.unsupported {
            self.findings.unchecked(
                Cause::UnsupportedSchema,
                at,
                format!("its schema cannot be used: {why}"),
            );
        }
        if self.check_type(value, node, at) {
            match value {
                Value::String(text) => self.check_string(text, value, node, at),
                Value::Number(_) => node.bounds.check(value, at, self.findings),
                Value::Array(items) => self.visit_items(items, old, node, at),
                Value::Object(fields) => self.visit_fields(fields, old, node, at),
                Value::Null | Value::Bool(_) => {}
            }
            if !node.enum_values.is_empty() {
                self.check_enum(value, &node.enum_values, at);
            }
            if let Some(alternatives) = node.alternatives.as_deref().filter(|_| !value.is_null()) {
                self.check_alternatives(value, alternatives, at);
            }
        }
        // The server's own bookkeeping in `metadata` keeps a whole object from ever counting as unchanged.
        if self.findings.errors().len() > errors_before
            && old.is_some_and(|old| !at.is_root() && is_unchanged(value, old, node))
        {
            self.findings.forgive(errors_before);
        }
    }

    fn check_type(&mut self, value: &Value, node: &Node, at: Place<'_>) -> bool {
        let is_numeric =
            node.int_or_string || matches!(node.value_type, Some(Type::Integer | Type::Number));
        let fits = match value {
            Value::Null => node.nullable || node.wanted_type().is_none(),
            // With a format that it knows, the server takes any string or list in place of the type.
            Value::String(_) | Value::Array(_) if node.format.is_some() && !is_numeric => true,
            _ if node.format.is_some() && node.wanted_type().is_none() => false,
            _ => node.has_type_of(value),
        };
        let wanted = node.wanted_type().unwrap_or("a string");
        if !fits {
            self.findings.wrong_type(at, value, wanted);
        } else if node.format.is_some() && !value.is_null() && !node.has_type_of(value) {
            let message = format!("should be {wanted}, but is {}", wording::type_of(value));
            self.findings
                .warning(Cause::Type, at, message)
                .help("the server stores it, but a controller may fail to read it");
        }
        fits
    }

    fn check_string(&mut self, text: &str, value: &Value, node: &Node, at: Place<'_>) {
        if node.length.min.or(node.length.max).is_some() {
            self.check_extent(text.chars().count(), node.length, "character", at);
        }
        if let Some(pattern) = &node.pattern {
            match pattern.get() {
                Ok(compiled) if compiled.is_match(text) => {}
                Ok(_) => {
                    self.findings.must(
                        Cause::Pattern,
                        at,
                        format_args!("match `{}`", pattern.source),
                        value,
                    );
                }
                Err(error) => {
                    self.findings.unchecked(
                        Cause::UnsupportedSchema,
                        at,
                        format!("its pattern cannot be used: {error}"),
                    );
                }
            }
        }
        if let Some(format) = node.format.filter(|format| !(format.accepts)(text)) {
            self.findings.must(
                Cause::Format,
                at,
                format_args!("be {}", format.words),
                value,
            );
        }
    }

    fn check_extent(&mut self, size: usize, extent: Extent, noun: &str, at: Place<'_>) {
        let size = size as u64;
        let (words, limit) = match extent {
            Extent { min: Some(min), .. } if size < min => ("at least", min),
            Extent { max: Some(max), .. } if size > max => ("at most", max),
            _ => return,
        };
        let actual = if self.findings.show_values {
            format!(", but has {size}")
        } else {
            String::new()
        };
        self.findings.error(
            Cause::Bounds,
            at,
            format!("must have {words} {}{actual}", wording::count(limit, noun)),
        );
    }

    fn check_enum(&mut self, value: &Value, choices: &[Value], at: Place<'_>) {
        if at.holds_hole() {
            self.in_doubt = true;
        } else if !choices
            .iter()
            .any(|choice| numbers::is_choice(value, choice))
        {
            let written = value.as_str().filter(|_| self.findings.show_values);
            let meant = written.and_then(|written| {
                spelling::nearest(written, choices.iter().filter_map(Value::as_str))
            });
            let listed = spelling::short_list(
                choices
                    .iter()
                    .filter(|choice| !choice.is_null())
                    .map(Value::to_string),
            );
            let demand = format!(
                "be {}{listed}",
                if choices.len() > 1 { "one of " } else { "" }
            );
            self.findings
                .must(Cause::Enum, at, demand, value)
                .maybe_help(meant.map(|it| format!("did you mean `{it}`?")));
        }
    }

    fn visit_items(&mut self, items: &[Value], old: Option<&Value>, node: &Node, at: Place<'_>) {
        self.check_extent(items.len(), node.item_count, "item", at);
        let Some(item_node) = node.items.as_deref() else {
            return;
        };
        let old = OldItems::new(node, old);
        for (index, item) in items.iter().enumerate() {
            self.visit(item, old.replaced_by(item), item_node, at.index(index));
        }
    }

    fn visit_fields(
        &mut self,
        fields: &Map<String, Value>,
        old: Option<&Value>,
        node: &Node,
        at: Place<'_>,
    ) {
        self.check_extent(fields.len(), node.field_count, "field", at);
        for (name, value) in fields {
            match node.field(name) {
                Some(child) => {
                    let is_type = at.is_root() && matches!(name.as_str(), "apiVersion" | "kind");
                    self.visit(
                        value,
                        old.filter(|_| !is_type).and_then(|old| old.get(name)),
                        child,
                        at.key(name),
                    );
                }
                None if node.allows_others == Some(false) => {
                    self.findings
                        .unknown_field(at.key(name), name, node.field_names());
                }
                None => {}
            }
        }
        for name in node
            .required
            .iter()
            .filter(|name| !fields.contains_key(*name))
        {
            self.findings.missing(at.key(name));
        }
    }

    /// The server forgives nothing inside an alternative, so none is given the old value.
    fn check_alternatives(&mut self, value: &Value, alternatives: &Alternatives, at: Place<'_>) {
        for node in &alternatives.all_of {
            self.visit(value, None, node, at);
        }
        self.check_choice(value, &alternatives.any_of, false, at);
        self.check_choice(value, &alternatives.one_of, true, at);
        let Some(forbidden) = alternatives.not.as_deref() else {
            return;
        };
        match self.try_node(value, forbidden, at) {
            Trial::Matches => {
                let message = match (required_fields(forbidden), forbidden.enum_values.as_slice()) {
                    (Some(fields), _) => format!("must not have {fields}"),
                    (None, [_, ..]) if self.findings.show_values => {
                        format!("must not be {}", wording::quote(value))
                    }
                    _ => "matches what the schema forbids with `not`".to_owned(),
                };
                self.findings.error(Cause::Alternatives, at, message);
            }
            Trial::InDoubt => self.in_doubt = true,
            Trial::Fails(_) => {}
        }
    }

    fn check_choice(&mut self, value: &Value, nodes: &[Node], only_one: bool, at: Place<'_>) {
        let (mut matched, mut in_doubt, mut failures) = (0, false, Vec::new());
        for node in nodes {
            match self.try_node(value, node, at) {
                Trial::Matches if !only_one => return,
                Trial::Matches => matched += 1,
                Trial::InDoubt => in_doubt = true,
                Trial::Fails(finding) => failures.push(finding),
            }
        }
        if matched <= 1 && (in_doubt || matched == 1 || nodes.is_empty()) {
            self.in_doubt |= in_doubt;
        } else {
            self.report_choice(nodes, only_one, matched, &failures, at);
        }
    }

    fn report_choice(
        &mut self,
        nodes: &[Node],
        only_one: bool,
        matched: usize,
        failures: &[Finding],
        at: Place<'_>,
    ) {
        let how_many = if only_one {
            "exactly one"
        } else {
            "at least one"
        };
        let actual = if matched == 0 {
            "none".to_owned()
        } else {
            matched.to_string()
        };
        if let Some(fields) = nodes
            .iter()
            .map(required_fields)
            .collect::<Option<Vec<_>>>()
        {
            let message = format!(
                "must have {how_many} of {}, but has {actual}",
                spelling::short_list(fields)
            );
            self.findings.error(Cause::Alternatives, at, message);
            return;
        }
        let reasons = failures.iter().zip(1..).map(|(failure, number)| {
            match FieldPath::from(Below(at, failure.path())) {
                path if path.is_empty() => format!("({number}) {}", failure.message()),
                path => format!("({number}) {path} {}", failure.message()),
            }
        });
        let help = (matched == 0 && !self.findings.is_full())
            .then(|| format!("why each fails: {}", spelling::short_list(reasons)));
        let message = format!(
            "must match {how_many} of the schema's {} alternatives, but matches {actual}",
            nodes.len()
        );
        self.findings
            .error(Cause::Alternatives, at, message)
            .maybe_help(help);
    }

    fn try_node(&mut self, value: &Value, node: &Node, at: Place<'_>) -> Trial {
        let mut findings = self.findings.scratch();
        let mut trial = Checker {
            findings: &mut findings,
            in_doubt: false,
        };
        // Most failures here are never shown, so they do not pay for the path above.
        trial.visit(value, None, node, at.rerooted());
        let in_doubt = trial.in_doubt;
        if let Some(failure) = findings.errors().iter().min() {
            return Trial::Fails(failure.clone());
        }
        if self.findings.take_unchecked(findings, at) || in_doubt {
            Trial::InDoubt
        } else {
            Trial::Matches
        }
    }
}

/// The fields that an alternative requires, if that is all that it does to a mapping.
fn required_fields(node: &Node) -> Option<String> {
    let only_requires =
        !node.required.is_empty() && node.properties.is_empty() && node.alternatives.is_none();
    only_requires.then(|| {
        node.required
            .iter()
            .map(|name| format!("`{name}`"))
            .collect::<Vec<_>>()
            .join(" with ")
    })
}
