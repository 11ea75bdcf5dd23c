//! What cannot be checked is never called valid.

use crdsmith_check::{Outcome, Report, Validator};
use serde_json::json;

use crate::{brief, kind, mapping, validator, widget, with_rules};

#[track_caller]
fn assert_unchecked(report: &Report, expected: &str) {
    assert_eq!(
        (report.outcome(), brief(report.unchecked())),
        (Outcome::Unchecked, vec![expected.to_owned()])
    );
}

#[test]
fn an_unknown_kind() {
    let report = Validator::default().validate(&widget(json!({})));
    assert_unchecked(&report, "kind no-schema");
    assert!(report.into_result().is_ok());
}

#[test]
fn withheld_rules_count_only_where_they_would_apply() {
    let mut kind = kind(mapping(
        json!({"size": with_rules(json!({"type": "integer"}), &["self > 0", "self < 9"])}),
    ));
    kind.strip_text();
    let validator = Validator::from_iter([kind]);
    assert_eq!(
        validator.validate(&widget(json!({}))).outcome(),
        Outcome::Valid
    );
    assert_eq!(
        validator.validate(&widget(json!({"size": "a"}))).outcome(),
        Outcome::Invalid
    );
    let report = validator.validate(&widget(json!({"size": 1})));
    assert_unchecked(&report, "withheld-rules");
    assert!(report.to_string().contains("2 CEL rules"));
}

#[test]
fn what_a_schema_asks_but_this_library_lacks() {
    let judge = |spec| validator(spec).validate(&widget("a".into()));
    assert_unchecked(
        &judge(with_rules(
            json!({"type": "string"}),
            &["self.isFromTheFuture()"],
        )),
        "spec unknown-function",
    );
    assert_unchecked(
        &judge(with_rules(json!({"type": "string"}), &["self =="])),
        "spec unsupported-schema",
    );
    assert_unchecked(
        &judge(json!({"type": "string", "not": {"pattern": "(?=a)"}})),
        "spec unsupported-schema",
    );
    assert_unchecked(&judge(json!({"type": "Flag"})), "spec unsupported-schema");
}
