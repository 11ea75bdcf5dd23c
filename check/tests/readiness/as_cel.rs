//! The CEL form's text, and what it refuses.

use std::time::Duration;

use crdsmith_check::{Evaluator, Rules};
use serde_json::json;

use crate::support::{CelForm, conditions, object, widget, widget_kind};

#[test]
fn simple_contracts_stay_readable() {
    let claim =
        Evaluator::for_object(&json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim"}));
    assert_eq!(
        claim.to_cel("data", None).unwrap(),
        r#"!has(data.metadata.deletionTimestamp) && data.?status.?phase.orValue("") == "Bound""#
    );
    assert_eq!(
        Evaluator::exists().to_cel("each", None).unwrap(),
        "!has(each.metadata.deletionTimestamp)"
    );
}

#[test]
fn no_loop_hides_the_variable() {
    let class = object(
        "gateway.networking.k8s.io/v1",
        "GatewayClass",
        json!({}),
        json!({"conditions": conditions("Accepted=True@2")}),
    );
    for object in [
        class,
        widget(json!({"phase": "Ready", "conditions": conditions("Synced=True@2")})),
    ] {
        for variable in ["c", "w", "key", "e"] {
            let expression = Evaluator::for_object(&object)
                .to_cel(variable, None)
                .unwrap();
            assert!(
                Evaluator::ready_when(variable, [expression])
                    .unwrap()
                    .evaluate(&object)
                    .is_ready(),
                "{variable}"
            );
        }
    }
}

#[test]
fn with_no_schema_an_unheard_of_signal_is_waited_for() {
    let form = CelForm::of(&Evaluator::for_object(&widget(json!({}))), None);
    assert!(form.holds(&widget(json!({"phase": "Ready", "url": "x"}))));
    assert!(!form.holds(&widget(json!({"phase": "Ready", "currentState": "Failed"}))));
}

#[test]
fn errors_name_what_cel_cannot_say() {
    let kind = widget_kind(json!({"phase": {"type": "string"}}), &[]);
    let rules =
        |current| Evaluator::from_rules(&Rules::new("example.com/v1", "Widget", current)).unwrap();
    for (evaluator, variable, expected) in [
        (
            Evaluator::exists().with_timeout(Duration::from_secs(600)),
            "it",
            "timeout",
        ),
        (Evaluator::default(), "it", "anew for each object"),
        (
            Evaluator::exists(),
            "a.b || true",
            "cannot name a CEL variable",
        ),
        (Evaluator::exists(), "in", "cannot name a CEL variable"),
        (rules("sets.contains(['a'], [status.phase])"), "it", "sets"),
        (rules("status.stage == 'Done'"), "it", "no field `stage`"),
    ] {
        let error = evaluator
            .to_cel(variable, Some((&kind, &kind.versions[0])))
            .unwrap_err();
        assert!(error.cause().contains(expected), "{error}");
    }
}
