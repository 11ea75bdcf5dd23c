//! What the English of condition types, phases and field names says about readiness.
//!
//! Only general words belong here, never one project's own names.

/// The whole object works, or its work has ended well.
#[rustfmt::skip]
pub(in crate::readiness) const WHOLE: &[&str] = &[
    "ready", "available", "healthy", "succeeded", "successful", "success", "succeed", "complete", "completed",
    "operational", "stable", "green", "ok", "okay", "good",
];

/// The controller has done what it is for.
#[rustfmt::skip]
pub(in crate::readiness) const DONE: &[&str] = &[
    "synced", "synchronized", "reconciled", "uptodate", "insync", "applied", "deployed", "installed", "provisioned",
    "programmed", "established", "accepted", "admitted", "valid", "compliant", "bound", "connected", "issued",
    "published", "promoted", "enforced", "released", "done", "passed", "successfully", "executed", "processed",
    "configured", "validated", "verified", "updated", "upgraded", "restored", "imported", "exported", "propagated",
    "converged", "fulfilled", "satisfied", "attached", "activated", "joined", "loaded", "reachable", "discoverable",
    "accessible", "usable", "synchronised",
];

/// A step on the way. It is the last one for some kinds, so as a phase it counts, and as a condition it does not.
#[rustfmt::skip]
pub(in crate::readiness) const STEP: &[&str] = &[
    "created", "initialized", "finished", "resolvedrefs", "started", "approved", "allocated", "resolved", "generated",
    "registered", "latest", "initialised",
];

/// Good as a phase. As a condition it may be False on a healthy object that is idle.
#[rustfmt::skip]
pub(in crate::readiness) const LIVE: &[&str] = &[
    "running", "active", "online", "enabled", "serving", "live", "normal", "up", "open", "listening", "alive", "idle",
    "standby", "inservice", "inuse", "present", "working", "watching", "monitoring", "replicating", "streaming",
    "current", "steady", "consistent", "effective", "mounted", "merged", "replicated", "ensured", "enrolled",
];

#[rustfmt::skip]
pub(in crate::readiness) const BROKEN: &[&str] = &[
    "failed", "failure", "failures", "failing", "fail", "error", "errors", "errored", "err", "exception", "degraded",
    "stalled", "invalid", "unhealthy", "rejected", "denied", "refused", "forbidden", "unauthorized", "aborted",
    "canceled", "cancelled", "expired", "revoked", "lost", "broken", "crash", "crashed", "backoff", "timeout", "timed",
    "exceeded", "fatal", "terminal", "terminated", "conflict", "conflicted", "orphan", "orphaned", "abnormal", "red",
    "critical", "unrecoverable", "misconfigured", "evicted", "unsupported", "incompatible", "faulted", "dead", "killed",
    "unsuccessful", "rollback", "rolledback",
];

/// Success is missing or still awaited, which may change by itself.
#[rustfmt::skip]
pub(in crate::readiness) const LACKING: &[&str] = &[
    "notready", "unready", "unavailable", "unknown", "inactive", "offline", "down", "disconnected", "unreachable",
    "yellow", "noncompliant", "outofsync", "outdated", "incomplete", "partial", "partially", "unschedulable", "missing",
    "blocked", "fallback", "pending", "waiting", "awaiting", "queued", "unable", "cannot",
];

/// The same, but only in a phase: as a condition, `WaitForReady` may name a step that is over.
pub(in crate::readiness) const NOT_YET: &[&str] = &["wait", "being", "checking", "never", "isn"];

/// Work under way. Inside a longer name these may be nouns, as in `ProvisioningSucceeded`.
#[rustfmt::skip]
pub(in crate::readiness) const BUSY: &[&str] = &[
    "progressing", "progress", "inprogress", "reconciling", "creating", "updating", "upgrading", "installing",
    "initializing", "provisioning", "deploying", "starting", "restarting", "scaling", "rolling", "migrating", "issuing",
    "processing", "building", "preparing", "configuring", "applying", "syncing", "restoring", "recovering", "retrying",
    "stopping", "pausing", "resuming", "resizing", "rebalancing", "remediating", "draining",
];

/// What may follow a busy word without making it a noun, as in `ScalingUp`.
pub(in crate::readiness) const PARTICLES: &[&str] = &["up", "out", "in", "back", "update"];

pub(in crate::readiness) const PAUSED: &[&str] = &[
    "paused",
    "suspended",
    "stopped",
    "halted",
    "hibernated",
    "hibernating",
    "hibernation",
];

pub(in crate::readiness) const LEAVING: &[&str] = &["deleting", "deleted", "delete", "terminating"];

