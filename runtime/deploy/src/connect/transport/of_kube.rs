//! kube's transport, on whichever TLS stack the final binary has chosen.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kube::Client;

use super::{CONNECT_TIMEOUT, Route, unusable};
use crate::Error;
use crate::connect::credentials::ClientCertificate;

impl Route {
    pub(in crate::connect) fn open(
        &self,
        certificate: Option<&ClientCertificate>,
    ) -> Result<Client, Error> {
        let mut config = self.config();
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        config.default_retry = false;
        if let Some(proxy) = &self.proxy {
            config.proxy_url = Some(proxy.uri_with_credentials()?);
        }
        if let Some(certificate) = certificate {
            config.auth_info.client_certificate_data = Some(STANDARD.encode(&certificate.chain));
            config.auth_info.client_key_data = Some(STANDARD.encode(&certificate.key).into());
        }
        Client::try_from(config).map_err(|error| {
            // kube blames the key for this. The stack's own error type cannot be named here.
            if error.to_string().contains("UnsupportedCertVersion") {
                return unusable("its X.509 v1 client certificate needs the `rustls-tls` feature of crdsmith-runtime");
            }
            unusable(error)
        })
    }
}
