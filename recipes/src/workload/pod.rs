//! A workload's Deployment, and the objects that its Pods mount.

use crdsmith_kubernetes::apps::v1::{deployment, deployment_strategy, refs};
use crdsmith_kubernetes::core::v1::refs::{EnvVar, VolumeMount};
use crdsmith_kubernetes::core::v1::{
    config_map, config_map_volume_source, container, container_port, env_var, env_var_source,
    factories, label_selector, object_meta, persistent_volume_claim,
    persistent_volume_claim_volume_source, pod_spec, pod_template_spec, secret,
    secret_key_selector, secret_volume_source, volume, volume_mount, volume_resource_requirements,
};
use crdsmith_runtime::prelude::*;
use crdsmith_runtime::{Expr, Input, Node, Template, cel};

use super::{Content, Volume, Workload};

/// Copies `$1` into the volume at `$2`, once. The marker comes last, so a copy that was cut short is noticed.
const SEED: &str = r#"set -eu
[ -e "$2/.seeded" ] && exit 0
for entry in "$2"/* "$2"/.[!.]* "$2"/..?*; do
  if [ -e "$entry" ] && [ "$entry" != "$2/lost+found" ]; then echo "the volume is not empty" >&2; exit 1; fi
done
cp -a "$1/." "$2/"
touch "$2/.seeded"
"#;

/// What is collected for the Pod while the objects that it mounts are added.
#[derive(Default)]
struct Pod {
    env: Vec<Template<EnvVar>>,
    volumes: Vec<factories::Volume>,
    mounts: Vec<Template<VolumeMount>>,
    init: Vec<factories::Container>,
    /// They change with the configuration, and so restart the Pods.
    annotations: Vec<(&'static str, Expr<String>)>,
}

fn unless_empty<T>(items: Vec<T>) -> Option<Vec<T>> {
    Some(items).filter(|items| !items.is_empty())
}

/// `item`, which is left out when `value` is unset.
fn along_with<T>(value: &Template<String>, item: impl Input<T>) -> Template<T> {
    value.to_optional().map(|_| item)
}

impl Workload {
    pub(super) fn add_deployment(&self, graph: &mut Graph) -> Node<refs::Deployment> {
        let mut pod = Pod::default();
        self.add_config(graph, &mut pod);
        self.add_environment_and_secret(graph, &mut pod);
        self.volumes
            .iter()
            .enumerate()
            .for_each(|(index, volume)| self.add_claim(index, volume, graph, &mut pod));

        let ports = self.ports.iter().map(|port| {
            container_port(&port.number)
                .name(&port.name)
                .protocol(port.protocol)
                .host_port(&port.published)
        });
        let main = self.container.clone().ports(unless_empty(ports.collect()));
        let spec = pod_spec([main
            .env(unless_empty(pod.env))
            .volume_mounts(unless_empty(pod.mounts))])
        .init_containers(unless_empty(pod.init))
        .volumes(unless_empty(pod.volumes));
        let metadata = object_meta()
            .labels(self.labels())
            .annotations(unless_empty(pod.annotations));
        let template = pod_template_spec().metadata(metadata).spec(spec);
        let object = deployment(
            &self.name,
            label_selector().match_labels(self.labels()),
            template,
        )
        .with_labels(self.labels())
        .replicas(&self.replicas)
        .strategy((!self.volumes.is_empty()).then(|| deployment_strategy().type_("Recreate")));
        let node = self.named(graph.add(object), "Deployment");
        self.after
            .iter()
            .fold(node, |node, other| node.after(other))
    }

    /// Each file's key, path and content.
    fn keyed_files(&self) -> impl Iterator<Item = (String, &String, &Content)> {
        self.files
            .iter()
            .enumerate()
            .map(|(index, (path, content))| (format!("file-{index}"), path, content))
    }

    fn add_config(&self, graph: &mut Graph, pod: &mut Pod) {
        let mut data = Vec::new();
        for (key, path, content) in self.keyed_files() {
            if let Content::Plain(text) = content {
                pod.mounts.push(along_with(
                    text,
                    volume_mount("config", path).sub_path(&key).read_only(true),
                ));
                data.push((key, text));
            }
        }
        let Some(data) = unless_empty(data) else {
            return;
        };
        let object = config_map(text!("{}-config", &self.name))
            .with_labels(self.labels())
            .data(data);
        let config = self.named(graph.add(object), "Config");
        pod.volumes
            .push(volume("config").config_map(config_map_volume_source().name(config.name())));
        let data = config.data().unwrap_or(map! {});
        let checksum = cel::<String>(
            "base64.encode(hash.sha256(json.marshal(data)))",
            [("data", data.untyped())],
        );
        pod.annotations
            .push(("crdsmith.dev/config-checksum", checksum));
    }

    fn add_environment_and_secret(&self, graph: &mut Graph, pod: &mut Pod) {
        let (name, mut data) = (text!("{}-secrets", &self.name), Vec::new());
        for (variable, content) in &self.env {
            let from =
                |selector| env_var(variable).value_from(env_var_source().secret_key_ref(selector));
            pod.env.push(match content {
                Content::Plain(value) => value
                    .to_optional()
                    .map(|value| env_var(variable).value(value)),
                Content::SecretKey { secret, key } => {
                    along_with(secret, from(secret_key_selector(key).name(secret)))
                }
                Content::Secret(value) => {
                    data.push((format!("env-{variable}"), value));
                    along_with(
                        value,
                        from(secret_key_selector(format!("env-{variable}")).name(&name)),
                    )
                }
            });
        }
        let variables = data.len();
        for (key, path, content) in self.keyed_files() {
            if let Content::Secret(text) = content {
                pod.mounts.push(along_with(
                    text,
                    volume_mount("secrets", path).sub_path(&key).read_only(true),
                ));
                data.push((key, text));
            }
        }
        if data.len() > variables {
            pod.volumes
                .push(volume("secrets").secret(secret_volume_source().secret_name(&name)));
        }
        if !data.is_empty() {
            let object = self.named(
                graph.add(secret(name).with_labels(self.labels()).string_data(data)),
                "Secrets",
            );
            // Not a checksum, from which anybody who may read Pods could guess a weak password.
            let version = object
                .untyped()
                .get("metadata")
                .get("resourceVersion")
                .cast::<String>();
            pod.annotations
                .push(("crdsmith.dev/secrets-version", version));
        }
    }

    fn add_claim(&self, index: usize, wanted: &Volume, graph: &mut Graph, pod: &mut Pod) {
        let claim = persistent_volume_claim(text!("{}-{}", &self.name, &wanted.name))
            .with_labels(self.labels())
            .access_modes(["ReadWriteOnce"])
            .storage_class_name(&wanted.storage_class)
            .resources(
                volume_resource_requirements().requests([("storage", wanted.size.to_ref())]),
            );
        // It may bind only once a Pod uses it, and the Deployment is not ready before it has.
        let claim = self
            .named(graph.add(claim), &format!("Volume{index}"))
            .no_wait()
            .persistent(wanted.is_retained);
        let name = format!("volume-{}", wanted.name);
        pod.volumes.push(
            volume(&name)
                .persistent_volume_claim(persistent_volume_claim_volume_source(claim.name())),
        );
        pod.mounts
            .push(Template::new(volume_mount(&name, &wanted.mount_path)));
        if wanted.is_seeded {
            let command = [
                "sh",
                "-c",
                SEED,
                "seed",
                &wanted.mount_path,
                "/crdsmith-seed",
            ];
            let seed = container(format!("seed-{}", wanted.name))
                .image(&self.image)
                .command(command);
            pod.init
                .push(seed.volume_mounts([volume_mount(&name, "/crdsmith-seed")]));
        }
    }
}
