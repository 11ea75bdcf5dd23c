//! Proves that generated types compile, and give back the objects that they were given.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crdsmith_schema::Source;
use serde_json::{Value, json};

use crate::{Cli, Consumer, Fill, Generator, Outcome};

const SEEDS: u64 = 2;

const LIBRARY: &str = r#"
use crdsmith_runtime::{Readiness, kube, serde_json};

pub fn again<K>(text: &str) -> serde_json::Result<String>
where
    K: kube::Resource + Readiness + crdsmith_runtime::k8s_openapi::serde::de::DeserializeOwned + Send + Sync + Unpin,
{
    serde_json::to_string(&serde_json::from_str::<K>(text)?)
}
"#;

const PROGRAM: &str = r#"
fn main() {
    for line in std::io::stdin().lines() {
        let line = line.unwrap();
        let (index, text) = line.split_once(' ').unwrap();
        match NAME::KINDS[index.parse::<usize>().unwrap()](text) {
            Ok(again) => println!("{again}"),
            Err(error) => println!("{:?}", error.to_string()),
        }
    }
}
"#;

/// Generates each CRD file into a module of one crate. That must build, document and pass its doctests with no warning,
/// return seeded objects of each kind unchanged, and refuse another kind. Gives how many objects it tried.
pub fn round_trip(crdsmith: &Path, name: &str, files: &[PathBuf]) -> usize {
    let (cli, consumer) = (Cli::new(crdsmith), Consumer::with_runtime(name));
    let (mut library, mut table, mut cases) =
        (String::from("#![deny(warnings)]\n"), Vec::new(), Vec::new());
    for (number, file) in files.iter().enumerate() {
        let out = consumer.path().join(format!("src/file_{number}"));
        let lines = cli
            .run([
                Path::new("generate"),
                file,
                "--out".as_ref(),
                &out,
                "--output=json".as_ref(),
            ])
            .exits(0)
            .json_lines();
        assert!(!lines.is_empty(), "{} gave no kind", file.display());
        writeln!(library, "pub mod file_{number}; // {}", file.display()).unwrap();
        let kinds = Source::read(file).unwrap().kinds().unwrap();
        for line in lines {
            let mut namesakes = kinds
                .iter()
                .filter(|kind| line["kind"] == kind.name && line["group"] == kind.group);
            let (kind, version) = namesakes
                .find_map(|kind| Some((kind, kind.version(line["version"].as_str()?)?)))
                .unwrap();
            for (seed, fill) in (0..SEEDS).flat_map(|seed| Fill::ALL.map(|fill| (seed, fill))) {
                let object = Generator::new(seed).object(kind, version, fill);
                cases.push((table.len(), file, object.clone(), Some(object)));
            }
            let mut other = cases[cases.len() - 1].2.clone();
            other["kind"] = json!("SomethingElse");
            cases.push((table.len(), file, other, None));
            table.push(format!(
                "again::<file_{number}::{}>",
                line["rust_path"].as_str().unwrap()
            ));
        }
    }
    let table = format!(
        "#[allow(deprecated)]\npub const KINDS: &[fn(&str) -> serde_json::Result<String>] = &[{}];\n",
        table.join(",\n")
    );
    consumer.write("src/lib.rs", [&library, LIBRARY, &table].concat());
    consumer.write("src/main.rs", PROGRAM.replace("NAME", name));
    consumer.cargo("build").exits(0);

    consumer.write(
        "cases",
        cases
            .iter()
            .map(|(index, _, object, _)| format!("{index} {object}\n"))
            .collect::<String>(),
    );
    let input = fs::File::open(consumer.path().join("cases")).unwrap();
    let answers = Outcome::from(
        Command::new(consumer.program())
            .stdin(input)
            .output()
            .unwrap(),
    )
    .exits(0)
    .stdout;
    assert_eq!(answers.lines().count(), cases.len());
    for ((_, file, _, expected), answer) in cases.iter().zip(answers.lines()) {
        let answer = Source::new("answer", format!("{{\"a\":{answer}}}"))
            .unwrap()
            .documents()
            .next()
            .unwrap()
            .unwrap()
            .value["a"]
            .take();
        match expected {
            Some(expected) => {
                assert_eq!(
                    first_difference(expected, &answer),
                    None,
                    "{}: {:.200}",
                    file.display(),
                    answer.to_string()
                )
            }
            None => assert!(
                answer
                    .as_str()
                    .is_some_and(|error| error.contains("expected kind")),
                "{} took another kind",
                file.display()
            ),
        }
    }

    consumer.cargo("doc --no-deps --lib").exits(0);
    assert!(
        consumer
            .cargo("test --doc")
            .exits(0)
            .stdout
            .contains("running 0 tests"),
        "a description became a doctest"
    );
    let _ = fs::remove_dir_all(Consumer::target().join("doc").join(name));
    cases.len()
}

/// The path at which two values differ. To JSON, `3.0` and `3` are one number.
fn first_difference(one: &Value, other: &Value) -> Option<String> {
    match (one, other) {
        (Value::Object(a), Value::Object(b)) => a
            .keys()
            .chain(b.keys().filter(|key| !a.contains_key(*key)))
            .find_map(|key| match a.get(key).zip(b.get(key)) {
                Some((a, b)) => Some(format!(".{key}{}", first_difference(a, b)?)),
                None => Some(format!(".{key}")),
            }),
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => a
            .iter()
            .zip(b)
            .find_map(|(a, b)| Some(format!("[]{}", first_difference(a, b)?))),
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            (a.as_f64() != b.as_f64()).then(String::new)
        }
        _ => (one != other).then(String::new),
    }
}
