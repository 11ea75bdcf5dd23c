//! `crdsmith status -f`.

use serde_json::json;

use crate::support::{cli, conditions_schema, contract_cases, states, widget, widget_crd};

const LIST: &str = "\
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: ConfigMap, metadata: {name: links, namespace: shop}}
- apiVersion: example.com/v1
  kind: Widget
  metadata: {name: one, generation: 1}
  status:
    conditions:
    - {type: Ready, status: 'False', reason: InvalidSpec, message: \"too\\n  big \\e[2J\"}
";

const RULE: &str =
    "- apiVersion: example.com/v1\n  kind: Widget\n  current: status.colour == 'green'\n";

#[test]
fn prints_a_table_and_exits_1_unless_all_are_ready() {
    assert_eq!(
        cli()
            .run_with_stdin(["status", "-f", "-"], LIST)
            .exits(1)
            .stdout,
        "KIND       NAME        STATE   REASON       MESSAGE\n\
         ConfigMap  shop/links  ready   Exists       it is ready once it exists\n\
         Widget     one         failed  InvalidSpec  too big \\u{1b}[2J\n"
    );
    cli()
        .run_with_stdin(
            ["status", "-f", "-"],
            r#"{"apiVersion": "v1", "kind": "Secret"}"#,
        )
        .exits(0);
}

#[test]
fn prints_json_lines_in_input_order() {
    let lines = cli()
        .run_with_stdin(["status", "-f", "-", "-o", "json"], LIST)
        .exits(1)
        .json_lines();
    assert_eq!(lines[0]["namespace"], "shop");
    assert_eq!(
        lines[1],
        json!({
            "apiVersion": "example.com/v1", "kind": "Widget", "namespace": null, "name": "one",
            "state": "failed", "reason": "InvalidSpec", "message": "too\n  big \u{1b}[2J",
            "no_signal": false,
            "details": {
                "generation": 1, "observedGeneration": null, "condition": "Ready",
                "field": null, "listener": null, "parent": null, "container": null,
            },
        })
    );
}

#[test]
fn a_crd_sharpens_the_verdict() {
    let cli = cli();
    cli.write(
        "crd.json",
        widget_crd(
            json!({"phase": {"type": "string", "enum": ["Running", "Completed"]}}),
            &[],
        )
        .to_string(),
    );
    cli.write(
        "objects/one.json",
        widget(json!({"phase": "Running"})).to_string(),
    );
    cli.run(["status", "-f", "objects"]).exits(0);
    cli.run(["status", "-f", "objects", "--crds", "crd.json"])
        .exits(1);
}

#[test]
fn bad_input_exits_2_and_hides_no_other_object() {
    let input =
        "kind: Widget\n---\nkey: [\n---\njust text\n---\n{apiVersion: v1, kind: ConfigMap}\n";
    let outcome = cli()
        .run_with_stdin(
            ["status", "-f", "missing.yaml", "-f", "-", "-o", "json"],
            input,
        )
        .exits(2);
    assert_eq!(outcome.json_lines().len(), 1);
    for expected in [
        "missing.yaml: cannot be read",
        "<stdin>:1:1: apiVersion: is missing",
        "<stdin>:5:1: this is not a",
        "4 of the inputs",
    ] {
        assert!(outcome.stderr.contains(expected), "{}", outcome.stderr);
    }
    for nothing in [
        "",
        "{\"apiVersion\": \"v1\", \"kind\": \"List\", \"items\": []}",
    ] {
        assert!(
            cli()
                .run_with_stdin(["status", "-f", "-"], nothing)
                .exits(2)
                .stderr
                .contains("holds no object")
        );
    }
}

#[test]
fn rules_are_taken_however_they_were_pasted() {
    let cli = cli();
    cli.write("one.json", widget(json!({"colour": "green"})).to_string());
    cli.run(["status", "-f", "one.json"]).exits(1);
    let nested = format!("  {}", RULE.replace('\n', "\n  "));
    for text in [
        RULE.to_owned(),
        RULE.replacen("- ", "  ", 1),
        RULE.replace("  kind: Widget\n", ""),
        format!("healthCheckExprs:\n{RULE}"),
        format!(
            "kind: Namespace\nmetadata: {{}}\n---\nkind: Kustomization\nmetadata: {{}}\nspec:\n  healthCheckExprs:\n{nested}"
        ),
    ] {
        cli.write("rules.yaml", text);
        cli.run(["status", "-f", "one.json", "--rules", "rules.yaml"])
            .exits(0);
    }
}

#[test]
fn a_rule_for_a_misspelt_kind_is_pointed_out() {
    let cli = cli();
    cli.write("one.json", widget(json!({"colour": "green"})).to_string());
    cli.write(
        "rules.yaml",
        RULE.replace("Widget", "widget") + &RULE.replace("example.com", "other.example"),
    );
    let outcome = cli
        .run(["status", "-f", "one.json", "--rules", "rules.yaml"])
        .exits(1);
    assert_eq!(
        outcome.stderr,
        "warning: there are rules for the kind `widget`, but no such object or CRD\n"
    );
}

#[test]
fn a_wrong_rule_is_refused_with_its_line() {
    let cli = cli();
    cli.write("one.json", widget(json!({})).to_string());
    cli.write(
        "crd.json",
        widget_crd(json!({"color": {"type": "string"}}), &[]).to_string(),
    );
    for (text, expected) in [
        (
            RULE.to_owned(),
            "rules.yaml:3:3: [0].current: `status` has no field `colour` in Widget v1\n  help: did you mean `color`?",
        ),
        (
            RULE.replace("current", "ready"),
            "rules.yaml:1:3: [0]: unknown field `ready`",
        ),
        (
            RULE.replace("status.colour == 'green'", "true"),
            "[0].current: is not a string",
        ),
        (
            RULE.replace("/v1", ""),
            "[0].apiVersion: names no group and version",
        ),
        ("healthCheckExprs: {}".to_owned(), "is not a list"),
        (
            "kind: HelmRelease\nmetadata: {}".to_owned(),
            "holds no readiness rule",
        ),
    ] {
        cli.write("rules.yaml", text);
        let outcome = cli
            .run([
                "status",
                "-f",
                "one.json",
                "--rules",
                "rules.yaml",
                "--crds",
                "crd.json",
            ])
            .exits(2);
        assert!(outcome.stderr.contains(expected), "{}", outcome.stderr);
    }
}

#[test]
fn a_folder_is_read_as_validate_reads_it() {
    let cli = cli();
    cli.write("app/kustomization.yaml", "resources: [a.json, b.json]");
    cli.write("app/a.json", widget(json!(null)).to_string());
    let state = || {
        cli.run(["status", "-f", "app", "-o", "json"])
            .exits(1)
            .json_lines()[0]["state"]
            .take()
    };
    assert_eq!(state(), "progressing");
    cli.write("app/b.json", widget_crd(json!({}), &[]).to_string());
    assert_eq!(state(), "ready");
}

#[test]
fn a_kind_that_cannot_exist_is_not_ready() {
    let kinds = [
        ("apps/v1", "Deploymnet"),
        ("v1", "Deployment"),
        ("networking.k8s.io/v1", "Ingres"),
        ("v1", "Status"),
        ("resource.k8s.io/v9", "Novel"),
    ];
    let input = kinds
        .map(|(api_version, kind)| json!({"apiVersion": api_version, "kind": kind}).to_string())
        .join("\n");
    let lines = cli()
        .run_with_stdin(["status", "-f", "-", "-o", "json"], input)
        .exits(1)
        .json_lines();
    let reasons: Vec<_> = lines
        .iter()
        .map(|line| line["reason"].as_str().unwrap())
        .collect();
    assert_eq!(
        reasons,
        [
            "UnknownKind",
            "UnknownKind",
            "UnknownKind",
            "NotAnObject",
            "Exists"
        ]
    );
    assert_eq!(lines[0].get("name"), Some(&json!(null)));
}

#[test]
fn generated_code_names_the_revision_that_its_runtime_must_read() {
    let cli = cli();
    for (group, kind, is_guarded) in [
        ("example.com", "Widget", false),
        ("networking.istio.io", "Sidecar", true),
    ] {
        let mut crd = widget_crd(json!({"conditions": conditions_schema()}), &[]);
        crd["metadata"]["name"] = json!(format!("widgets.{group}"));
        crd["spec"]["group"] = json!(group);
        crd["spec"]["names"]["kind"] = json!(kind);
        cli.write("crd.json", crd.to_string());
        cli.run(["generate", "crd.json", "--out", kind]).exits(0);
        let module = cli
            .folder()
            .join(kind)
            .join(group.replace('.', "_"))
            .join("v1/mod.rs");
        let code = std::fs::read_to_string(module).unwrap();
        assert_eq!(
            code.contains("const _: () = rt::READS_EVALUATOR_REVISION_2;"),
            is_guarded,
            "{code}"
        );
    }
}

const _: () = crdsmith_runtime::__private::v1::READS_EVALUATOR_REVISION_2;

#[test]
fn every_contract_case_gets_its_state() {
    let cases = contract_cases();
    for (case, state) in cases.iter().zip(states(&cases, &[])) {
        assert_eq!(state, case["expect"], "{}: {}", case["id"], case["why"]);
    }
}
