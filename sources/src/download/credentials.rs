//! Which credentials a request gets. They are only ever in memory.

use std::{env, fmt};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;

use crate::url::{Split, add_parameter};

const GITHUB: [&str; 4] = [
    "https://github.com/",
    "https://api.github.com/",
    "https://codeload.github.com/",
    "https://raw.githubusercontent.com/",
];

#[derive(Clone, Default)]
pub(super) struct Credentials {
    /// Each serves the URLs that start as its own does.
    prefixes: Vec<Split>,
    github_token: Option<String>,
}

impl Credentials {
    pub(super) fn from_env() -> Self {
        let mut credentials = Self {
            prefixes: Vec::new(),
            github_token: env::var("GITHUB_TOKEN").ok(),
        };
        let listed = env::var("CRDSMITH_CREDENTIALS").unwrap_or_default();
        for url in listed.split_whitespace() {
            credentials.add(url);
        }
        credentials
    }

    /// Keeps those that `url` holds, for every version of it.
    pub(super) fn add(&mut self, url: &str) {
        let mut split = Split::new(url);
        if split.user.is_none() && split.parameters.is_empty() {
            return;
        }
        if let Some(end) = split.url.find(['{', '?']) {
            split.url.truncate(end);
        }
        // Without the slash, `https://example.com` would also serve `https://example.com.test`.
        if split.url.matches('/').count() < 3 {
            split.url.push('/');
        }
        self.prefixes.push(split);
    }

    fn find(&self, url: &str) -> Option<&Split> {
        let prefixes = self.prefixes.iter();
        let matching = prefixes.filter(|prefix| url.starts_with(&prefix.url));
        matching.max_by_key(|prefix| prefix.url.len())
    }

    /// The URL with its secret parameters.
    pub(super) fn complete(&self, url: &str) -> String {
        let mut whole = url.to_owned();
        for parameter in self.find(url).map_or(&[][..], |found| &found.parameters) {
            add_parameter(&mut whole, parameter);
        }
        whole
    }

    /// The `Authorization` header for a user and a password.
    pub(super) fn basic(&self, url: &str) -> Option<String> {
        let user = self.find(url)?.user.as_deref()?;
        let mut pair: Vec<u8> = percent_decode_str(user).collect();
        if !user.contains(':') {
            pair.push(b':');
        }
        Some(format!("Basic {}", BASE64_STANDARD.encode(pair)))
    }

    /// The `Authorization` header for GitHub's token.
    pub(super) fn github(&self, url: &str) -> Option<String> {
        let token = self.github_token.as_deref()?.trim();
        let is_github = GITHUB.iter().any(|start| url.starts_with(start));
        (is_github && !token.is_empty()).then(|| format!("Bearer {token}"))
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_token_goes_to_github_alone() {
        let credentials = Credentials {
            prefixes: Vec::new(),
            github_token: Some("abc\n".to_owned()),
        };
        let sent = credentials.github("https://raw.githubusercontent.com/a/b/v1/c.yaml");
        assert_eq!(sent.as_deref(), Some("Bearer abc"));
        for url in [
            "http://github.com/a",
            "https://github.com.example.com/a",
            "https://github.com:8443/a",
            "https://example.com/https://github.com/a",
            "https://someone.github.io/a",
        ] {
            assert_eq!(credentials.github(url), None, "{url}");
        }
    }

    #[test]
    fn a_credential_serves_the_urls_below_its_own() {
        let mut credentials = Credentials::default();
        credentials.add("https://me:p%40ss@example.com");
        credentials.add("https://example.com/b/{version}/c.yaml?raw=1&token=t");
        let basic = credentials.basic("https://example.com/a");
        assert_eq!(basic.as_deref(), Some("Basic bWU6cEBzcw=="));
        assert_eq!(credentials.basic("https://example.com.test/a"), None);
        assert_eq!(credentials.basic("http://example.com/a"), None);
        let url = "https://example.com/b/v2/c.yaml?raw=1";
        assert_eq!(credentials.complete(url), format!("{url}&token=t"));
    }
}
