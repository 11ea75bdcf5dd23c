//! Seeded comparisons with a real API server. `benches/differential.rs` is the long form.

use crdsmith_check::{Outcome, Validator};
use crdsmith_schema::{Kind, Source};
use crdsmith_testkit::{ControlPlane, Generator, Project};
use kube::core::Request;

use crate::differential::{Tally, compare, crds_in, send, url};
use crate::{CHART, objects_in, recorded};

async fn assert_agreement(crds: impl Iterator<Item = serde_json::Value>, each: usize) {
    let client = ControlPlane::shared().client().await;
    let (mut generator, mut tally) = (Generator::new(1), Tally::default());
    for crd in crds {
        compare(&client, &crd, each, &mut generator, &mut tally).await;
    }
    assert!(
        tally.misses.is_empty(),
        "{}\n\n{}",
        tally.misses.join("\n\n"),
        tally.summary()
    );
    // Agreement on objects that are nearly all refused, or all accepted, would show little.
    assert!(
        (tally.total() / 10..tally.total() * 9 / 10).contains(&tally.accepted),
        "{}",
        tally.summary()
    );
}

#[tokio::test]
#[ignore = "needs a control plane and the upstream files"]
async fn routes_and_releases_get_the_server_s_verdicts() {
    let routes = Project::GatewayApi
        .crds()
        .join("gateway.networking.k8s.io_httproutes.yaml");
    assert_agreement(
        [routes, Project::HelmController.crds()]
            .iter()
            .flat_map(|path| crds_in(path)),
        150,
    )
    .await;
}

/// The server's own documents give the schemas, since its version is not the pinned one.
#[tokio::test]
#[ignore = "needs a control plane"]
async fn built_in_kinds_are_refused_only_when_the_server_refuses_them() {
    let client = ControlPlane::shared().client().await;
    let (mut generator, mut kinds) = (Generator::new(1), Vec::<Kind>::new());
    for base in objects_in(CHART) {
        let api_version = base["apiVersion"].as_str().unwrap();
        let is_its = |kind: &Kind| base["kind"] == *kind.name;
        if !kinds.iter().any(is_its) {
            let root = if api_version == "v1" { "api" } else { "apis" };
            let request = Request::new(format!("/openapi/v3/{root}/{api_version}"))
                .list(&Default::default())
                .unwrap();
            let document = client.request_text(request).await.unwrap();
            kinds.extend(Source::new(api_version, document).unwrap().kinds().unwrap());
        }
        let kind = kinds.iter().find(|kind| is_its(kind)).unwrap();
        let validator = Validator::from_iter([kind.clone()]);
        send(&client, &url(kind), &base, true).await.unwrap();
        for _ in 0..base.to_string().len() / 6 {
            let mut object = base.clone();
            let change = generator.mutate(kind, &kind.versions[0], &mut object);
            let (ours, theirs) = (
                validator.validate(&object),
                send(&client, &url(kind), &object, true).await,
            );
            // 400 is the decoder's refusal. Beyond that the server has rules that no schema tells.
            let expected = match &theirs {
                Ok(_) => Outcome::Valid,
                Err((400, _)) => Outcome::Invalid,
                Err(_) => continue,
            };
            assert_eq!(
                ours.outcome(),
                expected,
                "{change}\nserver: {:?}\ncrdsmith: {ours}\n{object}",
                theirs.err()
            );
        }
    }
}

#[tokio::test]
#[ignore = "needs a control plane"]
async fn objects_for_every_keyword_get_the_server_s_verdicts() {
    assert_agreement(crds_in(&recorded::path("crds")).into_iter(), 60).await;
}

mod corpus {
    use crdsmith_testkit::crd_catalog;

    use super::assert_agreement;
    use crate::differential::shuffled_catalog;

    #[tokio::test]
    #[ignore = "needs a control plane and the corpus"]
    async fn objects_of_real_crds_get_the_server_s_verdicts() {
        assert_agreement(shuffled_catalog(&crd_catalog(), 2).take(8), 60).await;
    }
}
