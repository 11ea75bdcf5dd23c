//! The lock keeps programs compiling through an update.

use crdsmith_testkit::Consumer;
use serde_json::{Value, json};

use crate::support::*;

const PROGRAM: &str = r#"
mod crds;
use crds::example_com::v1::*;
use crdsmith_runtime::prelude::*;

fn main() {
    let shared: Back = back("warm").tone(Tone::Warm).build().unwrap();
    let cord: Cord = cord().length(2).build().unwrap();
    let socket: Socket = socket().build().unwrap();
    let lamp = lamp("desk", "ceramic", 40).back(&shared).front(&shared).cord(cord).socket(socket).node_ip("a");
    assert_eq!(shared.size_or_default(), 3);
    assert_eq!(lamp.set("spec.other", 1).with_label("a", "b").build().unwrap().spec.unwrap().node_ip.unwrap(), "a");
}
"#;

fn bulb() -> Value {
    let properties = json!({"name": {"type": "string"}, "tone": {"type": "string", "enum": ["warm"]}, "size": {"type": "integer", "default": 3}});
    json!({"type": "object", "required": ["name"], "properties": properties})
}

fn before() -> Value {
    let properties = json!({
        "base": {"type": "string"},
        "watts": {"type": "integer"},
        "nodeIp": {"type": "string"},
        "front": bulb(),
        "back": bulb(),
        "cord": object(json!({"length": {"type": "integer"}})),
        "socket": {"type": "object"},
    });
    json!({"type": "object", "required": ["base", "watts"], "properties": properties})
}

/// Only optional fields and enum values are added, but each would rename, split or merge something.
fn after() -> Value {
    let mut spec = before();
    spec["required"] = json!(["watts"]);
    let fields = &mut spec["properties"];
    fields["front"]["properties"]["dimmable"] = json!({"type": "boolean"});
    fields["front"]["properties"]["tone"]["enum"] = json!(["Warm", "warm"]);
    fields["back"]["required"] = json!([]);
    fields["socket"] = fields["cord"].clone();
    fields["cords"] = json!({"type": "array", "items": object(json!({"colour": {"type": "string"}}))});
    fields["aside"] = bulb();
    fields["aside"]["properties"]["size"]["default"] = json!(9);
    for name in ["node_ip", "set", "build", "withLabel"] {
        fields[name] = json!({"type": "boolean"});
    }
    spec
}

#[test]
fn a_compatible_update_breaks_no_code() {
    let (cli, consumer) = (cli(), Consumer::with_runtime("stable"));
    consumer.write("src/main.rs", PROGRAM);
    let run = || {
        cli.run([
            "generate".as_ref(),
            "crd-sources".as_ref(),
            "--out".as_ref(),
            consumer.path().join("src/crds").as_os_str(),
        ])
        .exits(0);
        consumer.cargo("run").exits(0);
    };
    cli.run(["add", "lamps", &publish(&cli, "v1.0.0", &lamp(before()))]).exits(0);
    run();

    publish(&cli, "v1.1.0", &lamp(after()));
    let changes = cli.run(words("update lamps v1.1.0 -o json")).exits(0).json_lines();
    assert!(changes.len() > 8 && changes.iter().all(|change| change["breaking"] == false), "{changes:?}");
    run();
    cli.run(words("generate --check")).exits(0);
}

#[test]
fn paths_whose_types_now_conflict_split() {
    let (cli, mut spec) = (cli(), before());
    cli.run(["add", "lamps", &publish(&cli, "v1.0.0", &lamp(before()))]).exits(0);
    spec["properties"]["front"]["properties"]["name"] = json!({"type": "integer"});
    publish(&cli, "v2.0.0", &lamp(spec));
    cli.run(words("update lamps v2.0.0")).exits(0);
    assert_holds(
        &read(&cli, "crd-sources/sources.lock"),
        &["name: Back\n      at:\n      - v1/Lamp.spec.back\n      m", "name: Front\n"],
    );
}

#[test]
fn dropped_versions_can_stay_deprecated() {
    let cli = cli();
    cli.run(["add", "lamps", &publish(&cli, "v1.0.0", &simple_lamp())]).exits(0);
    cli.write("crd-sources/sources.yaml", read(&cli, "crd-sources/sources.yaml") + "    keep-dropped: true\n");
    for release in ["v2.0.0", "v2.1.0"] {
        let mut crd = simple_lamp();
        crd["spec"]["versions"][0]["name"] = json!("v2");
        publish(&cli, release, &crd);
        cli.run(["update", "lamps", release]).exits(0);
    }
    assert_eq!(contents(&cli.folder().join("crd-sources/lamps/dropped")).len(), 1);
    cli.run(words("generate crd-sources --out out")).exits(0);
    assert_holds(
        &read(&cli, "out/example_com/v1/mod.rs"),
        &["#[deprecated(note = \"Upstream no longer serves", "pub struct Lamp "],
    );
    assert!(!read(&cli, "out/example_com/v2/mod.rs").contains("deprecated"));
}
