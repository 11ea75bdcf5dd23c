//! The files below the paths that the user named, and what to call each.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use crdsmith_schema::Error;
use walkdir::WalkDir;

use crate::account::Reason;
use crate::program;
use crate::settings::Settings;

pub(crate) struct Listing<'a> {
    /// In a stable order.
    pub(crate) files: Vec<File>,
    /// What could not be listed. It may have held manifests.
    pub(crate) errors: Vec<Error>,
    /// Each file that is read in a folder: where it was found, which may be by way of links, and what it
    /// really is. Only the named folder's own links are resolved in the first.
    pub(crate) found: Vec<(PathBuf, PathBuf)>,
    /// The named folders in which there is nothing to read.
    pub(crate) empty_folders: Vec<PathBuf>,
    /// Each named folder, as named and without links.
    folders: Vec<(PathBuf, PathBuf)>,
    pinned: Vec<PathBuf>,
    working_folder: Option<PathBuf>,
    settings: &'a Settings,
}

pub(crate) struct File {
    /// As the user would write it.
    pub(crate) name: PathBuf,
    /// Absolute and without links, so that it tells files apart.
    pub(crate) real: PathBuf,
    /// It was not merely found in a folder.
    pub(crate) is_named: bool,
    /// Why it is not looked into.
    pub(crate) left_out: Option<Reason>,
}

