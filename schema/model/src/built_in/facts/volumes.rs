//! A pod's volumes, and the sources that they share with PersistentVolumes.

use super::fact::Fact::*;
use super::fact::{Fact, Table};
use crate::built_in::KubernetesVersion::*;
use crate::model::TextFormat::*;

const MODE: Fact = Range(0, 0o777);
const DEFAULT_MODE: Fact = All(&[MODE, DefaultInt(0o644)]);
const OWNER: Fact = Gate("AtomicWriteVolumeUserFields");
const LUN: Fact = All(&[Optional, Range(0, 255)]);

#[rustfmt::skip]
pub(super) const CORE: Table = &[
    ("Volume.image", &[Before(V1_35, &[Gate("ImageVolume")])]),
    ("Volume.name", &[Is(DnsLabel)]),

    ("ClusterTrustBundleProjection.path", &[Is(ProjectedPath)]),
    ("ClusterTrustBundleProjection.signerName", &[Is(SignerName)]),
    ("ClusterTrustBundleProjection.user", &[OWNER]),
    ("ConfigMapProjection.name", &[Required]),
    ("ConfigMapVolumeSource.defaultMode", &[DEFAULT_MODE]),
    ("ConfigMapVolumeSource.defaultUser", &[OWNER]),
    ("ConfigMapVolumeSource.name", &[Required]),
    ("DownwardAPIVolumeFile.mode", &[MODE]),
    ("DownwardAPIVolumeFile.path", &[Is(ProjectedPath)]),
    ("DownwardAPIVolumeFile.user", &[OWNER]),
    ("DownwardAPIVolumeSource.defaultMode", &[DEFAULT_MODE]),
    ("DownwardAPIVolumeSource.defaultUser", &[OWNER]),
    ("KeyToPath.mode", &[MODE]),
    ("KeyToPath.path", &[Is(ProjectedPath)]),
    ("KeyToPath.user", &[OWNER]),
    ("PodCertificateProjection.certificateChainPath", &[Is(ProjectedPath)]),
    ("PodCertificateProjection.credentialBundlePath", &[Is(ProjectedPath)]),
    ("PodCertificateProjection.keyPath", &[Is(ProjectedPath)]),
    ("PodCertificateProjection.keyType", &[OneOf(&["ECDSAP256", "ECDSAP384", "ECDSAP521", "ED25519", "RSA3072", "RSA4096"])]),
    ("PodCertificateProjection.maxExpirationSeconds", &[Range(3600, 91 * 24 * 3600)]),
    ("PodCertificateProjection.signerName", &[Is(SignerName)]),
    ("PodCertificateProjection.user", &[OWNER]),
    ("PodCertificateProjection.userAnnotations", &[Keys(AnnotationKey)]),
    ("ProjectedVolumeSource.defaultMode", &[DEFAULT_MODE]),
    ("ProjectedVolumeSource.defaultUser", &[OWNER]),
    ("SecretProjection.name", &[Required]),
    ("SecretVolumeSource.defaultMode", &[DEFAULT_MODE]),
    ("SecretVolumeSource.defaultUser", &[OWNER]),
    ("SecretVolumeSource.secretName", &[Required]),
    ("ServiceAccountTokenProjection.expirationSeconds", &[DefaultInt(3600), Range(600, 1 << 32)]),
    ("ServiceAccountTokenProjection.path", &[Is(ProjectedPath)]),
    ("ServiceAccountTokenProjection.user", &[OWNER]),
    ("VolumeProjection.clusterTrustBundle", &[Before(V1_37, &[Gate("ClusterTrustBundleProjection")])]),
    ("VolumeProjection.podCertificate", &[Before(V1_37, &[Gate("PodCertificateRequest")])]),

    ("AWSElasticBlockStoreVolumeSource.partition", &[Range(0, 255)]),
    ("AzureDiskVolumeSource.readOnly", &[DefaultBool(false)]),
    ("CSIPersistentVolumeSource.driver", &[Is(DriverName)]),
    ("CSIVolumeSource.driver", &[Is(DriverName)]),
    ("EmptyDirVolumeSource.mode", &[Gate("EmptyDirVolumeMode")]),
    ("EmptyDirVolumeSource.sizeLimit", &[Min(0)]),
    ("EphemeralVolumeSource.volumeClaimTemplate", &[Required]),
    ("GCEPersistentDiskVolumeSource.partition", &[Range(0, 255)]),
    ("GitRepoVolumeSource.directory", &[Is(RelativePath)]),
    ("GlusterfsPersistentVolumeSource.endpointsNamespace", &[Is(DnsLabel)]),
    ("HostPathVolumeSource.path", &[Is(DescendingPath)]),
    ("HostPathVolumeSource.type", &[DefaultText("")]),
    ("ISCSIPersistentVolumeSource.initiatorName", &[Is(IscsiName)]),
    ("ISCSIPersistentVolumeSource.iqn", &[Is(IscsiName)]),
    ("ISCSIPersistentVolumeSource.lun", &[LUN]),
    ("ISCSIVolumeSource.initiatorName", &[Is(IscsiName)]),
    ("ISCSIVolumeSource.iqn", &[Is(IscsiName)]),
    ("ISCSIVolumeSource.lun", &[LUN]),
    ("ImageVolumeSource.reference", &[Since(V1_37, &[Required])]),
    ("LocalVolumeSource.path", &[Is(DescendingPath)]),
    ("QuobyteVolumeSource.tenant", &[MaxLength(64)]),
    ("ScaleIOPersistentVolumeSource.secretRef", &[Optional]),
    ("ScaleIOPersistentVolumeSource.volumeName", &[Required]),
    ("ScaleIOVolumeSource.secretRef", &[Optional]),
    ("ScaleIOVolumeSource.volumeName", &[Required]),
    ("StorageOSPersistentVolumeSource.volumeName", &[Required, Is(DnsLabel)]),
    ("StorageOSPersistentVolumeSource.volumeNamespace", &[Is(DnsLabel)]),
    ("StorageOSVolumeSource.volumeName", &[Required, Is(DnsLabel)]),
    ("StorageOSVolumeSource.volumeNamespace", &[Is(DnsLabel)]),
];
