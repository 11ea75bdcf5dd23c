//! Short histories in which plain server-side apply goes wrong. Each is held to the same checks as
//! a seeded one.

use crdsmith_runtime::Deployer;
use crdsmith_testkit::ControlPlane;
use serde_json::{Value, json};

use super::compare;
use super::kubectl::kubectl;
use super::twin::Twin;
use crate::classes::Class;
use crate::sequence::Origin::{Apply, Create, ServerSideApply};
use crate::sequence::{Origin, Sequence};

/// crdsmith adopts its second twin with the second manifest.
fn history<const N: usize>(
    name: &str,
    origin: Origin,
    template: fn(Value) -> Value,
    values: [Value; N],
) -> Sequence {
    Sequence::new(name.to_owned(), values.map(template).into(), origin, 1)
}

fn object(api_version: &str, kind: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "spec": spec})
}

fn workload(kind: &str, mut pod: Value) -> Value {
    if pod["containers"].is_null() {
        pod["containers"] = json!([{}]);
    }
    pod["containers"][0]["name"] = "app".into();
    pod["containers"][0]["image"] = "web:1".into();
    let template = json!({"metadata": {"labels": {"app": "web"}}, "spec": pod});
    object(
        "apps/v1",
        kind,
        json!({"selector": {"matchLabels": {"app": "web"}}, "template": template}),
    )
}

fn deployment(pod: Value) -> Value {
    workload("Deployment", pod)
}

fn stateful_set(strategy: Value) -> Value {
    let mut manifest = workload("StatefulSet", json!({}));
    manifest["spec"]["updateStrategy"] = strategy;
    manifest
}

fn service(port: Value) -> Value {
    object(
        "v1",
        "Service",
        json!({"ports": [{"name": "http", "port": port, "protocol": null}]}),
    )
}

fn autoscaler(behavior: Value) -> Value {
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "elsewhere"});
    let spec = json!({"scaleTargetRef": target, "maxReplicas": 3, "behavior": behavior});
    object("autoscaling/v2", "HorizontalPodAutoscaler", spec)
}

fn policy(egress: Value) -> Value {
    object(
        "networking.k8s.io/v1",
        "NetworkPolicy",
        json!({"podSelector": {}, "egress": egress}),
    )
}

fn claim(size: Value) -> Value {
    let resources = json!({"requests": {"storage": size}});
    let spec =
        json!({"accessModes": ["ReadWriteOnce"], "storageClassName": null, "resources": resources});
    object("v1", "PersistentVolumeClaim", spec)
}

fn secret(entries: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "stringData": entries})
}

fn config_map(data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "data": data})
}

fn account(names: Value) -> Value {
    let secrets: Value = names
        .as_array()
        .unwrap()
        .iter()
        .map(|name| json!({"name": name}))
        .collect();
    json!({"apiVersion": "v1", "kind": "ServiceAccount", "secrets": secrets})
}

fn gadget(spec: Value) -> Value {
    object("beside.example.com/v1", "Gadget", spec)
}

