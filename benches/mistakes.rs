//! Plants seeded mistakes in real repositories, and counts how often `validate .` points at them.
//!
//! A changed line counts as a mistake only if the usual script fails on it: one that builds each
//! kustomization and chart with the real programs, and pipes the result into `validate -`.
//! A number as an argument chooses other mistakes.
#![allow(clippy::unwrap_used, reason = "a benchmark fails by panicking")]

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crdsmith_schema::json::{items, text};
use crdsmith_testkit::{Cli, GITOPS_REPOSITORIES, in_gitops_repository};
use fastrand::Rng;
use walkdir::WalkDir;

/// For each repository: how many mistakes, and its folders of plain manifests.
const SHARES: [(usize, &[&str]); 4] = [
    (40, &[]),
    (65, &["deploy/secure", "deploy/webapp"]),
    (65, &["istio-manifests"]),
    (30, &["manifests"]),
];

#[derive(Clone, Copy, Debug)]
enum Slip {
    MisspeltKey,
    WordForNumber,
    ListForText,
    WrongCase,
    BadName,
    LostSpace,
}

impl Slip {
    const ALL: [Self; 6] = [
        Self::MisspeltKey,
        Self::WordForNumber,
        Self::ListForText,
        Self::WrongCase,
        Self::BadName,
        Self::LostSpace,
    ];

    /// `None` if it does not fit the line.
    fn change(self, line: &str) -> Option<String> {
        let (head, value) = line.split_once(':')?;
        let (key, value) = (head.trim_start_matches([' ', '-']), value.trim());
        if key.is_empty() || !key.chars().all(char::is_alphabetic) {
            return None;
        }
        let is_word = !value.is_empty() && value.chars().all(|c| c.is_alphanumeric() || c == '-');
        let is_number = value.parse::<u32>().is_ok();
        let changed = match self {
            Self::MisspeltKey => format!("{head}z: {value}"),
            Self::WordForNumber if is_number => format!("{head}: so_many"),
            Self::ListForText if is_word && !is_number => format!("{head}: [{value}]"),
            Self::WrongCase if is_word && value.starts_with(char::is_uppercase) => {
                format!("{head}: {}", value.to_lowercase())
            }
            Self::BadName if is_word && key == "name" => format!("{head}: Not_{value}"),
            Self::LostSpace if is_word => format!("{head}:{value}"),
            _ => return None,
        };
        Some(changed)
    }
}

/// Something that the usual script checks.
struct Unit {
    /// The program and its arguments, unless it is a folder of plain manifests.
    build: Option<(&'static str, [String; 2])>,
    folder: PathBuf,
}

impl Unit {
    fn passes(&self, cli: &Cli) -> bool {
        let outcome = match &self.build {
            Some((program, arguments)) => {
                let built = cli.other(program, arguments);
                if built.code != Some(0) {
                    return false;
                }
                cli.run_with_stdin(["validate", "-"], built.stdout)
            }
            None => {
                let files = yaml_files(&self.folder).into_iter();
                cli.run([PathBuf::from("validate")].into_iter().chain(files))
            }
        };
        outcome.code == Some(0)
    }
}

fn yaml_files(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    let paths = entries.map(|entry| entry.unwrap().into_path());
    paths
        .filter(|it| it.extension().is_some_and(|it| it == "yaml"))
        .collect()
}

/// A base that an overlay includes is not checked by itself, since the overlay may drop the mistake.
fn units(cli: &Cli, plain: &[&str]) -> Vec<Unit> {
    let mut units = Vec::from_iter(plain.iter().map(|folder| Unit {
        build: None,
        folder: cli.folder().join(folder),
    }));
    for file in yaml_files(&cli.folder()) {
        let folder = file.parent().unwrap().to_owned();
        let name = folder.display().to_string();
        let is_base = folder.iter().any(|step| step == "base" || step == "bases");
        let build = if file.ends_with("kustomization.yaml") && !is_base {
            ("kustomize", ["build".to_owned(), name])
        } else if file.ends_with("Chart.yaml") {
            ("helm", ["template".to_owned(), name])
        } else {
            continue;
        };
        units.push(Unit {
            build: Some(build),
            folder,
        });
    }
    units.retain(|unit| unit.passes(cli));
    units
}

fn role(file: &Path, content: &str) -> &'static str {
    if file.iter().any(|step| step == "templates") {
        "template"
    } else if content.contains("\npatches:") || file.ends_with("podinfo-values.yaml") {
        "patch"
    } else {
        "base"
    }
}

