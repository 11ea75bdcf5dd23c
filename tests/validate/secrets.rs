//! A Secret's values stay out of every report, however broken the file.

use crdsmith_testkit::Cli;

use crate::{cli, validate, widget};

const HEAD: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n";

/// The text must draw a finding, and none may show `hunter2`.
#[track_caller]
pub(crate) fn assert_hidden(cli: &Cli, more_arguments: &[&str], text: &str) -> String {
    let run = |format| {
        let arguments = ["validate", "--crds", "crd.yaml", "--output", format, "-"];
        let outcome = cli.run_with_stdin(arguments.iter().chain(more_arguments), text);
        let printed = outcome.stdout + &outcome.stderr;
        assert!(
            matches!(outcome.code, Some(1 | 2)) && !printed.contains("hunter2"),
            "{text}\n{printed}"
        );
        printed
    };
    run("json");
    run("text")
}

#[test]
fn in_a_file_that_does_not_parse() {
    let cli = cli();
    for rest in [
        "stringData:\n  a: \"hunter2\n",
        "stringData:\n  a: hunter2: x\n",
        "stringData:\n\ta: hunter2\n",
        "data:\n  a: *hunter2\n",
        "data:\n  key: |\n-----BEGIN hunter2-----\nhunter2\n-----END hunter2-----\n",
        "stringData:\n  a: |\n---\nkind: A\npassword: hunter2: z\n",
        "stringData:\n  a: |\n---\npassword: hunter2\nkind: A\n",
        "stringData:\n  a: |\npassword=hunter2: x\npassword=hunter2: y\n",
        "type: 1\n...\nhunter2\n",
    ] {
        assert_hidden(&cli, &[], &format!("{HEAD}{rest}"));
    }
    assert_hidden(&cli, &[], "data: {a: hunter2, b: [}\nkind: Secret\n");
    assert_hidden(
        &cli,
        &[],
        r#"{"data": {"a": "hunter2" "b": 1}, "kind": "Secret"}"#,
    );
    assert!(!assert_hidden(&cli, &[], &format!("{HEAD}data:\n  a: @hunter2\n")).contains('@'));
}

#[test]
fn in_an_object_that_is_not_quite_a_secret() {
    let cli = cli();
    for text in [
        "{apiVersion: v1, data: {a: hunter2}}",
        "{apiVersion: v1, kind: secret, data: {a: hunter2}}",
        "{apiVersion: v1, kind: Secert, stringData: {a: hunter2}}",
        "[{kind: Secret, data: {a: hunter2}}]",
        "{kind: Secret, data: {a: hunter2}, kind: ConfigMap}",
    ] {
        assert_hidden(&cli, &[], text);
    }
}

#[test]
fn beside_another_object() {
    let cli = cli();
    let secret = r#"{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "stringData": {"a": "hunter2"}}"#;
    let bad = r#"{"spec": {"size": 9}, "apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "b"}}"#;
    assert!(assert_hidden(&cli, &[], &format!("{secret}{bad}{secret}")).contains(r#""size": 9"#));
    assert_hidden(
        &cli,
        &[],
        &format!(r#"{{"apiVersion": "v1", "kind": "List", "items": [{secret}, {bad}]}}"#),
    );
    let (anchored, alias) = (
        secret.replace("\"hunter2\"", "&a hunter2"),
        bad.replace("\"size\": 9", "mode: *a "),
    );
    assert_hidden(
        &cli,
        &[],
        &format!("apiVersion: v1\nkind: List\nitems:\n- {anchored}\n- {alias}\n"),
    );
}

#[test]
fn other_objects_in_the_file_keep_their_source_lines() {
    let cli = cli();
    cli.write(
        "a.yaml",
        format!(
            "{HEAD}---\n{}{}",
            widget("a", "{size: 9}"),
            widget("b", "a: b")
        ),
    );
    let outcome = validate(&cli, "a.yaml").exits(2);
    assert!(outcome.stdout.contains("spec: {size: 9}"), "{outcome:?}");
    cli.write("a.yaml", format!("{HEAD}stringdata: {{}}\n"));
    assert!(
        validate(&cli, "a.yaml")
            .exits(1)
            .stdout
            .contains("stringdata: unknown field")
    );
}

#[test]
fn in_a_key() {
    let cli = cli();
    for (rest, line) in [
        ("stringData:\n  netrc: |\n    user: a\nhunter2: x\n", 7),
        ("type: Opaque\nstringData: {password:hunter2}\n", 5),
        ("stringData: {password: a,hunter2}\n", 4),
        ("data:\n  a: YQ==\n  password=hunter2: 1\n", 6),
        (
            "stringData:\n  a: b\n  config: {hunter2: a, hunter2: b}\n",
            6,
        ),
    ] {
        let printed = assert_hidden(&cli, &["--deny-warnings"], &format!("{HEAD}{rest}"));
        assert!(printed.contains(&format!("<stdin>:{line}:")), "{printed}");
    }
    assert!(
        assert_hidden(&cli, &[], &format!("{HEAD}sops: hunter2\n")).contains("sops: unknown field")
    );
}
