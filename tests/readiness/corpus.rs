//! Scores through the command line.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{argo_cases, kinds_in, states};

/// In percent.
#[derive(Debug)]
struct Score {
    agreement: f64,
    false_ready: f64,
    healthy_found: f64,
}

fn score(cases: &[Value], crds: &[&str]) -> Score {
    let pairs: Vec<_> = cases
        .iter()
        .zip(states(cases, crds))
        .map(|(case, state)| (case["argo"] == "Healthy", state == "ready"))
        .collect();
    let count = |healthy, ready| {
        pairs
            .iter()
            .filter(|pair| **pair == (healthy, ready))
            .count() as f64
    };
    Score {
        agreement: 100.0 * (count(true, true) + count(false, false)) / pairs.len() as f64,
        false_ready: 100.0 * count(false, true) / (count(false, true) + count(false, false)),
        healthy_found: 100.0 * count(true, true) / (count(true, true) + count(true, false)),
    }
}

#[test]
#[ignore = "needs the corpora"]
fn inference_agrees_with_argo_cd_and_schemas_do_no_harm() {
    let cases = argo_cases();
    let alone = score(&cases, &[]);
    assert!(
        alone.agreement >= 88.0 && alone.false_ready <= 8.0 && alone.healthy_found >= 80.0,
        "{alone:?}"
    );

    // The rest of the catalog could change nothing, and takes long to read again.
    let groups: BTreeSet<_> = cases
        .iter()
        .filter_map(|case| case["object"]["apiVersion"].as_str()?.split('/').next())
        .collect();
    let catalog = kinds_in(&crdsmith_testkit::crd_catalog());
    let used = catalog
        .iter()
        .filter(|kind| groups.contains(kind.group.as_str()));
    let with_crds = score(
        &cases,
        &used
            .map(|kind| kind.origin.as_ref().unwrap().file.as_str())
            .collect::<Vec<_>>(),
    );
    assert!(
        with_crds.agreement >= alone.agreement
            && with_crds.false_ready <= alone.false_ready
            && with_crds.healthy_found >= alone.healthy_found,
        "{with_crds:?} against {alone:?}"
    );
}