/// The files to plant mistakes in, by role. CRDs are left out, being most of the lines.
fn targets(cli: &Cli) -> Vec<Vec<PathBuf>> {
    let mut targets = BTreeMap::<_, Vec<_>>::new();
    for file in yaml_files(&cli.folder()) {
        let content = fs::read_to_string(&file).unwrap();
        if content.contains("kind: ") && !content.contains("kind: CustomResourceDefinition") {
            targets.entry(role(&file, &content)).or_default().push(file);
        }
    }
    targets.into_values().collect()
}

#[derive(Clone, Copy, Default)]
struct Tally {
    planted: usize,
    failed: usize,
    right_file: usize,
    right_line: usize,
}

/// Whether the run fails, and the file and the line of each finding that makes it fail.
fn findings(cli: &Cli) -> (bool, Vec<(PathBuf, u64)>) {
    let outcome = cli.run(["validate", "--output", "json", "."]);
    let mut places = Vec::new();
    for line in outcome.json_lines() {
        for finding in items(&line["errors"])
            .iter()
            .chain(items(&line["unchecked"]))
        {
            let file = cli
                .folder()
                .join(text(&finding["file"]).trim_start_matches("./"));
            places.push((file, finding["line"].as_u64().unwrap_or(0)));
        }
    }
    (outcome.code != Some(0), places)
}

fn plant(cli: &Cli, (count, plain): (usize, &[&str]), tallies: &mut BTreeMap<&str, Tally>) {
    let (mut units, targets) = (units(cli, plain), targets(cli));
    let seed = std::env::args().find_map(|word| word.parse().ok());
    let mut rng = Rng::with_seed(seed.unwrap_or(0) + count as u64);
    let mut planted = 0;
    while planted < count {
        let files = rng.choice(&targets).unwrap();
        let file = rng.choice(files).unwrap();
        let before = fs::read_to_string(file).unwrap();
        let mut lines = Vec::from_iter(before.lines());
        let (index, slip) = (rng.usize(..lines.len()), rng.choice(Slip::ALL).unwrap());
        let Some(changed) = slip.change(lines[index]) else {
            continue;
        };
        lines[index] = &changed;
        fs::write(file, lines.join("\n") + "\n").unwrap();
        // Only what shares the file's top folder can read it.
        let top = |path: &Path| {
            Some(
                path.strip_prefix(cli.folder())
                    .ok()?
                    .iter()
                    .next()?
                    .to_owned(),
            )
        };
        units.sort_by_key(|unit| !file.starts_with(&unit.folder));
        let mut near = units.iter().filter(|unit| top(&unit.folder) == top(file));
        if near.any(|unit| !unit.passes(cli)) {
            planted += 1;
            let (has_failed, places) = findings(cli);
            let is_exact = places.contains(&(file.clone(), index as u64 + 1));
            let tally = tallies.entry(role(file, &before)).or_default();
            tally.planted += 1;
            tally.failed += usize::from(has_failed);
            tally.right_file += usize::from(places.iter().any(|place| place.0 == *file));
            tally.right_line += usize::from(is_exact);
            if !is_exact {
                let (at, got) = (file.display(), places.first());
                println!("{at}:{}: `{}` gives {got:?}", index + 1, changed.trim());
            }
        }
        fs::write(file, &before).unwrap();
    }
}

fn main() {
    let mut tallies = BTreeMap::new();
    for (repository, share) in GITOPS_REPOSITORIES.into_iter().zip(SHARES) {
        let cli = in_gitops_repository(env!("CARGO_BIN_EXE_crdsmith"), repository);
        let clean = cli.run(["validate", "."]).exits(0);
        print!("{repository}\n{}", clean.stdout);
        plant(&cli, share, &mut tallies);
    }
    println!("| Planted in a | Mistakes | Fails | Names the file | Names the line |");
    println!("|---|---|---|---|---|");
    for (role, tally) in &tallies {
        let Tally {
            planted,
            failed,
            right_file,
            right_line,
        } = tally;
        println!("| {role} | {planted} | {failed} | {right_file} | {right_line} |");
    }
    assert!(tallies.values().all(|it| it.right_file == it.planted));
}
