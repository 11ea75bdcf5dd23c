//! Pairs of schemas: those in which the new one takes all that the old one did, and near misses with
//! a value that shows the break.

use crdsmith_check::{Outcome, SchemaValidator};
use crdsmith_schema::Schema;
use serde_json::Value;

use crate::support::*;

/// In a schema's text, `S` is a string, `N` an integer, `T` a time, `OPEN` keeps unknown fields,
/// and `RULE "..."` is a list of one rule.
fn schema(text: &str) -> Value {
    let mut text = text
        .replace(": S", ": {type: string}")
        .replace(": T", ": {type: string, format: date-time}")
        .replace("OPEN", "x-kubernetes-preserve-unknown-fields: true")
        .replace(": N", ": {type: integer}");
    while let Some((before, rest)) = text.split_once("RULE \"") {
        let (rule, after) = rest.split_once('"').unwrap();
        text = format!("{before}x-kubernetes-validations: [{{rule: \"{rule}\"}}]{after}");
    }
    let mut schema = yaml(&format!("{{{text}}}"));
    if text.starts_with("properties") {
        schema["type"] = "object".into();
    }
    schema
}

fn breaks(old: &str, new: &str) -> bool {
    let changes = changes(&lamp(schema(old)), &lamp(schema(new)));
    assert!(!changes.is_empty(), "{old}\n{new}");
    changes.iter().any(|change| change.breaks_manifests)
}

/// An embedded resource whose metadata has these keywords.
fn embedded(metadata: &str) -> String {
    format!(
        "properties: {{metadata: {{type: object, {metadata}}}}}, OPEN, x-kubernetes-embedded-resource: true"
    )
}

const POD: &str = "{apiVersion: v1, kind: Pod, metadata: {name: desk, labels: {room: study}}}";
const SET: &str = "type: array, items: S, x-kubernetes-list-type: set";
const FILTERS: &str = "type: array, items: {type: object, required: [type], properties: {type: {type: string, enum: [A, B]}, v: S}}";

