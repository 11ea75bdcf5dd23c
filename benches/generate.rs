//! Compares the generator and its output with `kopium -d`, which must be on `PATH`
//! (`cargo install kopium`).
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
    Cli, Consumer, Fill, Generator, Outcome, Project, Usage, crd_catalog, measure, medians,
};

const ROUNDS: usize = 5;
const CRDSMITH: &str = env!("CARGO_BIN_EXE_crdsmith");
const OURS: &str =
    "crdsmith-runtime = { path = \"CHECKOUT/runtime\" }\nserde = \"1\"\nserde_json = \"1\"";
const THEIRS: &str = "kube = { version = \"5.3\", default-features = false, features = [\"derive\"] }\n\
    serde = { version = \"1\", features = [\"derive\"] }\nserde_json = \"1\"";

/// Cargo compiles path dependencies incrementally, which is slower the first time. Users get ours
/// from git or a registry, as they get kube.
const NOT_INCREMENTAL: &str = "[profile.dev.package.\"*\"]\nincremental = false";
const GENERATOR: &str = "[build-dependencies]\ncrdsmith-codegen = { path = \"CHECKOUT/codegen\" }";

/// Reads lines of a kind's number and an object, and parses and writes each as often as the
/// argument says.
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

struct Crd {
    file: PathBuf,
    kind: Kind,
    /// The storage version. All versions would flatter us, since equal types are generated once.
    version: Version,
}

impl Crd {
    fn selector(&self) -> String {
        format!("{}/{}", self.version.name, self.kind.name)
    }
}

struct Set {
    name: &'static str,
    crds: Vec<Crd>,
    /// For compiling the data types alone, and everything.
    targets: [f64; 2],
}

impl Set {
    fn new(name: &'static str, paths: &[PathBuf], targets: [f64; 2]) -> Self {
        let mut crds = Vec::new();
        for file in paths.iter().flat_map(|path| files(path)) {
            let file = file.unwrap();
            for kind in Source::read(&file).unwrap().kinds().unwrap() {
                let stored = kind.versions.iter().find(|version| version.storage);
                crds.push(Crd {
                    file: file.clone(),
                    version: stored.unwrap().clone(),
                    kind,
                });
            }
        }
        Self {
            name,
            crds,
            targets,
        }
    }

    /// A crate that holds our output.
    fn ours(&self, name: &str, flags: &[&str]) -> Consumer {
        let consumer = Consumer::new(name, &format!("{OURS}\n{NOT_INCREMENTAL}"));
        let cli = Cli::new(CRDSMITH);
        let mut command = cli.command();
        command.args(["generate", "--output=json", "--out"]);
        command.arg(consumer.path().join("src/crds")).args(flags);
        for crd in &self.crds {
            command.arg(&crd.file).args(["--include", &crd.selector()]);
        }
        let lines = Outcome::from(command.output().unwrap())
            .exits(0)
            .json_lines();
        let mut types = Vec::new();
        for Crd { kind, .. } in &self.crds {
            let line = lines.iter().find(|line| line["kind"] == kind.name).unwrap();
            let path = line["rust_path"].as_str().unwrap();
            types.push(format!("again::<{name}::crds::{path}>"));
        }
        consumer.write("src/lib.rs", "pub mod crds;\n");
        consumer.write("src/main.rs", PROGRAM.replace("KINDS", &types.join(", ")));
        consumer
    }

    /// The same crate, which generates its types in a build script.
    fn scripted(&self, name: &str) -> Consumer {
        let consumer = self.ours(name, &[]);
        fs::remove_dir_all(consumer.path().join("src/crds")).unwrap();
        let manifest = fs::read_to_string(consumer.path().join("Cargo.toml")).unwrap();
        let generator = GENERATOR.replace("CHECKOUT", env!("CARGO_MANIFEST_DIR"));
        consumer.write("Cargo.toml", manifest + &generator);
        let mut script = String::from("crdsmith_codegen::Config::new().input(\"crds\")");
        for (number, crd) in self.crds.iter().enumerate() {
            consumer.write(format!("crds/{number}.yaml"), fs::read(&crd.file).unwrap());
            write!(script, ".include({:?})", crd.selector()).unwrap();
        }
        consumer.write(
            "build.rs",
            format!("fn main() {{ {script}.compile().unwrap() }}"),
        );
        consumer.write(
            "src/lib.rs",
            "pub mod crds { crdsmith_runtime::include_crds!(); }",
        );
        consumer
    }