#[tokio::test]
#[ignore = "needs a control plane"]
async fn nulls_emptied_maps_and_derived_defaults_end_as_in_a_fresh_object() {
    let tls = |tls: Value| json!({"listeners": [{"name": "a", "tls": tls}]});
    let version = |version: &str| tls(json!({"version": version}));
    let filled = json!({"listeners": [{"name": "a"}], "zones": ["a"], "settings": {"a": "1"}, "values": {"a": {"b": 1}}});
    let emptied = json!({"listeners": [], "zones": [], "settings": {}, "values": {"a": {}}});
    let security = |context: Value| json!({"containers": [{"securityContext": context}]});
    let partition = json!({"type": "RollingUpdate", "rollingUpdate": {"partition": 1}});
    let zone = |zone: Value| json!({"nodeSelector": {"disk": null, "zone": zone}});
    let no_source = json!({"volumes": [{"name": "a", "emptyDir": null}, {"name": "b"}]});
    let secret_source =
        json!({"volumes": [{"name": "b"}, {"name": "a", "secret": {"secretName": "a"}}]});
    let histories = [
        history(
            "null-protocol",
            ServerSideApply,
            service,
            [json!(80), json!(8080), json!(81)],
        ),
        history(
            "null-block",
            Apply,
            autoscaler,
            [json!({"scaleUp": {"selectPolicy": "Min"}}), Value::Null],
        ),
        history(
            "null-entry",
            Create,
            deployment,
            [zone(json!("a")), zone(Value::Null)],
        ),
        history(
            "null-class",
            ServerSideApply,
            claim,
            [json!("1Gi"), json!("1024Mi")],
        ),
        history(
            "empty-context",
            Apply,
            deployment,
            [security(json!({"runAsUser": 1})), security(json!({}))],
        ),
        history(
            "empty-strategy",
            Apply,
            stateful_set,
            [partition, json!({})],
        ),
        history(
            "empty-custom",
            Apply,
            gadget,
            [filled.clone(), emptied, filled],
        ),
        history(
            "empty-defaulted",
            ServerSideApply,
            gadget,
            [version("1.2"), tls(json!({})), version("1.1")],
        ),
        history(
            "empty-adopted",
            Create,
            gadget,
            [tls(json!({})), tls(json!({})), version("1.2")],
        ),
        history(
            "string-data",
            ServerSideApply,
            secret,
            [json!({"a": "first", "b": "second"}), json!({"a": "first"})],
        ),
        history(
            "only-data",
            Create,
            config_map,
            [json!({"a": "1"}), json!({"a": "1"}), json!({"b": "2"})],
        ),
        history(
            "volume",
            Apply,
            |pod| workload("StatefulSet", pod),
            [no_source, secret_source],
        ),
        history(
            "order",
            Apply,
            account,
            [json!(["a", "b"]), json!(["b", "a", "c"])],
        ),
        history(
            "account",
            Apply,
            deployment,
            [json!({"serviceAccountName": "admin"}), json!({})],
        ),
        history("egress", Apply, policy, [json!([]), json!([{}]), json!([])]),
    ];
    let tally = compare(&histories).await;
    assert_eq!((tally.adoptions, tally.same_refusals), (histories.len(), 0));
    for class in [
        Class::KubectlKeepsAccount,
        Class::KubectlKeepsPolicyTypes,
        Class::KubectlKeepsStringData,
    ] {
        assert!(tally.classes.contains_key(&class), "{class:?}");
    }
    assert!(
        !tally
            .classes
            .contains_key(&Class::AdoptionKeepsOwnerlessData)
    );
}

#[tokio::test]
#[ignore = "needs a control plane"]
async fn the_plan_of_an_adoption_has_others_items_where_the_server_keeps_them() {
    let with_variables = |names: &[&str]| {
        let env: Value = names
            .iter()
            .map(|name| json!({"name": name, "value": "1"}))
            .collect();
        let mut manifest = deployment(json!({"containers": [{"env": env}]}));
        manifest["metadata"]["name"] = "web".into();
        manifest
    };
    let plane = ControlPlane::shared();
    let client = plane.client().await;
    for (wanted, expected) in [
        ("A B C D", "A B X C D"),
        ("C A", "X C A"),
        ("D A C", "D A X C"),
    ] {
        let namespace = plane.namespace("items");
        let steps = [
            ("apply", &["A", "B", "C"][..]),
            ("apply --field-manager=injector", &["A", "B", "X", "C"]),
        ];
        for (command, names) in steps {
            kubectl(command, &namespace, &[&with_variables(names)])["web"]
                .as_ref()
                .unwrap();
        }
        // Otherwise the injector would count as a deployer, whose fields an adoption takes.
        let unmark = [
            "annotate",
            "deployment/web",
            "kubectl.kubernetes.io/last-applied-configuration-",
            "-n",
            &namespace,
        ];
        assert!(
            plane
                .kubectl()
                .args(unmark)
                .output()
                .unwrap()
                .status
                .success()
        );

        let manifest = with_variables(&wanted.split(' ').collect::<Vec<_>>());
        let (mut twin, mut faults) = (Twin::new(&client, &namespace, &manifest), Vec::new());
        twin.read().await;
        let deployer = Deployer::new(client.clone())
            .namespace(&namespace)
            .wait(false)
            .adopt(true);
        twin.deploy(&deployer, &manifest, &mut faults)
            .await
            .unwrap();
        assert_eq!(faults, [""; 0], "{wanted}");
        let env = twin.live["spec"]["template"]["spec"]["containers"][0]["env"]
            .as_array()
            .unwrap();
        assert_eq!(
            env.iter()
                .map(|it| it["name"].as_str().unwrap())
                .collect::<Vec<_>>()
                .join(" "),
            expected
        );
    }
}
