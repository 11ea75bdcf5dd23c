//! The verdicts that differ between releases, as recorded in `releases.jsonl`.

use std::collections::BTreeMap;
use std::fs;

use crdsmith_schema::KubernetesVersion;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::agreement::{gist, grouped, outcome, validate};
use crate::case::Case;
use crate::path;

const FILE: &str = "releases.jsonl";

#[derive(Deserialize, Serialize)]
struct Recorded {
    id: String,
    /// By release. An update has no verdict where `old` could not be stored.
    #[serde(default)]
    valid: BTreeMap<String, bool>,
    object: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    old: Option<Value>,
}

fn recorded() -> Vec<Recorded> {
    let text = fs::read_to_string(path(FILE)).unwrap();
    let cases = text.lines().map(|line| serde_json::from_str(line).unwrap());
    cases.collect()
}

#[test]
fn each_release_gets_its_own_verdicts() {
    let mut misses = Vec::new();
    for case in recorded() {
        for (release, is_valid) in &case.valid {
            let report = validate(release, &case.object, case.old.as_ref());
            let expected = outcome(*is_valid);
            if report.outcome() != expected {
                misses.push(format!(
                    "{} is {expected} on {release}, not: {report}",
                    case.id
                ));
            }
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn every_recorded_create_has_a_verdict_for_each_release() {
    for case in recorded().iter().filter(|case| case.old.is_none()) {
        assert_eq!(
            case.valid.len(),
            KubernetesVersion::ALL.len(),
            "{}",
            case.id
        );
    }
}

/// Lists the edits that got different verdicts in runs of one seed on several releases.
pub(crate) fn print_differences(cases: &[Case]) {
    let mut differing = Vec::new();
    for (_, mut runs) in grouped(cases, |case| format!("{} {}", case.id, case.edit)) {
        runs.sort_by_key(|case| &case.release);
        if let Some(refused) = runs.iter().find(|case| !case.valid)
            && runs.iter().any(|case| case.valid)
        {
            let verdict = |case: &&Case| format!("{} {}", case.release, outcome(case.valid));
            let verdicts: Vec<_> = runs.iter().map(verdict).collect();
            let title = format!("{}: {}", verdicts.join(", "), gist(&refused.message));
            differing.push((title, *refused));
        }
    }
    for (title, group) in grouped(&differing, |(title, _)| title.clone()) {
        let cases = group.iter().map(|(_, case)| case);
        let case = cases.min_by_key(|case| case.edit.len()).unwrap();
        println!("{} × {title}\n    {case}", group.len());
    }
}

mod cluster {
    use super::{FILE, Recorded, recorded};
    use crate::server::Server;
    use crate::{case, path, setting};

    fn verdict(server: &Server, case: &Recorded) -> Option<bool> {
        let Some(old) = &case.old else {
            let is_served = server.types.of(&case.object).is_some();
            return Some(is_served && server.judge(&case.object, None).is_ok());
        };
        server.types.of(old)?;
        server.judge(old, None).ok()?;
        let stored = server.store(old).unwrap();
        let mut object = case.object.clone();
        object["metadata"]["resourceVersion"] = stored["metadata"]["resourceVersion"].clone();
        let verdict = server.judge(&object, Some(&stored));
        server.delete(&stored);
        Some(verdict.is_ok())
    }

    #[test]
    #[ignore = "needs a control plane"]
    fn the_recorded_verdicts_are_the_server_s() {
        let server = Server::start();
        let release = server.release.to_string();
        let (mut cases, mut changed) = (recorded(), Vec::new());
        for case in &mut cases {
            let verdict = verdict(&server, case);
            if case.valid.remove(&release) != verdict {
                changed.push(case.id.clone());
            }
            case.valid.extend(verdict.map(|it| (release.clone(), it)));
        }
        if setting("RECORD") == Some(1) {
            case::write(&path(FILE), &cases);
        } else {
            assert!(changed.is_empty(), "{release} disagrees on {changed:#?}");
        }
    }
}
