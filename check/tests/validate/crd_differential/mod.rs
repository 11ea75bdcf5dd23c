//! Asks the validator and a real API server about the same mutated CRDs.
//!
//! `CRDSMITH_CRD_CASES` and `CRDSMITH_CRD_SEED` set the number of cases and the seed. Mutants are
//! only ever sent as dry runs, so no server calls a webhook that one names.

mod expressions;
mod mutate;

use std::time::{Duration, Instant};

use crdsmith_check::{Outcome, Validator};
use crdsmith_schema::json::{items, text};
use crdsmith_testkit::ControlPlane;
use fastrand::Rng;
use kube::Client;
use kube::core::Request;
use serde_json::{Value, json};

use crate::differential::{CRDS, release_of, send};

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

struct Comparison {
    client: Client,
    validator: Validator,
    rng: Rng,
    seeds: usize,
    cases: usize,
    updates: usize,
    accepted: usize,
    /// The refusals that name the cost of rules.
    too_costly: usize,
    misses: Vec<String>,
}

impl Comparison {
    /// On a server of its own, since other tests install CRDs of the same names.
    async fn new(plane: &ControlPlane) -> Self {
        let client = plane.client().await;
        Self {
            validator: Validator::default().for_kubernetes(release_of(&client).await),
            client,
            rng: Rng::with_seed(setting("CRDSMITH_CRD_SEED", 1) as u64),
            seeds: 0,
            cases: 0,
            updates: 0,
            accepted: 0,
            too_costly: 0,
            misses: Vec::new(),
        }
    }

    async fn compare(&mut self, crd: &Value, old: Option<&Value>, change: &str) {
        let ours = match old {
            Some(old) => self.validator.validate_update(crd, old),
            None => self.validator.validate(crd),
        };
        let mut theirs = send(&self.client, CRDS, crd, true).await.err();
        // One of the server's controllers has written to the status since.
        while old.is_some() && matches!(theirs, Some((409, _))) {
            let stored = self
                .wait_for(text(&crd["metadata"]["name"]), Option::is_some)
                .await;
            let mut crd = crd.clone();
            crd["metadata"]["resourceVersion"] =
                stored.unwrap()["metadata"]["resourceVersion"].take();
            theirs = send(&self.client, CRDS, &crd, true).await.err();
        }
        if let Some((0 | 500.., why)) = &theirs {
            println!("the server failed on {change}: {why:.200}");
        }
        self.cases += 1;
        self.updates += usize::from(old.is_some());
        self.accepted += usize::from(theirs.is_none());
        self.too_costly += usize::from(
            theirs
                .as_ref()
                .is_some_and(|(_, why)| why.contains("budget")),
        );
        let expected = if theirs.is_some() {
            Outcome::Invalid
        } else {
            Outcome::Valid
        };
        if ours.outcome() != expected {
            let (name, theirs) = (&crd["metadata"]["name"], format!("{theirs:?}"));
            let request = if old.is_some() { "update" } else { "create" };
            self.misses.push(format!(
                "{request} {name}: {change}\nserver: {theirs:.900}\ncrdsmith: {ours}"
            ));
        }
    }

    /// Compares `count` mutants of a CRD. Those of every fourth CRD are updates.
    async fn compare_mutants(&mut self, seed: &Value, count: usize) {
        self.seeds += 1;
        let mut stored = None;
        if self.seeds.is_multiple_of(4) {
            stored = self.install(seed).await;
        }
        for _ in 0..count {
            let mut crd = stored.clone().unwrap_or_else(|| seed.clone());
            let changes = if self.rng.u8(..4) == 0 { 2 } else { 1 };
            let changes =
                (0..changes).map(|_| mutate::mutate(&mut crd, &self.validator, &mut self.rng));
            let change = changes.collect::<Vec<_>>().join("; ");
            if let Some(stored) = &stored {
                crd["metadata"]["name"] = stored["metadata"]["name"].clone();
            }
            self.compare(&crd, stored.as_ref(), &change).await;
        }
        if let Some(stored) = stored {
            let name = text(&stored["metadata"]["name"]);
            let removal = Request::new(CRDS).delete(name, &Default::default());
            self.client.request_text(removal.unwrap()).await.unwrap();
            self.wait_for(name, Option::is_none).await;
        }
    }

    /// Stores a CRD without its webhook and its short names, which may clash with built-in ones.
    async fn install(&self, seed: &Value) -> Option<Value> {
        let mut crd = seed.clone();
        crd["spec"]["conversion"] = json!({"strategy": "None"});
        crd["spec"]["names"]["shortNames"].take();
        send(&self.client, CRDS, &crd, false).await.ok()?;
        let is_settled = |found: &Option<Value>| {
            let conditions = found
                .iter()
                .flat_map(|crd| items(&crd["status"]["conditions"]));
            let settled = conditions
                .filter(|one| one["type"] == "Established" && one["reason"] != "Installing");
            settled.count() == 1
        };
        let mut stored = self
            .wait_for(text(&crd["metadata"]["name"]), is_settled)
            .await?;
        stored["metadata"]["managedFields"].take();
        Some(stored)
    }

