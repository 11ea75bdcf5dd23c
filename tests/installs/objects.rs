//! Everything that a cluster holds, and how two installs are compared.

use std::collections::{BTreeMap, BTreeSet};

use crdsmith_testkit::Rest;
use serde_json::{Value, json};

use crate::{items, text};

/// By their [`name`].
pub(crate) type Objects = BTreeMap<String, Value>;

/// `Kind/name`, or `Kind/namespace/name`.
pub(crate) fn name(kind: &Value, metadata: &Value) -> String {
    let words = [kind, &metadata["namespace"], &metadata["name"]];
    words
        .into_iter()
        .filter_map(Value::as_str)
        .collect::<Vec<_>>()
        .join("/")
}

/// The objects of every kind that can be deleted, but for events.
pub(crate) fn read_all(api: &Rest) -> Objects {
    let mut versions = vec!["/api/v1".to_owned()];
    for group in items(&api.get("/apis").unwrap()["groups"]) {
        // It stores nothing, and is down while its Pods start and stop.
        if group["name"] != "metrics.k8s.io" {
            versions.push(format!(
                "/apis/{}",
                text(&group["preferredVersion"]["groupVersion"])
            ));
        }
        // A group's other versions may have further kinds.
        for version in items(&group["versions"])
            .iter()
            .filter(|version| **version != group["preferredVersion"])
        {
            versions.push(format!("/apis/{}", text(&version["groupVersion"])));
        }
    }
    let mut objects = Objects::new();
    for version in versions {
        for resource in items(&api.get(&version).unwrap()["resources"]) {
            let allows = |verb: &str| items(&resource["verbs"]).contains(&json!(verb));
            if allows("list") && allows("delete") && resource["kind"] != "Event" {
                for mut object in api
                    .list(&format!("{version}/{}", text(&resource["name"])))
                    .unwrap()
                {
                    object["kind"] = resource["kind"].clone();
                    objects
                        .entry(name(&resource["kind"], &object["metadata"]))
                        .or_insert(object);
                }
            }
        }
    }
    objects
}

/// A line for each object or field in which an install differs from a fresh one.
pub(crate) fn differences(install: &Objects, fresh: &Objects) -> Vec<String> {
    let mut found = Vec::new();
    for name in install.keys().chain(fresh.keys()).collect::<BTreeSet<_>>() {
        match (install.get(name), fresh.get(name)) {
            (Some(object), _) | (_, Some(object)) if is_derived(object) => {}
            (Some(object), Some(other)) => {
                compare(name, &comparable(object), &comparable(other), &mut found)
            }
            (Some(_), None) => found.push(format!("{name} is not in a fresh install")),
            (None, _) => found.push(format!("{name} is missing")),
        }
    }
    found
}

fn compare(path: &str, value: &Value, fresh: &Value, found: &mut Vec<String>) {
    match (value, fresh) {
        _ if value == fresh => {}
        (Value::Object(entries), Value::Object(others)) => {
            for key in entries.keys().chain(others.keys()).collect::<BTreeSet<_>>() {
                compare(&format!("{path} {key}"), &value[key], &fresh[key], found);
            }
        }
        (Value::Array(list), Value::Array(others)) if list.len() == others.len() => {
            for (index, (item, other)) in list.iter().zip(others).enumerate() {
                compare(&format!("{path} {index}"), item, other, found);
            }
        }
        _ => found.push(format!(
            "{path}: {:.300}, and in a fresh install {:.300}",
            value.to_string(),
            fresh.to_string()
        )),
    }
}

/// Whether Kubernetes makes the object from another one, with a name, an address or a history of
/// its own.
fn is_derived(object: &Value) -> bool {
    [
        "Pod",
        "ReplicaSet",
        "ControllerRevision",
        "Endpoints",
        "EndpointSlice",
        "IPAddress",
    ]
    .contains(&text(&object["kind"]))
        && !managers(object).contains_key("crdsmith")
}

/// Who has set which fields, for crdsmith. For others it only says that they have set some.
fn managers(object: &Value) -> BTreeMap<&str, &Value> {
    let mut managers = BTreeMap::new();
    for entry in items(&object["metadata"]["managedFields"]) {
        match text(&entry["manager"]) {
            _ if entry["subresource"] == "status" => None,
            name if name.starts_with("crdsmith:") => {
                managers.insert("crdsmith", &entry["fieldsV1"])
            }
            name => managers.insert(name, &Value::Bool(true)),
        };
    }
    managers
}

/// The object without what must differ between any two clusters.
fn comparable(live: &Value) -> Value {
    let mut object = live.clone();
    // The owners of the fields decide what the next edit does, so they are compared, without their
    // times.
    object["metadata"]["managedFields"] = json!(managers(live));
    // What the server assigns, and what controllers observe.
    remove(&mut object, "", &["status"]);
    remove(
        &mut object,
        "/metadata",
        &["uid", "resourceVersion", "generation", "creationTimestamp"],
    );
    // These count the rollouts.
    let counters = [
        "deployment.kubernetes.io/revision",
        "deprecated.daemonset.template.generation",
    ];
    remove(&mut object, "/metadata/annotations", &counters);

    match (text(&live["kind"]), text(&live["metadata"]["name"])) {
        // The server picks addresses and node ports at random.
        ("Service", _) if live["spec"]["clusterIP"] != "None" => {
            remove(&mut object, "/spec", &["clusterIP", "clusterIPs"]);
            for index in 0..items(&live["spec"]["ports"]).len() {
                remove(&mut object, &format!("/spec/ports/{index}"), &["nodePort"]);
            }
        }
        // A Job selects its Pods by its own UID.
        ("Job", _) => {
            for labels in [
                "/spec/selector/matchLabels",
                "/spec/template/metadata/labels",
            ] {
                remove(
                    &mut object,
                    labels,
                    &["controller-uid", "batch.kubernetes.io/controller-uid"],
                );
            }
        }
        // Each cluster has a CA of its own, and an inventory holds UIDs.
        ("ConfigMap", name) if name == "kube-root-ca.crt" || name.starts_with("crdsmith-") => {
            remove(&mut object, "", &["data", "binaryData"]);
            remove(&mut object, "/metadata/annotations", &["crdsmith.dev/uid"]);
        }
        // Each Argo CD generates its own key.
        ("Secret", "argocd-secret") => remove(&mut object, "/data", &["server.secretkey"]),
        _ => {}
    }
    object
}

fn remove(object: &mut Value, pointer: &str, keys: &[&str]) {
    if let Some(entries) = object.pointer_mut(pointer).and_then(Value::as_object_mut) {
        entries.retain(|key, _| !keys.contains(&key.as_str()));
    }
}
