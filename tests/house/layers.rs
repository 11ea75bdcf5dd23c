//! What each crate must not know.

use std::fs;

use crdsmith_testkit::{Consumer, Outcome, checkout};

const KUBE: &str = "kube kube-core k8s-openapi";
const NETWORK: &str = "hyper tokio ureq reqwest rustls openssl socket2";
const GENERATED: &str =
    "crdsmith-flux crdsmith-gateway-api crdsmith-kro crdsmith-kubernetes crdsmith-valkey";

/// Each crate that `package` builds with these features, as its name and then its features.
fn built_with(package: &str, features: &str) -> Vec<String> {
    let mut tree = Consumer::cargo_in(checkout());
    tree.args([
        "tree",
        "--edges=normal,build",
        "--prefix=none",
        "--format={p} {f}",
        "-p",
        package,
        "--features",
        features,
    ]);
    Outcome::from(tree.output().unwrap())
        .exits(0)
        .stdout
        .lines()
        .skip(1)
        .map(str::to_owned)
        .collect()
}

#[track_caller]
fn assert_lacks(package: &str, features: &str, forbidden: &[&str]) {
    for line in built_with(package, features) {
        let name = line.split(' ').next().unwrap();
        assert!(
            forbidden
                .iter()
                .flat_map(|names| names.split(' '))
                .all(|other| other != name),
            "{package} depends on {name}"
        );
    }
}

#[test]
fn no_crate_depends_on_what_it_must_not_know() {
    assert_lacks(
        "crdsmith-schema",
        "read",
        &[KUBE, NETWORK, "cel crdsmith-cel"],
    );
    assert_lacks("crdsmith-check", "cel", &[KUBE, NETWORK, "walkdir"]);
    assert_lacks("crdsmith-codegen", "cel", &[KUBE, NETWORK]);
    assert_lacks(
        "crdsmith-runtime",
        "client,compose",
        &[GENERATED, "crdsmith-codegen"],
    );
    for package in GENERATED.split(' ').chain(["crdsmith-recipes"]) {
        assert_lacks(package, "", &["crdsmith-codegen", NETWORK]);
    }
    assert!(
        built_with("crdsmith-cel", "")
            .iter()
            .all(|line| !line.starts_with("crdsmith"))
    );
    assert_lacks("crdsmith-gateway-api", "", &["cel regex"]);
}

#[test]
fn the_core_crates_open_no_socket_and_the_judges_no_file() {
    for (folder, forbidden) in [
        ("schema", "TcpStream"),
        ("codegen", "TcpStream"),
        ("check", "TcpStream fs:: File::"),
        ("cel", "TcpStream fs:: File::"),
    ] {
        for entry in walkdir::WalkDir::new(checkout().join(folder).join("src"))
            .into_iter()
            .map(Result::unwrap)
        {
            let text = fs::read_to_string(entry.path()).unwrap_or_default();
            assert!(
                forbidden.split(' ').all(|word| !text.contains(word)),
                "{} does I/O",
                entry.path().display()
            );
        }
    }
}

#[test]
fn no_library_chooses_a_kubernetes_version_or_a_tls_stack() {
    for (package, features) in GENERATED.split(' ').map(|name| (name, "")).chain([
        ("crdsmith-recipes", ""),
        ("crdsmith-runtime", "client,compose"),
    ]) {
        assert_lacks(package, features, &["rustls openssl ring aws-lc-rs"]);
        let chooses = |line: &String| line.starts_with("k8s-openapi") && line.contains("v1_");
        assert!(
            !built_with(package, features).iter().any(chooses),
            "{package} chooses a version"
        );
    }
}
