//! Counts the catalog's kinds by where their readiness comes from, and fails if under 75% get a verdict.
#![allow(clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::process::ExitCode;

use crdsmith_check::{Evaluator, ReadinessSource};
use crdsmith_schema::{Source, files, version_priority};
use rayon::prelude::*;

const TARGET_PERCENT: f64 = 75.0;

fn main() -> ExitCode {
    let mut versions: Vec<_> = files(&crdsmith_testkit::crd_catalog())
        .into_par_iter()
        .flat_map(|path| Source::read(&path.unwrap()).unwrap().kinds().unwrap())
        .flat_map(|kind| {
            let entry = |version| {
                (
                    format!("{}.{}", kind.name, kind.group),
                    Evaluator::for_kind(&kind, version).source(),
                )
            };
            kind.versions
                .iter()
                .map(|version| (version.name.clone(), entry(version)))
                .collect::<Vec<_>>()
        })
        .collect();
    // A kind counts once, by its preferred version.
    versions.sort_by_key(|(version, _)| Reverse(version_priority(version)));
    let kinds: BTreeMap<_, _> = versions
        .iter()
        .map(|(_, (kind, source))| (kind, *source))
        .collect();
    let mut counts = BTreeMap::<ReadinessSource, (usize, usize)>::new();
    kinds
        .values()
        .for_each(|source| counts.entry(*source).or_default().0 += 1);
    versions
        .iter()
        .for_each(|(_, (_, source))| counts.entry(*source).or_default().1 += 1);

    let percent = |count: usize| 100.0 * count as f64 / kinds.len() as f64;
    println!(
        "{:<10} {:>6} {:>7} {:>9}",
        "source", "kinds", "share", "versions"
    );
    for (source, (count, versions)) in &counts {
        println!(
            "{source:<10} {count:>6} {:>6.1}% {versions:>9}",
            percent(*count)
        );
    }
    let judged = percent(
        kinds
            .values()
            .filter(|source| **source != ReadinessSource::NoSignal)
            .count(),
    );
    println!(
        "{judged:.1}% of {} kinds get a verdict from a signal or from having no status (target {TARGET_PERCENT}%)",
        kinds.len()
    );
    if judged >= TARGET_PERCENT {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
