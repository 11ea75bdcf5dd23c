//! The corpora: real CRDs and installs, and objects with the verdicts that they should get.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::process::run;
use crate::{Result, cache, or_panic};

/// The folder in `CRDSMITH_CORPUS`, which holds `readiness/`, `verdicts/`, `crd-catalog.tar.xz`
/// and `projects.tar.xz`.
pub fn corpus() -> PathBuf {
    or_panic(locate())
}

/// The corpus's catalog of CRDs, as `OWNER/PROJECT/GROUP/VERSION/FILE`. It is unpacked into the
/// cache on first use.
pub fn crd_catalog() -> PathBuf {
    or_panic(unpack_catalog())
}

/// The corpus's manifests and charts, as `OWNER/PROJECT/VERSION/PATH`. They are unpacked into the
/// cache on first use.
pub fn projects() -> PathBuf {
    or_panic(unpack_projects())
}

fn locate() -> Result<PathBuf> {
    cache::folder_from_env("CRDSMITH_CORPUS")?
        .ok_or_else(|| "CRDSMITH_CORPUS is not set, and the corpora cannot be downloaded".into())
}

pub(crate) fn prepare() -> Result<()> {
    unpack_catalog()?;
    unpack_projects().map(drop)
}

fn unpack_catalog() -> Result<PathBuf> {
    Ok(unpack("crd-catalog.tar.xz", "corpus")?.join("crd-catalog"))
}

fn unpack_projects() -> Result<PathBuf> {
    unpack("projects.tar.xz", "projects")
}

fn unpack(archive: &str, cache_entry: &str) -> Result<PathBuf> {
    let archive = locate()?.join(archive);
    let size = fs::metadata(&archive)
        .map_err(|error| format!("cannot read {}: {error}", archive.display()))?
        .len();
    cache::entry(cache_entry, &format!("{size} bytes"), |folder| {
        fs::create_dir(folder)?;
        run(Command::new("tar")
            .arg("-xJf")
            .arg(&archive)
            .current_dir(folder))
        .map(drop)
    })
}
