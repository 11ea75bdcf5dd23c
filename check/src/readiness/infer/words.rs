//! What the English of condition types, phases and field names says about readiness.
//!
//! Only general words belong here, never one project's own names.

use serde_json::Value;

use crate::readiness::verdict::State;

/// The whole object works, or its work has ended well.
#[rustfmt::skip]
pub(super) const WHOLE: &[&str] = &[
    "ready", "available", "healthy", "succeeded", "successful", "success", "succeed", "complete", "completed",
    "operational", "stable", "green", "ok", "okay", "good",
];

/// The controller has done what it is for.
#[rustfmt::skip]
pub(super) const DONE: &[&str] = &[
    "synced", "synchronized", "reconciled", "uptodate", "insync", "applied", "deployed", "installed", "provisioned",
    "programmed", "established", "accepted", "admitted", "valid", "compliant", "bound", "connected", "issued",
    "published", "promoted", "enforced", "released", "done", "passed", "successfully", "executed", "processed",
    "configured", "validated", "verified", "updated", "upgraded", "restored", "imported", "exported", "propagated",
    "converged", "fulfilled", "satisfied", "attached", "activated", "joined", "loaded", "reachable", "discoverable",
    "accessible", "usable", "synchronised",
];

/// A step on the way. It is the last one for some kinds, so as a phase it counts, and as a
/// condition it does not.
#[rustfmt::skip]
pub(super) const STEP: &[&str] = &[
    "created", "initialized", "finished", "resolvedrefs", "started", "approved", "allocated", "resolved", "generated",
    "registered", "latest", "initialised",
];

/// Good as a phase. As a condition it may be False on a healthy object that is idle.
#[rustfmt::skip]
pub(super) const LIVE: &[&str] = &[
    "running", "active", "online", "enabled", "serving", "live", "normal", "up", "open", "listening", "alive", "idle",
    "standby", "inservice", "inuse", "present", "working", "watching", "monitoring", "replicating", "streaming",
    "current", "steady", "consistent", "effective", "mounted", "merged", "replicated", "ensured", "enrolled",
];

#[rustfmt::skip]
pub(super) const BROKEN: &[&str] = &[
    "failed", "failure", "failures", "failing", "fail", "error", "errors", "errored", "err", "exception", "degraded",
    "stalled", "invalid", "unhealthy", "rejected", "denied", "refused", "forbidden", "unauthorized", "aborted",
    "canceled", "cancelled", "expired", "revoked", "lost", "broken", "crash", "crashed", "backoff", "timeout", "timed",
    "exceeded", "fatal", "terminal", "terminated", "conflict", "conflicted", "orphan", "orphaned", "abnormal", "red",
    "critical", "unrecoverable", "misconfigured", "evicted", "unsupported", "incompatible", "faulted", "dead", "killed",
    "unsuccessful", "rollback", "rolledback",
];

/// Success is missing or still awaited, which may change by itself.
#[rustfmt::skip]
pub(super) const LACKING: &[&str] = &[
    "notready", "unready", "unavailable", "unknown", "inactive", "offline", "down", "disconnected", "unreachable",
    "yellow", "noncompliant", "outofsync", "outdated", "incomplete", "partial", "partially", "unschedulable", "missing",
    "blocked", "fallback", "pending", "waiting", "awaiting", "queued", "unable", "cannot",
];

/// The same, but only in a phase: as a condition, `WaitForReady` may name a step that is over.
pub(super) const NOT_YET: &[&str] = &["wait", "being", "checking", "never", "isn"];

/// Work under way. Inside a longer name these may be nouns, as in `ProvisioningSucceeded`.
#[rustfmt::skip]
pub(super) const BUSY: &[&str] = &[
    "progressing", "progress", "inprogress", "reconciling", "creating", "updating", "upgrading", "installing",
    "initializing", "provisioning", "deploying", "starting", "restarting", "scaling", "rolling", "migrating", "issuing",
    "processing", "building", "preparing", "configuring", "applying", "syncing", "restoring", "recovering", "retrying",
    "stopping", "pausing", "resuming", "resizing", "rebalancing", "remediating", "draining",
];

/// What may follow a busy word without making it a noun, as in `ScalingUp`.
pub(super) const PARTICLES: &[&str] = &["up", "out", "in", "back", "update"];

