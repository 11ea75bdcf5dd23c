//! The corpora: real CRDs, and objects with the verdicts that they should get.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::process::run;
use crate::{Result, cache, or_panic};

/// The folder in `CRDSMITH_CORPUS`, which holds `readiness/`, `verdicts/`, `yaml-dialect/` and `crd-catalog.tar.xz`.
pub fn corpus() -> PathBuf {
    or_panic(locate())
}

/// The corpus's catalog of CRDs, as `OWNER/PROJECT/GROUP/VERSION/FILE`. It is unpacked into the cache on first use.
pub fn crd_catalog() -> PathBuf {
    or_panic(unpack_catalog())
}

fn locate() -> Result<PathBuf> {
    cache::folder_from_env("CRDSMITH_CORPUS")?
        .ok_or_else(|| "CRDSMITH_CORPUS is not set, and the corpora cannot be downloaded".into())
}

pub(crate) fn unpack_catalog() -> Result<PathBuf> {
    let archive = locate()?.join("crd-catalog.tar.xz");
    let size = fs::metadata(&archive).map_err(|error| format!("cannot read {}: {error}", archive.display()))?.len();
    let unpacked = cache::entry("corpus", &format!("{size} bytes"), |folder| {
        fs::create_dir(folder)?;
        run(Command::new("tar").arg("-xJf").arg(&archive).current_dir(folder)).map(drop)
    })?;
    Ok(unpacked.join("crd-catalog"))
}
