//! Labels, maps and lists that are put together from literals and references.

use std::collections::BTreeMap;

use crdsmith_kubernetes::core::v1::*;
use crdsmith_runtime::prelude::*;
use crdsmith_runtime::{Template, Unset};
use serde_json::{Value, json};

use crate::{AppSpec, AppSpecRef, app, refused, rendered, spec};

type Labels = Template<BTreeMap<String, String>>;

/// Literals, a reference, an optional entry and an optional map, which all have the key `a`.
fn source(index: usize, spec: &AppSpecRef) -> Labels {
    match index {
        0 => Template::new([("a", "literal"), ("own", "yes")]),
        1 => Template::new(spec.labels()),
        2 => Template::new([("a", spec.host())]),
        _ => spec
            .login()
            .map(|login| [("a", login.user()), ("user", login.user())]),
    }
}

#[test]
fn labels_and_annotations_merge_in_every_order() {
    let full = json!({"labels": {"a": "map", "b": "c"}, "host": "host", "login": {"user": "ann"}});
    let literal = json!({"a": "literal", "own": "yes"});
    let (entry, optional) = (json!({"a": "host"}), json!({"a": "ann", "user": "ann"}));
    let when_full = [&literal, &full["labels"], &entry, &optional];
    let when_empty = [&literal, &json!({}), &json!({}), &json!({})];
    for number in 0..64 {
        let order = [number % 4, number / 4 % 4, number / 16];
        let composition = app(move |graph, this| {
            let mut object = config_map("out");
            for index in order {
                let map = source(index, &this.spec());
                object = object.with_labels(&map).with_annotations(&map);
            }
            graph.add(object)
        });
        for (fields, values) in [(&full, when_full), (&json!({}), when_empty)] {
            let maps = order.map(|index| values[index].as_object().unwrap().clone());
            let expected: serde_json::Map<_, _> = maps.into_iter().flatten().collect();
            let object = &rendered(&composition, spec(fields.clone()))[0];
            for field in ["labels", "annotations"] {
                let found = object["metadata"][field].as_object().cloned();
                assert_eq!(found.unwrap_or_default(), expected, "{order:?} {fields}");
            }
        }
    }
}

#[test]
fn an_overlay_finds_a_label_that_follows_a_reference() {
    let composition = app(|graph, this| {
        let object = config_map("out").with_labels(this.spec().labels());
        graph.add(object.with_label("tier", "web"));
        let overlay = Overlay::all().label("tier", "web").set("data.seen", "yes");
        graph.overlay(&overlay).unwrap();
    });
    let objects = rendered(&composition, spec(json!({})));
    assert_eq!(objects[0]["data"], json!({"seen": "yes"}));
}

#[test]
fn maps_merge_and_the_later_wins() {
    let composition = app(|graph, this| {
        let labels = this.spec().labels();
        let merged = labels
            .merge([("a", "1")])
            .merge([("b", this.spec().host())]);
        graph.add(config_map("after").data(merged));
        let defaults = Labels::new([("a", "1"), ("c", "1")]).to_ref();
        graph.add(config_map("before").data(defaults.merge(labels)));
    });
    let fields = json!({"labels": {"a": "x", "b": "x"}});
    let objects = rendered(&composition, spec(fields));
    assert_eq!(objects[0]["data"], json!({"a": "1", "b": "x"}));
    assert_eq!(objects[1]["data"], json!({"a": "x", "b": "x", "c": "1"}));
}

/// The container that `build` makes for the regions `eu` and `us`.
fn built(build: fn(factories::Container, AppSpecRef) -> factories::Container) -> Value {
    let composition = app(move |graph, this| {
        graph.add(pod("p", [build(container("c").image("i"), this.spec())]))
    });
    let objects = rendered(&composition, spec(json!({"regions": ["eu", "us"]})));
    objects[0]["spec"]["containers"][0].clone()
}

#[test]
fn lists_are_joined() {
    let container = built(|container, spec| {
        let first = Template::<Vec<String>>::new(["-v"]).to_ref();
        let unset = spec.host().map(|host| [host]);
        container.args(first + spec.regions() + ["-x"] + unset + spec.regions())
    });
    assert_eq!(
        container["args"],
        json!(["-v", "eu", "us", "-x", "eu", "us"])
    );
}

#[test]
fn a_setter_appends_to_a_reference() {
    let container = built(|container, spec| {
        container
            .env(spec.regions().map(env_var))
            .add_env(env_var("A").value(spec.title()))
            .add_env(spec.host().map(env_var))
            .args(spec.host().map(|host| [host]))
            .add_args("-x")
    });
    let env = json!([{"name": "eu"}, {"name": "us"}, {"name": "A", "value": "Shop"}]);
    assert_eq!(container["env"], env);
    assert_eq!(container["args"], json!(["-x"]));
}

#[test]
fn many_additions_to_a_reference_do_not_nest() {
    let composition = app(|graph, this| {
        let mut main = container("c").image("i").args(this.spec().regions());
        let mut object = pod("p", Unset).with_labels(this.spec().labels());
        for number in 0..300 {
            main = main.add_args(number.to_string());
            object = object.with_label(&format!("key{number}"), "x");
        }
        graph.add(object.add_containers(main))
    });
    let object = &rendered(&composition, spec(json!({"regions": ["eu"]})))[0];
    assert_eq!(object["spec"]["containers"][0]["args"][300], "299");
    assert_eq!(object["metadata"]["labels"].as_object().unwrap().len(), 300);
}

#[test]
fn a_setter_replaces_and_its_twin_appends() {
    let one = container("c").add_args("a").args(["b"]).add_args("c");
    let one = one.add_command(Unset).build().unwrap();
    assert_eq!(one.args.unwrap(), ["b", "c"]);
    assert_eq!(one.command, None);

    let literal = pod_spec([container("a")]).build().unwrap();
    let both = pod("p", Unset).spec(literal).add_containers(container("b"));
    assert_eq!(both.build().unwrap().spec.unwrap().containers.len(), 2);

    let derived = AppSpec::factory().title("t").regions(["eu"]);
    let derived = derived.add_regions("us").build().unwrap();
    assert_eq!(derived.regions, ["eu", "us"]);
}

#[test]
fn appending_keeps_a_mistake() {
    let broken = container("c").args(Template::error("no arguments"));
    refused(broken.add_args("a").build(), &["args: no arguments"]);
    let number = container("c").set("args", 1);
    refused(number.add_args("a").build(), &["args: only a list"]);
}

#[test]
fn a_default_guards_a_merge_with_an_object_that_is_left_out() {
    let composition = app(|graph, this| {
        let db = graph.add(config_map("db").data([("a", "1")]));
        let merged = db.when(this.spec().enabled()).data().merge([("b", "2")]);
        graph.add(config_map("web").data(merged.unwrap_or([("c", "3")])))
    });
    let data = |enabled: bool| {
        let instance = composition.instance("demo", spec(json!({"enabled": enabled})));
        let mut all = crate::objects(&instance.unwrap().to_yaml().unwrap());
        all.pop().unwrap()["data"].take()
    };
    assert_eq!(data(true), json!({"a": "1", "b": "2"}));
    assert_eq!(data(false), json!({"c": "3"}));
}
