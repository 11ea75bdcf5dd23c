//! Reads a project's sources, and generates what they ask for.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use crdsmith_schema::{Kind, Source};

use super::{Lock, PinnedFile, SourceSpec, spec};
use crate::Error;
use crate::emit::manifest::{Package, Runtime};
use crate::job::{Generated, Job, read_kinds};
use crate::options::Options;
use crate::output::Changes;
use crate::overrides::Overrides;

#[derive(Clone)]
pub struct Project {
    pub folder: PathBuf,
    pub sources: BTreeMap<String, SourceSpec>,
    pub lock: Lock,
    /// Files that are cached, and that this run has yet to save.
    pub unsaved: HashSet<PathBuf>,
}

impl Project {
    pub const SOURCES: &str = "sources.yaml";
    pub const LOCK: &str = "sources.lock";

    /// The project that `path` is the folder or the `sources.yaml` of.
    pub fn at(path: &Path) -> Result<Option<Self>, Error> {
        let folder = if path.ends_with(Self::SOURCES) {
            path.parent().unwrap_or(path)
        } else {
            path
        };
        let file = folder.join(Self::SOURCES);
        if !file.is_file() {
            return Ok(None);
        }
        let source = Source::read(&file)?;
        // The CRD of a kind called Source is in a file of this name too.
        if source
            .documents()
            .next()
            .is_some_and(|first| first.is_ok_and(|first| first.value.get("apiVersion").is_some()))
        {
            return Ok(None);
        }
        let mut project = Self::new(folder, source.text())?;
        let lock = folder.join(Self::LOCK);
        if lock.exists() {
            project.lock = Lock::parse(Source::read(&lock)?.text(), &lock)?;
        }
        Ok(Some(project))
    }

    /// A project with this `sources.yaml` and an empty lock.
    pub fn new(folder: &Path, sources: &str) -> Result<Self, Error> {
        let sources = spec::parse(sources, &folder.join(Self::SOURCES))?;
        Ok(Self {
            folder: folder.to_owned(),
            sources,
            lock: Lock::default(),
            unsaved: HashSet::new(),
        })
    }

    pub fn saved_path(&self, source: &str, file: &PinnedFile) -> Option<PathBuf> {
        Some(self.folder.join(source).join(file.saved.as_ref()?))
    }

    /// A pinned file, from beside `sources.yaml` or from the cache, checked against the lock.
    pub fn read_pinned(&self, source: &str, file: &PinnedFile) -> Result<Source, Error> {
        let Some(path) = self
            .saved_path(source, file)
            .filter(|path| !self.unsaved.contains(path))
        else {
            let missing = || {
                Error::new(
                    format!("{} is not in the cache", file.url),
                    "run `crdsmith sync`",
                )
            };
            return Ok(Source::new(&file.url, file.cached().ok_or_else(missing)?)?);
        };
        let bytes = std::fs::read(&path).map_err(|error| {
            Error::new(format!("cannot be read: {error}"), "run `crdsmith sync`").in_file(&path)
        })?;
        let changed = || {
            let remedy = "delete it and run `crdsmith sync`; to keep an edited CRD, move it to a source with `paths`";
            Error::new("does not have the SHA-256 that the lock pins", remedy).in_file(&path)
        };
        Ok(Source::new(
            path.display().to_string(),
            file.verify(bytes).ok_or_else(changed)?,
        )?)
    }

    /// The pins of the URLs that a source lists now.
    pub fn pinned_files(&self, source: &str) -> Result<Vec<&PinnedFile>, Error> {
        let pinned = self
            .lock
            .sources
            .get(source)
            .map_or(&[][..], |pin| &pin.files);
        let find = |url: String| {
            let unpinned = || {
                Error::new(
                    format!("{url} is not pinned in {}", Self::LOCK),
                    "run `crdsmith sync`",
                )
            };
            pinned
                .iter()
                .find(|file| file.url == url)
                .ok_or_else(|| unpinned().in_file(&self.folder.join(Self::SOURCES)))
        };
        self.sources
            .get(source)
            .map(SourceSpec::expanded_urls)
            .into_iter()
            .flatten()
            .map(find)
            .collect()
    }

    pub fn paths(&self, source: &str) -> Vec<PathBuf> {
        self.sources
            .get(source)
            .into_iter()
            .flat_map(|spec| &spec.paths)
            .map(|path| self.folder.join(path))
            .collect()
    }

    /// The kinds that a source defines at its version.
    pub fn kinds(&self, source: &str) -> Result<Vec<Kind>, Error> {
        let mut kinds = Vec::new();
        for file in self.pinned_files(source)? {
            kinds.extend(self.read_pinned(source, file)?.kinds()?);
        }
        for path in self.paths(source) {
            read_kinds(&path, &mut |kind| kinds.push(kind))?;
        }
        if kinds.is_empty() {
            let error = Error::new(
                format!("sources.{source}: its files hold no CRD"),
                "use the URL of the raw file, not of a page that shows it",
            );
            return Err(error.in_file(&self.folder.join(Self::SOURCES)));
        }
        Ok(kinds)
    }

