//! Gets a packed chart from its repository with the user's `helm`, or from the mirror.

use std::fs;
use std::net::IpAddr;
use std::path::Path;
use std::process::{Command, Stdio};

use crdsmith_schema::Source;
use crdsmith_schema::json::{items, text};
use http::Uri;
use serde_json::Value;

use super::scratch;
use crate::download::{retry, run};
use crate::source::spec::number;
use crate::source::version::is_bare_version;
use crate::url::host_and_path;
use crate::{Downloader, Error, TreeSpec, without_credentials};

const CHECK_URL: &str =
    "check the version, and that the URL is the repository's with the chart's name after it";

pub(super) fn helm() -> Command {
    let mut command = Command::new("helm");
    // With it, helm would print its requests.
    command.env_remove("HELM_DEBUG").stdin(Stdio::null());
    command
}

impl TreeSpec {
    /// The chart that helm would take `reference` for. A repository's local name, as in
    /// `traefik/traefik`, becomes its URL, since other machines do not know the name.
    pub fn of_chart(reference: &str) -> Result<Self, Error> {
        let reference = reference.trim_end_matches('/');
        if reference.contains("://") {
            return Ok(Self::new(reference));
        }
        let (alias, name) = reference.split_once('/').unwrap_or((reference, ""));
        for (other, url) in repositories()? {
            if other == alias {
                return Ok(Self::new(&format!("{url}/{name}")));
            }
        }
        let message = format!("`helm repo list` has no repository called {alias}");
        let help = "write the chart as https://HOST/PATH/NAME or oci://HOST/PATH/NAME";
        Err(Error::new(message, help))
    }
}

/// The name and the URL of each repository that the user has added.
fn repositories() -> Result<Vec<(String, String)>, Error> {
    let job = "look for the chart's repository";
    let listed = match run(helm().args(["repo", "list", "--output=json"]), job, "") {
        Ok(listed) => serde_json::from_slice(&listed).unwrap_or_default(),
        // helm fails when it has none.
        Err(_) => {
            let help = "check that helm works";
            retry(|| run(helm().arg("version"), job, help))?;
            Value::Null
        }
    };
    let entry = |repository: &Value| {
        let url = without_credentials(text(&repository["url"]).trim_end_matches('/'));
        (text(&repository["name"]).to_owned(), url)
    };
    Ok(items(&listed).iter().map(entry).collect())
}

/// Runs helm with these arguments, and then those that name the chart.
fn ask_helm(url: &str, arguments: &[&str], folder: &Path) -> Result<Vec<u8>, Error> {
    let job = format!("get the chart {url}");
    let ask = |arguments: &[&str], chart: &[&str]| {
        // In an empty folder, helm cannot take the chart's name for a path.
        let command = |helm: &mut Command| {
            helm.current_dir(folder).args(arguments).args(chart);
            run(helm, &job, CHECK_URL)
        };
        retry(|| command(&mut helm()))
    };
    if url.starts_with("oci://") {
        return match ask(arguments, &[url]) {
            // As with Docker, a registry on this machine needs no TLS.
            Err(_) if is_loopback(url) => ask(arguments, &["--plain-http", url]),
            answer => answer,
        };
    }
    let (repository, name) = url.rsplit_once('/').unwrap_or_default();
    // helm sends a repository's credentials only if it is called by its name.
    match repositories()?.iter().find(|(_, url)| url == repository) {
        Some((alias, _)) => {
            ask(&["repo", "update", "--"], &[alias])?;
            ask(arguments, &["--", &format!("{alias}/{name}")])
        }
        None => ask(arguments, &["--repo", repository, name]),
    }
}

fn is_loopback(url: &str) -> bool {
    let uri: Uri = url.parse().unwrap_or_default();
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost"
        || host
            .parse()
            .is_ok_and(|address: IpAddr| address.is_loopback())
}

pub(super) fn pull(url: &str, version: &str, downloader: &Downloader) -> Result<Vec<u8>, Error> {
    if let Some(packages) = in_mirror(url, downloader)? {
        let mut packages = packages.iter();
        return match packages.find(|(other, _)| number(other) == number(version)) {
            Some((_, package)) => downloader.get(package),
            None => {
                let message = format!("{url} is not in the mirror at the version {version}");
                Err(Error::new(message, "check the URL and the version"))
            }
        };
    }
    downloader.report(&format!("{url} at {version}"));
    let folder = scratch()?;
    let folder = folder.path();
    ask_helm(url, &["pull", "--version", version], folder)?;
    let package = fs::read_dir(folder).and_then(|mut entries| match entries.next() {
        Some(entry) => fs::read(entry?.path()),
        None => Ok(Vec::new()),
    });
    package.map_err(|error| Error::io(folder, "read", error))
}

/// helm tells only the newest stable version.
pub(super) fn versions(url: &str, downloader: &Downloader) -> Result<Vec<String>, Error> {
    if let Some(packages) = in_mirror(url, downloader)? {
        return Ok(packages.into_iter().map(|(version, _)| version).collect());
    }
    let shown = ask_helm(url, &["show", "chart"], scratch()?.path())?;
    let mut versions = Vec::new();
    // Some releases of helm first say what they pulled.
    for document in Source::new(url, shown)?.documents().flatten() {
        versions.extend(document.value["version"].as_str().map(str::to_owned));
    }
    Ok(versions)
}

/// Each version that the mirror has, with its package's URL, if there is a mirror.
fn in_mirror(url: &str, downloader: &Downloader) -> Result<Option<Vec<(String, String)>>, Error> {
    let (repository, name) = url.rsplit_once('/').unwrap_or_default();
    let Some(folder) = downloader.mirrored(&host_and_path(repository))? else {
        return Ok(None);
    };
    let mut packages = Vec::new();
    let index = folder.join("index.yaml");
    if index.is_file() {
        for document in Source::read(&index)?.documents() {
            for entry in items(&document?.value["entries"][name]) {
                let package = match text(&entry["urls"][0]) {
                    absolute if absolute.contains("://") => absolute.to_owned(),
                    relative => format!("{repository}/{relative}"),
                };
                packages.push((text(&entry["version"]).to_owned(), package));
            }
        }
        return Ok(Some(packages));
    }
    let entries = fs::read_dir(&folder).map_err(|error| {
        let message = format!("{url} is not in the mirror, at {}", folder.display());
        Error::new(message, "put the chart there, with `helm pull`").with_source(error)
    })?;
    for entry in entries.flatten() {
        let file = entry.file_name().to_string_lossy().into_owned();
        if let Some(rest) = file.strip_prefix(&format!("{name}-"))
            && let Some(version) = rest.strip_suffix(".tgz")
            && is_bare_version(version)
        {
            packages.push((version.to_owned(), format!("{repository}/{file}")));
        }
    }
    Ok(Some(packages))
}
