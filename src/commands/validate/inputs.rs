//! The files to judge, cut into pieces that can be judged side by side.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crdsmith_schema::{Error, Part, Source, files};

use super::judge::Judge;
use super::report::{Printer, Style};
use super::verdict::{Tally, Verdict};
use super::{ordered, secrets};

/// Enough text to make handing it to a thread worth while.
const BATCH_BYTES: usize = 32 << 10;

pub(super) struct Inputs(Vec<Input>);

pub(super) struct Input {
    path: Result<PathBuf, Error>,
    /// It was not merely found in a folder.
    is_named: bool,
    /// The text is wanted twice. A pipe gives it only once, and a lone file might as well stay in memory.
    kept: Option<OnceLock<Result<Source, Error>>>,
    /// The start of the first document that is past a limit. Nothing after it is read.
    stop: AtomicUsize,
    may_hold_secret: OnceLock<bool>,
}

/// Some neighbouring documents of one file.
pub(super) struct Batch<'a> {
    pub(super) input: &'a Input,
    pub(super) source: Result<Source, Error>,
    pub(super) parts: Vec<Part>,
    is_last: bool,
}

impl Input {
    fn read(&self) -> Result<Source, Error> {
        let read = || Source::read(self.path.as_ref().map_err(Clone::clone)?);
        self.kept.as_ref().map_or_else(read, |kept| kept.get_or_init(read).clone())
    }

    /// Whether an earlier document was past a limit.
    pub(super) fn ends_before(&self, part: &Part) -> bool {
        self.stop.load(Ordering::Relaxed) < part.position().bytes.start
    }

    pub(super) fn end_at(&self, offset: usize) {
        self.stop.fetch_min(offset, Ordering::Relaxed);
    }

    pub(super) fn may_hold_secret(&self, source: &Source) -> bool {
        *self.may_hold_secret.get_or_init(|| secrets::is_mentioned(source.text()))
    }

    fn batches(&self, wanted: fn(&str) -> bool) -> impl Iterator<Item = Batch<'_>> {
        let source = self.read();
        let parts =
            source.as_ref().ok().filter(|source| wanted(source.text())).map(Source::parts).into_iter().flatten();
        let mut parts =
            parts.take_while(|part| !self.ends_before(part)).filter(move |part| wanted(part.text())).peekable();
        let mut is_last = false;
        std::iter::from_fn(move || {
            if is_last {
                return None;
            }
            let (mut taken, mut bytes) = (Vec::new(), 0);
            while let Some(part) = parts.next_if(|_| bytes < BATCH_BYTES) {
                bytes += part.text().len().max(64);
                taken.push(part);
            }
            is_last = parts.peek().is_none();
            Some(Batch { input: self, source: source.clone(), parts: taken, is_last })
        })
    }
}

/// kustomize's own file is no manifest.
pub(super) fn manifests(path: &Path) -> Vec<Result<PathBuf, Error>> {
    let is_kustomization = |file: &PathBuf| {
        file != path && file.file_name().is_some_and(|name| name == "kustomization.yaml" || name == "kustomization.yml")
    };
    files(path).into_iter().filter(|file| !file.as_ref().is_ok_and(is_kustomization)).collect()
}

impl Inputs {
    pub(super) fn list(paths: &[PathBuf]) -> Self {
        let mut inputs = Vec::new();
        for named in paths {
            let mut found = manifests(named);
            if found.is_empty() {
                let error = Error::new("holds no manifest").with_remedy("only .yaml, .yml and .json files are read");
                found.push(Err(error.in_file(named.display().to_string(), None)));
            }
            let is_alone = paths.len() == 1 && found.len() == 1;
            inputs.extend(found.into_iter().map(|path| Input {
                is_named: path.as_ref() == Ok(named),
                kept: (is_alone || !named.is_dir() && (!named.is_file() || named == "-")).then(OnceLock::new),
                path,
                stop: AtomicUsize::new(usize::MAX),
                may_hold_secret: OnceLock::new(),
            }));
        }
        Self(inputs)
    }

    /// The documents whose text is `wanted`. Each file gives at least one batch.
    pub(super) fn batches(&self, wanted: fn(&str) -> bool) -> impl Iterator<Item = Batch<'_>> + Send {
        self.0.iter().flat_map(move |input| input.batches(wanted))
    }

    pub(super) fn judge(&self, judge: &Judge, style: Style, printer: &mut Printer) -> anyhow::Result<Tally> {
        let work = |batch: Batch<'_>| {
            let mut printed = Vec::new();
            if let Err(error) = &batch.source {
                printed.push((0, style.render(&Verdict::unreadable(error, None))));
            }
            for part in batch.parts.iter().take_while(|part| !batch.input.ends_before(part)) {
                let offset = part.position().bytes.start;
                judge.part(part, batch.input, &mut |verdict| printed.push((offset, style.render(&verdict))))?;
            }
            anyhow::Ok(printed)
        };
        let (mut tally, mut is_empty) = (Tally::default(), true);
        let jobs = self.batches(|_| true);
        ordered::map(
            jobs,
            |batch| (batch.input, batch.source.clone().ok().filter(|_| batch.is_last), batch.is_last, work(batch)),
            |(input, ended, is_last, printed)| {
                // Another thread may have judged a document before the limit ahead of it was found.
                for (_, entry) in printed?.into_iter().filter(|(at, _)| *at <= input.stop.load(Ordering::Relaxed)) {
                    is_empty = false;
                    printer.print(entry, &mut tally)?;
                }
                if let Some(source) = ended.filter(|_| is_empty) {
                    report_empty(input, &source, style, printer, &mut tally)?;
                }
                is_empty |= is_last;
                anyhow::Ok(())
            },
        )?;
        Ok(tally)
    }
}

/// As with kubectl, a folder may hold an empty file: a chart's template often renders to nothing.
fn report_empty(
    input: &Input,
    source: &Source,
    style: Style,
    printer: &mut Printer,
    tally: &mut Tally,
) -> anyhow::Result<()> {
    let error = Error::new("holds no object").in_file(source.name(), None);
    if input.is_named {
        let error = error.with_remedy("check the command that wrote it");
        printer.print(style.render(&Verdict::unreadable(&error, None)), tally)?;
    } else {
        crate::output::note(format_args!("warning: {error}"));
    }
    Ok(())
}
