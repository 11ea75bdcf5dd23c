//! The record by which a later command completes a commit that was killed, or takes it back.
//!
//! Its first line lists the steps. A second line is added once all temporary files are whole, and
//! from then on the commit counts as made. The file is locked while its writer lives.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{self, Path, PathBuf};

use same_file::Handle;

use super::staging::{Staging, Step};
use crate::Error;

const NAME: &str = ".crdsmith-journal";
const DECIDED: &str = "commit\n";

/// The id, and each step. Paths are from the journal's folder, which may be moved or copied.
type Record = (u64, Vec<(PathBuf, Option<usize>)>);

pub(super) struct Journal {
    folder: PathBuf,
    file: File,
}

impl Journal {
    /// Waits for a commit that is under way, and settles one that was killed.
    pub(super) fn recover(folder: &Path) -> Result<(), Error> {
        if folder.join(NAME).is_file() {
            Self::open(folder)?.close()?;
        }
        Ok(())
    }

    /// An empty journal that nobody else has.
    pub(super) fn open(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(NAME);
        fs::create_dir_all(folder).map_err(|error| Error::io(folder, "created", error))?;
        if path.is_symlink() {
            return Err(Error::new("is a link", "delete it").in_file(&path));
        }
        let mut journal = Self {
            folder: folder.to_owned(),
            file: lock(&path).map_err(|error| Error::io(folder, "written", error))?,
        };
        let mut left = Vec::new();
        let read = journal.file.read_to_end(&mut left);
        read.map_err(|error| Error::io(&path, "read", error))?;
        if !left.is_empty() {
            journal.settle(&left)?;
            let emptied = journal.file.set_len(0).and_then(|()| journal.file.rewind());
            emptied.map_err(|error| journal.unwritten(error))?;
        }
        Ok(journal)
    }

    fn settle(&self, left: &[u8]) -> Result<(), Error> {
        let decided = left.strip_suffix(DECIDED.as_bytes());
        // If the first line was cut short, nothing had been staged.
        let Ok((id, steps)) = serde_json::from_slice::<Record>(decided.unwrap_or(left)) else {
            return Ok(());
        };
        let steps = steps.into_iter().map(|(file, removes)| Step {
            file: self.folder.join(file),
            removes,
        });
        let staging = Staging::new(id, steps.collect());
        if decided.is_some() {
            return staging.finish();
        }
        staging.discard();
        Ok(())
    }

    pub(super) fn begin(&mut self, staging: &Staging) -> Result<(), Error> {
        let written = self.write_steps(staging);
        written.map_err(|error| self.unwritten(error))
    }

    fn write_steps(&mut self, staging: &Staging) -> io::Result<()> {
        let mut record: Record = (staging.id, Vec::new());
        for step in &staging.steps {
            let file = match step.file.strip_prefix(&self.folder) {
                Ok(relative) => relative.to_owned(),
                Err(_) => path::absolute(&step.file)?,
            };
            record.1.push((file, step.removes));
        }
        let line = serde_json::to_string(&record)? + "\n";
        self.file.write_all(line.as_bytes())
    }

    /// Passes the point after which a killed commit is completed.
    pub(super) fn decide(&mut self) -> Result<(), Error> {
        let written = self.file.write_all(DECIDED.as_bytes());
        written.map_err(|error| self.unwritten(error))
    }

    pub(super) fn close(self) -> Result<(), Error> {
        let path = self.folder.join(NAME);
        fs::remove_file(&path).map_err(|error| Error::io(&path, "removed", error))
    }

    fn unwritten(&self, error: io::Error) -> Error {
        Error::io(&self.folder.join(NAME), "written", error)
    }
}

fn lock(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.read(true).write(true).create(true);
    loop {
        let file = options.open(path)?;
        // Some network file systems have no locks. The check of the originals still guards those.
        let _ = file.lock();
        // The writer that we waited for has removed its file.
        if Handle::from_path(path).ok() == Some(Handle::from_file(file.try_clone()?)?) {
            return Ok(file);
        }
    }
}
