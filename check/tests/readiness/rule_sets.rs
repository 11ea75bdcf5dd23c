//! Choosing an evaluator for each kind of some manifests.

use crdsmith_check::{Evaluator, RuleSet, Rules, kinds_that_copy_labels};
use serde_json::json;

#[test]
fn a_misspelt_built_in_kind_is_not_ready() {
    for (api_version, kind, reason) in [
        ("networking.k8s.io/v1", "Ingres", "UnknownKind"),
        ("networking.k8s.io/v1beta1", "Ingres", "UnknownKind"),
        ("rbac.authorization.k8s.io/v1", "Novel", "UnknownKind"),
        ("app/v1", "Deployment", "UnknownKind"),
        ("networking.k8s.io/v1", "IngressClass", "Exists"),
        ("resource.k8s.io/v9", "Novel", "Exists"),
        ("example.com/v1", "Ingres", "NoStatus"),
    ] {
        let evaluator = RuleSet::default().evaluator(api_version, kind, None);
        let verdict = evaluator.evaluate(&json!({"apiVersion": api_version, "kind": kind}));
        assert_eq!(verdict.reason, reason, "{api_version} {kind}");
    }
}

#[test]
fn a_stored_object_vouches_for_a_newer_kind_but_not_for_a_mistake() {
    for (api_version, kind, reason) in [
        ("networking.k8s.io/v1", "Ingres", "UnknownKind"),
        ("apps/v1", "Deploymnet", "UnknownKind"),
        ("app/v1", "Deployment", "UnknownKind"),
        ("v1", "Deployment", "UnknownKind"),
        ("resource.k8s.io/v1", "ResourceClass", "Exists"),
        ("apps/v1", "Novel", "Exists"),
    ] {
        let object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"uid": "1"}});
        for evaluator in [Evaluator::default(), Evaluator::for_object(&object)] {
            let verdict = evaluator.evaluate(&object);
            assert_eq!(verdict.reason, reason, "{api_version} {kind}");
        }
    }
}

#[test]
fn rules_for_no_object_of_their_group_are_unmatched() {
    let entry =
        |api_version, kind| json!({"apiVersion": api_version, "kind": kind, "current": "true"});
    let entries = [
        entry("a.io/v1", "One"),
        entry("a.io/v1", "Twp"),
        entry("b.io/v1", "Two"),
    ];
    let mut set = RuleSet::default();
    for (_, rules) in Rules::in_document(&json!({"healthCheckExprs": entries})).unwrap() {
        set.add(rules, None).unwrap();
    }
    let unmatched = set.unmatched([("a.io/v2", "One"), ("a.io/v1", "Two")]);
    assert_eq!(unmatched, [("a.io", "Twp")].into());
}

#[test]
fn the_valkey_operator_is_known_to_copy_labels() {
    assert!(kinds_that_copy_labels().eq([("hyperspike.io/v1", "Valkey")]));
}
