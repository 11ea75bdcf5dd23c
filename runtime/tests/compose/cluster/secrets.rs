//! What goes into a Secret stays out of the status.

use crdsmith_kubernetes::core::v1::{config_map, secret};
use crdsmith_runtime::kro::Definition;
use crdsmith_runtime::prelude::*;
use serde_json::{Value, json};

use super::{Objects, setup};
use crate::{App, AppSpec, AppStatus, refused, spec};

fn resource(id: &str, kind: &str, name: &str, value: &str) -> Value {
    let field = if kind == "Secret" {
        "stringData"
    } else {
        "data"
    };
    json!({"id": id, "template": {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, field: {"key": value}}})
}

fn with(mut resource: Value, field: &str, value: Value) -> Value {
    resource[field] = json!([value]);
    resource
}

fn login(resources: &[Value], status: &str) -> Graph {
    let definition = json!({
        "apiVersion": "kro.run/v1alpha1", "kind": "ResourceGraphDefinition", "metadata": {"name": "login"},
        "spec": {"resources": resources, "schema": {
            "apiVersion": "v1", "kind": "Login", "status": {"text": status},
            "types": {"User": {"name": "string", "role": "string", "password": "string"}},
            "spec": {
                "user": "string", "password": "string", "port": "integer", "pin": "integer", "users": "[]User",
                "debug": "boolean | default=false",
            },
        }},
    });
    let users = json!([{"name": "ann", "role": "admin", "password": "hunter2-ann"}]);
    let spec =
        json!({"user": "shop", "password": "hunter2", "port": 5432, "pin": 9182, "users": users});
    let instance = json!({"apiVersion": "kro.run/v1", "kind": "Login", "spec": spec});
    Definition::from_objects([definition])
        .unwrap()
        .instance("blue", &instance)
        .unwrap()
}

fn url_secret() -> Value {
    let url = "${schema.spec.user}:${schema.spec.password}@${schema.metadata.name}:${string(schema.spec.port)}";
    resource("url", "Secret", "url", url)
}

fn for_each_user(id: &str, kind: &str, value: &str) -> Value {
    with(
        resource(id, kind, "${user.name}", value),
        "forEach",
        json!({"user": "${schema.spec.users}"}),
    )
}

#[tokio::test]
#[ignore = "needs a control plane and the upstream CRDs"]
async fn a_status_that_is_made_from_a_password_is_refused() {
    let (_, deployer, _) = setup("password").await;
    let map = |value| resource("settings", "ConfigMap", "settings", value);
    let checksum = map("${base64.encode(hash.sha256(schema.spec.password))}");
    let left_out = with(
        map("${schema.spec.password}"),
        "includeWhen",
        json!("${schema.spec.debug}"),
    );
    let encoded = map("${base64.encode(bytes(schema.spec.password))}");
    let copy = resource("copy", "Secret", "copy", "${settings.data.key}");
    let pin = resource("pin", "Secret", "pin", "${string(schema.spec.pin)}");
    let logins = for_each_user("logins", "Secret", "${user.password}");
    let mut filtered = logins.clone();
    filtered["forEach"][0]["user"] = "${schema.spec.users.filter(it, it.role != '')}".into();
    for (resources, status, path) in [
        (
            vec![url_secret()],
            "db://${schema.spec.password}@db",
            "password",
        ),
        (
            vec![url_secret()],
            "${base64.encode(bytes(schema.spec.password))}",
            "password",
        ),
        (vec![url_secret()], "${json.marshal(schema.spec)}", ""),
        (
            vec![url_secret(), checksum],
            "${schema.spec.password}",
            "password",
        ),
        (
            vec![url_secret(), left_out],
            "${schema.spec.password}",
            "password",
        ),
        (
            vec![url_secret(), encoded.clone()],
            "${settings.data.key}",
            "password",
        ),
        (vec![encoded, copy], "${schema.spec.password}", "password"),
        (vec![pin], "${schema.spec.pin / 10}", "pin"),
        (
            vec![logins.clone()],
            "${schema.spec.users.map(it, it.password)}",
            "users[0].password",
        ),
        (
            vec![filtered],
            "${schema.spec.users[0].password}",
            "users[0].password",
        ),
        // The whole list would be stored, for the expression to read later.
        (
            vec![logins, map("a")],
            "${schema.spec.users.map(it, it.name + settings.metadata.uid)}",
            "users[0].password",
        ),
    ] {
        let graph = login(&resources, status);
        let words = [
            "the status field text is made from",
            &format!("`spec.{path}"),
            "goes into a Secret",
        ];
        assert!(
            !refused(deployer.plan(&graph).await, &words)
                .to_string()
                .contains("hunter2")
        );
        refused(deployer.apply(&graph).await, &words);
    }
    assert!(deployer.list().await.unwrap().is_empty());
}

