//! Tells whether a value has one of the forms that built-in fields ask for.

use crdsmith_cel::Format;
use crdsmith_schema_model::{KubernetesVersion, TextFormat};
use serde_json::Value;

use super::{address, cron};
use crate::validate::formats::{is_match, lenient_ip};

pub(super) fn accepts(format: TextFormat, value: &Value, version: KubernetesVersion) -> bool {
    match (format, value.as_i64()) {
        (TextFormat::Port, Some(number)) => (1..=65535).contains(&number),
        (TextFormat::CountOrPercentage, Some(number)) => number >= 0,
        _ => value
            .as_str()
            .is_some_and(|text| accepts_text(format, text, version)),
    }
}

pub(super) fn accepts_text(format: TextFormat, text: &str, version: KubernetesVersion) -> bool {
    match format {
        TextFormat::DnsLabel => Format::Dns1123Label.accepts(text),
        TextFormat::Dns1035Label => Format::Dns1035Label.accepts(text),
        TextFormat::DnsSubdomain => is_subdomain(text),
        TextFormat::DnsSubdomainPrefix => Format::Dns1123SubdomainPrefix.accepts(text),
        TextFormat::WildcardHost => {
            text.len() <= 253 && is_subdomain(text.strip_prefix("*.").unwrap_or(text))
        }
        TextFormat::FullyQualifiedName => is_subdomain(text) && text.split('.').count() >= 3,
        TextFormat::QualifiedName => Format::QualifiedName.accepts(text),
        TextFormat::AnnotationKey => Format::QualifiedName.accepts(&text.to_lowercase()),
        TextFormat::LabelValue => Format::LabelValue.accepts(text),
        TextFormat::DomainPrefixedPath => text.split_once('/').is_some_and(|(domain, path)| {
            is_subdomain(domain) && is_made_of(path, b"/-._~%!$&'()*+,;=:")
        }),
        TextFormat::PathSegment => !text.contains(['/', '%']) && !matches!(text, "." | ".."),
        TextFormat::PortName | TextFormat::Port => is_port_name(text),
        TextFormat::CountOrPercentage => percentage(text).is_some(),
        TextFormat::ConfigKey => is_config_key(text),
        TextFormat::EnvName => {
            let is_allowed = |byte: u8| matches!(byte, b' '..=b'~') && byte != b'=';
            !text.is_empty() && text.bytes().all(is_allowed)
        }
        TextFormat::HeaderName => is_made_of(text, b"-"),
        TextFormat::Ip => address::is_ip(text, version),
        TextFormat::Cidr => address::is_cidr(text, version),
        TextFormat::DescendingPath => descends(text),
        TextFormat::RelativePath => descends(text) && !text.starts_with('/'),
        TextFormat::ProjectedPath => {
            descends(text) && !text.starts_with('/') && !text.starts_with("..")
        }
        TextFormat::DriverName => text.len() <= 63 && is_subdomain(&text.to_lowercase()),
        TextFormat::SysctlName => {
            const PART: &str = "[a-z0-9]([-_a-z0-9]*[a-z0-9])?";
            text.len() <= 253 && is_match!(text, format!("({PART}[./])*{PART}"))
        }
        TextFormat::IscsiName => is_match!(
            text,
            r"iqn\.\d{4}-\d{2}\.[[:alnum:].-]+:[^,;*&$|\s]+|eui.[[:alnum:]]{16}|naa.[[:alnum:]]{32}"
        ),
        TextFormat::SignerName => text.split_once('/').is_some_and(|(domain, name)| {
            is_domain(domain) && name.split('.').all(is_subdomain) && text.len() <= 571
        }),
        TextFormat::CronSchedule => cron::is_schedule(text),
        TextFormat::TimeZone => cron::is_time_zone(text),
        _ => true,
    }
}

pub(super) fn is_subdomain(text: &str) -> bool {
    Format::Dns1123Subdomain.accepts(text)
}

/// Two or more DNS labels.
pub(super) fn is_domain(text: &str) -> bool {
    let mut labels = text.split('.');
    text.len() <= 253
        && text.contains('.')
        && labels.all(|label| Format::Dns1123Label.accepts(label))
}

pub(super) fn is_config_key(key: &str) -> bool {
    key.len() <= 253 && is_made_of(key, b"-_.") && key != "." && !key.starts_with("..")
}

/// The number in a text such as `25%`.
pub(super) fn percentage(text: &str) -> Option<u64> {
    let digits = text.strip_suffix('%')?;
    let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| digits.parse().unwrap_or(u64::MAX))
}

/// A name in C or in CEL.
pub(super) fn is_identifier(text: &str) -> bool {
    is_made_of(text, b"_") && !text.starts_with(|first: char| first.is_ascii_digit())
}

pub(super) fn looks_like_ip(text: &str) -> bool {
    lenient_ip(text).is_some()
}

/// One or more letters, digits and `others`.
fn is_made_of(text: &str, others: &[u8]) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || others.contains(&byte);
    !text.is_empty() && text.bytes().all(is_allowed)
}

fn is_port_name(text: &str) -> bool {
    text.len() <= 15
        && Format::Dns1123Label.accepts(text)
        && text.bytes().any(|byte| byte.is_ascii_lowercase())
        && !text.contains("--")
}

fn descends(path: &str) -> bool {
    path.split('/').all(|part| part != "..")
}
