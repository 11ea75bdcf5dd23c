//! The command gives the verdicts that were recorded from kube-apiserver and kubectl.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{cli, column};

pub(crate) fn recorded(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("check/tests/validate/recorded")
        .join(name)
}

pub(crate) fn assert_verdicts(crds: &[PathBuf], cases: &Path) {
    let text = fs::read_to_string(cases).unwrap();
    let cases = text.lines().map(|line| serde_json::from_str(line).unwrap());
    let (cli, cases): (_, Vec<Value>) = (cli(), cases.collect());
    // Each update has a name of its own, so one run takes them all.
    for (file, key) in [("new.json", "object"), ("old.json", "old")] {
        let objects = cases.iter().filter_map(|case| case.get(key));
        cli.write(
            file,
            String::from_iter(objects.map(|object| format!("{object}\n"))),
        );
    }
    let mut command = cli.command();
    command.args(["validate", "-o", "json", "--old", "old.json", "new.json"]);
    // The release that they were recorded on.
    command.args(["--kubernetes-version", "1.34"]);
    for path in crds {
        command.arg("--crds").arg(path);
    }
    let results = column(&command.output().unwrap().into(), "result");
    assert_eq!(results.len(), cases.len());
    for (case, result) in cases.iter().zip(results) {
        let expected = if case["valid"] == true {
            "valid"
        } else {
            "invalid"
        };
        assert_eq!(result, expected, "{}", case["id"]);
    }
}

#[test]
fn objects_get_the_server_s_verdicts() {
    assert_verdicts(&[recorded("crds")], &recorded("cases.jsonl"));
}

#[test]
fn files_are_read_as_kubectl_reads_them() {
    let (cli, folder) = (cli(), recorded("yaml-dialect"));
    let crd = recorded("crds/settings.yaml.example.com.yaml");
    let rows = fs::read_to_string(folder.join("expected.tsv")).unwrap();
    assert!(rows.lines().count() > 50);
    for row in rows.lines() {
        let (name, verdict) = row.split_once('\t').unwrap();
        let file = folder.join(name);
        let outcome = cli.run([Path::new("validate"), Path::new("--crds"), &crd, &file]);
        match outcome.code {
            Some(0) if verdict.starts_with("valid") => {}
            Some(1 | 2) if verdict.starts_with("invalid") => {}
            _ => panic!("{row}: {outcome:?}"),
        }
    }
}
