//! The corpora: scores through the command line, and the CEL form against the evaluators.

mod as_cel;
mod cluster;
mod scores;

use std::fs;
use std::sync::LazyLock;

use crdsmith_schema::{Kind, Source, files};
use rayon::prelude::*;
use serde_json::Value;

fn cases(name: &str) -> Vec<Value> {
    let text = fs::read_to_string(crdsmith_testkit::corpus().join("readiness").join(name)).unwrap();
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn kinds_in(folder: &std::path::Path) -> Vec<Kind> {
    files(folder)
        .into_par_iter()
        .flat_map(|path| Source::read(&path.unwrap()).unwrap().kinds().unwrap())
        .collect()
}

static CATALOG: LazyLock<Vec<Kind>> = LazyLock::new(|| kinds_in(&crdsmith_testkit::crd_catalog()));
