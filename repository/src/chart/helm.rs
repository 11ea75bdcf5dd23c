//! Runs `helm template` on a temporary copy of a chart, apart from the user's settings.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use crdsmith_schema::KubernetesVersion;
use walkdir::WalkDir;

use super::contents::Chart;
use crate::program::{self, Failure};

/// Helm refuses a longer name for a release.
const MAX_RELEASE_BYTES: usize = 53;

/// Texts that the copy has in place of some members' own.
pub(super) type Edits = HashMap<usize, String>;

/// What each template and file of CRDs gave, by helm's name for it.
pub(super) type Output = BTreeMap<String, Vec<u8>>;

pub(super) struct Helm {
    pub(super) chart: Chart,
    pub(super) kubernetes: KubernetesVersion,
    pub(super) api_versions: Vec<String>,
}

impl Helm {
    pub(super) fn render(&self, edits: &Edits) -> Result<Output, Failure> {
        let scratch = tempfile::tempdir().map_err(Failure::Io)?;
        let mut command = self.prepare(scratch.path(), edits).map_err(Failure::Io)?;
        // One stream would not tell helm's `# Source:` lines from those that a file holds.
        let folder = scratch.path().join("output");
        command.arg("--include-crds").arg("--output-dir");
        program::run(command.arg(&folder))?;
        let mut output = Output::new();
        for entry in WalkDir::new(&folder).into_iter().flatten() {
            if entry.file_type().is_file()
                && let Ok(path) = entry.path().strip_prefix(&folder)
            {
                let names = Vec::from_iter(path.iter().map(|name| name.to_string_lossy()));
                let bytes = fs::read(entry.path()).map_err(Failure::Io)?;
                output.insert(names.join("/"), bytes);
            }
        }
        Ok(output)
    }

    fn prepare(&self, scratch: &Path, edits: &Edits) -> io::Result<Command> {
        let copy = scratch.join("chart");
        for (index, member) in self.chart.members.iter().enumerate() {
            // What it names in the outer chart is gone, and the subcharts' folders have new names.
            let has_no_say = member.within == ".helmignore";
            let bytes = edits.get(&index).map(String::as_bytes);
            if !has_no_say {
                let path = copy.join(&member.folder).join(&member.within);
                write(&path, bytes.unwrap_or(&member.file.bytes))?;
            }
        }
        for (path, text) in &self.chart.stand_ins {
            write(&copy.join(path), text.as_bytes())?;
        }
        let mut command = isolated(&scratch.join("home"));
        command.arg("template").arg(self.release()).arg(copy);
        command.arg("--namespace=default");
        command.arg(format!("--kube-version={}.0", self.kubernetes));
        for version in &self.api_versions {
            // Helm reads the list as CSV.
            if !version.is_empty() && !version.contains([',', '"', '\n', '\0']) {
                command.arg(format!("--api-versions={version}"));
            }
        }
        for (index, file) in self.chart.given.iter().enumerate() {
            // Helm would take some names for a URL, a list or standard input.
            let path = scratch.join(format!("values-{index}.yaml"));
            write(&path, &file.bytes)?;
            let quoted = path.to_string_lossy().replace('"', "\"\"");
            command.arg(format!("--values=\"{quoted}\""));
        }
        Ok(command)
    }

    /// Most charts make their shortest names for a release that is named after them.
    fn release(&self) -> &str {
        let name = self.chart.name();
        let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        let is_label = name.starts_with(|c: char| c.is_ascii_lowercase())
            && !name.ends_with('-')
            && name.chars().all(is_allowed);
        if is_label && name.len() <= MAX_RELEASE_BYTES {
            name
        } else {
            "release"
        }
    }
}

/// A helm that finds no plugin, repository or cluster. It stays in the current folder, by which
/// version managers choose the program.
fn isolated(home: &Path) -> Command {
    let mut command = Command::new("helm");
    for (name, _) in env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"HELM_") {
            command.env_remove(name);
        }
    }
    for name in ["HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"] {
        command.env(name, home);
    }
    command.env("KUBECONFIG", home.join("kubeconfig"));
    command.env_remove("KUBERNETES_SERVICE_HOST");
    command
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::write(path, bytes)
}
