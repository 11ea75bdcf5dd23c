//! Proves that generated types compile, and give back the objects that they were given.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crdsmith_codegen::{Config, Generated};
use crdsmith_schema::Source;
use crdsmith_sources::Changes;
use crdsmith_testkit::{Consumer, Fill, Generator, Outcome};
use serde_json::{Value, json};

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

struct Case<'a> {
    /// The position of its type in `KINDS`.
    index: usize,
    file: &'a Path,
    object: Value,
    is_other_kind: bool,
}

/// Generates each CRD file into a module of one crate. That must build, document and pass its
/// doctests with no warning, return seeded objects of each kind unchanged, and refuse another kind.
/// Gives how many objects it tried.
pub(crate) fn round_trip(name: &str, files: &[PathBuf]) -> usize {
    let consumer = Consumer::with_runtime(name);
    let mut library = String::from("#![deny(warnings)]\n");
    let mut types = Vec::new();
    let mut cases = Vec::new();
    for (number, file) in files.iter().enumerate() {
        let module = format!("file_{number}");
        writeln!(library, "pub mod {module}; // {}", file.display()).unwrap();
        let generated = generate(file, &consumer.path().join("src").join(&module));
        assert!(!generated.kinds.is_empty(), "{}", file.display());
        let kinds = Source::read(file).unwrap().kinds().unwrap();
        for made in generated.kinds {
            let (kind, version) = kinds
                .iter()
                .filter(|kind| kind.name == made.kind && kind.group == made.group)
                .find_map(|kind| Some((kind, kind.version(&made.version)?)))
                .unwrap();
            let index = types.len();
            let mut add = |object, is_other_kind| {
                cases.push(Case {
                    index,
                    file,
                    object,
                    is_other_kind,
                })
            };
            for seed in 0..SEEDS {
                for fill in Fill::ALL {
                    add(Generator::new(seed).object(kind, version, fill), false);
                }
            }
            let mut other = Generator::new(0).object(kind, version, Fill::Sparse);
            other["kind"] = json!("SomethingElse");
            add(other, true);
            types.push(format!("again::<{module}::{}>", made.rust_path));
        }
    }
    let table = format!(
        "#[allow(deprecated)]\npub const KINDS: &[fn(&str) -> serde_json::Result<String>] = &[{}];\n",
        types.join(",\n")
    );
    consumer.write("src/lib.rs", [&library, LIBRARY, &table].concat());
    consumer.write("src/main.rs", PROGRAM.replace("NAME", name));
    consumer.cargo("build").exits(0);
    run(&consumer, &cases);

    consumer.cargo("doc --no-deps --lib").exits(0);
    let doctests = consumer.cargo("test --doc").exits(0).stdout;
    assert!(doctests.contains("running 0 tests"), "{doctests}");
    let _ = fs::remove_dir_all(Consumer::target().join("doc").join(name));
    cases.len()
}

fn generate(file: &Path, folder: &Path) -> Generated {
    let mut generated = Config::new().input(file).generate().unwrap();
    let mut changes = Changes::default();
    generated.stage(folder, &mut changes).unwrap();
    changes.commit().unwrap();
    generated
}

fn run(consumer: &Consumer, cases: &[Case<'_>]) {
    let mut input = String::new();
    for Case { index, object, .. } in cases {
        writeln!(input, "{index} {object}").unwrap();
    }
    consumer.write("cases", input);
    let input = fs::File::open(consumer.path().join("cases")).unwrap();
    let output = Command::new(consumer.program()).stdin(input).output();
    let answers = Outcome::from(output.unwrap()).exits(0).stdout;
    assert_eq!(answers.lines().count(), cases.len());
    for (case, answer) in cases.iter().zip(answers.lines()) {
        let context = format!("{}: {answer:.200}", case.file.display());
        // Our reader takes deeper objects than serde_json's.
        let source = Source::new("answer", format!("{{\"a\":{answer}}}")).unwrap();
        let answer = &source.documents().next().unwrap().unwrap().value["a"];
        if case.is_other_kind {
            let error = answer.as_str().unwrap_or_default();
            assert!(error.contains("expected kind"), "{context}");
        } else {
            assert_eq!(first_difference(&case.object, answer), None, "{context}");
        }
    }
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
