//! The kinds that Kubernetes itself implements.

use crate::readiness::object::{Object, integer, items, no_status, text, unlisted};
use crate::readiness::{State, Verdict};

pub(in crate::readiness) const DEPLOYMENT_COUNTS: [&str; 4] = [
    "updatedReplicas",
    "replicas",
    "readyReplicas",
    "availableReplicas",
];
pub(in crate::readiness) const STATEFUL_SET_COUNTS: [&str; 3] =
    ["replicas", "readyReplicas", "availableReplicas"];
pub(in crate::readiness) const DAEMON_SET_COUNTS: [&str; 3] =
    ["currentNumberScheduled", "numberReady", "numberAvailable"];
pub(in crate::readiness) const REPLICA_SET_COUNTS: [&str; 4] = [
    "replicas",
    "fullyLabeledReplicas",
    "readyReplicas",
    "availableReplicas",
];

/// Reasons for a container to wait that need a change.
pub(in crate::readiness) const STUCK: [&str; 6] = [
    "CrashLoopBackOff",
    "ImagePullBackOff",
    "ErrImagePull",
    "ErrImageNeverPull",
    "InvalidImageName",
    "CreateContainerConfigError",
];

fn wanted_replicas(object: Object<'_>) -> i64 {
    integer(&object.spec["replicas"]).unwrap_or(1)
}

/// The verdict for the first count that `fits` refuses.
fn miscount(
    object: Object<'_>,
    fields: &[&str],
    fits: fn(&i64, &i64) -> bool,
    wanted: i64,
) -> Option<Verdict> {
    fields.iter().find_map(|field| {
        let count = integer(&object.status[*field]).unwrap_or(0);
        (!fits(&count, &wanted)).then(|| {
            Verdict::progressing(
                "RollingOut",
                format!("{field} is {count}, and {wanted} wanted"),
            )
            .in_field(format!("status.{field}"))
        })
    })
}

fn rolled_out(wanted: i64) -> Verdict {
    Verdict::ready(
        "RolledOut",
        format!("{wanted} of {wanted} pods are available"),
    )
}

fn updates_on_delete(object: Object<'_>) -> bool {
    object.spec["updateStrategy"]["type"] == "OnDelete"
}

pub(super) fn deployment(object: Object<'_>) -> Verdict {
    if let Some(unobserved) = object.unobserved() {
        return unobserved;
    }
    let (conditions, wanted) = (object.conditions(), wanted_replicas(object));
    let progress = conditions.get("Progressing");
    if let Some(overdue) =
        progress.filter(|progress| progress.reason() == "ProgressDeadlineExceeded")
    {
        return overdue.verdict(State::Failed);
    }
    if let Some(miscount) = miscount(object, &DEPLOYMENT_COUNTS, i64::eq, wanted) {
        // A quota or an admission rule says more than the count does.
        return conditions
            .if_true("ReplicaFailure")
            .map_or(miscount, |cause| cause.verdict(State::Progressing));
    }
    match (conditions.get("Available"), progress) {
        (None, _) => unlisted("Available"),
        (Some(available), _) if !available.is_true() => available.verdict(State::Progressing),
        (_, Some(progress)) if progress.reason() != "NewReplicaSetAvailable" => {
            progress.verdict(State::Progressing)
        }
        _ => rolled_out(wanted),
    }
}

pub(super) fn stateful_set(object: Object<'_>) -> Verdict {
    let wanted = wanted_replicas(object);
    let partition =
        integer(&object.spec["updateStrategy"]["rollingUpdate"]["partition"]).unwrap_or(0);
    let to_update = if updates_on_delete(object) {
        i64::MIN
    } else {
        wanted.saturating_sub(partition)
    };
    object
        .unobserved()
        .or_else(|| miscount(object, &STATEFUL_SET_COUNTS, i64::eq, wanted))
        .or_else(|| miscount(object, &["updatedReplicas"], i64::ge, to_update))
        .unwrap_or_else(|| rolled_out(wanted))
}

pub(super) fn daemon_set(object: Object<'_>) -> Verdict {
    let wanted = integer(&object.status["desiredNumberScheduled"]).unwrap_or(0);
    let to_update = if updates_on_delete(object) {
        i64::MIN
    } else {
        wanted
    };
    object
        .unobserved()
        // With no generation to check, the zeros of a missing status would pass for a set that needs no pod.
        .or_else(|| {
            object
                .status
                .as_object()
                .is_none_or(|status| status.is_empty())
                .then(no_status)
        })
        .or_else(|| miscount(object, &DAEMON_SET_COUNTS, i64::ge, wanted))
        .or_else(|| miscount(object, &["updatedNumberScheduled"], i64::ge, to_update))
        .unwrap_or_else(|| rolled_out(wanted))
}

pub(super) fn replica_set(object: Object<'_>) -> Verdict {
    let wanted = wanted_replicas(object);
    object
        .unobserved()
        .or_else(|| {
            Some(
                object
                    .conditions()
                    .if_true("ReplicaFailure")?
                    .verdict(State::Progressing),
            )
        })
        .or_else(|| miscount(object, &REPLICA_SET_COUNTS, i64::eq, wanted))
        .unwrap_or_else(|| rolled_out(wanted))
}

