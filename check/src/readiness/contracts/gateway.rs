//! Gateway API. Its contracts match entries of the status with the spec, which steps cannot say, so
//! each is written in Rust and again, at the end of this file, as CEL.

use std::collections::HashSet;
use std::fmt;

use crdsmith_schema_model::json::{items, text};
use serde_json::Value;

use super::Contract;
use super::steps::ContractStep::Custom;
use crate::readiness::object::{Condition, Conditions, Object, integer};
use crate::readiness::verdict::{State, Verdict};

const GROUP: &str = "gateway.networking.k8s.io";
const EXPERIMENTAL: &str = "gateway.networking.x-k8s.io";

/// An entry that lists none of these was written by a controller that does not decide on
/// attachment.
const RELEVANT: &[&str] = &["Accepted", "ResolvedRefs", "PartiallyInvalid"];
const NOT_YET_ACCEPTED: &[&str] = &["Pending", "Waiting", "NotReconciled"];
const NEVER_PROGRAMMED: &[&str] = &["Invalid", "AddressNotUsable"];

pub(super) const CONTRACTS: &[Contract] = &[
    Contract {
        name: "GatewayClass",
        kinds: &[(GROUP, &["GatewayClass"])],
        description: "Ready when Accepted is True for the current generation. Failed when the controller rejects the \
            class.",
        steps: &[Custom {
            judge: |object| Some(class(object)),
            cel: cel::class,
        }],
        ..Contract::DEFAULT
    },
    Contract {
        name: "Gateway",
        kinds: &[
            (GROUP, &["Gateway", "ListenerSet"]),
            (EXPERIMENTAL, &["XListenerSet"]),
        ],
        description: "Ready when Accepted and Programmed are True for the current generation, and every listener is \
            programmed. Failed when it or any of its listeners is rejected, conflicted or has an unresolved \
            reference.",
        steps: &[Custom {
            judge: |object| Some(gateway(object)),
            cel: cel::gateway,
        }],
        ..Contract::DEFAULT
    },
    Contract {
        name: "Route",
        kinds: &[(
            GROUP,
            &["HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"],
        )],
        description: "Ready when every parent has accepted the current generation and resolved its references. Failed \
            when any parent reports a fault.",
        steps: &[Custom {
            judge: |object| Some(route(object)),
            cel: cel::route,
        }],
        ..Contract::DEFAULT
    },
    Contract {
        name: "Policy",
        kinds: &[(GROUP, &["*Policy"]), (EXPERIMENTAL, &["*Policy"])],
        description: "Ready when status.ancestors has an entry, and each has accepted the current generation and \
            resolved its references. Failed when any ancestor reports a fault.",
        steps: &[Custom {
            judge: |object| Some(policy(object)),
            cel: cel::policy,
        }],
        ..Contract::DEFAULT
    },
];

fn is_fault(condition: &Condition<'_>) -> bool {
    let is_bad = match condition.name() {
        "Accepted" => condition.is_false() && !NOT_YET_ACCEPTED.contains(&condition.reason()),
        "ResolvedRefs" => condition.is_false(),
        "Conflicted" | "PartiallyInvalid" => condition.is_true(),
        "Programmed" => condition.is_false() && NEVER_PROGRAMMED.contains(&condition.reason()),
        _ => false,
    };
    is_bad && condition.is_fresh()
}

fn fault(conditions: Conditions<'_>) -> Option<Verdict> {
    Some(conditions.iter().find(is_fault)?.verdict(State::Failed))
}

/// The verdict unless the condition is fresh and True.
fn unmet(conditions: Conditions<'_>, name: &str) -> Option<Verdict> {
    let verdict = conditions.require(name);
    (!verdict.is_ready()).then_some(verdict)
}

fn class(object: Object<'_>) -> Verdict {
    fault(object.conditions()).unwrap_or_else(|| object.conditions().require("Accepted"))
}

fn gateway(object: Object<'_>) -> Verdict {
    let conditions = object.conditions();
    if !conditions.get("Accepted").is_some_and(Condition::is_fresh) {
        return conditions.require("Accepted");
    }
    let (wanted, reported) = (
        items(&object.spec["listeners"]),
        items(&object.status["listeners"]),
    );
    let wanted_names: HashSet<&str> = wanted.iter().map(name_of).collect();
    let entries = reported
        .iter()
        .filter(|entry| wanted_names.contains(name_of(entry)));
    // A listener's fault comes first, since the top level then says only that some listener is not
    // valid.
    for entry in entries.clone() {
        if let Some(verdict) = fault(object.conditions_of(entry)) {
            return on_listener(verdict, entry);
        }
    }
    let objection = fault(conditions)
        .or_else(|| unmet(conditions, "Accepted"))
        .or_else(|| unmet(conditions, "Programmed"));
    if let Some(verdict) = objection {
        return verdict;
    }
    for entry in entries {
        if let Some(verdict) = unmet(object.conditions_of(entry), "Programmed") {
            return on_listener(verdict, entry);
        }
    }
    let answered: HashSet<&str> = reported.iter().map(name_of).collect();
    for listener in wanted {
        if !answered.contains(name_of(listener)) {
            let verdict = Verdict::progressing("Pending", "it has no status yet");
            return on_listener(verdict, listener);
        }
    }
    conditions.require("Programmed")
}

