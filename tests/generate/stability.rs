//! The lock keeps programs compiling through an update.

use crdsmith_testkit::{Cli, Consumer, checkout};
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
    fields["cords"] =
        json!({"type": "array", "items": object(json!({"colour": {"type": "string"}}))});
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
        generate_into(&cli, &consumer);
        consumer.cargo("run").exits(0);
    };
    cli.run(["add", "lamps", &publish(&cli, "v1.0.0", &lamp(before()))])
        .exits(0);
    run();

    publish(&cli, "v1.1.0", &lamp(after()));
    let changes = cli
        .run(words("update lamps v1.1.0 -o json"))
        .exits(0)
        .json_lines();
    assert!(
        changes.len() > 8 && changes.iter().all(|change| change["breaking"] == false),
        "{changes:?}"
    );
    run();
    cli.run(words("generate --check")).exits(0);
}

/// The changes that an update to each spec in turn says can break code.
fn code_breaks(cli: &Cli, specs: &[&Value]) -> Vec<String> {
    cli.run(["add", "lamps", &publish(cli, "v1.0.0", &lamp(before()))])
        .exits(0);
    let mut changes = Vec::new();
    for (number, spec) in specs.iter().enumerate() {
        publish(cli, &format!("v2.{number}"), &lamp((*spec).clone()));
        changes.extend(
            cli.run(words(&format!("update lamps v2.{number} -o json")))
                .exits(0)
                .json_lines(),
        );
    }
    changes.retain(|change| {
        change["breaks"]
            .as_array()
            .unwrap()
            .contains(&json!("code"))
    });
    changes
        .iter()
        .map(|change| format!("{} {}", change["path"], change["change"]).replace('"', ""))
        .collect()
}

fn module(cli: &Cli) -> String {
    cli.run(words("generate crd-sources --out out")).exits(0);
    read(cli, "out/example_com/v1/mod.rs")
}

fn with_fields(front: Value, back: Value) -> Value {
    let mut spec = before();
    for (side, field) in [("front", front), ("back", back)]
        .into_iter()
        .filter(|(_, field)| !field.is_null())
    {
        spec["properties"][side]["properties"]["extra"] = field;
    }
    spec
}

#[test]
fn a_new_field_with_two_types_is_json_for_good() {
    let (cli, nested) = (cli(), object(json!({"depth": {"type": "integer"}})));
    let (mixed, mended) = (
        with_fields(nested.clone(), json!({"type": "string"})),
        with_fields(nested.clone(), nested),
    );
    assert_eq!(code_breaks(&cli, &[&mixed, &mixed]), [""; 0]);
    assert_holds(
        &module(&cli),
        &["pub front: Option<Back>", "pub extra: Option<rt::Value>"],
    );
    assert!(!read(&cli, "crd-sources/sources.lock").contains("depth"));
    publish(&cli, "v3", &lamp(mended));
    cli.run(words("update lamps v3")).exits(0);
    assert_holds(&module(&cli), &["pub extra: Option<rt::Value>"]);
}

#[test]
fn a_split_that_cannot_be_avoided_is_reported() {
    let (cli, text) = (cli(), json!({"type": "string"}));
    let specs = [
        with_fields(text.clone(), Value::Null),
        with_fields(text, json!({"type": "integer"})),
    ];
    assert_eq!(
        code_breaks(&cli, &specs.each_ref()),
        ["spec.front type-split"]
    );
    assert_holds(
        &module(&cli),
        &["pub front: Option<Front>", "pub back: Option<Back>"],
    );
}

#[test]
fn a_getter_stays_unless_it_has_no_answer() {
    let number = |default| json!({"type": "integer", "default": default});
    let (first, kept) = (with_fields(number(json!(1)), Value::Null), cli());
    assert_eq!(
        code_breaks(
            &kept,
            &[&first, &with_fields(number(json!(1)), number(Value::Null))]
        ),
        [""; 0]
    );
    assert_holds(&module(&kept), &["fn extra_or_default"]);
    let lost = code_breaks(
        &cli(),
        &[&first, &with_fields(number(json!(1)), number(json!(2)))],
    );
    assert_eq!(
        lost,
        ["spec.back getter-removed", "spec.front getter-removed"]
    );
}

