//! IP addresses and CIDR ranges, as Kubernetes reads them.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// The address may have bits set beyond the prefix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cidr {
    pub(crate) address: IpAddr,
    pub(crate) prefix: u8,
}

impl Cidr {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (address, written) = text.split_once('/')?;
        let (address, prefix) = (parse_ip(address)?, written.parse::<u8>().ok()?);
        let bits = if address.is_ipv4() { 32 } else { 128 };
        (prefix.to_string() == written && prefix <= bits).then_some(Self { address, prefix })
    }

    pub(crate) fn masked(self) -> Self {
        let host_bits = u128::MAX.checked_shr(self.prefix.into()).unwrap_or(0);
        let address = match self.address {
            IpAddr::V4(v4) => Ipv4Addr::from_bits(v4.to_bits() & !(host_bits >> 96) as u32).into(),
            IpAddr::V6(v6) => Ipv6Addr::from_bits(v6.to_bits() & !host_bits).into(),
        };
        Self { address, ..self }
    }

    pub(crate) fn contains(self, address: IpAddr) -> bool {
        Self { address, ..self }.masked() == self.masked()
    }
}

/// Kubernetes refuses zones, leading zeros, and IPv4 addresses mapped into IPv6.
pub(crate) fn parse_ip(text: &str) -> Option<IpAddr> {
    let address: IpAddr = text.parse().ok()?;
    (address.to_canonical() == address).then_some(address)
}
