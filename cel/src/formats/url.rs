//! URLs as Go's `net/url` reads them. Crates that follow the WHATWG standard normalise them and
//! refuse others.

use std::collections::BTreeMap;
use std::net::Ipv6Addr;

use super::{is_digits, split_before};

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Url {
    pub(crate) scheme: String,
    /// With the port.
    pub(crate) host: String,
    pub(crate) escaped_path: String,
    /// What follows the scheme if no slash does, as in `mailto:`.
    opaque: String,
    user: Option<Vec<u8>>,
    query: Option<String>,
    fragment: String,
}

/// Whether it is an absolute URL or an absolute path.
pub(crate) fn is_request_uri(text: &str) -> bool {
    Url::read(text, true).is_some()
}

pub(crate) fn is_webhook(text: &str) -> bool {
    Url::parse(text.strip_suffix('#').unwrap_or(text)).is_some_and(|url| {
        let has_query = url.query.is_some_and(|query| !query.is_empty());
        let has_more = has_query || url.user.is_some() || !url.fragment.is_empty();
        url.scheme == "https" && !url.host.is_empty() && !has_more
    })
}

impl Url {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (before, fragment) = text.split_once('#').unwrap_or((text, ""));
        if !is_request_uri(text) || unescape(fragment).is_none() {
            return None;
        }
        let mut url = Self::read(before, false)?;
        url.fragment = fragment.to_owned();
        Some(url)
    }

    /// In a request, `//` starts an authority only after a scheme.
    fn read(text: &str, request: bool) -> Option<Self> {
        let mut url = Self::default();
        if text == "*" {
            url.escaped_path = text.to_owned();
            return Some(url);
        }
        if text.bytes().any(|byte| byte.is_ascii_control()) {
            return None;
        }
        let mut rest = text;
        if let Some((scheme, after)) = rest.split_once(':')
            && is_scheme(scheme)
        {
            url.scheme = scheme.to_ascii_lowercase();
            rest = after;
        }
        if let Some((before, query)) = rest.split_once('?') {
            url.query = Some(query.to_owned());
            rest = before;
        }
        let has_scheme = !url.scheme.is_empty();
        if !rest.starts_with('/') {
            url.opaque = rest.to_owned();
            return has_scheme.then_some(url);
        }
        if let Some(after) = rest.strip_prefix("//")
            && (has_scheme || !request && !after.starts_with('/'))
        {
            let (authority, path) = split_before(after, |c| c == '/');
            url.read_authority(authority)?;
            rest = path;
        }
        url.escaped_path = escape_path(rest)?;
        Some(url)
    }

    fn read_authority(&mut self, mut authority: &str) -> Option<()> {
        if let Some((user, host)) = authority.rsplit_once('@') {
            if !user.bytes().all(|byte| is_among(byte, "!$&'()*+,;=:%@")) {
                return None;
            }
            self.user = Some(unescape(user)?);
            authority = host;
        }
        self.host = read_host(authority)?;
        Some(())
    }

    /// The host without brackets, and the port.
    pub(crate) fn hostname_and_port(&self) -> (&str, &str) {
        let (name, port) = match self.host.rsplit_once(':') {
            Some((name, port)) if is_digits(port) => (name, port),
            _ => (&*self.host, ""),
        };
        let inside = name
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'));
        (inside.unwrap_or(name), port)
    }

    /// Malformed pairs are left out.
    pub(crate) fn query(&self) -> BTreeMap<String, Vec<String>> {
        let mut values = BTreeMap::<_, Vec<_>>::new();
        for pair in self.query.iter().flat_map(|query| query.split('&')) {
            let pair = pair.replace('+', " ");
            let (key, value) = pair.split_once('=').unwrap_or((&pair, ""));
            if !pair.is_empty()
                && !pair.contains(';')
                && let (Some(key), Some(value)) = (unescape_text(key), unescape_text(value))
            {
                values.entry(key).or_default().push(value);
            }
        }
        values
    }

    /// How many bytes of text it holds.
    pub(crate) fn len(&self) -> usize {
        let start = self.scheme.len() + self.user.as_ref().map_or(0, Vec::len) + self.host.len();
        let end = self.query.as_ref().map_or(0, String::len) + self.fragment.len();
        start + self.escaped_path.len() + self.opaque.len() + end
    }
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
}

/// Whether a byte is unreserved or one of `others`.
fn is_among(byte: u8, others: &str) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || others.as_bytes().contains(&byte)
}

fn read_host(host: &str) -> Option<String> {
    let Some((_, bracketed)) = host.rsplit_once('[') else {
        return match host.rsplit_once(':') {
            Some((_, port)) if !is_digits(port) => None,
            _ => unescape_host(host, false),
        };
    };
    let (inside, port) = bracketed.rsplit_once(']')?;
    let (address, zone) = inside.split_at(inside.find("%25").unwrap_or(inside.len()));
    let is_port = port.is_empty() || port.strip_prefix(':').is_some_and(is_digits);
    if address.parse::<Ipv6Addr>().is_err() || zone == "%25" || !is_port {
        return None;
    }
    Some(format!("[{address}{}]{port}", unescape_host(zone, true)?))
}

/// A host may escape only `%` and what is not ASCII; a zone only `%`, a space and what needs no
/// escape.
fn unescape_host(text: &str, zone: bool) -> Option<String> {
    let plain = |byte: u8| is_among(byte, "!$&'()*+,;=:[]<>\"%");
    for escape in text.split('%').skip(1) {
        let byte = escaped_byte(escape)?;
        let may_escape = if zone {
            plain(byte) || byte == b' '
        } else {
            byte == b'%' || !byte.is_ascii()
        };
        if !may_escape {
            return None;
        }
    }
    if text.bytes().any(|byte| byte.is_ascii() && !plain(byte)) {
        return None;
    }
    unescape_text(text)
}

fn escaped_byte(after_percent: &str) -> Option<u8> {
    let mut digits = after_percent.chars().map(|digit| digit.to_digit(16));
    let (high, low) = (digits.next()??, digits.next()??);
    Some((high * 16 + low) as u8)
}

fn unescape_text(text: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&unescape(text)?).into_owned())
}

fn unescape(text: &str) -> Option<Vec<u8>> {
    let mut parts = text.split('%');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        bytes.push(escaped_byte(part)?);
        bytes.extend(part.bytes().skip(2));
    }
    Some(bytes)
}

/// The path as written if that is a fair encoding, or else encoded afresh.
fn escape_path(path: &str) -> Option<String> {
    let bytes = unescape(path)?;
    if path.bytes().all(|byte| is_among(byte, "!$&'()*+,;=:@[]%/")) {
        return Some(path.to_owned());
    }
    let mut escaped = String::new();
    for byte in bytes {
        if is_among(byte, "$&+,/:;=@") {
            escaped.push(byte.into());
        } else {
            escaped += &format!("%{byte:02X}");
        }
    }
    Some(escaped)
}
