//! The exported schemas in the real yaml-language-server, which is installed as the control plane is.

mod corpus;

use std::borrow::Borrow;

use crdsmith_check::{Outcome, Validator};
use crdsmith_schema::json::{entries, text};
use crdsmith_schema::{Kind, KubernetesVersion, Source, files};
use crdsmith_testkit::{Cli, ControlPlane, Fill, Generator, LanguageServer, checkout};
use serde_json::{Value, json};

use crate::explain::explain;
use crate::{cli, crd, run};

const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers:\n    - name: a\n      image: a\n";
const SITE: &str = "apiVersion: demo.crdsmith.dev/v1\nkind: Website\nmetadata: {name: a}\nspec:\n  domain: a.io\n  image: a\n";

fn editor(cli: &Cli) -> LanguageServer {
    run(cli, "schema --crds crds --out schemas").exits(0);
    LanguageServer::start(&cli.folder().join("schemas/all.json"))
}

#[test]
#[ignore = "needs yaml-language-server"]
fn the_language_server_completes_fields_and_values() {
    let cli = cli();
    let mut editor = editor(&cli);
    for (text, offered, foreign) in [
        (format!("{POD}      imageP|\n"), "imagePullPolicy", "tier"),
        (
            format!("{POD}      imagePullPolicy: |\n"),
            "IfNotPresent",
            "Preview",
        ),
        (format!("{POD}---\n{SITE}  |\n"), "tier", "containers"),
        (
            format!("{SITE}  tier: |\n---\n{POD}"),
            "Production",
            "Always",
        ),
        (
            "apiVersion: v1\nkind: Service\n|".to_owned(),
            "spec",
            "secrets",
        ),
        (
            "apiVersion: apps/v1\nkind: |".to_owned(),
            "Deployment",
            "Pod",
        ),
        ("apiVersion: |".to_owned(), "demo.crdsmith.dev/v1", "Pod"),
    ] {
        let labels = editor.complete(&text);
        let has = |label| labels.iter().any(|one| one == label);
        assert!(has(offered) && !has(foreign), "{text}\n{labels:?}");
    }
}

#[test]
#[ignore = "needs yaml-language-server"]
fn the_language_server_flags_mistakes() {
    let cli = cli();
    let mut editor = editor(&cli);
    let list =
        "apiVersion: v1\nkind: List\nitems:\n  - {apiVersion: v1, kind: ConfigMap, dtaa: {}}\n";
    for (text, expected) in [
        (
            format!("{POD}      imagePullPolicy: always\n"),
            "8: Value is not accepted. Valid values: \"Always\"",
        ),
        (
            format!("{POD}---\n{SITE}  tier: Cheap\n"),
            "15: Value is not accepted. Valid values: \"Preview\"",
        ),
        (
            format!("{POD}      imgae: a\n"),
            "8: Property imgae is not allowed",
        ),
        (
            format!("{POD}      ports: [{{containerPort: 70000}}]\n"),
            "8: Value is above the maximum of 65535",
        ),
        (
            format!("{POD}      ports: [{{name: a}}]\n"),
            "8: Missing property \"containerPort\"",
        ),
        (
            format!("{POD}      resources: {{limits: {{memory: 1GB}}}}\n"),
            "8: Expected a quantity",
        ),
        (
            POD.replace("      image: a\n", ""),
            "6: Missing property \"image\"",
        ),
        (format!("{SITE}  replicas: two\n"), "7: Incorrect type"),
        (
            SITE.replace("a.io", "A.io"),
            "5: Expected a match of ^[a-z0-9]",
        ),
        (
            SITE.replace("{name: a}", "{lables: {}}"),
            "3: Property lables is not allowed",
        ),
        (list.to_owned(), "4: Property dtaa is not allowed"),
    ] {
        let flagged = editor.check(&text);
        assert!(
            matches!(&flagged[..], [only] if only.starts_with(expected)),
            "{text}\n{flagged:?}"
        );
    }
}