#[test]
fn names_survive_sync_alone_and_any_move_of_the_output() {
    let cli = cli();
    let ports = json!({"type": "array", "items": object(json!({"number": {"type": "integer"}}))});
    publish(&cli, "v1", &lamp(object(json!({"ports": ports}))));
    publish(
        &cli,
        "v2",
        &lamp(object(
            json!({"ports": ports, "port": object(json!({"name": {"type": "string"}}))}),
        )),
    );
    let set = |name: &str, version: &str, more: &str| {
        let source = format!(
            "{{version: {version}, urls: ['https://example.com/{{version}}/lamps.yaml'], {more}}}"
        );
        cli.write(
            "crd-sources/sources.yaml",
            format!("format: 1\nsources:\n  {name}: {source}\n"),
        );
        cli.run(["sync"]).exits(0);
    };
    set("lamps", "v1", "");
    for (name, more) in [
        ("lamps", ""),
        ("lamps", "modules: {example.com: example_com}"),
        ("lights", ""),
    ] {
        set(name, "v2", more);
        assert_holds(&module(&cli), &["pub ports: Option<Vec<Port>>"]);
    }
    set(
        "lights",
        "v2",
        "crate: {name: lights, path: ../lights, runtime: 'https://example.com/crdsmith#abc'}",
    );
    cli.run(["generate"]).exits(0);
    assert_holds(
        &read(&cli, "lights/src/example_com/v1/mod.rs"),
        &["pub ports: Option<Vec<Port>>"],
    );
    assert_holds(
        &read(&cli, "lights/Cargo.toml"),
        &[r#"git = "https://example.com/crdsmith", rev = "abc""#],
    );
}

#[test]
fn a_newcomer_takes_no_module_and_no_type_name() {
    let cli = cli();
    let crd = lamp(object(json!({"bulb": bulb()})))
        .to_string()
        .replace("example.com", "a.b-c.io");
    cli.write("crd-sources/own/lamp.json", &crd);
    cli.write(
        "crd-sources/sources.yaml",
        "format: 1\nsources: {own: {paths: [own]}}",
    );
    cli.run(["generate"]).exits(0);
    cli.write(
        "crd-sources/own/group.json",
        crd.replace("a.b-c.io", "a-b.c.io"),
    );
    cli.write(
        "crd-sources/own/kind.json",
        crd.replace("Lamp", "Bulb").replace("lamps", "bulbs"),
    );
    let outcome = cli
        .run(words("generate crd-sources --out out -o json"))
        .exits(0);
    assert_holds(
        &outcome.stdout,
        &[r#""a_b_c_io_::v1::Lamp""#, r#""a_b_c_io::v1::Bulb2""#],
    );
    assert_holds(
        &outcome.stderr,
        &["is called Bulb2", "sources.lock has no record of"],
    );
}

#[test]
fn no_field_gives_a_type_a_name_of_the_prelude() {
    let library = std::fs::read_to_string(checkout().join("runtime/src/lib.rs")).unwrap();
    let prelude = library
        .split("pub mod prelude {")
        .nth(1)
        .unwrap()
        .split("\n}")
        .next()
        .unwrap();
    let names: Vec<_> = prelude
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.starts_with(char::is_uppercase))
        .collect();
    let fields = names.iter().map(|name| {
        (
            heck::AsLowerCamelCase(name).to_string(),
            object(json!({*name: {"type": "string"}})),
        )
    });
    let cli = cli();
    cli.run_with_stdin(
        words("generate - --out out"),
        lamp(object(fields.collect())).to_string(),
    )
    .exits(0);
    let code = read(&cli, "out/example_com/v1/mod.rs");
    assert!(
        names.len() > 5
            && names
                .iter()
                .all(|name| !code.contains(&format!("pub struct {name} "))),
        "{code}"
    );
}

#[test]
fn dropped_versions_can_stay_deprecated() {
    let cli = cli();
    cli.run(["add", "lamps", &publish(&cli, "v1.0.0", &simple_lamp())])
        .exits(0);
    cli.write(
        "crd-sources/sources.yaml",
        read(&cli, "crd-sources/sources.yaml") + "    keep-dropped: true\n",
    );
    for release in ["v2.0.0", "v2.1.0"] {
        let mut crd = simple_lamp();
        crd["spec"]["versions"][0]["name"] = json!("v2");
        publish(&cli, release, &crd);
        cli.run(["update", "lamps", release]).exits(0);
    }
    assert_eq!(
        contents(&cli.folder().join("crd-sources/lamps/dropped")).len(),
        1
    );
    cli.run(words("generate crd-sources --out out")).exits(0);
    assert_holds(
        &read(&cli, "out/example_com/v1/mod.rs"),
        &[
            "#[deprecated(note = \"Upstream no longer serves",
            "pub struct Lamp ",
        ],
    );
    assert!(!read(&cli, "out/example_com/v1/mod.rs").contains("rt::crd!"));
    assert!(!read(&cli, "out/example_com/v2/mod.rs").contains("deprecated"));
}
