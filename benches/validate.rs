//! `crdsmith validate` on HTTPRoutes with two rules each, on routes that all differ, and on
//! Deployments.
//!
//! | After `cargo bench --bench validate --` | Compares |
//! |---|---|
//! | nothing | CPU time with kubeconform's, and with that of `kubectl apply --dry-run=server` |
//! | `kubeconform` | Only the first, which needs no cluster |
//! | `instructions PROGRAM` | Instructions with those of another build of crdsmith, by valgrind's callgrind |
#![allow(clippy::unwrap_used, reason = "a benchmark stops at its first failure")]

#[path = "validate/objects.rs"]
mod objects;

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use crdsmith_schema::Input;
use crdsmith_testkit::{Cli, ControlPlane, Kubeconform, Project, Usage, measure, medians};

use self::objects::{deployment, route, varied_route};

const PROGRAM: &str = env!("CARGO_BIN_EXE_crdsmith");
const ROUNDS: usize = 5;
const ROUTES: usize = 10_000;
const ROUTES_PER_FILE: usize = 100;
/// kubectl sends at most 50 requests a second, so it gets a sample.
const KUBECTL_ROUTES: usize = 1_000;
/// callgrind runs a program some fifty times slower, so it gets a sample too.
const CALLGRIND_OBJECTS: usize = 2_000;

