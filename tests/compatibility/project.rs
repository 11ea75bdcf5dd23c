//! A stored `sources.yaml` and its lock open whole, and give the same names.

use std::fs;

use crdsmith_schema::Source;
use crdsmith_testkit::{Cli, Consumer};
use serde_json::Value;

use crate::{CRDSMITH, stored};

fn project() -> Cli {
    let cli = Cli::new(CRDSMITH);
    let files = walkdir::WalkDir::new(stored("crd-sources"))
        .into_iter()
        .map(Result::unwrap);
    for file in files.filter(|entry| entry.file_type().is_file()) {
        cli.write(
            file.path().strip_prefix(stored("")).unwrap(),
            fs::read(file.path()).unwrap(),
        );
    }
    cli
}

/// Whether `new` says all that `old` does.
fn holds(new: &Value, old: &Value) -> bool {
    match old {
        Value::Object(entries) => entries.iter().all(|(key, old)| holds(&new[key], old)),
        Value::Array(items) => items.iter().all(|old| {
            new.as_array()
                .into_iter()
                .flatten()
                .any(|new| holds(new, old))
        }),
        _ => new == old,
    }
}

#[test]
fn the_lock_loses_nothing() {
    let cli = project();
    let lock = || {
        Source::read(&cli.folder().join("crd-sources/sources.lock"))
            .unwrap()
            .documents()
            .next()
            .unwrap()
    };
    let old = lock().unwrap().value;
    cli.run(["generate"]).exits(0);
    let new = lock().unwrap().value;
    assert!(
        old["types"][0].is_object()
            && holds(&new["types"], &old["types"])
            && holds(&new["sources"], &old["sources"])
    );
    assert!(
        fs::read_to_string(cli.folder().join("cups/src/example_org/v2/mod.rs"))
            .unwrap()
            .contains("pub struct Cup ")
    );
}

#[test]
fn a_program_on_the_old_output_works_on_the_new() {
    let (cli, consumer) = (project(), Consumer::with_runtime("regenerated"));
    let out = consumer.path().join("src/generated");
    cli.run(["generate", "crd-sources", "--out", out.to_str().unwrap()])
        .exits(0);
    consumer.write("src/bindings.rs", fs::read(stored("bindings.rs")).unwrap());
    consumer.write(
        "src/main.rs",
        "mod bindings;\nmod generated;\nfn main() { bindings::check() }",
    );
    consumer.cargo("run").exits(0);
}
