//! Checks URLs, and keeps their credentials out of messages.

use http::Uri;

/// Whether this is an HTTP or HTTPS URL that can also stand in a Markdown link.
pub(crate) fn is_url(text: &str) -> bool {
    let is_safe = |c: char| c.is_ascii_graphic() && !"<>\"\\".contains(c);
    let is_http = |uri: Uri| matches!(uri.scheme_str(), Some("http" | "https"));
    text.chars().all(is_safe) && text.parse().is_ok_and(is_http)
}

/// The host, with its port if it has one, and the path.
pub(crate) fn host_and_path(url: &str) -> String {
    let uri: Uri = url.parse().unwrap_or_default();
    let host = uri.host().unwrap_or_default();
    match uri.port() {
        Some(port) => format!("{host}:{port}{}", uri.path()),
        None => format!("{host}{}", uri.path()),
    }
}

/// A URL without its user and its query, which may hold a token.
pub fn without_credentials(url: &str) -> String {
    let (scheme, _) = url.split_once("://").unwrap_or_default();
    format!("{scheme}://{}", host_and_path(url))
}
