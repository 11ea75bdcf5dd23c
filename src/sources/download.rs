//! Fetches files into the cache, from the network or from a mirror.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use crdsmith_codegen::__cli::{Changes, PinnedFile, cache, sha256};
use ureq::tls::{RootCerts, TlsConfig};

use crate::output;

/// The reader would refuse more.
const MAX_BYTES: u64 = 128 << 20;

pub(crate) enum Downloader {
    Mirror(PathBuf),
    Network(ureq::Agent),
}

impl Downloader {
    pub(crate) fn new() -> Self {
        if let Some(mirror) =
            std::env::var_os("CRDSMITH_MIRROR").filter(|folder| !folder.is_empty())
        {
            return Self::Mirror(mirror.into());
        }
        // The default configuration takes its proxy from HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY.
        let config = ureq::Agent::config_builder()
            .tls_config(
                TlsConfig::builder()
                    .root_certs(RootCerts::PlatformVerifier)
                    .build(),
            )
            .user_agent(concat!("crdsmith/", env!("CARGO_PKG_VERSION")))
            .timeout_resolve(Some(Duration::from_secs(10)))
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_per_read(Some(Duration::from_secs(20)))
            .timeout_global(Some(Duration::from_secs(300)));
        Self::Network(config.build().into())
    }

    /// Downloads a file that has no pin yet.
    pub(crate) fn pin(&self, url: &str) -> anyhow::Result<PinnedFile> {
        let bytes = self.get(url)?;
        let file = PinnedFile {
            url: url.to_owned(),
            sha256: sha256(&bytes),
            saved: None,
        };
        self.keep(&file, bytes)?;
        Ok(file)
    }

    /// The content of a pinned file, from the cache if it is there.
    pub(crate) fn fetch(&self, file: &PinnedFile) -> anyhow::Result<Vec<u8>> {
        if let Some(bytes) = file.cached() {
            return Ok(bytes);
        }
        let bytes = self.get(&file.url)?;
        let found = sha256(&bytes);
        let Some(bytes) = file.verify(bytes) else {
            bail!(
                "{}: wrong checksum: its SHA-256 is {found}, but the lock pins {}\n  \
                 help: if upstream really changed the file, remove its entry from sources.lock and sync again",
                without_credentials(&file.url),
                file.sha256
            );
        };
        self.keep(file, bytes.clone())?;
        Ok(bytes)
    }

    pub(crate) fn keep(&self, file: &PinnedFile, bytes: Vec<u8>) -> anyhow::Result<()> {
        let mut changes = Changes::default();
        changes.write(cache(&file.sha256), bytes);
        changes
            .commit()
            .context("cannot fill the cache, which CRDSMITH_CACHE moves")
    }

    fn get(&self, url: &str) -> anyhow::Result<Vec<u8>> {
        let shown = without_credentials(url);
        output::note(format_args!("Fetching {shown}"));
        match self {
            Self::Mirror(folder) => {
                let path = mirrored(folder, url)?;
                std::fs::read(&path)
                    .with_context(|| format!("{shown} is not in the mirror, at {}", path.display()))
            }
            Self::Network(agent) => {
                // Otherwise a redirect could take a verified download to an unverified one.
                let request = agent
                    .get(url)
                    .config()
                    .https_only(url.starts_with("https:"))
                    .build();
                let body = request.call().and_then(|mut response| {
                    response
                        .body_mut()
                        .with_config()
                        .limit(MAX_BYTES)
                        .read_to_vec()
                });
                body.map_err(|error| {
                    let remedy =
                        "check the URL and the version; without a network, set CRDSMITH_MIRROR";
                    anyhow::anyhow!("cannot download {shown}: {error}\n  help: {remedy}")
                })
            }
        }
    }
}

/// A URL without its user and its query, where tokens stand.
pub(crate) fn without_credentials(url: &str) -> String {
    let (scheme, rest) = url
        .split('?')
        .next()
        .unwrap_or_default()
        .split_once("://")
        .unwrap_or_default();
    let user = rest
        .split('/')
        .next()
        .and_then(|authority| authority.rfind('@'))
        .map_or(0, |at| at + 1);
    format!("{scheme}://{}", &rest[user..])
}

fn mirrored(folder: &Path, url: &str) -> anyhow::Result<PathBuf> {
    let url = without_credentials(url);
    let location = url
        .split_once("://")
        .unwrap_or_default()
        .1
        .split('#')
        .next()
        .unwrap_or_default();
    ensure!(
        location.split('/').all(|segment| segment != ".."),
        "{url} leads out of the mirror"
    );
    Ok(location
        .split('/')
        .fold(folder.to_owned(), |path, segment| path.join(segment)))
}
