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

use std::path::PathBuf;

use anyhow::bail;

use self::inputs::Inputs;
use self::judge::Judge;
use self::old::OldObjects;
use self::report::{Format, Printer, Style};
use crate::Answer;
use crate::kinds::{FromClusterArgs, KindArgs};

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
        if self.paths.iter().chain(&self.old).filter(|path| path.as_os_str() == "-").count() > 1 {
            bail!("standard input can be read only once, but `-` is given twice");
        }
        let mut kinds = self.kinds.load_over(self.cluster.load()?)?;
        let old = OldObjects::load(&self.old)?;
        let inputs = Inputs::list(&self.paths);
        crds::find(&inputs).into_iter().for_each(|kind| kinds.add(kind));

        let judge = Judge::new(kinds, old);
        let style = Style::new(self.format, self.allow_unchecked);
        let mut printer = Printer::start(style)?;
        let tally = inputs.judge(&judge, style, &mut printer)?;
        printer.finish(&tally)?;
        if tally.unreadable > 0 {
            bail!("not all of the input could be read");
        }
        if tally.objects() == 0 {
            bail!("the input holds no object");
        }
        Ok(Answer::yes_if(tally.invalid == 0 && (tally.unchecked == 0 || self.allow_unchecked)))
    }
}
