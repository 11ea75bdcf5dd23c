//! Our own transport, on rustls.

mod dial;
mod tls;

use hyper_util::client::legacy::Client as Pool;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::Client;
use kube::client::{Body, ConfigExt};

use super::{Route, unusable};
use crate::Error;
use crate::connect::credentials::ClientCertificate;

impl Route {
    pub(in crate::connect) fn open(
        &self,
        certificate: Option<&ClientCertificate>,
    ) -> Result<Client, Error> {
        let mut config = self.config();
        let dialer = dial::Dialer::new(self, tls::Tls::new(&config, certificate)?)?;
        config.headers.extend(dialer.header_for_proxy());
        let pool = Pool::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .build::<_, Body>(dialer.into_connector());
        let service = tower::ServiceBuilder::new()
            .layer(config.base_uri_layer())
            .layer(
                config
                    .extra_headers_layer()
                    .map_err(|error| unusable(&error).with_source(error))?,
            )
            .service(pool);
        Ok(Client::new(service, config.default_namespace))
    }
}