#[rustfmt::skip]
pub(super) const PAUSED: &[&str] = &[
    "paused", "suspended", "stopped", "halted", "hibernated", "hibernating", "hibernation",
];

pub(super) const LEAVING: &[&str] = &["deleting", "deleted", "delete", "terminating"];

pub(super) const NEGATIONS: &[&str] = &["not", "no", "non"];

/// In a phase, these name work under way before `up` or `running`, and work to come after
/// `ready to` or `ready for`.
#[rustfmt::skip]
pub(super) const WORK: &[&str] = &[
    "backup", "restore", "migration", "upgrade", "update", "deploy", "install", "scale", "clean", "start", "warm",
    "test", "build",
];

/// Good as the phase of a server or a setting, and only a step for work that ends.
pub(super) const EARLY: &[&str] = &["initialized", "running", "started", "validated", "working"];

/// In the enum of a phase, these show that the work ends.
#[rustfmt::skip]
pub(super) const ENDINGS: &[&str] = &[
    "completed", "complete", "succeeded", "succeed", "successful", "success", "finished", "done",
];

/// Phases that come before any success.
#[rustfmt::skip]
pub(super) const FIRST_STEPS: &[&str] = &[
    "pending", "creating", "initializing", "installing", "provisioning", "starting",
];

/// What a healthy object may never have been.
pub(super) const EVENTS: &[&str] = &[
    "upgraded", "updated", "restored", "imported", "exported", "promoted",
];

/// A longer name that ends so tells of a setting or an offer, as `ErrorReportingEnabled` does.
#[rustfmt::skip]
pub(super) const ASIDES: &[&str] = &[
    "enabled", "disabled", "free", "protected", "possible", "allowed", "supported", "scaled down", "update available",
    "updates available", "upgrade available",
];

/// Words of trouble that only name the subject when a good word follows, as in
/// `DeadLetterQueueReady`.
pub(super) const SUBJECTS: &[&str] = &[
    "error", "failure", "dead", "crash", "timeout", "conflict", "rollback", "fallback", "terminal",
    "critical",
];

/// As the reason of a False condition: the feature is off, so nothing is awaited.
pub(super) const SWITCHED_OFF: &[&str] = &["disabled", "skipped", "unmanaged", "unused"];

/// The same, after a negation.
#[rustfmt::skip]
pub(super) const CALLED_FOR: &[&str] = &[
    "required", "needed", "applicable", "enabled", "requested", "used",
];

/// Read as one word.
#[rustfmt::skip]
pub(super) const PHRASES: &[&str] = &[
    "up to date", "out of sync", "in sync", "in service", "in use", "resolved refs", "rolled back",
];

/// Nouns for work that ends. While such an object is running, it is not done.
#[rustfmt::skip]
pub(super) const FINITE_WORK: &[&str] = &[
    "job", "run", "task", "build", "backup", "restore", "migration", "workflow", "experiment", "test", "scan",
    "request", "operation", "upgrade", "import", "export", "execution", "snapshot",
];

/// Work that runs now and then beside an object's own, and whose failure leaves the object working.
#[rustfmt::skip]
pub(super) const OCCASIONAL_WORK: &[&str] = &[
    "backup", "backups", "snapshot", "snapshots", "scan", "scans", "test", "tests",
];

/// What a controller does to bring a spec into effect.
#[rustfmt::skip]
pub(super) const CHANGES: &[&str] = &[
    "create", "creation", "update", "updated", "updating", "upgrade", "upgraded", "upgrading", "apply", "applied",
    "reconcile", "reconciled", "reconciling", "reconciliation", "sync", "synced", "install", "installed", "deploy",
    "deployed", "rollout", "resize", "resized", "modify", "patch", "operation",
];

/// Words in the reason of a `Progressing` condition that say why progress has ended.
pub(super) const PROGRESS_ENDED: &[&str] = &[
    "exceeded", "aborted", "failed", "error", "paused", "timeout", "timed",
];

/// Reasons with which `Progressing` stays True after a rollout, beside those that end in success.
pub(super) const PROGRESS_SETTLED: &[&str] = &["AsExpected", "Reconciled", "Done", "Finished"];

/// What a word says. The lists above explain the first four, which are good.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    Whole,
    Done,
    Step,
    Live,
    Broken,
    Unfinished,
    Paused,
    Leaving,
    Unclear,
}

