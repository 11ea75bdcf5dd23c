//! Changes to a CRD beside the schema of its spec.

use crdsmith_check::{Outcome, Validator};
use crdsmith_schema::{Change, Kind};
use serde_json::Value;

use crate::support::*;

const VERSION: &str = "/spec/versions/0";
const ROOT: &str = "/spec/versions/0/schema/openAPIV3Schema";
const FIELDS: &str = "/spec/versions/0/schema/openAPIV3Schema/properties";

/// A CRD in which each key is set, below the value at a JSON pointer.
fn edited(edits: &[(&str, &str, &str)]) -> Value {
    let spec = "{type: object, properties: {size: {type: integer}, few: {type: integer, minimum: 0, maximum: 9}}}";
    let mut crd = lamp(yaml(spec));
    for (pointer, key, value) in edits {
        crd.pointer_mut(pointer).unwrap()[key] = yaml(value);
    }
    crd
}

fn summary(change: &Change) -> String {
    let mut words = vec![change.change];
    for (what, breaks) in [
        ("manifests", change.breaks_manifests),
        ("code", change.breaks_code),
        ("cluster", change.breaks_cluster),
    ] {
        if breaks {
            words.push(what);
        }
    }
    words.join(" ")
}

fn summaries(old: &Value, new: &Value) -> Vec<String> {
    changes(old, new).iter().map(summary).collect()
}

#[test]
#[rustfmt::skip]
fn each_part_says_what_adding_and_removing_it_can_break() {
    let scale = |field| format!("{{scale: {{specReplicasPath: .spec.{field}, statusReplicasPath: .status.size}}}}");
    let cases: [(_, &[&str], &[&str]); 7] = [
        ((VERSION, "subresources", &*scale("size")), &["scale-changed manifests"], &["scale-changed cluster"]),
        ((VERSION, "subresources", &*scale("few")), &["scale-changed"], &["scale-changed cluster"]),
        ((VERSION, "subresources", "{status: {}}"), &["subresource-changed"], &["subresource-changed code cluster"]),
        ((VERSION, "selectableFields", "[{jsonPath: .spec.size}]"), &["selectable-field-added"], &["selectable-field-removed cluster"]),
        (("/spec/names", "shortNames", "[lp]"), &[], &["name-removed cluster"]),
        (("/spec/names", "categories", "[all]"), &[], &["name-removed cluster"]),
        (("/spec/names", "singular", "lamp"), &[], &[]),
    ];
    for (edit, added, removed) in cases {
        assert_eq!(summaries(&edited(&[]), &edited(&[edit])), added, "{edit:?}");
        assert_eq!(summaries(&edited(&[edit]), &edited(&[])), removed, "{edit:?}");
    }
}

#[test]
fn a_version_that_may_hold_objects_must_stay_listed() {
    let mut two = edited(&[]);
    let mut retired = edited(&[(VERSION, "name", "v1beta1")]);
    let retired = retired.pointer_mut(VERSION).unwrap();
    (retired["served"], retired["storage"]) = (false.into(), false.into());
    two["spec"]["versions"]
        .as_array_mut()
        .unwrap()
        .push(retired.take());
    assert_eq!(
        summaries(&two, &edited(&[])),
        ["stored-version-removed cluster"]
    );

    let mut converted = two.clone();
    converted["spec"]["conversion"] = yaml("{strategy: Webhook}");
    assert_eq!(summaries(&converted, &two), ["conversion-changed cluster"]);
}

#[test]
fn a_discarded_status_is_refused_only_for_unknown_fields() {
    let with_status = |fields: &str| {
        let status = format!("{{type: object, properties: {{a: {{type: string}}, {fields}}}}}");
        edited(&[
            (VERSION, "subresources", "{status: {}}"),
            (FIELDS, "status", &status),
        ])
    };
    let old = with_status("b: {type: string}");
    let stricter = with_status("b: {type: string, maxLength: 1}");
    assert_eq!(summaries(&old, &stricter), ["bound-tightened"]);
    assert_eq!(
        summaries(&old, &with_status("")),
        ["field-removed manifests code"]
    );
}

#[test]
#[rustfmt::skip]
fn demanding_a_discarded_status_is_a_break_whatever_its_default() {
    let subresource = (VERSION, "subresources", "{status: {}}");
    let plain = (FIELDS, "status", "{type: object}");
    let defaulted = (FIELDS, "status", "{type: object, default: {}}");
    let required = (ROOT, "required", "[status]");
    let rule = (ROOT, "x-kubernetes-validations", "[{rule: has(self.status)}]");
    let object = yaml("{apiVersion: example.com/v1, kind: Lamp, metadata: {name: desk, namespace: home}}");
    for old in [edited(&[subresource]), edited(&[subresource, plain]), edited(&[subresource, defaulted])] {
        for (status, demand) in [(plain, required), (defaulted, required), (defaulted, rule)] {
            let new = edited(&[subresource, status, demand]);
            let outcomes = [&old, &new].map(|crd| {
                Validator::from_iter([Kind::from_crd(crd).unwrap()]).validate(&object).outcome()
            });
            assert_eq!(outcomes, [Outcome::Valid, Outcome::Invalid], "{new}");
            assert!(changes(&old, &new).iter().any(|it| it.breaks_manifests), "{old}\n{new}");
        }
    }
    let kept = edited(&[defaulted, required]);
    assert_eq!(summaries(&edited(&[plain]), &kept), ["default-added"]);
}

#[test]
fn a_new_status_changes_readiness() {
    let status = "{type: object, properties: {phase: {type: string}}}";
    let changes = changes(&edited(&[]), &edited(&[(FIELDS, "status", status)]));
    let change = changes.iter().find(|it| it.changes_readiness).unwrap();
    assert!(!change.is_breaking());
    assert_eq!(
        change.message,
        "readiness was assumed once the object exists; it is now read from status.phase"
    );
}
