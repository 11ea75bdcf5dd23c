//! Runs the user's `git` and `helm`.

use std::io::ErrorKind;
use std::process::{Command, Stdio};

use super::retry::Failure;
use crate::{Error, without_credentials};

/// Neither program has an exit status for a failure that may pass.
const TEMPORARY: [&str; 11] = [
    "error: 429",
    "error: 50",
    "429 too many requests",
    "500 internal server error",
    "502 bad gateway",
    "503 service unavailable",
    "504 gateway timeout",
    "connection reset",
    "early eof",
    "timed out",
    "i/o timeout",
];

/// Runs a command, and gives its output. Its error says that it cannot do `job`.
pub(crate) fn run(command: &mut Command, job: &str, help: &str) -> Result<Vec<u8>, Failure> {
    let program = command.get_program().display().to_string();
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let output = command.output().map_err(|error| {
        let message = match error.kind() {
            ErrorKind::NotFound => format!("cannot {job}: `{program}` is not on PATH"),
            _ => format!("cannot {job}: `{program}` does not start: {error}"),
        };
        let help = format!("install {program}, which crdsmith runs for this kind of source");
        Error::new(message, help).with_source(error)
    })?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let said = complaint(&String::from_utf8_lossy(&output.stderr));
    let lowered = said.to_lowercase();
    let is_temporary = TEMPORARY.iter().any(|words| lowered.contains(words));
    let message = format!("cannot {job}: {program} says: {said}");
    Err(Failure::new(Error::new(message, help), is_temporary))
}

/// The first lines, as one. A URL from the user's own settings may hold a password.
fn complaint(stderr: &str) -> String {
    let lines = stderr.lines().filter(|line| !line.trim().is_empty());
    let words = lines.take(4).flat_map(str::split_whitespace).take(150);
    let words: Vec<String> = words.map(without_credentials).collect();
    words.join(" ")
}
