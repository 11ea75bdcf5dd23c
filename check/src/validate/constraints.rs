//! The OpenAPI keywords of a custom resource's schema.

use crdsmith_schema_model::spelling::short_list;
use crdsmith_schema_model::{FieldPath, KubernetesVersion, Type};
use serde_json::{Map, Value};

use super::node::{Alternatives, Extent};
use super::previous::{OldItems, is_unchanged};
use super::wording::{self, Wanted};
use super::{Cause, Finding, Findings, Location, Node, numbers};

pub(super) fn check(
    value: &Value,
    old: Option<&Value>,
    node: &Node,
    kubernetes: KubernetesVersion,
    root: Location<'_>,
    findings: &mut Findings,
) {
    Checker::new(kubernetes, findings).visit(value, old, node, root);
}

struct Checker<'a> {
    kubernetes: KubernetesVersion,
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

impl<'a> Checker<'a> {
    fn new(kubernetes: KubernetesVersion, findings: &'a mut Findings) -> Self {
        Self {
            kubernetes,
            findings,
            in_doubt: false,
        }
    }

    fn visit(&mut self, value: &Value, old: Option<&Value>, node: &Node, at: Location<'_>) {
        if at.is_unresolved() {
            self.in_doubt = true;
            return;
        }
        let errors_before = self.findings.errors().len();
        if let Some(why) = &node.unsupported {
            self.unsupported(at, format!("its schema cannot be used: {why}"));
        }
        if self.check_type(value, node, at) {
            match value {
                Value::String(text) => self.check_string(text, value, node, at),
                Value::Number(_) => node.bounds.check(value, self.kubernetes, at, self.findings),
                Value::Array(items) => self.visit_items(items, old, node, at),
                Value::Object(fields) => self.visit_fields(fields, old, node, at),
                Value::Null | Value::Bool(_) => {}
            }
            if !node.enum_values.is_empty() {
                self.check_enum(value, &node.enum_values, at);
            }
            if let Some(alternatives) = &node.alternatives
                && !value.is_null()
            {
                self.check_alternatives(value, alternatives, at);
            }
        }
        // The server's own bookkeeping in `metadata` keeps a whole object from ever counting as
        // unchanged.
        if self.findings.errors().len() > errors_before
            && old.is_some_and(|old| !at.is_root() && is_unchanged(value, old, node))
        {
            self.findings.forgive(errors_before);
        }
    }

    fn unsupported(&mut self, at: Location<'_>, message: String) {
        self.findings
            .unchecked(Cause::UnsupportedSchema, at, message);
    }

    fn check_type(&mut self, value: &Value, node: &Node, at: Location<'_>) -> bool {
        let has_format = node.format_on(self.kubernetes).is_some();
        let is_numeric = matches!(
            node.wanted,
            Some(Wanted::IntOrString | Wanted::Type(Type::Integer | Type::Number))
        );
        let fits = match value {
            Value::Null => node.nullable || node.wanted.is_none(),
            // With a format that it knows, the server takes any string or list in place of the
            // type.
            Value::String(_) | Value::Array(_) if has_format && !is_numeric => true,
            _ => node.has_type_of(value, self.kubernetes) && (!has_format || node.wanted.is_some()),
        };
        let wanted = node.wanted.unwrap_or(Wanted::STRING);
        if !fits {
            self.findings.wrong_type(at, value, wanted);
        } else if has_format && !value.is_null() && !node.has_type_of(value, self.kubernetes) {
            let actual = wording::type_of(value);
            let message = format!("should be {}, but is {actual}", wanted.words());
            let finding = self.findings.warning(Cause::Type, at, message);
            finding.set_help("the server stores it, but a controller may fail to read it");
        }
        fits
    }

    fn check_string(&mut self, text: &str, value: &Value, node: &Node, at: Location<'_>) {
        if node.length != (None, None) {
            self.check_extent(text.chars().count(), node.length, "character", at);
        }
        if let Some(pattern) = &node.pattern {
            match pattern.get() {
                Ok(compiled) if compiled.is_match(text) => {}
                Ok(_) => {
                    let demand = format_args!("match `{}`", pattern.source);
                    self.findings.must(Cause::Pattern, at, demand, value);
                }
                Err(error) => self.unsupported(at, format!("its pattern cannot be used: {error}")),
            }
        }
        if let Some(format) = node.format_on(self.kubernetes)
            && !(format.accepts)(text)
        {
            let demand = format_args!("be {}", format.words);
            self.findings.must(Cause::Format, at, demand, value);
        }
    }

    fn check_extent(&mut self, size: usize, extent: Extent, noun: &str, at: Location<'_>) {
        let size = size as u64;
        let (words, limit) = match extent {
            (Some(min), _) if size < min => ("at least", min),
            (_, Some(max)) if size > max => ("at most", max),
            _ => return,
        };
        let mut message = format!("must have {words} {}", wording::count(limit, noun));
        if self.findings.show_values {
            message += &format!(", but has {size}");
        }
        self.findings.error(Cause::Bounds, at, message);
    }

