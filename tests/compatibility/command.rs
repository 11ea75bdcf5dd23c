//! The flags and the JSON keys of a release stay.

use std::fs;

use crdsmith_testkit::Cli;

use crate::{CRDSMITH, stored};

/// Each line of a stored file, as the text before its colon and the words after it.
fn table(file: &str) -> Vec<(String, Vec<String>)> {
    let text = fs::read_to_string(stored(file)).unwrap();
    let rows = text.lines().map(|line| line.split_once(": ").unwrap());
    rows.map(|(command, words)| {
        (
            command.to_owned(),
            words.split(' ').map(str::to_owned).collect(),
        )
    })
    .collect()
}

fn assert_keys(cli: &Cli, file: &str) {
    cli.write(
        "kettles.yaml",
        fs::read(stored("crd-sources/kettles/kettles.yaml")).unwrap(),
    );
    cli.write(
        "cups.yaml",
        fs::read(stored("crd-sources/own/cups.yaml")).unwrap(),
    );
    cli.write(
        "map.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {b: c}}",
    );
    cli.write(
        "wrong.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, date: {}}",
    );
    for (command, pointers) in table(file) {
        let lines = cli
            .run(command.split(' ').chain(["-o", "json"]))
            .json_lines();
        for pointer in pointers {
            assert!(
                lines[0].pointer(&format!("/{pointer}")).is_some(),
                "`{command}` lost {pointer}: {}",
                lines[0]
            );
        }
    }
}

#[test]
fn every_flag_is_still_there() {
    for (command, flags) in table("flags.txt") {
        let help = Cli::new(CRDSMITH).run([&command, "--help"]).exits(0).stdout;
        for flag in flags {
            assert!(
                help.split([' ', ',', '.', '\n']).any(|word| word == flag),
                "{command} lost {flag}"
            );
        }
    }
}

#[test]
fn every_key_is_still_printed() {
    assert_keys(&Cli::new(CRDSMITH), "keys.txt");
}

mod cluster {
    use crdsmith_testkit::{Cli, ControlPlane};

    #[test]
    #[ignore = "needs the control plane"]
    fn every_key_is_still_printed() {
        super::assert_keys(
            &Cli::new(crate::CRDSMITH).kubeconfig(ControlPlane::shared().kubeconfig()),
            "cluster-keys.txt",
        );
    }
}
