//! Writes kro's documented CRDs, finalizer and statuses. It makes an instance's objects by
//! crdsmith's own import, so it shows that the path through kro is followed, and not how the real
//! controller reads a definition.

use std::time::Duration;

use crdsmith_runtime::Deployer;
use crdsmith_runtime::kro::Definition;
use kube::Client;
use kube::api::ApiResource;
use serde_json::{Value, json};

use super::stand_ins::{PACE, condition};
use super::{Objects, name};

const FINALIZER: &str = "kro.run/finalizer";

/// A definition of this kind is refused.
pub(super) const UNWELCOME: &str = "Unwelcome";

pub(super) async fn run(client: &Client) {
    let definitions = Objects::of(client, "kro.run/v1alpha1", "ResourceGraphDefinition").await;
    let crds = Objects::of(
        client,
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
    )
    .await;
    loop {
        for definition in definitions.list(None).await.unwrap_or_default() {
            let _ = reconcile(client, &definitions, &crds, &definition).await;
        }
        tokio::time::sleep(PACE).await;
    }
}

fn is_observed(object: &Value) -> bool {
    object["status"]["conditions"][0]["observedGeneration"] == object["metadata"]["generation"]
}

async fn reconcile(
    client: &Client,
    definitions: &Objects,
    crds: &Objects,
    object: &Value,
) -> kube::Result<()> {
    let schema = &object["spec"]["schema"];
    let [group, version, kind] =
        ["group", "apiVersion", "kind"].map(|key| schema[key].as_str().unwrap().to_owned());
    if kind == UNWELCOME {
        let conditions = ["GraphAccepted", "Ready"]
            .map(|name| condition(object, name, "False", "InvalidResourceGraph", "not here"));
        return definitions
            .set_status(
                object,
                json!({"state": "Inactive", "conditions": conditions}),
            )
            .await;
    }
    // Nobody could guess this plural, so a client must find the CRD by group and kind.
    let plural = format!("all{}", kind.to_lowercase());
    let load = || Definition::from_objects([object.clone()]).unwrap();
    if !is_observed(object) {
        // The definition says that it is ready first, so a client must wait for the CRD by itself.
        let types = [
            "GraphRevisionsResolved",
            "GraphAccepted",
            "KindReady",
            "ControllerReady",
            "Ready",
        ];
        let conditions = types.map(|type_| condition(object, type_, "True", "Ready", ""));
        definitions
            .set_status(object, json!({"state": "Active", "conditions": conditions}))
            .await?;
        tokio::time::sleep(PACE).await;
        let mut crd = load().crd();
        let labels = json!({"kro.run/resource-graph-definition-id": object["metadata"]["uid"]});
        crd["metadata"] = json!({"name": format!("{plural}.{group}"), "labels": labels});
        crd["spec"]["names"]["plural"] = json!(plural);
        crds.apply(&crd).await.unwrap();
    }
    let resource = ApiResource {
        api_version: format!("{group}/{version}"),
        group,
        version,
        kind,
        plural,
    };
    let instances = Objects(client.clone(), resource);
    for instance in instances.list(None).await? {
        let deployer = Deployer::new(client.clone())
            .namespace(instance["metadata"]["namespace"].as_str().unwrap());
        let (deployer, own_name) = (
            deployer.timeout(Duration::from_secs(60)),
            format!("kro-{}", name(&instance)),
        );
        if !instance["metadata"]["deletionTimestamp"].is_null() {
            let _ = deployer
                .delete(&own_name)
                .await
                .unwrap()
                .into_result()
                .unwrap();
            instances
                .merge(&instance, json!({"metadata": {"finalizers": null}}))
                .await?;
        } else if !is_observed(&instance) {
            instances
                .merge(&instance, json!({"metadata": {"finalizers": [FINALIZER]}}))
                .await?;
            let applied = async {
                deployer
                    .apply(&load().instance(&own_name, &instance)?)
                    .await
            }
            .await;
            let (mut status, state, ready, message) = match applied {
                Ok(applied) => (applied.status.unwrap(), "ACTIVE", "True", String::new()),
                Err(error) => (json!({}), "ERROR", "False", error.to_string()),
            };
            let types = [
                "InstanceManaged",
                "GraphResolved",
                "ResourcesReady",
                "Ready",
            ];
            status["conditions"] = json!(types.map(|type_| condition(
                &instance,
                type_,
                ready,
                "Reconciled",
                &message
            )));
            status["state"] = state.into();
            instances.set_status(&instance, status).await?;
        }
    }
    Ok(())
}
