//! The verdicts on the CEL in admission policies, webhooks and device selectors.

use crdsmith_check::Validator;
use crdsmith_schema::json::text;
use serde_json::{Value, json};

use crate::assert_errors;
use crate::crds::{assert_recorded, cases_in};

fn object(kind: &str, key: &str, content: Value) -> Value {
    let group = if kind == "DeviceClass" {
        "resource"
    } else {
        "admissionregistration"
    };
    json!({"apiVersion": format!("{group}.k8s.io/v1"), "kind": kind, "metadata": {"name": "a.example.com"}, key: content})
}

/// The object in which a recorded expression stood.
fn holding(place: &str, expression: &str) -> Value {
    let named = json!({"name": "last", "expression": expression});
    #[rustfmt::skip]
    let variables = [
        ("flag", "true"), ("text", "'a'"), ("any", "object.spec"), ("texts", "['a']"), ("pairs", "{'a': 1}"),
        ("user", "request.userInfo"), ("maybe", "object.?spec"), ("amount", "quantity('1')"), ("a__b", "1u"),
        ("numbered", "{1: 'a'}"), ("nothing", "null"), ("span", "duration('1s')"),
    ];
    let mut variables = variables
        .map(|(name, source)| json!({"name": name, "expression": source}))
        .to_vec();
    if place.ends_with("variable") {
        variables.extend([named.clone(), json!({"name": "later", "expression": "1"})]);
    }
    let rule = json!({"apiGroups": ["apps"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["deployments"]});
    let mut spec = json!({"matchConstraints": {"resourceRules": [rule]}, "variables": variables});
    if place.ends_with("condition") {
        spec["matchConditions"] = json!([named]);
    }
    let patch =
        |source: &str| json!([{"patchType": "JSONPatch", "jsonPatch": {"expression": source}}]);
    spec["mutations"] = match place {
        "patch" => patch(expression),
        "mcondition" | "mvariable" => patch("[JSONPatch{}]"),
        "apply" => {
            json!([{"patchType": "ApplyConfiguration", "applyConfiguration": {"expression": expression}}])
        }
        "device" => {
            return object(
                "DeviceClass",
                "spec",
                json!({"selectors": [{"cel": {"expression": expression}}]}),
            );
        }
        "webhook" => {
            let webhook = json!({
                "name": "a.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"],
                "clientConfig": {"url": "https://a.invalid"}, "matchConditions": [named],
            });
            return object(
                "ValidatingWebhookConfiguration",
                "webhooks",
                json!([webhook]),
            );
        }
        _ => return validating(spec, place, expression),
    };
    spec["reinvocationPolicy"] = "Never".into();
    object("MutatingAdmissionPolicy", "spec", spec)
}

fn validating(mut spec: Value, place: &str, expression: &str) -> Value {
    spec["validations"] = json!([{"expression": "true"}]);
    match place {
        "validation" | "params" => spec["validations"][0]["expression"] = expression.into(),
        "message" => spec["validations"][0]["messageExpression"] = expression.into(),
        "audit" => spec["auditAnnotations"] = json!([{"key": "a", "valueExpression": expression}]),
        _ => {}
    }
    if place == "params" {
        spec["paramKind"] = json!({"apiVersion": "v1", "kind": "ConfigMap"});
    }
    object("ValidatingAdmissionPolicy", "spec", spec)
}

#[test]
fn expressions_get_the_verdict_of_each_release() {
    let cases = cases_in("expressions.jsonl");
    assert!(cases.len() > 200);
    assert_recorded(&cases, |case, validator| {
        validator.validate(&holding(text(&case["in"]), text(&case["expression"])))
    });
}

#[test]
fn an_error_points_at_the_expression_and_quotes_it_only_if_it_may() {
    let policy = holding("message", "variables.txet");
    let report = Validator::default().validate(&policy);
    assert_errors(&report, &["spec.validations[0].messageExpression rule"]);
    assert_eq!(report.errors()[0].help(), Some("did you mean `text`?"));

    let report = Validator::default().hiding_values().validate(&policy);
    assert_eq!(report.errors().len(), 1);
    assert!(!report.to_string().contains("txet"), "{report}");
}
