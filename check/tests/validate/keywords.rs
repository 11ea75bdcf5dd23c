//! Single keywords, with the server's quirks.

use crdsmith_check::Outcome;
use serde_json::{Value, json};

use crate::bare;

#[track_caller]
fn check(schema: Value, accepted: Value, refused: Value) {
    let validator = bare(&schema);
    for (values, expected) in [(accepted, Outcome::Valid), (refused, Outcome::Invalid)] {
        for value in values.as_array().unwrap() {
            let report = validator.validate(value);
            assert_eq!(
                report.outcome(),
                expected,
                "{value} under {schema}: {report}"
            );
        }
    }
}

#[test]
fn types() {
    check(
        json!({"type": "integer"}),
        json!([1, 3.0, i64::MIN]),
        json!([1.5, "1", true, null, 1e19, u64::MAX]),
    );
    check(
        json!({"x-kubernetes-int-or-string": true}),
        json!([1, "a"]),
        json!([1.5, true, [], {"a": 1}]),
    );
    check(
        json!({"type": "string", "nullable": true}),
        json!([null]),
        json!([1]),
    );
    check(
        json!({"type": "string", "format": "date"}),
        json!([[]]),
        json!([1, {}, [{"a": 1}]]),
    );
    check(
        json!({"type": "array", "items": {"type": "string"}}),
        json!([[]]),
        json!([[null], "a"]),
    );
}

#[test]
fn limits_are_cut_to_whole_numbers_for_whole_values() {
    check(
        json!({"type": "number", "minimum": 0.5, "maximum": 2.5}),
        json!([0, 0.5, 2]),
        json!([0.4, 2.6, 3]),
    );
    check(
        json!({"type": "integer", "minimum": 1, "exclusiveMinimum": true}),
        json!([2]),
        json!([1]),
    );
    check(
        json!({"type": "number", "multipleOf": 2.5}),
        json!([4, 7.5]),
        json!([5, 3.5]),
    );
    check(
        json!({"type": "number", "multipleOf": 0.01}),
        json!([0.25]),
        json!([1, 19.99]),
    );
    check(
        json!({"type": "integer", "format": "int32"}),
        json!([1_i64 << 40]),
        json!([]),
    );
}

#[test]
fn enums_convert_before_they_compare() {
    check(
        json!({"type": "number", "enum": [1, 2.5]}),
        json!([1, 1.5, 2.5]),
        json!([2]),
    );
    check(
        json!({"x-kubernetes-int-or-string": true, "enum": ["A"]}),
        json!(["A", 65]),
        json!([66]),
    );
    check(
        json!({"type": "string", "nullable": true, "enum": ["a", null]}),
        json!(["a"]),
        json!([null]),
    );
}

#[test]
fn lengths_count_characters_and_patterns_are_unanchored() {
    check(
        json!({"type": "string", "minLength": 2, "maxLength": 2}),
        json!(["éé"]),
        json!(["é", "abc"]),
    );
    check(
        json!({"type": "string", "pattern": r"\d"}),
        json!(["a1b"]),
        json!(["a٣b"]),
    );
}

#[test]
fn formats() {
    let format = |name: &str| json!({"type": "string", "format": name});
    check(
        format("hostname"),
        json!(["a-b", "x.example", "bücher.example"]),
        json!(["my-host", "a.b", "a.b1", "a..bc"]),
    );
    check(
        format("ipv4"),
        json!(["010.0.0.1", "::ffff:1.2.3.4"]),
        json!(["256.0.0.1", "::1"]),
    );
    check(
        format("ipv6"),
        json!(["::1"]),
        json!(["00001::1", "fe80::1%eth0", "1.2.3.4"]),
    );
    check(
        format("cidr"),
        json!(["10.0.0.1/08", "::/128"]),
        json!(["10.0.0.0/33", "10.0.0.0/+8", "10.0.0.0"]),
    );
    check(
        format("mac"),
        json!(["0000.5e00.5301"]),
        json!(["00005e005301", "00:00-5e:00:53:01"]),
    );
    let addresses = json!(["a@b", "A. B <a@b> (c)", "g: a@b;", "=?utf-8?q?x?= <a@b>"]);
    check(
        format("email"),
        addresses,
        json!(["a", "a.@b", "a@b,c@d", "=?koi8?q?x?= <a@b>"]),
    );
    check(
        format("creditcard"),
        json!(["4242 4242 4242 4242"]),
        json!(["4242424242424241", "0000000000000000"]),
    );
    check(
        format("isbn"),
        json!(["1-111-11111-1", "9781111111113"]),
        json!(["1111111112", "X"]),
    );
    check(
        format("uuid4"),
        json!(["0123456789AB4DEF8123456789ABCDEF"]),
        json!(["0123456789ab4defc123456789abcdef"]),
    );
    check(
        format("rgbcolor"),
        json!(["rgb( 255 ,0,0)"]),
        json!(["rgb(256,0,0)", "rgb(01,0,0)"]),
    );
    check(format("k8s-short-name"), json!(["Not checked"]), json!([]));
}

#[test]
fn alternatives() {
    let fields = json!({"a": {"type": "integer"}, "b": {"type": "integer"}});
    let one = json!({"type": "object", "properties": fields, "oneOf": [{"required": ["a"]}, {"required": ["b"]}]});
    let report = bare(&one).validate(&json!({"a": 1, "b": 2}));
    assert_eq!(
        report.to_string(),
        "error: must have exactly one of `a`, `b`, but has 2"
    );
    check(one, json!([{"a": 1}, {"a": null, "b": 1}]), json!([{}]));
    let any = json!({"type": "string", "anyOf": [{"format": "ipv4"}, {"format": "ipv6"}], "not": {"enum": ["::"]}});
    check(any, json!(["::1", "1.2.3.4"]), json!(["a", "::"]));
}

#[test]
fn unknown_fields_are_preserved_only_down_to_the_next_schema() {
    let open = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {"a": {"type": "object"}}});
    check(open, json!([{"b": {"c": null}}]), json!([{"a": {"c": 1}}]));
    check(
        json!({"type": "object", "additionalProperties": true}),
        json!([{"a": [1]}]),
        json!([{"a": {"b": 1}}]),
    );
}

#[test]
fn no_text_holds_a_surrogate() {
    for (pattern, errors) in [
        (r"\p{Cs}", 1),
        (r"^\P{Cs}+$", 0),
        (r"^[^\p{Cc}\p{Cs}]+$", 0),
        (r"^[a\p{Cs}]+$", 0),
    ] {
        let report = bare(&json!({"type": "string", "pattern": pattern})).validate(&json!("a"));
        assert_eq!(
            (report.errors().len(), report.unchecked().len()),
            (errors, 0),
            "{pattern}"
        );
    }
}
