//! A user's crate with nothing but the build script and the dependencies of the manual.

use std::fs;

use crdsmith_testkit::{Consumer, checkout};

use crate::support::*;

const DEPENDENCIES: &str = r#"crdsmith-runtime = { path = "CHECKOUT/runtime" }

[build-dependencies]
crdsmith-codegen = { path = "CHECKOUT/codegen" }"#;

const PROGRAM: &str = r#"
use crdsmith_runtime::prelude::*;
use demo_crdsmith_dev::v1::*;

crdsmith_runtime::include_crds!();

fn main() {
    let mut graph = Graph::new("sites");
    let first = graph.add(website("first", "first.example.com", "pages:1"));
    graph.add(website("second", "second.example.com", first.spec().image()).replicas(2));
    println!("{}", website("third", "third.example.com", "pages:1").build().unwrap().spec.replicas_or_default());
}
"#;

#[test]
fn builds_cleanly_once_and_explains_a_wrong_reference() {
    let consumer = Consumer::new("minimal", DEPENDENCIES);
    consumer.write("build.rs", fs::read(checkout().join("build.rs")).unwrap());
    consumer.write(
        "crd-sources/websites.yaml",
        fs::read(checkout().join("crd-sources/demo/websites.yaml")).unwrap(),
    );
    consumer.write("src/main.rs", PROGRAM);
    let first = consumer.cargo("run").exits(0);
    assert_eq!(first.stdout, "1\n");
    assert!(!first.stderr.contains("warning"), "{}", first.stderr);

    let tree = consumer
        .cargo("tree --edges normal,build --prefix none")
        .exits(0)
        .stdout;
    for heavy in ["hyper ", "tokio ", "cel ", "regex ", "rustls "] {
        assert!(
            tree.lines().all(|line| !line.starts_with(heavy)),
            "types alone need {heavy}"
        );
    }

    let generator_runs = || {
        consumer
            .cargo("build --verbose")
            .exits(0)
            .stderr
            .contains("build-script-build")
    };
    assert!(!generator_runs());
    consumer.write("src/main.rs", format!("{PROGRAM}\n// Edited.\n"));
    assert!(!generator_runs());
    consumer.write("crd-sources/lamps.json", simple_lamp().to_string());
    assert!(generator_runs());

    consumer.write(
        "src/main.rs",
        PROGRAM.replace(".replicas(2)", ".replicas(first.status().url())"),
    );
    assert_holds(
        &consumer.cargo("build").exits(101).stderr,
        &["String>` cannot be given for a field of type `i32`"],
    );

    consumer.write(
        "crd-sources/lamps.json",
        simple_lamp()
            .to_string()
            .replace("Namespaced", "Everywhere"),
    );
    assert_holds(
        &consumer.cargo("build").exits(101).stderr,
        &["crd-sources/lamps.json:1:", "spec.scope: is not a scope"],
    );
}
