//! The files to judge, cut into batches that can be judged side by side.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use crdsmith_schema::{Error, Part, Source, files};

use super::secrets;

/// Enough text to make handing it to a thread worth while.
const BATCH_BYTES: usize = 32 << 10;

pub(super) struct Inputs(Vec<Input>);

pub(super) struct Input {
    path: Result<PathBuf, Error>,
    /// It was not merely found in a folder.
    pub(super) is_named: bool,
    /// The text is wanted twice, and a pipe gives it only once.
    piped: Option<OnceLock<Result<Source, Error>>>,
    /// The first document that is past a limit. Nothing after it is read.
    stop: AtomicU64,
    mentions_secret: OnceLock<bool>,
}

pub(super) enum Batch {
    /// Neighbouring documents.
    Parts(Vec<Part>),
    Unreadable(Error),
    /// The file has no more.
    End,
}

/// Where a document starts in its file, as a number that sorts.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark(u64);

impl Mark {
    pub(super) fn of(part: &Part) -> Self {
        Self((part.position().line as u64) << 32 | part.position().column as u64)
    }
}

impl Input {
    pub(super) fn name(&self) -> String {
        match &self.path {
            Ok(path) if path == "-" => "<stdin>".to_owned(),
            Ok(path) => path.display().to_string(),
            Err(error) => error.file().unwrap_or_default().to_owned(),
        }
    }

    /// Whether no earlier document was past a limit.
    pub(super) fn reaches(&self, mark: Mark) -> bool {
        mark.0 <= self.stop.load(Ordering::Relaxed)
    }

    pub(super) fn end_at(&self, mark: Mark) {
        self.stop.fetch_min(mark.0, Ordering::Relaxed);
    }

    pub(super) fn may_hold_secret(&self, source: &Source) -> bool {
        source.is_piece()
            || *self
                .mentions_secret
                .get_or_init(|| secrets::is_mentioned(source.text()))
    }

    fn sources(&self) -> Box<dyn Iterator<Item = Result<Source, Error>> + Send> {
        match (&self.path, &self.piped) {
            (Ok(path), None) => Box::new(Source::read_in_pieces(path)),
            (Ok(path), Some(piped)) => {
                Box::new([piped.get_or_init(|| Source::read(path)).clone()].into_iter())
            }
            (Err(error), _) => Box::new([Err(error.clone())].into_iter()),
        }
    }

    fn batches(&self, wanted: fn(&str) -> bool) -> impl Iterator<Item = Batch> + Send {
        let items = self.sources().flat_map(move |source| {
            let parts = source
                .as_ref()
                .ok()
                .filter(|source| wanted(source.text()))
                .map(Source::parts);
            parts
                .into_iter()
                .flatten()
                .filter(move |part| wanted(part.text()))
                .map(Ok)
                .chain(source.err().map(Err))
        });
        let mut items = items
            .take_while(|item| {
                item.as_ref()
                    .map_or(true, |part| self.reaches(Mark::of(part)))
            })
            .fuse()
            .peekable();
        let batches = std::iter::from_fn(move || {
            let (mut parts, mut bytes) = (Vec::new(), 0);
            while let Some(Ok(part)) = items.next_if(|item| item.is_ok() && bytes < BATCH_BYTES) {
                bytes += part.text().len().max(64);
                parts.push(part);
            }
            if parts.is_empty() {
                items.next()?.err().map(Batch::Unreadable)
            } else {
                Some(Batch::Parts(parts))
            }
        });
        batches.chain([Batch::End])
    }
}

/// The files that a path stands for. kustomize's own file is no manifest.
pub(crate) fn manifests(path: &Path) -> Vec<Result<PathBuf, Error>> {
    let is_kustomization = |file: &PathBuf| {
        file != path
            && (file.ends_with("kustomization.yaml") || file.ends_with("kustomization.yml"))
    };
    files(path)
        .into_iter()
        .filter(|file| !file.as_ref().is_ok_and(is_kustomization))
        .collect()
}

impl Inputs {
    pub(super) fn list(paths: &[PathBuf]) -> Self {
        let mut inputs = Vec::new();
        for named in paths {
            let mut found = manifests(named);
            if found.is_empty() {
                let error = Error::new("holds no manifest")
                    .with_remedy("only .yaml, .yml and .json files are read");
                found.push(Err(error.in_file(named.display().to_string(), None)));
            }
            let is_pipe = named == "-" || !(named.is_dir() || named.is_file());
            inputs.extend(found.into_iter().map(|path| Input {
                is_named: path.as_ref() == Ok(named),
                path,
                piped: is_pipe.then(OnceLock::new),
                stop: AtomicU64::new(u64::MAX),
                mentions_secret: OnceLock::new(),
            }));
        }
        Self(inputs)
    }

    /// The documents whose text is `wanted`.
    pub(super) fn batches(
        &self,
        wanted: fn(&str) -> bool,
    ) -> impl Iterator<Item = (&Input, Batch)> + Send {
        self.0
            .iter()
            .flat_map(move |input| input.batches(wanted).map(move |batch| (input, batch)))
    }
}