/// The path without links. A pipe, or a file that is missing, keeps its name.
pub(crate) fn real(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

impl<'a> Listing<'a> {
    pub(crate) fn new(paths: &[PathBuf], settings: &'a Settings) -> Self {
        let folders = paths.iter().filter(|path| is_folder(path));
        let mut listing = Self {
            files: Vec::new(),
            errors: Vec::new(),
            found: Vec::new(),
            empty_folders: Vec::new(),
            folders: folders.map(|it| (it.clone(), real(it))).collect(),
            pinned: settings.pinned.iter().map(|it| real(it)).collect(),
            working_folder: dunce::canonicalize(".").ok(),
            settings,
        };
        let named = paths.iter().filter(|path| !is_folder(path));
        let mut seen = HashSet::from_iter(named.map(|path| real(path)));
        for path in paths {
            if is_folder(path) {
                listing.add_folder(path, &mut seen);
                continue;
            }
            let real = real(path);
            let is_excluded = path != "-" && listing.is_excluded(&real);
            listing.files.push(File {
                name: path.clone(),
                real,
                is_named: true,
                left_out: is_excluded.then_some(Reason::Excluded),
            });
        }
        listing
    }

    fn add_folder(&mut self, folder: &Path, seen: &mut HashSet<PathBuf>) {
        let mut found = self.walk(folder, true);
        // Whoever names a folder of generated files means them, though git ignores them all.
        let is_ignored = |file: &File| file.left_out == Some(Reason::Ignored);
        let is_read = |file: &File| file.left_out.is_none();
        if found.0.iter().any(is_ignored) && !found.0.iter().any(is_read) {
            found = self.walk(folder, false);
        }
        let (mut files, errors) = found;
        let is_wanted = |file: &File| is_read(file) || file.left_out == Some(Reason::Excluded);
        if errors.is_empty() && !files.iter().any(is_wanted) {
            self.empty_folders.push(folder.to_owned());
        }
        let root = real(folder);
        for file in files.iter().filter(|file| is_read(file)) {
            let below = file.name.strip_prefix(folder).unwrap_or(&file.name);
            self.found.push((root.join(below), file.real.clone()));
        }
        // A hidden link must not stand in for the visible file that it leads to.
        let read = files.iter().filter(|file| is_read(file));
        let read: HashSet<PathBuf> = read.map(|file| file.real.clone()).collect();
        files.retain(|file| is_read(file) || !read.contains(&file.real));
        files.retain(|file| seen.insert(file.real.clone()));
        self.files.extend(files);
        self.errors.extend(errors);
    }

    fn walk(&self, folder: &Path, asks_git: bool) -> (Vec<File>, Vec<Error>) {
        let (mut files, mut errors) = (Vec::new(), Vec::new());
        let mut ignored = HashSet::new();
        let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name();
        let mut walk = walk
            .into_iter()
            .filter_entry(|entry| entry.file_name() != ".git");
        while let Some(entry) = walk.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let path = error.path().unwrap_or(folder).to_owned();
                    let is_wanted = !ignored.contains(&path)
                        && !is_hidden(&path, folder)
                        && !self.is_excluded_below(&path, folder);
                    // The only other error is a link back to a parent, which holds nothing new.
                    if is_wanted && let Some(cause) = error.into_io_error() {
                        errors.push(crdsmith_schema::unlisted(&path, cause));
                    }
                    continue;
                }
            };
            let (path, is_folder) = (entry.path(), entry.file_type().is_dir());
            let is_ignored = ignored.contains(path);
            if is_folder && !is_ignored {
                if asks_git && (entry.depth() == 0 || path.join(".git").exists()) {
                    ignored.extend(ignored_by_git(path));
                }
                continue;
            }
            if is_folder {
                walk.skip_current_dir();
            } else if !entry.file_type().is_file() {
                continue;
            }
            let real = real(path);
            files.push(File {
                left_out: if is_ignored {
                    Some(Reason::Ignored)
                } else {
                    self.reason_to_leave_out(path, &real, folder)
                },
                name: path.to_owned(),
                real,
                is_named: false,
            });
        }
        (files, errors)
    }

    fn reason_to_leave_out(&self, path: &Path, real: &Path, folder: &Path) -> Option<Reason> {
        let is_pinned = |pinned: &PathBuf| real.starts_with(pinned) && !self.names_inside(pinned);
        if self.is_excluded_below(path, folder) || self.is_excluded(real) {
            Some(Reason::Excluded)
        } else if is_hidden(path, folder) {
            Some(Reason::Hidden)
        } else if self.pinned.iter().any(is_pinned) {
            Some(Reason::Pinned)
        } else if !crdsmith_schema::has_manifest_extension(path) && !path.ends_with("Kustomization")
        {
            Some(Reason::OtherFormat)
        } else {
            None
        }
    }

    fn names_inside(&self, folder: &Path) -> bool {
        self.folders.iter().any(|it| it.1.starts_with(folder))
    }

    fn is_excluded_below(&self, path: &Path, folder: &Path) -> bool {
        let below = path.strip_prefix(folder);
        below.is_ok_and(|below| self.settings.exclude.cover(below))
    }

    pub(crate) fn excludes(&self, path: &Path) -> bool {
        !self.settings.exclude.is_empty() && self.is_excluded(&real(path))
    }

    /// A glob is tried from the working folder, and from each folder that was named.
    fn is_excluded(&self, real: &Path) -> bool {
        let named = self.folders.iter().map(|folder| &folder.1);
        let mut bases = named.chain(&self.working_folder);
        let is_inside = bases.clone().any(|base| real.starts_with(base));
        bases.any(|base| self.is_excluded_below(real, base))
            || (!is_inside && self.settings.exclude.cover(real))
    }

    pub(crate) fn has_folders(&self) -> bool {
        !self.folders.is_empty()
    }

    /// The named folder that holds it, without links.
    pub(crate) fn folder_around(&self, real: &Path) -> Option<&Path> {
        let mut folders = self.folders.iter().map(|folder| folder.1.as_path());
        folders.find(|folder| real.starts_with(folder))
    }

    /// What the user would call a file, which may lie outside what they named.
    pub(crate) fn name(&self, real: &Path) -> PathBuf {
        for (named, folder) in &self.folders {
            match real.strip_prefix(folder) {
                Ok(below) if below == Path::new("") => return named.clone(),
                Ok(below) => return named.join(below),
                Err(_) => {}
            }
        }
        let first = self.files.first().map(|file| &file.name);
        let base = self.working_folder.as_ref();
        let base = base.filter(|_| first.is_none_or(|name| name.is_relative()));
        match base.and_then(|base| pathdiff::diff_paths(real, base)) {
            Some(relative) if relative == Path::new("") => ".".into(),
            Some(relative) => relative,
            None => real.to_owned(),
        }
    }
}

fn is_folder(path: &Path) -> bool {
    path != "-" && path.is_dir()
}

fn is_hidden(path: &Path, folder: &Path) -> bool {
    let mut steps = path.strip_prefix(folder).into_iter().flatten();
    steps.any(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Only git knows which files are tracked in spite of a pattern. Without it nothing is ignored.
fn ignored_by_git(folder: &Path) -> Vec<PathBuf> {
    let mut git = Command::new("git");
    // A hook sets these for the repository that it runs in, which may be another.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        git.env_remove(name);
    }
    // A file system monitor is a program that the repository's own settings would choose.
    git.current_dir(folder).args(["-c", "core.fsmonitor=false"]);
    git.args(["ls-files", "-z", "--others", "--ignored"]);
    git.args(["--exclude-standard", "--directory"]);
    let listed = program::run(&mut git).unwrap_or_default();
    let listed = String::from_utf8_lossy(&listed);
    let names = listed.split_terminator('\0');
    names.map(|name| folder.join(name)).collect()
}
