//! An instance that has been restored from a backup, or has lost its inventory.

use crdsmith_runtime::deploy::Retention;
use serde_json::{Value, json};

use super::shortcuts::{DeleteApp, Shortcuts};
use super::{Deployers, World, actions, deleted, retained};
use crate::{app, assert_says, config_map};

/// Deletes every ConfigMap and creates it again, as a restore does.
async fn restore(world: &World, keeps_managers: bool) {
    for name in world.names("configmaps").await {
        let path = format!("configmaps/{name}");
        let mut object = world.get(&path).await;
        let managers = object["metadata"]["managedFields"].clone();
        world.delete(&path).await;
        object["metadata"]
            .as_object_mut()
            .unwrap()
            .retain(|key, _| ["name", "labels", "annotations"].contains(&&**key));
        world.kubectl("create -f -", [object]);
        // Creating an object makes its creator the manager of all of it, so Velero puts the
        // managers back afterwards.
        if keeps_managers {
            world
                .patch(&path, json!({"metadata": {"managedFields": managers}}))
                .await;
        }
    }
}

fn maps(names: &[&str], value: &str) -> Vec<Value> {
    names.iter().map(|name| config_map(name, value)).collect()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_restored_instance_knows_its_objects_or_keeps_them_on_record() {
    for keeps_managers in [false, true] {
        let world = World::new().await;
        let deployer = world.deployer();
        let filled = || config_map("filled", "");
        deployer
            .apply(&app([maps(&["a", "old"], "1"), vec![filled()]].concat()))
            .await
            .unwrap();
        world
            .patch("configmaps/a", json!({"data": {"controller": "set"}}))
            .await;
        world
            .patch(
                "configmaps/filled",
                json!({"data": {"key": "by a controller"}}),
            )
            .await;
        restore(&world, keeps_managers).await;
        assert!(deployer.status("app").await.unwrap().is_ready());

        for value in ["1", "2"] {
            deployer
                .apply(&app([config_map("a", value), filled()]))
                .await
                .unwrap();
            assert_eq!(
                world.get("configmaps/a").await["data"],
                json!({"key": value, "controller": "set"})
            );
            assert_eq!(world.value_of("filled").await, "by a controller");
        }
        // Without its manager only a label speaks for it, and a label decides no deletion.
        assert_eq!(world.has("configmaps/old").await, !keeps_managers);
        let deletion = deployer.delete_app().await;
        assert_eq!(deleted(&deletion), ["filled", "a"]);
        assert_eq!(
            retained(&deletion),
            if keeps_managers {
                vec![]
            } else {
                vec![("old", Retention::Restored)]
            }
        );
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_restored_inventory_takes_no_object_of_someone_else() {
    let world = World::new().await;
    world.apply(maps(&["a"], "")).await;
    restore(&world, false).await;
    world.delete("configmaps/a").await;
    world.create(config_map("a", "theirs")).await;
    assert_says(
        world.refusal(maps(&["a"], "")).await,
        &["not known to have been restored"],
    );
    assert!(world.deployer().delete_app().await.deleted.is_empty());
    assert_eq!(world.value_of("a").await, "theirs");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_lost_inventory_is_made_again_from_what_the_instance_has_written() {
    let world = World::new().await;
    let deployer = world.deployer();
    deployer.apply(&app(maps(&["a", "old"], ""))).await.unwrap();
    let mut child = config_map("child", "");
    child["metadata"]["labels"] = world.get("configmaps/a").await["metadata"]["labels"].clone();
    world.create(child).await;

    world.delete("configmaps/crdsmith-app").await;
    assert_eq!(
        actions(&deployer.apply(&app(maps(&["a"], ""))).await.unwrap()),
        ["unchanged a", "retain old"]
    );
    world.delete("configmaps/crdsmith-app").await;
    let deletion = deployer.confirm(["ConfigMap/old"]).delete_app().await;
    assert_eq!(
        (deleted(&deletion), retained(&deletion)),
        (vec!["old"], vec![("a", Retention::Persistent)])
    );
    assert_eq!(
        world.names("configmaps").await,
        ["a", "child", "crdsmith-app"]
    );
}
