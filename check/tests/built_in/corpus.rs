//! Replays verdicts that were recorded from a server: the corpus's, or those of saved runs.

use std::env::split_paths;
use std::path::PathBuf;

use crdsmith_testkit::corpus;

use crate::agreement::{assert_agreement, compare};
use crate::case::{self, Case};
use crate::{releases, setting};

#[test]
#[ignore = "needs the corpus"]
fn recorded_cases_get_the_server_s_verdicts() {
    let cases: Vec<Case> = match setting::<String>("REPLAY") {
        Some(files) => split_paths(&files).flat_map(|it| case::read(&it)).collect(),
        None => corpus_cases(),
    };
    if setting("DIFFERENCES") == Some(1) {
        releases::print_differences(&cases);
    }
    let misses = compare(&cases);
    if let Some(file) = setting::<PathBuf>("SAVE") {
        case::write(&file, misses.iter().map(|miss| miss.case));
    }
    assert_agreement(&cases, &misses);
}

fn corpus_cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for name in ["everyday.jsonl", "mutants.jsonl"] {
        cases.extend(case::read(&corpus().join("built-in").join(name)));
    }
    for case in &mut cases {
        case.release = "1.34".to_owned();
    }
    cases
}
