//! Finds the manifests that a path stands for.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::Error;

/// The files that `path` stands for, in a stable order.
///
/// A folder stands for every `.yaml`, `.yml` and `.json` file below it, hidden ones aside. Any other path, `-` included,
/// stands for itself. An entry that cannot be listed gives an error in its place, so it hides no other.
pub fn files(path: &Path) -> Vec<Result<PathBuf, Error>> {
    if !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    WalkDir::new(path)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        })
        .filter(|entry| entry.as_ref().map_or_else(matters, is_manifest))
        .map(|entry| {
            entry.map(DirEntry::into_path).map_err(|error| {
                let cause = error
                    .io_error()
                    .map_or_else(|| error.to_string(), ToString::to_string);
                Error::new(format!("cannot be listed: {cause}"))
                    .in_file(error.path().unwrap_or(path).display().to_string(), None)
            })
        })
        .collect()
}

fn has_manifest_extension(path: &Path) -> bool {
    path.extension().is_some_and(|found| {
        ["yaml", "yml", "json"]
            .iter()
            .any(|known| found.eq_ignore_ascii_case(known))
    })
}

fn is_manifest(entry: &DirEntry) -> bool {
    entry.file_type().is_file() && has_manifest_extension(entry.path())
}

/// A link back to a parent holds nothing new, and editors leave hidden dangling links as lock files. Any other dangling
/// link may have been a folder of manifests.
fn matters(error: &walkdir::Error) -> bool {
    let hidden = |path: &Path| {
        path.file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    error.loop_ancestor().is_none() && (error.depth() == 0 || !error.path().is_some_and(hidden))
}
