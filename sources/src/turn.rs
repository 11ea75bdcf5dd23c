//! Lets the commands that change one project run one after the other.
//!
//! This only saves the later command from failing: a commit itself refuses to write over what
//! another has changed. So the lock can live in the cache, where an interrupted command leaves no
//! stray file in the project.

use std::fs::{self, File, TryLockError};
use std::path::{self, Path};

use crate::cache::{Cache, sha256};

/// A command's turn to change a project. It ends when this is dropped, or the process ends.
#[derive(Debug)]
pub struct Turn {
    _lock: Option<File>,
}

impl Turn {
    /// Waits until no other command has its turn in this folder, after calling `on_wait`.
    pub fn take(folder: &Path, cache: &Cache, on_wait: impl FnOnce()) -> Self {
        let lock = open(folder, cache);
        if let Some(lock) = &lock
            && let Err(TryLockError::WouldBlock) = lock.try_lock()
        {
            on_wait();
            let _ = lock.lock();
        }
        Self { _lock: lock }
    }
}

fn open(folder: &Path, cache: &Cache) -> Option<File> {
    let name = sha256(path::absolute(folder).ok()?.as_os_str().as_encoded_bytes());
    let locks = cache.0.join("locks");
    fs::create_dir_all(&locks).ok()?;
    File::create(locks.join(name)).ok()
}
