//! Finds in one pass, and without copying it, that a new custom resource has nothing to report.
//!
//! The steps in `custom` change a copy of the object, and then walk it once for each check. Most
//! objects lack only their defaults, so this reads the object as it is written, and a missing field
//! as its default. It copies only a value that has to be seen complete. It words no finding: at the
//! first doubt it gives up with `None`, and those steps run.

use crdsmith_cel::{Budget, Recall};
use crdsmith_schema_model::{KubernetesVersion, ListType, Type};
use serde_json::{Map, Value};

use super::admit::{self, RESOURCE_FIELDS};
use super::metadata::{self, NameRule, OBJECT_META};
use super::node::Extent;
use super::validator::Request;
use super::wording::Wanted;
use super::{Findings, Location, Node, constraints, custom, decode, lists, numbers, rules};

const INSIDE: Location<'static> = Location::SOMEWHERE;

pub(super) fn has_no_findings(request: Request<'_>, node: &Node) -> bool {
    let mut shortcut = Shortcut {
        kubernetes: request.kubernetes,
        findings: Findings::new(false),
        budget: Budget::default(),
        defaulted: 0,
    };
    // The order of the rules matters only if the budget comes near its end.
    applies(request, node) && shortcut.root(request, node).is_some() && shortcut.budget.is_ample()
}

/// Whether nothing looks at the root or its metadata, which the server changes in further ways.
fn applies(request: Request<'_>, root: &Node) -> bool {
    let is_bare = |node: &Node| {
        is_ordinary(node, Type::Object)
            && node.rules.is_empty()
            && node.withheld_rules == 0
            && node.map_values.is_none()
            && node.field_count == (None, None)
    };
    let is_empty = |node: &Node| node.properties.is_empty() && node.required.is_empty();
    request.old.is_none()
        && !request.root.holds_unresolved()
        && request.version.scale.is_none()
        && is_bare(root)
        && !root.required.iter().any(|name| name == "status")
        && root
            .declared("metadata")
            .is_none_or(|node| is_bare(node) && is_empty(node) && !node.is_resource)
}

