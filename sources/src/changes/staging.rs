//! Temporary files that stand for the changes of one commit.
//!
//! Each lies beside the file that it changes, and a removal has an empty one. That proves that the
//! folder can be written. It also means that a journal which came with someone else's repository
//! can change only folders that came with it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::Error;

pub(super) struct Staging {
    /// Tells this commit's temporary files from any other's.
    pub(super) id: u64,
    /// The writes, and then the removals.
    pub(super) steps: Vec<Step>,
    new_folders: BTreeSet<PathBuf>,
}

pub(super) struct Step {
    pub(super) file: PathBuf,
    /// For a removal, how many of the folders above go too if they are left empty.
    pub(super) removes: Option<usize>,
}

impl Staging {
    pub(super) fn new(id: u64, steps: Vec<Step>) -> Self {
        let mut new_folders = BTreeSet::new();
        for step in &steps {
            let folders = step.file.ancestors().skip(1);
            let missing = folders.take_while(|folder| !folder.exists());
            new_folders.extend(missing.map(Path::to_owned));
        }
        Self {
            id,
            steps,
            new_folders,
        }
    }

    pub(super) fn plan<'a>(
        writes: impl Iterator<Item = &'a PathBuf>,
        removals: &BTreeMap<PathBuf, PathBuf>,
    ) -> Self {
        let mut steps = Vec::new();
        for file in writes {
            // A link stays a link.
            let target = file.is_symlink().then(|| fs::canonicalize(file).ok());
            steps.push(Step {
                file: target.flatten().unwrap_or_else(|| file.clone()),
                removes: None,
            });
        }
        for (file, within) in removals {
            let folders = file.ancestors().skip(1);
            steps.push(Step {
                file: file.clone(),
                removes: Some(folders.take_while(|folder| folder != within).count()),
            });
        }
        Self::new(RandomState::new().hash_one(()), steps)
    }

    fn temporary(&self, index: usize, step: &Step) -> PathBuf {
        let name = format!(".crdsmith-{:x}-{index}", self.id);
        step.file.with_file_name(name)
    }

    /// Creates the temporary files, given the content of each write.
    pub(super) fn write<'a>(
        &self,
        mut contents: impl Iterator<Item = &'a Vec<u8>>,
    ) -> Result<(), Error> {
        for (index, step) in self.steps.iter().enumerate() {
            if let Some(folder) = step.file.parent() {
                fs::create_dir_all(folder).map_err(|error| Error::io(folder, "created", error))?;
            }
            let content = contents.next().map_or(&[][..], Vec::as_slice);
            let written = create(&self.temporary(index, step), &step.file, content);
            written.map_err(|error| step.failed(error))?;
        }
        Ok(())
    }

    /// Carries out the steps whose temporary file is still there, so it can be run again.
    pub(super) fn finish(&self) -> Result<(), Error> {
        for (index, step) in self.steps.iter().enumerate() {
            let temporary = self.temporary(index, step);
            if temporary.is_file() {
                let done = step.carry_out(&temporary);
                done.map_err(|error| step.failed(error))?;
            }
        }
        Ok(())
    }

    pub(super) fn discard(&self) {
        for (index, step) in self.steps.iter().enumerate() {
            // It may never have been written.
            let _ = fs::remove_file(self.temporary(index, step));
        }
    }

    pub(super) fn remove_new_folders(&self) {
        for folder in self.new_folders.iter().rev() {
            // One that is not empty is in use.
            let _ = fs::remove_dir(folder);
        }
    }
}

impl Step {
    fn carry_out(&self, temporary: &Path) -> io::Result<()> {
        let Some(depth) = self.removes else {
            return fs::rename(temporary, &self.file);
        };
        if let Err(error) = fs::remove_file(&self.file)
            && error.kind() != ErrorKind::NotFound
        {
            return Err(error);
        }
        fs::remove_file(temporary)?;
        for folder in self.file.ancestors().skip(1).take(depth) {
            if fs::remove_dir(folder).is_err() {
                break;
            }
        }
        Ok(())
    }

    fn failed(&self, error: io::Error) -> Error {
        match self.removes {
            Some(_) => Error::io(&self.file, "removed", error),
            None => Error::io(&self.file, "written", error),
        }
    }
}

fn create(temporary: &Path, target: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = File::create_new(temporary)?;
    match target.metadata() {
        Ok(old) if old.is_dir() => return Err(ErrorKind::IsADirectory.into()),
        Ok(old) => file.set_permissions(old.permissions())?,
        Err(_) => {}
    }
    file.write_all(content)
}
