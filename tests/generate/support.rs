//! The command, and a mirror to publish CRDs in.

use std::fs;

use crdsmith_testkit::Cli;
use serde_json::Value;

pub(crate) use crate::samples::*;

pub(crate) const CRDSMITH: &str = env!("CARGO_BIN_EXE_crdsmith");

/// The command, with a mirror of its own in its working folder.
pub(crate) fn cli() -> Cli {
    let cli = Cli::new(CRDSMITH);
    let mirror = cli.folder().join("mirror");
    cli.mirror(mirror)
}

pub(crate) fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(' ')
}

/// Puts a CRD in the mirror, and gives its URL.
pub(crate) fn publish(cli: &Cli, version: &str, crd: &Value) -> String {
    cli.write(
        format!("mirror/example.com/{version}/lamps.yaml"),
        format!("{crd:#}\n"),
    );
    format!("https://example.com/{version}/lamps.yaml")
}

pub(crate) fn read(cli: &Cli, path: &str) -> String {
    fs::read_to_string(cli.folder().join(path)).unwrap()
}
