//! The `crdsmith` command: arguments and terminal output.

mod cli;
mod cluster;
mod commands;
mod deploying;
mod kinds;
mod output;
mod review;
mod rules;
mod sources;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use clap::Parser;
use tracing_subscriber::EnvFilter;

// Reading and judging manifests is mostly small allocations, on every core.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// What a command that did its job found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    Yes,
    /// Invalid, unchecked, not ready, stale, breaking or failed.
    No,
}

impl Answer {
    pub(crate) fn yes_if(success: bool) -> Self {
        if success { Self::Yes } else { Self::No }
    }
}

fn main() -> ExitCode {
    let cli = cli::Cli::parse();
    start_logging(cli.verbose);
    match cli.command.run() {
        Ok(Answer::Yes) => ExitCode::SUCCESS,
        Ok(Answer::No) => ExitCode::from(1),
        Err(error) => {
            if !output::is_closed_pipe(&error) {
                output::note(format_args!("error: {}", output::describe(&error)));
            }
            ExitCode::from(2)
        }
    }
}

fn start_logging(verbose: u8) {
    let level = match verbose {
        0 => "warn",
        1 => "info",
        _ => "debug",
    };
    // Only our own crates by default: kube logs whole responses, which may hold a Secret.
    let filter = EnvFilter::try_from_default_env()
        .unwrap_or_else(|_| EnvFilter::new(format!("crdsmith={level}")));
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(io::stderr)
        .without_time()
        .with_target(false)
        .with_ansi(io::stderr().is_terminal())
        .log_internal_errors(false)
        .init();
}
