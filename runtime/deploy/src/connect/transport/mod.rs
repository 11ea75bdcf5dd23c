//! Carries requests to the server.
//!
//! kube's own transport works on any TLS stack, but it refuses some certificates that kubectl
//! takes, and it hides what a proxy has done. So where this crate knows the stack to be rustls, it
//! assembles the transport itself.

#[cfg(not(feature = "rustls-tls"))]
mod of_kube;
#[cfg(feature = "rustls-tls")]
mod own;

use std::time::Duration;

use kube::Config;

use super::proxy::Proxy;
use super::url::Url;
use crate::{Error, ErrorExt, ErrorKind};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// The way to a server. Its `open` gives a client with a pool of connections of its own, which
/// sends each request once.
pub(super) struct Route {
    pub(super) server: Url,
    pub(super) proxy: Option<Proxy>,
    /// What to trust, whom to impersonate, and the namespace. It holds no credentials.
    pub(super) config: Config,
}

impl Route {
    fn config(&self) -> Config {
        let mut config = self.config.clone();
        let proxy = self.proxy.as_ref();
        let uses_tls = self.server.is_https() || proxy.is_some_and(|proxy| proxy.url.is_https());
        if !uses_tls || config.accept_invalid_certs {
            // Otherwise the system's authorities are loaded, and a small container may have none.
            config.root_cert = Some(Vec::new());
        }
        config
    }
}

/// It keeps no source, since an error about a client's key may hold a part of that key.
fn unusable(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::File, cause.to_string()).about("the kubeconfig cannot be used")
}