    fn check_enum(&mut self, value: &Value, choices: &[Value], at: Location<'_>) {
        if at.holds_unresolved() {
            self.in_doubt = true;
            return;
        }
        if choices
            .iter()
            .any(|choice| numbers::is_choice(value, choice))
        {
            return;
        }
        let listed = choices.iter().filter(|choice| !choice.is_null());
        let listed = short_list(listed.map(Value::to_string));
        let one_of = if choices.len() > 1 { "one of " } else { "" };
        let demand = format_args!("be {one_of}{listed}");
        let show_values = self.findings.show_values;
        let finding = self.findings.must(Cause::Enum, at, demand, value);
        if show_values && let Some(written) = value.as_str() {
            finding.help = wording::did_you_mean(written, choices.iter().filter_map(Value::as_str));
        }
    }

    fn visit_items(&mut self, items: &[Value], old: Option<&Value>, node: &Node, at: Location<'_>) {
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
        at: Location<'_>,
    ) {
        self.check_extent(fields.len(), node.field_count, "field", at);
        for (name, value) in fields {
            if let Some(child) = node.field(name) {
                let is_type_meta = at.is_root() && matches!(name.as_str(), "apiVersion" | "kind");
                let old = match old {
                    Some(old) if !is_type_meta => old.get(name),
                    _ => None,
                };
                self.visit(value, old, child, at.key(name));
            } else if node.allows_others == Some(false) {
                let known = node.field_names();
                self.findings.unknown_field(at.key(name), name, known);
            }
        }
        for name in &node.required {
            if !fields.contains_key(name) {
                self.findings.missing(at.key(name));
            }
        }
    }

    /// The server forgives nothing inside an alternative, so none is given the old value.
    fn check_alternatives(&mut self, value: &Value, alternatives: &Alternatives, at: Location<'_>) {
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
                let message = if let Some(fields) = required_fields(forbidden) {
                    format!("must not have {fields}")
                } else if !forbidden.enum_values.is_empty() && self.findings.show_values {
                    format!("must not be {}", wording::quote(value))
                } else {
                    "matches what the schema forbids with `not`".to_owned()
                };
                self.findings.error(Cause::Alternatives, at, message);
            }
            Trial::InDoubt => self.in_doubt = true,
            Trial::Fails(_) => {}
        }
    }

    /// Checks `anyOf`, or with `only_one` checks `oneOf`.
    fn check_choice(&mut self, value: &Value, nodes: &[Node], only_one: bool, at: Location<'_>) {
        let (mut matched, mut in_doubt, mut failures) = (0, false, Vec::new());
        for node in nodes {
            match self.try_node(value, node, at) {
                Trial::Matches if !only_one => return,
                Trial::Matches => matched += 1,
                Trial::InDoubt => in_doubt = true,
                Trial::Fails(finding) => failures.push(finding),
            }
        }
        if matched == 1 || (matched == 0 && (in_doubt || nodes.is_empty())) {
            self.in_doubt |= in_doubt;
            return;
        }

        let how_many = if only_one { "exactly" } else { "at least" };
        let actual = match matched {
            0 => "none".to_owned(),
            count => count.to_string(),
        };
        let fields: Option<Vec<_>> = nodes.iter().map(required_fields).collect();
        if let Some(fields) = fields.map(short_list) {
            let message = format!("must have {how_many} one of {fields}, but has {actual}");
            self.findings.error(Cause::Alternatives, at, message);
            return;
        }
        let count = nodes.len();
        let message = format!(
            "must match {how_many} one of the schema's {count} alternatives, but matches {actual}"
        );
        let has_room = !self.findings.is_full();
        let finding = self.findings.error(Cause::Alternatives, at, message);
        if matched == 0 && has_room {
            finding.set_help(explain_failures(&failures, &at.into()));
        }
    }

    fn try_node(&mut self, value: &Value, node: &Node, at: Location<'_>) -> Trial {
        let mut findings = self.findings.scratch();
        let mut trial = Checker::new(self.kubernetes, &mut findings);
        // Most failures here are never shown, so they do not pay for the path above.
        trial.visit(value, None, node, at.rerooted());
        let in_doubt = trial.in_doubt;
        if let Some(failure) = findings.errors().iter().min() {
            Trial::Fails(failure.clone())
        } else if self.findings.take_unchecked(findings, at) || in_doubt {
            Trial::InDoubt
        } else {
            Trial::Matches
        }
    }
}

fn explain_failures(failures: &[Finding], at: &FieldPath) -> String {
    let reasons = failures.iter().zip(1..).map(|(failure, number)| {
        let path = at.join_all(failure.path());
        let space = if path.is_empty() { "" } else { " " };
        format!("({number}) {path}{space}{}", failure.message())
    });
    format!("why each fails: {}", short_list(reasons))
}

/// The fields that an alternative requires, if that is all that it does to a mapping.
fn required_fields(node: &Node) -> Option<String> {
    if node.required.is_empty() || !node.properties.is_empty() || node.alternatives.is_some() {
        return None;
    }
    Some(format!("`{}`", node.required.join("` with `")))
}
