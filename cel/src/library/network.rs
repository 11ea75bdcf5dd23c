//! IP addresses and CIDR ranges.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::Param::{self, Bool, Int, Named, Str};
use super::{Arguments, Function, Signature, Special, global, method, one_pass, two_passes};
use crate::budget::traversal;
use crate::error::Result;
use crate::value::Value;

const IP: Param = Named(Special::IP);
const CIDR: Param = Named(Special::CIDR);
const TEXT_TEST: &[Signature] = &[(&[Str], Bool)];
const IP_TEST: &[Signature] = &[(&[IP], Bool)];

pub(super) const FUNCTIONS: &[Function] = &[
    global("isIP", TEXT_TEST, |args| {
        Ok(Value::Bool(parse_ip(args.str(0)?).is_some()))
    })
    .costing(one_pass),
    global("ip", &[(&[Str], IP)], |args| {
        Ok(Special::Ip(ip(args, 0)?).into())
    })
    .costing(one_pass),
    global("ip.isCanonical", TEXT_TEST, |args| {
        Ok(Value::Bool(ip(args, 0)?.to_string() == args.str(0)?))
    })
    .costing(two_passes),
    global("string", &[(&[IP], Str)], |args| {
        Ok(Value::string(ip(args, 0)?.to_string()))
    }),
    method("family", &[(&[IP], Int)], |args| {
        Ok(Value::Int(if ip(args, 0)?.is_ipv4() { 4 } else { 6 }))
    }),
    method("isUnspecified", IP_TEST, |args| {
        Ok(Value::Bool(ip(args, 0)?.is_unspecified()))
    }),
    method("isLoopback", IP_TEST, |args| {
        Ok(Value::Bool(ip(args, 0)?.is_loopback()))
    }),
    method("isLinkLocalUnicast", IP_TEST, |args| {
        Ok(Value::Bool(is_link_local(ip(args, 0)?)))
    }),
    method("isLinkLocalMulticast", IP_TEST, |args| {
        Ok(Value::Bool(match ip(args, 0)? {
            IpAddr::V4(address) => address.octets().starts_with(&[224, 0, 0]),
            IpAddr::V6(address) => address.segments()[0] & 0xff0f == 0xff02,
        }))
    }),
    method("isGlobalUnicast", IP_TEST, |args| {
        let address = ip(args, 0)?;
        let reserved = address.is_unspecified() || address.is_loopback() || address.is_multicast();
        Ok(Value::Bool(
            !reserved && !is_link_local(address) && address != Ipv4Addr::BROADCAST,
        ))
    }),
    global("isCIDR", TEXT_TEST, |args| {
        Ok(Value::Bool(Cidr::parse(args.str(0)?).is_some()))
    })
    .costing(one_pass),
    global("cidr", &[(&[Str], CIDR)], |args| {
        Ok(Special::Cidr(cidr(args, 0)?).into())
    })
    .costing(one_pass),
    global("string", &[(&[CIDR], Str)], |args| {
        cidr(args, 0).map(|Cidr { address, prefix }| Value::string(format!("{address}/{prefix}")))
    }),
    method("ip", &[(&[CIDR], IP)], |args| {
        Ok(Special::Ip(cidr(args, 0)?.address).into())
    }),
    method("prefixLength", &[(&[CIDR], Int)], |args| {
        Ok(Value::Int(cidr(args, 0)?.prefix.into()))
    }),
    method("masked", &[(&[CIDR], CIDR)], |args| {
        Ok(Special::Cidr(cidr(args, 0)?.masked()).into())
    }),
    method(
        "containsIP",
        &[(&[CIDR, IP], Bool), (&[CIDR, Str], Bool)],
        |args| Ok(Value::Bool(cidr(args, 0)?.contains(ip(args, 1)?))),
    )
    .costing(|values, _| containment_cost(values, |bytes| traversal(2 * bytes))),
    method(
        "containsCIDR",
        &[(&[CIDR, CIDR], Bool), (&[CIDR, Str], Bool)],
        |args| {
            let (outer, inner) = (cidr(args, 0)?, cidr(args, 1)?);
            Ok(Value::Bool(
                outer.prefix <= inner.prefix && outer.contains(inner.address),
            ))
        },
    )
    .costing(|values, _| {
        containment_cost(values, |bytes| traversal(2 * bytes) + traversal(bytes) + 1)
    }),
];

/// The address may have bits set beyond the prefix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cidr {
    address: IpAddr,
    prefix: u8,
}

impl Cidr {
    fn parse(text: &str) -> Option<Self> {
        let (address, written) = text.split_once('/')?;
        let (address, prefix) = (parse_ip(address)?, written.parse::<u8>().ok()?);
        (prefix.to_string() == written && prefix <= if address.is_ipv4() { 32 } else { 128 })
            .then_some(Self { address, prefix })
    }

    fn masked(self) -> Self {
        let host_bits = u128::MAX.checked_shr(self.prefix.into()).unwrap_or(0);
        let address = match self.address {
            IpAddr::V4(address) => {
                Ipv4Addr::from_bits(address.to_bits() & !(host_bits >> 96) as u32).into()
            }
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() & !host_bits).into(),
        };
        Self { address, ..self }
    }

    fn contains(self, address: IpAddr) -> bool {
        Self { address, ..self }.masked() == self.masked()
    }
}

/// Kubernetes refuses zones, leading zeros, and IPv4 addresses mapped into IPv6.
fn parse_ip(text: &str) -> Option<IpAddr> {
    text.parse::<IpAddr>()
        .ok()
        .filter(|address| address.to_canonical() == *address)
}

fn is_link_local(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

fn ip(args: &Arguments<'_, '_>, at: usize) -> Result<IpAddr> {
    match args.special(at) {
        Some(Special::Ip(address)) => Ok(*address),
        _ => parse_ip(args.str(at)?).ok_or_else(|| args.failure("the string is not an IP address")),
    }
}

fn cidr(args: &Arguments<'_, '_>, at: usize) -> Result<Cidr> {
    match args.special(at) {
        Some(Special::Cidr(range)) => Ok(*range),
        _ => {
            Cidr::parse(args.str(at)?).ok_or_else(|| args.failure("the string is not a CIDR range"))
        }
    }
}

fn containment_cost(values: &[Value<'_>], by_prefix_bytes: fn(usize) -> u64) -> u64 {
    let [Value::Special(range), other] = values else {
        return 1;
    };
    let Special::Cidr(range) = &**range else {
        return 1;
    };
    let parsing = if let Value::String(_) = other {
        traversal(other.size())
    } else {
        0
    };
    by_prefix_bytes(range.prefix.div_ceil(8).into()) + parsing
}
