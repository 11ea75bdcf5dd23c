//! Kinds with no contract.

use crdsmith_check::State::{self, Failed, Progressing, Ready, Suspended, Terminating};
use crdsmith_check::{Evaluator, ReadinessSource};
use crdsmith_schema::Kind;
use serde_json::{Value, json};

use crate::support::{
    CelForm, assert_kro_admits, conditions, conditions_schema, for_kind, judge, object, widget,
    widget_crd, widget_kind,
};

/// Also holds the CEL form to the same answer.
#[track_caller]
fn check(kind: &Kind, status: Value, state: State) {
    let (evaluator, mut object) = (for_kind(kind), widget(status));
    object["spec"]["replicas"] = json!(2);
    let verdict = evaluator.evaluate(&object);
    assert_eq!(verdict.state, state, "{}: {verdict}", object["status"]);
    let expression = evaluator
        .to_cel("it", Some((kind, &kind.versions[0])))
        .unwrap();
    assert_kro_admits(&expression, kind, &kind.versions[0]);
    assert_eq!(
        CelForm::new(&expression).holds(&object),
        state == Ready,
        "{}: {expression}",
        object["status"]
    );
}

#[test]
fn conditions_are_read_by_their_words() {
    let kind = widget_kind(json!({"conditions": conditions_schema()}), &[]);
    for (listed, state) in [
        ("", Progressing),
        ("Ready=True", Ready),
        ("Ready=Unknown", Progressing),
        ("Ready=False/Creating", Progressing),
        ("Ready=False/InvalidSpec", Failed),
        ("Ready=False/InvalidSpec Reconciling=True", Progressing),
        ("Reconciling=True Stalled=True", Failed),
        ("Ready=True Degraded=True", Failed),
        ("Ready=True Paused=True", Suspended),
        ("Ready=True Synced=False/ReconcileError", Failed),
        ("Ready=True StorageResizing=True", Progressing),
        (
            "Ready=True MetricsAvailable=False Active=False Warning=True",
            Ready,
        ),
        ("Available=True MetricsAvailable=False", Progressing),
        (
            "Available=True Progressing=True/NewReplicaSetAvailable",
            Ready,
        ),
        (
            "Available=True Progressing=True/ReplicaSetUpdated",
            Progressing,
        ),
        (
            "Available=True Progressing=False/ProgressDeadlineExceeded",
            Failed,
        ),
        ("Installed=True StorageReady=True", Ready),
        ("NotReady=True", Progressing),
        ("Degraded=False", Progressing),
        ("Created=True Running=True", Progressing),
        (
            "Ready=True Upgraded=False/NotRequired Updated=False/NotUpdated",
            Ready,
        ),
        ("Ready=True Upgraded=False/UpgradeFailed", Failed),
        ("Ready=True Updated=False/Updating", Progressing),
        ("Ready=True Completed=False", Progressing),
        ("Available=True Upgraded=False", Progressing),
        (
            "Ready=True ErrorFree=True ErrorReportingEnabled=True ScaledDown=True DeadLetterQueueReady=True",
            Ready,
        ),
        ("Ready=True FailedCreate=True", Failed),
        ("Available=True UpgradeAvailable=False", Ready),
        ("UpgradeAvailable=True RollbackSucceeded=True", Progressing),
        ("Available=True Progressing=True/AsExpected", Ready),
        ("Available=True Progressing=False/Timeout", Failed),
        ("Degraded=False Progressing=False", Ready),
        ("Degraded=False Progressing=False/Pending", Progressing),
        (
            "Degraded=False Progressing=False Available=False",
            Progressing,
        ),
        ("Ready=True@1", Progressing),
        ("Ready=False/Failed@1", Progressing),
        ("Ready=True@2 Installed=True@1", Ready),
        ("Accepted=True@2 Programmed=True@1", Progressing),
    ] {
        check(&kind, json!({"conditions": conditions(listed)}), state);
    }
}

