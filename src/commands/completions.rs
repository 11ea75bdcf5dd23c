//! `crdsmith completions`.

use std::io::{self, Write};

use crate::Answer;

/// Print a completion script for a shell
#[derive(clap::Args)]
pub(crate) struct Args {
    shell: clap_complete::Shell,
}

impl Args {
    pub(crate) fn run(self, mut command: clap::Command) -> anyhow::Result<Answer> {
        // The generator panics on a failed write, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "crdsmith", &mut script);
        io::stdout().write_all(&script)?;
        Ok(Answer::Yes)
    }
}
