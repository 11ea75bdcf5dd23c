//! Which built-in kinds, versions and fields a release of Kubernetes has.

use crdsmith_check::{Outcome, Report, Validator};
use crdsmith_schema::KubernetesVersion::{self, V1_33, V1_34, V1_37};
use serde_json::{Value, json};

use crate::{assert_errors, brief};

fn validate(release: KubernetesVersion, api_version: &str, kind: &str) -> Report {
    let object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}});
    Validator::default()
        .for_kubernetes(release)
        .validate(&object)
}

fn pod_with_hostname_override() -> Value {
    let spec = json!({"hostnameOverride": null, "containers": [{"name": "a", "image": "a"}]});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": spec})
}

#[test]
fn what_a_release_does_not_serve_is_invalid() {
    #[rustfmt::skip]
    let cases = [
        (V1_37, "policy/v1beta1", "PodDisruptionBudget", "apiVersion", "1.25 removed", "use policy/v1"),
        (V1_37, "autoscaling/v2beta2", "HorizontalPodAutoscaler", "apiVersion", "1.26 removed", "use autoscaling/v2"),
        (V1_37, "events.k8s.io/v1beta1", "Event", "apiVersion", "1.25 removed", "use events.k8s.io/v1"),
        (V1_37, "extensions/v1beta1", "Ingress", "kind", "1.22 removed", "use networking.k8s.io/v1"),
        (V1_37, "policy/v1beta1", "PodSecurityPolicy", "kind", "1.25 removed", "no version of it is served by default"),
        (V1_37, "apps/v2", "Deployment", "apiVersion", "is not served in", "use apps/v1"),
        (V1_33, "resource.k8s.io/v1", "DeviceClass", "apiVersion", "1.33 does not serve", "Kubernetes 1.34 adds it"),
        (V1_33, "resource.k8s.io/v2", "DeviceClass", "apiVersion", "is not served in", "Kubernetes 1.34 adds it, in resource.k8s.io/v1"),
        (V1_37, "networking.k8s.io/v1", "NetworkPolicies", "kind", "no such kind", "did you mean `NetworkPolicy`, in networking.k8s.io/v1?"),
        (V1_37, "rbac.authorization.k8s.io/v1", "ClusterRolBindng", "kind", "no such kind", "did you mean `ClusterRoleBinding`, in rbac.authorization.k8s.io/v1?"),
        (V1_37, "networking.k8s.oi/v1", "Ingress", "kind", "no such kind", "use networking.k8s.io/v1"),
    ];
    for (release, api_version, kind, path, message, help) in cases {
        let report = validate(release, api_version, kind);
        assert_errors(&report, &[&format!("{path} version")]);
        let error = &report.errors()[0];
        assert!(error.message().contains(message), "{report}");
        assert_eq!(error.help(), Some(help), "{report}");
    }
}

#[test]
fn what_a_cluster_may_serve_is_unchecked() {
    #[rustfmt::skip]
    let cases = [
        (V1_33, "resource.k8s.io/v1beta2", "DeviceClass", "apiVersion version"),
        (V1_34, "admissionregistration.k8s.io/v1beta1", "MutatingAdmissionPolicy", "apiVersion version"),
        (V1_37, "scheduling.x-k8s.io/v1alpha1", "PodGroup", "kind no-schema"),
        (V1_37, "serving.knative.dev/v1", "Service", "kind no-schema"),
    ];
    for (release, api_version, kind, gap) in cases {
        let report = validate(release, api_version, kind);
        assert_eq!(report.outcome(), Outcome::Unchecked, "{report}");
        assert_eq!(brief(report.unchecked()), [gap]);
    }
}

#[test]
fn a_deprecated_kind_draws_a_warning_that_names_its_successor() {
    let report = validate(V1_33, "v1", "Endpoints");
    assert_eq!(brief(report.warnings()), ["apiVersion version"]);
    assert!(report.to_string().contains("EndpointSlice"), "{report}");
}

#[test]
fn a_given_kind_outranks_the_recorded_one() {
    let pod = pod_with_hostname_override();
    assert_errors(&Validator::default().validate(&pod), &[]);
    let mut old = Validator::default().for_kubernetes(V1_33);
    assert_errors(
        &old.validate(&pod),
        &["spec.hostnameOverride unknown-field"],
    );
    old.extend(V1_34.kinds().iter().cloned());
    assert_errors(&old.validate(&pod), &[]);
}

#[test]
fn a_kind_is_chosen_by_giving_it_or_by_setting_a_release() {
    let plain = Validator::default();
    assert!(plain.find("v1", "Pod").is_some());
    assert!(plain.find_chosen("v1", "Pod").is_none());
    assert!(plain.for_kubernetes(V1_37).has_chosen("", "Pod"));
    assert!(!plain.for_kubernetes(V1_37).has_chosen("example.com", "Pod"));
    assert!(Validator::from_iter(V1_33.kinds().iter().cloned()).has_chosen("", "Pod"));
}