#[test]
fn an_object_alone_is_judged_by_its_fields() {
    for (status, state) in [
        (Value::Null, Progressing),
        (json!({"phase": "Running"}), Ready),
        (json!({"phase": "NotReady"}), Progressing),
        (json!({"phase": "Deleting"}), Terminating),
        (
            json!({"phase": "Mauve", "storageState": "Ready"}),
            Progressing,
        ),
        (json!({"state": "CREATE_FAILED"}), Failed),
        (json!({"phase": "Ready", "health": "red"}), Failed),
        (
            json!({"phase": "Ready", "lastBackupStatus": "Failed"}),
            Ready,
        ),
        (json!({"desiredState": "Running"}), Progressing),
        (
            json!({"phase": "Running", "observedGeneration": 1}),
            Progressing,
        ),
        (
            json!({"phase": "Running", "observedGeneration": "1"}),
            Progressing,
        ),
        (
            json!({"phase": "Running", "observedGeneration": "5d41402abc"}),
            Ready,
        ),
        (json!({"ready": true}), Ready),
        (json!({"ready": false}), Progressing),
        (json!({"ready": "2/3"}), Progressing),
        (json!({"ready": true, "failureMessage": "no quota"}), Failed),
        (json!({"readyReplicas": 3, "replicas": 3}), Ready),
        (
            json!({"readyReplicas": 3, "updatedReplicas": 2, "replicas": 3}),
            Progressing,
        ),
        (json!({"readyReplicas": 0, "replicas": 0}), Progressing),
        (json!({"jobStatus": {"state": "RUNNING"}}), Ready),
        (
            json!({"members": [{"state": "up"}, {"state": "down"}]}),
            Progressing,
        ),
        (
            json!({"conditions": [{"type": "Ready", "status": true}]}),
            Ready,
        ),
        (
            json!({"conditions": conditions("Available=True TlsReady=False/NotRequired")}),
            Ready,
        ),
        (
            json!({"phase": "Running", "conditions": conditions("Degraded=False@1")}),
            Progressing,
        ),
    ] {
        let object = widget(status);
        assert_eq!(judge(&object).state, state, "{}", object["status"]);
    }
}

#[test]
fn running_is_unfinished_for_work_that_ends() {
    let state = |kind| {
        judge(&object(
            "example.com/v1",
            kind,
            json!({}),
            json!({"phase": "Running"}),
        ))
        .state
    };
    assert_eq!(
        [
            state("Database"),
            state("DatabaseBackup"),
            state("ScheduledBackup")
        ],
        [Ready, Progressing, Ready]
    );

    let kind = widget_kind(
        json!({"phase": {"type": "string", "enum": ["Running", "Completed", "Failed", "Mauve"]}}),
        &[],
    );
    for (phase, state) in [
        ("Running", Progressing),
        ("Completed", Ready),
        ("Failed", Failed),
        ("Mauve", Progressing),
    ] {
        check(&kind, json!({"phase": phase}), state);
    }
    assert_eq!(
        for_kind(&kind).describe(),
        "Inferred from status.phase, spec.paused. Ready when something there reports success, and nothing reports a \
         failure, a pause or unfinished work. As a phase, running counts as unfinished. These phases prove nothing: Mauve."
    );
}

#[test]
fn a_column_chooses_the_condition_but_not_its_polarity() {
    let fields = json!({"conditions": conditions_schema()});
    let paused = ("Paused", ".status.conditions[?(@.type==\"Paused\")].status");
    let kind = widget_kind(
        fields.clone(),
        &[
            paused,
            ("Ready", ".status.conditions[?(@.type == 'Wired')].status"),
        ],
    );
    check(
        &kind,
        json!({"conditions": conditions("Wired=True")}),
        Ready,
    );
    check(
        &kind,
        json!({"conditions": conditions("Accepted=True")}),
        Progressing,
    );
    check(
        &kind,
        json!({"conditions": conditions("Wired=True Paused=True")}),
        Suspended,
    );
    check(
        &widget_kind(fields, &[paused]),
        json!({"conditions": conditions("Available=True Paused=False")}),
        Ready,
    );
}

#[test]
fn a_column_finds_a_field_with_an_unusual_name() {
    let kind = widget_kind(
        json!({"mood": {"type": "string"}}),
        &[("Status", ".status.mood")],
    );
    assert_eq!(for_kind(&kind).source(), ReadinessSource::Inference);
    check(&kind, json!({"mood": "Cluster is healthy"}), Ready);
    check(
        &kind,
        json!({"mood": "Setting up a healthy cluster"}),
        Progressing,
    );
}

