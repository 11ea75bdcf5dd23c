//! Runs `helm template` on a temporary copy of a chart, apart from the user's settings.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use crdsmith_schema::KubernetesVersion;
use walkdir::WalkDir;

use super::contents::Chart;
use super::template::only_definitions;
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
    pub(super) fn render(
        &self,
        edits: &Edits,
        left_out: &BTreeSet<usize>,
    ) -> Result<Output, Failure> {
        let scratch = tempfile::tempdir().map_err(Failure::Io)?;
        self.copy(scratch.path(), edits, left_out)
            .map_err(Failure::Io)?;
        let mut command = self.command(scratch.path());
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

    /// What one template gives, even if that is not YAML.
    pub(super) fn render_unparsed(
        &self,
        edits: &Edits,
        left_out: &BTreeSet<usize>,
        name: &str,
    ) -> Option<String> {
        let scratch = tempfile::tempdir().ok()?;
        self.copy(scratch.path(), edits, left_out).ok()?;
        let mut command = self.command(scratch.path());
        let output = command.arg("--debug").stdin(Stdio::null()).output().ok()?;
        let output = format!("\n{}", String::from_utf8_lossy(&output.stdout));
        let mut own = String::new();
        let mut is_own = false;
        for piece in output.split("\n---\n# Source: ").skip(1) {
            let (source, text) = piece.split_once('\n').unwrap_or((piece, ""));
            if self.chart.uses.contains_key(source) {
                is_own = source == name;
            }
            if is_own {
                own.extend(["---\n", text, "\n"]);
            }
        }
        Some(own)
    }

    fn copy(&self, scratch: &Path, edits: &Edits, left_out: &BTreeSet<usize>) -> io::Result<()> {
        let copy = scratch.join("chart");
        for (index, member) in self.chart.members.iter().enumerate() {
            let path = copy.join(&member.folder).join(&member.within);
            let edited = edits.get(&index).map(String::as_str);
            if left_out.contains(&index) {
                let text = only_definitions(edited.unwrap_or(member.file.text()));
                write(&path, text.as_bytes())?;
            } else if member.within != ".helmignore" {
                // What that file names is gone, and helm would also apply it to unpacked archives.
                write(&path, edited.map_or(&member.file.bytes, str::as_bytes))?;
            }
        }
        for (path, text) in &self.chart.stand_ins {
            write(&copy.join(path), text.as_bytes())?;
        }
        for (index, file) in self.chart.given.iter().enumerate() {
            write(&values_file(scratch, index), &file.bytes)?;
        }
        Ok(())
    }

    fn command(&self, scratch: &Path) -> Command {
        let mut command = isolated(&scratch.join("home"));
        command.arg("template").arg(self.release());
        command
            .arg(scratch.join("chart"))
            .arg("--namespace=default");
        command.arg(format!("--kube-version={}.0", self.kubernetes));
        for version in &self.api_versions {
            command.arg(list_option("api-versions", version));
        }
        for index in 0..self.chart.given.len() {
            let file = values_file(scratch, index);
            command.arg(list_option("values", &file.to_string_lossy()));
        }
        command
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

/// Helm would take some of the user's own names for a URL, or for standard input.
fn values_file(scratch: &Path, index: usize) -> PathBuf {
    scratch.join(format!("values-{index}.yaml"))
}

/// Helm reads such an option as CSV.
fn list_option(name: &str, item: &str) -> String {
    format!("--{name}=\"{}\"", item.replace('"', "\"\""))
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::write(path, bytes)
}
