//! The many ways in which controllers report, each judged with a schema and without.

use crdsmith_check::State::{self, Failed, Progressing, Ready, Terminating};
use crdsmith_check::{Evaluator, ReadinessSource};
use serde_json::{Map, Value, json};

use crate::support::{
    CelForm, assert_kro_admits, conditions, for_kind, judge, object, widget, widget_kind,
};

fn schema_of(value: &Value) -> Value {
    match value {
        Value::Object(fields) => {
            let properties: Map<_, _> = fields
                .iter()
                .map(|(name, value)| (name.clone(), schema_of(value)))
                .collect();
            json!({"type": "object", "properties": properties})
        }
        Value::Array(items) => {
            json!({"type": "array", "items": schema_of(items.first().unwrap_or(&json!("")))})
        }
        Value::Bool(_) => json!({"type": "boolean"}),
        Value::Number(_) => json!({"type": "integer"}),
        _ => json!({"type": "string"}),
    }
}

/// Checks both evaluators, and that neither CEL form is laxer. Returns whether the one with a
/// schema agrees.
#[track_caller]
fn check(status: &Value, state: State) -> bool {
    let (kind, object) = (
        widget_kind(schema_of(status)["properties"].take(), &[]),
        widget(status.clone()),
    );
    let (alone, informed) = (Evaluator::for_object(&object), for_kind(&kind));
    for evaluator in [&alone, &informed] {
        let verdict = evaluator.evaluate(&object);
        assert_eq!(
            (verdict.state, verdict.no_signal),
            (state, false),
            "{status}: {verdict}"
        );
    }
    let holds = informed
        .to_cel("it", Some((&kind, &kind.versions[0])))
        .is_ok_and(|expression| {
            assert_kro_admits(&expression, &kind, &kind.versions[0]);
            CelForm::new(&expression).holds(&object)
        });
    assert!(
        state == Ready || !(holds || CelForm::of(&alone, None).holds(&object)),
        "CEL holds on {status}"
    );
    holds == (state == Ready)
}

#[track_caller]
fn check_exactly(cases: impl IntoIterator<Item = (Value, State)>) {
    for (status, state) in cases {
        assert!(check(&status, state), "CEL misses {status}");
    }
}

#[test]
fn a_good_word_does_not_make_a_good_phase() {
    let phases = [
        (
            "UPDATE_ROLLBACK_COMPLETE|RollbackSucceeded|ROLLED_BACK",
            Failed,
        ),
        ("DELETE_COMPLETE", Terminating),
        (
            "WaitForReady|CheckingReady|ReadyToDeploy|BackupRunning|UpgradeRunning|ScaleUp|CleanUp",
            Progressing,
        ),
        (
            "Cluster is being created|unable to become ready|cannot be applied|Never synced|isn't ready",
            Progressing,
        ),
        (
            "ClusterUp|ClusterRunning|ReadyToUse|Ready for connections|Synchronised|Current|Started|Initialized",
            Ready,
        ),
    ];
    check_exactly(phases.iter().flat_map(|(all, state)| {
        all.split('|')
            .map(|phase| (json!({"phase": phase}), *state))
    }));
}

#[test]
fn an_early_step_is_unfinished_where_more_is_known_to_come() {
    for phase in ["Started", "Initialized", "Validated", "Working"] {
        let backup = object(
            "example.com/v1",
            "Backup",
            json!({}),
            json!({"phase": phase}),
        );
        assert_eq!(judge(&backup).state, Progressing);
        for (last, state) in [("Completed", Progressing), ("Failed", Ready)] {
            let kind = widget_kind(
                json!({"phase": {"type": "string", "enum": [phase, last]}}),
                &[],
            );
            assert_eq!(
                for_kind(&kind).evaluate(&backup).state,
                state,
                "{phase} before {last}"
            );
        }
    }
}

