//! `--from-cluster`, and a generated CRD on a real API server.

use crdsmith_runtime::prelude::*;
use crdsmith_testkit::ControlPlane;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::PostParams;
use kube::{Api, CustomResourceExt};
use serde_json::json;

use crate::demo::v1::*;
use crate::support::*;

#[tokio::test]
#[ignore = "needs the control plane"]
async fn crd_installs_with_its_rules_and_a_newer_one_loses_nothing() {
    let plane = ControlPlane::shared();
    let (client, namespace) = (plane.client().await, plane.namespace("demo"));
    let mut newer = json!(Website::crd());
    let fields = &mut newer["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
        ["properties"];
    fields["cdn"] = json!({"type": "string"});
    fields["tier"]["enum"] = json!(["Preview", "Production", "Platinum"]);
    let (crds, cli) = (
        Api::<CustomResourceDefinition>::all(client.clone()),
        cli().kubeconfig(plane.kubeconfig()),
    );
    crds.create(
        &PostParams {
            dry_run: true,
            ..PostParams::default()
        },
        &Website::crd(),
    )
    .await
    .unwrap();
    plane.install_crds([cli.write("newer.json", newer.to_string())]);

    let (sites, post) = (
        Api::<Website>::namespaced(client, &namespace),
        PostParams::default(),
    );
    let site = website("blog", "blog.example.com", "pages:1");
    let refused = sites
        .create(&post, &site.clone().tier(Tier::Production).build().unwrap())
        .await
        .unwrap_err();
    assert_holds(
        &refused.to_string(),
        &["a production site needs at least 2 replicas"],
    );

    sites
        .create(
            &post,
            &site
                .set("spec.cdn", "near")
                .set("spec.tier", "Platinum")
                .build()
                .unwrap(),
        )
        .await
        .unwrap();
    let mut live = sites.get("blog").await.unwrap();
    live.spec.replicas = Some(5);
    let spec = json!(sites.replace("blog", &post, &live).await.unwrap().spec);
    assert_eq!(
        [&spec["cdn"], &spec["tier"], &spec["replicas"]],
        [&json!("near"), &json!("Platinum"), &json!(5)]
    );

    let lines = cli
        .run(words(
            "generate --from-cluster --out out --include Website --include apps/Deployment -o json",
        ))
        .exits(0)
        .json_lines();
    assert_eq!(
        lines
            .iter()
            .map(|line| &line["rust_path"])
            .collect::<Vec<_>>(),
        ["apps::v1::Deployment", "demo_crdsmith_dev::v1::Website"]
    );
    assert_holds(
        &read(&cli, "out/demo_crdsmith_dev/v1/mod.rs"),
        &["Platinum"],
    );
    cli.run_with_stdin(words("validate --from-cluster -"), json!(live).to_string())
        .exits(0);
    cli.run_with_stdin(words("validate -"), json!(live).to_string())
        .exits(1);
}
