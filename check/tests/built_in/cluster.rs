//! The seeded comparison with a real API server.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use serde_json::Value;

use crate::agreement::{assert_agreement, compare, gist, grouped, outcome, validate};
use crate::case::{self, Case};
use crate::mutator::Mutator;
use crate::seeds::is_meant_for;
use crate::server::{Server, depends_on_the_cluster};
use crate::{percent, setting};

const REQUESTS_AT_ONCE: usize = 6;

/// The fields that no seed can set, by the start of their names. The mutator adds the first.
const NEVER_ACCEPTED: [&str; 2] = [
    // Only a subresource adds these to a Pod, and a template cannot have them.
    "core.v1.PodSpec.ephemeralContainers",
    "core.v1.EphemeralContainer.",
];

#[test]
#[ignore = "needs a control plane"]
fn the_seeds_are_valid_and_set_every_field() {
    let server = Server::start();
    let mut faults = Vec::new();
    let mut unset = names(server.types.reachable_fields(&server.seeds));
    for seed in &server.seeds {
        let name = format!("{} {}", seed["kind"], seed["metadata"]["name"]);
        // The server validates an object before it finds that the name is taken.
        let refusal = server.judge(seed, None).err().filter(|it| it.code != 409);
        if let Some(refusal) = &refusal
            && is_meant_for(seed, server.release)
        {
            faults.push(format!("the server refuses {name}: {}", refusal.message));
        }
        let report = validate(&server.release.to_string(), seed, None);
        if report.outcome() != outcome(refusal.is_none()) {
            faults.push(format!("{name} is {}: {report}", report.outcome()));
        }
        for place in server.types.places(seed) {
            let fields = seed.pointer(&place.pointer).unwrap().as_object().unwrap();
            for field in fields.keys() {
                unset.remove(&format!("{}.{field}", place.go_type));
            }
        }
    }
    unset.retain(|field| !NEVER_ACCEPTED.iter().any(|start| field.starts_with(start)));
    faults.extend(unset.iter().map(|field| format!("no seed sets {field}")));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
#[ignore = "needs a control plane"]
fn mutated_seeds_get_the_server_s_verdicts() {
    let server = Server::start();
    // Nothing is stored until the creates are done, so their names and addresses are free.
    let creates = Mutator::new(&server.types, &server.seeds, false);
    let mut answers = ask(&server, &creates, setting("CREATES").unwrap_or(3000));
    let valid = server
        .seeds
        .iter()
        .filter(|seed| is_meant_for(seed, server.release));
    let stored: Vec<Value> = valid.map(|seed| server.store(seed).unwrap()).collect();
    let updates = Mutator::new(&server.types, &stored, true);
    answers.extend(ask(&server, &updates, setting("UPDATES").unwrap_or(600)));

    let (left_out, cases): (Vec<_>, Vec<_>) = answers.into_iter().partition(depends_on_the_cluster);
    if let Some(file) = setting::<PathBuf>("SAVE") {
        case::write(&file, &cases);
    }
    let misses = compare(&cases);
    println!("left out for the cluster's state: {}", left_out.len());
    for (reason, group) in grouped(&left_out, |case| gist(&case.message)) {
        println!("{} × {reason}\n    {}", group.len(), group[0]);
    }
    print_refused_fields(&server, &cases);

    assert!(left_out.len() * 20 < cases.len(), "too many were left out");
    // Agreement on objects that are nearly all refused, or all accepted, would show little.
    let accepted = cases.iter().filter(|case| case.valid).count();
    assert!((cases.len() / 10..cases.len() * 9 / 10).contains(&accepted));
    assert_agreement(&cases, &misses);
}

fn ask(server: &Server, mutator: &Mutator, count: usize) -> Vec<Case> {
    let run = setting("SEED").unwrap_or(1);
    let answer = |number| {
        let mut case = mutator.case(run, number);
        case.release = server.release.to_string();
        match server.judge(&case.object, case.old.as_ref()) {
            Ok(()) => case.valid = true,
            Err(refusal) => (case.code, case.message) = (refusal.code, refusal.message),
        }
        case
    };
    let threads = ThreadPoolBuilder::new().num_threads(REQUESTS_AT_ONCE);
    let threads = threads.build().unwrap();
    threads.install(|| (0..count).into_par_iter().map(answer).collect())
}

/// A field counts if a case was refused whose only edit went to it.
fn print_refused_fields(server: &Server, cases: &[Case]) {
    let all = names(server.types.reachable_fields(&server.seeds));
    let (mut refused, mut by_rules) = (BTreeSet::new(), BTreeSet::new());
    for case in cases.iter().filter(|case| !case.valid) {
        if let [field] = &case.edited[..] {
            refused.insert(field);
            if case.code != 400 {
                by_rules.insert(field);
            }
        }
    }
    let by_decoder = cases.iter().filter(|case| case.code == 400).count();
    println!(
        "cases refused by the decoder: {}",
        percent(by_decoder, cases.len())
    );
    println!(
        "fields that some case got refused: {}; by validation and not the decoder: {}",
        percent(refused.len(), all.len()),
        percent(by_rules.len(), all.len())
    );
    if setting("LIST_FIELDS") == Some(1) {
        for field in all.iter().filter(|field| !by_rules.contains(field)) {
            let judge = if refused.contains(field) {
                "only by the decoder"
            } else {
                "never"
            };
            println!("refused {judge}: {field}");
        }
    }
}

fn names(fields: BTreeSet<(&str, &str)>) -> BTreeSet<String> {
    let name = |(go_type, field)| format!("{go_type}.{field}");
    fields.into_iter().map(name).collect()
}
