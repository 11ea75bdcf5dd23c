//! What is checked for built-in kinds beyond their structure. The expected verdicts are those of kube-apiserver 1.34.

use serde_json::{Value, json};

use crate::{WIDGET_CRD, cli, objects_in, validate};

/// The first error of each object, or null.
fn first_errors(objects: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let cli = cli();
    cli.write(
        "a.json",
        objects
            .into_iter()
            .map(|object| object.to_string())
            .collect::<String>(),
    );
    validate(&cli, "-o json a.json")
        .json_lines()
        .iter()
        .map(|line| line["errors"][0].clone())
        .collect()
}

#[test]
fn a_group_without_a_dot_has_only_the_built_in_kinds() {
    let cases = [
        ("extensions/v1beta1", "Ingress", "use networking.k8s.io/v1"),
        ("v1", "Deployment", "use apps/v1"),
        (
            "apps/v1",
            "Deploymnet",
            "did you mean `Deployment`, in apps/v1?",
        ),
        (
            "policy/v1beta1",
            "PodSecurityPolicy",
            "it may have been removed",
        ),
    ];
    let errors = first_errors(
        cases.map(|(api_version, kind, _)| json!({"apiVersion": api_version, "kind": kind})),
    );
    for (index, (.., help)) in cases.into_iter().enumerate() {
        let error = &errors[index];
        assert!(
            error["code"] == "version" && error["help"].as_str().unwrap().starts_with(help),
            "{error}"
        );
    }
}

#[test]
fn most_built_in_kinds_take_only_standard_or_qualified_finalizers() {
    let object = |api_version, kind| {
        let metadata = json!({"name": "a", "finalizers": ["orphan", "example.com/a", "bare"]});
        json!({"apiVersion": api_version, "kind": kind, "metadata": metadata})
    };
    let errors = first_errors([
        object("v1", "ConfigMap"),
        object("coordination.k8s.io/v1", "Lease"),
        object("example.com/v1", "Widget"),
    ]);
    let paths: Vec<_> = errors.iter().map(|error| error["path"].as_str()).collect();
    assert_eq!(paths, [Some("metadata.finalizers[2]"), None, None]);
}

#[test]
fn a_crd_s_schema_is_checked() {
    let ruled = |rule: &str| json!({"type": "object", "properties": {"a": {"type": "string"}}, "x-kubernetes-validations": [{"rule": rule}]});
    let cases = [
        (ruled("self =="), "x-kubernetes-validations[0].rule"),
        (ruled("self.nope == 1"), "x-kubernetes-validations[0].rule"),
        (ruled("1 + 1"), "x-kubernetes-validations[0].rule"),
        (json!({"type": "string", "pattern": "(?=a)"}), "pattern"),
        (json!({"type": "string", "default": 1}), "default"),
        (json!({"description": "no type"}), "type"),
        (json!({"type": "array"}), "items"),
    ];
    let errors = first_errors(cases.iter().map(|(spec, _)| {
        let mut crd = objects_in(WIDGET_CRD).remove(0);
        crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"] =
            spec.clone();
        crd
    }));
    for (index, (_, key)) in cases.into_iter().enumerate() {
        let path = format!("spec.versions[0].schema.openAPIV3Schema.properties.spec.{key}");
        assert_eq!(
            (&errors[index]["code"], &errors[index]["path"]),
            (&json!("crd"), &json!(path))
        );
    }
}
