//! Runs that end at a seeded write: the process is killed, or the call dropped.

use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crdsmith_runtime::{Deployer, Graph, template, text};
use crdsmith_testkit::Access;
use futures::future::join_all;
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use tokio::sync::Notify;

use super::proxy::{Proxy, Request, Treatment};
use super::{PATIENCE, World, claim, cli_for, unawaited};
use crate::{annotated, config_map, manifests, object};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Work {
    FirstApply,
    Upgrade,
    Delete,
}

/// The write at which a run ends, counted from 0, and whether the server still gets it.
type Point = (usize, bool);

/// The instance `app`, read as the command reads it.
fn app(objects: impl IntoIterator<Item = Value>) -> Graph {
    let mut graph = Graph::new("app");
    graph.add_yaml(&manifests(objects)).unwrap();
    graph
}

async fn deployer_for(world: &World, access: &Access) -> Deployer {
    Deployer::new(access.client().await)
        .namespace(&world.namespace)
        .timeout(PATIENCE)
}

fn is_counted(request: &Request) -> bool {
    // Renewals come by the clock.
    request.writes() && !(request.method == "PATCH" && request.url.contains("/leases/"))
}

/// A proxy that stops at the point and notifies. It lets no later write through.
async fn trap(world: &World, (write, is_handled): Point) -> (Proxy, Arc<Notify>) {
    let (sprung, count) = (Arc::new(Notify::new()), AtomicUsize::new(0));
    let notify = sprung.clone();
    let treat = move |request: &Request| match is_counted(request)
        .then(|| count.fetch_add(1, Ordering::SeqCst))
    {
        Some(number) if number == write => Treatment::Freeze {
            is_handled,
            notify: notify.clone(),
        },
        Some(number) if number > write => Treatment::Cut,
        _ => Treatment::Pass,
    };
    (Proxy::start(world.plane.admin(), treat).await, sprung)
}

fn version(world: &World, number: u8) -> Vec<Value> {
    let after =
        |name: &str, other| annotated(config_map(name, &number.to_string()), "after", other);
    let role = object(
        "rbac.authorization.k8s.io/v1",
        "ClusterRole",
        &format!("{}-v{number}", world.namespace),
        json!({}),
    );
    let own = after(&format!("only-v{number}"), "ConfigMap/middle");
    vec![
        unawaited(claim("data", "none")),
        after("base", "PersistentVolumeClaim/data"),
        after("middle", "ConfigMap/base"),
        own,
        role,
    ]
}

async fn roles(world: &World) -> Vec<String> {
    let prefix = format!("{}-v", world.namespace);
    world
        .names("clusterroles")
        .await
        .iter()
        .filter_map(|name| Some(name.strip_prefix(&prefix)?.to_owned()))
        .collect()
}

