//! What holds for every evaluator on any JSON.

use std::sync::LazyLock;
use std::time::Duration;

use crdsmith_check::{Evaluator, Rules, State};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::support::{conditions, conditions_schema, for_kind, widget_kind};

const KEYS: &str = "spec status metadata conditions type reason message observedGeneration generation phase state condition errors health ready \
    replicas readyReplicas updatedReplicas desiredNumberScheduled updateStrategy rollingUpdate partition listeners name \
    parents parentRefs parentRef ancestors ancestorRef history version chartVersion artifact statuses readyé";
const TEXTS: &str = "True False Ready Accepted Programmed Available Running Failed Stalled Progressing oci 1 2/3 ÀB 9/0";

/// The checks that, as they say, look at no generation.
const BLIND_TO_GENERATION: &str = "off Valkey Job CronJob Pod PersistentVolumeClaim Service Ingress Namespace CustomResourceDefinition Present \
    PersistentVolume";

/// One of each check, by its stored name.
static EVALUATORS: LazyLock<Vec<(String, Evaluator)>> = LazyLock::new(|| {
    let stored = include_str!("../../../tests/compatibility/v0_1/evaluators.jsonl")
        .lines()
        .map(|line| {
            let stored = serde_json::from_str::<Value>(line).unwrap()["evaluator"].take();
            let check = &stored["all"][0]["check"];
            let name = check
                .as_str()
                .or(check["contract"].as_str())
                .unwrap_or_default()
                .to_owned();
            (name, serde_json::from_value(stored).unwrap())
        });
    let fields = json!({"conditions": conditions_schema(), "readyReplicas": {"type": "integer"}});
    let others = [
        for_kind(&widget_kind(fields, &[])),
        Evaluator::from_rules(&Rules::new("v1", "Pod", "true")).unwrap(),
    ];
    stored
        .chain(others.map(|evaluator| (String::new(), evaluator)))
        .collect()
});

fn words(list: &'static str) -> impl Strategy<Value = String> + Clone {
    prop_oneof![9 => select(list.split_whitespace().map(str::to_owned).collect::<Vec<_>>()), 1 => ".{0,6}"]
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        select(vec![0, 1, 2, -1, i64::MAX, i64::MIN]).prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        words(TEXTS).prop_map(Value::from),
    ];
    leaf.prop_recursive(5, 60, 6, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((words(KEYS), inner), 0..7).prop_map(Value::from_iter),
        ]
    })
}

/// An object that reports success in many ways, about the generation `observed`, with more fields
/// in its status.
fn flattering(observed: i64, noise: &Value) -> Value {
    let listed = conditions(
        &"Ready Accepted Programmed Available Complete Established TestSuccess Wired "
            .replace(' ', &format!("=True@{observed} ")),
    );
    let entries = json!([{"parentRef": {}, "ancestorRef": {}, "conditions": listed}]);
    let mut status = json!({"conditions": listed, "parents": entries, "ancestors": entries, "artifact": {}, "ready": true, "up": true});
    for (key, value) in noise.as_object().into_iter().flatten() {
        status
            .as_object_mut()
            .unwrap()
            .entry(key)
            .or_insert_with(|| value.clone());
    }
    status["observedGeneration"] = observed.into();
    json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"generation": 2}, "spec": {"replicas": 0}, "status": status})
}

#[test]
fn the_flattering_object_is_ready_for_most() {
    let object = flattering(2, &Value::Null);
    assert!(
        EVALUATORS
            .iter()
            .filter(|(_, evaluator)| evaluator.evaluate(&object).is_ready())
            .count()
            >= 28
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn none_panics(root in any_json(), spec in any_json(), status in any_json(), metadata in any_json()) {
        for object in [root, json!({"spec": spec, "status": status, "metadata": metadata})] {
            for evaluator in EVALUATORS.iter().map(|(_, evaluator)| evaluator).chain([&Evaluator::for_object(&object)]) {
                let verdict = evaluator.evaluate_after(&object, Duration::MAX);
                prop_assert!(!verdict.no_signal || verdict.state == State::Progressing);
            }
        }
    }

    #[test]
    fn a_terminating_object_is_never_ready(noise in any_json()) {
        let mut object = flattering(2, &noise);
        object["metadata"]["deletionTimestamp"] = json!("2026-01-01T00:00:00Z");
        for (_, evaluator) in EVALUATORS.iter() {
            prop_assert_eq!(evaluator.evaluate(&object).state, State::Terminating);
        }
    }

    #[test]
    fn a_stale_object_is_ready_only_where_a_contract_says_so(noise in any_json(), observed in select(vec![-1, 0, 1, 3])) {
        let object = flattering(observed, &noise);
        for (name, evaluator) in EVALUATORS.iter() {
            let is_exempt = BLIND_TO_GENERATION.split(' ').any(|blind| blind == name);
            prop_assert!(is_exempt || !evaluator.evaluate(&object).is_ready(), "{evaluator:?}");
        }
    }
}