#[test]
#[rustfmt::skip]
fn what_refuses_nothing_is_no_break() {
    let filters = |rule: &str| format!("{FILTERS}, RULE \"{rule}\"");
    let pairs: &[(&str, &str)] = &[
        // Patterns, bounds and formats.
        ("type: string, pattern: '^http(s)?:\\/\\/.+$'", "type: string, pattern: '^https?://.+$'"),
        ("type: string, pattern: '^\\d+[smh]$'", "type: string, pattern: '^[0-9]+(ms|[smhd])$'"),
        ("type: string, pattern: '^[\\w-.]{2,8}$'", "type: string, minLength: 2, maxLength: 8"),
        ("type: string, minLength: 1", "type: string, pattern: '(?s).'"),
        ("type: string, enum: [Host]", "type: string, minLength: 1, pattern: '^[A-Za-z/]+$'"),
        ("type: string, pattern: '^(a|b)$'", "type: string, enum: [a, b, c]"),
        ("type: string", "type: string, format: my-own"),
        ("type: string, enum: ['10.0.0.1']", "type: string, format: ipv4"),
        ("x-kubernetes-int-or-string: true, pattern: '^a$'", "x-kubernetes-int-or-string: true, pattern: '^a+$'"),
        ("type: integer, minimum: 0, exclusiveMinimum: true", "type: integer, minimum: 1"),
        ("type: integer, minimum: 1, maximum: 9", "type: integer, minimum: 1, maximum: 9, format: int32"),
        ("type: integer, multipleOf: 4", "type: integer, multipleOf: 2"),
        ("type: array, items: S, maxItems: 1", "type: array, items: S, x-kubernetes-list-type: set"),
        ("properties: {a: S}, required: [a]", "properties: {a: S}, minProperties: 1, maxProperties: 1"),
        ("type: number, maximum: 1", "type: number, maximum: 1.5"),
        ("type: number, minimum: 0", "type: number, minimum: -1.0e+19"),
        ("type: string, nullable: true, enum: [a]", "type: string, nullable: true, allOf: [{enum: [a, b]}]"),
        // Values that are kept whole.
        ("type: array, items: S", "OPEN"),
        ("OPEN, items: S", "OPEN"),
        (&embedded("properties: {name: S}"), &embedded("")),
        (&embedded("properties: {name: {type: string, pattern: '^a$'}}"), &embedded("properties: {name: {type: string, pattern: '^a+$'}}")),
        // Rules that only concern what is new.
        ("properties: {a: S}", "properties: {a: S, t: T}, RULE \"!has(self.t)\""),
        ("properties: {a: S}", "properties: {a: S, b-c: S}, RULE \"!has(self.b__dash__c)\""),
        ("properties: {a: S}", "properties: {a: S, b: S}, RULE \"!has(self.b) || self.a == 'x'\""),
        ("properties: {a: S}", "properties: {a: S, b: N}, RULE \"self.?b.orValue(1) > 0\""),
        ("properties: {a: S}", "properties: {a: S, b: S}, RULE \"[has(self.a), has(self.b)].filter(x, x).size() <= 1\""),
        ("properties: {a: S}, required: [a]", "properties: {a: S, b: S}, RULE \"(has(self.a) ? 1 : 0) + (has(self.b) ? 1 : 0) == 1\""),
        ("properties: {a: S}", "properties: {a: S, m: {type: string, default: x}}, RULE \"self.m == 'x' || has(self.a)\""),
        ("properties: {a: S}", "properties: {a: S, b: S}, RULE \"has(self.b) == has(oldSelf.b)\""),
        (FILTERS, &filters("self.filter(f, f.type == 'C').size() <= 1").replace("A, B", "A, B, C")),
        (FILTERS, &filters("!self.exists(f, has(f.v) && f.type == 'C')")),
        // Rules that are reworded or loosened.
        ("properties: {a: S, t: T}, RULE \"has(self.t)\"", "properties: {a: S, t: T}, RULE \"has(self.a) || has(self.t)\""),
        ("type: string, RULE \"size(self) > 0 && self != 'a'\"", "type: string, RULE \"!('a'==self || self.size() < 1) // why\""),
        ("type: string, RULE \"self in ['a', 'b']\"", "type: string, RULE \"self == 'b' || self == 'c' || self == 'a'\""),
        ("type: string, RULE \"self.matches('^a+$')\"", "type: string, RULE \"self.startsWith('a')\""),
        ("type: string, RULE \"self == oldSelf\"", "type: string, RULE \"oldSelf == self || oldSelf == ''\""),
        ("type: string, RULE \"{'a': 1}[self] == 1\"", "type: string, RULE \"{ 'a':1 }[self]==1\""),
        (&filters("self.all(a, has(a.v))"), &filters("self.all(b, b.type == 'A' || has(b.v))")),
        (&filters("self.filter(a, has(a.v)).size() <= 1"), &filters("size(self.filter(b, has(b.v))) < 3")),
        // Demands that move between rules and keywords.
        ("type: integer, maximum: 5", "type: integer, RULE \"self <= 5\""),
        ("type: string, RULE \"self.size() <= 5\"", "type: string, maxLength: 5"),
        ("properties: {a: S}, RULE \"has(self.a)\"", "properties: {a: S}, required: [a]"),
        ("properties: {a: S, b: S}, oneOf: [{required: [a]}, {required: [b]}]", "properties: {a: S, b: S}, RULE \"has(self.a) != has(self.b)\""),
        ("properties: {a: S, b: S}, oneOf: [{required: [a]}, {required: [b]}]", "properties: {a: S, b: S, c: S}, oneOf: [{required: [c]}, {required: [b]}, {required: [a]}]"),
        // Defaults that no demand minds.
        ("properties: {a: N}, RULE \"!has(self.a) || self.a > 0\"", "properties: {a: {type: integer, default: 1}}, RULE \"!has(self.a) || self.a > 0\""),
        ("properties: {a: S}, RULE \"self == oldSelf\"", "properties: {a: S, b: {type: string, default: x}}, RULE \"self == oldSelf\""),
        ("properties: {a: S}, minProperties: 1", "properties: {a: S, b: {type: string, default: x}}, minProperties: 1"),
    ];
    let alarms: Vec<_> = pairs.iter().filter(|(old, new)| breaks(old, new)).collect();
    assert!(alarms.is_empty(), "{alarms:#?}");
}