#[test]
fn counts_flags_and_parts_in_a_schema() {
    let number = json!({"type": "integer"});
    let counted = widget_kind(
        json!({"readyReplicas": number, "observedGeneration": number}),
        &[],
    );
    check(
        &counted,
        json!({"readyReplicas": 2, "observedGeneration": 2}),
        Ready,
    );
    check(
        &counted,
        json!({"readyReplicas": 2, "observedGeneration": 1}),
        Progressing,
    );
    check(&counted, json!({"observedGeneration": 2}), Progressing);

    let flagged = widget_kind(
        json!({"ready": {"type": "boolean"}, "degraded": {"type": "boolean"}}),
        &[],
    );
    check(&flagged, json!({"ready": true, "degraded": false}), Ready);
    check(&flagged, json!({"ready": true, "degraded": true}), Failed);

    let part = json!({"type": "object", "properties": {"state": {"type": "string"}}});
    let parted = widget_kind(
        json!({"statuses": {"type": "object", "additionalProperties": part}}),
        &[],
    );
    check(
        &parted,
        json!({"statuses": {"a": {"state": "Accepted"}}}),
        Ready,
    );
    check(
        &parted,
        json!({"statuses": {"a": {"state": "Accepted"}, "b": {"state": "Rejected"}}}),
        Failed,
    );
    check(&parted, json!({"statuses": {}}), Progressing);
}

#[test]
fn a_kind_that_cannot_hold_a_status_is_ready_once_it_exists() {
    let mut without = widget_crd(json!({}), &[]);
    without["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]
        .as_object_mut()
        .unwrap()
        .remove("status");
    for kind in [
        Kind::from_crd(&without).unwrap(),
        widget_kind(json!({}), &[]),
    ] {
        assert_eq!(for_kind(&kind).source(), ReadinessSource::NoStatus);
        check(&kind, Value::Null, Ready);
    }
    without["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["x-kubernetes-preserve-unknown-fields"] =
        json!(true);
    let free = for_kind(&Kind::from_crd(&without).unwrap());
    assert_eq!(free.source(), ReadinessSource::NoSignal);
    assert_eq!(free.evaluate(&widget(Value::Null)).state, Progressing);
    assert_eq!(
        free.evaluate(&widget(json!({"phase": "Ready"}))).state,
        Ready
    );
}

#[test]
fn a_kind_with_no_signal_is_marked_and_gets_a_suggestion() {
    let kind = widget_kind(
        json!({"count": {"type": "integer"}, "url": {"type": "string"}}),
        &[],
    );
    let (evaluator, object) = (
        for_kind(&kind),
        widget(json!({"url": "https://example.com"})),
    );
    assert_eq!(evaluator.source(), ReadinessSource::NoSignal);
    let verdict = evaluator.evaluate(&object);
    assert_eq!((verdict.state, verdict.no_signal), (Progressing, true));
    assert!(
        evaluator
            .to_cel("it", None)
            .unwrap_err()
            .cause()
            .contains("no field that would show it")
    );

    let rules = Evaluator::suggested_rules(&kind, &kind.versions[0]).unwrap();
    assert_eq!(rules.current, "has(status.url)");
    rules.check(&kind, &kind.versions[0]).unwrap();
    assert!(
        Evaluator::from_rules(&rules)
            .unwrap()
            .evaluate(&object)
            .is_ready()
    );
}

#[test]
fn an_object_that_may_still_report_is_not_marked() {
    let marked = |status| judge(&widget(status)).no_signal;
    assert!(marked(json!({"url": "https://example.com"})));
    for status in [
        Value::Null,
        json!({}),
        json!({"observedGeneration": 2}),
        json!({"url": "", "conditions": []}),
    ] {
        assert!(!marked(status));
    }
    let telling = for_kind(&widget_kind(
        json!({"phase": {"type": "string"}, "url": {"type": "string"}}),
        &[],
    ));
    assert!(
        !telling
            .evaluate(&widget(json!({"url": "https://example.com"})))
            .no_signal
    );
}

#[test]
fn a_chosen_condition_about_one_aspect_hides_no_failed_part() {
    let fields = json!({"conditions": conditions_schema(), "memberHealth": {"type": "string"}});
    let kind = widget_kind(
        fields,
        &[("Applied", ".status.conditions[?(@.type=='Applied')].status")],
    );
    check(
        &kind,
        json!({"conditions": conditions("Applied=True"), "memberHealth": "Healthy"}),
        Ready,
    );
    check(
        &kind,
        json!({"conditions": conditions("Applied=True"), "memberHealth": "Unhealthy"}),
        Failed,
    );
}

#[test]
fn a_free_form_status_subresource_is_awaited_and_judged_from_the_object() {
    let open = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let with_a_field = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {"url": {"type": "string"}}});
    let with_status = |status: &Value| json!({"type": "object", "properties": {"status": status}});
    for schema in [with_status(&open), with_status(&with_a_field), open] {
        let mut crd = widget_crd(json!({}), &[]);
        crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = schema;
        assert_eq!(
            for_kind(&Kind::from_crd(&crd).unwrap()).source(),
            ReadinessSource::NoSignal
        );

        crd["spec"]["versions"][0]["subresources"] = json!({"status": {}});
        let kind = Kind::from_crd(&crd).unwrap();
        let no_signal = |status| for_kind(&kind).evaluate(&widget(status)).no_signal;
        assert!(!no_signal(Value::Null));
        assert!(no_signal(json!({"url": "https://example.com"})));
        check(&kind, json!({}), Progressing);
        check(
            &kind,
            json!({"conditions": conditions("Ready=False/Creating")}),
            Progressing,
        );
        check(
            &kind,
            json!({"conditions": conditions("Ready=True")}),
            Ready,
        );
        check(&kind, json!({"phase": "Failed"}), Failed);

        let column = json!({"name": "Ready", "type": "string", "jsonPath": ".status.conditions[?(@.type=='Wired')].status"});
        crd["spec"]["versions"][0]["additionalPrinterColumns"] = json!([column]);
        let kind = Kind::from_crd(&crd).unwrap();
        check(
            &kind,
            json!({"conditions": conditions("Accepted=True")}),
            Progressing,
        );
        check(
            &kind,
            json!({"conditions": conditions("Wired=True")}),
            Ready,
        );
    }
}

