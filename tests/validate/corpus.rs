//! The recorded verdicts of kube-apiserver and kubectl.

use std::fs;
use std::path::PathBuf;

use crdsmith_check::{Outcome, SchemaValidator};
use crdsmith_testkit::{Project, corpus};
use serde_json::Value;

use crate::{cli, column, kinds_in, validator_of};

fn crds() -> Vec<PathBuf> {
    let upstream = [
        Project::GatewayApi,
        Project::HelmController,
        Project::SourceController,
        Project::Valkey,
    ];
    upstream
        .map(Project::crds)
        .into_iter()
        .chain([corpus().join("verdicts/crds")])
        .collect()
}

fn cases() -> Vec<Value> {
    let text = fs::read_to_string(corpus().join("verdicts/cases.jsonl")).unwrap();
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
#[ignore = "needs the corpus and the upstream files"]
fn the_command_gives_every_recorded_verdict() {
    let (cli, cases) = (cli(), cases());
    let lines = |key: &str| {
        cases
            .iter()
            .filter_map(|case| Some(format!("{}\n", case.get(key)?)))
            .collect::<String>()
    };
    cli.write("new.json", lines("object"));
    // Each update has a name of its own, so one run takes them all.
    cli.write("old.json", lines("old"));
    let mut command = cli.command();
    command.args([
        "validate", "--output", "json", "--old", "old.json", "new.json",
    ]);
    command.args(
        crds()
            .iter()
            .flat_map(|path| ["--crds".as_ref(), path.as_os_str()]),
    );
    let results = column(&command.output().unwrap().into(), "result");
    assert_eq!(results.len(), cases.len());
    let misses = cases.iter().zip(results).filter(|(case, result)| {
        result
            != if case["valid"] == true {
                "valid"
            } else {
                "invalid"
            }
    });
    assert_eq!(
        misses
            .map(|(case, result)| format!("{}: {result}", case["id"]))
            .collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
#[ignore = "needs the corpus and the upstream files"]
fn defaults_give_the_spec_that_the_server_admitted() {
    let kinds: Vec<_> = crds().iter().flat_map(|path| kinds_in(path)).collect();
    let cases = cases();
    let mut compared = 0;
    for (kind, version) in kinds
        .iter()
        .flat_map(|kind| kind.versions.iter().map(move |version| (kind, version)))
    {
        let validator = SchemaValidator::new(&version.schema);
        let is_ours = |object: &Value| {
            object["kind"] == *kind.name && object["apiVersion"] == kind.api_version(version)
        };
        // The server also tidies the metadata of embedded resources.
        for case in cases
            .iter()
            .filter(|case| is_ours(&case["object"]) && case["topic"] != "schema/embedded-resource")
        {
            if let Some(admitted) = case.get("admitted_spec") {
                let mut object = case["object"].clone();
                validator.apply_defaults(&mut object);
                let [ours, theirs] = [&object["spec"], admitted]
                    .map(|spec| crate::objects_in(&format!("{{\"a\": {spec}}}")));
                assert_eq!(ours, theirs, "{}", case["id"]);
                compared += 1;
            }
        }
    }
    assert!(compared > 500);
}

#[test]
#[ignore = "needs the corpus and the upstream files"]
fn no_value_of_a_valid_object_gives_an_error_as_a_reference() {
    let validator = validator_of(crds());
    for case in cases()
        .iter()
        .filter(|case| case["valid"] == true && case.get("old").is_none())
    {
        let mut pending = vec![(
            crdsmith_schema::FieldPath::default(),
            String::new(),
            &case["object"],
        )];
        while let Some((path, pointer, value)) = pending.pop() {
            for (key, inner) in value.as_object().into_iter().flatten() {
                pending.push((
                    path.join(key.as_str()),
                    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")),
                    inner,
                ));
            }
            for (index, inner) in value.as_array().into_iter().flatten().enumerate() {
                pending.push((path.join(index), format!("{pointer}/{index}"), inner));
            }
            // A reference counts as present, which a null may not.
            if !value.is_null() {
                let mut template = case["object"].clone();
                template.pointer_mut(&pointer).unwrap().take();
                let report = validator.validate_partial(&template, &[path]);
                assert_eq!(
                    report.outcome(),
                    Outcome::Unchecked,
                    "{} at {pointer}: {report}",
                    case["id"]
                );
            }
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn files_are_read_as_kubectl_reads_them() {
    let (cli, folder) = (cli(), corpus().join("yaml-dialect"));
    let crd = corpus().join("verdicts/crds/settings.yaml.example.com.yaml");
    let rows = fs::read_to_string(folder.join("expected.tsv")).unwrap();
    assert!(rows.lines().count() > 50);
    for row in rows.lines() {
        let (name, verdict) = row.split_once('\t').unwrap();
        let outcome = cli.run([
            "validate".as_ref(),
            "--crds".as_ref(),
            crd.as_os_str(),
            folder.join(name).as_os_str(),
        ]);
        let expected: &[i32] = if verdict.starts_with("valid") {
            &[0]
        } else {
            &[1, 2]
        };
        assert!(
            outcome.code.is_some_and(|code| expected.contains(&code)),
            "{row}: {outcome:?}"
        );
    }
}
