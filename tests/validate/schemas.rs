//! Where the command's schemas come from. The ranks themselves are tested in `manifests`.

use crdsmith_testkit::{Cli, Folder, GitRepository, Outcome};

use crate::{WIDGET_CRD, cli, column, validate, widget};

const EXPERIMENTAL: &str = "\
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: TCPRoute
metadata: {name: db}
spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: db, port: 5432}]}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec: {rules: [{retry: {attempts: 2}}]}
---
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XMesh
metadata: {name: mesh}
spec: {controllerName: example.com/mesh}
";

fn run(cli: &Cli, arguments: &str) -> Outcome {
    cli.run(format!("validate -o json {arguments}").split(' '))
}

fn hints(outcome: &Outcome) -> usize {
    outcome
        .stdout
        .matches("--gateway-api-channel experimental")
        .count()
}

#[test]
fn what_is_experimental_gets_a_hint_until_that_channel_is_chosen() {
    let cli = cli();
    cli.write("a.yaml", EXPERIMENTAL);
    cli.write("typo.yaml", EXPERIMENTAL.replace("retry", "retyr"));
    assert_eq!(hints(&run(&cli, "--allow-unchecked a.yaml").exits(1)), 3);
    assert_eq!(hints(&run(&cli, "--allow-unchecked typo.yaml").exits(1)), 2);
    let chosen = "--allow-unchecked --gateway-api-channel experimental a.yaml";
    assert_eq!(hints(&run(&cli, chosen).exits(0)), 0);

    let sources = "format: 1\ngateway-api-channel: experimental\nsources:\n";
    cli.write("crd-sources/sources.yaml", sources);
    assert_eq!(hints(&run(&cli, "--allow-unchecked a.yaml").exits(0)), 0);
    run(
        &cli,
        "--allow-unchecked --gateway-api-channel standard a.yaml",
    )
    .exits(1);
}

#[test]
fn the_chosen_channel_decides_between_files_of_both() {
    let cli = cli();
    for (channel, size) in [("standard", "integer"), ("experimental", "string")] {
        let crd = format!(
            "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{annotations: {{gateway.networking.k8s.io/channel: {channel}}}}}
spec:
  group: gateway.networking.k8s.io
  scope: Namespaced
  names: {{kind: Lane, plural: lanes}}
  versions:
  - {{name: v1, served: true, schema: {{openAPIV3Schema: {{type: object, properties: {{size: {{type: {size}}}}}}}}}}}
"
        );
        cli.write(format!("crds/{channel}.yaml"), crd);
    }
    let lane =
        "{apiVersion: gateway.networking.k8s.io/v1, kind: Lane, metadata: {name: a}, size: a}";
    cli.write("a.yaml", lane);
    for (flag, result) in [
        ("", "unchecked"),
        (" --gateway-api-channel experimental", "valid"),
        (" --gateway-api-channel standard", "invalid"),
    ] {
        let outcome = run(&cli, &format!("--crds crds a.yaml{flag}"));
        assert_eq!(column(&outcome, "result"), [result]);
    }
}

#[test]
fn crds_that_differ_are_named_even_if_every_object_passes() {
    let cli = cli();
    cli.write("a.yaml", widget("a", "{}"));
    let alone = validate(&cli, "-o json a.yaml");
    let reworded = WIDGET_CRD.replacen(
        "openAPIV3Schema:\n",
        "openAPIV3Schema:\n          title: A\n",
        1,
    );
    assert_ne!(reworded, WIDGET_CRD);
    cli.write("other.yaml", reworded);
    let with_copy = validate(&cli, "-o json --crds other.yaml a.yaml");
    assert_eq!(
        (&with_copy.stdout, &with_copy.stderr),
        (&alone.stdout, &alone.stderr)
    );

    cli.write("other.yaml", WIDGET_CRD.replace("Namespaced", "Cluster"));
    let with_rival = validate(&cli, "-o json --crds other.yaml a.yaml");
    assert_eq!(
        (with_rival.code, &with_rival.stdout),
        (alone.code, &alone.stdout)
    );
    let warning = &with_rival.stderr;
    assert!(
        warning.contains("crd.yaml") && warning.contains("other.yaml"),
        "{warning}"
    );
}

#[test]
fn a_pinned_file_is_read_and_checked_only_for_its_group() {
    let (mirror, release) = (Folder::default(), Folder::default());
    release.write("crds/widget.yaml", WIDGET_CRD);
    release.write(
        "crds/other.yaml",
        WIDGET_CRD.replace("example.com", "example.org"),
    );
    GitRepository::new(mirror.path().join("example.com/widgets")).release("v1.0.0", release.path());
    let cli = cli().mirror(mirror.path());
    let add = "add widgets --git https://example.com/widgets --path crds --version v1.0.0";
    cli.run(add.split(' ')).exits(0);
    cli.write("a.yaml", widget("a", "{}"));
    cli.write(
        "b.yaml",
        widget("b", "{}").replace("example.com", "example.org"),
    );
    let before = run(&cli, "a.yaml");
    assert!(!before.stdout.contains("no-schema"), "{}", before.stdout);

    for file in crdsmith_schema::files(&cli.folder().join("crd-sources/widgets")) {
        let file = file.unwrap();
        if std::fs::read_to_string(&file)
            .unwrap()
            .contains("example.org")
        {
            std::fs::write(file, "edited").unwrap();
        }
    }
    let after = run(&cli, "a.yaml");
    assert_eq!((after.stdout, after.stderr), (before.stdout, before.stderr));
    let outcome = run(&cli, "b.yaml").exits(1);
    assert!(outcome.stdout.contains("no-schema") && outcome.stderr.contains("SHA-256"));
    run(&cli, "--crds crd-sources b.yaml").exits(2);
}
