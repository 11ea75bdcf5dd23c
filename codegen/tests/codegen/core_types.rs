//! Where a CRD embeds a core type, setters take the core factory, and there is one `container`.

use std::fs;
use std::path::{self, PathBuf};

use crdsmith_codegen::{Config, Generated, Part};
use crdsmith_testkit::Consumer;
use serde_json::{Value, json};

use crate::support::*;

const DEPENDENCIES: &str = r#"
crdsmith-kubernetes = { path = "CHECKOUT/generated/kubernetes", features = ["validate"] }
crdsmith-runtime = { path = "CHECKOUT/runtime", features = ["validate", "schemars"] }
"#;

/// A crate whose module `crds` is what a new project generates from these paths.
fn consumer(name: &str, paths: &[PathBuf]) -> Consumer {
    let workspace = Workspace::new();
    let paths = Vec::from_iter(paths.iter().map(|path| path::absolute(path).unwrap()));
    let sources = json!({"format": 1, "sources": {"crds": {"paths": paths}}});
    workspace.write(SOURCES, sources.to_string());
    let consumer = Consumer::new(name, DEPENDENCIES);
    write_to(&consumer.path().join("src/crds"), &mut workspace.modules()).unwrap();
    consumer
}

fn write_program(consumer: &Consumer, name: &str) {
    let program = fs::read(fixture("core_types").join(name)).unwrap();
    consumer.write("src/main.rs", program);
}

#[test]
fn core_factories_fit_older_and_newer_copies_and_nothing_else() {
    let consumer = consumer("own_copies", &[fixture("core_types")]);
    write_program(&consumer, "own.rs");
    consumer.cargo("run").exits(0);

    write_program(&consumer, "wrong.rs");
    let errors = consumer.cargo("build").exits(101).stderr;
    let expected = [
        "Toleration` cannot be given for a field of type `old_example_com::v1::LabelSelector`",
        "EnvVar` cannot be given for a field of type `old_example_com::v1::Header`",
    ];
    assert_holds(&errors, &expected);
    assert!(!errors.contains("Embeds"), "{errors}");
}

/// An object whose fields are text.
fn texts(fields: &str) -> Value {
    let fields = fields
        .split(' ')
        .map(|name| (name, json!({"type": "string"})));
    object(fields.collect())
}

/// The core types that the field's setter takes.
fn embedded(field: &str, schema: Value) -> Vec<String> {
    let generated = generate(lamp(object(
        json!({field: schema, "watts": {"type": "integer"}}),
    )));
    let factories = &generated.files["example_com/v1/factories.rs"];
    let calls = factories.split("rt::embeds!(").skip(1);
    let calls = calls.map(|call| call.split_once(';').unwrap().0);
    let names = calls.flat_map(|call| call.split('"').skip(1).step_by(2));
    names.map(str::to_owned).collect()
}

#[test]
fn a_copy_is_known_by_its_fields_and_by_the_name_of_its_field() {
    for (field, fields, expected) in [
        ("x", "effect key operator value", &["Toleration"][..]),
        (
            "x",
            "effect key operator tolerationSeconds value more",
            &["Toleration"],
        ),
        ("extraEnv", "name value", &["EnvVar"]),
        ("headers", "name value", &["HTTPHeader"]),
        ("flags", "name value", &[]),
        ("port", "name port", &[]),
        ("sysctls", "name value", &["Sysctl"]),
        ("sidecarContainer", "name image args", &["Container"]),
        ("container", "image args", &[]),
        ("selector", "matchLabels", &["LabelSelector"]),
        ("tokenSecretRef", "key name", &["SecretKeySelector"]),
        ("issuerRef", "group kind name", &[]),
        ("podMetadata", "annotations labels", &["ObjectMeta"]),
        ("emptyDir", "medium sizeLimit", &["EmptyDirVolumeSource"]),
        ("secretRef", "name namespace", &["SecretReference"]),
        ("exec", "command", &["ExecAction"]),
        ("classRef", "name namespace", &[]),
        ("destination", "name namespace server", &[]),
    ] {
        assert_eq!(embedded(field, texts(fields)), expected, "{field}");
    }
    let chart = object(json!({"metadata": texts("labels"), "spec": texts("chart version")}));
    assert!(!embedded("template", chart).contains(&"PodTemplateSpec".to_owned()));
}

