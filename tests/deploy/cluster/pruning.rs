//! An input that has lost most of its objects.

use std::process::{Command, Stdio};

use crdsmith_runtime::ErrorKind;
use crdsmith_runtime::deploy::{Action, MemberRole};
use crdsmith_testkit::Outcome;

use super::{World, actions};
use crate::{app, assert_says, config_map, manifests};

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

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn the_command_asks_on_the_terminal_and_names_the_cluster() {
    let world = World::new().await;
    let cli = world.cli();
    let cluster = format!("(https://{})", world.plane.address());
    cli.write("all.yaml", manifests(maps(10)));
    cli.write("few.yaml", manifests(maps(1)));
    for command in [
        "plan app -f all.yaml",
        "apply app -f all.yaml",
        "delete app --dry-run",
    ] {
        assert_says(
            world.run(&cli, command).exits(0).stderr,
            &["context ", &cluster],
        );
    }
    assert_says(
        world.run(&cli, "apply app -f few.yaml").exits(1).stderr,
        &["most of the instance", "--yes"],
    );
    assert_says(
        world
            .run(&cli, "apply app -f few.yaml --no-prune")
            .exits(0)
            .stdout,
        &["pruning is off", "9 retained"],
    );
    world.run(&cli, "apply app -f all.yaml").exits(0);

    // `script` gives the command a terminal. The manifests come through standard input, so the answer cannot.
    let answer = |reply: &str| {
        let (plain, line) = (
            cli.command(),
            format!(
                "\"$CRDSMITH\" apply app -n {} -f - < few.yaml",
                world.namespace
            ),
        );
        let mut script = Command::new("script");
        script
            .envs(
                plain
                    .get_envs()
                    .filter_map(|(key, value)| Some((key, value?))),
            )
            .env("CRDSMITH", plain.get_program());
        script
            .current_dir(cli.folder())
            .args(["-qec", &line, "/dev/null"]);
        let reply = std::fs::File::open(cli.write("reply", reply)).unwrap();
        Outcome::from(script.stdin(reply).stderr(Stdio::piped()).output().unwrap())
    };
    assert_says(
        answer("n\n").exits(1).stdout,
        &["9 to delete", &format!("{cluster}? [y/N]")],
    );
    assert_eq!(world.names("configmaps").await.len(), 11);
    answer("y\n").exits(0);
    assert_eq!(world.names("configmaps").await.len(), 2);

    world.run(&cli, "apply app -f all.yaml").exits(0);
    assert_says(
        world
            .run(&cli, "apply app -f few.yaml --yes")
            .exits(0)
            .stdout,
        &["9 deleted"],
    );
}