fn name_of(listener: &Value) -> &str {
    text(&listener["name"])
}

fn on_listener(mut verdict: Verdict, listener: &Value) -> Verdict {
    let name = name_of(listener);
    verdict.details.listener = Some(name.to_owned());
    verdict.about(&format!("listener {name}"))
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
        let namespace = reference["namespace"].as_str();
        Self {
            group: reference["group"].as_str().unwrap_or(GROUP),
            kind: reference["kind"].as_str().unwrap_or("Gateway"),
            namespace: namespace.filter(|name| *name != text(&object.metadata["namespace"])),
            name: text(&reference["name"]),
            section: reference["sectionName"].as_str(),
            port: integer(&reference["port"]),
        }
    }
}

impl fmt::Display for Parent<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace {
            Some(namespace) => write!(f, "{} {namespace}/{}", self.kind, self.name)?,
            None => write!(f, "{} {}", self.kind, self.name)?,
        }
        if let Some(section) = self.section {
            write!(f, " section {section}")?;
        }
        if let Some(port) = self.port {
            write!(f, " port {port}")?;
        }
        Ok(())
    }
}

/// What a controller reports about one parent or ancestor.
struct Entry<'a> {
    parent: Parent<'a>,
    conditions: Conditions<'a>,
    /// The first of its [`RELEVANT`] conditions, and whether any of them is fresh.
    first: Condition<'a>,
    is_current: bool,
}

impl Entry<'_> {
    fn verdict(&self) -> Verdict {
        let conditions = self.conditions;
        let if_listed = |name| conditions.get(name).and(unmet(conditions, name));
        let verdict = fault(conditions)
            .or_else(|| unmet(conditions, "Accepted"))
            .or_else(|| if_listed("ResolvedRefs"))
            .or_else(|| if_listed("Programmed"))
            .unwrap_or_else(|| conditions.require("Accepted"));
        verdict.of_parent(self.parent.to_string())
    }
}

fn relevant_entries<'a>(object: Object<'a>, list: &str, reference: &str) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    for entry in items(&object.status[list]) {
        let conditions = object.conditions_of(entry);
        let mut relevant = conditions.iter().filter(|c| RELEVANT.contains(&c.name()));
        let controller = &entry["controllerName"];
        if let Some(first) = relevant.next()
            && object.controller.is_none_or(|wanted| controller == wanted)
        {
            entries.push(Entry {
                parent: Parent::new(&entry[reference], object),
                conditions,
                first,
                is_current: first.is_fresh() || relevant.any(Condition::is_fresh),
            });
        }
    }
    entries
}

/// The first of the worst verdicts.
fn worst(verdicts: Vec<Verdict>) -> Option<Verdict> {
    verdicts
        .into_iter()
        .rev()
        .max_by_key(|verdict| verdict.state.rank())
}

pub(crate) fn route(object: Object<'_>) -> Verdict {
    let references = items(&object.spec["parentRefs"]).iter();
    let mut parents = references.map(|reference| Parent::new(reference, object));
    let wanted: HashSet<Parent<'_>> = parents.clone().collect();
    let entries = relevant_entries(object, "parents", "parentRef");
    let (mut answered, mut verdicts) = (HashSet::new(), Vec::new());
    for entry in &entries {
        // Controllers leave behind the entries of earlier parents and generations.
        if entry.is_current && (wanted.is_empty() || wanted.contains(&entry.parent)) {
            answered.insert(entry.parent);
            verdicts.push(entry.verdict());
        }
    }
    if let Some(silent) = parents.find(|parent| !answered.contains(parent)) {
        let verdict = match entries.iter().find(|entry| entry.parent == silent) {
            Some(earlier) => earlier.first.stale(),
            None => Verdict::progressing("Pending", "no controller has answered for it"),
        };
        verdicts.push(verdict.of_parent(silent.to_string()));
    }
    let message = "the route names no parent, and none has taken it";
    worst(verdicts).unwrap_or_else(|| Verdict::progressing("NoParents", message))
}

pub(crate) fn policy(object: Object<'_>) -> Verdict {
    let entries = relevant_entries(object, "ancestors", "ancestorRef");
    worst(entries.iter().map(Entry::verdict).collect()).unwrap_or_else(|| {
        let controller = object.controller.unwrap_or("its controller");
        let message = format!("{controller} has reported on no ancestor");
        Verdict::progressing("NoAncestors", message)
    })
}

