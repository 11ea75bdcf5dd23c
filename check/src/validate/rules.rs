//! The CEL rules of `x-kubernetes-validations`.

use std::cell::OnceCell;
use std::collections::HashSet;

use crdsmith_cel::{self as cel, Binding, Budget, ErrorKind, Program};
use crdsmith_schema::{FieldPath, Step};
use serde_json::Value;

use super::findings::Findings;
use super::node::{CompiledRule, Node};
use super::place::Place;
use super::previous::{OldItems, is_unchanged};
use super::report::Cause;
use super::wording;

/// Past this the server falls back from `messageExpression` to `message`.
const LONGEST_MESSAGE: usize = 5 << 10;

/// The server runs no rule on an object whose structure is wrong. They run here all the same, so that one run finds
/// every error; but a rule that cannot be evaluated, or stands on a value already reported, then adds nothing.
pub(super) fn check(
    value: &Value,
    old: Option<&Value>,
    node: &Node,
    root: Place<'_>,
    findings: &mut Findings,
) {
    if !node.holds_rules {
        return;
    }
    let structural = findings.errors().iter().filter(|error| {
        matches!(
            error.cause(),
            Cause::UnknownField
                | Cause::Required
                | Cause::Type
                | Cause::Enum
                | Cause::Format
                | Cause::Size
        )
    });
    let broken = structural.map(|error| error.path().clone()).collect();
    let mut runner = Runner {
        findings,
        broken,
        budget: Some(Budget::default()),
        withheld: HashSet::new(),
        lacking: 0,
    };
    runner.visit(value, old, node, None, root);
    if runner.lacking > 0 {
        let message = format!(
            "its schema lacks {} that would apply",
            wording::count(runner.lacking, "CEL rule")
        );
        findings
            .unchecked(Cause::WithheldRules, root, message)
            .help("load the kind's own CRD, which has them");
    }
}

struct Runner<'a> {
    findings: &'a mut Findings,
    broken: HashSet<FieldPath>,
    /// `None` once it is spent.
    budget: Option<Budget>,
    /// The nodes whose withheld rules are counted in `lacking`.
    withheld: HashSet<*const Node>,
    lacking: u64,
}

/// A value and the one that it replaces.
struct Change<'a> {
    new: &'a Value,
    old: &'a Value,
    node: &'a Node,
    unchanged: OnceCell<bool>,
}

impl Change<'_> {
    fn is_none(&self) -> bool {
        *self
            .unchanged
            .get_or_init(|| is_unchanged(self.new, self.old, self.node))
    }
}

/// What a rule is run on.
#[derive(Clone, Copy)]
struct Subject<'a> {
    value: &'a Value,
    old: Option<&'a Value>,
    node: &'a Node,
    /// The change of this value, or else of the nearest one around it that can be paired.
    change: Option<&'a Change<'a>>,
    at: Place<'a>,
}

impl<'a> Subject<'a> {
    fn bindings(self, rule: &CompiledRule) -> impl Fn(&str) -> Option<Binding<'a>> {
        let old = self.old.map(|old| Binding::typed(old, self.node));
        let old = if rule.written.optional_old_self {
            Some(Binding::optional(old))
        } else {
            old
        };
        move |name| {
            if name == "self" {
                Some(Binding::typed(self.value, self.node))
            } else {
                old
            }
        }
    }

    /// Whether the program may read a reference for which `counts` holds.
    fn reads_hole(&self, program: &Program, counts: fn(Option<&Node>) -> bool) -> bool {
        let mut uses = self
            .at
            .holds_hole()
            .then(|| program.references())
            .into_iter()
            .flatten();
        uses.any(|used| {
            used.variable == "self"
                && finds_hole(self.value, Some(self.node), &used.path, self.at, counts)
        })
    }
}

/// Whether there is such a reference on the way of `path`, or anywhere below its end.
fn finds_hole(
    value: &Value,
    node: Option<&Node>,
    path: &[cel::Step],
    at: Place<'_>,
    counts: fn(Option<&Node>) -> bool,
) -> bool {
    let (step, rest) = path
        .split_first()
        .map_or((None, path), |(step, rest)| (Some(step), rest));
    match value {
        _ if !at.holds_hole() => false,
        _ if at.is_hole() => counts(node),
        Value::Object(fields) => fields.iter().any(|(name, value)| {
            !matches!(step, Some(cel::Step::Field(wanted)) if wanted != name)
                && finds_hole(
                    value,
                    node.and_then(|node| node.field(name)),
                    rest,
                    at.key(name),
                    counts,
                )
        }),
        Value::Array(items) => items.iter().enumerate().any(|(index, item)| {
            !matches!(step, Some(cel::Step::Index(wanted)) if *wanted != index)
                && finds_hole(
                    item,
                    node.and_then(|node| node.items.as_deref()),
                    rest,
                    at.index(index),
                    counts,
                )
        }),
        _ => false,
    }
}

