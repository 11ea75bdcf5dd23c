//! `crdsmith generate PATH --out DIR`.

use std::fs;

use crdsmith_testkit::{Consumer, Outcome, checkout};
use serde_json::json;

use crate::support::*;

#[test]
fn every_form_of_input_gives_the_same_bytes() {
    let (cli, crd) = (cli(), simple_lamp());
    let other = json!({"apiVersion": "v1", "kind": "ConfigMap"});
    cli.write("plain.json", crd.to_string());
    cli.write("stream.json", format!("{other}{crd}"));
    cli.write(
        "list.yaml",
        json!({"apiVersion": "v1", "kind": "List", "items": [other, crd]}).to_string(),
    );
    cli.write(
        "folder/deep/lamp.yml",
        format!("\u{feff}---\r\n# note\r\n---\r\n{crd}\r\n---\r\n"),
    );
    cli.write("folder/kustomization.yaml", "resources: [deep/lamp.yml]");
    cli.write("named/sources.yaml", crd.to_string());
    cli.write("folder/README.md", "{{ not yaml");

    let lines = cli
        .run_with_stdin(
            words("generate - --out expected --output json"),
            crd.to_string(),
        )
        .exits(0)
        .json_lines();
    assert_eq!(lines[0]["rust_path"], "example_com::v1::Lamp");
    for input in [
        "plain.json",
        "stream.json",
        "list.yaml",
        "folder",
        "named",
        "folder plain.json",
    ] {
        cli.run(words(&format!("generate {input} --out actual")))
            .exits(0);
        assert_eq!(
            contents(&cli.folder().join("actual")),
            contents(&cli.folder().join("expected")),
            "{input}"
        );
    }
}

#[test]
fn the_demo_output_is_as_recorded() {
    let cli = cli();
    cli.run([
        "generate".as_ref(),
        checkout().join("crd-sources").as_os_str(),
        "--out=out".as_ref(),
    ])
    .exits(0);
    let files = [
        "mod.rs",
        "demo/v1/mod.rs",
        "demo/v1/factories.rs",
        "demo/v1/refs.rs",
    ];
    insta::assert_snapshot!(
        files
            .map(|file| read(&cli, &format!("out/{file}")))
            .join("\n")
    );
}

#[test]
fn check_finds_stale_missing_and_left_over_files_and_writes_nothing() {
    let cli = cli();
    cli.write("lamp.json", simple_lamp().to_string());
    cli.run(words("generate lamp.json --out out --check"))
        .exits(1);
    assert!(!cli.folder().join("out").exists());
    cli.run(words("generate lamp.json --out out")).exits(0);
    cli.write("out/mod.rs", read(&cli, "out/mod.rs").replace('\n', "\r\n"));
    cli.run(words("generate lamp.json --out out --check"))
        .exits(0);

    let before = contents(&cli.folder());
    assert_holds(
        &cli.run(words(
            "generate lamp.json --out out --check --without factories",
        ))
        .exits(1)
        .stderr,
        &["stale: out/example_com/v1/refs.rs"],
    );
    assert_eq!(contents(&cli.folder()), before);
}

#[test]
fn only_generated_files_are_replaced_or_removed() {
    let cli = cli();
    cli.write("lamp.json", simple_lamp().to_string());
    cli.run(words("generate lamp.json --out out")).exits(0);
    cli.run(words("generate lamp.json --out out/nested"))
        .exits(0);
    cli.write(
        "out/example_com/v1/copy.rs",
        read(&cli, "out/example_com/v1/refs.rs"),
    );
    cli.write(
        "lamp.json",
        simple_lamp()
            .to_string()
            .replace("example.com", "example.org"),
    );
    cli.run(words("generate lamp.json --out out")).exits(0);
    assert_eq!(
        contents(&cli.folder().join("out/example_com"))
            .into_keys()
            .collect::<Vec<_>>(),
        ["v1/copy.rs"].map(std::path::PathBuf::from)
    );
    assert!(
        cli.folder()
            .join("out/nested/example_com/v1/refs.rs")
            .exists()
    );

    cli.write("mine/mod.rs", "// mine");
    assert_holds(
        &cli.run(words("generate lamp.json --out mine"))
            .exits(2)
            .stderr,
        &["mine/mod.rs", "not written by crdsmith"],
    );
    assert_eq!(contents(&cli.folder().join("mine")).len(), 1);
}

