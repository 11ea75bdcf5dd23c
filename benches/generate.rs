//! Compares the generator and its output with `kopium -d`, which must be on `PATH` (`cargo install kopium`).
//!
//! Arguments choose among `compile`, `run`, `catalog` and `cold`; without any it does all.
#![allow(clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;

use crdsmith_schema::{Kind, Source, Version, files};
use crdsmith_testkit::{
    Cli, Consumer, Fill, Generator, Outcome, Project, Usage, checkout, crd_catalog, measure,
    medians,
};

const ROUNDS: usize = 5;
const CRDSMITH: &str = env!("CARGO_BIN_EXE_crdsmith");
const OURS: &str =
    "crdsmith-runtime = { path = \"CHECKOUT/runtime\" }\nserde = \"1\"\nserde_json = \"1\"";
const THEIRS: &str = "kube = { version = \"5.3\", default-features = false, features = [\"derive\"] }\n\
    serde = { version = \"1\", features = [\"derive\"] }\nserde_json = \"1\"";

/// Reads lines of a kind's number and an object, and parses and writes each as often as the argument says.
const PROGRAM: &str = r#"
fn again<K: serde::de::DeserializeOwned + serde::Serialize>(text: &str) -> Option<usize> {
    Some(serde_json::to_string(&serde_json::from_str::<K>(text).ok()?).ok()?.len())
}

fn main() {
    let kinds: &[fn(&str) -> Option<usize>] = &[KINDS];
    let repeats: usize = std::env::args().nth(1).unwrap().parse().unwrap();
    for line in std::fs::read_to_string("objects").unwrap().lines() {
        let (index, text) = line.split_once(' ').unwrap();
        let again = kinds[index.parse::<usize>().unwrap()];
        println!("{}", (0..repeats).all(|_| again(text).is_some()));
    }
}
"#;

/// The storage version of each kind: all versions would flatter us, since equal types are generated once.
struct Set {
    name: &'static str,
    kinds: Vec<(PathBuf, Kind, Version)>,
    targets: [f64; 2],
}

impl Set {
    fn new(name: &'static str, paths: &[PathBuf], targets: [f64; 2]) -> Self {
        let mut kinds = Vec::new();
        for file in paths
            .iter()
            .flat_map(|path| files(path))
            .map(Result::unwrap)
        {
            for kind in Source::read(&file).unwrap().kinds().unwrap() {
                let version = kind
                    .versions
                    .iter()
                    .find(|version| version.storage)
                    .unwrap()
                    .clone();
                kinds.push((file.clone(), kind, version));
            }
        }
        Self {
            name,
            kinds,
            targets,
        }
    }

    fn ours(&self, name: &str, flags: &[&str]) -> Consumer {
        let (consumer, cli) = (Consumer::new(name, OURS), Cli::new(CRDSMITH));
        let mut command = cli.command();
        command
            .args(["generate", "--output=json", "--out"])
            .arg(consumer.path().join("src/crds"))
            .args(flags);
        for (file, kind, version) in &self.kinds {
            command
                .arg(file)
                .arg(format!("--include={}/{}", version.name, kind.name));
        }
        let lines = Outcome::from(command.output().unwrap())
            .exits(0)
            .json_lines();
        let path = |kind: &Kind| {
            lines.iter().find(|line| line["kind"] == kind.name).unwrap()["rust_path"]
                .as_str()
                .unwrap()
        };
        let types: Vec<_> = self
            .kinds
            .iter()
            .map(|(_, kind, _)| format!("again::<{name}::crds::{}>", path(kind)))
            .collect();
        consumer.write("src/lib.rs", "pub mod crds;\n");
        consumer.write("src/main.rs", PROGRAM.replace("KINDS", &types.join(", ")));
        consumer
    }

