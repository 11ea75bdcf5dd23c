//! What a report on a built-in kind says beside its verdict.

use crdsmith_check::{Cause, Outcome, Report, Validator};
use crdsmith_schema::{FieldPath, KubernetesVersion, Source, value_at_mut};
use serde_json::{Value, json};

use crate::seeds::seeds;

fn deployment(container: Value) -> Value {
    let labels = json!({"app": "web"});
    let pod = json!({"containers": [container], "volumes": [{"name": "cache"}]});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {
        "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod},
    }})
}

fn validate(object: &Value) -> Report {
    Validator::default().validate(object)
}

#[test]
fn a_near_miss_gets_a_suggestion() {
    let mounts = json!([{"name": "cahce", "mountPath": "/a"}]);
    let container =
        json!({"name": "a", "image": "a", "imagePullPolicy": "always", "volumeMounts": mounts});
    let report = validate(&deployment(container));
    let help = Vec::from_iter(report.errors().iter().map(|error| error.help().unwrap()));
    assert_eq!(help, ["did you mean `Always`?", "did you mean `cache`?"]);
}

#[test]
fn hidden_values_stay_out_of_every_message() {
    const SECRET: &str = "Hunter 2";
    let validator = Validator::default().hiding_values();
    let mut errors = 0;
    for seed in seeds() {
        let mut object = seed.clone();
        for path in scalar_paths(&seed) {
            if !matches!(path.to_string().as_str(), "apiVersion" | "kind") {
                let value = value_at_mut(&mut object, &path).unwrap();
                if value.is_string() {
                    *value = SECRET.into();
                }
            }
        }
        for report in [
            validator.validate(&object),
            validator.validate_update(&object, &seed),
        ] {
            errors += report.errors().len();
            assert!(!report.to_string().contains("unter"), "{report}");
        }
    }
    assert!(errors > 1000, "{errors}");
}

fn paths(value: &Value, at: &FieldPath, found: &mut Vec<(FieldPath, bool)>) {
    found.push((at.clone(), !value.is_object() && !value.is_array()));
    for (key, inner) in value.as_object().into_iter().flatten() {
        paths(inner, &at.join(key.as_str()), found);
    }
    for (index, inner) in value.as_array().into_iter().flatten().enumerate() {
        paths(inner, &at.join(index), found);
    }
}

fn all_paths(value: &Value) -> Vec<(FieldPath, bool)> {
    let mut found = Vec::new();
    paths(value, &FieldPath::default(), &mut found);
    found
}

fn scalar_paths(value: &Value) -> impl Iterator<Item = FieldPath> {
    let scalars = all_paths(value)
        .into_iter()
        .filter(|(_, is_scalar)| *is_scalar);
    scalars.map(|(path, _)| path)
}

#[test]
fn a_reference_in_place_of_any_value_makes_no_valid_object_invalid() {
    let mut misses = Vec::new();
    // A few seeds have a field that only an older release has.
    let mut seeds = seeds();
    seeds.retain(|seed| validate(seed).errors().is_empty());
    assert!(seeds.len() > 150);
    for seed in seeds {
        for (path, _) in all_paths(&seed) {
            let mut object = seed.clone();
            value_at_mut(&mut object, &path).unwrap().take();
            let report =
                Validator::default().validate_partial(&object, std::slice::from_ref(&path));
            if let Some(error) = report.errors().first() {
                misses.push(format!("{} {path}: {error}", seed["kind"]));
            }
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn a_reference_does_not_hide_a_mistake_beside_it() {
    let object = deployment(json!({"name": "A", "image": null, "ports": [{"containerPort": 0}]}));
    let image = "spec.template.spec.containers[0].image".parse().unwrap();
    let report = Validator::default().validate_partial(&object, &[image]);
    let causes = Vec::from_iter(report.errors().iter().map(|error| error.cause()));
    assert_eq!(causes, [Cause::Format, Cause::Required]);
}

#[test]
fn a_reference_that_may_be_empty_is_not_forbidden() {
    let ports = json!([{"port": 80, "nodePort": null}, null]);
    let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a"}, "spec": {"ports": ports}});
    let unknown = ["spec.ports[0].nodePort", "spec.ports[1]"].map(|path| path.parse().unwrap());
    let report = Validator::default().validate_partial(&service, &unknown);
    assert_eq!(report.outcome(), Outcome::Unchecked, "{report}");
}

#[test]
fn a_field_behind_a_feature_gate_is_dropped_with_a_warning() {
    let mut object = deployment(json!({"name": "a", "image": "a"}));
    object["spec"]["template"]["spec"]["hostnameOverride"] = "-".into();
    let before = Validator::default().for_kubernetes(KubernetesVersion::V1_34);
    let report = before.validate(&object);
    assert_eq!(report.outcome(), Outcome::Valid);
    assert_eq!(report.warnings()[0].cause(), Cause::FeatureGate);
    assert_eq!(validate(&object).outcome(), Outcome::Invalid);
}

#[test]
fn a_kind_or_a_field_with_unknown_rules_is_unchecked() {
    let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a"}});
    assert_eq!(validate(&node).unchecked()[0].cause(), Cause::NoRules);

    const META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta";
    let identity = json!({"group": "", "version": "v1", "kind": "ConfigMap"});
    let create = json!({"responses": {}, "x-kubernetes-group-version-kind": identity});
    let text = json!({"type": "string"});
    let metadata = json!({"$ref": format!("#/components/schemas/{META}")});
    let fields = json!({"apiVersion": text, "kind": text, "metadata": metadata, "novelty": text});
    let schema = json!({"type": "object", "properties": fields, "x-kubernetes-group-version-kind": [identity]});
    let document = json!({
        "openapi": "3.0.0",
        "paths": {"/api/v1/configmaps": {"post": create}},
        "components": {"schemas": {"io.k8s.api.core.v1.ConfigMap": schema, META: {"type": "object", "properties": {"name": text}}}},
    });
    let source = Source::new("newer.json", document.to_string()).unwrap();
    let validator = Validator::from_iter(source.kinds().unwrap());
    let mut object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}});
    assert_eq!(validator.validate(&object).outcome(), Outcome::Valid);
    object["novelty"] = "a".into();
    let report = validator.validate(&object);
    assert_eq!(report.unchecked()[0].path().to_string(), "novelty");
}