#[test]
#[ignore = "needs yaml-language-server"]
fn the_language_server_flags_nothing_that_is_valid() {
    let cli = cli();
    let text = |pattern| json!({"type": "string", "pattern": pattern});
    let part = json!({"type": "object", "required": ["a"], "properties": {"a": {"type": "integer", "default": 1}}});
    let spec = json!({
        "type": "object",
        "oneOf": [{"required": ["first"]}, {"required": ["second"]}],
        "properties": {
            "first": part,
            "second": part,
            "posix": text(r"\A[[:alpha:]]+\z"),
            "flags": text(r"^a(?i:b)\_\Q+\E$"),
            "letters": text(r"^\pL+$"),
            "host": {"type": "string", "format": "ipv4"},
            "$ref": {"type": "string", "enum": ["a", "a"]},
            "template": {"type": "object", "x-kubernetes-embedded-resource": true, "x-kubernetes-preserve-unknown-fields": true},
        },
    });
    cli.write("crds/lamps.json", crd("a.io", "Lamp", &spec));
    let valid = [
        format!("{POD}      imagePullPolicy: ''\n      args:\n      ports: [{{containerPort: 80, hostPort: 0}}]\n"),
        format!("{POD}      resources: {{limits: {{cpu: 0.5, memory: 1Gi}}}}\n      livenessProbe: {{tcpSocket: {{port: web}}}}\n"),
        format!("{POD}  volumes: [{{name: a, secret: {{secretName: a, defaultMode: 0644}}}}]\nstatus: {{phase: Odd, conditions: [{{}}]}}\n"),
        format!("{SITE}  tier:\n  banner: null\n  settings: {{a: [1]}}\n  resources: {{limits: {{cpu: 1, memory: 1Gi}}}}\n"),
        "apiVersion: v1\nkind: ReplicationController\nmetadata: {name: a, creationTimestamp: null}\nspec:\n  template:\n    \
         metadata: {labels: {a: b}}\n    spec: {containers: [{name: a, image: a}]}\n".to_owned(),
        "apiVersion: a.io/v1\nkind: Lamp\nmetadata: {name: a}\nspec:\n  first: {}\n  second:\n  posix: abc\n  flags: aB_+\n  \
         letters: é\n  host: 010.0.0.1\n  $ref: a\n  template: {apiVersion: v1, kind: A, metadata: {name: a}, b: 1}\n".to_owned(),
    ];
    cli.write("valid.yaml", valid.join("---\n"));
    run(&cli, "validate --crds crds valid.yaml").exits(0);

    let others = [
        SITE.replace("a.io", "a.${DOMAIN}"),
        format!("{SITE}  replicas: ENC[AES256_GCM,data:a]\nsops: {{version: 3}}\n"),
        "apiVersion: b.io/v1\nkind: Pod\nspec: 1\n".to_owned(),
        "apiVersion: v1\nkind: Unknown\nspec: 1\n".to_owned(),
        "apiVersion: v2\nname: chart\n".to_owned(),
        "kind: Pod\nreplicas: 1\n---\n- op: add\n---\ntext\n---\n".to_owned(),
    ];
    let mut editor = editor(&cli);
    for text in valid.iter().chain(&others) {
        assert_eq!(editor.check(text), [""; 0], "{text}");
    }
}

#[test]
#[ignore = "needs the control plane"]
fn a_cluster_adds_its_kinds_and_its_descriptions() {
    let plane = ControlPlane::shared();
    let cli = cli().kubeconfig(plane.kubeconfig());
    plane.install_crds([cli.folder().join("crds")]);
    run(&cli, "schema --from-cluster --out schemas").exits(0);
    assert!(
        cli.folder()
            .join("schemas/demo.crdsmith.dev/website_v1.json")
            .exists()
    );
    let mut editor = LanguageServer::start(&cli.folder().join("schemas/all.json"));
    assert_eq!(
        editor
            .check(&format!("{POD}      imagePullPolicy: always\n---\n{SITE}"))
            .len(),
        1
    );

    let replicas = explain(&cli, "deploy.spec.replicas --from-cluster");
    assert!(
        replicas["description"].is_string() && replicas["default"] == 1,
        "{replicas}"
    );
}

