//! The built-in kinds of the pinned OpenAPI documents.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crdsmith_check::{Cause, Validator};
use crdsmith_schema::{Kind, KubernetesVersion};
use crdsmith_testkit::{Fill, Generator, Project};

use crate::{CHART, WIDGET_CRD, kinds_in, objects_in};

static BUILT_IN: LazyLock<Vec<Kind>> = LazyLock::new(|| kinds_in(&Project::Kubernetes.crds()));

#[test]
#[ignore = "needs the upstream files"]
fn the_recorded_kinds_agree_with_the_published_documents() {
    let name = |kind: &Kind| (kind.api_version(&kind.versions[0]), kind.name.clone());
    let recorded = KubernetesVersion::V1_35.kinds().iter();
    assert_eq!(
        BTreeSet::from_iter(recorded.map(|kind| name(kind))),
        BUILT_IN.iter().map(name).collect()
    );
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
            "template.metadata.labels.app: must be a label value",
        ),
        (
            "autoscaling/v2",
            "autoscaling/v2beta2",
            "use autoscaling/v2",
        ),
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
            // A generated object has the right structure, but breaks most other rules.
            let mut causes = report.errors().iter().map(|error| error.cause());
            let is_misshapen =
                causes.any(|cause| matches!(cause, Cause::UnknownField | Cause::Type));
            assert_eq!(
                is_misshapen,
                fill == Fill::Newer,
                "{} {fill:?}: {report}",
                kind.name
            );
        }
    }
}
