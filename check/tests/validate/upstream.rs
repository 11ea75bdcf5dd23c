//! The built-in kinds of the pinned OpenAPI documents.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crdsmith_check::{Cause, Validator};
use crdsmith_schema::{Kind, built_in, group_of};
use crdsmith_testkit::{Fill, Generator, Project};

use crate::{CHART, WIDGET_CRD, kinds_in, objects_in};

static BUILT_IN: LazyLock<Vec<Kind>> = LazyLock::new(|| kinds_in(&Project::Kubernetes.crds()));

#[test]
#[ignore = "needs the upstream files"]
fn the_table_of_built_in_kinds_agrees_with_the_documents() {
    let mut listed = BTreeSet::new();
    let validator = Validator::from_iter(BUILT_IN.clone());
    for (api_version, name) in built_in::stable_kinds() {
        assert!(
            validator.find(api_version, name).is_some(),
            "{api_version} {name}"
        );
        listed.insert((group_of(api_version), name));
    }
    let published = BUILT_IN.iter().map(|kind| (&*kind.group, &*kind.name));
    assert_eq!(listed, published.collect());
}

#[test]
#[ignore = "needs the upstream files"]
fn a_rendered_chart_is_valid() {
    let validator = Validator::from_iter(BUILT_IN.clone());
    for object in objects_in(CHART).into_iter().chain(objects_in(WIDGET_CRD)) {
        assert_eq!(validator.validate(&object).to_string(), "valid", "{object}");
    }
}

#[test]
#[ignore = "needs the upstream files"]
fn mistakes_in_a_chart_are_found() {
    let validator = Validator::from_iter(BUILT_IN.clone());
    let mistakes = [
        (
            "replicas: 2.0",
            "replicas: '2'",
            "spec.replicas: must be an integer",
        ),
        (
            "replicas: 2.0",
            "replicas: 3000000000",
            "spec.replicas: must be from",
        ),
        ("memory: 1Gi", "memory: 1GB", "memory: must be a quantity"),
        (
            "maxSurge: 25%",
            "maxSurge: 0.5",
            "maxSurge: must be an integer",
        ),
        ("port: \"80\"", "port: 80", "data.port: must be a string"),
        ("c2Ft", "c2F", "data.wrapped: must be base64"),
        ("00.000000Z", "00Z", "renewTime: must be a time"),
        (
            "livenessProbe",
            "livenesProbe",
            "did you mean `livenessProbe`",
        ),
        (
            "{name: db, image",
            "{image",
            "containers[0].name: is required",
        ),
        (
            "metadata: {name: db}",
            "metadata: {name: d.b}",
            "metadata.name: is not a valid name",
        ),
        (
            "{labels: {app: db}}",
            "{labels: {app: d b}}",
            "template.metadata.labels.app: is not a valid label value",
        ),
        ("autoscaling/v2", "autoscaling/v2beta2", "is not served"),
        (
            "name: POD",
            "name: MODE",
            "warning: spec.template.spec.containers[0].env[2]: is a duplicate",
        ),
    ];
    for (from, to, expected) in mistakes {
        let reports = objects_in(&CHART.replacen(from, to, 1))
            .into_iter()
            .map(|object| validator.validate(&object).to_string());
        let reports: Vec<_> = reports.filter(|report| report != "valid").collect();
        assert!(
            reports.len() == 1 && reports[0].contains(expected),
            "{to}: {reports:?}"
        );
    }
}

#[test]
#[ignore = "needs the upstream files"]
fn every_built_in_kind_is_checked_for_structure() {
    let (validator, mut generator) = (Validator::from_iter(BUILT_IN.clone()), Generator::new(1));
    assert!(BUILT_IN.len() > 60);
    for kind in BUILT_IN.iter().filter(|kind| kind.name != "IPAddress") {
        for fill in Fill::ALL {
            let report = validator.validate(&generator.object(kind, &kind.versions[0], fill));
            // A generated CRD has the right structure, but defines nothing sound.
            let is_refused = report
                .errors()
                .iter()
                .any(|error| error.cause() != Cause::Crd);
            let context = format!("{} {fill:?}: {report}", kind.name);
            assert_eq!(is_refused, fill == Fill::Newer, "{context}");
            assert!(report.unchecked().is_empty(), "{context}");
        }
    }
}
