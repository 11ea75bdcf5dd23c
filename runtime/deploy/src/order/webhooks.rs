//! Edges around what the API server calls out to: admission webhooks, conversion webhooks and APIServices.

use std::collections::HashSet;

use serde_json::Value;

use super::{Index, Object, written};
use crate::object::{ADMISSION, RBAC};
use crate::schedule::{Edge, Until};
use crate::{ObjectId, items, text, workload};

#[derive(Default)]
pub(super) struct Admission {
    /// A webhook is configured only once what serves it has been written.
    pub(super) before_webhooks: Vec<(usize, Edge)>,
    /// An object follows the webhook that will judge it, and the workloads that serve it.
    pub(super) after_webhooks: Vec<(usize, Edge)>,
    pub(super) configurations: HashSet<usize>,
    /// The parts whose webhook has no CA bundle yet. Charts fill that in from a hook.
    pub(super) blocked_until_patched: HashSet<usize>,
}

/// The Service that the API server calls, and the workloads behind it, as far as they are in the graph.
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
                let backend = Backend::new(
                    index,
                    &spec["conversion"]["webhook"]["clientConfig"]["service"],
                );
                let (group, kind) = (text(&spec["group"]), text(&spec["names"]["kind"]));
                for converted in index
                    .objects
                    .iter()
                    .filter(|other| other.id.is(group, kind))
                {
                    admission.await_backend(converted, &backend);
                }
            }
        }
        admission
    }

    fn add_webhook(&mut self, index: &Index<'_>, configuration: &Object<'_>, webhook: &Value) {
        let client = &webhook["clientConfig"];
        let backend = Backend::new(index, &client["service"]);
        self.follow_backend(configuration, &backend);
        for object in index
            .objects
            .iter()
            .filter(|object| object.id.group() != ADMISSION)
        {
            let rules: Vec<&Value> = items(&webhook["rules"])
                .iter()
                .filter(|rule| judges(rule, object))
                .collect();
            if rules.is_empty() {
                continue;
            }
            // A webhook for everything would also judge its own rights and settings, and could never start.
            let is_caught_by_chance = rules.iter().all(|rule| lists(&rule["apiGroups"], "*"));
            if (is_caught_by_chance || is_setting(&object.id)) && backend.may_need(object) {
                self.before_webhooks
                    .push((configuration.part, written(object)));
                continue;
            }
            self.configurations.insert(configuration.part);
            self.after_webhooks
                .push((object.part, written(configuration)));
            self.await_backend(object, &backend);
            if backend.service.is_some() && text(&client["caBundle"]).is_empty() {
                self.blocked_until_patched.insert(object.part);
            }
        }
    }

    fn follow_backend(&mut self, object: &Object<'_>, backend: &Backend<'_>) {
        for on in backend.service.iter().chain(&backend.workloads) {
            self.before_webhooks.push((object.part, written(on)));
        }
    }

    fn await_backend(&mut self, object: &Object<'_>, backend: &Backend<'_>) {
        self.after_webhooks.extend(
            backend
                .service
                .map(|service| (object.part, written(service))),
        );
        for workload in &backend.workloads {
            self.after_webhooks.push((
                object.part,
                Edge {
                    on: workload.part,
                    until: Until::Settled,
                },
            ));
        }
    }
}

impl<'a> Backend<'a> {
    fn new(index: &Index<'a>, reference: &'a Value) -> Self {
        let service = index.find([
            "",
            "Service",
            text(&reference["namespace"]),
            text(&reference["name"]),
        ]);
        let workloads = match service {
            Some(service) => index
                .objects
                .iter()
                .filter(|object| selects(service, object))
                .collect(),
            None => Vec::new(),
        };
        Self { service, workloads }
    }

    fn may_need(&self, object: &Object<'_>) -> bool {
        self.workloads
            .iter()
            .any(|it| object.id.namespace.is_none() || object.id.namespace == it.id.namespace)
    }
}

/// Whether it is of a kind that a program may read at its start, without its Pod naming it.
fn is_setting(id: &ObjectId) -> bool {
    id.group() == RBAC
        || id.is_crd()
        || ["ConfigMap", "Secret", "ServiceAccount", "Service"]
            .iter()
            .any(|kind| id.is("", kind))
}

fn selects(service: &Object<'_>, object: &Object<'_>) -> bool {
    let (Some(selector), Some(pod)) = (
        service.value["spec"]["selector"].as_object(),
        workload::pod(object.value),
    ) else {
        return false;
    };
    service.id.namespace == object.id.namespace
        && !selector.is_empty()
        && selector
            .iter()
            .all(|(key, value)| pod["metadata"]["labels"][key] == *value)
}

/// Whether a rule covers the object or its Pods. Selectors are left aside, since a needless edge does no harm.
fn judges(rule: &Value, object: &Object<'_>) -> bool {
    let covers = |group: &str, plural: &str| {
        let has_group = ["*", group]
            .iter()
            .any(|word| lists(&rule["apiGroups"], word));
        has_group
            && ["*", "*/*", plural]
                .iter()
                .any(|word| lists(&rule["resources"], word))
    };
    let writes = ["*", "CREATE", "UPDATE"]
        .iter()
        .any(|operation| lists(&rule["operations"], operation));
    writes
        && (covers(object.id.group(), &object.plural)
            || (covers("", "pods") && workload::pod(object.value).is_some()))
}

fn lists(list: &Value, word: &str) -> bool {
    items(list).iter().any(|item| item == word)
}
