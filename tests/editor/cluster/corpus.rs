//! Real CRDs and manifests in the language server.

use std::collections::BTreeMap;
use std::fs;

use crdsmith_check::{Outcome, Validator};
use crdsmith_schema::{Source, files, manifest_files};
use crdsmith_testkit::{LanguageServer, corpus, crd_catalog, projects};
use serde_json::{Value, json};

use super::{editor, flagged, samples};
use crate::{cli, run};

#[test]
#[ignore = "needs the corpora and yaml-language-server"]
fn with_the_whole_catalog_no_valid_file_is_flagged() {
    let cli = cli();
    let catalog = crd_catalog();
    let crds = ["--crds", catalog.to_str().unwrap()];
    cli.run(["schema", "--out", "schemas"].into_iter().chain(crds))
        .exits(0);

    // Each is copied out of its kustomization or chart, to be judged as an editor sees it.
    let mut files = BTreeMap::new();
    for (index, file) in manifest_files(&projects())
        .into_iter()
        .flatten()
        .enumerate()
    {
        let text = fs::read_to_string(&file).unwrap_or_default();
        let text = text.replace("yaml-language-server:", "");
        if text.contains("apiVersion") {
            cli.write(format!("{index}.yaml"), &text);
            files.insert(format!("{index}.yaml"), (file, text));
        }
    }
    let names = Vec::from_iter(files.keys().map(String::as_str)).join(" ");
    let verdicts = run(
        &cli,
        &format!("validate -o json {} {names}", crds.join(" ")),
    );
    for line in verdicts.json_lines() {
        if line["errors"][0].is_object() || line["warnings"][0]["code"] == "duplicate-key" {
            files.remove(line["file"].as_str().unwrap());
        }
    }
    assert!(files.len() > 250, "{}", files.len());

    let mut editor = LanguageServer::start(&cli.folder().join("schemas/all.json"));
    let texts = Vec::from_iter(files.values().map(|(_, text)| text));
    let mut flagged = BTreeMap::new();
    for ((file, _), messages) in files.values().zip(editor.check_all(&texts)) {
        if !messages.is_empty() {
            flagged.insert(file, messages);
        }
    }
    println!("{} files", files.len());
    assert!(flagged.is_empty(), "{flagged:#?}");
    assert_eq!(
        editor
            .check(&format!("{}      imagePullPolicy: always\n", super::POD))
            .len(),
        1
    );
}

#[test]
#[ignore = "needs the corpora and yaml-language-server"]
fn of_what_the_server_accepted_only_oddities_are_flagged() {
    let cli = cli();
    for file in files(&corpus().join("verdicts/crds")).into_iter().flatten() {
        cli.write(
            format!("crds/{}", file.file_name().unwrap().display()),
            fs::read(&file).unwrap(),
        );
    }
    let mut objects = Vec::new();
    for line in fs::read_to_string(corpus().join("verdicts/cases.jsonl"))
        .unwrap()
        .lines()
    {
        let mut case: Value = serde_json::from_str(line).unwrap();
        // An update may keep a value that is no longer valid.
        if case["valid"] == true && case["object"].is_object() && case["old"].is_null() {
            objects.push(case["object"].take());
        }
    }
    assert!(objects.len() > 100, "{}", objects.len());
    let flagged = flagged(&mut editor(&cli), &objects);
    let parts = flagged
        .iter()
        .map(|(object, _)| object.get("status").unwrap_or(&object["spec"]));
    // A dropped status, fractions that the server cuts, UTF-16 lengths, and a null that is counted.
    let known = json!([
        {"phase": 3},
        {"bounds5": 0},
        {"bounds3": 0},
        {"enum3": 1.5},
        {"length1": "😀😀😀"},
        {"length4": {"a": "x", "b": null}},
    ]);
    assert_eq!(json!(Vec::from_iter(parts)), known);
}

#[test]
#[ignore = "needs the corpora and yaml-language-server"]
fn no_valid_object_of_a_sample_of_the_catalog_is_flagged() {
    let (cli, mut kinds) = (cli(), BTreeMap::new());
    for file in files(&crd_catalog()).into_iter().flatten().step_by(5) {
        for kind in Source::read(&file).unwrap().kinds().unwrap() {
            kinds.insert(format!("{}.{}", kind.name, kind.group), kind);
        }
    }
    for (name, kind) in &kinds {
        cli.write(
            format!("crds/{name}.json"),
            kind.to_crd().unwrap().to_string(),
        );
    }
    let kinds = Vec::from_iter(kinds.into_values());
    let mut objects = samples(&kinds, 1);
    let validator = Validator::from_iter(kinds);
    objects.retain(|object| validator.validate(object).outcome() == Outcome::Valid);
    assert!(objects.len() > 500, "{}", objects.len());
    assert_eq!(flagged(&mut editor(&cli), &objects), []);
}