#[test]
#[ignore = "needs the control plane"]
fn explain_lists_the_fields_and_types_that_kubectl_does() {
    let (plane, cli) = (ControlPlane::shared(), cli());
    plane.install_crds([cli.folder().join("crds")]);
    // What is required follows the server's code here, and its documents there.
    let fields = |page: &str| {
        let lines = page.lines().filter(|line| line.contains("\t<"));
        Vec::from_iter(lines.map(|line| line.trim_end_matches(" -required-").to_owned()))
    };
    for topic in [
        "deploy",
        "crd",
        "svc.spec.ports",
        "hpa --api-version autoscaling/v1",
        "site.metadata",
        "site.spec.redirects",
    ] {
        let mut kubectl = plane.kubectl();
        let theirs = kubectl
            .args(["explain", "--recursive"])
            .args(topic.split(' '))
            .output()
            .unwrap();
        let theirs = String::from_utf8(theirs.stdout).unwrap();
        let ours = run(
            &cli,
            &format!("explain {topic} --recursive --crds crds --kubernetes-version 1.34"),
        )
        .exits(0);
        assert!(!fields(&theirs).is_empty(), "{topic}");
        assert_eq!(fields(&ours.stdout), fields(&theirs), "{topic}");
    }
}

/// Sparse, full and mutated objects of each version of these kinds.
fn samples(kinds: &[impl Borrow<Kind>], mutations: usize) -> Vec<Value> {
    let (mut generator, mut objects) = (Generator::new(19), Vec::new());
    for kind in kinds.iter().map(Borrow::borrow) {
        for version in kind.versions.iter().filter(|version| version.served) {
            for fill in [Fill::Minimal, Fill::Sparse, Fill::Nulls] {
                let object = generator.object(kind, version, fill);
                for _ in 0..mutations {
                    let mut mutant = object.clone();
                    generator.mutate(kind, version, &mut mutant);
                    // The server drops `status` unread, but a wrong type there is still a mistake.
                    if mutant["status"] == object["status"] {
                        objects.push(mutant);
                    }
                }
                objects.push(object);
            }
        }
    }
    objects
}

/// The objects that the editor flags, each with its messages.
fn flagged<'a>(editor: &mut LanguageServer, objects: &'a [Value]) -> Vec<(&'a Value, Vec<String>)> {
    println!("{} objects", objects.len());
    let texts = Vec::from_iter(objects.iter().map(Value::to_string));
    let mut flagged = Vec::from_iter(objects.iter().zip(editor.check_all(&texts)));
    flagged.retain(|(_, messages)| !messages.is_empty());
    flagged
}

#[test]
#[ignore = "needs yaml-language-server"]
fn the_language_server_flags_no_built_in_object_that_validate_accepts() {
    let validator = Validator::default();
    let mut generator = Generator::new(19);
    let mut objects = samples(KubernetesVersion::default().kinds(), 2);
    for file in files(&checkout().join("check/tests/built_in/seeds")) {
        for seed in Source::read(&file.unwrap()).unwrap().documents() {
            let seed = seed.unwrap().value;
            if let Some((kind, version)) =
                validator.find(text(&seed["apiVersion"]), text(&seed["kind"]))
            {
                for _ in 0..20 {
                    let mut mutant = seed.clone();
                    generator.mutate(kind, version, &mut mutant);
                    objects.push(mutant);
                }
            }
            objects.push(seed);
        }
    }
    objects.retain(|object| validator.validate(object).outcome() == Outcome::Valid);
    assert!(objects.len() > 500, "{}", objects.len());
    // The server also takes bytes as a list, and a negative node port for none.
    objects.retain(|object| !entries(&object["data"]).any(|(_, value)| value.is_array()));
    objects.retain(|object| !object.to_string().contains("\"nodePort\":-"));
    assert_eq!(flagged(&mut editor(&cli()), &objects), []);
}
