//! An input that has lost most of its objects.

use crdsmith_runtime::ErrorKind;
use crdsmith_runtime::deploy::{Action, MemberRole};

use super::{Deployers, World, actions};
use crate::{app, assert_says, config_map};

fn maps(count: usize) -> impl Iterator<Item = serde_json::Value> {
    (0..count).map(move |n| config_map(&format!("map-{n}"), &count.to_string()))
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn pruning_most_of_an_instance_is_refused_until_it_is_confirmed() {
    let world = World::new().await;
    let deployer = world.deployer().guard_pruning(true);
    deployer.apply(&app(maps(24))).await.unwrap();
    // Exactly half is not most.
    deployer.apply(&app(maps(12))).await.unwrap();
    assert_eq!(
        deployer.apply(&app(maps(5))).await.unwrap_err().kind(),
        ErrorKind::Unconfirmed
    );
    assert_eq!(world.value_of("map-0").await, "12");

    let plan = deployer.plan(&app(maps(5))).await.unwrap();
    assert!(plan.prunes_most());
    assert_says(
        deployer
            .apply_as_planned(&app(maps(4)), &plan)
            .await
            .unwrap_err(),
        &["than was confirmed", "map-4"],
    );
    deployer
        .apply_as_planned(&app(maps(5)), &plan)
        .await
        .unwrap();
    // A handful never is.
    assert_eq!(
        actions(&deployer.apply(&app(maps(1))).await.unwrap()).len(),
        5
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn with_pruning_off_what_has_left_stays_on_record() {
    let world = World::new().await;
    world.deployer().apply(&app(maps(10))).await.unwrap();
    let deployer = world.deployer().guard_pruning(true).prune(false);
    assert_eq!(
        deployer.plan(&app(maps(1))).await.unwrap().changes[1].action,
        Action::Retain
    );
    assert_eq!(
        actions(&deployer.apply(&app(maps(1))).await.unwrap())[..2],
        ["update map-0", "retain map-9"]
    );
    assert_eq!(
        deployer.members("app").await.unwrap()[1].role,
        MemberRole::Retained
    );
    world.deployer().apply(&app(maps(1))).await.unwrap();
    assert_eq!(world.names("configmaps").await, ["crdsmith-app", "map-0"]);
}