pub(in crate::readiness) const NEGATIONS: &[&str] = &["not", "no", "non"];

/// In a phase, these name work under way before `up` or `running`, and work to come after `ready to` or `ready for`.
#[rustfmt::skip]
pub(in crate::readiness) const WORK: &[&str] = &[
    "backup", "restore", "migration", "upgrade", "update", "deploy", "install", "scale", "clean", "start", "warm",
    "test", "build",
];

/// Good as the phase of a server or a setting, and only a step for work that ends.
pub(super) const EARLY: &[&str] = &["initialized", "running", "started", "validated", "working"];

/// Phases that come before any success.
pub(super) const FIRST_STEPS: &[&str] = &[
    "pending",
    "creating",
    "initializing",
    "installing",
    "provisioning",
    "starting",
];

/// What a healthy object may never have been.
pub(in crate::readiness) const EVENTS: &[&str] = &[
    "upgraded", "updated", "restored", "imported", "exported", "promoted",
];

/// A longer name that ends so tells of a setting or an offer, as `ErrorReportingEnabled` does.
#[rustfmt::skip]
pub(in crate::readiness) const ASIDES: &[&str] = &[
    "enabled", "disabled", "free", "protected", "possible", "allowed", "supported", "scaled down", "update available",
    "updates available", "upgrade available",
];

/// Words of trouble that only name the subject when a good word follows, as in `DeadLetterQueueReady`.
pub(in crate::readiness) const SUBJECTS: &[&str] = &[
    "error", "failure", "dead", "crash", "timeout", "conflict", "rollback", "fallback", "terminal",
    "critical",
];

/// As the reason of a False condition: the feature is off, so nothing is awaited.
pub(super) const SWITCHED_OFF: &[&str] = &["disabled", "skipped", "unmanaged", "unused"];

/// The same, after a negation.
pub(super) const CALLED_FOR: &[&str] = &[
    "required",
    "needed",
    "applicable",
    "enabled",
    "requested",
    "used",
];

/// Read as one word.
pub(in crate::readiness) const PHRASES: &[&str] = &[
    "up to date",
    "out of sync",
    "in sync",
    "in service",
    "in use",
    "resolved refs",
    "rolled back",
];

/// Nouns for work that ends. While such an object is running, it is not done.
#[rustfmt::skip]
pub(super) const FINITE_WORK: &[&str] = &[
    "job", "run", "task", "build", "backup", "restore", "migration", "workflow", "experiment", "test", "scan",
    "request", "operation", "upgrade", "import", "export", "execution", "snapshot",
];

/// Work that runs now and then beside an object's own, and whose failure leaves the object working.
pub(in crate::readiness) const OCCASIONAL_WORK: &[&str] = &[
    "backup",
    "backups",
    "snapshot",
    "snapshots",
    "scan",
    "scans",
    "test",
    "tests",
];

/// What a controller does to bring a spec into effect.
#[rustfmt::skip]
pub(super) const CHANGES: &[&str] = &[
    "create", "creation", "update", "updated", "updating", "upgrade", "upgraded", "upgrading", "apply", "applied",
    "reconcile", "reconciled", "reconciling", "reconciliation", "sync", "synced", "install", "installed", "deploy",
    "deployed", "rollout", "resize", "resized", "modify", "patch", "operation",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::readiness) enum Meaning {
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
    pub(in crate::readiness) fn is_good(self) -> bool {
        matches!(self, Self::Whole | Self::Done | Self::Step | Self::Live)
    }
}

/// The pattern that [`Words::of`] follows, once underscores are spaces. The CEL form uses it, so both see the same words.
pub(in crate::readiness) const WORD_PATTERN: &str = r"[A-Z]?[a-z]+|[A-Z]+\b";

/// The words of a name or a short sentence, in lower case. An acronym that runs into another word is dropped.
pub(in crate::readiness) struct Words(Vec<String>);

impl Words {
    pub(in crate::readiness) fn of(text: &str) -> Self {
        let (mut words, mut rest) = (Vec::<String>::new(), text.as_bytes());
        let run = |bytes: &[u8], is_in: fn(&u8) -> bool| {
            bytes.iter().take_while(|byte| is_in(byte)).count()
        };
        while !rest.is_empty() {
            let capitals = run(rest, u8::is_ascii_uppercase);
            let end = capitals + run(&rest[capitals..], u8::is_ascii_lowercase);
            let word = match rest.get(end) {
                _ if end > capitals => &rest[capitals.saturating_sub(1)..end],
                Some(next) if next.is_ascii_digit() => &[],
                _ => &rest[..end],
            };
            if !word.is_empty() {
                words.push(String::from_utf8_lossy(word).to_ascii_lowercase());
                join_phrase(&mut words);
            }
            rest = &rest[end.max(1)..];
        }
        Self(words)
    }

