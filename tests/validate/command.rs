//! Which input is read, how objects find their schema and their old self, and the exit status.

use serde_json::json;

use crate::{WIDGET_CRD, cli, column, validate, widget};

#[test]
fn the_exit_status_tells_the_answer() {
    let cli = cli();
    cli.write("good.yaml", widget("a", "{size: 1}"));
    cli.write("bad.yaml", widget("a", "{size: 6}"));
    cli.write("other.yaml", "apiVersion: example.com/v1\nkind: Gadget\n");
    assert_eq!(
        validate(&cli, "good.yaml").exits(0).stdout,
        "1 object: 1 valid\n"
    );
    validate(&cli, "good.yaml bad.yaml").exits(1);
    assert!(
        validate(&cli, "other.yaml")
            .exits(1)
            .stdout
            .contains("no schema is known for `Gadget`")
    );
    validate(&cli, "--allow-unchecked other.yaml good.yaml").exits(0);
    validate(&cli, "--allow-unchecked other.yaml bad.yaml").exits(1);
    validate(&cli, "- -").exits(2);
}

#[test]
fn input_without_an_object_never_succeeds() {
    let cli = cli();
    cli.write("good.yaml", widget("a", "{}"));
    for (text, code) in [
        ("# nothing\n", 2),
        ("- a\n", 1),
        ("text\n", 1),
        ("a: 1\n", 1),
    ] {
        cli.write("odd.yaml", text);
        validate(&cli, "--allow-unchecked good.yaml odd.yaml").exits(code);
    }
    cli.write("list.yaml", "apiVersion: v1\nkind: List\nitems: []\n");
    validate(&cli, "list.yaml").exits(2);
    assert!(
        validate(&cli, "list.yaml good.yaml")
            .exits(0)
            .stderr
            .contains("list.yaml: holds no object")
    );
    validate(&cli, "-").exits(2);
    cli.write("none/README.md", "");
    validate(&cli, "none good.yaml").exits(2);
    cli.write("blank/a.yaml", "");
    validate(&cli, "blank").exits(2);
    assert!(
        validate(&cli, "blank good.yaml")
            .exits(0)
            .stderr
            .contains("a.yaml: holds no object")
    );
}

#[test]
fn unreadable_input_hides_nothing_else() {
    let cli = cli();
    cli.write(
        "in/a.yaml",
        format!(
            "{}a: [\n---\n{}",
            widget("first", "{}"),
            widget("second", "{size: 9}")
        ),
    );
    cli.write("in/b.json", b"\0\x01");
    cli.write("in/c.yaml", widget("third", "{}"));
    let outcome = validate(&cli, "--output json absent.yaml in").exits(2);
    assert_eq!(
        column(&outcome, "name"),
        ["-", "first", "-", "second", "-", "third"]
    );
    assert_eq!(
        column(&outcome, "result"),
        ["-", "valid", "-", "invalid", "-", "valid"]
    );
    assert!(
        ["absent.yaml", "a.yaml:", "b.json"]
            .iter()
            .all(|name| outcome.stderr.contains(name)),
        "{}",
        outcome.stderr
    );
}

#[test]
fn a_crd_among_the_manifests_applies_wherever_it_stands() {
    let cli = cli();
    let objects = widget("good", "{size: 1}") + &widget("bad", "{size: 9}");
    cli.write("a.yaml", &objects);
    let from_files = cli.run(["validate", "--output", "json", "a.yaml", "crd.yaml"]);
    let from_pipe = cli.run_with_stdin(["validate", "--output", "json", "-"], objects + WIDGET_CRD);
    for outcome in [from_files, from_pipe] {
        assert_eq!(
            column(&outcome.exits(1), "result")[..2],
            ["valid", "invalid"]
        );
    }
    cli.write("wider.yaml", WIDGET_CRD.replace("maximum: 5", "maximum: 9"));
    validate(&cli, "--allow-unchecked a.yaml wider.yaml").exits(0);
}

#[test]
fn a_crd_that_the_server_would_refuse_is_invalid() {
    let cli = cli();
    let changes = [
        (
            "name: widgets.example.com",
            "name: widgets",
            "metadata.name",
        ),
        ("storage: true", "storage: false", "spec.versions"),
        ("scope: Namespaced", "scope: Local", "spec.scope"),
        (
            "{type: string}",
            "{type: text}",
            "spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.note.type",
        ),
    ];
    for (from, to, path) in changes {
        cli.write("broken.yaml", WIDGET_CRD.replace(from, to));
        let outcome = cli
            .run(["validate", "--output", "json", "broken.yaml"])
            .exits(1);
        assert_eq!(outcome.json_lines()[0]["errors"][0]["path"], path);
    }
}