pub(super) fn job(object: Object<'_>) -> Verdict {
    let conditions = object.conditions();
    match (
        conditions
            .if_true("Failed")
            .or(conditions.if_true("FailureTarget")),
        conditions.if_true("Complete"),
    ) {
        (Some(failure), _) => failure.verdict(State::Failed),
        (None, Some(complete)) => complete.verdict(State::Ready),
        (None, None) => {
            let [active, succeeded, failed] = ["active", "succeeded", "failed"]
                .map(|count| integer(&object.status[count]).unwrap_or(0));
            Verdict::progressing(
                "NotComplete",
                format!("pods: {active} active, {succeeded} succeeded, {failed} failed"),
            )
        }
    }
}

fn by_phase(object: Object<'_>, state: State) -> Verdict {
    match text(&object.status["phase"]) {
        "" => no_status(),
        phase => {
            Verdict::new(state, phase, format!("status.phase is {phase}")).in_field("status.phase")
        }
    }
}

pub(super) fn pod(object: Object<'_>) -> Verdict {
    let (phase, conditions) = (text(&object.status["phase"]), object.conditions());
    if phase == "Failed" {
        return in_own_words(by_phase(object, State::Failed), object.status);
    }
    let containers = ["initContainerStatuses", "containerStatuses"]
        .into_iter()
        .flat_map(|list| items(&object.status[list]));
    for container in containers {
        let (name, waiting) = (text(&container["name"]), &container["state"]["waiting"]);
        if STUCK.contains(&text(&waiting["reason"])) {
            let mut verdict = in_own_words(Verdict::failed("", "it cannot start"), waiting);
            verdict.details.container = Some(name.to_owned());
            return verdict.about(format_args!("container {name}"));
        }
    }
    match (
        phase,
        conditions.get("Ready"),
        conditions.if_false("PodScheduled"),
    ) {
        ("Succeeded", ..) => by_phase(object, State::Ready),
        ("Running", Some(ready), _) => ready.verdict(if ready.is_true() {
            State::Ready
        } else {
            State::Progressing
        }),
        (_, _, Some(unscheduled)) => unscheduled.verdict(State::Progressing),
        _ => by_phase(object, State::Progressing),
    }
}

fn in_own_words(mut verdict: Verdict, source: &serde_json::Value) -> Verdict {
    for (ours, field) in [
        (&mut verdict.reason, "reason"),
        (&mut verdict.message, "message"),
    ] {
        if let Some(theirs) = source[field].as_str().filter(|theirs| !theirs.is_empty()) {
            theirs.clone_into(ours);
        }
    }
    verdict
}

pub(super) fn claim(object: Object<'_>) -> Verdict {
    let state = match text(&object.status["phase"]) {
        "Bound" => State::Ready,
        "Lost" => State::Failed,
        _ => State::Progressing,
    };
    by_phase(object, state)
}

pub(super) fn volume(object: Object<'_>) -> Verdict {
    let state = match text(&object.status["phase"]) {
        "Available" | "Bound" => State::Ready,
        "Failed" => State::Failed,
        _ => State::Progressing,
    };
    in_own_words(by_phase(object, state), object.status)
}

pub(super) fn reply(object: Object<'_>) -> Verdict {
    in_own_words(
        Verdict::failed("NotAnObject", "this is the server's reply, and no object"),
        object.root,
    )
}

pub(super) fn namespace(object: Object<'_>) -> Verdict {
    let state = match text(&object.status["phase"]) {
        "Active" => State::Ready,
        "Terminating" => State::Terminating,
        _ => State::Progressing,
    };
    by_phase(object, state)
}

pub(super) fn load_balancer(object: Object<'_>) -> Verdict {
    match items(&object.status["loadBalancer"]["ingress"]) {
        [] => Verdict::progressing("NoAddress", "no address is published yet"),
        _ => Verdict::ready("AddressAssigned", "an address is published"),
    }
    .in_field("status.loadBalancer.ingress")
}

pub(super) fn disruption_budget(object: Object<'_>) -> Verdict {
    let broken = object
        .conditions()
        .if_false("DisruptionAllowed")
        .filter(|allowed| allowed.reason() == "SyncFailed");
    object
        .unobserved()
        .or_else(|| Some(broken?.verdict(State::Failed)))
        .unwrap_or_else(|| Verdict::ready("Observed", "the budget is in force"))
}

pub(super) fn definition(object: Object<'_>) -> Verdict {
    let conditions = object.conditions();
    match (
        conditions.if_false("NamesAccepted"),
        conditions.get("Established"),
    ) {
        (Some(clash), _) => clash.verdict(State::Failed),
        (None, Some(established)) if established.is_true() => established.verdict(State::Ready),
        (None, Some(established)) => established.verdict(State::Progressing),
        (None, None) => unlisted("Established"),
    }
}
