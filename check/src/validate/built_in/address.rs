//! IP addresses and networks, as the server reads them.

use std::net::IpAddr;

use crdsmith_schema_model::KubernetesVersion;
use ipnet::IpNet;

use super::field::Field;
use crate::validate::Cause;
use crate::validate::formats::{lenient_cidr, lenient_ip};

/// From this release the server refuses what programs read in different ways: leading zeros, IPv4
/// within IPv6, and a network's address with host bits.
const STRICT: KubernetesVersion = KubernetesVersion::V1_36;

pub(super) fn is_ip(text: &str, version: KubernetesVersion) -> bool {
    if version < STRICT {
        return lenient_ip(text).is_some();
    }
    text.parse().is_ok_and(|ip: IpAddr| ip == ip.to_canonical())
}

pub(super) fn is_cidr(text: &str, version: KubernetesVersion) -> bool {
    let Some(network) = lenient_cidr(text) else {
        return false;
    };
    let (address, bits) = text.split_once('/').unwrap_or_default();
    let is_plain = is_ip(address, version) && bits == network.prefix_len().to_string();
    version < STRICT || (is_plain && network == network.trunc())
}

pub(super) fn ip(field: Field<'_>) -> Option<IpAddr> {
    Some(lenient_ip(field.text())?.to_canonical())
}

pub(super) fn network(field: Field<'_>) -> Option<IpNet> {
    lenient_cidr(field.text())
}

pub(super) fn family(ip: IpAddr) -> &'static str {
    if ip.is_ipv4() { "IPv4" } else { "IPv6" }
}

/// Traffic from other nodes must be able to reach it.
pub(super) fn check_routable(field: Field<'_>) {
    let Some(ip) = ip(field) else { return };
    let is_link_local = match ip {
        IpAddr::V4(ip) => ip.is_link_local() || ip.octets().starts_with(&[224, 0, 0]),
        IpAddr::V6(ip) => ip.is_unicast_link_local() || ip.segments()[0] & 0xff0f == 0xff02,
    };
    if ip.is_unspecified() || ip.is_loopback() || is_link_local {
        let demand = "not be an unspecified, loopback or link-local address";
        field.must(Cause::Format, demand);
    }
}
