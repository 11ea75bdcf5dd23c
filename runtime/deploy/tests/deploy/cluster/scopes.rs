//! Runs that are limited to some scopes.

use crdsmith_runtime::deploy::Phase;
use crdsmith_runtime::{ErrorKind, Graph, template};
use serde_json::Value;

use super::shortcuts::DeleteApp;
use super::{Deployers, World, actions};
use crate::{annotated, app, config_map};

const UNSCOPED: [&str; 0] = [];

fn scoped(name: &str, scopes: &str) -> Value {
    annotated(config_map(name, ""), "scopes", scopes)
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn an_object_that_moves_to_another_scope_is_not_pruned() {
    let world = World::new().await;
    let graph = |scope: Option<&str>, rest: &[Value]| {
        let mut graph = Graph::new("app");
        for object in rest {
            graph.add_manifest(object.clone());
        }
        let kept = graph.add_manifest(config_map("kept", ""));
        let name = kept.get("metadata").get("uid");
        let late = graph.add_manifest(
            template!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}}),
        );
        if let Some(scope) = scope {
            kept.scope(scope);
            late.scope(scope);
        }
        graph
    };
    world
        .deployer()
        .apply(&graph(None, &[config_map("old", "")]))
        .await
        .unwrap();
    let (unscoped, moved) = (
        world.deployer().only_scopes(UNSCOPED),
        graph(Some("one"), &[]),
    );
    assert_eq!(unscoped.plan(&moved).await.unwrap().changes.len(), 1);
    assert_eq!(
        actions(&unscoped.apply(&moved).await.unwrap()),
        ["delete old"]
    );

    world.deployer().apply(&moved).await.unwrap();
    let applied = world
        .deployer()
        .only_scopes(["one"])
        .apply(&graph(Some("two"), &[]))
        .await
        .unwrap();
    assert!(applied.objects.is_empty() && world.has("configmaps/kept").await);
    assert_eq!(world.names("secrets").await.len(), 1);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs a control plane"]
async fn an_unknown_scope_is_refused_and_half_an_instance_is_not_ready() {
    let world = World::without_namespace().await;
    let graph = app([scoped("a", "data"), config_map("b", "")]);
    let phase = async || world.deployer().list().await.unwrap()[0].phase;
    let [typo, data] = ["dta", "data"].map(|scope| world.deployer().only_scopes([scope]));
    assert_eq!(
        typo.apply(&graph).await.unwrap_err().kind(),
        ErrorKind::NotFound
    );
    assert!(!world.has(&format!("namespaces/{}", world.namespace)).await);

    data.apply(&graph).await.unwrap();
    assert_eq!(phase().await, Phase::Partial);
    let unscoped = world.deployer().only_scopes(UNSCOPED);
    unscoped.apply(&graph).await.unwrap();
    assert_eq!(
        typo.delete("app").await.unwrap_err().kind(),
        ErrorKind::NotFound
    );
    assert_eq!(phase().await, Phase::Applied);
    assert_eq!(unscoped.delete_app().await.deleted.len(), 1);
    assert_eq!(phase().await, Phase::Partial);
}
