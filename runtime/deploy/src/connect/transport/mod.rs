//! Carries requests to the server.
//!
//! kube's own transport works on any TLS stack, but it refuses some certificates that kubectl takes, and it hides what
//! a proxy has done. So where this crate knows the stack to be rustls, it assembles the transport itself.

#[cfg(feature = "rustls-tls")]
mod dial;
#[cfg(feature = "rustls-tls")]
mod tls;

use std::time::Duration;

use kube::{Client, Config};

use super::login::ClientCertificate;
use super::proxy::Proxy;
use super::url::Url;
use crate::{Error, ErrorKind};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// The way to a server.
pub(super) struct Route {
    pub(super) server: Url,
    pub(super) proxy: Option<Proxy>,
    /// What to trust, whom to impersonate, and the namespace. It holds no credentials.
    pub(super) config: Config,
}

impl Route {
    /// A client with a pool of connections of its own, which sends each request once.
    #[cfg(feature = "rustls-tls")]
    pub(super) fn open(&self, certificate: Option<&ClientCertificate>) -> Result<Client, Error> {
        use hyper_util::rt::{TokioExecutor, TokioTimer};
        use kube::client::{Body, ConfigExt};

        let mut config = self.config();
        let dialer = dial::Dialer::new(self, tls::Tls::new(&config, certificate)?)?;
        config.headers.extend(dialer.header_for_proxy());
        let pool = hyper_util::client::legacy::Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .build::<_, Body>(dialer.into_connector());
        let service = tower::ServiceBuilder::new()
            .layer(config.base_uri_layer())
            .layer(config.extra_headers_layer().map_err(unusable)?)
            .service(pool);
        Ok(Client::new(service, config.default_namespace))
    }

    /// A client with a pool of connections of its own, which sends each request once.
    #[cfg(not(feature = "rustls-tls"))]
    pub(super) fn open(&self, certificate: Option<&ClientCertificate>) -> Result<Client, Error> {
        use base64::Engine;
        use base64::engine::general_purpose::STANDARD;

        let mut config = self.config();
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        config.default_retry = false;
        config.proxy_url = self
            .proxy
            .as_ref()
            .map(Proxy::uri_with_credentials)
            .transpose()?;
        if let Some(certificate) = certificate {
            config.auth_info.client_certificate_data = Some(STANDARD.encode(&certificate.chain));
            config.auth_info.client_key_data = Some(STANDARD.encode(&certificate.key).into());
        }
        Client::try_from(config).map_err(|error| match error.to_string() {
            // kube blames the key for this.
            cause if cause.contains("UnsupportedCertVersion") => {
                unusable("its X.509 v1 client certificate needs the `rustls-tls` feature of crdsmith-runtime")
            }
            cause => unusable(cause),
        })
    }

    fn config(&self) -> Config {
        let mut config = self.config.clone();
        let uses_tls = self.server.is_https()
            || self
                .proxy
                .as_ref()
                .is_some_and(|proxy| proxy.url.is_https());
        if !uses_tls || config.accept_invalid_certs {
            // Otherwise the system's authorities are loaded, and a small container may have none.
            config.root_cert = Some(Vec::new());
        }
        config
    }
}

fn unusable(cause: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::File,
        format!("the kubeconfig cannot be used: {cause}"),
    )
}