    fn theirs(&self, name: &str) -> Consumer {
        let (consumer, mut library, mut types) =
            (Consumer::new(name, THEIRS), String::new(), Vec::new());
        for (number, (file, _, version)) in self.kinds.iter().enumerate() {
            let code = Outcome::from(
                kopium(file)
                    .args(["--api-version", &version.name])
                    .output()
                    .unwrap(),
            )
            .exits(0)
            .stdout;
            let attribute = |name: &str| {
                code.split(&format!(" {name} = \""))
                    .nth(1)?
                    .split('"')
                    .next()
            };
            let kind = attribute("root").or(attribute("kind")).unwrap();
            types.push(format!("again::<{name}::kind_{number}::{kind}>"));
            writeln!(library, "pub mod kind_{number};").unwrap();
            consumer.write(format!("src/kind_{number}.rs"), &code);
        }
        consumer.write("src/lib.rs", library);
        consumer.write("src/main.rs", PROGRAM.replace("KINDS", &types.join(", ")));
        consumer
    }
}

fn kopium(file: &Path) -> Command {
    let mut command = Command::new("kopium");
    command.args(["-d", "-f"]).arg(file);
    command
}

/// Cargo with its own defaults for a dev build.
fn cargo(folder: &Path, arguments: &str) -> Command {
    let mut cargo = Consumer::cargo_in(folder);
    cargo
        .args(arguments.split(' '))
        .env_remove("CARGO_PROFILE_DEV_DEBUG")
        .env_remove("CARGO_INCREMENTAL");
    cargo
}

fn usage(command: &mut Command) -> Usage {
    let (usage, outcome) = measure(command);
    outcome.exits(0);
    usage
}

fn clean_build(consumer: &Consumer, name: &str) -> Duration {
    usage(&mut cargo(
        consumer.path(),
        &format!("clean --package {name}"),
    ));
    usage(&mut cargo(consumer.path(), "build")).cpu
}

fn report(what: &str, ours: Duration, theirs: Duration, target: f64) -> bool {
    let ratio = ours.as_secs_f64() / theirs.as_secs_f64();
    println!("{what}: {ours:.2?} against {theirs:.2?}, {ratio:.3}x (target {target}x)");
    ratio <= target
}

fn compile(set: &Set) -> bool {
    let sides = [
        set.ours("data", &["--without=factories,readiness,schema"]),
        set.ours("whole", &[]),
        set.theirs("peer"),
    ];
    for side in &sides {
        usage(&mut cargo(side.path(), "build"));
    }
    let [data, whole, peer] = medians(
        ROUNDS,
        [
            &mut || clean_build(&sides[0], "data"),
            &mut || clean_build(&sides[1], "whole"),
            &mut || clean_build(&sides[2], "peer"),
        ],
    );
    report(
        &format!("{}, building the data types", set.name),
        data,
        peer,
        set.targets[0],
    ) & report(
        &format!("{}, building everything", set.name),
        whole,
        peer,
        set.targets[1],
    )
}

fn run(set: &Set) -> bool {
    let sides = [
        ("whole", set.ours("whole", &[])),
        ("peer", set.theirs("peer")),
    ];
    let mut objects = Vec::new();
    for (index, (_, kind, version)) in set.kinds.iter().enumerate() {
        let fills = (0..5).flat_map(|seed| [Fill::Sparse, Fill::Full].map(|fill| (seed, fill)));
        objects.extend(fills.map(|(seed, fill)| {
            format!(
                "{index} {}\n",
                Generator::new(seed).object(kind, version, fill)
            )
        }));
    }
    let program = |side: usize, objects: &[String], repeats: usize| {
        sides[side].1.write("objects", objects.concat());
        let mut command = Command::new(Consumer::target().join("release").join(sides[side].0));
        measure(
            command
                .current_dir(sides[side].1.path())
                .arg(repeats.to_string()),
        )
    };
    for (_, side) in &sides {
        usage(&mut cargo(side.path(), "build --release"));
    }
    // Only objects that both sides take are timed.
    let accepted = program(1, &objects, 1).1.stdout;
    let mut accepted = accepted.lines();
    objects.retain(|_| accepted.next() == Some("true"));
    assert!(!objects.is_empty() && !program(0, &objects, 1).1.stdout.contains("false"));
    let repeats = 100_000_000 / objects.concat().len();
    let [ours, theirs] = medians(
        ROUNDS,
        [&mut || program(0, &objects, repeats).0.cpu, &mut || {
            program(1, &objects, repeats).0.cpu
        }],
    );
    report(
        &format!(
            "{}, parsing and writing 100 MB of {} objects",
            set.name,
            objects.len()
        ),
        ours,
        theirs,
        2.0,
    )
}

