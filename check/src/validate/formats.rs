//! The string formats that the server checks in custom resources. It ignores any other.

use std::net::{IpAddr, Ipv6Addr};

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::general_purpose::{GeneralPurpose, PAD};
use crdsmith_cel::Format;
use crdsmith_schema_model::KubernetesVersion;
use ipnet::IpNet;

#[derive(Clone, Copy)]
pub(super) struct StringFormat {
    /// Completes "must be ...".
    pub(super) words: &'static str,
    pub(super) accepts: fn(&str) -> bool,
    /// The first supported release that checks it.
    pub(super) since: KubernetesVersion,
}

/// Matches the whole text against a pattern that is compiled on first use.
macro_rules! is_match {
    ($text:expr, $pattern:expr) => {{
        use std::sync::LazyLock;

        use crdsmith_cel::Pattern;

        static PATTERN: LazyLock<Option<Pattern>> =
            LazyLock::new(|| Pattern::new(&format!("^(?:{})$", $pattern)).ok());
        PATTERN
            .as_ref()
            .is_some_and(|pattern| pattern.is_match($text))
    }};
}
pub(super) use is_match;

impl StringFormat {
    pub(super) fn named(name: &str) -> Option<Self> {
        let name = name.replace('-', "");
        #[rustfmt::skip]
        let (words, accepts): (_, fn(&str) -> bool) = match name.as_str() {
            "bsonobjectid" => ("24 hexadecimal digits", |text| text.len() == 24 && is_hex(text)),
            "byte" => ("base64, with padding", |text| Format::Byte.accepts(text)),
            "cidr" => ("a CIDR such as 10.0.0.0/8", |text| lenient_cidr(text).is_some()),
            "creditcard" => ("a credit card number", is_card_number),
            "date" => ("a date such as 2030-01-31", |text| Format::Date.accepts(text)),
            "datetime" => ("a time such as 2030-01-31T12:00:00Z", |text| Format::DateTime.accepts(text)),
            "duration" => ("a duration such as 1h30m", |text| Format::Duration.accepts(text)),
            "email" => ("an email address", is_email),
            "hexcolor" => ("a colour such as #00ff00", is_hex_colour),
            "hostname" => ("a host name such as example.com", is_hostname),
            "ipv4" => ("an IPv4 address", |text| text.contains('.') && lenient_ip(text).is_some()),
            "ipv6" => ("an IPv6 address", |text| text.parse::<Ipv6Addr>().is_ok()),
            "isbn" => ("an ISBN", |text| is_isbn10(text) || is_isbn13(text)),
            "isbn10" => ("an ISBN-10", is_isbn10),
            "isbn13" => ("an ISBN-13", is_isbn13),
            "k8slongname" => ("a lower-case name such as web.example.com, of at most 253 characters", |text| Format::Dns1123Subdomain.accepts(text)),
            "k8sshortname" => ("a lower-case name such as web-1, of at most 63 characters", |text| Format::Dns1123Label.accepts(text)),
            "mac" => ("a MAC address", is_mac),
            "password" => ("a string", |_| true),
            "rgbcolor" => ("a colour such as rgb(0,255,0)", is_rgb_colour),
            "ssn" => ("a social security number", |text| is_match!(text, r"\d{3}[- ]\d\d[- ]\d{4}")),
            "uri" => ("an absolute URI or path", |text| Format::Uri.accepts(text)),
            "uuid" => ("a UUID", |text| Format::Uuid.accepts(text)),
            "uuid3" => ("a version 3 UUID", |text| is_uuid(text, b'3')),
            "uuid4" => ("a version 4 UUID", |text| is_uuid(text, b'4')),
            "uuid5" => ("a version 5 UUID", |text| is_uuid(text, b'5')),
            _ => return None,
        };
        let since = if name.starts_with("k8s") {
            KubernetesVersion::V1_35
        } else {
            KubernetesVersion::V1_33
        };
        Some(Self {
            words,
            accepts,
            since,
        })
    }
}

