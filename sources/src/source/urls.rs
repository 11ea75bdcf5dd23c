//! A source that lists the URL of each file.

use http::Uri;

use super::{PinnedFile, Remote, SourceSpec};
use crate::Error;
use crate::url::without_credentials;
#[cfg(feature = "fetch")]
use crate::{Cache, Downloader};

pub(super) struct Urls<'a>(pub(super) &'a SourceSpec);

impl Urls<'_> {
    fn has_placeholder(&self) -> bool {
        self.0.urls.iter().any(|url| url.contains("{version}"))
    }

    fn expanded(&self) -> impl Iterator<Item = String> {
        self.0.urls.iter().map(|url| self.0.expand(url))
    }
}

impl Remote for Urls<'_> {
    fn check(&self) -> Result<(), Error> {
        if self.0.version.is_none() && self.has_placeholder() {
            let message = "a URL holds `{version}`, but there is no version";
            return Err(Error::new(message, "give it a `version`"));
        }
        self.0.urls.iter().try_for_each(|url| self.0.check_url(url))
    }

    fn select<'a>(&self, pinned: &'a [PinnedFile]) -> Result<Vec<&'a PinnedFile>, Error> {
        let mut files = Vec::new();
        for url in self.expanded() {
            let Some(file) = pinned.iter().find(|file| file.url == url) else {
                let url = without_credentials(&url);
                let message = format!("{url} is not pinned in sources.lock");
                return Err(Error::new(message, "run `crdsmith sync`"));
            };
            files.push(file);
        }
        Ok(files)
    }

    #[cfg(feature = "fetch")]
    fn pin(
        &self,
        known: &[PinnedFile],
        cache: &Cache,
        downloader: &Downloader,
    ) -> Result<Vec<PinnedFile>, Error> {
        let mut files: Vec<PinnedFile> = Vec::new();
        for url in self.expanded() {
            if files.iter().any(|file| file.url == url) {
                continue;
            }
            files.push(match known.iter().find(|file| file.url == url) {
                Some(file) => file.clone(),
                None => PinnedFile::new(&url, downloader.get(&url)?, cache)?,
            });
        }
        Ok(files)
    }

    #[cfg(feature = "fetch")]
    fn follows_version(&self) -> bool {
        self.has_placeholder()
    }

    #[cfg(feature = "fetch")]
    fn as_pinned(&self, pin: &super::Pin) -> SourceSpec {
        SourceSpec {
            urls: pin.files.iter().map(|file| file.url.clone()).collect(),
            ..self.0.clone()
        }
    }

    #[cfg(feature = "fetch")]
    fn keys(&self) -> Vec<(&'static str, serde_json::Value)> {
        vec![("urls", self.0.urls.clone().into())]
    }
}

impl SourceSpec {
    /// A source of these files, with `{version}` in place of the version. Unless one is given, the
    /// version is the first path segment like `v1.2` that all URLs have.
    pub fn from_urls(urls: &[String], version: Option<String>) -> Self {
        let version = version.or_else(|| shared_version(urls));
        let text = version.as_deref().unwrap_or_default();
        Self {
            urls: urls.iter().map(|url| with_placeholder(url, text)).collect(),
            version,
            ..Self::default()
        }
    }
}

fn shared_version(urls: &[String]) -> Option<String> {
    let uris: Result<Vec<Uri>, _> = urls.iter().map(|url| url.parse()).collect();
    let uris = uris.ok()?;
    for segment in uris.first()?.path().split('/') {
        let has_it = |uri: &Uri| uri.path().split('/').any(|other| other == segment);
        if is_version(segment) && uris.iter().all(has_it) {
            return Some(segment.to_owned());
        }
    }
    None
}

/// Whether text is like `v1.2` or `1.2.3-rc.1`.
fn is_version(text: &str) -> bool {
    let text = text.strip_prefix('v').unwrap_or(text);
    let (numbers, _) = text.split_once(['-', '+']).unwrap_or((text, ""));
    numbers.contains('.') && numbers.split('.').all(|part| part.parse::<u32>().is_ok())
}

/// The host stays as it is, even if its digits spell the version.
fn with_placeholder(url: &str, version: &str) -> String {
    match url.match_indices('/').nth(2) {
        Some((start, _)) if !version.is_empty() && !url.contains("{version}") => {
            let (host, path) = url.split_at(start);
            format!("{host}{}", path.replace(version, "{version}"))
        }
        _ => url.to_owned(),
    }
}
