//! The lock keeps programs compiling through an update.

use crdsmith_codegen::record_names;
use crdsmith_testkit::{Consumer, checkout};
use serde_json::{Value, json};

use crate::support::*;

const PROGRAM: &str = r#"
mod crds;
use crds::example_com::v1::*;
use crdsmith_runtime::prelude::*;

fn main() {
    let shared: Light = light("warm").tone(Tone::Warm).build().unwrap();
    let cord: Cord = cord().length(2).build().unwrap();
    let socket: Socket = socket().build().unwrap();
    let lamp = lamp("desk", "ceramic", 40).back_light(&shared).front_light(&shared).cord(cord).socket(socket).node_ip("a");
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
        "frontLight": bulb(),
        "backLight": bulb(),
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
    fields["frontLight"]["properties"]["dimmable"] = json!({"type": "boolean"});
    fields["frontLight"]["properties"]["tone"]["enum"] = json!(["Warm", "warm"]);
    fields["backLight"]["required"] = json!([]);
    fields["socket"] = fields["cord"].clone();
    fields["cords"] =
        json!({"type": "array", "items": object(json!({"colour": {"type": "string"}}))});
    fields["sideLight"] = bulb();
    fields["sideLight"]["properties"]["size"]["default"] = json!(9);
    for name in ["node_ip", "set", "build", "withLabel"] {
        fields[name] = json!({"type": "boolean"});
    }
    spec
}

#[test]
fn a_compatible_update_breaks_no_code() {
    let workspace = Workspace::with_lamps(&lamp(before()));
    let consumer = Consumer::with_runtime("stable");
    consumer.write("src/main.rs", PROGRAM);
    let run = || {
        write_to(&consumer.path().join("src/crds"), &mut workspace.modules()).unwrap();
        consumer.cargo("run").exits(0);
    };
    run();

    workspace.publish("v1.1.0", &lamp(after()));
    let changes = workspace.upgrade("v1.1.0");
    assert!(changes.len() > 8, "{changes:?}");
    assert!(
        !changes.iter().any(|change| change.is_breaking),
        "{changes:?}"
    );
    run();
    let lock = workspace.read(LOCK);
    workspace.generate().unwrap();
    assert_eq!(workspace.read(LOCK), lock);
}

impl Workspace {
    /// Updates to `before()` with a field `extra` in both lights, and gives the changes
    /// that can break code.
    fn add_extra(&self, front: &Value, back: &Value) -> Vec<String> {
        let mut spec = before();
        for (side, field) in [("frontLight", front), ("backLight", back)] {
            if !field.is_null() {
                spec["properties"][side]["properties"]["extra"] = field.clone();
            }
        }
        self.publish("next", &lamp(spec));
        let mut changes = self.upgrade("next");
        changes.retain(|change| change.breaks_code);
        let describe = |one: &Reported| format!("{} {}", one.path, one.change);
        changes.iter().map(describe).collect()
    }

    fn module(&self) -> String {
        self.modules().files["example_com/v1/mod.rs"].clone()
    }
}

const NONE: [&str; 0] = [];

#[test]
fn a_new_field_with_two_types_is_json_for_good() {
    let workspace = Workspace::with_lamps(&lamp(before()));
    let nested = object(json!({"depth": {"type": "integer"}}));
    for _ in 0..2 {
        assert_eq!(
            workspace.add_extra(&nested, &json!({"type": "string"})),
            NONE
        );
    }
    let expected = [
        "pub front_light: Option<Light>",
        "pub extra: Option<rt::Value>",
    ];
    assert_holds(&workspace.module(), &expected);
    assert!(!workspace.read(LOCK).contains("depth"));
    workspace.add_extra(&nested, &nested);
    assert_holds(&workspace.module(), &expected);
}

#[test]
fn a_split_that_cannot_be_avoided_is_reported() {
    let workspace = Workspace::with_lamps(&lamp(before()));
    let text = json!({"type": "string"});
    assert_eq!(workspace.add_extra(&text, &Value::Null), NONE);
    let breaks = workspace.add_extra(&text, &json!({"type": "integer"}));
    assert_eq!(breaks, ["v1/Lamp.spec.frontLight type-split"]);
    let expected = [
        "pub front_light: Option<FrontLight>",
        "pub back_light: Option<Light>",
    ];
    assert_holds(&workspace.module(), &expected);
}

#[test]
fn a_getter_stays_unless_it_has_no_answer() {
    let number = |default| json!({"type": "integer", "default": default});
    let one = number(json!(1));
    let [kept, lost] = [(); 2].map(|()| Workspace::with_lamps(&lamp(before())));
    for workspace in [&kept, &lost] {
        assert_eq!(workspace.add_extra(&one, &Value::Null), NONE);
    }
    assert_eq!(kept.add_extra(&one, &number(Value::Null)), NONE);
    assert_holds(&kept.module(), &["fn extra_or_default"]);
    let expected = [
        "v1/Lamp.spec.backLight getter-removed",
        "v1/Lamp.spec.frontLight getter-removed",
    ];
    assert_eq!(lost.add_extra(&one, &number(json!(2))), expected);
}

