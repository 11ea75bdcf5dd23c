//! Runs `crdsmith status` and reads its output.

#[path = "../../check/tests/readiness/objects.rs"]
mod objects;

use std::ffi::OsString;

use crdsmith_testkit::Cli;
use serde_json::Value;

pub(crate) use self::objects::*;

pub(crate) fn cli() -> Cli {
    Cli::new(env!("CARGO_BIN_EXE_crdsmith"))
}

/// The state that `crdsmith status` gives each case.
pub(crate) fn states(cases: &[Value], crds: &[&str]) -> Vec<Value> {
    let input: String = cases
        .iter()
        .map(|case| format!("{}\n", case["object"]))
        .collect();
    let flags = crds.iter().flat_map(|path| ["--crds", path]);
    let arguments = ["status", "-o", "json", "-f", "-"]
        .into_iter()
        .chain(flags)
        .map(OsString::from);
    let lines = cli().run_with_stdin(arguments, input).exits(1).json_lines();
    assert_eq!(lines.len(), cases.len());
    lines
        .into_iter()
        .map(|mut line| line["state"].take())
        .collect()
}