#[test]
fn a_field_that_names_one_of_two_equal_types_takes_only_that_one() {
    let terms = json!({"type": "array", "items": {"x-kubernetes-preserve-unknown-fields": true}});
    let schema = object(json!({
        "preferredDuringSchedulingIgnoredDuringExecution": terms,
        "requiredDuringSchedulingIgnoredDuringExecution": terms,
    }));
    assert_eq!(embedded("podAntiAffinity", schema), ["PodAntiAffinity"]);
}

fn exports_env_var(generated: &Generated) -> bool {
    let factories = &generated.files["example_com/v1/factories.rs"];
    assert_holds(factories, &["pub fn env_var(", "\"EnvVar\""]);
    let module = &generated.files["example_com/v1/mod.rs"];
    let exports = module.split_once("pub use self::factories::").unwrap().1;
    exports.split_once(';').unwrap().0.contains("env_var")
}

fn lamp_with_env(more_fields: &str) -> Value {
    let mut env = texts(&format!("name value{more_fields}"));
    env["properties"]["valueFrom"] = json!({"x-kubernetes-preserve-unknown-fields": true});
    lamp(object(json!({"env": env})))
}

#[test]
fn a_constructor_that_programs_may_call_stays_in_its_module() {
    let workspace = Workspace::with_lamps(&lamp_with_env(""));
    workspace.generate().unwrap();
    assert!(!exports_env_var(&workspace.modules()));

    // A lock of 0.1 has no such line.
    workspace.replace(LOCK, "    yields-name: true\n", "");
    workspace.generate().unwrap();
    assert!(exports_env_var(&workspace.modules()));
    let config = Config::new().input(workspace.path("crd-sources"));
    let without = config.without(Part::CoreNames).generate().unwrap();
    assert!(!exports_env_var(&without));
}

#[test]
fn without_a_lock_only_a_group_with_workloads_yields_its_names() {
    assert!(!exports_env_var(&generate(lamp_with_env(""))));

    let resources = object(json!({"resources": texts("limits requests")}));
    let module = &generate(lamp(resources)).files["example_com/v1/mod.rs"];
    let exports = module.split_once("pub use self::factories::").unwrap().1;
    assert_holds(exports.split_once(';').unwrap().0, &["resource"]);
}

#[test]
fn a_copy_that_drifts_away_still_takes_the_core_factory() {
    let drifted = lamp_with_env(" a b c d e");
    assert!(!generate(&drifted).files["example_com/v1/factories.rs"].contains("embeds!"));

    let workspace = Workspace::new();
    let url = workspace.publish("v1.0.0", &lamp_with_env(""));
    workspace.add("lamps", &[url], Some("v1.0.0")).unwrap();
    workspace.generate().unwrap();
    workspace.publish("v2.0.0", &drifted);
    workspace.upgrade("v2.0.0");
    assert!(!exports_env_var(&workspace.modules()));
}

mod corpus {
    use super::*;

    /// Each project's two releases, and where it keeps its CRDs.
    #[rustfmt::skip]
    const PROJECTS: [(&str, [&str; 2], &str); 5] = [
        ("argoproj/argo-cd", ["v2.14.0", "v3.5.1"], "manifests/crds"),
        ("cert-manager/cert-manager", ["v1.21.1", "v1.21.1"], "deploy/crds"),
        ("cloudnative-pg/cloudnative-pg", ["v1.26.0", "v1.30.0"], "config/crd/bases"),
        ("external-secrets/external-secrets", ["v0.16.2", "v2.9.0"], "deploy/crds"),
        ("prometheus-operator/prometheus-operator", ["v0.82.0", "v0.93.0"], "example/prometheus-operator-crd"),
    ];

    #[test]
    #[ignore = "needs the corpus"]
    fn one_set_of_factories_feeds_five_operators_under_glob_imports() {
        let projects = crdsmith_testkit::projects();
        for release in 0..2 {
            let paths = PROJECTS.map(|(project, releases, folder)| {
                projects.join(project).join(releases[release]).join(folder)
            });
            let consumer = consumer("operators", &paths);
            write_program(&consumer, "operators.rs");
            consumer.cargo("run").exits(0);
        }
    }
}