#[test]
fn names_survive_sync_alone_and_any_move_of_the_output() {
    let workspace = Workspace::new();
    let ports = json!({"type": "array", "items": object(json!({"number": {"type": "integer"}}))});
    let port = object(json!({"name": {"type": "string"}}));
    workspace.publish("v1", &lamp(object(json!({"ports": ports}))));
    workspace.publish("v2", &lamp(object(json!({"ports": ports, "port": port}))));
    let sync = |name: &str, version: &str, more: &str| {
        let urls = "urls: ['https://example.com/{version}/lamps.yaml']";
        let source = format!("{{version: {version}, {urls}, {more}}}");
        workspace.write(
            SOURCES,
            format!("format: 1\nsources:\n  {name}: {source}\n"),
        );
        workspace.pin().unwrap();
        workspace.change(record_names).unwrap();
    };
    let expected = ["pub ports: Option<Vec<Port>>"];
    sync("lamps", "v1", "");
    for (name, more) in [
        ("lamps", ""),
        ("lamps", "modules: {example.com: example_com}"),
        ("lights", ""),
    ] {
        sync(name, "v2", more);
        assert_holds(&workspace.module(), &expected);
    }
    let target =
        "crate: {name: lights, path: ../lights, runtime: 'https://example.com/crdsmith#abc'}";
    sync("lights", "v2", target);
    workspace.generate().unwrap();
    assert_holds(
        &workspace.read("lights/src/example_com/v1/mod.rs"),
        &expected,
    );
    let dependency = r#"git = "https://example.com/crdsmith", rev = "abc""#;
    assert_holds(&workspace.read("lights/Cargo.toml"), &[dependency]);
}

#[test]
fn a_newcomer_takes_no_module_and_no_type_name() {
    let workspace = Workspace::new();
    let crd = lamp(object(json!({"bulb": bulb()}))).to_string();
    let crd = crd.replace("example.com", "a.b-c.io");
    workspace.write("crd-sources/own/lamp.json", &crd);
    workspace.write(SOURCES, "format: 1\nsources: {own: {paths: [own]}}");
    workspace.generate().unwrap();
    workspace.write("crd-sources/own/group.json", crd.replace("a.b-c", "a-b.c"));
    let bulbs = crd.replace("Lamp", "Bulb").replace("lamps", "bulbs");
    workspace.write("crd-sources/own/kind.json", bulbs);
    let generated = workspace.modules();
    let paths: Vec<_> = generated.kinds.iter().map(|kind| &kind.rust_path).collect();
    let expected = [
        "a_b_c_io_::v1::Lamp",
        "a_b_c_io::v1::Bulb2",
        "a_b_c_io::v1::Lamp",
    ];
    assert_eq!(paths, expected);
    let expected = ["is called Bulb2", "sources.lock has no record of"];
    assert_holds(&generated.warnings.join("\n"), &expected);
}

#[test]
fn no_field_gives_a_type_a_name_of_the_prelude() {
    let mut names = Vec::new();
    for file in ["runtime/src/lib.rs", "runtime/core/src/lib.rs"] {
        let text = std::fs::read_to_string(checkout().join(file)).unwrap();
        let (_, rest) = text.split_once("pub mod prelude {").unwrap();
        let (prelude, _) = rest.split_once("\n}").unwrap();
        let words = prelude.split(|c: char| !c.is_alphanumeric());
        names.extend(words.map(str::to_owned));
    }
    names.retain(|word| word.starts_with(char::is_uppercase));
    assert!(names.len() > 5);
    let mut fields = json!({});
    for name in &names {
        let field = heck::AsLowerCamelCase(name).to_string();
        fields[field] = object(json!({name: {"type": "string"}}));
    }
    let code = &generate(lamp(object(fields))).files["example_com/v1/mod.rs"];
    for name in names {
        assert!(!code.contains(&format!("pub struct {name} ")), "{name}");
    }
}

#[test]
fn dropped_versions_can_stay_deprecated() {
    let workspace = Workspace::with_lamps(&simple_lamp());
    workspace.write(
        SOURCES,
        workspace.read(SOURCES) + "    keep-dropped: true\n",
    );
    for release in ["v2.0.0", "v2.1.0"] {
        let mut crd = simple_lamp();
        crd["spec"]["versions"][0]["name"] = json!("v2");
        workspace.publish(release, &crd);
        workspace.upgrade(release);
    }
    let dropped = contents(&workspace.path("crd-sources/lamps/dropped"));
    assert_eq!(dropped.len(), 1);
    let old = workspace.module();
    let note = "#[deprecated(note = \"Upstream no longer serves";
    assert_holds(&old, &[note, "pub struct Lamp "]);
    assert!(!old.contains("rt::crd!"));
    assert!(!workspace.modules().files["example_com/v2/mod.rs"].contains("deprecated"));
}