impl Meaning {
    pub(super) fn is_good(self) -> bool {
        matches!(self, Self::Whole | Self::Done | Self::Step | Self::Live)
    }

    /// The state of an object of which this trouble is true.
    pub(super) fn trouble(self) -> Option<State> {
        match self {
            Self::Broken => Some(State::Failed),
            Self::Unfinished => Some(State::Progressing),
            Self::Paused => Some(State::Suspended),
            Self::Leaving => Some(State::Terminating),
            _ => None,
        }
    }
}

/// Outside the conventions, controllers also write `true`, `"true"` and `"Yes"`.
pub(super) fn truth(value: &Value) -> Option<bool> {
    value.as_bool().or_else(|| truth_of(value.as_str()?))
}

pub(super) fn truth_of(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" => Some(true),
        "false" | "no" => Some(false),
        _ => None,
    }
}

/// The pattern that [`Words::of`] follows, once underscores are spaces. The CEL form uses it, so
/// both see the same words.
pub(super) const WORD_PATTERN: &str = r"[A-Z]?[a-z]+|[A-Z]+\b";

/// The words of a name or a short sentence, in lower case. An acronym that runs into another word
/// is dropped.
pub(super) struct Words(Vec<String>);

impl Words {
    pub(super) fn of(text: &str) -> Self {
        let (mut words, mut rest) = (Vec::<String>::new(), text.as_bytes());
        while !rest.is_empty() {
            let capitals = run_length(rest, u8::is_ascii_uppercase);
            let end = capitals + run_length(&rest[capitals..], u8::is_ascii_lowercase);
            let word = if end > capitals {
                &rest[capitals.saturating_sub(1)..end]
            } else if rest.get(end).is_some_and(u8::is_ascii_digit) {
                &[]
            } else {
                &rest[..end]
            };
            if !word.is_empty() {
                words.push(String::from_utf8_lossy(word).to_ascii_lowercase());
                join_phrase(&mut words);
            }
            rest = &rest[end.max(1)..];
        }
        Self(words)
    }

