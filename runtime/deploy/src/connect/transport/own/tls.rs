//! Makes rustls take the certificates that Go takes.

use std::sync::Arc;

use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder};
use kube::Config;
use kube::client::ConfigExt;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};

use crate::Result;
use crate::connect::credentials::ClientCertificate;
use crate::connect::transport::unusable;

#[derive(Clone)]
pub(super) struct Tls {
    config: Arc<ClientConfig>,
    server_name: Option<ServerName<'static>>,
}

impl Tls {
    pub(super) fn new(config: &Config, certificate: Option<&ClientCertificate>) -> Result<Self> {
        // kube does the same under its feature of this name, as rustls cannot choose when both
        // providers are built.
        #[cfg(feature = "aws-lc-rs")]
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();

        // kube's verifiers serve for the system's authorities, for none, and for a Pod's, which it
        // reads again.
        let mut for_kube = config.clone();
        let authorities = for_kube.root_cert.as_mut().map(std::mem::take);
        let authorities = authorities.unwrap_or_default();
        let mut tls = for_kube
            .rustls_client_config()
            .map_err(|error| unusable(&error).with_source(error))?;
        let provider = tls.crypto_provider().clone();
        if !authorities.is_empty() && config.root_cert_file.is_none() {
            let verifier = Verifier::new(authorities, provider.clone())?;
            tls.dangerous().set_certificate_verifier(Arc::new(verifier));
        }
        if let Some(certificate) = certificate {
            let key = certified_key(certificate, &provider)?;
            tls.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(key));
        }
        let server_name = config.tls_server_name.clone().map(ServerName::try_from);
        let Ok(server_name) = server_name.transpose() else {
            return Err(unusable("its tls-server-name is not a host name"));
        };
        Ok(Self {
            config: Arc::new(tls),
            server_name,
        })
    }

    /// Adds TLS to the connections of `inner` that are for an `https` URL.
    pub(super) fn over<C>(&self, inner: C) -> HttpsConnector<C> {
        let mut builder = HttpsConnectorBuilder::new()
            .with_tls_config((*self.config).clone())
            .https_or_http();
        if let Some(name) = &self.server_name {
            builder = builder.with_server_name_resolver(FixedServerNameResolver::new(name.clone()));
        }
        builder.enable_http1().wrap_connector(inner)
    }
}

/// rustls would parse the certificate to compare it with the key, and it cannot parse X.509 v1,
/// which `openssl x509 -req` long made by default. Only the server has to understand it.
fn certified_key(
    certificate: &ClientCertificate,
    provider: &CryptoProvider,
) -> Result<CertifiedKey> {
    let chain: Vec<_> = CertificateDer::pem_slice_iter(&certificate.chain)
        .map_while(Result::ok)
        .collect();
    let leaf = chain
        .first()
        .ok_or_else(|| unusable("the client certificate is not a certificate in PEM format"))?;
    let key = PrivateKeyDer::from_pem_slice(&certificate.key)
        .map_err(|_| unusable("the client key is not an unencrypted private key in PEM format"))?;
    let key = provider.key_provider.load_private_key(key).map_err(|_| {
        unusable("the client key is damaged, or is not an ECDSA key, an Ed25519 key or an RSA key of 2048 bits or more")
    })?;
    if let Some(public) = key.public_key() {
        let mut windows = leaf.windows(public.len().max(1));
        if !windows.any(|bytes| bytes == public.as_ref()) {
            let cause = "the client key does not belong to the client certificate";
            return Err(unusable(cause));
        }
    }
    Ok(CertifiedKey::new(chain, key))
}

/// Also trusts a server whose own certificate is one of the authorities, as a self-signed one often
/// is.
#[derive(Debug)]
struct Verifier {
    authorities: Vec<CertificateDer<'static>>,
    standard: Arc<WebPkiServerVerifier>,
}

impl Verifier {
    fn new(authorities: Vec<Vec<u8>>, provider: Arc<CryptoProvider>) -> Result<Self> {
        let authorities: Vec<_> = authorities.into_iter().map(CertificateDer::from).collect();
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(authorities.iter().cloned());
        let standard = WebPkiServerVerifier::builder_with_provider(Arc::new(roots), provider)
            .build()
            .map_err(|_| unusable("its certificate authority is damaged"))?;
        Ok(Self {
            authorities,
            standard,
        })
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let is_authority = self.authorities.iter().any(|known| known == certificate);
        let standard = &self.standard;
        match standard.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            // The dates have passed their check by then, and the name has not had its own.
            Err(error) if is_authority && is_untrusted(&error) => {
                verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.standard
            .verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.standard
            .verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.standard.supported_verify_schemes()
    }
}

/// Whether no authority vouches for the server's certificate, which may be a self-signed one.
fn is_untrusted(error: &rustls::Error) -> bool {
    let rustls::Error::InvalidCertificate(error) = error else {
        return false;
    };
    match error {
        CertificateError::UnknownIssuer | CertificateError::BadSignature => true,
        // rustls has no variant for it, and does not export webpki's.
        CertificateError::Other(other) => other.to_string() == "CaUsedAsEndEntity",
        _ => false,
    }
}

/// Puts the failures that rustls gives only a name into words.
pub(super) fn explain(error: &rustls::Error) -> String {
    if is_untrusted(error) {
        "its certificate is not signed by a certificate authority that the kubeconfig trusts".into()
    } else if matches!(error, rustls::Error::InvalidMessage(_)) {
        "it does not answer in TLS, so its URL may need http://".into()
    } else {
        error.to_string()
    }
}
