//! The output formats.

use crdsmith_testkit::{Cli, Outcome};
use serde_json::{Value, json};

use crate::{cli, validate, widget};

/// An object of each outcome, and one that cannot be read, in a file with an awkward name.
fn report(format: &str) -> Outcome {
    let cli = cli();
    let objects = [
        widget("good", "{note: null}"),
        widget("bad", "\n  mode: \"<fast> & 100%\"\n  szie: 1"),
        "apiVersion: example.com/v1\nkind: Gadget\n---\na: [\n".to_owned(),
    ];
    cli.write("a,b.yaml", objects.concat());
    validate(
        &cli,
        &format!("--allow-unchecked --output {format} a,b.yaml"),
    )
    .exits(2)
}

#[test]
fn text() {
    let outcome = report("text");
    insta::assert_snapshot!(format!(
        "{}--- standard error\n{}",
        outcome.stdout, outcome.stderr
    ));
}

#[test]
fn json() {
    let error = json!({
        "path": "spec.szie", "code": "unknown-field", "message": "unknown field", "help": "did you mean `size`?",
        "line": 13, "column": 3,
    });
    let lines = report("json").json_lines();
    assert_eq!(
        json!([lines[1]["file"], lines[1]["line"], lines[1]["errors"][1]]),
        json!(["a,b.yaml", 7, error])
    );
    assert_eq!(
        json!([lines[2]["result"], lines[2]["unchecked"][0]["code"]]),
        json!(["unchecked", "no-schema"])
    );
}

#[test]
fn sarif() {
    let log: Value = serde_json::from_str(&report("sarif").stdout).unwrap();
    let results = log["runs"][0]["results"].as_array().unwrap();
    let levels: Vec<_> = results.iter().map(|result| &result["level"]).collect();
    assert_eq!(levels, ["warning", "error", "error", "warning", "error"]);
    let place = json!({"artifactLocation": {"uri": "a%2Cb.yaml"}, "region": {"startLine": 13, "startColumn": 3}});
    assert_eq!(
        (
            &log["version"],
            &results[2]["locations"][0]["physicalLocation"]
        ),
        (&json!("2.1.0"), &place)
    );

    let cli = cli();
    cli.write("a.yaml", widget("a", "{}"));
    let log: Value =
        serde_json::from_str(&validate(&cli, "--output sarif a.yaml").exits(0).stdout).unwrap();
    assert_eq!(log["runs"][0]["results"], json!([]));
}

#[test]
fn junit() {
    insta::assert_snapshot!(report("junit").stdout);
}

#[test]
fn github() {
    insta::assert_snapshot!(report("github").stdout);
}

fn each_format(cli: &Cli) -> impl Iterator<Item = String> {
    ["text", "json", "sarif", "junit", "github"]
        .into_iter()
        .map(|format| {
            validate(cli, &format!("-o {format} a.yaml"))
                .exits(1)
                .stdout
        })
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let cli = cli();
    cli.write(
        "a.yaml",
        widget(
            r#""a\e[2J\nb\x9b\L""#,
            "{\"\\e]0;\\n::error::\": \"\u{202e}\"}",
        ),
    );
    for output in each_format(&cli) {
        assert!(
            !output.contains(['\u{1b}', '\u{9b}', '\u{2028}', '\u{202e}'])
                && !output.contains("\n::error::"),
            "{output:?}"
        );
    }
    let line: serde_json::Value =
        serde_json::from_str(&validate(&cli, "-o json a.yaml").stdout).unwrap();
    assert_eq!(line["name"], "a\u{1b}[2J\nb\u{9b}\u{2028}");
}

#[test]
fn a_long_line_is_cut_but_keeps_its_column() {
    let cli = cli();
    cli.write(
        "a.yaml",
        widget("a", &format!("{{note: {}, size: 9}}", "é".repeat(100_000))),
    );
    for output in each_format(&cli) {
        assert!(output.len() < 2000 && output.contains("100022"), "{output}");
    }
}