    pub(super) fn iter(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub(super) fn last(&self) -> &str {
        self.iter().next_back().unwrap_or_default()
    }

    pub(super) fn is_single(&self) -> bool {
        self.0.len() == 1
    }

    /// Whether it is one word, and that is in the list.
    pub(super) fn is_one_of(&self, list: &[&str]) -> bool {
        self.is_single() && self.has(list)
    }

    pub(super) fn has(&self, list: &[&str]) -> bool {
        self.iter().any(|word| list.contains(&word))
    }

    /// What a condition or flag of this name says when it is true. The last word is the claim; the
    /// rest is its subject.
    pub(super) fn as_name(&self) -> Meaning {
        let (last, before) = (self.last(), self.iter().nth_back(1).unwrap_or_default());
        let is_ending =
            |aside: &&str| *aside == last || aside.split_once(' ') == Some((before, last));
        let is_aside = !before.is_empty() && ASIDES.iter().any(is_ending);
        let is_subject = self.has(SUBJECTS)
            && matches!(good(last), Meaning::Whole | Meaning::Done | Meaning::Step);
        if (is_aside || is_subject) && !self.has(NEGATIONS) {
            return Meaning::Unclear;
        }
        if BUSY.contains(&last) || (BUSY.contains(&before) && PARTICLES.contains(&last)) {
            return self.read(Meaning::Unfinished);
        }
        self.read(good(last))
    }

    /// What a phase or a reason says. It may be a whole sentence.
    pub(super) fn as_phase(&self) -> Meaning {
        let words: Vec<&str> = self.iter().collect();
        let first = words.first().unwrap_or(&"");
        let opens_with_verb = first.ends_with("ing") && !LIVE.contains(first);
        let names_work = (0..words.len()).any(|start| match words[start..] {
            ["ready", "to" | "for", work, ..] | [work, "up" | "running", ..] => {
                WORK.contains(&work)
            }
            _ => false,
        });
        let ends_well = matches!(good(self.last()), Meaning::Whole | Meaning::Done);
        if self.has(NOT_YET) || ((opens_with_verb || names_work || self.has(BUSY)) && !ends_well) {
            return self.read(Meaning::Unfinished);
        }
        let best = SUCCESSES.iter().find(|(list, _)| self.has(list));
        self.read(best.map_or(Meaning::Unclear, |(_, meaning)| *meaning))
    }

    /// Lets trouble and negation outrank what the words say otherwise.
    fn read(&self, otherwise: Meaning) -> Meaning {
        for (list, trouble) in TROUBLES {
            let mut pairs = self.iter().zip([""].into_iter().chain(self.iter()));
            if pairs.any(|(word, before)| list.contains(&word) && !NEGATIONS.contains(&before)) {
                return trouble;
            }
        }
        if !self.has(NEGATIONS) {
            return otherwise;
        }
        // `NoErrors` and `NotProgressing` are no trouble, and no success either.
        let denies_trouble = self.has(BUSY) || TROUBLES.iter().any(|(list, _)| self.has(list));
        if otherwise.is_good() && !denies_trouble {
            Meaning::Unfinished
        } else {
            Meaning::Unclear
        }
    }

    /// Whether a kind of this name does one piece of work and ends.
    pub(super) fn names_finite_work(&self) -> bool {
        FINITE_WORK.contains(&self.last()) && !self.has(&["cron", "scheduled", "recurring"])
    }
}

fn run_length(bytes: &[u8], is_in_run: fn(&u8) -> bool) -> usize {
    bytes.iter().take_while(|byte| is_in_run(byte)).count()
}

fn join_phrase(words: &mut Vec<String>) {
    for phrase in PHRASES {
        let start = words.len().saturating_sub(phrase.split(' ').count());
        if words[start..].iter().eq(phrase.split(' ')) {
            words.truncate(start);
            words.push(phrase.replace(' ', ""));
        }
    }
}

/// The best comes first, and among the troubles the worst.
const SUCCESSES: [(&[&str], Meaning); 4] = [
    (WHOLE, Meaning::Whole),
    (DONE, Meaning::Done),
    (LIVE, Meaning::Live),
    (STEP, Meaning::Step),
];
const TROUBLES: [(&[&str], Meaning); 4] = [
    (BROKEN, Meaning::Broken),
    (LEAVING, Meaning::Leaving),
    (PAUSED, Meaning::Paused),
    (LACKING, Meaning::Unfinished),
];

fn good(word: &str) -> Meaning {
    let found = SUCCESSES.iter().find(|(list, _)| list.contains(&word));
    found.map_or(Meaning::Unclear, |(_, meaning)| *meaning)
}

#[cfg(test)]
mod tests {
    use super::Meaning::*;
    use super::*;

    #[test]
    fn splits_every_spelling() {
        for (text, words) in [
            ("DNSReady", "ready"),
            ("DiskOK", "disk ok"),
            ("CREATE_FAILED", "create failed"),
            ("example.com/up-to-date", "example com uptodate"),
            ("S3BucketReady", "bucket ready"),
            ("préparé 2", "pr par"),
        ] {
            assert_eq!(Words::of(text).0.join(" "), words);
        }
    }

    #[test]
    fn reads_names() {
        for (name, meaning) in [
            ("Ready", Whole),
            ("NotReady", Unfinished),
            ("Unavailable", Unfinished),
            ("ProvisioningSucceeded", Whole),
            ("ScalingUp", Unfinished),
            ("ScalingLimited", Unclear),
            ("WaitingForReady", Unfinished),
            ("ReadyForUpgrade", Unclear),
            ("HasErrors", Broken),
            ("FailedCreate", Broken),
            ("ErrorFree", Unclear),
            ("ErrorNotResolved", Broken),
            ("NoErrors", Unclear),
            ("Transferred", Unclear),
            ("ReconciliationPaused", Paused),
        ] {
            assert_eq!(Words::of(name).as_name(), meaning, "{name}");
        }
    }

    #[test]
    fn reads_phases() {
        for (phase, meaning) in [
            ("RUNNING", Live),
            ("Cluster in healthy state", Whole),
            ("Setting up the primary", Unfinished),
            ("DEPLOYED_NOT_READY", Unfinished),
            ("ProvisioningComplete", Whole),
            ("PartiallyFailed", Broken),
            ("CompletedWithErrors", Broken),
            ("OutOfSync", Unfinished),
            ("Blue", Unclear),
        ] {
            assert_eq!(Words::of(phase).as_phase(), meaning, "{phase}");
        }
    }
}
