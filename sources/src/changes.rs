//! Writes all files or none.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::Error;

/// Writes and removals that wait for [`commit`](Self::commit).
#[derive(Clone, Debug, Default)]
pub struct Changes {
    writes: BTreeMap<PathBuf, Vec<u8>>,
    /// Each file, with the folder below which its emptied parents are removed too.
    removals: Vec<(PathBuf, PathBuf)>,
}

impl Changes {
    /// Writes a file, unless it already has this content with either kind of line end.
    pub fn write(&mut self, file: PathBuf, content: Vec<u8>) {
        if fs::read(&file).is_ok_and(|old| old == content || with_line_feeds(&old) == content) {
            self.writes.remove(&file);
        } else {
            self.writes.insert(file, content);
        }
    }

    /// Removes a file, and the folders below `within` that this leaves empty.
    pub fn remove(&mut self, file: PathBuf, within: &Path) {
        self.removals.push((file, within.to_owned()));
    }

    /// The files that would change.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        let removed = self.removals.iter().map(|(file, _)| file);
        self.writes.keys().chain(removed)
    }

    /// Reads a file as it will be after the writes.
    pub(crate) fn read(&self, file: &Path) -> io::Result<Vec<u8>> {
        match self.writes.get(file) {
            Some(content) => Ok(content.clone()),
            None => fs::read(file),
        }
    }

    /// Carries out the changes.
    ///
    /// # Errors
    /// A file cannot be written or removed. All are first written under temporary names, so a full
    /// disk or a missing permission changes nothing.
    pub fn commit(self) -> Result<(), Error> {
        let mut staged = Vec::new();
        for (file, content) in self.writes {
            // A link stays a link.
            let file = fs::canonicalize(&file).unwrap_or(file);
            match TemporaryFile::for_target(&file, &content) {
                Ok(temporary) => staged.push((temporary, file)),
                Err(error) => return Err(Error::io(&file, "written", error)),
            }
        }
        for folder in staged.iter().filter_map(|(_, file)| file.parent()) {
            fs::create_dir_all(folder).map_err(|error| Error::io(folder, "created", error))?;
        }
        for (temporary, file) in staged {
            fs::rename(&temporary.0, &file).map_err(|error| Error::io(&file, "written", error))?;
        }
        for (file, within) in self.removals {
            fs::remove_file(&file).map_err(|error| Error::io(&file, "removed", error))?;
            for folder in file.ancestors().skip(1) {
                if folder == within || fs::remove_dir(folder).is_err() {
                    break;
                }
            }
        }
        Ok(())
    }
}

/// A file that is removed on drop. The `tempfile` crate would add four seconds to the cold build
/// of each build script.
struct TemporaryFile(PathBuf);

impl TemporaryFile {
    /// Writes into the nearest existing folder above `target`, so that a rename can put it there.
    fn for_target(target: &Path, content: &[u8]) -> io::Result<Self> {
        let folder = target.ancestors().skip(1).find(|folder| folder.is_dir());
        let name = format!(".crdsmith-{:x}", RandomState::new().hash_one(target));
        let path = folder.unwrap_or(Path::new(".")).join(name);
        let mut file = fs::File::create_new(&path)?;
        let temporary = Self(path);
        if let Ok(old) = target.metadata() {
            file.set_permissions(old.permissions())?;
        }
        file.write_all(content)?;
        Ok(temporary)
    }
}

impl Drop for TemporaryFile {
    fn drop(&mut self) {
        // After a rename there is nothing left to remove.
        let _ = fs::remove_file(&self.0);
    }
}

/// Undoes what git does to text files on Windows.
pub(crate) fn with_line_feeds(bytes: &[u8]) -> Vec<u8> {
    let mut converted = Vec::with_capacity(bytes.len());
    for &byte in bytes {
        if byte == b'\n' && converted.last() == Some(&b'\r') {
            converted.pop();
        }
        converted.push(byte);
    }
    converted
}