    /// What `file` serves and `current` does not, as deprecated versions.
    pub fn dropped_since(
        &self,
        source: &str,
        file: &PinnedFile,
        current: &[Kind],
    ) -> Result<Vec<Kind>, Error> {
        let mut kinds = self.read_pinned(source, file)?.kinds()?;
        for Kind {
            group,
            name,
            versions,
            text_withheld,
            ..
        } in &mut kinds
        {
            // This keeps `crd()` away: installing it would turn off the versions that are served now.
            *text_withheld = true;
            let namesakes = current
                .iter()
                .filter(|kind| kind.group == *group && kind.name == *name);
            let served: Vec<&String> = namesakes
                .flat_map(|kind| &kind.versions)
                .filter(|one| one.served)
                .map(|one| &one.name)
                .collect();
            for version in versions {
                version.served &= !served.contains(&&version.name);
                version.deprecated = true;
                version.deprecation_warning =
                    Some("Upstream no longer serves this version.".to_owned());
            }
        }
        kinds.retain(|kind| kind.versions.iter().any(|version| version.served));
        Ok(kinds)
    }

    /// Adds the sources of a crate to a job, or those that name none.
    pub(crate) fn add_sources(&self, job: &mut Job, package: Option<&str>) -> Result<(), Error> {
        let file = self.folder.join(Self::SOURCES);
        job.watched.extend(
            [file.clone(), self.folder.join(Self::LOCK)]
                .into_iter()
                .filter(|path| path.exists()),
        );
        for (name, source) in self.sources.iter().filter(|(_, source)| {
            source.target.as_ref().map(|target| target.name.as_str()) == package
        }) {
            let settings = job.new_source(
                name,
                Overrides::new(source.options(), Some((&file, name)))?,
                source.feature().cloned(),
            );
            job.watched.extend(self.paths(name));
            let mut kinds = self.kinds(name)?;
            for earlier in self
                .lock
                .sources
                .get(name)
                .into_iter()
                .flat_map(|pin| &pin.dropped)
            {
                kinds.extend(self.dropped_since(name, earlier, &kinds)?);
            }
            kinds
                .into_iter()
                .for_each(|kind| job.add_with(kind, &settings));
        }
        for mut unit in self.lock.types.clone() {
            unit.sources.retain(|name| self.sources.contains_key(name));
            job.records.units.push(unit);
        }
        Ok(())
    }

    fn package(&self, name: &str, default_runtime: &Runtime) -> Result<Package, Error> {
        let sources: Vec<_> = self
            .sources
            .values()
            .filter_map(|source| {
                Some((
                    source,
                    source
                        .target
                        .as_ref()
                        .filter(|target| target.name == name)?,
                ))
            })
            .collect();
        let folders: BTreeSet<_> = sources
            .iter()
            .map(|(_, target)| self.folder.join(&target.path))
            .collect();
        let Ok([folder]) = <[PathBuf; 1]>::try_from(Vec::from_iter(folders)) else {
            let error = Error::new(
                format!("the crate {name} has two paths"),
                "give each of its sources the same one",
            );
            return Err(error.in_file(&self.folder.join(Self::SOURCES)));
        };
        let runtime = sources
            .iter()
            .find_map(|(_, target)| Some(Runtime::named(target.runtime.as_ref()?, &self.folder)));
        Ok(Package {
            name: name.to_owned(),
            folder,
            runtime: runtime.unwrap_or_else(|| default_runtime.clone()),
            metadata: sources
                .iter()
                .flat_map(|(_, target)| target.package.clone())
                .collect(),
        })
    }

    /// Generates each crate, and records all names in the lock: also those of the sources that a build script
    /// generates, since that cannot write here. Gives each output with the name of its crate.
    pub fn generate(
        &mut self,
        default_runtime: &Runtime,
        changes: &mut Changes,
    ) -> Result<Vec<(Option<String>, Generated)>, Error> {
        let (mut outputs, mut types, mut folders) = (Vec::new(), Vec::new(), HashSet::new());
        for name in self.packages() {
            let mut job = self.job(name.as_deref())?;
            job.package = name
                .as_ref()
                .map(|name| self.package(name, default_runtime))
                .transpose()?;
            let folder = job.package.as_ref().map(|package| package.folder.clone());
            let mut generated = job.run()?;
            if let Some(folder) = folder {
                if !folders.insert(folder.clone()) {
                    return Err(
                        Error::new("is the path of two crates", "give each crate its own")
                            .in_file(&folder),
                    );
                }
                changes.replace_folder(&folder, std::mem::take(&mut generated.files))?;
            }
            types.append(&mut generated.records.units);
            outputs.push((name, generated));
        }
        self.lock.types = types;
        self.write_lock(changes)?;
        Ok(outputs)
    }

    /// Brings the lock's names up to date, and generates nothing. Gives the warnings.
    pub fn record_names(&mut self) -> Result<Vec<String>, Error> {
        let (mut types, mut warnings) = (Vec::new(), Vec::new());
        for name in self.packages() {
            let named = self.job(name.as_deref())?.names()?;
            types.extend(named.records.units);
            warnings.extend(named.warnings);
        }
        self.lock.types = types;
        Ok(warnings)
    }

    fn job(&self, package: Option<&str>) -> Result<Job, Error> {
        let mut job = Job::new(Options::default())?;
        self.add_sources(&mut job, package)?;
        Ok(job)
    }

    /// `None` stands for the sources that name no crate.
    fn packages(&self) -> BTreeSet<Option<String>> {
        self.sources
            .values()
            .map(|source| source.target.as_ref().map(|target| target.name.clone()))
            .collect()
    }

    pub fn write_lock(&self, changes: &mut Changes) -> Result<(), Error> {
        changes.write(
            self.folder.join(Self::LOCK),
            self.lock.to_text()?.into_bytes(),
        );
        Ok(())
    }
}