#[test]
fn old_objects_pair_by_identity() {
    let cli = cli();
    let object = |namespace: &str, name: &str, size: u8| {
        let metadata = json!({"namespace": namespace, "name": name});
        json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": metadata, "spec": {"size": size}})
            .to_string()
    };
    cli.write(
        "old.json",
        [
            object("one", "a", 3),
            object("default", "a", 2),
            object("", "b", 9),
        ]
        .concat(),
    );
    let new = [
        object("one", "a", 2),
        object("two", "a", 1),
        object("", "a", 1),
        object("", "a", 2),
        object("one", "b", 9),
        object("one", "c", 9),
    ];
    cli.write("new.json", new.concat());
    let outcome = validate(&cli, "--output json --old old.json new.json").exits(1);
    assert_eq!(
        column(&outcome, "result"),
        ["invalid", "valid", "invalid", "valid", "valid", "invalid"]
    );
    assert_eq!(
        outcome.json_lines()[0]["errors"][0]["message"],
        "cannot shrink"
    );
    validate(&cli, "--old absent.yaml new.json").exits(2);
    cli.write("empty.yaml", "");
    validate(&cli, "--old empty.yaml new.json").exits(2);

    cli.write(
        "old.json",
        [object("p", "a", 3), object("q", "a", 1)].concat(),
    );
    cli.write("new.json", object("", "a", 2));
    for (flag, result) in [
        ("", "unchecked"),
        (" -n p", "invalid"),
        (" -n q", "valid"),
        (" -n r", "valid"),
    ] {
        assert_eq!(
            column(
                &validate(&cli, &format!("-o json --old old.json new.json{flag}")),
                "result"
            ),
            [result]
        );
    }
}

#[test]
fn results_keep_the_order_of_the_input() {
    let cli = cli();
    let names: Vec<String> = (0..3000).map(|number| format!("w{number}")).collect();
    for (file, names) in names.chunks(1400).enumerate() {
        cli.write(
            format!("in/{file}.yaml"),
            names
                .iter()
                .map(|name| widget(name, "{}"))
                .collect::<String>(),
        );
    }
    assert_eq!(
        column(&validate(&cli, "--output json in").exits(0), "name"),
        names
    );
}

#[test]
fn what_is_legal_but_hurts_is_a_warning() {
    let cli = cli();
    let text = widget("a", "\n  size: 9\n  size: 1\n  mode:\n  note: caf?");
    cli.write(
        "a.yaml",
        text.bytes()
            .map(|byte| if byte == b'?' { 0xe9 } else { byte })
            .collect::<Vec<_>>(),
    );
    let line = validate(&cli, "--output json a.yaml")
        .exits(0)
        .json_lines()
        .remove(0);
    let warnings = line["warnings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|one| json!([one["code"], one["line"], one["column"]]));
    assert_eq!(
        json!(warnings.collect::<Vec<_>>()),
        json!([["duplicate-key", 7, 3], ["null", 8, 3], ["encoding", 9, 12]])
    );
}

#[test]
fn warnings_fail_only_on_request() {
    let cli = cli();
    for (spec, code) in [
        ("{size: null}", "null"),
        ("{}\n...\nmore: text", "passed-over"),
    ] {
        cli.write("a.yaml", widget("a", spec));
        assert_eq!(
            validate(&cli, "-o json a.yaml").exits(0).json_lines()[0]["warnings"][0]["code"],
            code
        );
        assert!(
            validate(&cli, "--deny-warnings -o github a.yaml")
                .exits(1)
                .stdout
                .starts_with("::error ")
        );
        assert!(
            validate(&cli, "--deny-warnings -o junit a.yaml")
                .exits(1)
                .stdout
                .contains("failures=\"1\"")
        );
    }
}

#[test]
fn objects_that_run_together_are_an_error() {
    let cli = cli();
    let list = "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n";
    for (text, line) in [
        (
            widget("a", "{}").replace("---\n", "") + &widget("b", "{}"),
            6,
        ),
        (list.repeat(2), 5),
    ] {
        cli.write("a.yaml", text);
        let verdict = validate(&cli, "-o json a.yaml")
            .exits(1)
            .json_lines()
            .remove(0);
        let error = &verdict["errors"][0];
        assert_eq!(
            json!([error["code"], error["line"], verdict["warnings"]]),
            json!(["run-together", line, []])
        );
        assert!(error["help"].as_str().unwrap().contains("`---`"));
    }
}

#[test]
fn a_kind_that_a_built_in_group_lacks_is_invalid() {
    let cli = cli();
    cli.write("a.yaml", "apiVersion: apps/v1\nkind: Deploymnet\n");
    let printed = validate(&cli, "--allow-unchecked a.yaml").exits(1).stdout;
    assert!(printed.contains("did you mean `Deployment`, in apps/v1?"));
}

#[test]
fn flux_s_kustomization_is_checked_whatever_its_file_is_called() {
    let cli = cli();
    let text = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n";
    cli.write("app/kustomization.yaml", text);
    assert_eq!(
        column(&validate(&cli, "-o json app"), "kind"),
        ["Kustomization"]
    );
}
