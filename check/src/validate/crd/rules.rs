//! The entries of `x-kubernetes-validations`.

use std::collections::{HashMap, HashSet};

use crdsmith_cel::{self as cel, Admitted, Environment, ErrorKind, escape_property};
use crdsmith_schema_model::KubernetesVersion;
use crdsmith_schema_model::json::{items, text};
use serde_json::Value;

use super::cost::{Costs, Runs};
use super::definition::Definition;
use super::demands::{field_at, leave_unchecked, one_of, refuse, report_cel};
use super::rule_type::{REQUEST_BYTES, RuleType, limit};
use super::walk::{self, LIST_TYPE, Link, RULES, has};
use crate::validate::{Cause, Findings, Location};

#[rustfmt::skip]
const REASONS: [&str; 4] = ["FieldValueInvalid", "FieldValueForbidden", "FieldValueRequired", "FieldValueDuplicate"];

pub(super) fn check(new: &Definition<'_>, old: Option<&Definition<'_>>, findings: &mut Findings) {
    let (mut stored, mut old_schemas) = (HashSet::new(), HashMap::new());
    if let Some(old) = old {
        old.for_each_schema(|version, root, at| {
            old_schemas.insert(text(&version.written["name"]), root);
            walk::each_schema(root, at, &mut |schema, _| {
                for entry in items(&schema[RULES]) {
                    stored
                        .extend(["rule", "messageExpression"].map(|key| (key, text(&entry[key]))));
                }
            });
        });
    }
    new.for_each_schema(|version, root, at| {
        let is_unchanged = old_schemas.get(text(&version.written["name"])) == Some(&root);
        let mut checker = Checker {
            kubernetes: new.kubernetes,
            stored: &stored,
            costs: Costs::new(is_unchanged),
            unbounded: Vec::new(),
            findings,
        };
        checker.visit(root, Context::ROOT, at);
        checker.costs.settle(findings);
    });
}

struct Checker<'a> {
    kubernetes: KubernetesVersion,
    /// The expressions of the stored CRD, each with its key.
    stored: &'a HashSet<(&'a str, &'a str)>,
    costs: Costs,
    /// As in [`Runs`].
    unbounded: Vec<(&'a str, &'static str)>,
    findings: &'a mut Findings,
}

/// What the schemas around a value tell about it.
#[derive(Clone, Copy)]
struct Context<'a, 't> {
    /// That of the nearest field, or `None` at the root.
    name: Option<&'a str>,
    self_type: SelfType<'t>,
    /// The product of the limits of the lists and maps around it.
    count: u64,
    /// Whether an update can tell which old value it replaces.
    has_old_value: bool,
}

/// The outermost value that has rules decides the types of all inside it.
#[derive(Clone, Copy)]
enum SelfType<'t> {
    Undecided,
    Known(&'t RuleType),
    Unreadable,
}

impl<'t> From<Option<&'t RuleType>> for SelfType<'t> {
    fn from(of_type: Option<&'t RuleType>) -> Self {
        of_type.map_or(Self::Unreadable, Self::Known)
    }
}

impl Context<'_, '_> {
    const ROOT: Self = Self {
        name: None,
        self_type: SelfType::Undecided,
        count: 1,
        has_old_value: true,
    };
}

impl<'a> Checker<'a> {
    fn visit(&mut self, schema: &'a Value, outer: Context<'a, '_>, at: Location<'_>) {
        let (entries, own_type) = (items(&schema[RULES]), self.own_type(schema, outer));
        let mut context = outer;
        if let Some(own_type) = &own_type {
            context.self_type = own_type.as_ref().into();
        }
        let rules = at.key(RULES);
        if let SelfType::Known(self_type) = context.self_type {
            for (index, entry) in entries.iter().enumerate() {
                self.check_fields(entry, schema, rules.index(index));
                self.check_expressions(entry, self_type, context, rules.index(index));
            }
        } else if !entries.is_empty() {
            let help = "give a `type` to it, to its items or values, and to the fields around it";
            refuse(
                self.findings,
                rules,
                "cannot be on a value that CEL cannot read",
            )
            .set_help(help);
        }

        let known = self.unbounded.len();
        if let Some(keyword) = count_keyword(schema) {
            match limit(schema, keyword) {
                Some(count) => context.count = context.count.saturating_mul(count),
                None => self
                    .unbounded
                    .push((context.name.unwrap_or_default(), keyword)),
            }
        }
        walk::each_child(schema, at, |link, child, at| {
            let mut inner = context;
            if let SelfType::Known(self_type) = context.self_type {
                inner.self_type = self_type.child(link).into();
            }
            if let Link::Property(name) = link {
                inner.name = Some(name);
                if escape_property(name).is_none() {
                    inner.self_type = SelfType::Undecided;
                }
            }
            inner.name = inner.name.or(Some(""));
            inner.has_old_value &= link != Link::Items || schema[LIST_TYPE] == "map";
            self.visit(child, inner, at);
        });
        self.unbounded.truncate(known);
    }