/// When the functions of the same names above are ready.
pub(crate) mod cel {
    use crdsmith_cel_writer::Source;
    use crdsmith_schema_model::Type;

    use super::{GROUP, NEVER_PROGRAMMED, NOT_YET_ACCEPTED, RELEVANT};
    use crate::readiness::as_cel::*;

    /// No fault, and each of the `required` conditions, where listed, is fresh and True.
    fn is_sound(conditions: &Conditions<'_>, required: &[&str]) -> Term {
        let has_fault = conditions.any(|c| {
            // A required condition that is False already fails the other test.
            let is = |name| Term::Constant(!required.contains(&name)) & c.at("type").is(name);
            let bad_when_false = (is("Accepted") & !c.at("reason").is_one_of(NOT_YET_ACCEPTED))
                | is("ResolvedRefs")
                | (is("Programmed") & c.at("reason").is_one_of(NEVER_PROGRAMMED));
            let bad_when_true = c.at("type").is_one_of(&["Conflicted", "PartiallyInvalid"]);
            ((is_false(c) & bad_when_false) | (is_true(c) & bad_when_true)) & is_fresh(c)
        });
        conditions.if_listed(required, is_fresh_and_true) & !has_fault
    }

    /// As [`is_sound`], and the first of the `required` conditions is listed.
    fn is_good(holder: &Field<'_>, required: &[&str]) -> Term {
        let conditions = Conditions::of(holder);
        conditions.lists(required[0]) & is_sound(&conditions, required)
    }

    pub(super) fn class(object: &Field<'_>) -> Term {
        is_good(&object.at("status"), &["Accepted"])
    }

    pub(super) fn gateway(object: &Field<'_>) -> Term {
        let (status, entries) = (object.at("status"), object.at("status.listeners"));
        let are_programmed = object.at("spec.listeners").all("l", |listener| {
            let name = listener.at("name").text();
            let is_own = |entry: &Field<'_>| Term::compare(&entry.at("name").text(), "==", &name);
            entries.any("e", is_own)
                & entries.all("e", |e| !is_own(e) | is_good(e, &["Programmed"]))
        });
        Conditions::of(&status).lists("Accepted")
            & is_good(&status, &["Programmed", "Accepted"])
            & are_programmed
    }

    fn is_attached(entry: &Field<'_>) -> Term {
        is_good(entry, &["Accepted", "ResolvedRefs", "Programmed"])
    }

    /// Whether the entry is the controller's, and has a relevant condition that passes `test`.
    fn counts(entry: &Field<'_>, test: fn(&Field<'_>) -> Term) -> Term {
        let name = entry.at("controllerName");
        let is_own = match entry.controller {
            Some(wanted) => name.is_set() & name.is(wanted),
            None => TRUE,
        };
        is_own & Conditions::of(entry).any(|c| c.at("type").is_one_of(RELEVANT) & test(c))
    }

    fn is_about(parent: &Field<'_>, entry: &Field<'_>) -> Term {
        let defaults = [
            ("group", Type::String, Source::string(GROUP)),
            ("kind", Type::String, Source::string("Gateway")),
            (
                "namespace",
                Type::String,
                entry.metadata("namespace").text(),
            ),
            ("name", Type::String, Source::string("")),
            // No real name or port equals these two.
            ("sectionName", Type::String, Source::string(" ")),
            ("port", Type::Integer, integer(-1)),
        ];
        let mut is_same = TRUE;
        for (name, value_type, default) in defaults {
            let wanted = parent.at(name).or(value_type, default.clone());
            let found = entry.at("parentRef").at(name).or(value_type, default);
            if wanted != found {
                is_same = is_same & Term::compare(&wanted, "==", &found);
            }
        }
        is_same
    }

    pub(crate) fn route(object: &Field<'_>) -> Term {
        let (parents, entries) = (object.at("spec.parentRefs"), object.at("status.parents"));
        let is_current = |e: &Field<'_>| counts(e, is_fresh);
        let is_wanted = |e: &Field<'_>| parents.is_empty() | parents.any("p", |p| is_about(p, e));
        let is_answered = |p: &Field<'_>| entries.any("e", |e| is_about(p, e) & is_current(e));
        entries.any("e", is_current)
            & parents.all("p", is_answered)
            & entries.all("e", |e| !(is_current(e) & is_wanted(e)) | is_attached(e))
    }

    pub(crate) fn policy(object: &Field<'_>) -> Term {
        let entries = object.at("status.ancestors");
        let is_relevant = |e: &Field<'_>| counts(e, |_| TRUE);
        entries.any("e", is_relevant) & entries.all("e", |e| !is_relevant(e) | is_attached(e))
    }
}
