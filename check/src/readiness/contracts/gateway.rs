//! Gateway API.

use std::collections::HashSet;
use std::fmt;

use serde_json::Value;

use crate::readiness::object::{Condition, Conditions, Object, integer, items, text};
use crate::readiness::{State, Verdict};

pub(in crate::readiness) const GROUP: &str = "gateway.networking.k8s.io";
pub(super) const EXPERIMENTAL: &str = "gateway.networking.x-k8s.io";

/// An entry that lists none of these was written by a controller that does not decide on attachment.
pub(in crate::readiness) const RELEVANT: [&str; 3] =
    ["Accepted", "ResolvedRefs", "PartiallyInvalid"];
pub(in crate::readiness) const NOT_YET_ACCEPTED: [&str; 3] =
    ["Pending", "Waiting", "NotReconciled"];
pub(in crate::readiness) const NEVER_PROGRAMMED: [&str; 2] = ["Invalid", "AddressNotUsable"];

fn fault(conditions: Conditions<'_>) -> Option<Verdict> {
    let is_fault = |condition: &Condition<'_>| match condition.name() {
        "Accepted" => condition.is_false() && !NOT_YET_ACCEPTED.contains(&condition.reason()),
        "ResolvedRefs" => condition.is_false(),
        "Conflicted" | "PartiallyInvalid" => condition.is_true(),
        "Programmed" => condition.is_false() && NEVER_PROGRAMMED.contains(&condition.reason()),
        _ => false,
    };
    Some(
        conditions
            .iter()
            .filter(|condition| condition.is_fresh())
            .find(is_fault)?
            .verdict(State::Failed),
    )
}

pub(super) fn class(object: Object<'_>) -> Verdict {
    fault(object.conditions()).unwrap_or_else(|| object.conditions().require("Accepted"))
}

pub(super) fn gateway(object: Object<'_>) -> Verdict {
    let conditions = object.conditions();
    if !conditions.get("Accepted").is_some_and(Condition::is_fresh) {
        return conditions.require("Accepted");
    }
    let names = || {
        items(&object.spec["listeners"])
            .iter()
            .map(|listener| text(&listener["name"]))
    };
    let wanted: HashSet<&str> = names().collect();
    let entries: Vec<(&str, Conditions<'_>)> = items(&object.status["listeners"])
        .iter()
        .map(|entry| (text(&entry["name"]), object.conditions_of(entry)))
        .filter(|(name, _)| wanted.contains(name))
        .collect();
    // A listener's fault comes first, since the top level then says only that some listener is not valid.
    let listener_fault = entries
        .iter()
        .find_map(|&(name, conditions)| Some(on_listener(fault(conditions)?, name)));
    if let Some(fault) = listener_fault.or_else(|| fault(conditions)) {
        return fault;
    }
    let answered: HashSet<&str> = entries.iter().map(|&(name, _)| name).collect();
    let silent = names().find(|name| !answered.contains(name));
    ["Accepted", "Programmed"]
        .into_iter()
        .map(|name| conditions.require(name))
        .chain(
            entries
                .iter()
                .map(|&(name, conditions)| on_listener(conditions.require("Programmed"), name)),
        )
        .chain(silent.map(|name| {
            on_listener(
                Verdict::progressing("Pending", "it has no status yet"),
                name,
            )
        }))
        .find(|verdict| !verdict.is_ready())
        .unwrap_or_else(|| conditions.require("Programmed"))
}

fn on_listener(mut verdict: Verdict, name: &str) -> Verdict {
    verdict.details.listener = Some(name.to_owned());
    verdict.about(format_args!("listener {name}"))
}

/// A reference to a parent or an ancestor, with its defaults filled in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Parent<'a> {
    group: &'a str,
    kind: &'a str,
    /// `None` for the object's own.
    namespace: Option<&'a str>,
    name: &'a str,
    section: Option<&'a str>,
    port: Option<i64>,
}

impl<'a> Parent<'a> {
    fn new(reference: &'a Value, object: Object<'a>) -> Self {
        Self {
            group: reference["group"].as_str().unwrap_or(GROUP),
            kind: reference["kind"].as_str().unwrap_or("Gateway"),
            namespace: reference["namespace"]
                .as_str()
                .filter(|name| *name != text(&object.metadata["namespace"])),
            name: text(&reference["name"]),
            section: reference["sectionName"].as_str(),
            port: integer(&reference["port"]),
        }
    }

