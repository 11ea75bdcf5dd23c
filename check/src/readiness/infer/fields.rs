//! What the name of a status field says about its role. Schemas, objects and the CEL form are all
//! read through this.

use super::words::{EVENTS, FINITE_WORK, Meaning, Words};

pub(super) const SWITCHES: &[&str] = &[
    "spec.suspend",
    "spec.suspended",
    "spec.paused",
    "spec.pause",
    "spec.strategy.paused",
    "spec.updateStrategy.paused",
    "spec.updateStrategy.rollingUpdate.paused",
];

pub(super) const GENERATIONS: &[&str] = &[
    "status.observedGeneration",
    "status.observed_generation",
    "status.lastGeneration",
    "status.lastSyncGeneration",
    "status.appliedGeneration",
    "status.lastAppliedGeneration",
    "status.lastReconciledGeneration",
    "status.lastObservedGeneration",
    "status.reconciledGeneration",
    "status.syncedGeneration",
];

/// Set only when the controller has given up.
pub(super) const FAILURE_TEXTS: &[&str] = &["status.failureMessage", "status.failureReason"];

/// Some controllers never clear these, so they give way to a `Ready` condition.
pub(super) const ERROR_TEXTS: &[&str] = &["status.error", "status.errorMessage"];

/// The same, as a list.
pub(super) const ERROR_LIST: &str = "status.errors";

/// Counts that are 0 once a rollout is over.
pub(super) const SHORTFALLS: &[&str] = &["status.unavailableReplicas", "status.numberUnavailable"];

pub(super) const CURRENT_VERSION: &str = "status.currentVersion";
pub(super) const WANTED_VERSIONS: &[&str] = &["status.targetVersion", "status.desiredVersion"];

/// One level down, and still about the whole object.
pub(super) const NESTED_PHASES: &[&str] = &["status.health.status", "status.health.state"];

pub(super) const PHASE_NOUNS: &[&str] = &["phase", "state", "status", "health"];

/// These hold a phase only when they are the whole name.
pub(super) const OTHER_PHASE_NAMES: &[&str] = &["result", "condition", "stage"];

/// Before a phase noun, these still speak of the whole object.
#[rustfmt::skip]
pub(super) const OVERALL: &[&str] = &[
    "current", "overall", "health", "lifecycle", "provisioning", "operational", "printable",
];

/// These mark what is wanted or past, not what is.
#[rustfmt::skip]
const NOT_PRESENT: &[&str] = &[
    "desired", "target", "requested", "expected", "previous", "history", "events", "spec",
];

/// How much of the object a signal speaks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    Whole,
    Aspect,
}

/// Whether a string field of this name holds a phase.
pub(super) fn phase_scope(name: &str) -> Option<Scope> {
    let words = Words::of(name);
    if words.is_one_of(OTHER_PHASE_NAMES) || is_answer(name) {
        return Some(Scope::Whole);
    }
    if !PHASE_NOUNS.contains(&words.last()) || words.has(NOT_PRESENT) {
        return None;
    }
    let mut before_noun = words.iter().rev().skip(1);
    let whole = before_noun.all(|word| OVERALL.contains(&word));
    Some(if whole { Scope::Whole } else { Scope::Aspect })
}

/// Whether the field answers "does it work?", as `ready`, `isReady` and `readyToUse` do.
pub(super) fn is_answer(name: &str) -> bool {
    let words = Words::of(name.strip_suffix("ToUse").unwrap_or(name));
    words.iter().rev().skip(1).all(|word| word == "is")
        && matches!(words.as_name(), Meaning::Whole | Meaning::Done)
}

/// Whether a string at this path may say `True` or `3/3` in place of a phase.
pub(super) fn may_say_yes(path: &str) -> bool {
    matches!(path, "status.status" | "status.health")
        || is_answer(path.rsplit('.').next().unwrap_or_default())
}

/// Whether the field tells of past or occasional work, such as `lastBackup`, whose failure leaves
/// the object working.
pub(super) fn is_side_work(name: &str) -> bool {
    Words::of(name).iter().any(|word| {
        let is_past = matches!(word, "last" | "latest" | "recent");
        is_past || FINITE_WORK.contains(&word.trim_end_matches('s'))
    })
}

/// What a boolean field of this name says when it is true.
pub(super) fn flag(name: &str) -> Option<(Scope, Meaning)> {
    let words = Words::of(name);
    if (is_answer(name) && !words.has(EVENTS)) || matches!(name, "status" | "health") {
        return Some((Scope::Whole, Meaning::Whole));
    }
    match words.as_name() {
        Meaning::Live if name == "running" => Some((Scope::Aspect, Meaning::Live)),
        Meaning::Done if words.has(EVENTS) => Some((Scope::Aspect, Meaning::Done)),
        Meaning::Step | Meaning::Live | Meaning::Unclear => None,
        meaning if words.is_single() => Some((Scope::Whole, meaning)),
        // Longer names are often settings that the status echoes, such as `failOnError`.
        meaning @ (Meaning::Whole | Meaning::Done) => Some((Scope::Aspect, meaning)),
        _ => None,
    }
}

/// Where the parts of an object report, below a status field of this name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Parts {
    /// In the field's value, or each of its items.
    Inside,
    /// Also in each value of the map.
    ByKey,
}

pub(super) fn parts(name: &str) -> Option<Parts> {
    let words = Words::of(name);
    if words.has(NOT_PRESENT) {
        return None;
    }
    match words.last() {
        "conditions" => None,
        "statuses" | "states" => Some(Parts::ByKey),
        _ => Some(Parts::Inside),
    }
}

/// An integer field that counts pods or the like.
pub(super) struct Count {
    /// The paths of the counts that it must reach, where they are present.
    pub(super) wanted: Vec<String>,
    /// Whether reaching them shows readiness. Being updated does not.
    pub(super) proves: bool,
}

/// What `status.ready` and `status.available` are compared with.
const TOTALS: &[&str] = &[
    "spec.replicas",
    "spec.size",
    "status.replicas",
    "status.size",
    "status.desired",
    "status.total",
];

#[rustfmt::skip]
const COUNT_PREFIXES: &[&str] = &["updatedReady", "updatedAvailable", "ready", "available", "updated", "upToDate"];

pub(super) fn count(name: &str) -> Option<Count> {
    let (wanted, proves) = match name {
        "numberReady" | "numberAvailable" | "updatedNumberScheduled" => {
            let wanted = vec!["status.desiredNumberScheduled".to_owned()];
            (wanted, name.starts_with("number"))
        }
        "ready" | "available" => (TOTALS.iter().map(|&path| path.to_owned()).collect(), true),
        _ => {
            let prefix = *COUNT_PREFIXES
                .iter()
                .find(|prefix| name.starts_with(**prefix))?;
            (
                totals_of(&name[prefix.len()..])?,
                !matches!(prefix, "updated" | "upToDate"),
            )
        }
    };
    Some(Count { wanted, proves })
}

/// Where the wanted number of a plural noun such as `Replicas` may stand.
fn totals_of(noun: &str) -> Option<Vec<String>> {
    let is_plural = noun.ends_with('s') && noun.bytes().all(|byte| byte.is_ascii_alphabetic());
    if !is_plural || !noun.starts_with(char::is_uppercase) {
        return None;
    }
    let plain = noun[..1].to_ascii_lowercase() + &noun[1..];
    Some(vec![
        format!("spec.{plain}"),
        format!("status.desired{noun}"),
        format!("status.expected{noun}"),
        format!("status.{plain}"),
    ])
}
