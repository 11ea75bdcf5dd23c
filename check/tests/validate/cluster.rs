//! Seeded comparisons with a real API server. `benches/differential.rs` is the long form.

use crdsmith_testkit::{ControlPlane, Generator, Project};

use crate::differential::{Tally, compare, crds_in};
use crate::recorded;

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
