//! Checks URLs, and takes their credentials out.

use http::Uri;

/// A query parameter whose name holds one of these is a credential.
const SECRET_WORDS: [&str; 9] = [
    "auth", "code", "cred", "jwt", "key", "pass", "secret", "sig", "token",
];

/// Whether this is an HTTP or HTTPS URL that can also stand in a Markdown link.
pub(crate) fn is_url(text: &str) -> bool {
    let is_http = |uri: Uri| matches!(uri.scheme_str(), Some("http" | "https"));
    is_plain(text) && text.parse().is_ok_and(is_http)
}

pub(crate) fn is_plain(text: &str) -> bool {
    let is_safe = |c: char| c.is_ascii_graphic() && !"<>\"\\".contains(c);
    text.chars().all(is_safe) && has_sound_port(text)
}

/// A password with a bare `/` or `?` ends the host early, and is then not seen as a password.
fn has_sound_port(url: &str) -> bool {
    let Some((_, rest)) = url.split_once("://") else {
        return true;
    };
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let host = authority.rsplit(['@', ']']).next().unwrap_or_default();
    host.split_once(':')
        .is_none_or(|(_, port)| port.parse::<u16>().is_ok())
}

/// The host, with its port if it has one, and the path.
#[cfg(feature = "fetch")]
pub(crate) fn host_and_path(url: &str) -> String {
    let uri: Uri = url.parse().unwrap_or_default();
    let host = uri.host().unwrap_or_default();
    match uri.port() {
        Some(port) => format!("{host}:{port}{}", uri.path()),
        None => format!("{host}{}", uri.path()),
    }
}

/// A URL as it may be stored and shown: without its user, its password, and the parameters that
/// are named like a token. The user of an SSH URL is no secret, and stays.
pub fn without_credentials(url: &str) -> String {
    Split::new(url).url
}

/// A URL, and the credentials that were in it.
#[derive(Clone)]
pub(crate) struct Split {
    pub(crate) url: String,
    /// `USER:PASSWORD`, still percent-encoded.
    pub(crate) user: Option<String>,
    pub(crate) parameters: Vec<String>,
}

impl Split {
    pub(crate) fn new(whole: &str) -> Self {
        let mut split = Self {
            url: whole.to_owned(),
            user: None,
            parameters: Vec::new(),
        };
        let Some((scheme, rest)) = whole.split_once("://") else {
            return split;
        };
        let (authority, rest) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let host = match authority.rsplit_once('@') {
            Some((user, host)) if scheme != "ssh" || user.contains(':') => {
                split.user = Some(user.to_owned());
                host
            }
            _ => authority,
        };
        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        split.url = format!("{scheme}://{host}{path}");
        for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
            if is_secret(parameter) {
                split.parameters.push(parameter.to_owned());
            } else {
                add_parameter(&mut split.url, parameter);
            }
        }
        split
    }
}

pub(crate) fn add_parameter(url: &mut String, parameter: &str) {
    url.push(if url.contains('?') { '&' } else { '?' });
    url.push_str(parameter);
}

fn is_secret(parameter: &str) -> bool {
    let name = parameter
        .split('=')
        .next()
        .unwrap_or_default()
        .to_lowercase();
    SECRET_WORDS.iter().any(|word| name.contains(word))
}
