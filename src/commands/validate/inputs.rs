//! The files to check, cut into batches that can be checked in parallel.

use std::iter;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crdsmith_manifests::FileState;
use crdsmith_schema::{Error, Part, Source, manifest_files};
use crdsmith_sources::Project;

/// Enough text to make handing it to a thread worth while.
const BATCH_BYTES: usize = 32 << 10;

/// Tells from a text whether it is worth parsing.
type Wanted = fn(&str) -> bool;

pub(super) struct Inputs(Vec<Input>);

pub(super) struct Input {
    path: Result<PathBuf, Error>,
    /// It was not merely found in a folder.
    pub(super) is_named: bool,
    /// The text is wanted twice, and a pipe gives it only once.
    piped: Option<OnceLock<Result<Source, Error>>>,
    pub(super) state: FileState,
}

pub(super) enum Batch {
    /// Neighbouring documents, at least one.
    Parts(Vec<Part>),
    Unreadable(Error),
    /// The file has no more.
    End,
}

impl Input {
    pub(super) fn name(&self) -> String {
        match &self.path {
            Ok(path) if path == "-" => "<stdin>".to_owned(),
            Ok(path) => path.display().to_string(),
            Err(error) => error.file().unwrap_or_default().to_owned(),
        }
    }

    fn sources(&self) -> Box<dyn Iterator<Item = Result<Source, Error>> + Send> {
        let whole = match (&self.path, &self.piped) {
            (Ok(path), None) => return Box::new(Source::read_in_pieces(path)),
            (Ok(path), Some(piped)) => piped.get_or_init(|| Source::read(path)).clone(),
            (Err(error), _) => Err(error.clone()),
        };
        Box::new(iter::once(whole))
    }

    fn batches(&self, wanted: Wanted) -> impl Iterator<Item = Batch> + Send {
        let batches = self.sources().flat_map(move |source| {
            let (parts, error) = match source {
                Ok(source) if wanted(source.text()) => (Some(source.parts()), None),
                Ok(_) => (None, None),
                Err(error) => (None, Some(Batch::Unreadable(error))),
            };
            let parts = parts.into_iter().flatten();
            let mut parts = parts.filter(move |part| wanted(part.text()));
            iter::from_fn(move || next_batch(&mut parts)).chain(error)
        });
        let reached = batches.take_while(|batch| match batch {
            Batch::Parts(parts) => self.state.reaches(parts[0].position()),
            _ => true,
        });
        reached.chain([Batch::End])
    }
}

fn next_batch(parts: &mut impl Iterator<Item = Part>) -> Option<Batch> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    while bytes < BATCH_BYTES
        && let Some(part) = parts.next()
    {
        // Even an empty document takes some work.
        bytes += part.text().len().max(64);
        batch.push(part);
    }
    (!batch.is_empty()).then_some(Batch::Parts(batch))
}

/// A repository's own `sources.yaml` often lies below the folder that is checked.
fn is_project(file: &Path) -> bool {
    file.ends_with(Project::SOURCES) && matches!(Project::at(file), Ok(Some(_)))
}

impl Inputs {
    pub(super) fn list(paths: &[PathBuf]) -> Self {
        let mut inputs = Vec::new();
        for named in paths {
            let mut found = manifest_files(named);
            found.retain(|file| !matches!(file, Ok(file) if file != named && is_project(file)));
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
                state: FileState::default(),
            }));
        }
        Self(inputs)
    }

    /// The documents whose text is `wanted`.
    pub(super) fn batches(&self, wanted: Wanted) -> impl Iterator<Item = (&Input, Batch)> + Send {
        let inputs = self.0.iter();
        inputs.flat_map(move |input| iter::repeat(input).zip(input.batches(wanted)))
    }
}
