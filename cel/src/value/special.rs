//! The values that Kubernetes' libraries add to CEL's own.

use std::cmp::Ordering;
use std::net::IpAddr;
use std::sync::Arc;

use ipnet::IpNet;

use super::Value;
use crate::formats::Format;
use crate::formats::quantity::Quantity;
use crate::formats::url::Url;

#[derive(Debug)]
pub(crate) enum Special {
    Url(Url),
    Quantity(Quantity),
    Ip(IpAddr),
    /// The address may have bits set beyond the prefix.
    Cidr(IpNet),
    Semver(semver::Version),
    Format(Format),
}

impl Special {
    pub(crate) const URL: &str = "kubernetes.URL";
    pub(crate) const QUANTITY: &str = "kubernetes.Quantity";
    pub(crate) const IP: &str = "net.IP";
    pub(crate) const CIDR: &str = "net.CIDR";
    pub(crate) const SEMVER: &str = "kubernetes.Semver";
    pub(crate) const FORMAT: &str = "kubernetes.NamedFormat";

    pub(crate) fn type_name(&self) -> &'static str {
        match self {
            Self::Url(_) => Self::URL,
            Self::Quantity(_) => Self::QUANTITY,
            Self::Ip(_) => Self::IP,
            Self::Cidr(_) => Self::CIDR,
            Self::Semver(_) => Self::SEMVER,
            Self::Format(_) => Self::FORMAT,
        }
    }

    /// How many bytes of text it holds.
    pub(crate) fn text_length(&self) -> usize {
        match self {
            Self::Url(url) => url.len(),
            Self::Semver(version) => version.pre.len(),
            _ => 0,
        }
    }

    pub(crate) fn order(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Quantity(a), Self::Quantity(b)) => Some(a.order(*b)),
            (Self::Semver(a), Self::Semver(b)) => Some(a.cmp_precedence(b)),
            _ => None,
        }
    }

    pub(crate) fn equals(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Url(a), Self::Url(b)) => a == b,
            (Self::Ip(a), Self::Ip(b)) => a == b,
            (Self::Cidr(a), Self::Cidr(b)) => a == b,
            (Self::Format(a), Self::Format(b)) => a == b,
            _ => self.order(other) == Some(Ordering::Equal),
        }
    }
}

impl From<Special> for Value<'_> {
    fn from(special: Special) -> Self {
        Self::Special(Arc::new(special))
    }
}
