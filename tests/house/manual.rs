//! The commands in the README and the manual work as printed. `tests/manual` compiles their Rust.
//!
//! A page runs from top to bottom in a folder that starts with `crds/websites.yaml`. A block whose
//! label ends in a quoted path is written there. In a `console` block each `$ ` line must exit with
//! 0, or as its `# exits N` says, and must print the lines below it.

use std::fs;
use std::path::{Path, PathBuf};

use crdsmith_testkit::checkout;

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(checkout().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    docs.chain([checkout().join("README.md")]).collect()
}

/// Each fenced block's label and content.
fn blocks(page: &Path) -> Vec<(String, String)> {
    let text = fs::read_to_string(page).unwrap();
    let inside = text
        .split("\n```")
        .skip(1)
        .step_by(2)
        .map(|block| block.split_once('\n').unwrap());
    inside
        .map(|(label, content)| (label.to_owned(), format!("{content}\n")))
        .collect()
}

#[test]
fn no_snippet_escapes_the_tests() {
    let compiled = fs::read_to_string(checkout().join("tests/manual/src/lib.rs")).unwrap();
    for page in pages() {
        assert!(
            compiled.contains(page.strip_prefix(checkout()).unwrap().to_str().unwrap()),
            "{} is not compiled",
            page.display()
        );
        for (label, content) in blocks(&page) {
            // These run the tests, or take minutes; `scripts/journeys` and `scripts/bench` cover
            // them.
            let is_whole_job = |line: &str| {
                ["scripts/", "cargo install ", "cargo run --example demo"]
                    .iter()
                    .any(|start| line.starts_with(start))
            };
            let is_covered = ["rust", "rust,no_run", "console", "mermaid"]
                .contains(&label.as_str())
                || label.ends_with('"')
                || (label == "sh" && content.lines().all(is_whole_job));
            assert!(
                is_covered,
                "{}: nothing runs the `{label}` block\n{content}",
                page.display()
            );
        }
    }
}

#[test]
fn every_link_leads_somewhere() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        for link in text
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap())
            .filter(|link| !link.starts_with("http"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            let slug = |line: &str| {
                line.trim_start_matches('#')
                    .trim()
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
            };
            let has_anchor = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == anchor)
            };
            assert!(
                target.exists() && (anchor.is_empty() || has_anchor()),
                "{}: {link}",
                page.display()
            );
        }
    }
}

mod cluster {
    use std::{env, fs};

    use crdsmith_testkit::{Cli, ControlPlane, checkout, upstream};

    use super::{blocks, pages};
    use crate::CRDSMITH;

    fn run(shell: &Cli, session: &str) {
        for step in format!("\n{session}").split("\n$ ").skip(1) {
            let (command, printed) = step.split_once('\n').unwrap_or((step, ""));
            let status = command
                .split_once("# exits ")
                .map_or(0, |(_, status)| status.parse().unwrap());
            println!("$ {command}");
            let outcome = shell.run(["-c", command]).exits(status);
            let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
            let actual = words(&format!("{}{}", outcome.stdout, outcome.stderr));
            assert!(
                printed.lines().all(|line| actual.contains(&words(line))),
                "{}{}",
                outcome.stdout,
                outcome.stderr
            );
        }
    }

    #[test]
    #[ignore = "needs the control plane and the upstream files"]
    fn every_command_works_as_printed() {
        let plane = ControlPlane::shared().with_controllers();
        let kubectl = plane.kubectl();
        let programs = [CRDSMITH.as_ref(), kubectl.get_program()]
            .map(|program| std::path::Path::new(program).parent().unwrap().to_owned());
        let path = env::join_paths(
            programs
                .into_iter()
                .chain(env::split_paths(&env::var_os("PATH").unwrap())),
        )
        .unwrap();
        for page in pages() {
            let shell = Cli::new("/bin/sh")
                .env("PATH", &path)
                .kubeconfig(plane.kubeconfig())
                .mirror(upstream());
            shell.write(
                "crds/websites.yaml",
                fs::read(checkout().join("crd-sources/demo/websites.yaml")).unwrap(),
            );
            for (label, content) in blocks(&page) {
                match label.trim_end_matches('"').split_once(" \"") {
                    Some((_, file)) => drop(shell.write(file, content)),
                    None if label == "console" => run(&shell, &content),
                    None => {}
                }
            }
        }
    }
}
