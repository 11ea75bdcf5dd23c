//! `crdsmith validate`.

mod crds;
mod inputs;
mod judge;
mod old;
mod ordered;
mod report;
mod secrets;
mod snippet;
mod verdict;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::bail;
use crdsmith_schema::Error;

pub(crate) use self::inputs::manifests;
use self::inputs::{Batch, Input, Inputs, Mark};
use self::judge::Judge;
use self::old::OldObjects;
use self::report::{Entry, Format, Printer, Style};
use self::verdict::{Tally, Verdict};
use crate::kinds::{FromClusterArgs, KindArgs};
use crate::{Answer, output};

/// Check manifests offline, and say what the API server would
///
/// Objects are checked against the bundled kinds, those of --crds, and the CRDs among the manifests themselves.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The objects as they are stored now. Those found here are judged as updates; repeatable
    #[arg(long, value_name = "PATH")]
    old: Vec<PathBuf>,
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
        if self
            .paths
            .iter()
            .chain(&self.old)
            .filter(|path| path.as_os_str() == "-")
            .count()
            > 1
        {
            bail!("standard input can be read only once, but `-` is given twice");
        }
        let mut kinds = self.kinds.load_over(self.cluster.load()?)?;
        let old = OldObjects::load(&self.old, self.cluster.namespace())?;
        let inputs = Inputs::list(&self.paths);
        let mut secret_kinds = HashSet::new();
        for defined in crds::find(&inputs) {
            if defined.has_secret {
                secret_kinds.insert(defined.kind.name.clone());
            }
            kinds.add(defined.kind);
        }

        let judge = Judge::new(kinds, secret_kinds, old);
        let style = Style::new(self.format, self.allow_unchecked, self.deny_warnings);
        let mut printer = Printer::start(style)?;
        let tally = judge_all(&inputs, &judge, style, &mut printer)?;
        printer.finish(&tally)?;
        if tally.unreadable > 0 {
            bail!("not all of the input could be read");
        }
        if tally.objects() == 0 {
            bail!("the input holds no object");
        }
        let is_doubtful = (tally.unchecked > 0 && !self.allow_unchecked)
            || (tally.warnings > 0 && self.deny_warnings);
        Ok(Answer::yes_if(tally.invalid == 0 && !is_doubtful))
    }
}

fn judge_all(
    inputs: &Inputs,
    judge: &Judge,
    style: Style,
    printer: &mut Printer,
) -> anyhow::Result<Tally> {
    let (mut tally, mut is_empty, mut is_blank) = (Tally::default(), true, true);
    ordered::map(
        inputs.batches(|_| true),
        |(input, batch)| {
            (
                input,
                matches!(batch, Batch::End),
                judge_batch(input, batch, judge, style),
            )
        },
        |(input, is_end, judged)| {
            let (entries, has_content) = judged?;
            is_blank &= !has_content;
            // Another thread may have judged a document before the limit ahead of it was found.
            for (_, entry) in entries.into_iter().filter(|(mark, _)| input.reaches(*mark)) {
                is_empty = false;
                printer.print(entry, &mut tally)?;
            }
            if is_end && is_empty {
                let error = Error::new("holds no object").in_file(input.name(), None);
                // As with kubectl, a folder may hold an empty file: a chart's template often renders to nothing.
                // And a `List` of nothing is no mistake.
                match input.is_named && is_blank {
                    true => printer
                        .print(style.render(&Verdict::unreadable(&error, None)), &mut tally)?,
                    false => output::note(format_args!("warning: {error}")),
                }
            }
            if is_end {
                (is_empty, is_blank) = (true, true);
            }
            anyhow::Ok(())
        },
    )?;
    Ok(tally)
}

/// The entries, and whether any part had content.
fn judge_batch(
    input: &Input,
    batch: Batch,
    judge: &Judge,
    style: Style,
) -> anyhow::Result<(Vec<(Mark, Entry)>, bool)> {
    let (mut entries, mut has_content) = (Vec::new(), false);
    match batch {
        Batch::Parts(parts) => {
            for part in parts
                .iter()
                .take_while(|part| input.reaches(Mark::of(part)))
            {
                has_content |= judge.part(part, input, &mut |verdict| {
                    entries.push((Mark::of(part), style.render(&verdict)))
                })?;
            }
        }
        Batch::Unreadable(error) => entries.push((
            Mark::default(),
            style.render(&Verdict::unreadable(&error, None)),
        )),
        Batch::End => {}
    }
    Ok((entries, has_content))
}
