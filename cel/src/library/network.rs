//! The functions on IP addresses and CIDR ranges.

use std::net::{IpAddr, Ipv4Addr};

use ipnet::IpNet;

use super::Param::{self, Bool, Int, Named, Str};
use super::{Arguments, Function, Signature, global, method, one_pass, two_passes};
use crate::budget::traversal;
use crate::error::Result;
use crate::value::{Special, Value};

const IP: Param = Named(Special::IP);
const CIDR: Param = Named(Special::CIDR);
const TEXT_TEST: &[Signature] = &[(&[Str], Bool)];
const IP_TEST: &[Signature] = &[(&[IP], Bool)];
const HOLDS_IP: &[Signature] = &[(&[CIDR, IP], Bool), (&[CIDR, Str], Bool)];
const HOLDS_CIDR: &[Signature] = &[(&[CIDR, CIDR], Bool), (&[CIDR, Str], Bool)];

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
        let is_local = address.is_unspecified() || address.is_loopback() || is_link_local(address);
        let is_group = address.is_multicast() || address == Ipv4Addr::BROADCAST;
        Ok(Value::Bool(!is_local && !is_group))
    }),
    global("isCIDR", TEXT_TEST, |args| {
        Ok(Value::Bool(parse_cidr(args.str(0)?).is_some()))
    })
    .costing(one_pass),
    global("cidr", &[(&[Str], CIDR)], |args| {
        Ok(Special::Cidr(cidr(args, 0)?).into())
    })
    .costing(one_pass),
    global("string", &[(&[CIDR], Str)], |args| {
        Ok(Value::string(cidr(args, 0)?.to_string()))
    }),
    method("ip", &[(&[CIDR], IP)], |args| {
        Ok(Special::Ip(cidr(args, 0)?.addr()).into())
    }),
    method("prefixLength", &[(&[CIDR], Int)], |args| {
        Ok(Value::Int(cidr(args, 0)?.prefix_len().into()))
    }),
    method("masked", &[(&[CIDR], CIDR)], |args| {
        Ok(Special::Cidr(cidr(args, 0)?.trunc()).into())
    }),
    method("containsIP", HOLDS_IP, |args| {
        Ok(Value::Bool(cidr(args, 0)?.contains(&ip(args, 1)?)))
    })
    .costing(|values, _| containment_cost(values, |bytes| traversal(2 * bytes))),
    method("containsCIDR", HOLDS_CIDR, |args| {
        Ok(Value::Bool(cidr(args, 0)?.contains(&cidr(args, 1)?)))
    })
    .costing(|values, _| {
        containment_cost(values, |bytes| traversal(2 * bytes) + traversal(bytes) + 1)
    }),
];

/// Kubernetes refuses zones, leading zeros, and IPv4 addresses mapped into IPv6.
fn parse_ip(text: &str) -> Option<IpAddr> {
    let address: IpAddr = text.parse().ok()?;
    (address.to_canonical() == address).then_some(address)
}

fn parse_cidr(text: &str) -> Option<IpNet> {
    let (address, written) = text.split_once('/')?;
    let range = IpNet::new(parse_ip(address)?, written.parse().ok()?).ok()?;
    (range.prefix_len().to_string() == written).then_some(range)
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
        _ => args.require(parse_ip(args.str(at)?), "the string is not an IP address"),
    }
}

fn cidr(args: &Arguments<'_, '_>, at: usize) -> Result<IpNet> {
    match args.special(at) {
        Some(Special::Cidr(range)) => Ok(*range),
        _ => args.require(parse_cidr(args.str(at)?), "the string is not a CIDR range"),
    }
}

fn containment_cost(values: &[Value<'_>], by_prefix_bytes: fn(usize) -> u64) -> u64 {
    let [Value::Special(range), other] = values else {
        return 1;
    };
    let Special::Cidr(range) = &**range else {
        return 1;
    };
    let parsing = match other {
        Value::String(_) => traversal(other.size()),
        _ => 0,
    };
    by_prefix_bytes(range.prefix_len().div_ceil(8).into()) + parsing
}
