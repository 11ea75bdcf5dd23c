//! Plain YAML.

use crdsmith_kubernetes::core::v1::{config_map, namespace, refs, secret, service, service_port};
use crdsmith_runtime::Template;
use crdsmith_runtime::prelude::*;
use crdsmith_runtime::secret::from_env;
use proptest::prelude::*;
use serde_json::json;

use crate::{app, objects, refused, rendered, spec};

#[test]
fn is_ordered_and_follows_references_to_what_the_graph_sets() {
    let mut graph = Graph::new("shop");
    let login = graph.external::<refs::Secret>("login");
    let web = graph
        .add(
            service("web")
                .in_namespace("shop")
                .ports([service_port(80)]),
        )
        .after(&login);
    graph.add(config_map("links").data([(
        "url",
        text!("{}:{}", web.name(), web.spec().ports().at(0).port()),
    )]));
    graph.add(namespace("shop"));
    let expected = "\
# Expects Secret login to exist.
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
spec: {}
---
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: shop
spec:
  ports:
  - port: 80
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: links
data:
  url: web:80
";
    assert_eq!(graph.to_yaml().unwrap(), expected);
}

#[test]
fn names_each_reference_in_the_way() {
    let mut graph = Graph::new("shop");
    let web = graph.add(service("web").ports([service_port(80)]));
    graph.add(config_map("links").data([("ip", web.spec().cluster_ip())]));
    graph
        .add(config_map("maybe"))
        .when(web.metadata().uid().ne(""));
    graph.add(secret("login").string_data([("password", from_env("SHOP_PASSWORD"))]));
    let words = [
        "ConfigMap links: data.ip is `webService.spec.clusterIP`",
        "ConfigMap maybe depends on",
        "SHOP_PASSWORD",
    ];
    refused(graph.to_yaml(), &words);

    let homely = app(|graph, this| graph.add(config_map("a").data([("in", this.namespace())])));
    refused(
        homely.instance("demo", spec(json!({}))).unwrap().to_yaml(),
        &["to_yaml_in"],
    );
}

fn awkward_text() -> impl Strategy<Value = String> {
    let pieces = "${|}|$|{|\"|'|\\|\n|\r\n| |\t|#|: |- |no|y|0644|1e3|0x1F|1_0|~|null|<<|=|---|...|é|\u{85}|\u{2028}|\u{feff}|\0|HOME|//";
    let piece = prop_oneof![4 => prop::sample::select(pieces.split('|').collect::<Vec<_>>()).prop_map(String::from), 1 => ".{0,2}"];
    prop::collection::vec(piece, 0..6).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn text_stays_text_in_yaml_and_under_kro(texts in prop::collection::vec(awkward_text(), 30)) {
        let free = json!({"list": texts, "keys": texts.iter().map(|text| (text.clone(), json!(1))).collect::<serde_json::Value>()});
        let (given, mixed) = (free.clone(), texts.clone());
        let composition = app(move |graph, this| {
            let mixed: Vec<_> = mixed.iter().map(|text| text!("{}{}", text, this.name())).collect();
            graph.add_manifest(template!({"apiVersion": "a.b/v1", "kind": "Any", "metadata": {"name": "a"}, "free": &given, "mixed": mixed})).no_wait()
        });
        let object = &rendered(&composition, spec(json!({})))[0];
        prop_assert_eq!(&object["free"], &free);
        prop_assert_eq!(&object["mixed"], &json!(texts.iter().map(|text| format!("{text}demo")).collect::<Vec<_>>()));
        prop_assert_eq!(objects(&composition.to_kro()?.to_yaml()?), composition.to_kro()?.objects());
    }
}

#[test]
fn takes_for_known_only_what_the_server_adds_nothing_to() {
    let mut graph = Graph::new("shop");
    let web = graph.add(
        service("web")
            .selector([("app", "web")])
            .ports([service_port(80)]),
    );
    graph.add(config_map("copy").data(web.spec().selector()));
    assert_eq!(
        objects(&graph.to_yaml().unwrap())[1]["data"],
        json!({"app": "web"})
    );
    graph
        .add(config_map("maybe"))
        .when(web.spec().ports().any(|port| port.protocol().is_set()));
    refused(graph.to_yaml(), &["ConfigMap maybe depends on"]);
}

#[test]
fn string_data_cannot_be_read() {
    let mut graph = Graph::new("shop");
    let login = graph.add(secret("login").string_data([("password", "x")]));
    graph.add(secret("copy").string_data([("password", login.string_data().get("password"))]));
    refused(graph.validate(), &["Secret copy", "never gives back"]);
}

#[test]
fn an_id_cannot_hide_a_type_of_cel() {
    let mut graph = Graph::new("shop");
    graph.add(config_map("a")).id("list");
    refused(graph.to_yaml(), &["cannot have the id `list`"]);
}

#[test]
fn a_name_cannot_end_its_comment() {
    let mut graph = Graph::new("shop");
    graph.external::<refs::Secret>("a\u{2028}b\u{2029}c\nd");
    assert_eq!(
        graph.to_yaml().unwrap(),
        "# Expects Secret a\\u{2028}b\\u{2029}c\\nd to exist.\n"
    );
}

#[test]
fn the_data_of_a_secret_in_a_loop_is_secret() {
    let mut graph = Graph::new("shop");
    let users = Template::<Vec<String>>::new(["ann"]).to_ref();
    let logins = graph.add_each(users, |user| secret(user).set("data.password", "eA=="));
    let password = logins
        .untyped()
        .at(0)
        .get("data")
        .get("password")
        .cast::<String>();
    graph.add(config_map("copy").data([("password", password)]));
    refused(
        graph.to_yaml(),
        &["ConfigMap copy: data.password is read from a Secret"],
    );
}

#[test]
fn a_bad_manifest_has_its_help_apart() {
    let error = Graph::new("bad").add_yaml("kind: ConfigMap").err().unwrap();
    let source = std::error::Error::source(&error).unwrap();
    let (message, help) = (error.message(), error.help().unwrap());
    assert_eq!(source.to_string(), format!("{message}\n  help: {help}"));
    assert_eq!(error.to_string(), source.to_string());
}
