//! The stored form. Generated crates and clusters hold what the compatibility fixture holds.

use std::time::Duration;

use crdsmith_check::{Evaluator, Rules};
use serde_json::{Value, json};

use crate::support::{cli, conditions_schema, for_kind, widget_crd, widget_kind};

#[test]
fn every_stored_evaluator_reads_judges_and_writes_as_it_did() {
    for line in include_str!("../compatibility/v0_1/evaluators.jsonl").lines() {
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
fn generated_code_names_the_revision_that_its_runtime_must_read() {
    let cli = cli();
    for (group, kind, is_guarded) in [
        ("example.com", "Widget", false),
        ("networking.istio.io", "Sidecar", true),
    ] {
        let mut crd = widget_crd(json!({"conditions": conditions_schema()}), &[]);
        crd["metadata"]["name"] = json!(format!("widgets.{group}"));
        crd["spec"]["group"] = json!(group);
        crd["spec"]["names"]["kind"] = json!(kind);
        cli.write("crd.json", crd.to_string());
        cli.run(["generate", "crd.json", "--out", kind]).exits(0);
        let module = cli
            .folder()
            .join(kind)
            .join(group.replace('.', "_"))
            .join("v1/mod.rs");
        let code = std::fs::read_to_string(module).unwrap();
        assert_eq!(
            code.contains("const _: () = rt::READS_EVALUATOR_REVISION_2;"),
            is_guarded,
            "{code}"
        );
    }
}

const _: () = crdsmith_runtime::__private::v1::READS_EVALUATOR_REVISION_2;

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
        (r#"{"all":[{"check":"off"}]}"#, "missing field `revision`"),
    ] {
        let error = serde_json::from_str::<Evaluator>(stored)
            .unwrap_err()
            .to_string();
        assert!(error.contains(expected), "{error}");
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
