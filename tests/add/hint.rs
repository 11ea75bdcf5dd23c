//! Where a kind has no schema, `validate` names the command that pins one.

use crate::support::{World, object};

#[test]
fn the_hint_names_the_project_or_else_the_paths_once() {
    let world = World::new();
    let hint = |path: &str| world.0.run(["validate", path]).exits(1).stderr;
    let issuer = ("cert-manager.io/v1", "Issuer");
    world.use_kinds(&[issuer, issuer, ("acme.cert-manager.io/v1", "Order")]);
    assert_eq!(
        hint("app"),
        "help: `crdsmith add cert-manager` pins that project's CRDs\n"
    );

    world.use_kinds(&[issuer, ("example.com/v1", "Lamp")]);
    let for_app = "help: `crdsmith add --for app` looks for the missing CRDs, and pins them\n";
    assert_eq!(hint("app"), for_app);

    // Adding that name again would fail.
    world.release_cert_manager("v1.0.0", &["Certificate"]);
    world.run("add cert-manager").exits(0);
    world.use_kinds(&[issuer]);
    assert_eq!(hint("app"), for_app);

    world
        .0
        .write("it's $x.yaml", object("example.com/v1", "Lamp"));
    assert!(hint("it's $x.yaml").contains(r"--for 'it'\''s $x.yaml'`"));
}

#[test]
fn there_is_no_hint_when_no_crd_would_help() {
    let world = World::new();
    world.use_kinds(&[
        ("apps/v1", "Deploymnet"),
        ("kustomize.config.k8s.io/v1alpha1", "Component"),
    ]);
    assert_eq!(world.run("validate app").exits(1).stderr, "");
}