fn catalog() -> bool {
    let (cli, all) = (Cli::new(CRDSMITH), files(&crd_catalog()));
    let mut ours = || {
        let _ = fs::remove_dir_all(cli.folder().join("out"));
        usage(
            cli.command()
                .args(["generate", "--out=out"])
                .arg(crd_catalog()),
        )
    };
    // kopium takes one file at a time, and fails on some.
    let mut theirs = || Usage {
        cpu: all
            .iter()
            .flatten()
            .map(|file| measure(&mut kopium(file)).0.cpu)
            .sum(),
        ..Usage::default()
    };
    let [ours, theirs] = medians(3, [&mut ours, &mut theirs]);
    println!(
        "the catalog, peak memory: {} MB (target 500 MB)",
        ours.peak_rss / 1_000_000
    );
    report("the catalog, generating", ours.cpu, theirs.cpu, 1.0) && ours.peak_rss < 500_000_000
}

/// A crate that generates the set in its build script, and one that holds kopium's output, each with its dependencies.
fn cold(set: &Set) -> bool {
    let ours = Consumer::new(
        "cold",
        &format!(
            "{OURS}\n[build-dependencies]\ncrdsmith-codegen = {{ path = \"CHECKOUT/codegen\" }}"
        ),
    );
    ours.write("build.rs", fs::read(checkout().join("build.rs")).unwrap());
    ours.write(
        "src/main.rs",
        "crdsmith_runtime::include_crds!();\nfn main() {}\n",
    );
    for (number, (file, ..)) in set.kinds.iter().enumerate() {
        ours.write(
            format!("crd-sources/{number}.yaml"),
            fs::read(file).unwrap(),
        );
    }
    for (name, side) in [("crdsmith", &ours), ("kopium", &set.theirs("peer"))] {
        let Usage { cpu, wall, .. } =
            usage(cargo(side.path(), "build").env("CARGO_TARGET_DIR", side.path().join("target")));
        println!(
            "{}, a cold build with {name}: {cpu:.1?} of CPU, {wall:.1?} in all",
            set.name
        );
    }
    let folders = fs::read_dir(ours.path().join("target/debug/build"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let script = folders
        .filter(|folder| {
            folder
                .file_name()
                .unwrap()
                .to_string_lossy()
                .starts_with("cold-")
        })
        .map(|folder| folder.join("build-script-build"));
    let script = script.into_iter().find(|script| script.exists()).unwrap();
    let [cpu] = medians(
        ROUNDS,
        [&mut || {
            usage(
                Command::new(&script)
                    .current_dir(ours.path())
                    .env("OUT_DIR", ours.path().join("out")),
            )
            .cpu
        }],
    );
    println!(
        "{}, every served version in an unoptimised build script: {cpu:.2?}",
        set.name
    );
    true
}

fn main() -> ExitCode {
    let helm_repositories = Project::SourceController
        .crds()
        .join("source.toolkit.fluxcd.io_helmrepositories.yaml");
    let gateway_api = Project::GatewayApi.pinned().join("config/crd/standard");
    let prometheus = crd_catalog()
        .join("prometheus-operator/prometheus-operator/monitoring.coreos.com/v1/prometheuses.yaml");
    let sets = [
        Set::new(
            "set A",
            &[
                gateway_api,
                Project::HelmController.crds(),
                helm_repositories,
                Project::Valkey.crds(),
            ],
            [0.25, 0.4],
        ),
        Set::new("Prometheus", &[prometheus], [0.15, 0.25]),
    ];
    let chosen: Vec<String> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    let parts: [(&str, &dyn Fn() -> bool); 4] = [
        ("compile", &|| compile(&sets[0]) & compile(&sets[1])),
        ("run", &|| run(&sets[0]) & run(&sets[1])),
        ("catalog", &catalog),
        ("cold", &|| cold(&sets[0])),
    ];
    let missed = parts
        .iter()
        .filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|one| one == name))
        .filter(|(_, part)| !part())
        .count();
    if missed == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