/// Whether a list or a mapping of this type can be judged by its parts.
fn is_ordinary(node: &Node, actual: Type) -> bool {
    (node.wanted == Some(Wanted::Type(actual)) || (node.wanted.is_none() && !node.has_format()))
        && node.unsupported.is_none()
        && node.alternatives.is_none()
        && node.enum_values.is_empty()
        && node.allows_others.is_none()
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

fn is_within(size: usize, (min, max): Extent) -> bool {
    (min.unwrap_or(0)..=max.unwrap_or(u64::MAX)).contains(&(size as u64))
}

fn is_scalar(value: &Value) -> bool {
    !value.is_array() && !value.is_object()
}

struct Shortcut {
    kubernetes: KubernetesVersion,
    /// For the checks that are shared with the steps.
    findings: Findings,
    budget: Budget,
    /// How many values the defaults have added.
    defaulted: usize,
}

impl Shortcut {
    fn root(&mut self, request: Request<'_>, node: &Node) -> Option<()> {
        let fields = request.object.as_object()?;
        decode::check(
            fields.get("metadata")?,
            &OBJECT_META,
            INSIDE,
            &mut self.findings,
        );
        metadata::check_root(request, NameRule::Subdomain, &mut self.findings);
        require(self.findings.is_empty())?;
        for name in ["apiVersion", "kind"] {
            if let Some(node) = node.declared(name) {
                self.visit(fields.get(name)?, node, false)?;
            }
        }
        if !request.version.status_subresource {
            return self.fields(fields, node, false, |name| RESOURCE_FIELDS.contains(&name));
        }
        // The server admits the status, and then drops it.
        let status = node.declared("status");
        if let Some(written) = fields.get("status") {
            require(!written.is_null())?;
            self.completed(written, status?)?;
        } else if let Some(node) = status
            && let Some(default) = &node.default
        {
            require(admit::count_default(default, &mut self.defaulted))?;
            self.completed(default, node)?;
        }
        self.fields(fields, node, false, |name| {
            name == "status" || RESOURCE_FIELDS.contains(&name)
        })
    }

    /// With `is_complete` the value has its defaults already, so nothing in it is copied for them.
    fn visit(&mut self, value: &Value, node: &Node, is_complete: bool) -> Option<()> {
        if is_scalar(value) {
            return self.scalar(value, node);
        }
        if !can_go_by_parts(value, node) {
            return self.as_a_whole(value, node);
        }
        require(node.withheld_rules == 0)?;
        if !node.rules.is_empty()
            && let Recall::Unknown(pending) = node.memos()?.written.recall(value, &mut self.budget)
        {
            let copy = if is_complete {
                None
            } else {
                Some(self.completed(value, node)?)
            };
            let value = copy.as_ref().unwrap_or(value);
            require(rules::all_hold(value, node, &mut self.budget))?;
            pending.remember(&self.budget);
            return self.parts(value, node, true);
        }
        self.parts(value, node, is_complete)
    }

    fn scalar(&mut self, value: &Value, node: &Node) -> Option<()> {
        let stays_as_written = match value {
            Value::Null => node.nullable,
            Value::Number(number) => number.is_i64() || numbers::as_whole(number).is_none(),
            _ => true,
        };
        require(stays_as_written && node.withheld_rules == 0)?;
        constraints::check(
            value,
            None,
            node,
            self.kubernetes,
            INSIDE,
            &mut self.findings,
        );
        require(self.findings.is_empty())?;
        if !node.rules.is_empty()
            && !value.is_null()
            && let Recall::Unknown(pending) = node.memos()?.written.recall(value, &mut self.budget)
        {
            require(rules::all_hold(value, node, &mut self.budget))?;
            pending.remember(&self.budget);
        }
        Some(())
    }

    fn parts(&mut self, value: &Value, node: &Node, is_complete: bool) -> Option<()> {
        match value {
            Value::Object(fields) => self.fields(fields, node, is_complete, |_| false),
            _ => self.items(value.as_array()?, node, is_complete),
        }
    }

    fn items(&mut self, items: &[Value], list: &Node, is_complete: bool) -> Option<()> {
        let node = list.items.as_deref()?;
        require(is_within(items.len(), list.item_count))?;
        for item in items {
            self.visit(item, node, is_complete)?;
        }
        let default = |key: &str| node.declared(key)?.default.as_ref();
        let keys = &list.list_map_keys;
        let mut repeated = lists::duplicates(items, list.list_type, keys, default, INSIDE);
        require(repeated.next().is_none())
    }

    fn fields(
        &mut self,
        fields: &Map<String, Value>,
        node: &Node,
        is_complete: bool,
        is_set_aside: impl Fn(&str) -> bool,
    ) -> Option<()> {
        for (name, value) in fields {
            if is_set_aside(name) {
                continue;
            }
            match node.field(name) {
                Some(node) => self.visit(value, node, is_complete)?,
                None => require(node.preserves_unknown)?,
            }
        }
        let mut count = fields.len();
        for (name, property, default) in node.defaults() {
            if !is_complete && !is_set_aside(name) && !fields.contains_key(name) {
                count += 1;
                require(admit::count_default(default, &mut self.defaulted))?;
                self.visit(default, property, false)?;
            }
        }
        for name in &node.required {
            let has_default = || node.declared(name).is_some_and(|it| it.default.is_some());
            require(fields.contains_key(name) || has_default())?;
        }
        require(is_within(count, node.field_count))
    }

    /// Runs the server's steps on a copy of this value alone.
    fn as_a_whole(&mut self, value: &Value, node: &Node) -> Option<()> {
        let value = self.completed(value, node)?;
        let (findings, budget) = (&mut self.findings, &mut self.budget);
        custom::check_admitted(
            &value,
            None,
            node,
            self.kubernetes,
            INSIDE,
            budget,
            findings,
        );
        require(findings.is_empty())
    }

    fn completed(&mut self, value: &Value, node: &Node) -> Option<Value> {
        let mut copy = value.clone();
        let (defaulted, findings) = (&mut self.defaulted, &mut self.findings);
        require(admit::admit_part(
            &mut copy, node, INSIDE, defaulted, findings,
        ))?;
        self.findings.is_empty().then_some(copy)
    }
}

fn can_go_by_parts(value: &Value, node: &Node) -> bool {
    if node.holds_resources {
        return false;
    }
    let Value::Array(items) = value else {
        return is_ordinary(node, Type::Object);
    };
    let Some(item_node) = node.items.as_deref() else {
        return false;
    };
    // Defaults could make two lists or mappings equal.
    let has_scalar_identity = |item: &Value| match node.list_type {
        Some(ListType::Set) => is_scalar(item),
        Some(ListType::Map) => node.list_map_keys.iter().all(|key| {
            let default = || item_node.declared(key)?.default.as_ref();
            item.is_object() && item.get(key).or_else(default).is_none_or(is_scalar)
        }),
        _ => true,
    };
    // A list passes `preserves_unknown` on to its items.
    is_ordinary(node, Type::Array)
        && !node.preserves_unknown
        && (items.len() < 2 || items.iter().all(has_scalar_identity))
}
