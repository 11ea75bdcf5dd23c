//! Chooses the proxy, from the kubeconfig or the environment.

use std::{env, fmt};

use http::Uri;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::kubeconfig::{Cluster, Entry, unusable};
use super::no_proxy;
use super::url::Url;
use crate::{Error, Result};

const HELP: &str = "write it like http://proxy.example.com:3128, and percent-encode any password";

#[derive(Clone)]
pub(super) struct Proxy {
    pub(super) url: Url,
    /// The variable or the field that names it.
    setting: String,
}

impl Proxy {
    /// A `proxy-url` holds for a loopback server too, and whatever `NO_PROXY` says.
    pub(super) fn of_cluster(cluster: &Entry<Cluster>, server: &Url) -> Result<Option<Self>> {
        if cluster.proxy_url.is_empty() {
            return Self::from_environment(server);
        }
        match Url::parse(&cluster.proxy_url) {
            Some(url) if url.is_socks() || url.is_https() || url.scheme == "http" => {
                let setting = "the kubeconfig's proxy-url".to_owned();
                Ok(Some(Self { url, setting }))
            }
            _ => {
                let error = cluster.error("proxy-url", "is not an http, https or socks5 URL");
                Err(error.with_help(HELP))
            }
        }
    }

    pub(super) fn from_environment(server: &Url) -> Result<Option<Self>> {
        let name = format!("{}_PROXY", server.scheme.to_ascii_uppercase());
        let Some((setting, value)) = variable(&name) else {
            return Ok(None);
        };
        let (_, exempt) = variable("NO_PROXY").unwrap_or_default();
        if no_proxy::bypasses(server, &exempt) {
            return Ok(None);
        }
        let is_cgi = env::var_os("REQUEST_METHOD").is_some_and(|method| !method.is_empty());
        if is_cgi && !server.is_https() {
            return Err(unusable(format!(
                "{setting} is not trusted in a CGI program, where a request's header can set it"
            )));
        }
        let url = Url::parse(&value).ok_or_else(|| malformed(&setting))?;
        Ok(Some(Self { url, setting }))
    }

    /// The whole URL, with its password and its port.
    pub(super) fn uri_with_credentials(&self) -> Result<Uri> {
        let url = &self.url;
        let scheme = match url.scheme.as_str() {
            scheme if url.is_socks() || url.is_https() => scheme,
            // Go takes every other scheme for HTTP.
            _ => "http",
        };
        let encode = |text| utf8_percent_encode(text, NON_ALPHANUMERIC);
        let user = match &url.user {
            Some(user) => format!("{}:{}@", encode(&user.name), encode(&user.password)),
            None => String::new(),
        };
        let text = format!("{scheme}://{user}{}:{}", url.host, url.port);
        text.parse().map_err(|_| malformed(&self.setting))
    }
}

impl fmt::Display for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the proxy {} from {}", self.url, self.setting)
    }
}

fn malformed(setting: &str) -> Error {
    unusable(format!("{setting} is not a valid URL")).with_help(HELP)
}

/// The name and the value of the upper-case variable, or else of the lower-case one. An empty one
/// is unset.
fn variable(name: &str) -> Option<(String, String)> {
    for name in [name.to_owned(), name.to_ascii_lowercase()] {
        if let Some(value) = env::var_os(&name)
            && !value.is_empty()
        {
            return Some((name, value.to_string_lossy().into_owned()));
        }
    }
    None
}
