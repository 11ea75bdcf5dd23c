//! Counts the catalog's kinds by where their readiness comes from, and fails if under 75% get a
//! verdict.
#![allow(clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::process::ExitCode;

use crdsmith_check::{Evaluator, ReadinessSource};
use crdsmith_schema::{Source, files, version_priority};
use rayon::prelude::*;

const TARGET_PERCENT: f64 = 75.0;

fn main() -> ExitCode {
    let catalog: Vec<_> = files(&crdsmith_testkit::crd_catalog())
        .into_par_iter()
        .flat_map(|path| Source::read(&path.unwrap()).unwrap().kinds().unwrap())
        .collect();
    let mut versions = Vec::new();
    for kind in &catalog {
        versions.extend(kind.versions.iter().map(|version| (kind, version)));
    }
    // A kind counts once, by its preferred version.
    versions.sort_by_key(|(_, version)| Reverse(version_priority(&version.name)));
    let (mut kinds, mut counts) = (BTreeMap::new(), BTreeMap::<_, (usize, usize)>::new());
    for (kind, version) in versions {
        let source = Evaluator::for_kind(kind, version).source();
        kinds.insert((&kind.group, &kind.name), source);
        counts.entry(source).or_default().1 += 1;
    }
    for source in kinds.values() {
        counts.entry(*source).or_default().0 += 1;
    }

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
    let silent = counts.get(&ReadinessSource::NoSignal);
    let judged = percent(kinds.len() - silent.map_or(0, |(count, _)| *count));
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