/// Kills the command at the point, and shows that the next run leaves no orphan and loses nothing.
/// If the command ends before the point, it returns how many writes that made.
async fn kill_at(work: Work, point: Point) -> Option<usize> {
    let (world, case) = (
        World::without_namespace().await,
        format!("{work:?} at {point:?}"),
    );
    let claim_uid = async || {
        world
            .find("persistentvolumeclaims/data")
            .await
            .map(|claim| claim["metadata"]["uid"].clone())
    };
    if work != Work::FirstApply {
        deployer_for(&world, world.plane.admin())
            .await
            .apply(&app(version(&world, 1)))
            .await
            .unwrap();
    }
    let (proxy, sprung) = trap(&world, point).await;
    let cli = cli_for(&world).kubeconfig(proxy.access.kubeconfig());
    cli.write("app.yaml", manifests(version(&world, 2)));
    let mut command = tokio::process::Command::from(cli.command());
    let arguments = if work == Work::Delete {
        "delete app --yes --confirm pvc/data"
    } else {
        "apply app -f app.yaml"
    };
    command
        .args(arguments.split(' '))
        .args(["-n", &world.namespace])
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    let mut child = command.kill_on_drop(true).spawn().unwrap();
    tokio::select! {
        () = sprung.notified() => child.kill().await.unwrap(),
        status = child.wait() => {
            let mut said = String::new();
            child.stderr.take().unwrap().read_to_string(&mut said).await.unwrap();
            assert!(status.unwrap().success(), "{case}: the command failed by itself:\n{said}");
            return Some(proxy.take().iter().filter(|request| is_counted(request)).count());
        }
    }

    let deployer = deployer_for(&world, world.plane.admin())
        .await
        .timeout(2 * PATIENCE);
    if work != Work::Delete {
        // A third version, so that only the inventory can tell what the killed run left.
        let data = claim_uid().await;
        deployer.apply(&app(version(&world, 3))).await.expect(&case);
        assert_eq!(
            world.names("configmaps").await,
            ["base", "crdsmith-app", "middle", "only-v3"],
            "{case}"
        );
        assert_eq!(
            (roles(&world).await, world.value_of("middle").await),
            (vec!["3".to_owned()], json!("3")),
            "{case}"
        );
        assert!(data.is_none() || claim_uid().await == data, "{case}");
    }
    // A run gives up on releasing its lock after three seconds, so a lease may be left. This one
    // outwaits it.
    assert!(
        deployer
            .confirm(["pvc/data"])
            .delete("app")
            .await
            .expect(&case)
            .is_complete(),
        "{case}"
    );
    assert!(
        roles(&world).await.is_empty()
            && !world.has(&format!("namespaces/{}", world.namespace)).await,
        "{case}"
    );
    None
}

/// `CRDSMITH_TEST_EVERY_POINT` tries them all.
fn some_points(writes: usize, count: usize, seed: u64) -> Vec<Point> {
    let mut points: Vec<Point> = (0..writes)
        .flat_map(|write| [(write, false), (write, true)])
        .collect();
    fastrand::Rng::with_seed(seed).shuffle(&mut points);
    assert!(points.len() >= count);
    points.truncate(if std::env::var_os("CRDSMITH_TEST_EVERY_POINT").is_some() {
        usize::MAX
    } else {
        count
    });
    points
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_killed_command_leaves_no_orphan_and_loses_nothing() {
    let sweep = async |(work, count)| {
        let writes = kill_at(work, (usize::MAX, false)).await.unwrap();
        let ends = join_all(
            some_points(writes, count, 6)
                .into_iter()
                .map(|point| kill_at(work, point)),
        )
        .await;
        // On a busy server, retries add writes and the lock's release is given up, so a run may
        // miss the last points.
        let killed = ends.iter().filter(|end| end.is_none()).count();
        assert!(
            2 * killed > ends.len(),
            "{work:?} made {writes} writes, and then {ends:?}"
        );
    };
    join_all([(Work::FirstApply, 6), (Work::Upgrade, 7), (Work::Delete, 7)].map(sweep)).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_dropped_call_loses_no_object_whose_name_came_from_the_cluster() {
    let drop_at = async |point: Point| {
        let world = World::new().await;
        let mut graph = Graph::new("app");
        let mut last = graph.add_manifest(config_map("first", ""));
        for _ in 0..2 {
            let name = text!("after-{}", last.get("metadata").get("uid"));
            last = graph.add_manifest(
                template!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}}),
            );
        }
        let (proxy, sprung) = trap(&world, point).await;
        let deployer = deployer_for(&world, &proxy.access).await;
        tokio::select! {
            () = sprung.notified() => {}
            result = deployer.apply(&graph) => panic!("{point:?} was not reached: {result:?}"),
        }
        assert!(
            deployer_for(&world, world.plane.admin())
                .await
                .delete("app")
                .await
                .unwrap()
                .is_complete()
        );
        assert!(
            world.names("configmaps").await.is_empty() && world.names("leases").await.is_empty(),
            "{point:?}"
        );
    };
    // The lock, then an intent and an object three times, and the UIDs.
    join_all((0..8).map(|write| drop_at((write, true)))).await;
}
