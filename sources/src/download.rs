//! Reads a URL from the network or from a mirror.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

use crate::Error;
use crate::url::{host_and_path, without_credentials};

/// The reader would refuse more.
const MAX_BYTES: u64 = 128 << 20;

/// Where downloads come from.
#[derive(Debug)]
pub struct Downloader {
    mirror: Option<PathBuf>,
    agent: Agent,
    on_download: fn(&str),
}

impl Downloader {
    /// Uses the mirror that `CRDSMITH_MIRROR` names. Without one it uses the network, through the
    /// proxy that `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY` choose.
    pub fn from_env() -> Self {
        let mirror = env::var_os("CRDSMITH_MIRROR").filter(|folder| !folder.is_empty());
        Self::with_proxy(mirror.map(PathBuf::from), Proxy::try_from_env())
    }

    /// Reads `mirror/HOST/PATH`, or else the network with no proxy.
    pub fn new(mirror: Option<PathBuf>) -> Self {
        Self::with_proxy(mirror, None)
    }

    fn with_proxy(mirror: Option<PathBuf>, proxy: Option<Proxy>) -> Self {
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
        let config = Agent::config_builder()
            .proxy(proxy)
            .tls_config(tls.build())
            .user_agent(concat!("crdsmith/", env!("CARGO_PKG_VERSION")))
            .timeout_resolve(Some(Duration::from_secs(10)))
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_per_read(Some(Duration::from_secs(20)))
            .timeout_global(Some(Duration::from_secs(300)));
        Self {
            mirror,
            agent: config.build().into(),
            on_download: |_| {},
        }
    }

    /// Calls `report` before each download, with a URL that holds no credentials.
    #[must_use]
    pub fn on_download(mut self, report: fn(&str)) -> Self {
        self.on_download = report;
        self
    }

    pub(crate) fn get(&self, url: &str) -> Result<Vec<u8>, Error> {
        let shown = without_credentials(url);
        (self.on_download)(&shown);
        if let Some(mirror) = &self.mirror {
            return read_mirror(mirror, url, &shown);
        }
        self.request(url).map_err(|error| {
            let help = "check the URL and the version; without a network, set CRDSMITH_MIRROR";
            Error::new(format!("cannot download {shown}: {error}"), help).with_source(error)
        })
    }

    fn request(&self, url: &str) -> Result<Vec<u8>, ureq::Error> {
        // A redirect must not turn a verified download into an unverified one.
        let is_https = url.starts_with("https:");
        let request = self.agent.get(url).config().https_only(is_https).build();
        let body = request.call()?.into_body();
        body.into_with_config().limit(MAX_BYTES).read_to_vec()
    }
}

fn read_mirror(mirror: &Path, url: &str, shown: &str) -> Result<Vec<u8>, Error> {
    let mut path = mirror.to_owned();
    for segment in host_and_path(url).split('/') {
        if segment == ".." {
            let message = format!("{shown} leads out of the mirror");
            return Err(Error::new(message, "write the URL without `..`"));
        }
        path.push(segment);
    }
    fs::read(&path).map_err(|error| {
        let path = path.display();
        let message = format!("{shown} is not in the mirror, at {path}: {error}");
        Error::new(message, "check the URL and the version").with_source(error)
    })
}
