//! A server that is overloaded, cut off or restarted.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use crdsmith_runtime::deploy::{Action, Blocker};
use crdsmith_testkit::ControlPlane;
use serde_json::json;

use super::proxy::{Proxy, Request, Treatment, status};
use super::shortcuts::{DeleteApp, Shortcuts};
use super::{CRDS, Deployers, Running, World, eventually, widget};
use crate::{annotated, app, assert_says, config_map, object};

async fn through_faults(seed: u64) -> usize {
    let (world, random) = (
        World::without_namespace().await,
        Mutex::new(fastrand::Rng::with_seed(seed)),
    );
    let faults = Arc::new(AtomicUsize::new(0));
    let counted = faults.clone();
    let treat = move |_: &Request| {
        let treatment = match random.lock().unwrap().u8(..16) {
            0 => Treatment::Answer(429, status(429, "TooManyRequests", "slow down")),
            1 => Treatment::Answer(
                500,
                status(500, "InternalError", "etcdserver: leader changed"),
            ),
            2 => Treatment::Cut,
            3 => Treatment::LoseAnswer,
            _ => return Treatment::Pass,
        };
        counted.fetch_add(1, Ordering::SeqCst);
        treatment
    };
    let deployer = world.deployer_through(treat).await;
    let graph = |range: std::ops::Range<u8>, value| {
        let maps = range.map(|n| {
            annotated(
                config_map(&format!("map-{n:02}"), value),
                "after",
                "Widget/w",
            )
        });
        app(maps.chain([widget("w", json!({}))]))
    };
    let run = Running::start(deployer.clone(), graph(0..12, "first"));
    world.make_ready("w").await;
    assert!(
        run.succeed()
            .await
            .objects
            .iter()
            .all(|object| object.action == Action::Create),
        "seed {seed}"
    );
    deployer.apply(&graph(6..18, "second")).await.unwrap();
    let expected: Vec<_> = ["crdsmith-app".to_owned()]
        .into_iter()
        .chain((6..18).map(|n| format!("map-{n:02}")))
        .collect();
    assert_eq!(world.names("configmaps").await, expected, "seed {seed}");
    assert!(
        !world
            .deployer()
            .plan(&graph(6..18, "second"))
            .await
            .unwrap()
            .has_changes(),
        "seed {seed}"
    );
    assert_eq!(
        deployer
            .delete_app()
            .await
            .into_result()
            .unwrap()
            .deleted
            .len(),
        14,
        "seed {seed}"
    );
    assert!(
        !world.has(&format!("namespaces/{}", world.namespace)).await,
        "seed {seed}"
    );
    faults.load(Ordering::SeqCst)
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn runs_converge_when_a_quarter_of_all_requests_fail() {
    let faults = futures::future::join_all((1..=4).map(through_faults)).await;
    assert!(faults.iter().all(|count| *count > 20), "{faults:?}");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn what_is_permanent_is_not_retried() {
    let world = World::new().await;
    let proxy = Proxy::start(world.plane.admin(), |_| Treatment::Pass).await;
    // The library has no schema for this manifest, and the server answers its wrong type with
    // a 500.
    let graph = app([object(
        "v1",
        "ConfigMap",
        "bad",
        json!({"data": {"key": 1}}),
    )]);
    assert_says(
        world
            .deployer_as(&proxy.access)
            .await
            .apply(&graph)
            .await
            .unwrap_err(),
        &["data.key"],
    );
    assert_eq!(
        proxy
            .take()
            .iter()
            .filter(|sent| sent.method == "PATCH" && sent.url.contains("/bad"))
            .count(),
        1
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_watch_survives_expiry_and_cuts() {
    let (world, watches) = (World::new().await, AtomicUsize::new(0));
    let is_watch = |request: &Request| request.watches() && request.url.contains("/widgets");
    let expired = || status(410, "Expired", "too old resource version");
    let treat = move |request: &Request| {
        if !is_watch(request) {
            return Treatment::Pass;
        }
        match watches.fetch_add(1, Ordering::SeqCst) {
            0 => Treatment::Answer(200, json!({"type": "ERROR", "object": expired()})),
            1 => Treatment::Answer(410, expired()),
            2 => Treatment::LoseAnswer,
            _ => Treatment::Pass,
        }
    };
    let proxy = Proxy::start(world.plane.admin(), treat).await;
    let run = Running::start(
        world.deployer_as(&proxy.access).await,
        app([widget("w", json!({}))]),
    );
    let seen = AtomicUsize::new(0);
    eventually("a fourth watch", async || {
        seen.fetch_add(
            proxy.take().into_iter().filter(is_watch).count(),
            Ordering::SeqCst,
        );
        (seen.load(Ordering::SeqCst) > 3).then_some(())
    })
    .await;
    world.make_ready("w").await;
    run.succeed().await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_wait_survives_a_restart_of_the_api_server() {
    static PLANE: LazyLock<ControlPlane> = LazyLock::new(ControlPlane::start);
    PLANE.install_crds([CRDS]);
    let world = World::on(&PLANE).await;
    let graph = app([
        widget("w", json!({})),
        annotated(config_map("later", ""), "after", "Widget/w"),
    ]);
    let mut run = Running::start(world.deployer(), graph);
    run.until(&["/w: waiting"]).await;
    PLANE.restart_api_server();
    world.make_ready("w").await;
    run.succeed().await;
    assert!(world.has("configmaps/later").await && world.names("leases").await.is_empty());
    PLANE.stop_api_server();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn only_the_api_server_proves_that_something_is_absent() {
    let world = World::without_namespace().await;
    world.apply([config_map("a", "")]).await;
    let json_page = || {
        Treatment::Answer(
            404,
            json!({"message": "no Route matched with those values"}),
        )
    };
    let treat = move |request: &Request| {
        if request.method == "DELETE" && request.url.ends_with("/a") {
            json_page()
        } else {
            Treatment::Pass
        }
    };
    let deletion = world.deployer_through(treat).await.delete("app").await;
    assert_says(
        deletion.unwrap().into_result().unwrap_err(),
        &["/a: ", "did not come from the Kubernetes API"],
    );

    world.create(widget("theirs", json!({}))).await;
    let treat = |request: &Request| {
        if request.url.starts_with("/apis/deploy.") {
            Treatment::NoRoute
        } else {
            Treatment::Pass
        }
    };
    let deletion = world.deployer_through(treat).await.delete("app").await;
    assert_eq!(deletion.unwrap().remaining[0].blocker, Blocker::Unreadable);
    assert!(world.has("widgets/theirs").await);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_write_that_the_client_retries_by_itself_ends_with_the_lock() {
    let (world, is_throttled) = (World::new().await, Arc::new(AtomicBool::new(false)));
    world.apply([config_map("a", "zero")]).await;
    let is_write = |request: &Request| request.writes() && request.url.contains("/configmaps/a?");
    let (throttle, has_begun) = (is_throttled.clone(), AtomicBool::new(false));
    let treat = move |request: &Request| {
        if is_write(request) && !has_begun.swap(true, Ordering::SeqCst) {
            throttle.store(true, Ordering::SeqCst);
        }
        let is_refused = throttle.load(Ordering::SeqCst)
            || (has_begun.load(Ordering::SeqCst) && request.url.contains("/leases"));
        if is_refused {
            Treatment::Answer(429, status(429, "TooManyRequests", "slow down"))
        } else {
            Treatment::Pass
        }
    };
    let proxy = Proxy::start(world.plane.admin(), treat).await;
    let deployer = world
        .deployer_as(&proxy.access)
        .await
        .timeout(Duration::from_secs(45));
    let first = Running::start(deployer, app([config_map("a", "first")]));
    eventually("the write", async || {
        is_throttled.load(Ordering::SeqCst).then_some(())
    })
    .await;
    world.apply([config_map("a", "second")]).await;
    proxy.take();
    is_throttled.store(false, Ordering::SeqCst);

    first.finish().await.0.unwrap_err();
    assert!(!proxy.take().iter().any(is_write));
    assert_eq!(world.value_of("a").await, "second");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_broken_api_service_is_named() {
    static PLANE: LazyLock<ControlPlane> = LazyLock::new(ControlPlane::start);
    let world = World::on(&PLANE).await;
    // The Service does not exist, so the API server answers 503 itself and dials nothing.
    let spec = json!({"group": "metrics.example.com", "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 100,
        "insecureSkipTLSVerify": true, "service": {"name": "absent", "namespace": "default"}});
    let service = object(
        "apiregistration.k8s.io/v1",
        "APIService",
        "v1.metrics.example.com",
        json!({"spec": spec}),
    );
    world.kubectl("create -f -", [service]);
    world.kubectl(
        "wait --for condition=Available=False apiservice/v1.metrics.example.com",
        [],
    );
    let causes = [
        "the APIService v1.metrics.example.com is unavailable",
        "absent",
    ];
    let served = app([object("metrics.example.com/v1", "Gauge", "g", json!({}))]);
    assert_says(world.deployer().plan(&served).await.unwrap_err(), &causes);
    world.apply([config_map("a", "")]).await;
    assert_says(
        world.deployer().delete_app().await,
        &["1 deleted", causes[0]],
    );
    PLANE.stop_api_server();
}