    async fn wait_for(
        &self,
        name: &str,
        is_done: impl Fn(&Option<Value>) -> bool,
    ) -> Option<Value> {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            let request = Request::new(CRDS).get(name, &Default::default()).unwrap();
            let found = self.client.request(request).await.ok();
            if is_done(&found) {
                return found;
            }
            assert!(Instant::now() < deadline, "{name} did not settle");
            tokio::time::sleep(Duration::from_millis(30)).await;
        }
    }

    fn assert_agreement(&self) {
        let Self {
            seeds,
            cases,
            updates,
            accepted,
            too_costly,
            misses,
            ..
        } = self;
        println!(
            "{} of {cases} verdicts agree on Kubernetes {}, from {seeds} CRDs: {updates} are updates, the server \
             accepted {accepted}, and it refused {too_costly} for their cost",
            cases - misses.len(),
            self.validator.kubernetes().unwrap(),
        );
        assert!(misses.is_empty(), "{}", misses.join("\n\n"));
    }

    /// Agreement on mutants that are nearly all refused, or all accepted, would show little.
    fn assert_balance(&self) {
        assert!((self.cases / 5..self.cases * 4 / 5).contains(&self.accepted));
        assert!(self.too_costly > 0 && self.updates > 0);
    }
}

mod cluster {
    use crdsmith_testkit::ControlPlane;
    use serde_json::json;

    use super::{Comparison, setting};
    use crate::crds::{build, self_schema};
    use crate::differential::crds_in;
    use crate::recorded;

    #[tokio::test]
    #[ignore = "needs a control plane"]
    async fn mutants_of_our_crds_get_the_server_s_verdicts() {
        let plane = ControlPlane::start();
        let mut comparison = Comparison::new(&plane).await;
        let mut seeds = crds_in(&recorded::path("crds"));
        seeds.retain(|crd| crd.to_string().len() < 8_000);
        seeds.push(build(&json!({"spec": self_schema()})));
        let each = setting("CRDSMITH_CRD_CASES", 400).div_ceil(seeds.len());
        for seed in &seeds {
            comparison.compare_mutants(seed, each).await;
        }
        comparison.assert_agreement();
        comparison.assert_balance();
    }
}

mod corpus {
    use std::path::{Path, PathBuf};

    use crdsmith_schema::{Source, files};
    use crdsmith_testkit::{ControlPlane, crd_catalog};
    use serde_json::Value;

    use super::{Comparison, setting};

    const MUTANTS_EACH: usize = 5;

    fn shuffled_paths(comparison: &mut Comparison) -> Vec<PathBuf> {
        let mut paths: Vec<_> = files(&crd_catalog())
            .into_iter()
            .map(Result::unwrap)
            .collect();
        comparison.rng.shuffle(&mut paths);
        paths
    }

    /// The CRDs of a file as they are written, but for a `resourceVersion`, which would ask for an
    /// update.
    fn written_in(path: &Path) -> Vec<Value> {
        let documents = Source::read(path).unwrap().documents().flatten();
        let mut crds: Vec<_> = documents.map(|document| document.value).collect();
        crds.retain(|crd| {
            crd["apiVersion"] == "apiextensions.k8s.io/v1"
                && crd["kind"] == "CustomResourceDefinition"
        });
        for crd in &mut crds {
            crd["metadata"]["resourceVersion"].take();
        }
        crds
    }

    /// The catalog has a file for each version, so many of its CRDs have none for storage.
    fn with_storage(mut crd: Value) -> Value {
        crd["spec"]["versions"][0]["storage"] = true.into();
        crd
    }

    #[tokio::test]
    #[ignore = "needs a control plane and the corpus"]
    async fn mutants_of_real_crds_get_the_server_s_verdicts() {
        let plane = ControlPlane::start();
        let mut comparison = Comparison::new(&plane).await;
        let count = setting("CRDSMITH_CRD_CASES", 100);
        for path in shuffled_paths(&mut comparison) {
            // A large CRD takes the server long, so only one in three is used.
            let is_skipped = path.metadata().unwrap().len() > 100_000 && comparison.rng.u8(..3) > 0;
            if !is_skipped && comparison.cases < count {
                for seed in written_in(&path) {
                    let seed = with_storage(seed);
                    comparison.compare_mutants(&seed, MUTANTS_EACH).await;
                }
            }
        }
        comparison.assert_agreement();
        comparison.assert_balance();
    }

    #[tokio::test]
    #[ignore = "needs a control plane and the corpus"]
    async fn real_crds_get_the_server_s_verdicts() {
        let plane = ControlPlane::start();
        let mut comparison = Comparison::new(&plane).await;
        let paths = shuffled_paths(&mut comparison);
        for path in paths.iter().take(setting("CRDSMITH_CRD_CASES", 30)) {
            for crd in written_in(path) {
                let (name, mended) = (path.display().to_string(), with_storage(crd.clone()));
                comparison.seeds += 1;
                comparison.compare(&crd, None, &name).await;
                if mended != crd {
                    comparison.compare(&mended, None, &name).await;
                }
            }
        }
        comparison.assert_agreement();
        assert!(comparison.accepted > 0);
    }
}
