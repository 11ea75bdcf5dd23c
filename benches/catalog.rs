//! Generates, compiles, documents and round-trips every file of the CRD catalog. It takes over an hour on two cores.
//!
//! Arguments are the numbers of the batches to run; without any it runs all.
#![allow(clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

use std::panic::catch_unwind;
use std::process::ExitCode;

use crdsmith_testkit::{crd_catalog, round_trip};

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
    for (number, batch) in files
        .chunks(FILES_PER_BATCH)
        .enumerate()
        .filter(|(number, _)| chosen.is_empty() || chosen.contains(number))
    {
        let outcome = catch_unwind(|| {
            round_trip(
                env!("CARGO_BIN_EXE_crdsmith").as_ref(),
                &format!("batch_{number}"),
                batch,
            )
        });
        eprintln!(
            "batch {number}: {}",
            if outcome.is_ok() { "passed" } else { "FAILED" }
        );
        tried += batch.len();
        if let Ok(count) = outcome {
            passed += batch.len();
            objects += count;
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