#[test]
fn a_failure_outweighs_an_older_success() {
    const NOON: &str = "2026-03-01T12:00:00Z";
    const EARLIER: &str = "2026-03-01T11:59:59.9Z";
    const LATER: &str = "2026-03-01T12:00:01+00:00";
    let kind = widget_kind(json!({"conditions": conditions_schema()}), &[]);
    let status = |listed, time| {
        let mut listed = conditions(listed);
        listed[0]["lastTransitionTime"] = json!(NOON);
        listed[1]["lastTransitionTime"] = json!(time);
        json!({"conditions": listed})
    };
    for (listed, time, state) in [
        (
            "Ready=True LastOperation=False/UpdateFailure",
            LATER,
            Failed,
        ),
        ("Ready=True LastOperation=False/UpdateFailure", NOON, Failed),
        ("Ready=True ConfigApplied=False/Error", "", Failed),
        ("Ready=True Issuing=False/Failed", LATER, Failed),
        ("Ready=True VolumeReady=False/QuotaExceeded", LATER, Failed),
        ("Available=True Resize=False/Rejected", LATER, Failed),
        (
            "Ready=False/Creating LastOperation=False/CreateFailure",
            LATER,
            Progressing,
        ),
        (
            "Ready=True LastOperation=False/UpdateFailure@1",
            LATER,
            Ready,
        ),
        (
            "Ready=True LastBackupSucceeded=False/BackupFailed",
            LATER,
            Ready,
        ),
        ("Ready=True Degraded=False/ErrorCleared", LATER, Ready),
    ] {
        assert_eq!(
            judge(&widget(status(listed, time))).state,
            state,
            "{listed} at {time}"
        );
        check(&kind, status(listed, time), state);
    }

    // The CEL form reads neither times nor negations, so it would wait for these.
    assert!(
        judge(&widget(status(
            "Ready=True LastOperation=False/NoError",
            LATER
        )))
        .is_ready()
    );
    assert!(
        judge(&widget(status(
            "Ready=True LastOperation=False/UpdateFailure",
            EARLIER
        )))
        .is_ready()
    );
    assert!(
        judge(&widget(status(
            "Ready=True MetricsAvailable=False/Error",
            NOON
        )))
        .is_ready()
    );

    let mut informational = status("Ready=True Active=False/TimedOut", LATER);
    informational["conditions"][1]["severity"] = json!("Info");
    assert!(judge(&widget(informational)).is_ready());
}
