//! PersistentVolumes and their claims.

use crdsmith_schema_model::json::text;
use crdsmith_schema_model::{KubernetesVersion, TextFormat};
use serde_json::Value;

use super::volumes::{iscsi_name, one_source};
use crate::validate::Cause;
use crate::validate::built_in::edit::{copy, fill_from, remove, set};
use crate::validate::built_in::field::Field;
use crate::validate::built_in::rule::Rule::{Check, Keep, Prepare, Update};
use crate::validate::built_in::rule::Rules;

#[rustfmt::skip]
pub(super) const RULES: Rules = &[
    ("core.v1.PersistentVolume", &[Check(mount_options_annotation)]),
    ("core.v1.PersistentVolumeClaim", &[Keep(keep_binding), Prepare(align_data_sources), Update(claim_update)]),
    ("core.v1.PersistentVolumeClaimSpec", &[Check(access_modes), Check(claim_request), Check(class_names), Check(data_sources)]),
    ("core.v1.PersistentVolumeSpec", &[Check(access_modes), Check(capacity), Check(source), Update(volume_update)]),
];

/// The fields of a volume's spec that are not its source.
#[rustfmt::skip]
const SETTINGS: &[&str] = &[
    "accessModes", "capacity", "claimRef", "mountOptions", "nodeAffinity", "persistentVolumeReclaimPolicy",
    "storageClassName", "volumeAttributesClassName", "volumeMode",
];

/// The server overlooks a `flexVolume` beside one of these sources.
#[rustfmt::skip]
const BEFORE_FLEX: &[&str] = &[
    "awsElasticBlockStore", "cephfs", "cinder", "fc", "flocker", "gcePersistentDisk", "glusterfs", "hostPath", "iscsi",
    "nfs", "quobyte", "rbd",
];

const SIZE: &str = "spec.resources.requests.storage";
const CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";

fn access_modes(spec: Field<'_>) {
    let modes = spec.get("accessModes");
    if modes.holds("ReadWriteOncePod") && modes.items().any(|mode| !mode.is("ReadWriteOncePod")) {
        modes.refuse("cannot hold another mode beside `ReadWriteOncePod`");
    }
}

fn capacity(spec: Field<'_>) {
    for (name, amount) in spec.get("capacity").entries() {
        if name != "storage" {
            amount.refuse("is not a volume's capacity; only `storage` is");
        }
    }
}

fn source(spec: Field<'_>) {
    if spec.has("flexVolume") && BEFORE_FLEX.iter().any(|key| spec.has(key)) {
        one_source(spec, &[SETTINGS, &["flexVolume"]].concat());
    } else {
        one_source(spec, SETTINGS);
    }
    iscsi_name(spec, spec.root().at("metadata.name"));
    if spec.has("local") {
        spec.get("nodeAffinity").require("for a local volume");
    }
    if !spec.has("csi") {
        spec.get("volumeAttributesClassName")
            .forbid("except for a CSI volume");
    }
    let (path, policy) = (
        spec.at("hostPath.path").text(),
        spec.get("persistentVolumeReclaimPolicy"),
    );
    let is_root = path.starts_with('/') && path.split('/').all(|part| matches!(part, "" | "."));
    if is_root && policy.is("Recycle") {
        policy.refuse("cannot be `Recycle` for the host's root");
    }
}

/// The annotation is older than `mountOptions`, and than some sources.
fn mount_options_annotation(volume: Field<'_>) {
    #[rustfmt::skip]
    const WITHOUT: &[&str] = &[
        "csi", "fc", "flexVolume", "flocker", "hostPath", "local", "portworxVolume", "scaleIO", "storageos",
    ];
    let annotation = volume
        .at("metadata.annotations")
        .get("volume.beta.kubernetes.io/mount-options");
    if WITHOUT.iter().any(|source| volume.get("spec").has(source)) {
        annotation.forbid("for this source; use `spec.mountOptions`");
    }
}

fn volume_update(spec: Field<'_>, old: Field<'_>) {
    let (mut comparable, stored) = (spec.value().clone(), old.value());
    copy(&mut comparable, stored, SETTINGS);
    if !old.at("csi.controllerExpandSecretRef").is_set()
        && let Some(csi) = comparable.get_mut("csi")
    {
        remove(csi, "controllerExpandSecretRef");
    }
    spec.keep_as(&comparable, stored, "");
    if old.has("nodeAffinity") {
        spec.get("nodeAffinity").keep(old.get("nodeAffinity"));
    }
    if old.has("volumeAttributesClassName") {
        spec.get("volumeAttributesClassName")
            .require("once it was set");
    }
}

fn claim_request(spec: Field<'_>) {
    let storage = spec.at("resources.requests.storage");
    storage.require("for the claim's `storage`");
    if storage.quantity().is_some_and(|amount| amount.sign() <= 0) {
        storage.must(Cause::Bounds, "be greater than 0");
    }
}

