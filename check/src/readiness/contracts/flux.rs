//! Flux's kinds.

use crate::readiness::object::{Object, integer, no_status, text, unlisted};
use crate::readiness::{State, Verdict};

/// Reasons for `Ready=False` that old controllers give while they wait, without setting `Reconciling`.
const WAITING: [&str; 3] = ["DependencyNotReady", "SourceNotReady", "ArtifactFailed"];

/// An ArtifactGenerator has no `spec.suspend`. It is suspended by this annotation, with the value `disabled`.
pub(in crate::readiness) const GENERATOR_SWITCH: &str = "source.extensions.fluxcd.io/reconcile";

/// The steps that all Flux kinds share: a verdict unless the controller has finished with the current spec.
fn unsettled(object: Object<'_>) -> Option<Verdict> {
    if !object.status.is_object() {
        return Some(no_status());
    }
    let conditions = object.conditions();
    let ready = conditions.get("Ready");
    let unobserved = match ready {
        Some(ready) if !ready.is_fresh() => Some(ready.stale()),
        Some(ready) if ready.observed_generation().is_some() => {
            object.stale_at("status.observedGeneration")
        }
        _ => object.unobserved(),
    };
    let busy = unobserved.or_else(|| {
        Some(
            conditions
                .if_true("Reconciling")?
                .verdict(State::Progressing),
        )
    });
    match (busy, ready) {
        // The generation does not advance while Flux waits or retries, so this is the only place that says why.
        (Some(_), Some(ready)) if ready.is_fresh() && ready.is_false() => {
            Some(ready.verdict(State::Progressing))
        }
        (Some(busy), _) => Some(busy),
        (None, _) => Some(conditions.if_true("Stalled")?.verdict(State::Failed)),
    }
}

pub(super) fn helm_release(object: Object<'_>) -> Verdict {
    if let Some(verdict) = unsettled(object) {
        return verdict;
    }
    let conditions = object.conditions();
    let (attempted, released) = (
        text(&object.status["lastAttemptedRevision"]),
        released_version(object),
    );
    if !attempted.is_empty() && !released.is_empty() && attempted != released {
        let gap = format!("version {attempted} was attempted, but {released} is released");
        return match conditions.if_false("Ready") {
            Some(ready) => Verdict {
                reason: "RevisionNotReleased".into(),
                ..ready.verdict(State::Failed).about(gap)
            },
            None => Verdict::progressing("RevisionNotReleased", gap),
        }
        .in_field("status.lastAttemptedRevision");
    }
    // Flux rewrites `Released` only when it runs Helm, so its generation may lag for good.
    if let Some(released) = conditions
        .get("Released")
        .filter(|released| !released.is_true())
    {
        return released.verdict(if released.is_false() {
            State::Failed
        } else {
            State::Progressing
        });
    }
    match (conditions.get("Ready"), text(&object.status["phase"])) {
        (Some(ready), _) if ready.is_true() => ready.verdict(State::Ready),
        (Some(ready), _) if ready.is_false() && !WAITING.contains(&ready.reason()) => {
            ready.verdict(State::Failed)
        }
        (Some(ready), _) => ready.verdict(State::Progressing),
        (None, "Ready") => {
            Verdict::ready("Ready", "status.phase is Ready").in_field("status.phase")
        }
        (None, "Failed") => {
            Verdict::failed("Failed", "status.phase is Failed").in_field("status.phase")
        }
        (None, _) => unlisted("Ready"),
    }
}

fn released_version(object: Object<'_>) -> &str {
    match text(&object.status["history"][0]["chartVersion"]) {
        "" => text(&object.status["lastAppliedRevision"]),
        version => version,
    }
}

/// Flux retries without end whatever it does not call stalled, so `Ready=False` alone is not a failure.
pub(super) fn reconciled(object: Object<'_>) -> Verdict {
    unsettled(object).unwrap_or_else(|| object.conditions().require("Ready"))
}

pub(super) fn artifact_generator(object: Object<'_>) -> Verdict {
    let switch = text(&object.metadata["annotations"][GENERATOR_SWITCH]);
    if switch.eq_ignore_ascii_case("disabled") {
        return Verdict::new(
            State::Suspended,
            "Suspended",
            format!("the annotation {GENERATOR_SWITCH} is {switch}"),
        );
    }
    reconciled(object)
}

pub(super) fn external_artifact(object: Object<'_>) -> Verdict {
    let published = object.status["artifact"].is_object();
    if published && object.conditions().is_empty() {
        return Verdict::ready("ArtifactPublished", "status.artifact is set")
            .in_field("status.artifact");
    }
    match reconciled(object) {
        verdict if verdict.is_ready() && !published => {
            Verdict::progressing("NoArtifact", "status.artifact is not set")
                .in_field("status.artifact")
        }
        verdict => verdict,
    }
}

pub(in crate::readiness) fn other_revision(object: Object<'_>, expected: u32) -> Option<Verdict> {
    let found = integer(&object.status["history"][0]["version"]);
    (found != Some(expected.into())).then(|| {
        let found = found.map_or_else(|| "none".to_owned(), |found| found.to_string());
        Verdict::progressing(
            "WrongRevision",
            format!("expected revision {expected}, but {found} is released"),
        )
        .in_field("status.history[0].version")
    })
}

pub(in crate::readiness) fn other_chart_version(
    object: Object<'_>,
    expected: &str,
) -> Option<Verdict> {
    let found = released_version(object);
    let without_suffix = found.split_once('+').map_or(found, |(version, _)| version);
    (found.is_empty() || (found != expected && without_suffix != expected)).then(|| {
        let found = if found.is_empty() { "none" } else { found };
        Verdict::progressing(
            "WrongRevision",
            format!("expected chart version {expected}, but {found} is released"),
        )
        .in_field("status.history[0].chartVersion")
    })
}

pub(in crate::readiness) fn untested(object: Object<'_>) -> Option<Verdict> {
    let (reason, verdict) = match object.conditions().get("TestSuccess") {
        Some(tests) if tests.is_true() => return None,
        Some(tests) if tests.is_false() => ("TestsFailed", tests.verdict(State::Failed)),
        Some(tests) => ("TestsPending", tests.verdict(State::Progressing)),
        None => ("TestsPending", unlisted("TestSuccess")),
    };
    Some(Verdict {
        reason: reason.into(),
        ..verdict
    })
}
