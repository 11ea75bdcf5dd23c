//! Runs the user's `git`, `kustomize`, `kubectl` and `helm`.

use std::io::{self, ErrorKind};
use std::process::{Command, Stdio};

/// Why a program gave no output.
#[derive(Debug)]
pub(crate) enum Failure {
    /// It is not on PATH.
    Missing,
    /// It does not start.
    Io(io::Error),
    /// It failed, with these words. They may quote its input, and so a Secret.
    Refused(String),
}

/// Gives what the command prints.
pub(crate) fn run(command: &mut Command) -> Result<Vec<u8>, Failure> {
    let output = match command.stdin(Stdio::null()).output() {
        Ok(output) => output,
        Err(error) if error.kind() == ErrorKind::NotFound => return Err(Failure::Missing),
        Err(error) => return Err(Failure::Io(error)),
    };
    if output.status.success() {
        return Ok(output.stdout);
    }
    let said = String::from_utf8_lossy(&output.stderr);
    Err(Failure::Refused(said.into_owned()))
}
