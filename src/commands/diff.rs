//! `crdsmith diff`.

use std::path::PathBuf;

use crdsmith_manifests::review::Release;

use crate::Answer;
use crate::review::ReviewArgs;

/// Compare two releases of some CRDs. Exits 1 if a change can break manifests, Rust code or a
/// cluster
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A file or a folder of CRDs
    old: PathBuf,
    /// The same, after the change
    new: PathBuf,
    #[command(flatten)]
    review: ReviewArgs,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Answer> {
        let releases = [Release::read(&self.old)?, Release::read(&self.new)?];
        let review = self.review.review(vec![releases])?;
        self.review.print(&review)?;
        Ok(Answer::yes_if(!review.finds_a_break()))
    }
}
