//! The recorded verdicts of kube-apiserver and kubectl.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use crdsmith_check::{Outcome, SchemaValidator, Validator};
use crdsmith_schema::json::{entries, items};
use crdsmith_schema::{FieldPath, KubernetesVersion, Source, value_at_mut};
use serde_json::Value;

use crate::{kinds_in, objects_in};

pub(crate) fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/validate/recorded")
        .join(name)
}

struct Recording {
    validator: Validator,
    cases: Vec<Value>,
}

impl Recording {
    fn read(crds: &[PathBuf], cases: &Path) -> Self {
        let text = fs::read_to_string(cases).unwrap();
        Self {
            validator: Validator::from_iter(crds.iter().flat_map(|path| kinds_in(path)))
                .for_kubernetes(KubernetesVersion::V1_34),
            cases: text
                .lines()
                .map(|line| serde_json::from_str(line).unwrap())
                .collect(),
        }
    }

    fn own() -> Self {
        Self::read(&[path("crds")], &path("cases.jsonl"))
    }

    fn assert_verdicts(&self) {
        assert!(self.cases.len() > 500);
        for case in &self.cases {
            let report = match case.get("old") {
                Some(old) => self.validator.validate_update(&case["object"], old),
                None => self.validator.validate(&case["object"]),
            };
            let expected = if case["valid"] == true {
                Outcome::Valid
            } else {
                Outcome::Invalid
            };
            assert_eq!(report.outcome(), expected, "{}: {report}", case["id"]);
        }
    }

    /// Gives the number of specs that it compared.
    fn assert_defaults(&self) -> usize {
        let (mut compared, mut validators) = (0, HashMap::new());
        for case in &self.cases {
            // The server also tidies the metadata of embedded resources.
            if case.get("admitted_spec").is_none() || case["topic"] == "schema/embedded-resource" {
                continue;
            }
            let names = ["apiVersion", "kind"].map(|key| case["object"][key].as_str().unwrap());
            let (_, version) = self.validator.find(names[0], names[1]).unwrap();
            let compile = || SchemaValidator::new(&version.schema);
            let mut object = case["object"].clone();
            validators
                .entry(names)
                .or_insert_with(compile)
                .apply_defaults(&mut object);
            // Read as kubectl reads them, `1.0` and `1` are equal.
            let [ours, theirs] = [&object["spec"], &case["admitted_spec"]]
                .map(|spec| objects_in(&format!("{{\"a\": {spec}}}")));
            assert_eq!(ours, theirs, "{}", case["id"]);
            compared += 1;
        }
        compared
    }

    fn assert_references_give_no_error(&self) {
        for case in &self.cases {
            if case["valid"] != true || case.get("old").is_some() {
                continue;
            }
            let mut pending = vec![(FieldPath::default(), &case["object"])];
            while let Some((path, value)) = pending.pop() {
                for (key, inner) in entries(value) {
                    pending.push((path.join(key.as_str()), inner));
                }
                for (index, inner) in items(value).iter().enumerate() {
                    pending.push((path.join(index), inner));
                }
                // A reference counts as present, which a null may not.
                if !value.is_null() {
                    let mut template = case["object"].clone();
                    value_at_mut(&mut template, &path).unwrap().take();
                    let report = self.validator.validate_partial(&template, &[path]);
                    assert_eq!(
                        report.outcome(),
                        Outcome::Unchecked,
                        "{}: {report}",
                        case["id"]
                    );
                }
            }
        }
    }
}

#[test]
fn objects_get_the_server_s_verdicts() {
    Recording::own().assert_verdicts();
}

#[test]
fn defaults_give_the_spec_that_the_server_admitted() {
    assert!(Recording::own().assert_defaults() > 300);
}

#[test]
fn no_value_of_a_valid_object_gives_an_error_as_a_reference() {
    Recording::own().assert_references_give_no_error();
}

#[test]
fn files_are_read_as_kubectl_reads_them() {
    let validator = Validator::from_iter(kinds_in(&path("crds/settings.yaml.example.com.yaml")));
    let rows = fs::read_to_string(path("yaml-dialect/expected.tsv")).unwrap();
    assert!(rows.lines().count() > 50);
    for row in rows.lines() {
        let (name, verdict) = row.split_once('\t').unwrap();
        let source = Source::read(&path("yaml-dialect").join(name)).unwrap();
        let mut outcomes = Vec::new();
        for part in source.parts() {
            match part.parse() {
                Ok(parsed) => outcomes.extend(
                    parsed
                        .documents
                        .iter()
                        .map(|document| validator.validate(&document.value).outcome()),
                ),
                Err(_) => outcomes.push(Outcome::Invalid),
            }
        }
        outcomes.dedup();
        assert_eq!(
            outcomes == [Outcome::Valid],
            verdict.starts_with("valid"),
            "{row}"
        );
    }
}

mod corpus {
    use crdsmith_testkit::{Project, corpus};

    use super::{Recording, path};

    #[test]
    #[ignore = "needs the corpus and the upstream files"]
    fn the_cases_on_other_projects_crds_hold_too() {
        let projects = [
            Project::GatewayApi,
            Project::HelmController,
            Project::SourceController,
            Project::Valkey,
        ];
        let crds = [&projects.map(Project::crds)[..], &[path("crds")]].concat();
        let recording = Recording::read(&crds, &corpus().join("verdicts/cases.jsonl"));
        recording.assert_verdicts();
        assert!(recording.assert_defaults() > 500);
        recording.assert_references_give_no_error();
    }
}