    fn says(self, mut verdict: Verdict) -> Verdict {
        verdict.details.parent = Some(self.to_string());
        verdict.about(self)
    }
}

impl fmt::Display for Parent<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.kind)?;
        self.namespace
            .map_or(Ok(()), |namespace| write!(f, "{namespace}/"))?;
        f.write_str(self.name)?;
        self.section
            .map_or(Ok(()), |section| write!(f, " section {section}"))?;
        self.port.map_or(Ok(()), |port| write!(f, " port {port}"))
    }
}

#[derive(Clone, Copy)]
struct Entry<'a> {
    parent: Parent<'a>,
    conditions: Conditions<'a>,
}

impl<'a> Entry<'a> {
    fn relevant_conditions(self) -> impl Iterator<Item = Condition<'a>> {
        self.conditions
            .iter()
            .filter(|condition| RELEVANT.contains(&condition.name()))
    }

    fn is_current(self) -> bool {
        self.relevant_conditions().any(Condition::is_fresh)
    }

    fn verdict(self) -> Verdict {
        let listed = ["ResolvedRefs", "Programmed"]
            .into_iter()
            .filter(|name| self.conditions.get(name).is_some());
        let mut required = ["Accepted"]
            .into_iter()
            .chain(listed)
            .map(|name| self.conditions.require(name));
        let verdict =
            fault(self.conditions).or_else(|| required.find(|verdict| !verdict.is_ready()));
        self.parent
            .says(verdict.unwrap_or_else(|| self.conditions.require("Accepted")))
    }
}

fn relevant_entries<'a>(
    object: Object<'a>,
    list: &str,
    reference: &str,
    controller: Option<&str>,
) -> Vec<Entry<'a>> {
    items(&object.status[list])
        .iter()
        .filter(|entry| controller.is_none_or(|controller| entry["controllerName"] == controller))
        .map(|entry| Entry {
            parent: Parent::new(&entry[reference], object),
            conditions: object.conditions_of(entry),
        })
        .filter(|entry| entry.relevant_conditions().next().is_some())
        .collect()
}

/// The first of the worst verdicts.
fn worst(verdicts: impl DoubleEndedIterator<Item = Verdict>) -> Option<Verdict> {
    verdicts.rev().max_by_key(|verdict| verdict.state.rank())
}

pub(in crate::readiness) fn route(object: Object<'_>, controller: Option<&str>) -> Verdict {
    let parents = || {
        items(&object.spec["parentRefs"])
            .iter()
            .map(|reference| Parent::new(reference, object))
    };
    let wanted: HashSet<Parent<'_>> = parents().collect();
    // Controllers leave behind the entries of earlier parents and generations.
    let (current, stale): (Vec<_>, Vec<_>) =
        relevant_entries(object, "parents", "parentRef", controller)
            .into_iter()
            .filter(|entry| wanted.is_empty() || wanted.contains(&entry.parent))
            .partition(|entry| entry.is_current());
    let answered: HashSet<Parent<'_>> = current.iter().map(|entry| entry.parent).collect();
    let silent = parents()
        .find(|parent| !answered.contains(parent))
        .map(|parent| {
            let earlier = stale.iter().find(|entry| entry.parent == parent);
            parent.says(
                match earlier.and_then(|entry| entry.relevant_conditions().next()) {
                    Some(condition) => condition.stale(),
                    None => Verdict::progressing("Pending", "no controller has answered for it"),
                },
            )
        });
    worst(current.into_iter().map(Entry::verdict).chain(silent)).unwrap_or_else(|| {
        Verdict::progressing(
            "NoParents",
            "the route names no parent, and none has taken it",
        )
    })
}

pub(in crate::readiness) fn policy(object: Object<'_>, controller: Option<&str>) -> Verdict {
    worst(
        relevant_entries(object, "ancestors", "ancestorRef", controller)
            .into_iter()
            .map(Entry::verdict),
    )
    .unwrap_or_else(|| {
        let message = format!(
            "{} has reported on no ancestor",
            controller.unwrap_or("its controller")
        );
        Verdict::progressing("NoAncestors", message)
    })
}