#[test]
fn a_value_that_a_server_has_stored_is_forgiven_while_it_stays() {
    let endpoints = |ip: &str| {
        let metadata = json!({"name": "a", "resourceVersion": "1"});
        json!({"apiVersion": "v1", "kind": "Endpoints", "metadata": metadata, "subsets": [{"addresses": [{"ip": ip}]}]})
    };
    let (stored, validator) = (endpoints("010.0.0.1"), Validator::default());
    assert_eq!(validator.validate(&stored).outcome(), Outcome::Invalid);
    assert_eq!(
        validator.validate_update(&stored, &stored).outcome(),
        Outcome::Valid
    );
    let report = validator.validate_update(&endpoints("010.0.0.2"), &stored);
    assert_eq!(report.outcome(), Outcome::Invalid);
}

#[test]
fn a_claim_may_grow_but_not_shrink_from_its_earlier_manifest() {
    let claim = |size: &str| {
        let spec =
            json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}});
        json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "a"}, "spec": spec})
    };
    let outcome = |size| {
        Validator::default()
            .validate_update(&claim(size), &claim("2Gi"))
            .outcome()
    };
    assert_eq!(outcome("3Gi"), Outcome::Valid);
    assert_eq!(outcome("1Gi"), Outcome::Invalid);
}

#[test]
fn a_pod_cannot_lose_what_kubectl_has_applied() {
    let pod = |container: Value| json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": {"containers": [container]}});
    let first = pod(json!({"name": "a", "image": "a", "env": [{"name": "A"}, {"name": "B"}]}));
    let mut stored = first.clone();
    stored["metadata"]["uid"] = "1".into();
    stored["metadata"]["annotations"] =
        json!({"kubectl.kubernetes.io/last-applied-configuration": first.to_string()});
    stored["spec"]["nodeName"] = "a".into();
    let outcome =
        |new: &Value, old: &Value| Validator::default().validate_update(new, old).outcome();

    let new_image =
        pod(json!({"name": "a", "image": "a:1", "env": [{"name": "A"}, {"name": "B"}]}));
    assert_eq!(outcome(&first, &stored), Outcome::Valid);
    assert_eq!(outcome(&new_image, &first), Outcome::Valid);
    let shorter = pod(json!({"name": "a", "image": "a", "env": [{"name": "A"}]}));
    assert_eq!(outcome(&shorter, &stored), Outcome::Invalid);
}

mod cluster {
    use crdsmith_check::{Outcome, Validator};
    use crdsmith_testkit::ControlPlane;
    use serde_json::{Value, json};

    /// With admission and controllers, which add to what they are given.
    #[test]
    #[ignore = "needs a control plane"]
    fn a_manifest_is_a_valid_update_of_what_the_cluster_has_made_of_it() {
        let plane = ControlPlane::shared();
        let (rest, namespace) = (plane.admin().rest(), plane.namespace("stored"));
        let url = |root: &str, plural: &str| format!("{root}/namespaces/{namespace}/{plural}");
        let account = json!({"metadata": {"name": "a"}});
        rest.create(&url("/api/v1", "serviceaccounts"), &account)
            .unwrap();

        let mounts = json!([{"name": "cache", "mountPath": "/a"}]);
        let limits = json!({"cpu": 0.5, "memory": "1024Mi"});
        let container = json!({"name": "a", "image": "a", "volumeMounts": mounts, "resources": {"limits": limits}});
        let pod = json!({
            "restartPolicy": "Never", "serviceAccountName": "a", "hostNetwork": false, "containers": [container],
            "volumes": [{"name": "cache"}], "tolerations": [{"operator": "Exists", "effect": "NoSchedule"}],
            "initContainers": null,
        });
        let service = json!({"type": "NodePort", "ports": [{"port": 80}]});
        for (root, kind, spec, change) in [
            (
                "/api/v1",
                "Pod",
                pod.clone(),
                ("/spec/restartPolicy", "Always"),
            ),
            (
                "/apis/batch/v1",
                "Job",
                json!({"selector": null, "template": {"metadata": null, "spec": pod}}),
                ("/spec/template/spec/containers/0/image", "b"),
            ),
            (
                "/api/v1",
                "Service",
                service,
                ("/spec/type", "ExternalName"),
            ),
        ] {
            let api_version = root.splitn(3, '/').last().unwrap();
            let mut manifest = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}, "spec": spec});
            let stored: Value = rest
                .post(&url(root, &(kind.to_lowercase() + "s")), &manifest)
                .unwrap();
            let report = Validator::default().validate_update(&manifest, &stored);
            assert_eq!(report.outcome(), Outcome::Valid, "{kind}: {report}");

            *manifest.pointer_mut(change.0).unwrap() = change.1.into();
            let report = Validator::default().validate_update(&manifest, &stored);
            assert_eq!(report.errors().len(), 1, "{kind}: {report}");
        }
    }
}
