//! Judges the validator's verdicts on built-in kinds by those of real API servers. `README.md` says
//! how to run it at length.
#![cfg(feature = "cel")]
#![allow(
    clippy::panic,
    clippy::unwrap_used,
    reason = "helpers fail a test by panicking"
)]

mod agreement;
mod case;
mod cluster;
mod corpus;
mod edits;
mod findings;
mod go_types;
mod mutator;
mod releases;
mod rules;
mod seeds;
mod server;
mod values;

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use crdsmith_schema::Source;
use serde_json::Value;

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/built_in")
        .join(name)
}

fn documents_in(path: &Path) -> Vec<Value> {
    let documents = Source::read(path).unwrap().documents();
    documents.map(|document| document.unwrap().value).collect()
}

/// The environment variable `BUILT_IN_{name}`.
fn setting<T: FromStr<Err: Debug>>(name: &str) -> Option<T> {
    let text = std::env::var(format!("BUILT_IN_{name}")).ok()?;
    Some(text.parse().unwrap())
}

/// Whether `BUILT_IN_KINDS` leaves the kind in.
fn is_wanted(kind: &str) -> bool {
    setting::<String>("KINDS").is_none_or(|kinds| kinds.split(',').any(|wanted| wanted == kind))
}

fn percent(part: usize, whole: usize) -> String {
    let share = 100.0 * part as f64 / whole.max(1) as f64;
    format!("{part} of {whole} ({share:.2}%)")
}

/// The start of a text, on one line.
fn clipped(text: &str, length: usize) -> String {
    let start: String = text.chars().take(length).collect();
    let ellipsis = if start.len() < text.len() { "…" } else { "" };
    start.replace('\n', " | ") + ellipsis
}
