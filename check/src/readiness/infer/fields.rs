//! What the name of a status field says about its role. Schemas, objects and the CEL form are all read through this.

use super::words::{EVENTS, FINITE_WORK, Meaning, Words};

pub(in crate::readiness) const SWITCHES: [&str; 7] = [
    "spec.suspend",
    "spec.suspended",
    "spec.paused",
    "spec.pause",
    "spec.strategy.paused",
    "spec.updateStrategy.paused",
    "spec.updateStrategy.rollingUpdate.paused",
];

pub(in crate::readiness) const GENERATIONS: [&str; 10] = [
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
pub(in crate::readiness) const FAILURE_TEXTS: [&str; 2] =
    ["status.failureMessage", "status.failureReason"];

/// Some controllers never clear these, so they give way to a `Ready` condition.
pub(in crate::readiness) const ERROR_TEXTS: [&str; 2] = ["status.error", "status.errorMessage"];

/// The same, as a list.
pub(in crate::readiness) const ERROR_LIST: &str = "status.errors";

/// Counts that are 0 once a rollout is over.
pub(in crate::readiness) const SHORTFALLS: [&str; 2] =
    ["status.unavailableReplicas", "status.numberUnavailable"];

pub(in crate::readiness) const CURRENT_VERSION: &str = "status.currentVersion";
pub(in crate::readiness) const WANTED_VERSIONS: [&str; 2] =
    ["status.targetVersion", "status.desiredVersion"];

/// One level down, and still about the whole object.
pub(in crate::readiness) const NESTED_PHASES: [&str; 2] =
    ["status.health.status", "status.health.state"];

pub(in crate::readiness) const PHASE_NOUNS: [&str; 4] = ["phase", "state", "status", "health"];

/// These hold a phase only when they are the whole name.
pub(in crate::readiness) const OTHER_PHASE_NAMES: [&str; 3] = ["result", "condition", "stage"];

/// Before a phase noun, these still speak of the whole object.
pub(in crate::readiness) const OVERALL: &[&str] = &[
    "current",
    "overall",
    "health",
    "lifecycle",
    "provisioning",
    "operational",
    "printable",
];

/// These mark what is wanted or past, not what is.
const NOT_PRESENT: &[&str] = &[
    "desired",
    "target",
    "requested",
    "expected",
    "previous",
    "history",
    "events",
    "spec",
];

/// How much of the object a signal speaks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::readiness) enum Scope {
    Whole,
    Aspect,
}

/// Whether a string field of this name holds a phase.
pub(in crate::readiness) fn phase_scope(name: &str) -> Option<Scope> {
    let words = Words::of(name);
    if words
        .sole()
        .is_some_and(|word| OTHER_PHASE_NAMES.contains(&word))
        || is_answer(name)
    {
        return Some(Scope::Whole);
    }
    if !PHASE_NOUNS.contains(&words.last()) || words.has(NOT_PRESENT) {
        return None;
    }
    let whole = words
        .iter()
        .rev()
        .skip(1)
        .all(|word| OVERALL.contains(&word));
    Some(if whole { Scope::Whole } else { Scope::Aspect })
}

/// Whether the field answers "does it work?", as `ready`, `isReady` and `readyToUse` do.
pub(in crate::readiness) fn is_answer(name: &str) -> bool {
    let words = Words::of(name.strip_suffix("ToUse").unwrap_or(name));
    words.iter().rev().skip(1).all(|word| word == "is")
        && matches!(words.as_name(), Meaning::Whole | Meaning::Done)
}

/// Whether a string at this path may say `True` or `3/3` in place of a phase.
pub(in crate::readiness) fn may_say_yes(path: &str) -> bool {
    matches!(path, "status.status" | "status.health")
        || is_answer(path.rsplit('.').next().unwrap_or_default())
}

/// Whether the field tells of past or occasional work, such as `lastBackup`, whose failure leaves the object working.
pub(in crate::readiness) fn is_side_work(name: &str) -> bool {
    let is_work = |word: &str| FINITE_WORK.contains(&word.trim_end_matches('s'));
    Words::of(name)
        .iter()
        .any(|word| matches!(word, "last" | "latest" | "recent") || is_work(word))
}

/// What a boolean field of this name says when it is true.
pub(in crate::readiness) fn flag(name: &str) -> Option<(Scope, Meaning)> {
    let words = Words::of(name);
    if (is_answer(name) && !words.has(EVENTS)) || matches!(name, "status" | "health") {
        return Some((Scope::Whole, Meaning::Whole));
    }
    match words.as_name() {
        Meaning::Live if name == "running" => Some((Scope::Aspect, Meaning::Live)),
        Meaning::Done if words.has(EVENTS) => Some((Scope::Aspect, Meaning::Done)),
        Meaning::Step | Meaning::Live | Meaning::Unclear => None,
        meaning if words.sole().is_some() => Some((Scope::Whole, meaning)),
        // Longer names are often settings that the status echoes, such as `failOnError`.
        meaning @ (Meaning::Whole | Meaning::Done) => Some((Scope::Aspect, meaning)),
        _ => None,
    }
}

/// Where the parts of an object report, below a status field of this name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::readiness) enum Parts {
    /// In the field's value, or each of its items.
    Inside,
    /// Also in each value of the map.
    ByKey,
}

pub(in crate::readiness) fn parts(name: &str) -> Option<Parts> {
    let words = Words::of(name);
    match words.last() {
        _ if words.has(NOT_PRESENT) => None,
        "conditions" => None,
        "statuses" | "states" => Some(Parts::ByKey),
        _ => Some(Parts::Inside),
    }
}

/// An integer field that counts pods or the like.
pub(in crate::readiness) struct Count {
    /// The paths of the counts that it must reach, where they are present.
    pub(in crate::readiness) wanted: Vec<String>,
    /// Whether reaching them shows readiness. Being updated does not.
    pub(in crate::readiness) proves: bool,
}

pub(in crate::readiness) fn count(name: &str) -> Option<Count> {
    if let "numberReady" | "numberAvailable" | "updatedNumberScheduled" = name {
        let wanted = vec!["status.desiredNumberScheduled".to_owned()];
        return Some(Count {
            wanted,
            proves: name.starts_with("number"),
        });
    }
    if let "ready" | "available" = name {
        let wanted = [
            "spec.replicas",
            "spec.size",
            "status.replicas",
            "status.size",
            "status.desired",
            "status.total",
        ];
        return Some(Count {
            wanted: wanted.map(str::to_owned).into(),
            proves: true,
        });
    }
    let prefixes = [
        ("updatedReady", true),
        ("updatedAvailable", true),
        ("ready", true),
        ("available", true),
        ("updated", false),
        ("upToDate", false),
    ];
    let (noun, proves) = prefixes
        .iter()
        .find_map(|(prefix, proves)| Some((name.strip_prefix(prefix)?, *proves)))?;
    let (initial, rest) = noun
        .split_at_checked(1)
        .filter(|_| noun.bytes().all(|byte| byte.is_ascii_alphabetic()))?;
    let plain = initial.to_ascii_lowercase() + rest;
    let wanted = [
        format!("spec.{plain}"),
        format!("status.desired{noun}"),
        format!("status.expected{noun}"),
        format!("status.{plain}"),
    ];
    (plain != noun && noun.ends_with('s')).then(|| Count {
        wanted: wanted.into(),
        proves,
    })
}
