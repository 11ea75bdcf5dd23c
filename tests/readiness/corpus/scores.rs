use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;

use crdsmith_check::{Evaluator, ReadinessSource};
use crdsmith_schema::version_priority;
use serde_json::Value;

use super::{CATALOG, cases};
use crate::support::cli;

fn states(cases: &[Value], crds: &[&str]) -> Vec<Value> {
    let input: String = cases
        .iter()
        .map(|case| format!("{}\n", case["object"]))
        .collect();
    let flags = crds.iter().flat_map(|path| ["--crds", path]);
    let arguments = ["status", "-o", "json", "-f", "-"]
        .into_iter()
        .chain(flags)
        .map(OsString::from);
    let lines = cli().run_with_stdin(arguments, input).exits(1).json_lines();
    assert_eq!(lines.len(), cases.len());
    lines
        .into_iter()
        .map(|mut line| line["state"].take())
        .collect()
}

#[test]
#[ignore = "needs the corpora"]
fn every_contract_case_gets_its_state() {
    let cases = cases("contracts.jsonl");
    for (case, state) in cases.iter().zip(states(&cases, &[])) {
        assert_eq!(state, case["expect"], "{}: {}", case["id"], case["why"]);
    }
}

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
    let cases = cases("argo-cd.jsonl");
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
    let used = CATALOG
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

#[test]
#[ignore = "needs the corpora"]
fn most_of_the_catalog_gives_a_signal_or_has_no_status() {
    let mut versions: Vec<_> = CATALOG
        .iter()
        .flat_map(|kind| kind.versions.iter().map(move |version| (kind, version)))
        .collect();
    versions.sort_by_key(|(_, version)| std::cmp::Reverse(version_priority(&version.name)));
    let newest: BTreeMap<_, _> = versions
        .into_iter()
        .map(|(kind, version)| {
            (
                (&kind.group, &kind.name),
                Evaluator::for_kind(kind, version).source(),
            )
        })
        .collect();
    let judged = newest
        .values()
        .filter(|source| **source != ReadinessSource::NoSignal)
        .count();
    assert!(
        judged * 100 >= newest.len() * 75,
        "{judged} of {}",
        newest.len()
    );
}

#[test]
#[ignore = "needs the corpora"]
fn catalog_evaluators_need_no_text_and_survive_storage() {
    for kind in CATALOG.iter() {
        let mut stripped = kind.clone();
        stripped.strip_text();
        for (version, bare) in kind.versions.iter().zip(&stripped.versions) {
            let evaluator = Evaluator::for_kind(kind, version);
            let stored = serde_json::to_string(&Evaluator::for_kind(&stripped, bare)).unwrap();
            assert_eq!(
                serde_json::from_str::<Evaluator>(&stored).unwrap(),
                evaluator
            );
            if let Some(rules) = Evaluator::suggested_rules(kind, version) {
                rules.check(kind, version).unwrap();
            }
        }
    }
}
