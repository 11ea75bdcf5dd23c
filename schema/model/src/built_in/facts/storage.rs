//! PersistentVolumes, their claims, and the `storage.k8s.io` group.

use super::fact::Fact::*;
use super::fact::{Fact, Table};
use crate::built_in::KubernetesVersion::*;
use crate::model::TextFormat::*;

const ATTRIBUTES_CLASS_GATE: Fact = Before(V1_34, &[Gate("VolumeAttributesClass")]);

#[rustfmt::skip]
pub(super) const CORE: Table = &[
    ("PersistentVolumeClaimSpec.accessModes", &[Required]),
    ("PersistentVolumeClaimSpec.volumeAttributesClassName", &[ATTRIBUTES_CLASS_GATE]),
    ("PersistentVolumeClaimSpec.volumeMode", &[DefaultText("Filesystem")]),
    ("PersistentVolumeSpec.accessModes", &[Required]),
    ("PersistentVolumeSpec.capacity", &[Required, Above(0)]),
    ("PersistentVolumeSpec.persistentVolumeReclaimPolicy", &[DefaultText("Retain")]),
    ("PersistentVolumeSpec.storageClassName", &[Is(DnsSubdomain)]),
    ("PersistentVolumeSpec.volumeAttributesClassName", &[Is(DnsSubdomain), ATTRIBUTES_CLASS_GATE]),
    ("PersistentVolumeSpec.volumeMode", &[DefaultText("Filesystem"), Immutable]),
    ("TopologySelectorLabelRequirement.key", &[Is(QualifiedName)]),
    ("TopologySelectorLabelRequirement.values", &[Unique]),
    ("TopologySelectorTerm.matchLabelExpressions", &[Required]),
    ("TypedObjectReference.namespace", &[Is(DnsLabel)]),
    ("VolumeNodeAffinity.required", &[Required]),
];

#[rustfmt::skip]
pub(super) const STORAGE: Table = &[
    ("CSIDriverSpec.attachRequired", &[DefaultBool(true), Immutable]),
    ("CSIDriverSpec.fsGroupPolicy", &[DefaultText("ReadWriteOnceWithFSType"), OneOf(&["File", "None", "ReadWriteOnceWithFSType"])]),
    ("CSIDriverSpec.nodeAllocatableUpdatePeriodSeconds", &[Min(10), Before(V1_35, &[Gate("MutableCSINodeAllocatableCount")])]),
    ("CSIDriverSpec.volumeLifecycleModes", &[OneOf(&["Ephemeral", "Persistent"]), Immutable]),
    ("StorageClass.parameters", &[MaxItems(512), Immutable]),
    ("StorageClass.provisioner", &[Is(AnnotationKey), Immutable]),
    ("StorageClass.reclaimPolicy", &[DefaultText("Delete"), OneOf(&["", "Delete", "Retain"]), Immutable]),
    ("StorageClass.volumeBindingMode", &[DefaultText("Immediate"), Immutable]),
    ("TokenRequest.audience", &[Optional]),
    ("TokenRequest.expirationSeconds", &[Range(600, 1 << 32)]),
    ("VolumeAttributesClass.driverName", &[Is(AnnotationKey), Immutable]),
    ("VolumeAttributesClass.parameters", &[Required, MaxItems(512), Immutable]),
];