#[test]
#[rustfmt::skip]
fn what_refuses_a_value_is_a_break() {
    let filters = |rule: &str| format!("{FILTERS}, RULE \"{rule}\"");
    let nested = |inner: &str| format!("properties: {{o: {{type: object, properties: {{a: {inner}}}}}}}, RULE \"!has(self.o) || !has(self.o.a)\"");
    let keyed = |default: &str| format!("type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k], items: {{type: object, properties: {{k: {{type: string, default: {default}}}}}}}");
    let cases: &[(&str, &str, &str)] = &[
        ("type: string, pattern: '^a'", "type: string, pattern: '^a.*$'", "\"a\\nb\""),
        ("type: string, pattern: '^\\pN$'", "type: string, pattern: '^\\d$'", "'١'"),
        ("type: string, pattern: '^.{2}$'", "type: string, minLength: 3", "'éé'"),
        ("type: string, RULE \"self == 'a  b'\"", "type: string, RULE \"self == 'a b'\"", "'a  b'"),
        ("type: string", "x-kubernetes-int-or-string: true, pattern: '^a$'", "b"),
        ("type: integer", "type: integer, format: int32", "4294967296"),
        ("type: number, minimum: 0, exclusiveMinimum: true", "type: number, minimum: 1", "0.5"),
        ("properties: {a: S}", "properties: {a: S, b: S}, RULE \"self.b == 'x' || self.b != 'x'\"", "{}"),
        ("properties: {a: N}", "properties: {a: N}, RULE \"self.a > 0 || self.a <= 0\"", "{}"),
        ("properties: {a: S}", "properties: {a: S, b: {type: string, default: x}}, RULE \"!has(self.b) || has(self.a)\"", "{}"),
        ("properties: {a: S}, x-kubernetes-preserve-unknown-fields: true", "properties: {a: S}, x-kubernetes-preserve-unknown-fields: true, not: {required: [b]}", "{b: 1}"),
        ("properties: {a: {type: string, enum: [x]}}", "properties: {a: {type: string, enum: [x], nullable: true}}", "{a: null}"),
        ("properties: {a: {type: integer, default: 1}}, RULE \"self.a > 0\"", "properties: {a: N}, RULE \"self.a > 0\"", "{}"),
        ("properties: {a: {type: integer, default: 1}}, minProperties: 1", "properties: {a: N}, minProperties: 1", "{}"),
        ("properties: {a: S}, maxProperties: 1", "properties: {a: S, b: {type: string, default: x}}, maxProperties: 1", "{a: x}"),
        (&nested("S"), &nested("{type: string, default: x}"), "{o: {}}"),
        (&keyed("a"), &keyed("b"), "[{}, {k: b}]"),
        (&filters("self.exists(a, has(a.v))"), &filters("self.all(a, has(a.v))"), "[{type: A}, {type: A, v: x}]"),
        ("type: string, RULE \"self == oldSelf && self != ''\"", "type: string, RULE \"self != ''\"", "''"),
        ("type: array, x-kubernetes-preserve-unknown-fields: true, items: {type: object}", "type: array, x-kubernetes-preserve-unknown-fields: true, items: {type: object, properties: {a: S}}", "[{a: 1}]"),
        // The metadata of an embedded resource is kept whole.
        (&embedded(""), &embedded("properties: {name: {type: string, maxLength: 2}}"), POD),
        (&embedded(""), &embedded("properties: {labels: {type: object, additionalProperties: {type: string, maxLength: 2}}}"), POD),
        (&embedded("properties: {labels: {type: object}}"), &embedded("properties: {labels: {type: object, properties: {room: N}}}"), POD),
        (&embedded("properties: {name: S}"), &embedded("properties: {name: S}, maxProperties: 1"), POD),
        (&embedded(""), "properties: {metadata: {type: object}}, OPEN", POD),
        // A schema without a type still has its children.
        ("properties: {a: S}", "OPEN, properties: {a: N}", "{a: x}"),
        ("type: array, items: S", "OPEN, items: N", "[x]"),
        ("OPEN", "OPEN, items: N", "[x]"),
        ("OPEN, additionalProperties: true", "OPEN, additionalProperties: N", "{a: x}"),
        // For a whole number, the server cuts a limit to an integer.
        ("type: number, maximum: 9", "type: number, maximum: 9223372036854775807", "2"),
        ("x-kubernetes-int-or-string: true, maximum: 9", "x-kubernetes-int-or-string: true, maximum: 1.0e+19", "2"),
        ("type: number, maximum: 2", "type: number, maximum: 2.5, exclusiveMaximum: true", "2"),
        ("type: number, minimum: -2", "type: number, minimum: -2.5, exclusiveMinimum: true", "-2"),
        ("type: number, RULE \"self <= 1e19\"", "type: number, maximum: 1.0e+19", "2"),
        // A null skips `allOf`.
        ("type: string, nullable: true, allOf: [{enum: [a]}]", "type: string, nullable: true, enum: [a]", "null"),
        ("type: array, items: {OPEN, allOf: [{enum: [a]}]}", "type: array, items: {OPEN, enum: [a]}", "[null]"),
        // CEL cannot parse every time that the format allows.
        ("properties: {t: T}", "properties: {t: T}, RULE \"has(self.t) || !has(self.t)\"", "{t: '2024-05-06t07:08:09z'}"),
        ("properties: {t: T}, required: [t]", "properties: {t: T}, RULE \"self.?t.hasValue()\"", "{t: '2024-05-06t07:08:09z'}"),
        ("properties: {t: T}, required: [t]", "properties: {t: T}, RULE \"self.t == self.t || self.t != self.t\"", "{t: '2024-05-06t07:08:09z'}"),
        // Only a set on the left is compared in any order, and a map's keys are not escaped.
        (&format!("{SET}, RULE \"self == ['x', 'z']\""), &format!("{SET}, RULE \"['x', 'z'] == self\""), "[z, x]"),
        ("type: object, additionalProperties: S, required: [a.b]", "type: object, additionalProperties: S, RULE \"has(self.a__dot__b)\"", "{a.b: x}"),
    ];
    for (old, new, value) in cases {
        let outcomes = [old, new].map(|text| {
            let schema = Schema::from_json(&schema(text)).unwrap();
            SchemaValidator::new(&schema).validate(&yaml(value)).outcome()
        });
        assert_eq!(outcomes, [Outcome::Valid, Outcome::Invalid], "{old}\n{new}");
        assert!(breaks(old, new), "{old}\n{new}");
    }
}