    /// The type of a value that is the outermost with rules.
    fn own_type(&self, schema: &Value, context: Context<'_, '_>) -> Option<Option<RuleType>> {
        let decides =
            matches!(context.self_type, SelfType::Undecided) && !items(&schema[RULES]).is_empty();
        decides.then(|| RuleType::of(schema, context.name.is_none(), self.kubernetes))
    }

    fn check_fields(&mut self, entry: &Value, schema: &Value, at: Location<'_>) {
        let is_one_line = |key| !text(&entry[key]).trim().contains(['\n', '\r']);
        for key in ["message", "messageExpression"] {
            if has(entry, key) && text(&entry[key]).trim().is_empty() {
                refuse(self.findings, at.key(key), "cannot be blank");
            }
        }
        if !is_one_line("message") {
            refuse(self.findings, at.key("message"), "must be one line");
        }
        if !is_one_line("rule") && !has(entry, "message") {
            refuse(
                self.findings,
                at.key("message"),
                "is required for a rule of several lines",
            );
        }
        if let Some(reason) = entry.get("reason") {
            one_of(reason, &REASONS, at.key("reason"), self.findings);
        }
        if let Some(path) = entry["fieldPath"].as_str() {
            if path.contains(['\n', '\r']) {
                refuse(self.findings, at.key("fieldPath"), "must be one line");
            } else {
                field_at(schema, path, at.key("fieldPath"), self.findings);
            }
        }
    }

    fn check_expressions(
        &mut self,
        entry: &Value,
        self_type: &RuleType,
        context: Context<'_, '_>,
        at: Location<'_>,
    ) {
        if text(&entry["rule"]).trim().is_empty() {
            self.findings.missing(at.key("rule"));
        }
        if let Some(message) = self.admit(
            entry,
            "messageExpression",
            self_type,
            &cel::Type::String,
            at,
        ) {
            self.costs.add(
                &message,
                Runs::ONCE,
                at.key("messageExpression"),
                self.findings,
            );
        }
        let Some(rule) = self.admit(entry, "rule", self_type, &cel::Type::Bool, at) else {
            return;
        };
        let mut runs = Runs {
            count: context.count,
            unbounded: &self.unbounded,
        };
        if !runs.unbounded.is_empty() {
            runs.count = REQUEST_BYTES / (self_type.least_bytes + 1);
        }
        self.costs.add(&rule, runs, at.key("rule"), self.findings);

        let is_transition = rule.variables.iter().any(|name| name == "oldSelf");
        if is_transition && !context.has_old_value {
            let message = "cannot use `oldSelf` inside a list whose items have no keys";
            let help = format!("set `{LIST_TYPE}: map` on the list, or move the rule to the list");
            refuse(self.findings, at.key("rule"), message).set_help(help);
        } else if !is_transition && has(entry, "optionalOldSelf") {
            refuse(
                self.findings,
                at.key("optionalOldSelf"),
                "needs a rule that uses `oldSelf`",
            );
        }
    }

    fn admit(
        &mut self,
        entry: &Value,
        key: &str,
        self_type: &RuleType,
        result: &cel::Type<'_>,
        at: Location<'_>,
    ) -> Option<Admitted> {
        let source = entry[key]
            .as_str()
            .filter(|source| !source.trim().is_empty())?;
        let is_optional = entry["optionalOldSelf"] == true;
        let mut environment = Environment::of_rule(self.kubernetes.minor(), self_type, is_optional);
        let is_stored = self.stored.contains(&(key, source));
        if is_stored {
            environment = environment.stored();
        }
        let errors = match environment.admit(source, result) {
            Ok(admitted) => return Some(admitted),
            Err(errors) => errors,
        };
        for error in errors {
            // A stored expression may call what the next release will be the first to offer.
            let is_newer = is_stored
                && self.kubernetes == KubernetesVersion::default()
                && error.kind() == ErrorKind::UnknownFunction;
            if is_newer {
                leave_unchecked(&error, Cause::UnknownFunction, at.key(key), self.findings);
            } else {
                report_cel(&error, at.key(key), self.findings);
            }
        }
        None
    }
}

/// The keyword that limits how many values a list or a map holds.
fn count_keyword(schema: &Value) -> Option<&'static str> {
    match text(&schema["type"]) {
        "array" => Some("maxItems"),
        "object" if has(schema, "additionalProperties") => Some("maxProperties"),
        _ => None,
    }
}