    pub(in crate::readiness) fn iter(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub(in crate::readiness) fn last(&self) -> &str {
        self.iter().next_back().unwrap_or_default()
    }

    /// The only word, if there is just one.
    pub(in crate::readiness) fn sole(&self) -> Option<&str> {
        (self.0.len() == 1).then(|| self.last())
    }

    pub(in crate::readiness) fn has(&self, list: &[&str]) -> bool {
        self.iter().any(|word| list.contains(&word))
    }

    /// What a condition or flag of this name says when it is true. The last word is the claim; the rest is its subject.
    pub(in crate::readiness) fn as_name(&self) -> Meaning {
        let mut backwards = self.iter().rev();
        let (last, before) = (
            backwards.next().unwrap_or_default(),
            backwards.next().unwrap_or_default(),
        );
        let is_aside = !before.is_empty()
            && ASIDES
                .iter()
                .any(|aside| *aside == last || aside.split_once(' ') == Some((before, last)));
        let is_subject = self.has(SUBJECTS)
            && matches!(good(last), Meaning::Whole | Meaning::Done | Meaning::Step);
        if (is_aside || is_subject) && !self.has(NEGATIONS) {
            return Meaning::Unclear;
        }
        let busy = BUSY.contains(&last) || (BUSY.contains(&before) && PARTICLES.contains(&last));
        self.read(if busy {
            Meaning::Unfinished
        } else {
            good(last)
        })
    }

    /// What a phase or a reason says. It may be a whole sentence.
    pub(in crate::readiness) fn as_phase(&self) -> Meaning {
        let best = [Meaning::Whole, Meaning::Done, Meaning::Live, Meaning::Step]
            .into_iter()
            .find(|meaning| self.iter().any(|word| good(word) == *meaning));
        let opens_with_verb = self
            .iter()
            .next()
            .is_some_and(|first| first.ends_with("ing") && !LIVE.contains(&first));
        let ends_well = matches!(good(self.last()), Meaning::Whole | Meaning::Done);
        let words: Vec<&str> = self.iter().collect();
        let names_work = (0..words.len()).any(|start| match words[start..] {
            ["ready", "to" | "for", work, ..] | [work, "up" | "running", ..] => {
                WORK.contains(&work)
            }
            _ => false,
        });
        let busy =
            self.has(NOT_YET) || ((opens_with_verb || names_work || self.has(BUSY)) && !ends_well);
        self.read(if busy {
            Meaning::Unfinished
        } else {
            best.unwrap_or(Meaning::Unclear)
        })
    }

    /// Lets trouble and negation outrank what the words say otherwise.
    fn read(&self, otherwise: Meaning) -> Meaning {
        let troubles = [
            (BROKEN, Meaning::Broken),
            (LEAVING, Meaning::Leaving),
            (PAUSED, Meaning::Paused),
            (LACKING, Meaning::Unfinished),
        ];
        let previous = [""].into_iter().chain(self.iter());
        let affirmed: Vec<&str> = self
            .iter()
            .zip(previous)
            .filter(|(_, before)| !NEGATIONS.contains(before))
            .map(|(word, _)| word)
            .collect();
        if let Some((_, trouble)) = troubles
            .iter()
            .find(|(list, _)| affirmed.iter().any(|word| list.contains(word)))
        {
            return *trouble;
        }
        match self.has(NEGATIONS) {
            false => otherwise,
            // `NoErrors` and `NotProgressing` are no trouble, and no success either.
            true if self.has(BUSY) || troubles.iter().any(|(list, _)| self.has(list)) => {
                Meaning::Unclear
            }
            true if otherwise.is_good() => Meaning::Unfinished,
            true => Meaning::Unclear,
        }
    }

    /// Whether a kind of this name does one piece of work and ends.
    pub(super) fn names_finite_work(&self) -> bool {
        FINITE_WORK.contains(&self.last()) && !self.has(&["cron", "scheduled", "recurring"])
    }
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

fn good(word: &str) -> Meaning {
    [
        (WHOLE, Meaning::Whole),
        (DONE, Meaning::Done),
        (STEP, Meaning::Step),
        (LIVE, Meaning::Live),
    ]
    .into_iter()
    .find(|(list, _)| list.contains(&word))
    .map_or(Meaning::Unclear, |(_, meaning)| meaning)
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
