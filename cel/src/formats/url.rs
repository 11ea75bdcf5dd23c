//! URLs as Go's `net/url` reads them. Crates that follow the WHATWG standard normalise them and refuse others.

use std::collections::BTreeMap;
use std::net::Ipv6Addr;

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

impl Url {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (before, fragment) = text.split_once('#').unwrap_or((text, ""));
        unescape(fragment).filter(|_| is_request_uri(text))?;
        Some(Self {
            fragment: fragment.to_owned(),
            ..Self::read(before, false)?
        })
    }

    /// In a request, `//` starts an authority only after a scheme.
    fn read(text: &str, request: bool) -> Option<Self> {
        if text == "*" {
            return Some(Self {
                escaped_path: text.to_owned(),
                ..Self::default()
            });
        }
        if text.bytes().any(|byte| byte.is_ascii_control()) {
            return None;
        }
        let (scheme, rest) = text
            .split_once(':')
            .filter(|(scheme, _)| is_scheme(scheme))
            .unwrap_or(("", text));
        let (mut path, query) = rest
            .split_once('?')
            .map_or((rest, None), |(path, query)| (path, Some(query)));
        let mut url = Self {
            scheme: scheme.to_ascii_lowercase(),
            query: query.map(Into::into),
            ..Self::default()
        };
        if !path.starts_with('/') {
            return (!scheme.is_empty()).then(|| Self {
                opaque: path.to_owned(),
                ..url
            });
        }
        if let Some(rest) = path.strip_prefix("//")
            && (!scheme.is_empty() || !request && !rest.starts_with('/'))
        {
            let authority;
            (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            let (user, host) = authority
                .rsplit_once('@')
                .map_or((None, authority), |(user, host)| (Some(user), host));
            url.host = read_host(host)?;
            if let Some(user) = user {
                url.user = Some(
                    unescape(user)
                        .filter(|_| user.bytes().all(|c| is_among(c, "!$&'()*+,;=:%@")))?,
                );
            }
        }
        url.escaped_path = escape_path(path)?;
        Some(url)
    }

    /// The host without brackets, and the port.
    pub(crate) fn hostname_and_port(&self) -> (&str, &str) {
        let (name, port) = self
            .host
            .rsplit_once(':')
            .filter(|(_, port)| is_port(port))
            .unwrap_or((&self.host, ""));
        (
            name.strip_prefix('[')
                .and_then(|name| name.strip_suffix(']'))
                .unwrap_or(name),
            port,
        )
    }

    /// Malformed pairs are left out.
    pub(crate) fn query(&self) -> BTreeMap<String, Vec<String>> {
        let decode = |text: &str| {
            Some(String::from_utf8_lossy(&unescape(&text.replace('+', " "))?).into_owned())
        };
        let mut values = BTreeMap::<_, Vec<_>>::new();
        for pair in self.query.iter().flat_map(|query| query.split('&')) {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            if let (Some(key), Some(value), false) = (
                decode(key),
                decode(value),
                pair.is_empty() || pair.contains(';'),
            ) {
                values.entry(key).or_default().push(value);
            }
        }
        values
    }

    pub(crate) fn len(&self) -> usize {
        let parts = [
            &self.scheme,
            &self.host,
            &self.escaped_path,
            &self.opaque,
            &self.fragment,
        ];
        parts
            .into_iter()
            .chain(&self.query)
            .map(String::len)
            .chain(self.user.as_ref().map(Vec::len))
            .sum()
    }
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
}

fn is_port(text: &str) -> bool {
    text.bytes().all(|digit| digit.is_ascii_digit())
}

/// Whether a byte is unreserved or one of `others`.
fn is_among(byte: u8, others: &str) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || others.as_bytes().contains(&byte)
}

fn read_host(host: &str) -> Option<String> {
    let Some((_, bracketed)) = host.rsplit_once('[') else {
        return unescape_host(host, false)
            .filter(|_| host.rsplit_once(':').is_none_or(|(_, port)| is_port(port)));
    };
    let (inside, port) = bracketed.rsplit_once(']')?;
    let (address, zone) = inside.split_at(inside.find("%25").unwrap_or(inside.len()));
    let valid = address.parse::<Ipv6Addr>().is_ok()
        && zone != "%25"
        && (port.is_empty() || port.strip_prefix(':').is_some_and(is_port));
    Some(format!(
        "[{address}{}]{port}",
        unescape_host(zone, true).filter(|_| valid)?
    ))
}

/// A host may escape only `%` and what is not ASCII; a zone only `%`, a space and what needs no escape.
fn unescape_host(text: &str, zone: bool) -> Option<String> {
    let plain = |byte: u8| is_among(byte, "!$&'()*+,;=:[]<>\"%");
    let may_escape = |byte: u8| {
        if zone {
            plain(byte) || byte == b' '
        } else {
            byte == b'%' || !byte.is_ascii()
        }
    };
    let valid = text.bytes().all(|byte| plain(byte) || !byte.is_ascii())
        && text
            .split('%')
            .skip(1)
            .all(|escape| escaped_byte(escape).is_some_and(may_escape));
    Some(String::from_utf8_lossy(&unescape(text).filter(|_| valid)?).into_owned())
}

fn escaped_byte(after_percent: &str) -> Option<u8> {
    u8::from_str_radix(
        after_percent
            .get(..2)
            .filter(|digits| !digits.starts_with('+'))?,
        16,
    )
    .ok()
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
    let escape = |byte| {
        if is_among(byte, "$&+,/:;=@") {
            char::from(byte).into()
        } else {
            format!("%{byte:02X}")
        }
    };
    Some(bytes.into_iter().map(escape).collect())
}
