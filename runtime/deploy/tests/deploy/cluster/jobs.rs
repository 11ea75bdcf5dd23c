//! Jobs that the cluster deletes once they have finished.

use serde_json::json;

use super::{Deployers, Running, World, actions, eventually, job, widget};
use crate::{annotated, app, config_map};

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_job_that_succeeded_and_expired_runs_again_only_when_it_changes() {
    let world = World::new().await;
    let graph = |image| {
        let mut job = job("migrate", image);
        job["spec"]["ttlSecondsAfterFinished"] = 1.into();
        app([
            job,
            annotated(config_map("later", ""), "after", "Job/migrate"),
        ])
    };
    for (image, expected) in [
        ("v1", ["create migrate", "create later"]),
        ("v2", ["create migrate", "unchanged later"]),
    ] {
        let run = Running::start(world.deployer(), graph(image));
        let pod = eventually("a pod", async || world.names("pods").await.pop()).await;
        world
            .patch(
                &format!("pods/{pod}/status"),
                json!({"status": {"phase": "Succeeded"}}),
            )
            .await;
        assert_eq!(actions(&run.succeed().await), expected);
        eventually("the job to go", async || {
            (!world.has("jobs/migrate").await).then_some(())
        })
        .await;

        for _ in 0..2 {
            assert!(world.deployer().status("app").await.unwrap().is_ready());
            assert!(
                !world
                    .deployer()
                    .plan(&graph(image))
                    .await
                    .unwrap()
                    .has_changes()
            );
            let applied = world.deployer().apply(&graph(image)).await.unwrap();
            assert_eq!(actions(&applied), ["unchanged migrate", "unchanged later"]);
        }
        assert!(
            world
                .deployer()
                .plan(&graph("v3"))
                .await
                .unwrap()
                .has_changes()
        );
        assert!(!world.has("jobs/migrate").await);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn a_job_is_recorded_as_finished_before_what_follows_it_starts() {
    let world = World::new().await;
    let graph = || {
        let mut job = job("migrate", "v1");
        job["spec"]["ttlSecondsAfterFinished"] = 0.into();
        app([
            job,
            annotated(widget("slow", json!({})), "after", "Job/migrate"),
        ])
    };
    let mut run = Running::start(world.deployer(), graph());
    world.end_job("migrate", "Succeeded").await;
    run.until(&["/slow: waiting"]).await;
    run.task.abort();
    eventually("the job to go", async || {
        (!world.has("jobs/migrate").await).then_some(())
    })
    .await;
    assert!(!world.deployer().plan(&graph()).await.unwrap().has_changes());
}
