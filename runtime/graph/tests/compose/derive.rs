//! References follow serde's names and shapes.

use std::collections::{BTreeSet, HashMap};

use crdsmith_gateway_api::v1::{ParentReference, parent_reference};
use crdsmith_runtime::prelude::*;
use crdsmith_runtime::{Input, Template};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Login, objects};

#[derive(Referable, Serialize, Deserialize, Default)]
#[serde(rename_all = "kebab-case", default)]
struct Odd {
    max_age: u64,
    #[serde(rename(serialize = "ID", deserialize = "ID"))]
    id: u8,
    r#type: String,
    previous: Option<Box<Login>>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    tags: BTreeSet<String>,
    weights: HashMap<String, f32>,
    #[serde(flatten)]
    login: Login,
    #[serde(skip)]
    _scratch: Option<std::time::Instant>,
    #[referable(untyped)]
    limits: Option<k8s_openapi::api::core::v1::ResourceRequirements>,
    parent: Option<ParentReference>,
}

/// The value, read back from an object that holds it.
fn json_of(value: impl Input<Value>) -> Value {
    let mut graph = Graph::new("test");
    let value = Template::new(value);
    graph.add_manifest(template!({"apiVersion": "a.b/v1", "kind": "Any", "metadata": {"name": "a"}, "value": value}));
    objects(&graph.to_yaml().unwrap())[0]["value"].clone()
}

#[test]
fn setters_write_what_serde_reads() {
    let odd = Odd::factory()
        .max_age(9)
        .id(1)
        .r#type("t")
        .weights([("a", 0.5)])
        .login(Login::factory().user("ann"));
    let odd = odd
        .limits(json!({"limits": {"cpu": "1"}}))
        .parent(parent_reference("edge"))
        .build()
        .unwrap();
    assert_eq!(
        (odd.max_age, odd.id, odd.r#type.as_str(), odd.weights["a"]),
        (9, 1, "t", 0.5)
    );
    assert_eq!(
        (odd.login.user.as_str(), odd.parent.unwrap().name.as_str()),
        ("ann", "edge")
    );
    assert_eq!(odd.limits.unwrap().limits.unwrap()["cpu"].0, "1");
}

#[test]
fn getters_read_what_serde_writes() {
    let odd = Odd {
        max_age: 9,
        id: 1,
        login: Login {
            user: "ann".into(),
            realm: None,
        },
        ..Odd::default()
    };
    let odd = Template::<Odd>::new(odd).to_ref();
    let read = template!([
        odd.max_age(),
        odd.id(),
        odd.login().user(),
        odd.tags().len(),
        odd.limits().is_set()
    ]);
    assert_eq!(json_of(read), json!([9, 1, "ann", 0, false]));
}
