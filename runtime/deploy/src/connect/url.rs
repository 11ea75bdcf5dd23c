//! The URL of a server or a proxy.
//!
//! It is read by the `http` crate, which like Go refuses what a browser's parser would repair.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::Uri;
use percent_encoding::percent_decode_str;

/// kube panics when a request's path makes a URL too long for the `http` crate.
const MAX_BYTES: usize = 4096;

/// It prints without its user name and password.
#[derive(Clone)]
pub(super) struct Url {
    /// In lower case.
    pub(super) scheme: String,
    /// In lower case, and with the brackets of an IPv6 address.
    pub(super) host: String,
    pub(super) port: u16,
    /// Has no user name, password or query.
    pub(super) uri: Uri,
    pub(super) user: Option<UserInfo>,
}

#[derive(Clone)]
pub(super) struct UserInfo {
    pub(super) name: String,
    pub(super) password: String,
}

impl Url {
    /// As in Go's clients, `host:port` alone stands for plain HTTP.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let has_scheme = text.contains("://");
        let default_scheme = if has_scheme { "" } else { "http://" };
        let whole: Uri = format!("{default_scheme}{text}").parse().ok()?;
        let path = whole.path().trim_end_matches('/');
        if text.len() > MAX_BYTES || !(has_scheme || path.is_empty()) {
            return None;
        }
        let authority = whole.authority()?.as_str();
        let (user, address) = match authority.rsplit_once('@') {
            Some((user, address)) => (Some(UserInfo::parse(user)), address),
            None => (None, authority),
        };
        let scheme = whole.scheme_str()?.to_ascii_lowercase();
        let uri: Uri = format!("{scheme}://{address}{path}/").parse().ok()?;
        let host = uri.host().filter(|host| !host.is_empty())?;
        // `Uri` takes a malformed port for a missing one, which would lead to another server.
        let port = match (address.strip_prefix(host)?, scheme.as_str()) {
            ("" | ":", "https") => 443,
            ("" | ":", "socks5" | "socks5h") => 1080,
            ("" | ":", _) => 80,
            (port, _) => port.strip_prefix(':')?.parse().ok()?,
        };
        Some(Self {
            scheme,
            host: host.to_ascii_lowercase(),
            port,
            uri,
            user,
        })
    }

    pub(super) fn is_https(&self) -> bool {
        self.scheme == "https"
    }

    pub(super) fn is_socks(&self) -> bool {
        matches!(self.scheme.as_str(), "socks5" | "socks5h")
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.uri.to_string().trim_end_matches('/'))
    }
}

impl UserInfo {
    fn parse(text: &str) -> Self {
        let (name, password) = text.split_once(':').unwrap_or((text, ""));
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        Self {
            name: decode(name),
            password: decode(password),
        }
    }

    /// The value of an `Authorization` header.
    pub(super) fn basic(&self) -> String {
        let pair = format!("{}:{}", self.name, self.password);
        format!("Basic {}", STANDARD.encode(pair))
    }
}

#[cfg(test)]
mod tests {
    use super::Url;

    #[test]
    fn a_url_prints_without_credentials() {
        for (text, printed, port) in [
            ("https://example.com", "https://example.com", 443),
            (
                "HTTPS://me:p@ss@example.com:6443/k8s/c-1/?token=a#b",
                "https://example.com:6443/k8s/c-1",
                6443,
            ),
            ("me:pass@example.com:8080/", "http://example.com:8080", 8080),
            ("https://[::1]:6443", "https://[::1]:6443", 6443),
            ("socks5://example.com", "socks5://example.com", 1080),
        ] {
            let url = Url::parse(text).unwrap();
            assert_eq!((url.to_string().as_str(), url.port), (printed, port));
        }
    }

    #[test]
    fn a_malformed_url_is_refused() {
        let long = format!("https://example.com/{}", "a".repeat(65_500));
        for text in [
            "",
            "/",
            "https://",
            "https://:1",
            "a/b",
            "https://a:b",
            "https://a:70000",
            "a b",
            "::1",
            &long,
        ] {
            assert!(Url::parse(text).is_none(), "{text}");
        }
    }
}