/// A name for some objects, and how each is made.
type Workload = (&'static str, fn(usize) -> String);

const WORKLOADS: [Workload; 3] = [
    ("routes", route),
    ("varied routes", varied_route),
    ("Deployments", deployment),
];

/// Prints the figures, and remembers whether all met their targets.
#[derive(Default)]
struct Targets {
    any_missed: bool,
}

impl Targets {
    fn check(&mut self, is_met: bool, line: String) {
        println!("{} {line}", if is_met { "met   " } else { "MISSED" });
        self.any_missed |= !is_met;
    }
}

fn write_objects(
    folder: PathBuf,
    object: fn(usize) -> String,
    count: usize,
    per_file: usize,
) -> PathBuf {
    fs::create_dir(&folder).unwrap();
    for first in (0..count).step_by(per_file) {
        let mut file =
            BufWriter::new(File::create(folder.join(format!("{first:06}.yaml"))).unwrap());
        for number in first..first + per_file {
            file.write_all(object(number).as_bytes()).unwrap();
        }
    }
    folder
}

fn write_routes(cli: &Cli, routes: usize, per_file: usize) -> PathBuf {
    let folder = cli.folder().join(format!("{routes}-by-{per_file}"));
    write_objects(folder, route, routes, per_file)
}

fn validate(cli: &Cli, input: &Path, count: usize) -> Usage {
    let (usage, outcome) = measure(
        cli.command()
            .args(["validate", "--crds"])
            .arg(Project::GatewayApi.crds())
            .arg(input),
    );
    assert!(
        outcome
            .exits(0)
            .stdout
            .ends_with(&format!(": {count} valid\n"))
    );
    usage
}

/// The client's usage, with the server's CPU time added.
fn dry_run(plane: &ControlPlane, input: &Path, routes: usize) -> Usage {
    let before = plane.api_server_cpu();
    let (usage, outcome) = measure(
        plane
            .kubectl()
            .args(["apply", "--dry-run=server", "--filename"])
            .arg(input),
    );
    assert_eq!(outcome.exits(0).stdout.lines().count(), routes);
    Usage {
        cpu: usage.cpu + (plane.api_server_cpu() - before),
        ..usage
    }
}

fn compare_with_kubeconform(cli: &Cli, targets: &mut Targets) {
    let crds = Input::read(&Project::GatewayApi.crds()).unwrap();
    let documents = crds.objects().unwrap().documents.into_iter();
    let mut crds = Vec::from_iter(documents.map(|document| document.value));
    crds.retain(|crd| crd["spec"]["names"]["kind"] == "HTTPRoute");
    let kubeconform = Kubeconform::new(&crds, cli.folder().join("schemas"));

    // kubeconform would have to download the schema of a Deployment.
    for &(name, object) in &WORKLOADS[..2] {
        let input = write_objects(cli.folder().join(name), object, ROUTES, ROUTES_PER_FILE);
        let mut theirs = || {
            let (usage, outcome) = measure(&mut kubeconform.command(&input));
            let summary = outcome.exits(0).stdout;
            assert!(summary.contains(&format!("Valid: {ROUTES},")), "{summary}");
            usage
        };
        let sides = medians(ROUNDS, [&mut || validate(cli, &input, ROUTES), &mut theirs]);
        let [ours, theirs] = sides.map(|usage| ROUTES as f64 / usage.cpu.as_secs_f64());
        let ratio = ours / theirs;
        let line = format!(
            "{name}: {ours:.0} a CPU second, and {theirs:.0} with kubeconform: {ratio:.1} times"
        );
        targets.check(ratio >= 5.0, format!("{line} (at least 5)"));
    }
}

/// The instructions of a whole run on all threads, and what it printed.
fn count_instructions(cli: &Cli, program: &Path, input: &Path) -> (f64, String) {
    let profile = cli.folder().join("callgrind.out");
    let (_, outcome) = measure(
        Command::new("valgrind")
            .current_dir(cli.folder())
            .arg("--tool=callgrind")
            .arg(format!("--callgrind-out-file={}", profile.display()))
            .arg(program)
            .args(["validate", "--crds"])
            .arg(Project::GatewayApi.crds())
            .arg(input),
    );
    let printed = outcome.exits(0).stdout;
    let profile = fs::read_to_string(profile).unwrap();
    let total = profile
        .lines()
        .find_map(|line| line.strip_prefix("summary: "));
    (total.unwrap().parse().unwrap(), printed)
}

fn compare_instructions(cli: &Cli, baseline: &Path, targets: &mut Targets) {
    let baseline = baseline.canonicalize().unwrap();
    for (name, object) in WORKLOADS {
        let folder = cli.folder().join(name);
        let input = write_objects(folder, object, CALLGRIND_OBJECTS, ROUTES_PER_FILE);
        let [ours, theirs] = [Path::new(PROGRAM), &baseline].map(|program| {
            let (instructions, printed) = count_instructions(cli, program, &input);
            assert!(printed.contains(&format!("{CALLGRIND_OBJECTS} valid")));
            instructions / 1e6
        });
        let ratio = ours / theirs;
        let line = format!(
            "{CALLGRIND_OBJECTS} {name}: {ours:.0} million instructions, and {theirs:.0} million with the other build: {ratio:.2} times"
        );
        targets.check(ratio <= 0.6, format!("{line} (at most 0.6 of release 0.1)"));
    }
}

fn compare_with_server(cli: &Cli, targets: &mut Targets) {
    let plane = ControlPlane::start();
    plane.install_crds([Project::GatewayApi.crds()]);
    let mut target = |is_met: bool, line: String| targets.check(is_met, line);

    let one = write_routes(cli, 1, 1);
    let [ours, theirs] = medians(
        9,
        [&mut || validate(cli, &one, 1), &mut || {
            dry_run(&plane, &one, 1)
        }],
    );
    target(
        ours.wall <= theirs.wall,
        format!(
            "one route: {:.0?}, and {:.0?} with kubectl (at most as long)",
            ours.wall, theirs.wall
        ),
    );

    let sample = write_routes(cli, KUBECTL_ROUTES, ROUTES_PER_FILE);
    let inputs = [Some(ROUTES_PER_FILE), None].map(|per_file| {
        [ROUTES, 10 * ROUTES].map(|routes| write_routes(cli, routes, per_file.unwrap_or(routes)))
    });
    let ours = |layout: usize, size: usize| {
        validate(cli, &inputs[layout][size], [ROUTES, 10 * ROUTES][size])
    };
    let folder = cli.folder().join("many-deployments");
    let deployments = write_objects(folder, deployment, ROUTES, ROUTES_PER_FILE);
    // All in turn, since a shared machine's speed drifts.
    let [
        theirs,
        many_small,
        many_large,
        one_small,
        one_large,
        deployments,
    ] = medians(
        ROUNDS,
        [
            &mut || dry_run(&plane, &sample, KUBECTL_ROUTES),
            &mut || ours(0, 0),
            &mut || ours(0, 1),
            &mut || ours(1, 0),
            &mut || ours(1, 1),
            &mut || validate(cli, &deployments, ROUTES),
        ],
    );
    let theirs = KUBECTL_ROUTES as f64 / theirs.cpu.as_secs_f64();

    for (layout, small, large) in [
        ("files of 100", many_small, many_large),
        ("one file", one_small, one_large),
    ] {
        let ours = ROUTES as f64 / small.cpu.as_secs_f64();
        let growth = large.wall.as_secs_f64() / small.wall.as_secs_f64();
        let megabytes = |usage: Usage| usage.peak_rss as f64 / 1e6;
        println!(
            "{ROUTES} routes in {layout}: {:.2?}, on {:.2} cores",
            small.wall,
            small.cpu.div_duration_f64(small.wall)
        );
        target(
            ours >= 80.0 * theirs,
            format!(
                "{ours:.0} a CPU second, and {theirs:.0} with kubectl and the server: {:.0} times (at least 80)",
                ours / theirs
            ),
        );
        target(
            megabytes(small) < 100.0,
            format!("{:.0} MB (under 100)", megabytes(small)),
        );
        target(
            growth <= 11.0,
            format!(
                "ten times the routes: {growth:.1} times as long (at most 11), {:.1} times the CPU time, {:.0} MB",
                large.cpu.div_duration_f64(small.cpu),
                megabytes(large)
            ),
        );
    }
    println!(
        "{ROUTES} Deployments in files of 100: {:.2?} of CPU time, and {:.2?} for as many routes",
        deployments.cpu, many_small.cpu
    );
}

fn main() -> ExitCode {
    let (cli, mut targets) = (Cli::new(PROGRAM), Targets::default());
    // Cargo adds a flag of its own.
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|word| word != "--bench"));
    match arguments.as_slice() {
        [] => {
            compare_with_kubeconform(&cli, &mut targets);
            compare_with_server(&cli, &mut targets);
        }
        [mode] if mode == "kubeconform" => compare_with_kubeconform(&cli, &mut targets),
        [mode, baseline] if mode == "instructions" => {
            compare_instructions(&cli, Path::new(baseline), &mut targets);
        }
        _ => {
            eprintln!("give no argument, `kubeconform`, or `instructions PROGRAM`");
            return ExitCode::FAILURE;
        }
    }
    if targets.any_missed {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    }
}
