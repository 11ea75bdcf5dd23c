//! The stored form. Generated crates and clusters hold what the compatibility fixture holds.

use std::time::Duration;

use crdsmith_check::{Evaluator, Rules, State, Verdict};
use serde_json::{Value, json};

use crate::support::{conditions_schema, for_kind, widget_kind};

#[test]
fn every_stored_evaluator_reads_judges_and_writes_as_it_did() {
    for line in include_str!("../../../tests/compatibility/v0_1/evaluators.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let evaluator: Evaluator = serde_json::from_value(case["evaluator"].clone()).unwrap();
        let verdict = evaluator.evaluate_after(&case["object"], Duration::from_secs(100));
        assert_eq!(verdict.state.to_string(), case["state"], "{line}");
        assert_eq!(json!(evaluator), case["evaluator"]);
    }
}

#[test]
fn a_round_trip_changes_nothing() {
    let fields = json!({"conditions": conditions_schema(), "phase": {"type": "string", "enum": ["Running", "Done", "Odd"]}});
    let inferred = for_kind(&widget_kind(
        fields,
        &[("Ready", ".status.conditions[?(@.type=='Ready')].status")],
    ));
    let rules = Evaluator::from_rules(
        &Rules::new("example.com/v1", "Widget", "status.up").failed("status.down"),
    )
    .unwrap();
    let all = inferred
        .and(rules)
        .and(Evaluator::ready_when("it", ["true"]).unwrap())
        .with_test_success()
        .with_revision(2);
    let all = all
        .with_controller_name("example.com/gw")
        .with_timeout(Duration::from_millis(1500));
    assert_eq!(
        serde_json::from_str::<Evaluator>(&serde_json::to_string(&all).unwrap()).unwrap(),
        all
    );
}

#[test]
fn only_an_evaluator_that_needs_it_has_the_newer_revision() {
    for (api_version, kind, revision, contract) in [
        (
            "kustomize.toolkit.fluxcd.io/v1",
            "Kustomization",
            1,
            "FluxSource",
        ),
        ("tekton.dev/v1", "Task", 1, "Present"),
        (
            "notification.toolkit.fluxcd.io/v1beta3",
            "Alert",
            2,
            "FluxNotification",
        ),
        (
            "source.extensions.fluxcd.io/v1beta1",
            "ArtifactGenerator",
            2,
            "ArtifactGenerator",
        ),
        ("monitoring.coreos.com/v1", "Probe", 2, "PrometheusConfig"),
        ("networking.istio.io/v1", "Sidecar", 2, "IstioConfig"),
        (
            "operator.victoriametrics.com/v1beta1",
            "VMRule",
            2,
            "VictoriaMetricsConfig",
        ),
    ] {
        let evaluator = Evaluator::for_object(&json!({"apiVersion": api_version, "kind": kind}));
        let stored = json!({"revision": revision, "all": [{"check": {"contract": contract}}]});
        assert_eq!(json!(evaluator), stored);
        assert_eq!(
            serde_json::from_value::<Evaluator>(stored).unwrap(),
            evaluator
        );
        assert_eq!(
            json!(Evaluator::exists().and(evaluator))["revision"],
            revision
        );
    }
}

#[test]
fn what_cannot_be_read_in_full_is_refused() {
    for (stored, expected) in [
        (
            r#"{"revision":3,"anything":[]}"#,
            "has revision 3, and this release reads up to 2; update crdsmith",
        ),
        (r#"{"revision":1,"all":[]}"#, "holds no check"),
        (
            r#"{"revision":1,"all":[{"check":"novel"}]}"#,
            "unknown variant `novel`",
        ),
        (
            r#"{"revision":1,"all":[{"check":"off"}],"also":1}"#,
            "unknown field `also`",
        ),
        (
            r#"{"revision":2,"all":[{"check":{"contract":"Novel"}}]}"#,
            "unknown contract `Novel`",
        ),
        (r#"{"revision":1,"all":[{"che"#, "EOF"),
        (r#"{"all":[{"check":"off"}]}"#, "missing field `revision`"),
    ] {
        let error = serde_json::from_str::<Evaluator>(stored)
            .unwrap_err()
            .to_string();
        assert!(error.contains(expected), "{error}");

        let evaluator = Evaluator::from_stored(stored);
        let verdict = evaluator.evaluate(&json!({"apiVersion": "v1", "kind": "ConfigMap"}));
        assert_eq!(
            verdict,
            Verdict::new(State::Failed, "UnreadableEvaluator", error)
        );
        assert!(evaluator.to_cel("it", None).is_err());
        assert!(serde_json::from_value::<Evaluator>(json!(evaluator)).is_err());
    }
}

#[test]
fn an_evaluator_can_be_shared_between_threads() {
    let evaluator = Evaluator::ready_when("it", ["it.up"]).unwrap();
    let ready = std::thread::scope(|scope| {
        scope
            .spawn(|| evaluator.evaluate(&json!({"up": true})))
            .join()
            .unwrap()
    });
    assert!(ready.is_ready());
}
