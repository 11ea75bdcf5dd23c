//! The CEL rules of `x-kubernetes-validations`.

use std::cell::OnceCell;
use std::collections::HashSet;

use crdsmith_cel::{self as cel, Binding, Budget, ErrorKind, Program, Recall};
use crdsmith_schema_model::FieldPath;
use serde_json::Value;

use super::node::CompiledRule;
use super::previous::{OldItems, is_unchanged};
use super::{Cause, Findings, Location, Node, field_path, wording};

/// Past this the server falls back from `messageExpression` to `message`.
const LONGEST_MESSAGE: usize = 5 << 10;

/// The server runs no rule on an object whose structure is wrong. They run here all the same, so
/// that one run finds every error; but a rule that cannot be evaluated, or stands on a value
/// already reported, then adds nothing.
pub(super) fn check(
    value: &Value,
    old: Option<&Value>,
    node: &Node,
    root: Location<'_>,
    budget: &mut Budget,
    findings: &mut Findings,
) {
    if !node.holds_rules {
        return;
    }
    let mut runner = Runner {
        broken: structural_errors(findings),
        findings,
        budget: Some(budget),
        withheld: HashSet::new(),
        withheld_rules: 0,
    };
    runner.visit(value, old, node, None, root);
    if runner.withheld_rules > 0 {
        let rules = wording::count(runner.withheld_rules, "CEL rule");
        let message = format!("its schema lacks {rules} that would apply");
        let finding = findings.unchecked(Cause::WithheldRules, root, message);
        finding.set_help("load the kind's own CRD, which has them");
    }
}

/// Whether the node's own rules have nothing to say against creating this value.
pub(super) fn all_hold(value: &Value, node: &Node, budget: &mut Budget) -> bool {
    let subject = Subject {
        value,
        old: None,
        node,
        change: None,
        at: Location::ROOT,
    };
    node.rules.iter().all(|rule| {
        let program = rule.program.get();
        program.is_ok_and(|program| subject.meets(rule, program, budget) == Ok(true))
    })
}

fn structural_errors(findings: &Findings) -> HashSet<FieldPath> {
    use Cause::{Enum, Format, Required, Size, Type, UnknownField};

    let errors = findings.errors().iter();
    errors
        .filter(|error| {
            matches!(
                error.cause,
                UnknownField | Required | Type | Enum | Format | Size
            )
        })
        .map(|error| error.path.clone())
        .collect()
}

struct Runner<'a> {
    findings: &'a mut Findings,
    /// The paths of the errors that would stop the server from running rules.
    broken: HashSet<FieldPath>,
    /// `None` once it is spent.
    budget: Option<&'a mut Budget>,
    /// The nodes whose withheld rules are counted in `withheld_rules`.
    withheld: HashSet<*const Node>,
    withheld_rules: u64,
}

/// A value and the one that it replaces.
struct Change<'a> {
    new: &'a Value,
    old: &'a Value,
    node: &'a Node,
    unchanged: OnceCell<bool>,
}

impl Change<'_> {
    fn is_unchanged(&self) -> bool {
        let compare = || is_unchanged(self.new, self.old, self.node);
        *self.unchanged.get_or_init(compare)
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
    at: Location<'a>,
}

/// Says whether an unresolved reference with this node matters.
type Matters = fn(Option<&Node>) -> bool;

impl<'a> Subject<'a> {
    fn bindings(self, rule: &CompiledRule) -> impl Fn(&str) -> Option<Binding<'a>> {
        let mut old = self.old.map(|old| Binding::typed(old, self.node));
        if rule.written.optional_old_self {
            old = Some(Binding::optional(old));
        }
        move |name| match name {
            "self" => Some(Binding::typed(self.value, self.node)),
            _ => old,
        }
    }

    /// A rule about a change does not apply where there is no old value.
    fn meets(
        self,
        rule: &CompiledRule,
        program: &Program,
        budget: &mut Budget,
    ) -> Result<bool, cel::Error> {
        if self.old.is_none() && !rule.written.optional_old_self && program.uses("oldSelf") {
            return Ok(true);
        }
        program.holds(self.bindings(rule), budget)
    }

    /// Whether the program may read an unresolved reference that matters.
    fn reads_unresolved(&self, program: &Program, matters: Matters) -> bool {
        self.at.holds_unresolved()
            && program.references().iter().any(|used| {
                used.variable == "self"
                    && finds_unresolved(self.value, Some(self.node), &used.path, self.at, matters)
            })
    }
}