    /// A crate that holds kopium's output.
    fn theirs(&self, name: &str) -> Consumer {
        let consumer = Consumer::new(name, THEIRS);
        let mut library = String::new();
        let mut types = Vec::new();
        for (number, Crd { file, version, .. }) in self.crds.iter().enumerate() {
            let output = kopium(file).args(["--api-version", &version.name]).output();
            let code = Outcome::from(output.unwrap()).exits(0).stdout;
            let attribute = code
                .split_once(" root = \"")
                .or(code.split_once(" kind = \""));
            let (kind, _) = attribute.unwrap().1.split_once('"').unwrap();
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
fn cargo(consumer: &Consumer, arguments: &[&str]) -> Command {
    let mut cargo = Consumer::cargo_in(consumer.path());
    cargo.env_remove("CARGO_PROFILE_DEV_DEBUG");
    cargo.env_remove("CARGO_INCREMENTAL").args(arguments);
    cargo
}

fn usage(command: &mut Command) -> Usage {
    let (usage, outcome) = measure(command);
    outcome.exits(0);
    usage
}

fn clean_build(consumer: &Consumer, name: &str) -> Duration {
    usage(&mut cargo(consumer, &["clean", "--package", name]));
    usage(&mut cargo(consumer, &["build"])).cpu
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
        usage(&mut cargo(side, &["build"]));
    }
    let [data, whole, peer] = medians(
        ROUNDS,
        [
            &mut || clean_build(&sides[0], "data"),
            &mut || clean_build(&sides[1], "whole"),
            &mut || clean_build(&sides[2], "peer"),
        ],
    );
    let what = |part| format!("{}, building {part}", set.name);
    let data_is_fast = report(&what("the data types"), data, peer, set.targets[0]);
    report(&what("everything"), whole, peer, set.targets[1]) && data_is_fast
}

fn run(set: &Set) -> bool {
    let (ours, theirs) = (set.ours("whole", &[]), set.theirs("peer"));
    let mut objects = Vec::new();
    for (index, Crd { kind, version, .. }) in set.crds.iter().enumerate() {
        for seed in 0..5 {
            for fill in [Fill::Sparse, Fill::Full] {
                let object = Generator::new(seed).object(kind, version, fill);
                objects.push(format!("{index} {object}\n"));
            }
        }
    }
    let program = |side: &Consumer, name: &str, objects: &[String], repeats: usize| {
        side.write("objects", objects.concat());
        let mut command = Command::new(Consumer::target().join("release").join(name));
        measure(command.current_dir(side.path()).arg(repeats.to_string()))
    };
    for side in [&ours, &theirs] {
        usage(&mut cargo(side, &["build", "--release"]));
    }
    // Only objects that both sides take are timed.
    let (_, accepted) = program(&theirs, "peer", &objects, 1);
    let mut accepted = accepted.stdout.lines();
    objects.retain(|_| accepted.next() == Some("true"));
    let (_, accepted) = program(&ours, "whole", &objects, 1);
    assert!(!objects.is_empty() && !accepted.stdout.contains("false"));
    let repeats = 100_000_000 / objects.concat().len();
    let mut ours = || program(&ours, "whole", &objects, repeats).0.cpu;
    let mut theirs = || program(&theirs, "peer", &objects, repeats).0.cpu;
    let [ours, theirs] = medians(ROUNDS, [&mut ours, &mut theirs]);
    let (name, count) = (set.name, objects.len());
    let what = format!("{name}, parsing and writing 100 MB of {count} objects");
    report(&what, ours, theirs, 2.0)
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

/// Builds the same program on each side, with its dependencies, into an empty target folder.
fn cold(set: &Set) -> bool {
    let scripted = set.scripted("scripted");
    let (peer, committed) = (set.theirs("peer"), set.ours("committed", &[]));
    let build = |side: &Consumer| {
        let target = side.path().join("target");
        let _ = fs::remove_dir_all(&target);
        usage(cargo(side, &["build"]).env("CARGO_TARGET_DIR", target)).cpu
    };
    let mut sides = [&scripted, &peer, &committed].map(|side| move || build(side));
    let [first, second, third] = &mut sides;
    let [with_script, peer, committed] = medians(3, [first, second, third]);

    let folders = fs::read_dir(scripted.path().join("target/debug/build")).unwrap();
    let script = folders
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().starts_with("scripted-"))
        .map(|entry| entry.path().join("build-script-build"))
        .find(|script| script.exists());
    let mut script = Command::new(script.unwrap());
    script.current_dir(scripted.path()).env("OUT_DIR", "out");
    let [cpu] = medians(ROUNDS, [&mut || usage(&mut script).cpu]);
    println!(
        "{}, running the unoptimised build script: {cpu:.2?}",
        set.name
    );

    let what = |how| format!("{}, a cold build {how}", set.name);
    let script_is_fast = report(&what("with a build script"), with_script, peer, 1.0);
    report(&what("on committed bindings"), committed, peer, 0.8) && script_is_fast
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
    let mut status = ExitCode::SUCCESS;
    for (name, part) in parts {
        let is_chosen = chosen.is_empty() || chosen.iter().any(|word| word == name);
        if is_chosen && !part() {
            status = ExitCode::FAILURE;
        }
    }
    status
}
