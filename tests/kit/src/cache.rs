//! The folder that keeps downloads between runs.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::Result;

/// The path in an environment variable. An empty one counts as unset.
pub(crate) fn path_from_env(variable: &str) -> Option<PathBuf> {
    env::var_os(variable)
        .filter(|value| !value.is_empty())
        .and_then(|value| std::path::absolute(value).ok())
}

/// Like [`path_from_env`], for a folder that has to exist.
pub(crate) fn folder_from_env(variable: &str) -> Result<Option<PathBuf>> {
    match path_from_env(variable) {
        Some(path) if !path.is_dir() => {
            Err(format!("{variable} is {}, which is not a folder", path.display()).into())
        }
        found => Ok(found),
    }
}

fn root() -> Result<PathBuf> {
    let user_cache =
        || path_from_env("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    path_from_env("CRDSMITH_TESTKIT_CACHE")
        .or_else(|| Some(user_cache()?.join("crdsmith-testkit")))
        .ok_or_else(|| "there is no home folder: set CRDSMITH_TESTKIT_CACHE".into())
}

/// The cache's folder `name`, which `fill` creates unless an earlier run did so from the same
/// `recipe`.
pub(crate) fn entry(
    name: &str,
    recipe: &str,
    fill: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    entry_in(&root()?, name, recipe, fill)
}

fn entry_in(
    root: &Path,
    name: &str,
    recipe: &str,
    fill: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    fs::create_dir_all(root)
        .map_err(|error| format!("cannot create {}: {error}", root.display()))?;
    let lock = File::create(root.join(format!("{name}.lock")))?;
    lock.lock()?;

    // A stamp marks the folder as whole, rather than a rename, because a conda environment cannot
    // be moved.
    let folder = root.join(name);
    let stamp = folder.join(".complete");
    if !fs::read_to_string(&stamp).is_ok_and(|stamped| stamped == recipe) {
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fill(&folder)?;
        fs::write(stamp, recipe)?;
    }
    Ok(folder)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::thread;
    use std::time::Duration;

    use super::*;

    #[test]
    fn is_filled_once_when_several_ask_at_once() {
        let root = tempfile::tempdir().unwrap();
        let fills = AtomicUsize::new(0);
        let fill = |folder: &Path| {
            fills.fetch_add(1, Ordering::Relaxed);
            thread::sleep(Duration::from_millis(50));
            Ok(fs::create_dir(folder)?)
        };
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| entry_in(root.path(), "tool", "1", fill).unwrap());
            }
        });
        assert_eq!(fills.load(Ordering::Relaxed), 1);

        entry_in(root.path(), "tool", "2", fill).unwrap();
        assert_eq!(
            fills.load(Ordering::Relaxed),
            2,
            "a new recipe fills it again"
        );
    }

    #[test]
    fn what_a_failed_fill_left_is_discarded() {
        let root = tempfile::tempdir().unwrap();
        let failed = entry_in(root.path(), "tool", "1", |folder| {
            fs::create_dir_all(folder.join("half"))?;
            Err("cut off".into())
        });
        assert_eq!(failed.unwrap_err().to_string(), "cut off");

        let folder = entry_in(root.path(), "tool", "1", |folder| {
            Ok(fs::create_dir(folder)?)
        })
        .unwrap();
        assert!(!folder.join("half").exists());
    }
}
