//! The files that come out, and how they are written.

use std::path::Path;

use crdsmith_codegen::{Config, Package, Runtime};
use crdsmith_sources::Changes;
use crdsmith_testkit::checkout;
use serde_json::json;

use crate::support::*;

#[test]
fn every_form_of_input_gives_the_same_bytes() {
    let (workspace, crd) = (Workspace::new(), simple_lamp());
    let other = json!({"apiVersion": "v1", "kind": "ConfigMap"});
    let list = json!({"apiVersion": "v1", "kind": "List", "items": [other, crd]});
    let from_windows = format!("\u{feff}---\r\n# note\r\n---\r\n{crd}\r\n---\r\n");
    workspace.write("plain.json", crd.to_string());
    workspace.write("stream.json", format!("{other}{crd}"));
    workspace.write("list.yaml", list.to_string());
    workspace.write("folder/deep/lamp.yml", from_windows);
    workspace.write("folder/kustomization.yaml", "resources: [deep/lamp.yml]");
    workspace.write("folder/README.md", "{{ not yaml");
    workspace.write("named/sources.yaml", crd.to_string());

    let expected = generate(&crd).files;
    let input = |path| Config::new().input(workspace.path(path));
    for path in ["plain.json", "stream.json", "list.yaml", "folder", "named"] {
        assert_eq!(input(path).generate().unwrap().files, expected, "{path}");
    }
    let twice = input("folder").input(workspace.path("plain.json"));
    assert_eq!(twice.generate().unwrap().files, expected);
}

/// The tests in `bindings` compile these files.
#[test]
fn the_demo_output_is_as_recorded() {
    let config = Config::new().input(checkout().join("crd-sources"));
    let mut changes = Changes::default();
    let folder = Path::new("tests/bindings/snapshot");
    config
        .generate()
        .unwrap()
        .stage(folder, &mut changes)
        .unwrap();
    if std::env::var_os("CRDSMITH_UPDATE").is_some() {
        return changes.commit().unwrap();
    }
    let stale: Vec<_> = changes.paths().collect();
    assert!(
        stale.is_empty(),
        "run this test with CRDSMITH_UPDATE=1: {stale:?}"
    );
}

#[test]
fn only_generated_files_are_replaced_or_removed() {
    let workspace = Workspace::new();
    let write = |folder, group| {
        let mut generated = generate(lamp_with("example.com", group));
        write_to(&workspace.path(folder), &mut generated)
    };
    write("out", "example.com").unwrap();
    write("out/nested", "example.com").unwrap();
    let refs = workspace.read("out/example_com/v1/refs.rs");
    workspace.write("out/example_com/v1/copy.rs", refs);
    write("out", "example.org").unwrap();
    let left = contents(&workspace.path("out/example_com"));
    assert!(left.keys().eq([Path::new("v1/copy.rs")]), "{left:?}");
    assert!(workspace.path("out/nested/example_com/v1/refs.rs").exists());

    workspace.write("mine/mod.rs", "// mine");
    let expected = ["mine/mod.rs", "not written by crdsmith"];
    assert_fails(write("mine", "example.com"), &expected);
    assert_eq!(contents(&workspace.path("mine")).len(), 1);
}

#[test]
fn calls_with_one_out_dir_add_up_unless_they_clash() {
    let workspace = Workspace::new();
    let compile = |crd: String| {
        let config = Config::new().input(workspace.write("lamp.json", crd));
        config.out_dir(workspace.path("out")).compile()
    };
    compile(simple_lamp().to_string()).unwrap();
    compile(lamp_with("\"v1\"", "\"v2\"")).unwrap();
    let expected = ["pub mod v1;", "pub mod v2;", "lamps.json", "lamps_2.json"];
    assert_holds(&workspace.read("out/example_com/mod.rs"), &expected);

    let before = contents(&workspace.path("out"));
    let expected = "example.com/v1 is generated twice into the module `example_com::v1`";
    assert_fails(compile(lamp_with("Lamp", "Torch")), &[expected]);
    assert_eq!(contents(&workspace.path("out")), before);
    compile(lamp_with(".com", ".org")).unwrap();
    assert!(!workspace.read("out/example_com/mod.rs").contains("LAMPS_3"));
}

#[test]
fn only_a_crate_outside_a_workspace_chooses_its_resolver() {
    let workspace = Workspace::new();
    let input = workspace.write("lamp.json", simple_lamp().to_string());
    let package = Package::new("lamps", &workspace.path("lamps"), Runtime::Registry);
    for (outer, expected) in [("[package]", true), ("workspace.members = []", false)] {
        workspace.write("Cargo.toml", outer);
        let generated = Config::new().input(&input).generate_package(&package);
        let manifest = &generated.unwrap().files["Cargo.toml"];
        assert_eq!(manifest.contains("resolver"), expected, "{manifest}");
    }
}

#[test]
fn what_a_schema_cannot_say_gets_a_warning() {
    let linked = json!({"$ref": "#/components/schemas/Bulb"});
    let fields = json!({"bulb": linked, "cord": {"type": "object", "propertes": {}}});
    let generated = generate(lamp(object(fields)));
    let expected = [
        "Lamp.spec.bulb: a CRD cannot use `$ref`",
        "Lamp.spec.cord: `propertes` is not a keyword",
    ];
    assert_holds(&generated.warnings.join("\n"), &expected);
    assert!(generated.files["example_com/lamps.json"].contains(&linked.to_string()));
}
