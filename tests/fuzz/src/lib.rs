//! Each target feeds text to one part of crdsmith, and panics if that part panics or breaks a
//! promise.
//!
//! `seeds/TARGET/` holds the inputs that fuzzing starts from, and those that once failed. The tests
//! replay them.
#![allow(
    clippy::panic,
    clippy::unwrap_used,
    reason = "a panic is how a target fails"
)]

use crdsmith_cel::{Binding, Budget, Dialect, Pattern, Program, Type, quote};
use crdsmith_check::{Evaluator, Validator};
use crdsmith_codegen::Config;
use crdsmith_runtime::kro::Definition;
use crdsmith_schema::{FieldPath, Kind, Source, diff, embed};
use serde_json::{Value, json};

/// A target's name, and its function.
pub type Target = (&'static str, fn(&str));

/// All of them.
pub const TARGETS: [Target; 6] = [
    ("yaml", yaml),
    ("schema", schema),
    ("cel", cel),
    ("pattern", pattern),
    ("template", template),
    ("simple-schema", simple_schema),
];

fn values(text: &str) -> Vec<Value> {
    Source::new("input", text)
        .into_iter()
        .flat_map(|source| source.documents())
        .flatten()
        .map(|document| document.value)
        .collect()
}

/// Every position lies in the text, and what was read reads the same again as JSON.
fn yaml(text: &str) {
    let Ok(source) = Source::new("input", text) else {
        return;
    };
    for document in source.documents() {
        let Ok(document) = document else {
            assert!(
                document
                    .unwrap_err()
                    .position()
                    .is_none_or(|at| source.text().get(at.bytes.clone()).is_some())
            );
            continue;
        };
        let keys = document
            .value
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, _)| FieldPath::from_iter([key.as_str()]));
        for path in keys.chain(document.duplicate_keys().iter().cloned()) {
            assert!(source.text().get(document.locate(&path).bytes).is_some());
            assert!(
                source
                    .text()
                    .get(document.locate_key(&path).bytes)
                    .is_some()
            );
        }
        let wrapped = json!({"value": document.value});
        assert!(
            values(&wrapped.to_string())
                .iter()
                .all(|again| *again == wrapped)
        );
    }
}

/// The first document is a schema, and the others are objects of it. Whatever loads must generate.
fn schema(text: &str) {
    let mut documents = values(text).into_iter();
    let version =
        json!({"name": "v1", "served": true, "schema": {"openAPIV3Schema": documents.next()}});
    let spec = json!({"group": "a.b", "scope": "Cluster", "names": {"kind": "A", "plural": "as"}, "versions": [version]});
    let _ = Source::new("input", text).and_then(|source| source.kinds());
    let Ok(kind) = Kind::from_crd(&json!({"apiVersion": "apiextensions.k8s.io/v1", "spec": spec}))
    else {
        return;
    };
    let Ok(stored) = embed::decode(&embed::encode([&kind])) else {
        return;
    };
    assert_eq!(diff(std::slice::from_ref(&kind), &stored), []);

    let (evaluator, validator) = (
        Evaluator::for_kind(&kind, &kind.versions[0]),
        Validator::from_iter(stored),
    );
    let mut old = json!({});
    for mut object in documents.filter(Value::is_object) {
        (object["apiVersion"], object["kind"], object["metadata"]) =
            (json!("a.b/v1"), json!("A"), json!({"name": "a"}));
        let _ = (
            validator.validate(&object),
            validator.validate_update(&object, &old),
            evaluator.evaluate(&object),
        );
        old = object;
    }
    let generated = Config::new().kinds([kind]).generate().unwrap();
    for (_, code) in generated
        .files
        .iter()
        .filter(|(path, _)| path.ends_with(".rs"))
    {
        syn::parse_file(code).unwrap();
    }
}

fn evaluate(source: &str, dialect: Dialect) -> Option<Value> {
    let value = json!({"a": 1, "b": [1.5, "two", null], "c": {"d-e": true, "f": "https://example.com/1.2.3"}});
    let program = Program::compile_open(source, dialect).ok()?;
    let _ = (
        program.check(|_| Type::Dyn),
        program.references(),
        program.substitute(|_| Some("x.y".to_owned())),
    );
    program
        .evaluate(
            |_| Some(Binding::json(&value)),
            &mut Budget::new(20_000, 20_000),
        )
        .ok()
}

/// Any expression ends within its budget, and any text survives quoting.
fn cel(text: &str) {
    for dialect in [Dialect::Kubernetes, Dialect::Kro] {
        evaluate(text, dialect);
    }
    assert_eq!(
        evaluate(&quote(text), Dialect::Kubernetes),
        Some(text.into())
    );
}

/// The first line is a pattern and the rest its subject. Quoted text matches itself.
fn pattern(text: &str) {
    let (pattern, subject) = text.split_once('\n').unwrap_or((text, ""));
    let _ = Pattern::new(pattern).map(|pattern| pattern.is_match(subject));
    if !subject.contains("\\E") && !subject.ends_with('\\') {
        assert!(
            Pattern::new(&format!("^\\Q{subject}\\E$"))
                .unwrap()
                .is_match(subject)
        );
    }
}

fn run_definition(spec: &Value, data: &Value) {
    let template =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": data});
    let schema = json!({"apiVersion": "v1", "kind": "A", "spec": spec, "types": {"T": {"x": "integer | default=1"}}});
    let definition = json!({
        "apiVersion": "kro.run/v1alpha1",
        "kind": "ResourceGraphDefinition",
        "metadata": {"name": "a"},
        "spec": {"schema": schema, "resources": [{"id": "map", "template": template}]},
    });
    if let Ok(definition) = Definition::from_objects([definition]) {
        let _ = definition.crd();
        let _ = definition
            .instance(
                "a",
                &json!({"apiVersion": "kro.run/v1", "kind": "A", "spec": {}}),
            )
            .and_then(|graph| graph.to_yaml());
    }
}

/// kro's `${...}` templates, and our own paths.
fn template(text: &str) {
    run_definition(
        &json!({"name": "string | default=\"n\""}),
        &json!({"text": text}),
    );
    if let Ok(path) = text.parse::<FieldPath>() {
        assert_eq!(path.to_string().parse::<FieldPath>().unwrap(), path);
    }
}

fn simple_schema(text: &str) {
    run_definition(&json!({"field": text}), &json!({}));
}

#[test]
fn every_seed_passes() {
    for (name, target) in TARGETS {
        let seeds =
            std::fs::read_dir(format!("{}/seeds/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let replayed = seeds.map(|seed| {
            target(&String::from_utf8_lossy(
                &std::fs::read(seed.unwrap().path()).unwrap(),
            ))
        });
        assert!(replayed.count() > 0);
    }
}