impl Runner<'_> {
    fn visit(
        &mut self,
        value: &Value,
        old: Option<&Value>,
        node: &Node,
        around: Option<&Change<'_>>,
        at: Place<'_>,
    ) {
        if !node.holds_rules || value.is_null() || at.is_hole() {
            return;
        }
        let own = old.map(|old| Change {
            new: value,
            old,
            node,
            unchanged: OnceCell::new(),
        });
        let change = own.as_ref().or(around).filter(|_| !at.is_root());
        if node.withheld_rules > 0 && self.withheld.insert(node) {
            self.lacking = self.lacking.saturating_add(node.withheld_rules);
        }
        for rule in &node.rules {
            self.run(
                rule,
                Subject {
                    value,
                    old: old.filter(|old| !old.is_null()),
                    node,
                    change,
                    at,
                },
            );
        }
        match (value, node.items.as_deref()) {
            (Value::Object(fields), _) => {
                for (name, value) in fields {
                    if let Some(node) = node.field(name) {
                        self.visit(
                            value,
                            old.and_then(|old| old.get(name)),
                            node,
                            change,
                            at.key(name),
                        );
                    }
                }
            }
            (Value::Array(items), Some(item_node)) if item_node.holds_rules => {
                let old = OldItems::new(node, old);
                for (index, item) in items.iter().enumerate() {
                    self.visit(
                        item,
                        old.replaced_by(item),
                        item_node,
                        change,
                        at.index(index),
                    );
                }
            }
            _ => {}
        }
    }

    fn run(&mut self, rule: &CompiledRule, subject: Subject<'_>) {
        let Some(budget) = &mut self.budget else {
            return;
        };
        let program = match rule.program.get() {
            Ok(program) => program,
            Err(error) => {
                let cause = match error.kind() {
                    ErrorKind::UnknownFunction => Cause::UnknownFunction,
                    _ => Cause::UnsupportedSchema,
                };
                let message = format!("a rule cannot be run: {error}");
                return self
                    .findings
                    .unchecked(cause, subject.at, message)
                    .help(rule_text(rule));
            }
        };
        if subject.old.is_none() && !rule.written.optional_old_self && program.uses("oldSelf") {
            return;
        }
        match program.holds(subject.bindings(rule), budget) {
            Ok(true) => {}
            Ok(false) => self.report_failure(rule, program, subject),
            Err(error) => {
                let is_spent = error.kind() == ErrorKind::Budget;
                if is_spent {
                    self.budget = None;
                }
                if self.broken.is_empty() && (is_spent || !subject.reads_hole(program, |_| true)) {
                    let message = format!("a rule could not be evaluated: {error}");
                    self.findings
                        .error(Cause::Rule, subject.at, message)
                        .help(rule_text(rule));
                }
            }
        }
    }

    fn report_failure(&mut self, rule: &CompiledRule, program: &Program, subject: Subject<'_>) {
        let at = if self.findings.is_full() {
            FieldPath::default()
        } else {
            FieldPath::from(subject.at)
        };
        // Reading a reference is an error where the schema gives its type. Elsewhere its stand-in may have decided.
        if self.broken.contains(&at)
            || subject.reads_hole(program, |node| node.is_none_or(Node::is_dynamic))
        {
            return;
        }
        let inner = rule
            .written
            .field_path
            .as_deref()
            .and_then(parse_field_path)
            .unwrap_or_default();
        let path: FieldPath = at.steps().iter().cloned().chain(inner).collect();
        let written = rule
            .written
            .message
            .as_deref()
            .map(str::trim)
            .filter(|message| !message.is_empty());
        let message = self
            .computed_message(rule, subject)
            .or(written.map(str::to_owned));
        let errors_before = self.findings.errors().len();
        self.findings.error(
            Cause::Rule,
            path,
            message.unwrap_or_else(|| format!("failed rule: {}", one_line(rule))),
        );
        if !program.uses("oldSelf") && subject.change.is_some_and(Change::is_none) {
            self.findings.forgive(errors_before);
        }
    }

    fn computed_message(&mut self, rule: &CompiledRule, subject: Subject<'_>) -> Option<String> {
        let program = rule
            .message
            .as_ref()
            .filter(|_| self.findings.show_values)?
            .get()
            .ok()?;
        let computed = program
            .evaluate(subject.bindings(rule), self.budget.as_mut()?)
            .ok()?;
        let message = computed.as_str()?.trim();
        let is_usable = (1..=LONGEST_MESSAGE).contains(&message.len()) && !message.contains('\n');
        (is_usable && !subject.reads_hole(program, |_| true)).then(|| message.to_owned())
    }
}

fn one_line(rule: &CompiledRule) -> String {
    rule.written
        .rule
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

fn rule_text(rule: &CompiledRule) -> String {
    match &rule.written.message {
        Some(message) => format!("the rule says: {}", message.trim()),
        None => format!("the rule is `{}`", one_line(rule)),
    }
}

/// Reads a rule's `fieldPath`, such as `.limits['example.com/gpu']`.
fn parse_field_path(mut rest: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    while !rest.is_empty() {
        let name;
        (name, rest) = match rest.strip_prefix("['") {
            Some(quoted) => quoted.split_once("']")?,
            None => {
                let plain = rest.strip_prefix('.')?;
                plain.split_at(plain.find(['.', '[']).unwrap_or(plain.len()))
            }
        };
        steps.push(Step::Key(name.replace("\\'", "'").replace("\\\\", "\\")));
    }
    Some(steps)
}
