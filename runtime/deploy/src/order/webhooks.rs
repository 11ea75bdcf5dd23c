//! Edges around what the API server calls out to: admission webhooks, conversion webhooks and
//! APIServices.

use std::collections::HashSet;

use crdsmith_schema::json::{items, text};
use serde_json::Value;

use super::{Index, Object, written};
use crate::object::{ADMISSION, RBAC};
use crate::schedule::{Edge, Until};
use crate::{ObjectId, ObjectIdExt, workload};

#[derive(Default)]
pub(super) struct Admission {
    /// A webhook is configured only once what serves it has been written.
    pub(super) before_webhooks: Vec<(usize, Edge)>,
    /// An object follows the webhook that will judge it, and the workloads that serve it.
    pub(super) after_webhooks: Vec<(usize, Edge)>,
    pub(super) configurations: HashSet<usize>,
    /// The nodes whose webhook has no CA bundle yet. Charts fill that in from a hook.
    pub(super) blocked_until_patched: HashSet<usize>,
}

/// The Service that the API server calls, and the workloads behind it, as far as they are in the
/// graph.
struct Backend<'a> {
    service: Option<&'a Object<'a>>,
    workloads: Vec<&'a Object<'a>>,
}

impl Admission {
    pub(super) fn new(index: &Index<'_>) -> Self {
        let mut admission = Self::default();
        for object in index.objects {
            let spec = &object.value["spec"];
            if object.id.group() == ADMISSION {
                for webhook in items(&object.value["webhooks"]) {
                    admission.add_webhook(index, object, webhook);
                }
            } else if object.id.is("apiregistration.k8s.io", "APIService") {
                admission.follow_backend(object, &Backend::new(index, &spec["service"]));
            } else if object.id.is_crd() && spec["conversion"]["strategy"] == "Webhook" {
                let client = &spec["conversion"]["webhook"]["clientConfig"];
                let backend = Backend::new(index, &client["service"]);
                let (group, kind) = (text(&spec["group"]), text(&spec["names"]["kind"]));
                for other in index.objects {
                    if other.id.is(group, kind) {
                        admission.await_backend(other, &backend);
                    }
                }
            }
        }
        admission
    }

    fn add_webhook(&mut self, index: &Index<'_>, configuration: &Object<'_>, webhook: &Value) {
        let client = &webhook["clientConfig"];
        let backend = Backend::new(index, &client["service"]);
        self.follow_backend(configuration, &backend);
        for object in index.objects {
            let rules = items(&webhook["rules"]).iter();
            let rules: Vec<&Value> = rules.filter(|rule| matches(rule, object)).collect();
            if rules.is_empty() || object.id.group() == ADMISSION {
                continue;
            }
            // A webhook for everything would also judge its own rights and settings, and could
            // never start.
            let is_caught_by_chance = rules.iter().all(|rule| lists(&rule["apiGroups"], &["*"]));
            if (is_caught_by_chance || is_setting(&object.id)) && backend.may_need(object) {
                self.before_webhooks
                    .push((configuration.node, written(object)));
                continue;
            }
            self.configurations.insert(configuration.node);
            self.after_webhooks
                .push((object.node, written(configuration)));
            self.await_backend(object, &backend);
            if backend.service.is_some() && text(&client["caBundle"]).is_empty() {
                self.blocked_until_patched.insert(object.node);
            }
        }
    }

    fn follow_backend(&mut self, object: &Object<'_>, backend: &Backend<'_>) {
        for on in backend.service.iter().chain(&backend.workloads) {
            self.before_webhooks.push((object.node, written(on)));
        }
    }

    fn await_backend(&mut self, object: &Object<'_>, backend: &Backend<'_>) {
        if let Some(service) = backend.service {
            self.after_webhooks.push((object.node, written(service)));
        }
        for workload in &backend.workloads {
            let settled = Edge::new(workload.node, Until::Settled);
            self.after_webhooks.push((object.node, settled));
        }
    }
}

impl<'a> Backend<'a> {
    fn new(index: &Index<'a>, reference: &'a Value) -> Self {
        let (namespace, name) = (text(&reference["namespace"]), text(&reference["name"]));
        let service = index.find(["", "Service", namespace, name]);
        let mut workloads = Vec::new();
        if let Some(service) = service {
            workloads.extend(index.objects.iter().filter(|other| selects(service, other)));
        }
        Self { service, workloads }
    }

    fn may_need(&self, object: &Object<'_>) -> bool {
        let namespace = &object.id.namespace;
        let mut workloads = self.workloads.iter();
        workloads.any(|workload| namespace.is_none() || *namespace == workload.id.namespace)
    }
}

/// Whether it is of a kind that a program may read at its start, without its Pod naming it.
fn is_setting(id: &ObjectId) -> bool {
    let core_kinds = ["ConfigMap", "Secret", "ServiceAccount", "Service"];
    id.group() == RBAC || id.is_crd() || core_kinds.iter().any(|kind| id.is("", kind))
}

fn selects(service: &Object<'_>, object: &Object<'_>) -> bool {
    let selector = service.value["spec"]["selector"].as_object();
    let (Some(selector), Some(pod)) = (selector, workload::pod(object.value)) else {
        return false;
    };
    let labels = &pod["metadata"]["labels"];
    service.id.namespace == object.id.namespace
        && !selector.is_empty()
        && selector.iter().all(|(key, value)| labels[key] == *value)
}

/// Whether a rule covers the object or its Pods. Selectors are ignored, since a needless edge does
/// no harm.
fn matches(rule: &Value, object: &Object<'_>) -> bool {
    let covers = |group: &str, plural: &str| {
        lists(&rule["apiGroups"], &["*", group]) && lists(&rule["resources"], &["*", "*/*", plural])
    };
    lists(&rule["operations"], &["*", "CREATE", "UPDATE"])
        && (covers(object.id.group(), object.plural)
            || (covers("", "pods") && workload::pod(object.value).is_some()))
}

/// Whether a list has one of these words.
fn lists(list: &Value, words: &[&str]) -> bool {
    let mut listed = items(list).iter().filter_map(Value::as_str);
    listed.any(|word| words.contains(&word))
}
