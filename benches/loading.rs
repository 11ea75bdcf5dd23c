//! One object against the whole CRD catalog, beside `sha256sum` on the same files. Nothing is
//! cached between runs.
#![allow(clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use crdsmith_testkit::{Cli, crd_catalog, measure, medians};

const ROUNDS: usize = 5;
const MOST_BYTES: u64 = 100_000_000;
const MOST_TIMES_HASHING: f64 = 2.0;

const CERTIFICATE: &str = "\
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: shop}
spec: {secretName: shop-tls, dnsNames: [shop.example.com], issuerRef: {name: acme}}
";

fn main() -> ExitCode {
    let catalog = crd_catalog();
    let files = crdsmith_schema::files(&catalog).into_iter();
    let files: Vec<PathBuf> = files.map(Result::unwrap).collect();
    let cli = Cli::new(env!("CARGO_BIN_EXE_crdsmith"));
    cli.write("object.yaml", CERTIFICATE);

    let mut joined = File::create(cli.folder().join("joined.yaml")).unwrap();
    for file in &files {
        joined.write_all(b"\n---\n").unwrap();
        io::copy(&mut File::open(file).unwrap(), &mut joined).unwrap();
    }
    let in_project = Cli::new(env!("CARGO_BIN_EXE_crdsmith"));
    in_project.write("object.yaml", CERTIFICATE);
    let path = serde_json::to_string(&catalog).unwrap();
    let sources = format!("format: 1\nsources:\n  catalog:\n    paths: [{path}]\n");
    in_project.write("crd-sources/sources.yaml", sources);

    let validate = |cli: &Cli, arguments: &[&str]| {
        let (usage, outcome) = measure(
            cli.command()
                .args(["validate", "object.yaml"])
                .args(arguments),
        );
        outcome.exits(0);
        usage
    };
    let [hashing, folder, one_file, project] = medians(
        ROUNDS,
        [
            &mut || {
                let (usage, outcome) = measure(Command::new("sha256sum").args(&files));
                outcome.exits(0);
                usage
            },
            &mut || validate(&cli, &["--crds", catalog.to_str().unwrap()]),
            &mut || validate(&cli, &["--crds", "joined.yaml"]),
            &mut || validate(&in_project, &[]),
        ],
    );

    let hashing = hashing.cpu.as_secs_f64();
    println!("sha256sum on {} files: {hashing:.2} CPU s", files.len());
    let mut status = ExitCode::SUCCESS;
    for (name, usage) in [
        ("a folder", folder),
        ("one file", one_file),
        ("a source", project),
    ] {
        let cpu = usage.cpu.as_secs_f64();
        let (times, megabytes) = (cpu / hashing, usage.peak_rss / 1_000_000);
        println!("the catalog as {name}: {cpu:.2} CPU s, {times:.2} times hashing, {megabytes} MB");
        if times > MOST_TIMES_HASHING || usage.peak_rss >= MOST_BYTES {
            status = ExitCode::FAILURE;
        }
    }
    status
}