#[tokio::test]
#[ignore = "needs a control plane and the upstream CRDs"]
async fn a_status_may_hold_what_is_in_clear_anyway() {
    let (client, deployer, namespace) = setup("clear").await;
    let resources = [
        url_secret(),
        resource(
            "settings",
            "ConfigMap",
            "settings",
            "-u ${schema.spec.user} -p ${string(schema.spec.port)}",
        ),
        for_each_user("logins", "Secret", "${user.password}"),
        for_each_user("homes", "ConfigMap", "/home/${user.name}"),
    ];
    for (status, expected) in [
        (
            "${schema.spec.user}@${schema.metadata.name}:${string(schema.spec.port)}",
            json!("shop@blue:5432"),
        ),
        (
            "${schema.spec.user} in ${url.metadata.name}",
            json!("shop in url"),
        ),
        (
            "${schema.spec.users.map(it, it.name + ':' + it.role)}",
            json!(["ann:admin"]),
        ),
        ("${size(schema.spec.users)}", json!(1)),
        ("${homes.map(it, it.data.key)}", json!(["/home/ann"])),
    ] {
        assert_eq!(
            deployer
                .apply(&login(&resources, status))
                .await
                .unwrap()
                .status,
            Some(json!({"text": expected}))
        );
        let stored = json!(
            Objects::of(&client, "v1", "ConfigMap")
                .await
                .list(Some(&namespace))
                .await
                .unwrap()
        );
        assert!(!stored.to_string().contains("hunter2"), "{stored}");
    }
}

#[tokio::test]
#[ignore = "needs a control plane and the upstream CRDs"]
async fn a_password_is_followed_through_nested_compositions_and_steps() {
    let (_, deployer, _) = setup("nested").await;
    let echo = |input| async { Ok::<Value, String>(input) };
    let database = Composition::<App>::new(|graph, this| {
        graph.add(secret(this.name()).string_data([("password", this.spec().title())]));
        AppStatus::factory().text(text!("db://{}@db", this.spec().title()))
    });
    let nested = Composition::<App>::new(move |graph, this| {
        let database = graph.nest(
            &database,
            "db",
            AppSpec::factory().title(this.spec().title()),
        );
        AppStatus::factory().text(database.status().text())
    });
    let through_step = Composition::<App>::new(move |graph, this| {
        let hashed = graph.step("hash", this.spec().title(), echo);
        graph.add(secret("db").string_data([("password", hashed.cast::<String>())]));
        AppStatus::factory().text(this.spec().title())
    });
    let generated = Composition::<App>::new(move |graph, _| {
        let password = graph.step("generate", "seed", echo);
        graph.add(secret("db").string_data([("password", password.cast::<String>())]));
        AppStatus::factory().text(password.cast::<String>())
    });
    for (composition, source) in [
        (nested, "`spec.title`"),
        (through_step, "`spec.title`"),
        (generated, "the step"),
    ] {
        refused(
            deployer
                .directly(&composition)
                .deploy("blue", spec(json!({})))
                .await,
            &[source, "goes into a Secret"],
        );
    }

    let per_region = Composition::<App>::new(|graph, this| {
        graph.add_each(this.spec().regions(), |region| {
            secret(&region).string_data([("region", region)])
        });
        graph.add(config_map("title").data([("title", this.spec().title())]));
        AppStatus::factory().text(this.spec().regions().join(","))
    });
    let status = deployer
        .directly(&per_region)
        .deploy("blue", spec(json!({"regions": ["eu", "us"]})))
        .await
        .unwrap();
    assert_eq!(status.text.unwrap(), "eu,us");
}