#[test]
fn a_failed_run_explains_itself_and_leaves_the_output() {
    let cli = cli();
    let good = fs::read_to_string(checkout().join("crd-sources/demo/websites.yaml")).unwrap();
    cli.run_with_stdin(words("generate - --out out"), good.clone())
        .exits(0);
    let before = contents(&cli.folder().join("out"));
    for (from, to, expected) in [
        (
            "maximum: 50",
            "maximum: many",
            &[
                "site.yaml:48:19",
                "properties.replicas.maximum",
                "must be a number",
            ][..],
        ),
        (
            "k8s.io/v1\n",
            "k8s.io/v1beta1\n",
            &["site.yaml:1:1", "v1beta1 CRD"],
        ),
        (
            "scope: Namespaced",
            "scope: {{ .Values.scope }}",
            &["site.yaml:7:", "Helm template"],
        ),
        (
            "plural: websites",
            "plural: ../../outside",
            &["spec.names.plural", "not a name"],
        ),
        (
            "kind: CustomResourceDefinition",
            "kind: Other",
            &["holds no CRD"],
        ),
    ] {
        cli.write("site.yaml", good.replace(from, to));
        let error = cli
            .run(words("generate site.yaml --out out"))
            .exits(2)
            .stderr;
        assert_holds(&error, &[expected, &["help: "]].concat());
        assert_eq!(contents(&cli.folder().join("out")), before);
    }
}

#[test]
fn a_kind_with_no_readiness_signal_is_named_with_a_rule_to_add() {
    let (cli, mut crd) = (cli(), simple_lamp());
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["status"] =
        object(json!({"glow": {"type": "string"}}));
    cli.write("lamp.json", crd.to_string());
    let outcome = cli.run(words("generate lamp.json --out out")).exits(0);
    assert_holds(
        &outcome.stderr,
        &[
            "Lamp gives no readiness signal",
            "- {apiVersion: example.com/v1, kind: Lamp, current: ",
        ],
    );

    cli.write("rules.yaml", outcome.stderr.lines().last().unwrap().trim());
    assert_eq!(
        cli.run(words(
            "generate lamp.json --out out --rules rules.yaml -o json"
        ))
        .exits(0)
        .json_lines()[0]["readiness"],
        "rule"
    );
    cli.write(
        "rules.yaml",
        "- {apiVersion: example.com/v1, kind: Lamp, current: status.glwo == 'on'}",
    );
    assert_holds(
        &cli.run(words("generate lamp.json --out out --rules rules.yaml"))
            .exits(2)
            .stderr,
        &["glwo", "`glow`"],
    );
}

#[test]
fn what_a_schema_cannot_say_gets_a_warning() {
    let (cli, linked) = (cli(), json!({"$ref": "#/components/schemas/Bulb"}));
    let crd = lamp(object(
        json!({"bulb": linked, "cord": {"type": "object", "propertes": {}}}),
    ));
    let warnings = cli
        .run_with_stdin(words("generate - --out out"), crd.to_string())
        .exits(0)
        .stderr;
    assert_holds(
        &warnings,
        &[
            "Lamp.spec.bulb: a CRD cannot use `$ref`",
            "Lamp.spec.cord: `propertes` is not a keyword",
        ],
    );
    assert_holds(
        &read(&cli, "out/example_com/lamps.json"),
        &[&linked.to_string()],
    );
}

#[test]
fn a_generated_crate_builds_as_it_is() {
    let cli = cli();
    cli.run_with_stdin(
        words("generate - --out lamps --crate lamps"),
        simple_lamp().to_string(),
    )
    .exits(0);
    let folder = cli.folder().join("lamps");
    fs::copy(checkout().join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    let cargo = |arguments| {
        Outcome::from(
            Consumer::cargo_in(&folder)
                .args(words(arguments))
                .output()
                .unwrap(),
        )
        .exits(0)
    };
    assert!(!cargo("build").stderr.contains("warning"));
    cargo("fmt --check");
    cli.run_with_stdin(
        words("generate - --out lamps --crate lamps --check"),
        simple_lamp().to_string(),
    )
    .exits(0);
}