/// An empty name asks for no class.
fn class_names(spec: Field<'_>) {
    for name in ["storageClassName", "volumeAttributesClassName"].map(|key| spec.get(key)) {
        if name.is_known() && !name.is("") {
            name.check_format(TextFormat::DnsSubdomain);
        }
    }
}

fn data_sources(spec: Field<'_>) {
    let [source, reference] = ["dataSource", "dataSourceRef"].map(|key| spec.get(key));
    for one in [source, reference] {
        let group = one.get("apiGroup");
        if !group.text().is_empty() {
            group.check_format(TextFormat::DnsSubdomain);
        } else if one.has("kind") && !one.get("kind").is("PersistentVolumeClaim") {
            group.require("unless `kind` is `PersistentVolumeClaim`");
        }
    }
    if reference.has("namespace") {
        source.forbid("when `dataSourceRef` has a namespace");
    } else if source.is_set() && reference.is_set() {
        let differs = |key| source.get(key).value() != reference.get(key).value();
        if ["apiGroup", "kind", "name"].into_iter().any(differs) {
            source.refuse("must be the same as `dataSourceRef`");
        }
    }
}

/// A claim's two fields for a source stand for each other, and the server drops what neither takes.
fn align_data_sources(claim: &mut Value, old: Option<&Value>) {
    let Some(spec) = claim.get_mut("spec") else {
        return;
    };
    let had = |key| old.is_some_and(|old| old["spec"].get(key).is_some());
    // A source in another namespace needs a feature gate.
    if spec["dataSourceRef"].get("namespace").is_some() && !had("dataSourceRef") {
        remove(spec, "dataSourceRef");
    }
    let source = &spec["dataSource"];
    let is_supported = matches!(
        (text(&source["apiGroup"]), text(&source["kind"])),
        ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot")
    );
    match (
        spec.get("dataSource").cloned(),
        spec.get("dataSourceRef").cloned(),
    ) {
        (Some(source), None) if is_supported || had("dataSource") => {
            set(spec, "dataSourceRef", source)
        }
        (Some(_), None) => drop(remove(spec, "dataSource")),
        (None, Some(reference)) => set(spec, "dataSource", reference),
        _ => {}
    }
}

fn keep_binding(claim: &mut Value, stored: &Value) {
    if let Some(spec) = claim.get_mut("spec") {
        fill_from(spec, &stored["spec"], &["storageClassName", "volumeName"]);
    }
}

fn claim_update(claim: Field<'_>, old: Field<'_>) {
    let (spec, stored) = (claim.get("spec"), old.get("spec").value());
    let mut comparable = spec.value().clone();
    for key in ["storageClassName", "volumeName"] {
        if stored.get(key).is_none() {
            remove(&mut comparable, key);
        }
    }
    // A manifest has no phase, and its claim is most likely bound.
    if matches!(old.at("status.phase").text(), "Bound" | "") {
        copy(&mut comparable, stored, &["volumeAttributesClassName"]);
        check_size_stays_above_capacity(claim, old);
    } else {
        claim
            .at(SIZE)
            .keep_except(old.at(SIZE), " until the claim is bound");
    }
    if let Some(requests) = comparable.pointer_mut("/resources/requests") {
        copy(requests, &stored["resources"]["requests"], &["storage"]);
    }
    spec.keep_as(&comparable, stored, "");
    check_class_annotation(claim, old);
    let attributes = spec.get("volumeAttributesClassName");
    if claim.since(KubernetesVersion::V1_34)
        && old.at("status.currentVolumeAttributesClassName").is_set()
    {
        attributes.require("once a class has been applied");
    }
}

fn check_size_stays_above_capacity(claim: Field<'_>, old: Field<'_>) {
    let [size, stored] = [claim, old].map(|claim| claim.at(SIZE).quantity());
    let capacity = old.at("status.capacity.storage").quantity();
    if size.is_some() && size < stored && (size <= capacity || !old.has("status")) {
        claim.at(SIZE).must(
            Cause::Immutable,
            "not fall to the volume's capacity or below",
        );
    }
}

/// The annotation may give way to `storageClassName`, if that says the same.
fn check_class_annotation(claim: Field<'_>, old: Field<'_>) {
    let annotation = claim.at("metadata.annotations").get(CLASS_ANNOTATION);
    let stored = old.at("metadata.annotations").get(CLASS_ANNOTATION);
    let class = claim.at("spec.storageClassName");
    let gains_class =
        stored.is_set() && class.is_set() && !old.at("spec.storageClassName").is_set();
    if gains_class && !class.is(stored.text()) {
        class.must(
            Cause::Immutable,
            "be the class that the stored annotation names",
        );
    }
    if annotation.text() != stored.text() && (annotation.is_set() || !gains_class) {
        annotation.keep(stored);
    }
}
