//! Gateway API's examples, and the built-in kinds of the pinned OpenAPI documents.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crdsmith_check::{Outcome, Validator};
use crdsmith_schema::{Kind, files};
use crdsmith_testkit::{Fill, Generator, Project};

use crate::secrets::assert_hidden;
use crate::{CHART, WIDGET_CRD, cli, column, kinds_in, objects_in};

pub(crate) static BUILT_IN: LazyLock<Vec<Kind>> =
    LazyLock::new(|| kinds_in(&Project::Kubernetes.crds()));

#[test]
#[ignore = "needs the upstream files"]
fn gateway_api_examples_get_their_verdicts() {
    let (cli, root) = (cli(), Project::GatewayApi.pinned());
    for channel in ["standard", "experimental"] {
        let run = |folder: &str| -> crdsmith_testkit::Outcome {
            let mut command = cli.command();
            command
                .args(["validate", "--output", "json", "--crds"])
                .arg(root.join("config/crd").join(channel));
            command
                .arg("--crds")
                .arg(Project::Kubernetes.crds().join("api"));
            command
                .arg(root.join(folder).join(channel))
                .output()
                .unwrap()
                .into()
        };
        assert!(run("examples").exits(0).json_lines().len() > 10);
        let outcome = run("hack/invalid-examples").exits(1);
        let verdicts = column(&outcome, "file")
            .into_iter()
            .zip(column(&outcome, "result"));
        let refused: BTreeSet<_> = verdicts
            .filter(|(_, result)| result == "invalid")
            .map(|(file, _)| file)
            .collect();
        assert_eq!(
            refused.len(),
            files(&root.join("hack/invalid-examples").join(channel)).len()
        );
    }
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
            let expected = if fill == Fill::Newer {
                Outcome::Invalid
            } else {
                Outcome::Valid
            };
            assert_eq!(
                report.outcome(),
                expected,
                "{} {fill:?}: {report}",
                kind.name
            );
        }
    }
}

#[test]
#[ignore = "needs the upstream files"]
fn a_secret_s_own_errors_show_its_keys_but_no_value() {
    let core = Project::Kubernetes.crds().join("api");
    let applied = r#"annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"data":{"a":"hunter2"}}'}"#;
    let text = format!(
        "apiVersion: v1\nkind: Secret\nmetadata: {{name: A, {applied}}}\ndata:\n  token: hunter2\n\
         stringData: {{a: 1, b: hunter2, b: [hunter2]}}\npassword: hunter2\n"
    );
    let printed = assert_hidden(&cli(), &["--crds", core.to_str().unwrap()], &text);
    assert!(
        printed.contains("<stdin>:5:10") && printed.contains("5 |   token: <hidden>"),
        "{printed}"
    );
}