/// Whether there is such a reference on the way of `path`, or anywhere below its end.
fn finds_unresolved(
    value: &Value,
    node: Option<&Node>,
    path: &[cel::Step],
    at: Location<'_>,
    matters: Matters,
) -> bool {
    if !at.holds_unresolved() {
        return false;
    }
    if at.is_unresolved() {
        return matters(node);
    }
    let (step, rest) = (path.first(), path.get(1..).unwrap_or_default());
    match value {
        Value::Object(fields) => fields.iter().any(|(name, value)| {
            let is_passed = matches!(step, Some(cel::Step::Field(wanted)) if wanted != name);
            let node = node.and_then(|node| node.field(name));
            !is_passed && finds_unresolved(value, node, rest, at.key(name), matters)
        }),
        Value::Array(items) => items.iter().enumerate().any(|(index, item)| {
            let is_passed = matches!(step, Some(cel::Step::Index(wanted)) if *wanted != index);
            let node = node.and_then(|node| node.items.as_deref());
            !is_passed && finds_unresolved(item, node, rest, at.index(index), matters)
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
        at: Location<'_>,
    ) {
        if !node.holds_rules || value.is_null() || at.is_unresolved() {
            return;
        }
        let own = old.map(|old| Change {
            new: value,
            old,
            node,
            unchanged: OnceCell::new(),
        });
        // A whole object never counts as unchanged.
        let change = if at.is_root() {
            None
        } else {
            own.as_ref().or(around)
        };
        if node.withheld_rules > 0 && self.withheld.insert(node) {
            self.withheld_rules = self.withheld_rules.saturating_add(node.withheld_rules);
        }
        let subject = Subject {
            value,
            old: old.filter(|old| !old.is_null()),
            node,
            change,
            at,
        };
        if !node.rules.is_empty() {
            self.run_all(subject);
        }
        match (value, node.items.as_deref()) {
            (Value::Object(fields), _) => {
                for (name, value) in fields {
                    if let Some(node) = node.field(name) {
                        let old = old.and_then(|old| old.get(name));
                        self.visit(value, old, node, change, at.key(name));
                    }
                }
            }
            (Value::Array(items), Some(item_node)) if item_node.holds_rules => {
                let old_items = OldItems::new(node, old);
                for (index, item) in items.iter().enumerate() {
                    let old = old_items.replaced_by(item);
                    self.visit(item, old, item_node, change, at.index(index));
                }
            }
            _ => {}
        }
    }

    /// Runs the node's own rules, unless they are known to hold for such a value.
    fn run_all(&mut self, subject: Subject<'_>) {
        let mut pending = None;
        if let (Some(memos), Some(budget)) = (subject.node.memos(), &mut self.budget)
            && (subject.old.is_none() || !memos.reads_old)
        {
            match memos.admitted.recall(subject.value, budget) {
                Recall::Holds => return,
                Recall::Unknown(unknown) => pending = Some(unknown),
            }
        }
        let mut all_hold = true;
        for rule in &subject.node.rules {
            all_hold &= self.run(rule, subject);
        }
        if all_hold && let (Some(pending), Some(budget)) = (pending, &self.budget) {
            pending.remember(budget);
        }
    }

    /// Tells whether the rule holds.
    fn run(&mut self, rule: &CompiledRule, subject: Subject<'_>) -> bool {
        let Some(budget) = &mut self.budget else {
            return false;
        };
        let program = match rule.program.get() {
            Ok(program) => program,
            Err(error) => {
                let cause = match error.kind() {
                    ErrorKind::UnknownFunction => Cause::UnknownFunction,
                    _ => Cause::UnsupportedSchema,
                };
                let message = format!("a rule cannot be run: {error}");
                self.findings.unchecked(cause, subject.at, message).help = Some(rule_text(rule));
                return false;
            }
        };
        match subject.meets(rule, program, budget) {
            Ok(true) => return true,
            Ok(false) => self.report_failure(rule, program, subject),
            Err(error) => {
                let is_spent = error.kind() == ErrorKind::Budget;
                if is_spent {
                    self.budget = None;
                }
                if self.broken.is_empty()
                    && (is_spent || !subject.reads_unresolved(program, |_| true))
                {
                    let message = format!("a rule could not be evaluated: {error}");
                    let finding = self.findings.error(Cause::Rule, subject.at, message);
                    finding.set_help(rule_text(rule));
                }
            }
        }
        false
    }

    fn report_failure(&mut self, rule: &CompiledRule, program: &Program, subject: Subject<'_>) {
        let mut path = self.findings.path_of(subject.at);
        // Reading a reference is an error where the schema gives its type. Elsewhere its stand-in
        // may have decided.
        if self.broken.contains(&path)
            || subject.reads_unresolved(program, |node| node.is_none_or(Node::is_dynamic))
        {
            return;
        }
        if let Some(inner) = rule
            .written
            .field_path
            .as_deref()
            .and_then(field_path::parse)
        {
            path = path.join_all(&FieldPath::from_iter(inner));
        }
        let written = rule.written.message.as_deref().unwrap_or_default().trim();
        let message = match self.computed_message(rule, subject) {
            Some(computed) => computed,
            None if written.is_empty() => format!("failed rule: {}", one_line(rule)),
            None => written.to_owned(),
        };
        let errors_before = self.findings.errors().len();
        self.findings.error(Cause::Rule, path, message);
        if !program.uses("oldSelf") && subject.change.is_some_and(Change::is_unchanged) {
            self.findings.forgive(errors_before);
        }
    }

    /// The result of the rule's `messageExpression`, if it may be shown and the server would use
    /// it.
    fn computed_message(&mut self, rule: &CompiledRule, subject: Subject<'_>) -> Option<String> {
        if !self.findings.show_values {
            return None;
        }
        let program = rule.message.as_ref()?.get().ok()?;
        let budget = self.budget.as_mut()?;
        let computed = program.evaluate(subject.bindings(rule), budget).ok()?;
        let message = computed.as_str()?.trim();
        let is_usable = (1..=LONGEST_MESSAGE).contains(&message.len()) && !message.contains('\n');
        (is_usable && !subject.reads_unresolved(program, |_| true)).then(|| message.to_owned())
    }
}

fn one_line(rule: &CompiledRule) -> String {
    let lines = rule.written.rule.lines().map(str::trim);
    let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
    lines.join(" ")
}

fn rule_text(rule: &CompiledRule) -> String {
    match &rule.written.message {
        Some(message) => format!("the rule says: {}", message.trim()),
        None => format!("the rule is `{}`", one_line(rule)),
    }
}
