//! What the API server knows of a built-in field, and OpenAPI has no keyword for.

use std::fmt;

/// The facts about a built-in field that fit no other keyword. Only
/// [`with_facts`](crate::built_in::with_facts) sets them, and they are never stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ServerFacts {
    /// The form that the value must have.
    pub format: Option<TextFormat>,
    /// The form that a map's keys must have.
    pub key_format: Option<TextFormat>,
    /// Whether the server reads `""`, `0`, `false`, `[]` or `{}` here as if the field were missing.
    pub zero_is_unset: bool,
    /// Whether an update must leave it as it is.
    pub immutable: bool,
    /// Whether the server checks only the types of this field and of those inside it.
    pub unvalidated: bool,
    /// The feature gate, off by default, without which the server drops the field.
    pub feature_gate: Option<&'static str>,
    /// Whether the field is in no supported release, so that its rules are not known.
    pub rules_unknown: bool,
}

/// A form that Kubernetes asks of a string. It prints as a phrase, such as "a DNS label".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TextFormat {
    /// `web-1`
    DnsLabel,
    /// A DNS label that starts with a letter.
    Dns1035Label,
    /// `web.example.com`
    DnsSubdomain,
    /// A DNS subdomain that may also end in a dash.
    DnsSubdomainPrefix,
    /// `web.example.com` or `*.example.com`
    WildcardHost,
    /// A DNS subdomain of three or more labels.
    FullyQualifiedName,
    /// `app` or `example.com/app`, as the key of a label.
    QualifiedName,
    /// A qualified name in which case does not count, as the key of an annotation.
    AnnotationKey,
    /// The value of a label.
    LabelValue,
    /// `example.com/controller`
    DomainPrefixedPath,
    /// A name that fits between two slashes of a URL.
    PathSegment,
    /// The name of a container's port.
    PortName,
    /// A port's number or name.
    Port,
    /// `2` or `25%`
    CountOrPercentage,
    /// A key of a ConfigMap or a Secret.
    ConfigKey,
    /// The name of an environment variable.
    EnvName,
    /// The name of an HTTP header.
    HeaderName,
    /// `10.0.0.1` or `fd00::1`
    Ip,
    /// `10.0.0.0/8` or `fd00::/64`
    Cidr,
    /// A path with no `..` in it.
    DescendingPath,
    /// A descending path that does not start with `/`.
    RelativePath,
    /// A relative path that does not start with `..`, as the kubelet's own files do.
    ProjectedPath,
    /// The name of a CSI or DRA driver.
    DriverName,
    /// The name of a sysctl.
    SysctlName,
    /// The name of an iSCSI target or initiator.
    IscsiName,
    /// `example.com/signer`
    SignerName,
    /// `*/5 * * * *` or `@daily`
    CronSchedule,
    /// `Europe/Berlin`
    TimeZone,
}

impl fmt::Display for TextFormat {
    #[rustfmt::skip]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::DnsLabel => "a DNS label (up to 63 of a-z, 0-9 and inner `-`)",
            Self::Dns1035Label => "a DNS label that starts with a letter (up to 63 of a-z, 0-9 and inner `-`)",
            Self::DnsSubdomain | Self::DnsSubdomainPrefix => "a DNS subdomain (up to 253 of a-z, 0-9, and inner `-` and `.`)",
            Self::WildcardHost => "a host name in lower case, such as `example.com` or `*.example.com`",
            Self::FullyQualifiedName => "a domain name of three or more parts, such as `hook.example.com`",
            Self::QualifiedName | Self::AnnotationKey => "a qualified name, such as `app` or `example.com/app`",
            Self::LabelValue => "a label value (up to 63 letters, digits, and inner `-`, `_` and `.`)",
            Self::DomainPrefixedPath => "a domain and a path, such as `example.com/name`",
            Self::PathSegment => "a name without `/` or `%`, and neither `.` nor `..`",
            Self::PortName => "a port name (up to 15 of a-z, 0-9 and single inner `-`, with a letter)",
            Self::Port => "a port number from 1 to 65535, or a port name (up to 15 of a-z, 0-9 and `-`, with a letter)",
            Self::CountOrPercentage => "a number from 0 up, or a percentage such as `25%`",
            Self::ConfigKey => "up to 253 letters, digits, `-`, `_` and `.`, and neither be `.` nor start with `..`",
            Self::EnvName => "a name of printable ASCII characters other than `=`",
            Self::HeaderName => "a header name of letters, digits and `-`",
            Self::Ip => "an IP address, such as `10.0.0.1` or `fd00::1`",
            Self::Cidr => "a network in CIDR notation, such as `10.0.0.0/8`",
            Self::DescendingPath => "a path without `..`",
            Self::RelativePath => "a relative path without `..`",
            Self::ProjectedPath => "a relative path that neither holds nor starts with `..`",
            Self::DriverName => "a domain name of up to 63 characters",
            Self::SysctlName => "a sysctl name, such as `net.core.somaxconn`",
            Self::IscsiName => "an iSCSI name in the `iqn.`, `eui.` or `naa.` form",
            Self::SignerName => "a domain and one name, such as `example.com/signer`",
            Self::CronSchedule => "a cron schedule of five fields, such as `*/5 * * * *`, or one such as `@daily`",
            Self::TimeZone => "the name of a time zone, such as `Europe/Berlin`",
        })
    }
}
