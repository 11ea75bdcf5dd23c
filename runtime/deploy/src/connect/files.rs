//! Finds the kubeconfig files, and explains it if they name no context.

use std::env;
use std::path::{Path, PathBuf};

use super::kubeconfig::{Kubeconfig, unusable};
use crate::Error;

/// Where the kubeconfig is looked for.
pub(super) enum Files {
    /// The one that the caller has named, which must exist.
    Named(PathBuf),
    /// Those of `KUBECONFIG`.
    Listed(Vec<PathBuf>),
    Home(Option<PathBuf>),
}

impl Files {
    pub(super) fn choose(named: &Path) -> Self {
        if !named.as_os_str().is_empty() {
            return Self::Named(named.to_owned());
        }
        match env::var_os("KUBECONFIG") {
            Some(list) if !list.is_empty() => Self::Listed(env::split_paths(&list).collect()),
            _ => Self::Home(env::home_dir().map(|home| home.join(".kube").join("config"))),
        }
    }

    pub(super) fn read(&self) -> Result<Kubeconfig, Error> {
        let paths = match self {
            Self::Named(path) => std::slice::from_ref(path),
            Self::Listed(paths) => paths.as_slice(),
            Self::Home(path) => path.as_slice(),
        };
        let mut kubeconfig = Kubeconfig::default();
        for path in paths {
            // A file that cannot be read is not passed over, since the next one may choose another
            // cluster.
            let is_missing = matches!(path.try_exists(), Ok(false));
            if !is_missing || matches!(self, Self::Named(_)) {
                kubeconfig.add(path)?;
            }
        }
        Ok(kubeconfig)
    }

    pub(super) fn missing_context(&self, name: &str, kubeconfig: &Kubeconfig) -> Error {
        if kubeconfig.files.is_empty() {
            let cause = match self {
                // CI systems often put the file's content, and so its credentials, where its path
                // belongs.
                Self::Listed(paths) if paths.iter().any(|path| looks_like_content(path)) => {
                    "KUBECONFIG holds text that is not a path".to_owned()
                }
                Self::Listed(paths) => {
                    format!("KUBECONFIG names no file that exists: {}", list(paths))
                }
                _ => "KUBECONFIG is not set, and there is no ~/.kube/config".to_owned(),
            };
            let error = unusable(format!("found no cluster: {cause}"));
            return error.with_help("set KUBECONFIG to the path of a kubeconfig");
        }
        let files = list(&kubeconfig.files);
        let names: Vec<&str> = kubeconfig.contexts.keys().map(String::as_str).collect();
        if names.is_empty() {
            return unusable(format!(
                "found no cluster: no context is defined in {files}"
            ));
        }
        let message = match name {
            "" => format!("no current context is set in {files}"),
            _ => format!("the context `{name}` is not defined in {files}"),
        };
        unusable(message).with_help(format!("choose one of {}", names.join(", ")))
    }
}

fn list(paths: &[PathBuf]) -> String {
    let names: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    names.join(", ")
}

fn looks_like_content(path: &Path) -> bool {
    let text = path.to_string_lossy();
    text.len() > 255 || text.contains(['\n', '{'])
}