#[test]
fn only_an_outright_success_outweighs_a_failure_beside_it() {
    check_exactly([
        (json!({"phase": "Running", "syncStatus": "Failed"}), Failed),
        (
            json!({"phase": "Running", "components": [{"status": "Paused"}, {"status": "Failed"}]}),
            Failed,
        ),
        (
            json!({"phase": "Running", "components": [{"status": "Pending"}]}),
            Ready,
        ),
        (
            json!({"phase": "Running", "lastSyncStatus": "Failed", "backups": [{"state": "Failed"}]}),
            Ready,
        ),
        (
            json!({"phase": "Ready", "components": [{"status": "Failed"}]}),
            Ready,
        ),
        (
            json!({"phase": "Ready", "health": {"status": "Degraded"}}),
            Failed,
        ),
        (
            json!({"health": {"status": "Healthy"}, "conditions": conditions("Other=True")}),
            Ready,
        ),
        (json!({"phase": "Running", "error": "no quota"}), Failed),
        (
            json!({"phase": "Ready", "errors": [{"message": "no quota"}]}),
            Failed,
        ),
        (
            json!({"phase": "Ready", "errors": [], "lastError": "no quota"}),
            Ready,
        ),
        (
            json!({"conditions": conditions("Ready=True"), "error": "no quota"}),
            Ready,
        ),
        (json!({"phase": "Ready", "upgraded": false}), Ready),
    ]);
}

#[test]
fn an_unfinished_rollout_is_progressing() {
    check_exactly([
        (
            json!({"phase": "Running", "unavailableReplicas": 2}),
            Progressing,
        ),
        (json!({"phase": "Running", "unavailableReplicas": 0}), Ready),
        (
            json!({"phase": "Running", "currentVersion": "15.1", "targetVersion": "16"}),
            Progressing,
        ),
        (
            json!({"phase": "Running", "currentVersion": "v16.2", "targetVersion": "16"}),
            Ready,
        ),
        (
            json!({"phase": "Ready", "observed_generation": 1}),
            Progressing,
        ),
        (
            json!({"phase": "Ready", "lastAppliedGeneration": 1}),
            Progressing,
        ),
        (json!({"phase": "Ready", "generation": 1}), Ready),
    ]);
}

#[test]
fn yes_is_said_in_many_ways() {
    check_exactly([
        (json!({"status": true}), Ready),
        (json!({"status": "True"}), Ready),
        (json!({"status": "False", "phase": "Running"}), Progressing),
        (json!({"ready": "Yes"}), Ready),
        (json!({"ready": "No"}), Progressing),
        (json!({"running": true}), Ready),
        (
            json!({"running": false, "conditions": conditions("Synced=True")}),
            Ready,
        ),
        (
            json!({"conditions": [{"type": "Ready", "state": "True"}]}),
            Ready,
        ),
        (
            json!({"conditions": [{"type": "Degraded", "state": "True"}], "phase": "Running"}),
            Failed,
        ),
    ]);
    assert!(
        !judge(&object(
            "example.com/v1",
            "Backup",
            json!({}),
            json!({"running": true})
        ))
        .is_ready()
    );
}

#[test]
fn conditions_need_not_be_a_list() {
    for (answer, state) in [("True", Ready), ("False", Progressing)] {
        let condition = json!({"type": "Ready", "status": answer});
        check(&json!({"condition": condition}), state);
        check(&json!({"conditions": condition}), state);
        for map in [
            json!({"Ready": {"status": answer}}),
            json!({"ready": condition}),
            json!({"Ready": answer}),
        ] {
            assert_eq!(judge(&widget(json!({"conditions": map}))).state, state);
            check(&json!({"conditions": map, "phase": "Running"}), state);
        }
    }
    let by_type =
        json!({"type": "object", "additionalProperties": schema_of(&json!({"status": ""}))});
    assert_eq!(
        for_kind(&widget_kind(json!({"conditions": by_type}), &[])).source(),
        ReadinessSource::Inference
    );
}

#[test]
fn a_log_of_phases_is_read_from_its_end() {
    for (listed, phase, state) in [
        ("Creating=True Running=True", "Running", Ready),
        (
            "ready=True error=True initializing=True ready=True",
            "ready",
            Ready,
        ),
        ("ready=True error=True", "error", Failed),
        ("Degraded=True Ready=True", "Ready", Failed),
        ("Updating=True Ready=True", "Ready", Progressing),
    ] {
        check(
            &json!({"conditions": conditions(listed), "state": phase}),
            state,
        );
    }
}
