//! The factories of the built-in kinds.

use crdsmith_kubernetes::core::v1::*;
use crdsmith_kubernetes::{admissionregistration, scheduling, storage};
use crdsmith_runtime::prelude::*;
use crdsmith_runtime::{Input, KubernetesVersion, Validator, text};
use serde_json::{json, to_value};

use crate::support::assert_holds;

#[test]
fn an_enum_field_takes_a_typed_value_as_well_as_any_text() {
    fn port(protocol: impl Input<String>) -> Option<String> {
        let port = service_port(53).protocol(protocol);
        port.build().unwrap().protocol
    }
    let owned = "UDP".to_owned();
    for given in [
        port(Protocol::Udp),
        port("UDP"),
        port(&owned),
        port(text!("{}", "UDP")),
    ] {
        assert_eq!(given.as_deref(), Some("UDP"));
    }
    let claim = persistent_volume_claim("data").access_modes([AccessMode::ReadWriteOncePod]);
    let modes = claim.build().unwrap().spec.unwrap().access_modes;
    assert_eq!(modes.unwrap(), ["ReadWriteOncePod"]);
}

#[test]
fn quotas_classes_and_webhooks_are_built_and_validated() {
    use admissionregistration::v1::*;

    let quota = resource_quota("team").hard([("pods", 10)]);
    assert!(quota.validate().is_ok());
    let hard = quota.build().unwrap().spec.unwrap().hard.unwrap();
    assert_eq!(hard["pods"].0, "10");

    let class = scheduling::v1::priority_class("high").value(1000);
    assert!(class.validate().is_ok());
    assert!(class.set("valeu", 1).validate().is_err());

    let client = webhook_client_config().url("https://hook.example.com");
    let hook = validating_webhook()
        .name("hook.example.com")
        .admission_review_versions(["v1"])
        .client_config(client)
        .side_effects(SideEffects::None);
    let hooks = validating_webhook_configuration("hooks").webhooks([hook]);
    assert!(hooks.validate().is_ok());
    let built = to_value(hooks.build().unwrap()).unwrap();
    assert_eq!(built["webhooks"][0]["sideEffects"], "None");
}

#[test]
fn a_validator_s_release_outranks_the_embedded_schema() {
    let on = |release| Validator::default().for_kubernetes(release);
    let class = storage::v1::volume_attributes_class("fast", "example.com");
    let class = class.parameters([("iops", "500")]);
    assert!(class.validate().is_ok());
    let error = class.validate_with(&on(KubernetesVersion::V1_33));
    assert_holds(&error.unwrap_err().to_string(), &["1.33 does not serve"]);
    let built: k8s_openapi::api::storage::v1::VolumeAttributesClass = class.build().unwrap();
    assert_eq!(to_value(built.parameters).unwrap(), json!({"iops": "500"}));
}

#[test]
fn a_field_that_kubernetes_has_dropped_keeps_its_setter() {
    let pod = pod("a", [container("a").image("a")]).workload_ref(workload_reference("a", "a"));
    let error = pod.validate().unwrap_err().to_string();
    assert_holds(&error, &["spec.workloadRef: unknown field"]);
    let old = Validator::default().for_kubernetes(KubernetesVersion::V1_35);
    assert!(pod.validate_with(&old).is_ok());
}
