//! Generates, compiles, documents and round-trips every file of the CRD catalog. It takes over an
//! hour on two cores.
//!
//! Arguments are the numbers of the batches to run; without any it runs all.
#![allow(clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

use std::panic::catch_unwind;
use std::process::ExitCode;

use crdsmith_testkit::crd_catalog;

#[path = "../codegen/tests/codegen/round_trip.rs"]
mod round_trip;

const FILES_PER_BATCH: usize = 40;

fn main() -> ExitCode {
    let files: Vec<_> = crdsmith_schema::files(&crd_catalog())
        .into_iter()
        .map(Result::unwrap)
        .collect();
    let chosen: Vec<usize> = std::env::args()
        .filter_map(|argument| argument.parse().ok())
        .collect();
    let (mut tried, mut passed, mut objects) = (0, 0, 0);
    for (number, batch) in files.chunks(FILES_PER_BATCH).enumerate() {
        if !chosen.is_empty() && !chosen.contains(&number) {
            continue;
        }
        tried += batch.len();
        match catch_unwind(|| round_trip::round_trip(&format!("batch_{number}"), batch)) {
            Ok(count) => {
                eprintln!("batch {number}: passed");
                passed += batch.len();
                objects += count;
            }
            Err(_) => eprintln!("batch {number}: FAILED"),
        }
    }
    println!(
        "{passed} of {tried} files generate, compile, document and round-trip {objects} objects"
    );
    if passed == tried {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