#[test]
fn what_refuses_an_update_is_a_break() {
    assert!(breaks(
        "type: string",
        "type: string, RULE \"self == oldSelf\""
    ));
    let frozen = |default| {
        format!("properties: {{a: {{type: string, default: {default}}}}}, RULE \"self == oldSelf\"")
    };
    assert!(breaks(&frozen("x"), &frozen("z")));
    // A field that could be set once now has a value from the start.
    let set_once =
        |more| format!("properties: {{a: {{type: string, RULE \"self == oldSelf\", {more}}}}}");
    assert!(breaks(&set_once(""), &set_once("default: x")));
}

#[test]
fn what_is_too_hard_to_decide_is_a_break() {
    let pattern = |letters| format!("type: string, pattern: '^[{letters}]*a[{letters}]{{40}}$'");
    assert!(breaks(&pattern("ab"), &pattern("abc")));

    let names: Vec<String> = (0..60).map(|index| format!("f{index}")).collect();
    let fields: Vec<_> = names.iter().map(|name| format!("{name}: S")).collect();
    let counts: Vec<_> = names
        .iter()
        .map(|it| format!("(has(self.{it}) ? 1 : 0)"))
        .collect();
    let old = format!("properties: {{{}}}", fields.join(", "));
    assert!(breaks(
        &old,
        &format!("{old}, RULE \"{} <= 60\"", counts.join(" + "))
    ));
}

#[test]
fn hard_patterns_share_one_budget_and_leave_an_easy_one_its_proof() {
    let release = |hard: usize, digits: &str| {
        let mut fields = vec![
            format!("wide: {{type: string, pattern: '^[\\pL{digits}]+$'}}"),
            format!("word: {{type: string, pattern: '^[{digits}]+$'}}"),
        ];
        for index in 0..hard {
            let pattern = format!("^[ab]*a[ab]{{16}}$|c{index}[{digits}]");
            fields.push(format!(
                "hard{index}: {{type: string, pattern: '{pattern}'}}"
            ));
        }
        lamp(schema(&format!("properties: {{{}}}", fields.join(", "))))
    };
    let proved_after = |hard| {
        let changes = changes(&release(hard, "0-8"), &release(hard, "0-9"));
        let harmless = changes.into_iter().filter(|it| !it.breaks_manifests);
        Vec::from_iter(harmless.map(|it| it.path))
    };
    assert_eq!(proved_after(0), ["spec.wide", "spec.word"]);
    assert_eq!(proved_after(4), ["spec.word"]);
}

#[test]
fn the_deepest_rules_fit_a_test_thread() {
    for rule in [
        format!("{}self > 0{}", "!(".repeat(60), ")".repeat(60)),
        format!("self{} > 0", " + 1".repeat(240)),
        format!("{}false", "self == 1 ? true : ".repeat(240)),
    ] {
        assert!(breaks(
            "type: integer",
            &format!("type: integer, RULE \"{rule}\"")
        ));
    }
}
