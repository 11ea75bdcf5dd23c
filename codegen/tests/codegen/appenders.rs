//! The setters that append to a list, and their names.

use crdsmith_testkit::Consumer;
use serde_json::{Value, json};

use crate::support::*;

const PROGRAM: &str = r#"
mod crds;
use crds::example_com::v1::*;
use crdsmith_runtime::prelude::*;

fn main() {
    let start = || lamp("desk").a("a").b("b").c("c").add_tags(true).add_tags_("tag");
    let spec = start().add_modes("dim").add_modes("off").build().unwrap().spec.unwrap();
    assert_eq!(spec.modes, ["dim", "off"]);
    assert_eq!((spec.add_tags, spec.tags), (Some(true), Some(vec!["tag".to_owned()])));
    let error = start().add_modes(None::<&str>).build().unwrap_err();
    assert!(error.to_string().contains("modes: is required"));
}
"#;

fn spec() -> Value {
    let text = json!({"type": "string"});
    let list = json!({"type": "array", "items": text});
    let properties = json!({
        "a": text, "b": text, "c": text,
        "modes": list, "tags": list, "addTags": {"type": "boolean"},
    });
    json!({"type": "object", "required": ["a", "b", "c", "modes"], "properties": properties})
}

#[test]
fn a_field_keeps_its_name_and_a_new_one_takes_no_appender_s() {
    let workspace = Workspace::with_lamps(&lamp(spec()));
    let consumer = Consumer::with_runtime("appenders");
    consumer.write("src/main.rs", PROGRAM);
    let run = || {
        write_to(&consumer.path().join("src/crds"), &mut workspace.modules()).unwrap();
        consumer.cargo("run").exits(0);
    };
    run();

    let mut later = spec();
    later["properties"]["addModes"] = json!({"type": "boolean"});
    workspace.publish("v1.1.0", &lamp(later));
    workspace.upgrade("v1.1.0");
    run();
    assert_holds(
        &workspace.modules().files["example_com/v1/factories.rs"],
        &["Replaces the list; `add_tags_` appends.", "fn add_modes_("],
    );
}
