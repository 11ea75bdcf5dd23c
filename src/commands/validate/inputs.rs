//! The files to check, cut into batches that can be checked in parallel.

use std::iter;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use crdsmith_schema::{Error, Parsed, Part, Source, manifest_files};

use super::secrets;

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
pub(super) struct Offset(u64);

impl Offset {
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
    pub(super) fn reaches(&self, offset: Offset) -> bool {
        offset.0 <= self.stop.load(Ordering::Relaxed)
    }

    /// The parts up to the first that is past a limit, which may turn out while they are read.
    pub(super) fn reached<'a>(&self, parts: &'a [Part]) -> impl Iterator<Item = &'a Part> {
        parts
            .iter()
            .take_while(|part| self.reaches(Offset::of(part)))
    }

    /// Parses one of its parts. A part that is past a limit ends the input.
    pub(super) fn parse(&self, part: &Part) -> Result<Parsed, Error> {
        let parsed = part.clone().parse();
        if parsed.as_ref().is_err_and(Error::is_past_limit) {
            self.stop.fetch_min(Offset::of(part).0, Ordering::Relaxed);
        }
        parsed
    }

    /// The rest of a file that comes in pieces is not at hand, so it always may.
    pub(super) fn may_hold_secret(&self, source: &Source) -> bool {
        let search = || secrets::is_mentioned(source.text());
        source.is_piece() || *self.mentions_secret.get_or_init(search)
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
            Batch::Parts(parts) => self.reached(parts).next().is_some(),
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

impl Inputs {
    pub(super) fn list(paths: &[PathBuf]) -> Self {
        let mut inputs = Vec::new();
        for named in paths {
            let mut found = manifest_files(named);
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
    pub(super) fn batches(&self, wanted: Wanted) -> impl Iterator<Item = (&Input, Batch)> + Send {
        let inputs = self.0.iter();
        inputs.flat_map(move |input| iter::repeat(input).zip(input.batches(wanted)))
    }
}
