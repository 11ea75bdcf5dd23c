//! Services and their endpoints, and the `networking.k8s.io` group.

use super::fact::Fact::*;
use super::fact::{Fact, LABELS, PORT, Table};
use crate::built_in::KubernetesVersion::*;
use crate::model::TextFormat::*;

/// From 1.36 the name of a Service may start with a digit.
const SERVICE_NAME: Fact = All(&[Is(Dns1035Label), Since(V1_36, &[Is(DnsLabel)])]);

#[rustfmt::skip]
pub(super) const CORE: Table = &[
    ("ClientIPConfig.timeoutSeconds", &[DefaultInt(10800), Range(1, 86400)]),
    ("EndpointAddress.hostname", &[Is(DnsLabel)]),
    ("EndpointAddress.ip", &[Is(Ip)]),
    ("EndpointAddress.nodeName", &[Is(DnsSubdomain)]),
    ("EndpointPort.appProtocol", &[Is(QualifiedName)]),
    ("EndpointPort.name", &[Is(DnsLabel)]),
    ("EndpointPort.port", &[PORT]),
    ("EndpointPort.protocol", &[DefaultText("TCP")]),
    ("ServicePort.appProtocol", &[Is(QualifiedName)]),
    ("ServicePort.name", &[Is(DnsLabel)]),
    // Each cluster sets a narrower range of its own.
    ("ServicePort.nodePort", &[PORT]),
    ("ServicePort.port", &[PORT]),
    ("ServicePort.targetPort", &[Is(Port)]),
    ("ServiceSpec.clusterIPs", &[MaxItems(2)]),
    ("ServiceSpec.externalIPs", &[Is(Ip)]),
    ("ServiceSpec.healthCheckNodePort", &[PORT]),
    ("ServiceSpec.ipFamilies", &[OneOf(&["IPv4", "IPv6"])]),
    ("ServiceSpec.loadBalancerClass", &[Is(QualifiedName)]),
    ("ServiceSpec.ports", &[Unique]),
    ("ServiceSpec.selector", &[LABELS]),
    ("ServiceSpec.sessionAffinity", &[DefaultText("None")]),
    ("ServiceSpec.trafficDistribution", &[OneOf(&["PreferClose"]), Since(V1_34, &[OneOf(&["PreferClose", "PreferSameNode", "PreferSameZone"])])]),
    ("ServiceSpec.type", &[DefaultText("ClusterIP")]),
];

#[rustfmt::skip]
pub(super) const DISCOVERY: Table = &[
    ("Endpoint.addresses", &[MaxItems(100)]),
    ("Endpoint.hostname", &[Is(DnsLabel)]),
    ("Endpoint.nodeName", &[Is(DnsSubdomain)]),
    ("EndpointHints.forNodes", &[MaxItems(8), Unique, Before(V1_34, &[Gate("PreferSameTrafficDistribution")])]),
    ("EndpointHints.forZones", &[MaxItems(8), Unique]),
    ("EndpointPort.appProtocol", &[Is(QualifiedName)]),
    ("EndpointPort.name", &[DefaultText("")]),
    ("EndpointPort.protocol", &[DefaultText("TCP")]),
    ("EndpointSlice.addressType", &[Immutable]),
    ("EndpointSlice.endpoints", &[MaxItems(1000)]),
    ("EndpointSlice.ports", &[MaxItems(20_000)]),
    ("ForNode.name", &[Is(DnsSubdomain)]),
    ("ForZone.name", &[Optional, Is(LabelValue)]),
];

#[rustfmt::skip]
pub(super) const NETWORKING: Table = &[
    ("IPBlock.cidr", &[Is(Cidr)]),
    ("IPBlock.except", &[Is(Cidr)]),
    ("IngressClassParametersReference.apiGroup", &[Is(DnsSubdomain)]),
    ("IngressClassParametersReference.kind", &[Is(PathSegment)]),
    ("IngressClassParametersReference.name", &[Is(PathSegment)]),
    ("IngressClassParametersReference.namespace", &[Is(DnsLabel)]),
    ("IngressClassParametersReference.scope", &[DefaultText("Cluster"), OneOf(&["Cluster", "Namespace"])]),
    ("IngressClassSpec.controller", &[Required, Is(DomainPrefixedPath), MaxLength(250), Immutable]),
    ("IngressRule.host", &[Is(WildcardHost)]),
    ("IngressServiceBackend.name", &[SERVICE_NAME]),
    ("IngressSpec.ingressClassName", &[Is(DnsSubdomain)]),
    ("IngressTLS.hosts", &[Is(WildcardHost)]),
    ("IngressTLS.secretName", &[Is(DnsSubdomain)]),
    ("NetworkPolicyPort.endPort", &[PORT]),
    ("NetworkPolicyPort.port", &[Is(Port)]),
    ("NetworkPolicyPort.protocol", &[DefaultText("TCP")]),
    ("NetworkPolicySpec.policyTypes", &[MaxItems(2)]),
    ("ServiceBackendPort.name", &[Is(PortName)]),
    ("ServiceBackendPort.number", &[PORT]),
    ("ServiceCIDRSpec.cidrs", &[Required, MaxItems(2), Is(Cidr)]),
];
