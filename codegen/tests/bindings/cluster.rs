//! The bundled crates against a real API server, and against Traefik.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use crdsmith_flux::helm::v2 as helm;
use crdsmith_flux::source::v1 as source;
use crdsmith_kubernetes::core::v1::ConfigMap;
use crdsmith_runtime::deploy::Progress;
use crdsmith_runtime::prelude::*;
use crdsmith_runtime::{Deployer, is_ready};
use crdsmith_testkit::{ControlPlane, Project};
use crdsmith_valkey::v1 as valkey;
use kube::Api;
use kube::api::{Patch, PatchParams};
use kube::runtime::wait::await_condition;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use crate::support::assert_holds;

const LONG: Duration = Duration::from_secs(60);

#[path = "../../../examples/gateway.rs"]
#[allow(dead_code, reason = "its `main`")]
mod example;

#[tokio::test]
#[ignore = "needs the control plane and the upstream files"]
async fn traefik_serves_the_example_and_names_a_missing_backend() {
    let plane = ControlPlane::shared().with_controllers();
    let (port, deployer) = (
        plane.traefik().port().into(),
        Deployer::new(plane.client().await).namespace("shop"),
    );
    deployer.apply(&example::shop(port, None)).await.unwrap();
    let links = Api::<ConfigMap>::namespaced(plane.client().await, "shop")
        .get("links")
        .await
        .unwrap();
    let address = format!("127.0.0.1:{}", plane.traefik().port());
    assert_eq!(links.data.unwrap()["home"], format!("http://{address}"));

    // Traefik writes the status a moment before it switches its routers.
    let redirected = async {
        loop {
            let (mut stream, mut response) = (TcpStream::connect(&address).unwrap(), String::new());
            stream
                .write_all(
                    b"GET /docs HTTP/1.1\r\nHost: shop.example.com\r\nConnection: close\r\n\r\n",
                )
                .unwrap();
            stream.read_to_string(&mut response).unwrap();
            if !response.starts_with("HTTP/1.1 404") {
                return response;
            }
            sleep(Duration::from_millis(100)).await;
        }
    };
    assert_holds(
        &timeout(LONG, redirected).await.unwrap(),
        &["HTTP/1.1 302", "//docs.example.com/docs"],
    );

    let broken = example::shop(port, Some("absent".to_owned()));
    let error = deployer
        .grace_period(Duration::from_secs(2))
        .apply(&broken)
        .await
        .unwrap_err();
    assert_holds(
        &error.to_string(),
        &["HTTPRoute", "BackendNotFound", "absent"],
    );
}

#[tokio::test]
#[ignore = "needs the control plane and the upstream files"]
async fn the_wait_for_flux_outlasts_a_stale_status_and_reconciling() {
    let plane = ControlPlane::shared();
    plane.install_crds(
        [
            Project::HelmController,
            Project::SourceController,
            Project::Valkey,
        ]
        .map(Project::crds),
    );
    let (client, namespace) = (plane.client().await, plane.namespace("flux"));
    let mut graph = Graph::new("cache");
    let repository = graph.add(
        source::helm_repository("charts", "oci://example.com/charts")
            .type_(source::HelmRepositoryType::Oci),
    );
    let source = helm::cross_namespace_object_reference(
        repository.name(),
        helm::SourceRefKind::HelmRepository,
    );
    let chart = helm::helm_chart_template(helm::helm_chart_template_spec("operator", source));
    let release = graph.add(
        helm::helm_release("operator", "5m")
            .chart(chart)
            .values(template!({"from": repository.name()})),
    );
    graph.add(valkey::valkey("cache").nodes(3)).after(&release);
    let mut deployer = Deployer::new(client.clone()).namespace(&namespace);
    let mut events = deployer.events();
    let apply = tokio::spawn(async move { deployer.apply(&graph).await });

    let releases = Api::<helm::HelmRelease>::namespaced(client.clone(), &namespace);
    let caches = Api::<valkey::Valkey>::namespaced(client, &namespace);
    timeout(
        LONG,
        await_condition(releases.clone(), "operator", |release: Option<&_>| {
            release.is_some()
        }),
    )
    .await
    .unwrap()
    .unwrap();
    let awaited = tokio::spawn(await_condition(releases.clone(), "operator", is_ready()));
    let condition = |name: &str, generation: i64| json!({"type": name, "status": "True", "reason": "Test", "message": "", "observedGeneration": generation, "lastTransitionTime": "2030-01-01T00:00:00Z"});
    let write_status = async |generation: i64, conditions: Value| {
        let status =
            json!({"status": {"observedGeneration": generation, "conditions": conditions}});
        releases
            .patch_status("operator", &PatchParams::default(), &Patch::Merge(status))
            .await
            .unwrap()
    };
    for (generation, conditions) in [
        (0, json!([condition("Ready", 0)])),
        (
            1,
            json!([condition("Ready", 1), condition("Reconciling", 1)]),
        ),
    ] {
        let release = write_status(generation, conditions).await;
        assert!(!is_ready()(Some(&release)));
        // Once the deployer gives this status as its reason to wait, it has seen it.
        let reason = release.readiness().message;
        loop {
            let event = timeout(LONG, events.recv()).await.unwrap().unwrap();
            if matches!(event.progress, Progress::Waiting { message, .. } if message.contains(&reason))
            {
                break;
            }
        }
        assert!(!apply.is_finished() && !awaited.is_finished());
        assert!(caches.get_opt("cache").await.unwrap().is_none());
    }
    write_status(1, json!([condition("Ready", 1)])).await;
    timeout(LONG, awaited).await.unwrap().unwrap().unwrap();
    timeout(
        LONG,
        await_condition(caches.clone(), "cache", |cache: Option<&_>| cache.is_some()),
    )
    .await
    .unwrap()
    .unwrap();
    assert!(!apply.is_finished());
    caches
        .patch_status(
            "cache",
            &PatchParams::default(),
            &Patch::Merge(json!({"status": {"ready": true}})),
        )
        .await
        .unwrap();
    timeout(LONG, apply).await.unwrap().unwrap().unwrap();
}