/// RFC 3339 as Go's own types read it, which is stricter than `format: date-time`.
pub(super) fn is_go_time(text: &str) -> bool {
    const TIME: &str = r"\d{4}-\d\d-\d\dT([01]?\d|2[0-3])(:[0-5]\d){2}([.,]\d+)?(Z|[-+]([01]\d|2[0-4]):([0-5]\d|60))";
    is_match!(text, TIME) && Format::Date.accepts(text.get(..10).unwrap_or_default())
}

pub(super) fn is_go_micro_time(text: &str) -> bool {
    is_go_time(text) && is_match!(text, r".*[.,]\d{6}\D.*")
}

/// Go's decoder skips line breaks, and takes the empty string.
pub(super) fn is_go_base64(text: &str) -> bool {
    let joined = text.replace(['\r', '\n'], "");
    joined.is_empty() || Format::Byte.accepts(&joined)
}

/// The bytes of a field as Go decodes them. It passes over line breaks, and the last digit's spare
/// bits. Text that is no base64 has been refused before, and gives none.
pub(super) fn go_bytes(text: &str) -> Vec<u8> {
    const LENIENT: GeneralPurpose =
        GeneralPurpose::new(&STANDARD, PAD.with_decode_allow_trailing_bits(true));
    LENIENT
        .decode(text.replace(['\r', '\n'], ""))
        .unwrap_or_default()
}

