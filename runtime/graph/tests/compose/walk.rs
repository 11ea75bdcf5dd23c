//! The walk that validation, rendering and deployment share.

use crdsmith_kubernetes::core::v1::config_map;
use crdsmith_runtime::prelude::*;
use crdsmith_runtime_graph::blueprint::{Blueprint, Expansion, PartialValue, Walk};
use serde_json::{Value, json};

/// `reader` reads `source`, `follower` goes with `reader`, and `bystander` needs nothing.
fn blueprint(has_source: bool) -> Blueprint {
    let mut graph = Graph::new("walk");
    let source = graph.add(config_map("source")).when(has_source);
    let reader = graph.add(config_map("reader").data([("uid", source.metadata().uid())]));
    reader.only_with(&source);
    graph.add(config_map("follower")).only_with(&reader);
    graph.add(config_map("bystander"));
    Blueprint::new(&graph, None).unwrap()
}

fn object(walk: &mut Walk<'_>, index: usize) -> PartialValue {
    let Expansion::Objects(mut objects) = walk.expand(index).unwrap() else {
        panic!("node {index} has no objects");
    };
    objects.remove(0)
}

fn excluded(mut walk: Walk<'_>) -> [bool; 4] {
    [0, 1, 2, 3].map(|index| matches!(walk.expand(index).unwrap(), Expansion::Excluded))
}

fn live(uid: &str) -> PartialValue {
    PartialValue::complete(json!({"metadata": {"uid": uid}}))
}

#[test]
fn what_needs_a_node_is_left_out_with_it() {
    let by_condition = blueprint(false);
    let walk = Walk::new(&by_condition, Default::default());
    assert_eq!(excluded(walk), [true, true, true, false]);

    let by_hand = blueprint(true);
    let mut walk = Walk::new(&by_hand, Default::default());
    walk.exclude(1);
    assert_eq!(excluded(walk), [false, true, true, false]);
}

#[test]
fn a_reader_sees_what_was_published_last() {
    let blueprint = blueprint(true);
    let mut walk = Walk::new(&blueprint, Default::default());
    assert_eq!(object(&mut walk, 3).value["metadata"]["name"], "bystander");
    assert_eq!(
        object(&mut walk, 1).unknown_paths(),
        ["data.uid".parse().unwrap()]
    );
    walk.publish_objects(0, &[live("old")]);
    assert_eq!(object(&mut walk, 1).value["data"]["uid"], "old");
    walk.publish(0, live("new").secret_if(true));
    let reader = object(&mut walk, 1);
    assert_eq!(reader.value["data"]["uid"], "new");
    assert_eq!(reader.secret, ["data.uid".parse().unwrap()]);
}

#[test]
fn keeps_only_what_a_node_or_the_status_reads() {
    let composition = Composition::<crate::App>::new(|graph, _| {
        let shown = graph.add(config_map("shown")).id("shown");
        graph.add(config_map("unread")).id("unread");
        crate::AppStatus::factory().text(shown.metadata().uid())
    });
    let instance = composition
        .instance("walk", crate::spec(json!({})))
        .unwrap();
    let blueprint = Blueprint::new(&instance, None).unwrap();
    let mut walk = Walk::new(&blueprint, blueprint.initial_variables());
    walk.publish_objects(0, &[live("a")]);
    walk.publish_objects(1, &[live("b")]);
    assert_eq!((walk.is_read(0), walk.is_read(1)), (true, false));
    assert!(walk.variables().get("shown").is_some());
    assert!(walk.variables().get("unread").is_none());
}

#[test]
fn a_loop_of_one_object_is_still_a_list() {
    let composition = crate::app(|graph, this| {
        let all = graph.add_each(this.spec().regions(), config_map).id("all");
        graph.add(config_map("last")).after(&all);
    });
    let spec = crate::spec(json!({"regions": ["eu"]}));
    let blueprint = Blueprint::new(&composition.instance("walk", spec).unwrap(), None).unwrap();
    let mut walk = Walk::new(&blueprint, blueprint.initial_variables());
    walk.publish_objects(0, &[PartialValue::complete(Value::Null)]);
    assert_eq!(walk.variables().get("all").unwrap().value, json!([null]));
}
