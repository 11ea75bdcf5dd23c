//! `crdsmith validate`.

mod hint;
mod inputs;
mod ordered;
mod report;
mod snippet;
mod verdict;

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::path::PathBuf;

use anyhow::bail;
use crdsmith_check::StoredObjects;
use crdsmith_manifests::{Checker, DefinedKinds, KnownKinds, may_define_kinds};
use crdsmith_schema::{Error, KubernetesVersion, Position, Source, manifest_files};
use crdsmith_sources::GroupKind;

use self::inputs::{Batch, Input, Inputs};
use self::report::{Entry, Format, Printer, Style};
use self::verdict::{Text, Verdict};
use crate::kinds::{FromClusterArgs, KindArgs};
use crate::{Answer, output};

/// Check manifests offline, and say what the API server would
///
/// Objects are checked against the built-in and bundled kinds, those of --crds, and the CRDs among
/// the manifests themselves.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The objects as they are stored now. Those found here are judged as updates; repeatable
    #[arg(long, value_name = "PATH")]
    old: Vec<PathBuf>,
    /// The release of Kubernetes whose verdict to give, such as 1.34. By default that of
    /// --from-cluster, or else of ./crd-sources/sources.yaml, or else the newest
    #[arg(long, value_name = "VERSION")]
    kubernetes_version: Option<KubernetesVersion>,
    /// Succeed even if some objects could not be checked in full
    #[arg(long)]
    allow_unchecked: bool,
    /// Fail on warnings too, such as a null that server-side apply refuses
    #[arg(long)]
    deny_warnings: bool,
    /// How to print the results
    #[arg(short = 'o', long = "output", value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    kinds: KindArgs,
    #[command(flatten)]
    cluster: FromClusterArgs,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Answer> {
        let paths = self.paths.iter().chain(&self.old);
        if paths.filter(|path| *path == "-").count() > 1 {
            bail!("standard input can be read only once, but `-` is given twice");
        }
        let mut kinds = self
            .kinds
            .load_over(self.cluster.load()?, self.kubernetes_version)?;
        let old = self.read_old()?;
        let inputs = Inputs::list(&self.paths);
        add_defined_kinds(&inputs, &mut kinds);
        let checker = Checker::new(kinds, old);

        let style = Style::new(self.format, self.allow_unchecked, self.deny_warnings);
        let mut printer = Printer::start(style)?;
        let without_schema = check_all(&inputs, &checker, style, &mut printer)?;
        let counts = printer.finish()?;
        if let Some(hint) = hint::hint(&without_schema, &self.paths) {
            output::note(hint);
        }
        if counts.unreadable > 0 {
            bail!("not all of the input could be read");
        }
        if counts.objects() == 0 {
            bail!("the input holds no object");
        }
        let is_doubtful = (counts.unchecked > 0 && !self.allow_unchecked)
            || (counts.warnings > 0 && self.deny_warnings);
        Ok(Answer::yes_if(counts.invalid == 0 && !is_doubtful))
    }

    fn read_old(&self) -> Result<StoredObjects, Error> {
        let mut stored = StoredObjects::new(self.cluster.namespace());
        for file in self.old.iter().flat_map(|path| manifest_files(path)) {
            let file = file?;
            let source = Source::read(&file)?;
            // It is what a failed `kubectl get` leaves behind.
            if self.old.contains(&file) && source.text().trim().is_empty() {
                let error = Error::new("is empty").in_file(source.name(), None);
                return Err(error.with_remedy("leave out --old if nothing is stored yet"));
            }
            for document in source.documents() {
                let mut document = document?;
                let object = document.value.take();
                stored.add(object).map_err(|error| document.place(error))?;
            }
        }
        Ok(stored)
    }
}

fn add_defined_kinds(inputs: &Inputs, kinds: &mut KnownKinds) {
    let read = |(input, batch): (&Input, Batch)| match batch {
        Batch::Parts(parts) => DefinedKinds::in_parts(parts, &input.state),
        _ => DefinedKinds::default(),
    };
    let Ok(()) = ordered::map(inputs.batches(may_define_kinds), read, |defined| {
        kinds.add(defined);
        Ok::<(), Infallible>(())
    });
}

/// The rendered verdicts of one batch.
struct CheckedBatch<'a> {
    input: &'a Input,
    /// Each with the position of its document, if it has one.
    entries: Vec<(Option<Position>, Entry)>,
    /// False if it has only comments and empty documents.
    has_content: bool,
    ends_input: bool,
    without_schema: Vec<GroupKind>,
}

/// Returns the kinds of the objects that lacked a schema.
fn check_all(
    inputs: &Inputs,
    checker: &Checker,
    style: Style,
    printer: &mut Printer,
) -> anyhow::Result<BTreeSet<GroupKind>> {
    let mut without_schema = BTreeSet::new();
    let (mut has_entries, mut has_content) = (false, false);
    let check = |(input, batch)| check_batch(input, batch, checker, style);
    ordered::map(inputs.batches(|_| true), check, |checked| {
        let checked = checked?;
        let input = checked.input;
        has_content |= checked.has_content;
        without_schema.extend(checked.without_schema);
        for (position, entry) in checked.entries {
            // Another thread may have checked a document before the limit ahead of it was found.
            if position.is_none_or(|position| input.state.reaches(&position)) {
                has_entries = true;
                printer.print(entry)?;
            }
        }
        if checked.ends_input && !has_entries {
            let error = Error::new("holds no object").in_file(input.name(), None);
            // As with kubectl, a folder may hold an empty file: a chart's template often renders to
            // nothing. And a `List` of nothing is no mistake.
            if input.is_named && !has_content {
                printer.print(style.render(&Verdict::unreadable(&error, None)))?;
            } else {
                output::note(format_args!("warning: {error}"));
            }
        }
        if checked.ends_input {
            (has_entries, has_content) = (false, false);
        }
        anyhow::Ok(())
    })?;
    Ok(without_schema)
}

fn check_batch<'a>(
    input: &'a Input,
    batch: Batch,
    checker: &Checker,
    style: Style,
) -> anyhow::Result<CheckedBatch<'a>> {
    let (mut entries, mut has_content) = (Vec::new(), false);
    let mut without_schema = Vec::new();
    let ends_input = matches!(batch, Batch::End);
    match batch {
        Batch::Parts(parts) => {
            for part in input.state.reached(parts) {
                let checked = checker.check_part(&part, &input.state)?;
                has_content |= checked.has_content;
                let text = Text {
                    part: &part,
                    quoting: checked.quoting,
                };
                let entry =
                    |verdict: Verdict<'_>| (Some(part.position().clone()), style.render(&verdict));
                match checked.objects {
                    Ok(objects) => {
                        for (document, report) in objects {
                            without_schema.extend(hint::kinds_without_schema(&document, &report));
                            entries.push(entry(Verdict::new(&document, text, &report)));
                        }
                    }
                    Err(error) => entries.push(entry(Verdict::unreadable(&error, Some(text)))),
                }
            }
        }
        Batch::Unreadable(error) => {
            entries.push((None, style.render(&Verdict::unreadable(&error, None))));
        }
        Batch::End => {}
    }
    Ok(CheckedBatch {
        input,
        entries,
        has_content,
        ends_input,
        without_schema,
    })
}
