//! What the generator knows of k8s-openapi's types, on which it must not depend.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use crdsmith_schema::{Definitions, Schema};

/// One type a line: its name, then each field as `name`, with `!` if it is required and `=Type` if it holds a struct.
const TABLE: &str = include_str!("core_types.txt");

/// The types that CRDs embed, all in every version of k8s-openapi. Of equally good matches the first gives the name.
const EMBEDDED: &str = "Condition LabelSelector LabelSelectorRequirement ObjectMeta OwnerReference Affinity \
    NodeAffinity NodeSelector NodeSelectorTerm NodeSelectorRequirement PodAffinityTerm WeightedPodAffinityTerm \
    PodAffinity PodAntiAffinity Container EphemeralContainer ContainerPort EnvVar EnvVarSource EnvFromSource HostAlias \
    Lifecycle LifecycleHandler LocalObjectReference ObjectReference TypedLocalObjectReference SecretKeySelector \
    ConfigMapKeySelector SecretReference PersistentVolumeClaim PersistentVolumeClaimSpec PodDNSConfig \
    PodSecurityContext PodSpec PodTemplateSpec Probe ResourceRequirements VolumeResourceRequirements SecurityContext \
    ServicePort ServiceSpec Toleration TopologySpreadConstraint Volume VolumeMount";

/// These have their fields in common with many unrelated objects, or with each other.
const AMBIGUOUS: &str = "ObjectMeta PodAffinity PodAntiAffinity SecretKeySelector ConfigMapKeySelector SecretReference \
    PersistentVolumeClaim PodTemplateSpec";

pub(crate) struct CoreType {
    pub(crate) name: &'static str,
    module: &'static str,
    fields: BTreeMap<&'static str, CoreField>,
}

struct CoreField {
    required: bool,
    holds: Option<&'static str>,
}

static TYPES: LazyLock<HashMap<&str, CoreType>> = LazyLock::new(|| {
    let field = |word: &'static str| {
        let (name, holds) = word
            .split_once('=')
            .map_or((word, None), |(name, holds)| (name, Some(holds)));
        (
            name.trim_end_matches('!'),
            CoreField {
                required: name.ends_with('!'),
                holds,
            },
        )
    };
    let line = |line: &'static str| {
        let mut words = line.split_whitespace();
        let (module, name) = words.next()?.split_once('.')?;
        Some((
            name,
            CoreType {
                name,
                module,
                fields: words.map(field).collect(),
            },
        ))
    };
    TABLE.lines().filter_map(line).collect()
});

static CANDIDATES: LazyLock<Vec<&CoreType>> =
    LazyLock::new(|| EMBEDDED.split_whitespace().filter_map(by_name).collect());

pub(crate) fn by_name(name: &str) -> Option<&'static CoreType> {
    TYPES.get(name)
}

impl CoreType {
    /// Its path below k8s-openapi's root.
    pub(crate) fn path(&self) -> String {
        let module = if self.module == "meta" {
            "apimachinery::pkg::apis::meta::v1"
        } else {
            "api::core::v1"
        };
        format!("{module}::{}", self.name)
    }

    /// The share of all their fields that both have, in percent.
    fn likeness(&self, fields: &[&str]) -> usize {
        let shared = fields
            .iter()
            .filter(|name| self.fields.contains_key(*name))
            .count();
        let has_required = || {
            self.fields
                .iter()
                .all(|(name, field)| !field.required || fields.contains(name))
        };
        // An embedded object's metadata is cut down to a few fields.
        let is_metadata =
            self.name == "ObjectMeta" && shared == fields.len() && fields.contains(&"labels");
        match shared {
            0 => 0,
            _ if is_metadata => 60,
            _ if has_required() => 100 * shared / (fields.len() + self.fields.len() - shared),
            _ => 0,
        }
    }
}

/// The core types that an object with these fields looks like, best first. A CRD embeds the type as of its author's
/// Kubernetes version, so the fields need not be quite the same.
pub(crate) fn lookalikes(fields: &[&str]) -> Vec<&'static CoreType> {
    let mut found: Vec<_> = CANDIDATES
        .iter()
        .map(|core| (core.likeness(fields), *core))
        .filter(|(likeness, _)| *likeness >= 60)
        .collect();
    found.sort_by_key(|(likeness, _)| std::cmp::Reverse(*likeness));
    found.into_iter().map(|(_, core)| core).collect()
}

/// The name of the core type that an object with these fields surely is.
pub(crate) fn name_for(fields: &[&str]) -> Option<&'static str> {
    let best = *lookalikes(fields).first()?;
    let is_sure = fields.len() > 1
        && best.likeness(fields) >= 80
        && !AMBIGUOUS.split_whitespace().any(|name| name == best.name);
    // A volume's has just the fields that a container's had until it gained `claims`.
    is_sure.then_some(
        best.name
            .strip_prefix("VolumeResource")
            .map_or(best.name, |_| "ResourceRequirements"),
    )
}

/// What putting a type of k8s-openapi in the place of `schema` would cost, each as the end of a sentence.
pub(crate) fn losses(rust_path: &str, schema: &Schema, definitions: &Definitions) -> Vec<String> {
    // The type may stand inside others, as in `Vec<..>`.
    let mut paths = rust_path
        .split(['<', '>', ','])
        .filter(|path| path.contains("k8s_openapi::"));
    let Some(name) = paths.next().and_then(|path| path.rsplit("::").next()) else {
        return Vec::new();
    };
    let Some(core) = by_name(name.trim()) else {
        let has_fields = !innermost(schema, definitions).properties.is_empty();
        return has_fields
            .then(|| "drops each field that it lacks, and crdsmith cannot tell which".to_owned())
            .into_iter()
            .collect();
    };
    let (mut dropped, mut demanded) = (Vec::new(), Vec::new());
    compare(core, schema, definitions, "", &mut dropped, &mut demanded);
    let sentences = [
        ("drops these fields", dropped),
        (
            "requires these optional fields, and makes up or refuses them",
            demanded,
        ),
    ];
    let found = sentences.into_iter().filter(|(_, paths)| !paths.is_empty());
    found
        .map(|(what, paths)| format!("{what}: {}", paths.join(", ")))
        .collect()
}

fn innermost<'a>(schema: &'a Schema, definitions: &'a Definitions) -> &'a Schema {
    let schema = definitions.resolve(schema);
    definitions.resolve(
        schema
            .items
            .as_deref()
            .or(schema.map_values())
            .unwrap_or(schema),
    )
}

fn compare(
    core: &CoreType,
    schema: &Schema,
    definitions: &Definitions,
    prefix: &str,
    dropped: &mut Vec<String>,
    demanded: &mut Vec<String>,
) {
    let schema = innermost(schema, definitions);
    dropped.extend(
        schema
            .preserve_unknown_fields
            .then(|| format!("{prefix}* (undeclared ones)")),
    );
    for (name, inner) in &schema.properties {
        let path = format!("{prefix}{name}");
        let Some(field) = core.fields.get(name.as_str()) else {
            dropped.push(path);
            continue;
        };
        if let Some(holds) = field.holds.and_then(by_name) {
            compare(
                holds,
                inner,
                definitions,
                &format!("{path}."),
                dropped,
                demanded,
            );
        }
        if field.required && !schema.requires(name) {
            demanded.push(path);
        }
    }
}
