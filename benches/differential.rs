//! Compares the validator with a real API server on generated and mutated objects of the catalog's
//! CRDs.
//!
//! `cargo bench --bench differential [-- CRDS OBJECTS_EACH SEED]` prints each miss, and fails below
//! 99.9% agreement.
#![allow(
    clippy::panic,
    clippy::unwrap_used,
    reason = "a benchmark stops at its first failure"
)]

#[path = "../check/tests/validate/differential.rs"]
mod differential;

use std::process::ExitCode;

use crdsmith_testkit::{ControlPlane, Generator, crd_catalog};

#[tokio::main]
async fn main() -> ExitCode {
    let mut numbers = std::env::args().filter_map(|argument| argument.parse::<usize>().ok());
    let [crds, each, seed] = [160, 160, 1].map(|default| numbers.next().unwrap_or(default));

    let plane = ControlPlane::start();
    let client = plane.client().await;
    let (mut generator, mut tally) = (Generator::new(seed as u64), differential::Tally::default());
    for crd in differential::shuffled_catalog(&crd_catalog(), seed as u64) {
        let known = tally.misses.len();
        differential::compare(&client, &crd, each, &mut generator, &mut tally).await;
        for miss in &tally.misses[known..] {
            println!("{miss}\n");
        }
        if tally.kinds == crds {
            break;
        }
    }
    println!("{}", tally.summary());
    if tally.misses.len() * 1000 <= tally.total() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
