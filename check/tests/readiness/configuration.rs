//! Kinds whose status by default never comes, and the workloads that they configure.

use crdsmith_check::State::{self, Failed, Progressing, Ready, Suspended};
use crdsmith_check::{Evaluator, ReadinessSource};
use serde_json::{Value, json};

use crate::support::{
    CelForm, conditions, conditions_schema, for_kind, judge, object, widget_kind,
};

/// Also holds the CEL form to the same answer.
#[track_caller]
fn check(api_version: &str, kind: &str, status: Value, state: State) {
    let mut object = object(api_version, kind, json!({}), status);
    object
        .as_object_mut()
        .unwrap()
        .retain(|_, value| !value.is_null());
    let evaluator = Evaluator::for_object(&object);
    assert_eq!(evaluator.source(), ReadinessSource::Contract, "{kind}");
    assert_eq!(evaluator.evaluate(&object).state, state, "{object}");
    assert_eq!(
        CelForm::of(&evaluator, None).holds(&object),
        state == Ready,
        "{object}"
    );
}

#[test]
fn a_kind_that_gets_no_status_is_ready_without_one() {
    for (api_version, kind) in [
        ("monitoring.coreos.com/v1", "ServiceMonitor"),
        ("monitoring.coreos.com/v1", "PrometheusRule"),
        ("monitoring.coreos.com/v1alpha1", "AlertmanagerConfig"),
        ("networking.istio.io/v1", "VirtualService"),
        ("networking.istio.io/v1", "Gateway"),
        ("security.istio.io/v1", "PeerAuthentication"),
        ("operator.victoriametrics.com/v1beta1", "VMRule"),
        ("tekton.dev/v1", "Pipeline"),
        ("aws.m.upbound.io/v1beta1", "ClusterProviderConfig"),
        ("helm.crossplane.io/v1beta1", "ProviderConfig"),
    ] {
        check(api_version, kind, Value::Null, Ready);
    }
}

#[test]
fn its_neighbours_and_namesakes_are_still_awaited() {
    for (api_version, kind) in [
        ("monitoring.coreos.com/v1", "Prometheus"),
        ("install.istio.io/v1alpha1", "IstioOperator"),
        ("tekton.dev/v1", "PipelineRun"),
        ("example.tekton.dev/v1", "Pipeline"),
        ("s3.aws.upbound.io/v1beta1", "Bucket"),
        ("notupbound.io/v1", "ProviderConfig"),
    ] {
        assert_eq!(
            judge(&object(api_version, kind, json!({}), Value::Null)).state,
            Progressing,
            "{kind}"
        );
    }
}

#[test]
fn a_binding_that_rejects_a_monitor_is_named() {
    let status = |second: &str| {
        let binding = |name, listed| json!({"resource": "prometheuses", "namespace": "watch", "name": name, "conditions": conditions(listed)});
        json!({"bindings": [binding("main", "Accepted=True@2"), binding("edge", second)]})
    };
    for (listed, state) in [
        ("", Ready),
        ("Accepted=True@2", Ready),
        ("Accepted=False@1", Ready),
        ("Accepted=False@2", Failed),
    ] {
        check(
            "monitoring.coreos.com/v1",
            "ServiceMonitor",
            status(listed),
            state,
        );
    }
    let rejected = status("Accepted=False/InvalidConfiguration@2");
    assert_eq!(
        judge(&object(
            "monitoring.coreos.com/v1",
            "PodMonitor",
            json!({}),
            rejected
        ))
        .to_string(),
        "failed (InvalidConfiguration): prometheuses watch/edge: Accepted is False"
    );
}

#[test]
fn istio_fails_an_object_only_for_an_error_in_its_current_spec() {
    // Istio writes generations as strings.
    let analysed = |level, generation| json!({"observedGeneration": generation, "validationMessages": [{"level": level, "type": {"code": "IST0101"}}]});
    for (status, state) in [
        (analysed("WARNING", "2"), Ready),
        (analysed("ERROR", "1"), Ready),
        (analysed("ERROR", "2"), Failed),
        (
            json!({"conditions": conditions("ZtunnelAccepted=True/UnsupportedValue@2")}),
            Ready,
        ),
        (
            json!({"conditions": conditions("WaypointAccepted=False/TargetNotFound@1")}),
            Ready,
        ),
        (
            json!({"conditions": conditions("WaypointAccepted=False/TargetNotFound@2")}),
            Failed,
        ),
    ] {
        check("security.istio.io/v1", "AuthorizationPolicy", status, state);
    }
    let verdict = judge(&object(
        "networking.istio.io/v1",
        "VirtualService",
        json!({}),
        analysed("ERROR", "2"),
    ));
    assert!(verdict.message.contains("IST0101"), "{verdict}");
}

#[test]
fn victoria_metrics_fails_a_rule_that_it_cannot_use() {
    for (word, generation, state) in [
        ("operational", 2, Ready),
        ("failed", 1, Ready),
        ("failed", 2, Failed),
    ] {
        let status = json!({"updateStatus": word, "observedGeneration": generation});
        check(
            "operator.victoriametrics.com/v1beta1",
            "VMRule",
            status,
            state,
        );
    }
}

/// Prometheus, Alertmanager and ThanosRuler need no contract, with a schema like theirs or without.
#[test]
fn a_prometheus_is_ready_once_it_is_reconciled_and_rolled_out() {
    let number = json!({"type": "integer"});
    let kind = widget_kind(
        json!({
            "conditions": conditions_schema(), "paused": {"type": "boolean"}, "replicas": number,
            "availableReplicas": number, "updatedReplicas": number, "unavailableReplicas": number,
        }),
        &[
            ("Ready", ".status.availableReplicas"),
            (
                "Reconciled",
                ".status.conditions[?(@.type == 'Reconciled')].status",
            ),
            (
                "Available",
                ".status.conditions[?(@.type == 'Available')].status",
            ),
        ],
    );
    for (listed, available, updated, paused, state) in [
        ("Available=True@2 Reconciled=True@2", 2, 2, false, Ready),
        (
            "Available=True@2 Reconciled=True/NoSelectedResources@2",
            2,
            2,
            false,
            Ready,
        ),
        (
            "Available=True@2 Reconciled=True@2",
            2,
            1,
            false,
            Progressing,
        ),
        (
            "Available=True@1 Reconciled=True@1",
            2,
            2,
            false,
            Progressing,
        ),
        (
            "Available=Degraded/SomePodsNotReady@2 Reconciled=True@2",
            1,
            2,
            false,
            Progressing,
        ),
        (
            "Available=False/NoPodReady@2 Reconciled=True@2",
            0,
            2,
            false,
            Progressing,
        ),
        (
            "Available=False/StatefulSetNotFound@2 Reconciled=Unknown/NotFound@2",
            0,
            0,
            false,
            Progressing,
        ),
        (
            "Available=True@2 Reconciled=False/ReconciliationFailed@2",
            2,
            2,
            false,
            Failed,
        ),
        ("Available=True@2 Reconciled=True@2", 2, 2, true, Suspended),
    ] {
        let status = json!({
            "conditions": conditions(listed), "paused": paused, "replicas": 2,
            "availableReplicas": available, "updatedReplicas": updated, "unavailableReplicas": 2 - available,
        });
        let server = object(
            "monitoring.coreos.com/v1",
            "Prometheus",
            json!({"replicas": 2, "paused": paused}),
            status,
        );
        assert_eq!(
            [
                judge(&server).state,
                for_kind(&kind).evaluate(&server).state
            ],
            [state; 2],
            "{server}"
        );
    }
}
