//! The shapes that trip generators compile and lose nothing, and so do real CRDs.

use crdsmith_codegen::Config;
use serde_json::json;

use crate::round_trip::round_trip;
use crate::support::*;

#[test]
fn each_trap_compiles_and_round_trips() {
    let mut spec = json!({"type": "string"});
    for _ in 0..45 {
        let children = json!({"type": "array", "items": spec});
        spec = object(json!({"children": children, "name": {"type": "string"}}));
    }
    let workspace = Workspace::new();
    let deep = workspace.write("deep.json", lamp(spec).to_string());
    let files = [fixture("traps.yaml"), fixture("tree.json"), deep];
    assert!(round_trip("traps", &files) > 50);
}

#[test]
fn what_cannot_be_typed_is_named_by_its_path() {
    let config = Config::new().input(fixture("traps.yaml"));
    let generated = config.generate().unwrap();
    let expected = [
        "v1/value.spec.invented: `Switch` is not one of",
        "v1/value.spec.either: it has no single type",
        "v1/value.spec.noItems: its items have no schema",
        "v1/Option.quorum: no value of its enum has its type",
        "String serves no version, so v1 is generated",
    ];
    assert_holds(&generated.warnings.join("\n"), &expected);
    assert_eq!(generated.warnings.len(), expected.len());
    assert!(!generated.files.contains_key("traps_example_com/v2/mod.rs"));
}

mod corpus {
    use super::*;

    /// `cargo bench --bench catalog` does all of them.
    #[test]
    #[ignore = "needs the corpus"]
    fn every_fortieth_file_compiles_and_round_trips() {
        let files = crdsmith_schema::files(&crdsmith_testkit::crd_catalog());
        let sample: Vec<_> = files.into_iter().flatten().step_by(40).collect();
        assert!(round_trip("sample", &sample) > 400);
    }
}

mod cluster {
    use crdsmith_testkit::{ControlPlane, Outcome};

    use super::*;

    #[test]
    #[ignore = "needs the control plane"]
    fn a_cluster_s_built_in_kinds_compile_and_round_trip() {
        let plane = ControlPlane::shared();
        let mut documents = String::new();
        for group in ["apps", "apiextensions.k8s.io"] {
            let path = format!("/openapi/v3/apis/{group}/v1");
            let output = plane.kubectl().args(["get", "--raw", &path]).output();
            documents += &Outcome::from(output.unwrap()).exits(0).stdout;
        }
        let workspace = Workspace::new();
        let file = workspace.write("documents.json", documents);
        assert!(round_trip("published", &[file]) > 50);
    }
}
