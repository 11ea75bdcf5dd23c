//! An API server that holds nothing, and notes who has asked.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{
    DigitallySignedStruct, DistinguishedName, ServerConfig, ServerConnection, SignatureScheme,
    StreamOwned,
};
use serde_json::{Value, json};

use super::certificate;

#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub(crate) method: String,
    pub(crate) target: String,
    /// By their names in lower case. The values of a repeated one are joined by commas.
    pub(crate) headers: BTreeMap<String, String>,
    /// The name of the client's certificate.
    pub(crate) certificate: Option<&'static str>,
}

impl Request {
    pub(crate) fn read(stream: &mut impl BufRead) -> Option<Self> {
        let mut lines = stream.lines().map_while(Result::ok);
        let first = lines.next()?;
        let mut words = first.split(' ').map(str::to_owned);
        let mut headers = BTreeMap::<String, String>::new();
        for line in lines.take_while(|line| !line.is_empty()) {
            let (name, value) = line.split_once(": ")?;
            let values = headers.entry(name.to_lowercase()).or_default();
            *values = if values.is_empty() {
                value.to_owned()
            } else {
                format!("{values},{value}")
            };
        }
        Some(Self {
            method: words.next()?,
            target: words.next()?,
            headers,
            certificate: None,
        })
    }

    pub(crate) fn path(&self) -> &str {
        self.target.split('?').next().unwrap()
    }
}

type Answer = dyn Fn(&Request) -> (u16, Value) + Send + Sync;

/// It runs until the tests end.
pub(crate) struct Server {
    pub(crate) port: u16,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// With no certificate it speaks plain HTTP.
    pub(crate) fn start(
        certificate: Option<&str>,
        answer: impl Fn(&Request) -> (u16, Value) + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            port: listener.local_addr().unwrap().port(),
            requests: Arc::default(),
        };
        let tls = certificate.map(tls);
        let (requests, answer) = (server.requests.clone(), Arc::new(answer));
        thread::spawn(move || {
            for mut stream in listener.incoming().map_while(Result::ok) {
                let (tls, requests, answer) = (tls.clone(), requests.clone(), answer.clone());
                thread::spawn(move || {
                    let Some(tls) = tls else {
                        return serve(stream, None, &requests, &*answer);
                    };
                    let mut connection = ServerConnection::new(tls).unwrap();
                    connection.complete_io(&mut stream).ok()?;
                    let name = connection
                        .peer_certificates()
                        .map(|chain| name_of(&chain[0]));
                    serve(
                        StreamOwned::new(connection, stream),
                        name,
                        &requests,
                        &*answer,
                    )
                });
            }
        });
        server
    }

    /// The requests since the last call.
    pub(crate) fn take(&self) -> Vec<Request> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

fn serve(
    stream: impl Read + Write,
    certificate: Option<&'static str>,
    requests: &Mutex<Vec<Request>>,
    answer: &Answer,
) -> Option<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let request = Request {
            certificate,
            ..Request::read(&mut stream)?
        };
        let (code, body) = answer(&request);
        requests.lock().unwrap().push(request);
        let body = body.to_string();
        let head = format!(
            "HTTP/1.1 {code} X\r\ncontent-type: application/json\r\ncontent-length: {}",
            body.len()
        );
        stream
            .get_mut()
            .write_all(format!("{head}\r\n\r\n{body}").as_bytes())
            .ok()?;
    }
}

/// Enough discovery for `kubectl get configmaps`, and an empty list for all else.
pub(crate) fn empty_cluster(request: &Request) -> (u16, Value) {
    let maps =
        json!({"name": "configmaps", "namespaced": true, "kind": "ConfigMap", "verbs": ["list"]});
    let path = request.path();
    let body = match &path[path.find("/api").unwrap_or(0)..] {
        "/api" => json!({"kind": "APIVersions", "versions": ["v1"]}),
        "/apis" => json!({"kind": "APIGroupList", "apiVersion": "v1", "groups": []}),
        "/api/v1" => json!({"kind": "APIResourceList", "groupVersion": "v1", "resources": [maps]}),
        _ => json!({"kind": "ConfigMapList", "apiVersion": "v1", "metadata": {}, "items": []}),
    };
    (200, body)
}

pub(crate) fn status(code: u16, message: &str) -> (u16, Value) {
    (
        code,
        json!({"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": code, "message": message}),
    )
}

fn load(name: &str) -> CertificateDer<'static> {
    CertificateDer::from_pem_file(certificate(&format!("{name}.crt"))).unwrap()
}

fn name_of(certificate: &CertificateDer) -> &'static str {
    ["alice", "version-1"]
        .into_iter()
        .find(|name| load(name) == *certificate)
        .unwrap()
}

fn tls(name: &str) -> Arc<ServerConfig> {
    let key = PrivateKeyDer::from_pem_file(certificate("server.key")).unwrap();
    let builder = ServerConfig::builder_with_provider(default_provider().into());
    let builder = builder
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_client_cert_verifier(Arc::new(Anyone));
    builder
        .with_single_cert(vec![load(name)], key)
        .unwrap()
        .into()
}

/// Asks for a certificate and believes it, as rustls could not verify one of version 1.
#[derive(Debug)]
struct Anyone;

impl ClientCertVerifier for Anyone {
    fn client_auth_mandatory(&self) -> bool {
        false
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        Ok(ClientCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        default_provider()
            .signature_verification_algorithms
            .supported_schemes()
    }
}
