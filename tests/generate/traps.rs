//! The shapes that trip generators compile and lose nothing.

use crdsmith_testkit::round_trip;
use serde_json::json;

use crate::support::*;

#[test]
fn each_trap_compiles_and_round_trips() {
    let nest = |inner, _| {
        object(json!({"children": {"type": "array", "items": inner}, "name": {"type": "string"}}))
    };
    let deep = cli();
    let files = [
        fixture("traps.yaml"),
        fixture("tree.json"),
        deep.write(
            "deep.json",
            lamp((0..45).fold(json!({"type": "string"}), nest)).to_string(),
        ),
    ];
    assert!(round_trip(CRDSMITH.as_ref(), "traps", &files) > 50);
}

#[test]
fn what_cannot_be_typed_is_named_by_its_path() {
    let outcome = cli()
        .run([
            "generate".as_ref(),
            fixture("traps.yaml").as_os_str(),
            "--out=out".as_ref(),
        ])
        .exits(0);
    assert_holds(
        &outcome.stderr,
        &[
            "v1/value.spec.invented: `Switch` is not one of",
            "v1/value.spec.either: it has no single type",
            "v1/value.spec.noItems: its items have no schema",
            "v1/Option.quorum: no value of its enum has its type",
            "String serves no version, so v1 is generated",
        ],
    );
    assert_eq!(outcome.stderr.matches("warning: ").count(), 5);
    assert!(!outcome.stdout.contains("traps.example.com/v2"));
}
