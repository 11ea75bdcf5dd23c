//! Chooses the proxy.

use std::{env, fmt};

use http::Uri;

use super::kubeconfig::{Cluster, Entry};
use super::no_proxy;
use super::url::Url;
use crate::{Error, ErrorKind};

const REMEDY: &str =
    "help: write it like http://proxy.example.com:3128, and percent-encode any password";

#[derive(Clone)]
pub(super) struct Proxy {
    pub(super) url: Url,
    /// The variable or the field that names it.
    setting: String,
}

impl Proxy {
    /// A `proxy-url` holds for a loopback server too, and whatever `NO_PROXY` says.
    pub(super) fn of_cluster(
        cluster: &Entry<Cluster>,
        server: &Url,
    ) -> Result<Option<Self>, Error> {
        if cluster.proxy_url.is_empty() {
            return Self::from_environment(server);
        }
        match Url::parse(&cluster.proxy_url) {
            Some(url) if url.is_socks() || url.is_https() || url.scheme == "http" => {
                Ok(Some(Self {
                    url,
                    setting: "the kubeconfig's proxy-url".to_owned(),
                }))
            }
            _ => Err(cluster.error(
                "proxy-url",
                format!("is not an http, https or socks5 URL\n  {REMEDY}"),
            )),
        }
    }

    pub(super) fn from_environment(server: &Url) -> Result<Option<Self>, Error> {
        let Some((setting, value)) = variable(if server.is_https() {
            "HTTPS_PROXY"
        } else {
            "HTTP_PROXY"
        }) else {
            return Ok(None);
        };
        let (_, exempt) = variable("NO_PROXY").unwrap_or_default();
        if no_proxy::bypasses(server, &exempt) {
            return Ok(None);
        }
        if !server.is_https()
            && env::var_os("REQUEST_METHOD").is_some_and(|method| !method.is_empty())
        {
            let message = format!(
                "{setting} is not trusted in a CGI program, where a request's header can set it"
            );
            return Err(Error::new(ErrorKind::File, message));
        }
        let url = Url::parse(&value).ok_or_else(|| malformed(&setting))?;
        Ok(Some(Self { url, setting }))
    }

    /// The whole URL, with its password and its port.
    pub(super) fn uri_with_credentials(&self) -> Result<Uri, Error> {
        let Url {
            host, port, user, ..
        } = &self.url;
        // Go takes every other scheme for HTTP.
        let scheme = if self.url.is_socks() || self.url.is_https() {
            &self.url.scheme
        } else {
            "http"
        };
        let encode =
            |text| percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC);
        let text = match user {
            Some(user) => format!(
                "{scheme}://{}:{}@{host}:{port}",
                encode(&user.name),
                encode(&user.password)
            ),
            None => format!("{scheme}://{host}:{port}"),
        };
        text.parse().map_err(|_| malformed(&self.setting))
    }
}

impl fmt::Display for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the proxy {} from {}", self.url, self.setting)
    }
}

fn malformed(setting: &str) -> Error {
    Error::new(
        ErrorKind::File,
        format!("{setting} is not a valid URL\n  {REMEDY}"),
    )
}

/// The name and the value of the upper-case variable, or else of the lower-case one. An empty one is unset.
fn variable(name: &str) -> Option<(String, String)> {
    [name.to_owned(), name.to_ascii_lowercase()]
        .into_iter()
        .find_map(|name| {
            let value = env::var_os(&name).filter(|value| !value.is_empty())?;
            Some((name, value.to_string_lossy().into_owned()))
        })
}