/// The path at which a webhook's Service is called.
pub(super) fn is_webhook_path(path: &str) -> bool {
    let is_sound = |rest: &str| {
        let mut segments = rest.split_terminator('/');
        segments.all(|segment| Format::Dns1123Subdomain.accepts(segment))
    };
    path.is_empty() || path.strip_prefix('/').is_some_and(is_sound)
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

fn is_hex_colour(text: &str) -> bool {
    let digits = text.strip_prefix('#').unwrap_or(text);
    matches!(digits.len(), 3 | 6) && is_hex(digits)
}

fn is_rgb_colour(text: &str) -> bool {
    const LEVEL: &str = r"\s*(\d|[1-9]\d|1\d\d|2[0-4]\d|25[0-5])\s*";
    is_match!(text, format!(r"rgb\({LEVEL},{LEVEL},{LEVEL}\)"))
}

fn is_uuid(text: &str, version: u8) -> bool {
    let digits = text.replace('-', "").into_bytes();
    let has_variant = digits
        .get(16)
        .is_some_and(|digit| b"89abAB".contains(digit));
    Format::Uuid.accepts(text)
        && digits.get(12) == Some(&version)
        && (version == b'3' || has_variant)
}

fn is_mac(text: &str) -> bool {
    let forms = [(':', 2), ('-', 2), ('.', 4)];
    forms.into_iter().any(|(separator, width)| {
        let mut groups = text.split(separator);
        matches!(groups.clone().count() * width, 12 | 16 | 40)
            && groups.all(|group| group.len() == width && is_hex(group))
    })
}

/// A name with no dot may have a dash only in second place. Any other ends in two or more letters.
fn is_hostname(text: &str) -> bool {
    const SIGN: &str = r"[0-9\pS\pL]";
    text.len() <= 255
        && text.split('.').all(|label| label.len() <= 63)
        && is_match!(
            text,
            format!(r"{SIGN}-?{SIGN}*|({SIGN}+(-+{SIGN}+)*\.)+\pL\pL+")
        )
}

/// An address in which any number may have leading zeros.
pub(super) fn lenient_ip(text: &str) -> Option<IpAddr> {
    let trimmed = text.split_inclusive(['.', ':']).map(|part| {
        let zeros = part.bytes().take_while(|&digit| digit == b'0').count();
        let digits = part.trim_end_matches(['.', ':']).len();
        part.get(zeros.min(digits.saturating_sub(1))..)
            .unwrap_or(part)
    });
    trimmed.collect::<String>().parse().ok()
}

pub(super) fn lenient_cidr(text: &str) -> Option<IpNet> {
    let (address, bits) = text.split_once('/')?;
    if bits.starts_with('+') {
        return None;
    }
    IpNet::new(lenient_ip(address)?, bits.parse().ok()?).ok()
}

/// Go also refuses a display name that starts with an RFC 2047 word in a character set that it
/// lacks.
fn is_email(text: &str) -> bool {
    is_match!(text, mailbox_pattern())
        && (!is_match!(text, r"[ \t]*=\?[^? ]+\?[bBqQ]\?[^? ]*\?=[ <].*")
            || is_match!(text, r"(?i)[ \t]*=\?(utf-8|iso-8859-1|us-ascii)\?.*"))
}

/// One RFC 5322 address: bare, with a display name, or as the only member of a group.
fn mailbox_pattern() -> String {
    let atom = r##"[^\x00-\x20\x7f"(),.:;<>@\[\\\]]+"##;
    let quoted_char = r#"(?:[^\x00-\x08\x0a-\x1f\x7f"\\]|\\[^\x00-\x08\x0a-\x1f\x7f])"#;
    let comment = (0..3).fold(r"\\(?s:.)".to_owned(), |inner, _| {
        format!(r"\((?:[^()\\]|\\(?s:.)|{inner})*\)")
    });
    let (blank, gap) = (r"[ \t]*", format!(r"(?:[ \t]|{comment})*"));
    let dotted = format!(r"{atom}(?:\.{atom})*");
    let literal = r"\[(?:(?:\d{1,3}\.){3}\d{1,3}|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*)\]";
    let address = format!(r#"{blank}(?:{dotted}|"{quoted_char}+")@{blank}(?:{dotted}|{literal})"#);
    let phrase = format!(r#"(?:(?:{atom}|\.|"{quoted_char}*"){gap})+"#);
    let mailbox = format!("(?:{address}|{blank}(?:{phrase})?<{address}>){gap}");
    format!("{mailbox}|{blank}{phrase}:{mailbox};{gap}")
}

/// Each digit times its weight. An `X` counts as ten.
fn weighted(
    digits: impl Iterator<Item = u8>,
    weights: impl Iterator<Item = u32>,
) -> impl Iterator<Item = u32> {
    let values = digits.map(|digit| char::from(digit).to_digit(10).unwrap_or(10));
    values.zip(weights).map(|(value, weight)| value * weight)
}

fn isbn_digits(text: &str) -> String {
    text.replace(|c: char| c == '-' || c.is_ascii_whitespace(), "")
}

fn is_isbn10(text: &str) -> bool {
    let digits = isbn_digits(text);
    is_match!(&digits, r"\d{9}[\dX]") && weighted(digits.bytes(), 1..).sum::<u32>() % 11 == 0
}

fn is_isbn13(text: &str) -> bool {
    let digits = isbn_digits(text);
    let weights = [1, 3].into_iter().cycle();
    is_match!(&digits, r"\d{13}") && weighted(digits.bytes(), weights).sum::<u32>() % 10 == 0
}

/// A known issuer's prefix and length, and Luhn's check digit. All but the digits is ignored.
fn is_card_number(text: &str) -> bool {
    let digits = text.replace(|c: char| !c.is_ascii_digit(), "");
    let prefixes: &[&str] = match digits.len() {
        13 => &["4"],
        14 => &["300", "301", "302", "303", "304", "305", "36", "38"],
        15 => &["34", "37", "1800", "2131"],
        16 => &["35", "4", "51", "52", "53", "54", "55", "6011", "65"],
        _ => return false,
    };
    let products = weighted(digits.bytes().rev(), [1, 2].into_iter().cycle());
    let sum: u32 = products.map(|product| product / 10 + product % 10).sum();
    prefixes.iter().any(|prefix| digits.starts_with(prefix)) && sum.is_multiple_of(10)
}
