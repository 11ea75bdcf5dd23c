//! Pods, their templates and ReplicationControllers.

use serde_json::Value;

use crate::validate::Cause;
use crate::validate::built_in::edit::{fill, items_mut, remove, set};
use crate::validate::built_in::field::{Field, refuse_repeats};
use crate::validate::built_in::formats::is_subdomain;
use crate::validate::built_in::groups::{apps, meta};
use crate::validate::built_in::rule::Rule::{Check, Default};
use crate::validate::built_in::rule::Rules;

#[rustfmt::skip]
pub(super) const RULES: Rules = &[
    ("core.v1.Pod", &[Default(default_pod), Check(images_have_no_spaces), Check(gates_hold_back_node)]),
    ("core.v1.PodDNSConfig", &[Check(search_domains)]),
    ("core.v1.PodResourceClaim", &[Check(|claim| claim.exactly_one_of(&["resourceClaimName", "resourceClaimTemplateName"]))]),
    ("core.v1.PodSpec", &[
        Default(default_service_account), Check(container_names_differ), Check(no_ephemeral_containers),
        Check(host_ports_differ), Check(host_network_ports), Check(custom_dns), Check(hostname_override),
    ]),
    ("core.v1.PodTemplateSpec", &[Check(meta::labels_and_annotations)]),
    ("core.v1.ReplicationControllerSpec", &[Default(default_selector), Check(selector_matches), Check(apps::pods_run_forever)]),
];

/// A pod's containers and its init containers.
pub(in super::super) fn containers(spec: Field<'_>) -> impl Iterator<Item = Field<'_>> + Clone {
    let init_containers = spec.get("initContainers").items();
    spec.get("containers").items().chain(init_containers)
}

/// A template gets none of these.
fn default_pod(pod: &mut Value) {
    let Some(spec) = pod.get_mut("spec") else {
        return;
    };
    fill(spec, "enableServiceLinks", true);
    if spec["terminationGracePeriodSeconds"]
        .as_i64()
        .is_some_and(i64::is_negative)
    {
        set(spec, "terminationGracePeriodSeconds", 1);
    }
    super::resources::default_pod_limits(spec);
    let is_on_host = spec["hostNetwork"] == true;
    for key in ["containers", "initContainers"] {
        for container in items_mut(spec, key) {
            if let Some(resources) = container.get_mut("resources") {
                super::resources::default_requests(resources);
            }
            for port in items_mut(container, "ports") {
                if is_on_host && let Some(number) = port.get("containerPort") {
                    fill(port, "hostPort", number.clone());
                }
            }
        }
    }
}

/// `serviceAccount` is an old name of the same field.
fn default_service_account(spec: &mut Value) {
    if let Some(name) = remove(spec, "serviceAccount") {
        fill(spec, "serviceAccountName", name);
    }
}

fn images_have_no_spaces(pod: Field<'_>) {
    for image in containers(pod.get("spec")).map(|container| container.get("image")) {
        if image.is_known() && image.text().trim() != image.text() {
            image.must(Cause::Format, "have no space at its start or end");
        }
    }
}

fn gates_hold_back_node(pod: Field<'_>) {
    if !pod.is_update() && pod.at("spec.schedulingGates").is_set() {
        pod.at("spec.nodeName")
            .forbid("together with `schedulingGates`");
    }
}

fn container_names_differ(spec: Field<'_>) {
    let names = containers(spec).map(|container| container.get("name"));
    let known = names.filter(|name| name.is_known());
    refuse_repeats(known.map(|name| (name.text(), name)), "name");
}

fn no_ephemeral_containers(spec: Field<'_>) {
    if !(spec.is_update() && spec.is_in("Pod")) {
        let containers = spec.get("ephemeralContainers");
        containers.forbid("in a manifest; `kubectl debug` adds them to a running pod");
    }
}

/// Init containers run alone, so only the others can collide with each other.
fn host_ports_differ(spec: Field<'_>) {
    fn check<'a>(containers: impl IntoIterator<Item = Field<'a>>) {
        let ports = containers
            .into_iter()
            .flat_map(|container| container.get("ports").items());
        let bindings = ports.filter(|port| port.has("hostPort")).map(|port| {
            let identity = ["hostIP", "hostPort", "protocol"].map(|key| port.get(key).value());
            (identity, port.get("hostPort"))
        });
        refuse_repeats(bindings, "host port");
    }
    check(spec.get("containers").items());
    for container in spec.get("initContainers").items() {
        check([container]);
    }
}

fn host_network_ports(spec: Field<'_>) {
    if !spec.get("hostNetwork").is_true() {
        return;
    }
    for container in spec.get("containers").items() {
        for port in container.get("ports").items() {
            let host_port = port.get("hostPort");
            if host_port.is_set() && host_port.int() != port.get("containerPort").int() {
                host_port.must(
                    Cause::Rule,
                    "equal `containerPort` when `hostNetwork` is true",
                );
            }
        }
    }
}

fn custom_dns(spec: Field<'_>) {
    if spec.get("dnsPolicy").is("None") {
        spec.at("dnsConfig.nameservers")
            .require("when `dnsPolicy` is `None`");
    }
}

fn search_domains(config: Field<'_>) {
    const MAX_BYTES: usize = 2048;
    let searches = config.get("searches");
    for search in searches.items() {
        if !is_search_domain(search.text()) {
            search.must(Cause::Format, "be a domain name in lower case");
        }
    }
    let bytes: usize = searches.items().map(|search| search.text().len() + 1).sum();
    if bytes > MAX_BYTES + 1 {
        searches.refuse(format!(
            "must hold at most {MAX_BYTES} characters, with spaces between"
        ));
    }
}

/// Its labels may also hold underscores, and start with one.
fn is_search_domain(text: &str) -> bool {
    let name = text.strip_suffix('.').unwrap_or(text);
    let is_label =
        |label: &str| is_subdomain(&label.strip_prefix('_').unwrap_or(label).replace('_', "-"));
    text == "." || (name.len() <= 253 && name.split('.').all(is_label))
}

fn hostname_override(spec: Field<'_>) {
    if spec.has("hostnameOverride") {
        for flag in ["hostNetwork", "setHostnameAsFQDN"].map(|key| spec.get(key)) {
            if flag.is_true() {
                flag.refuse("cannot be true with `hostnameOverride`");
            }
        }
    }
}

fn default_selector(spec: &mut Value) {
    let mut labels = &*spec;
    for key in ["template", "metadata", "labels"] {
        // If the way to them is a reference, so are they.
        match labels.get(key) {
            Some(inner) => labels = inner,
            None if labels.is_null() => break,
            None => return,
        }
    }
    fill(spec, "selector", labels.clone());
}

fn selector_matches(spec: Field<'_>) {
    for (key, wanted) in spec.get("selector").entries() {
        if spec.has("template")
            && !spec
                .at("template.metadata.labels")
                .get(key)
                .is(wanted.text())
        {
            wanted.refuse(meta::NO_MATCH);
        }
    }
}
