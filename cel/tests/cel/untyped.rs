//! Evaluation on plain JSON, and its errors.

use crdsmith_cel::{Binding, Budget, Dialect, ErrorKind, Program, Shape};
use serde_json::json;

use crate::fixture::{FIELDS, evaluate};

#[test]
fn plain_json_goes_in_and_comes_out() {
    let variables = json!({"a": {"x-y": 1, "namespace": "n", "p__dash__q": 2, "p-q": 3, "none": null, "list": [1, 2.5]}});
    for (source, wanted) in [
        ("a.x__dash__y + a['x-y']", json!(2)),
        ("[a.__namespace__, a.namespace]", json!(["n", "n"])),
        ("a.p__dash__q", json!(2)),
        ("'x__dash__y' in a", json!(false)),
        (
            "[has(a.none), has(a.none.deeper), has(a.other)]",
            json!([true, false, false]),
        ),
        ("a.?other", json!(null)),
        (
            "{'kept': a.?list, ?'left': a.?other}",
            json!({"kept": [1, 2.5]}),
        ),
        ("a.list.map(n, type(n) == int)", json!([true, false])),
        ("[b'hi', 18446744073709551615u]", json!(["aGk=", u64::MAX])),
        (
            "[duration('90m'), duration('1.5ms'), duration('0')]",
            json!(["1h30m0s", "1.5ms", "0s"]),
        ),
        (
            "timestamp('2024-01-01T01:00:00+01:00')",
            json!("2024-01-01T00:00:00Z"),
        ),
    ] {
        assert_eq!(
            evaluate(Dialect::Kro, source, &variables),
            Ok(wanted),
            "{source}"
        );
    }
}

#[test]
fn errors_have_kinds_and_hold_no_values() {
    let variables = json!({"a": {"secret": "hunter2(", "list": [], "none": null}});
    for (source, kind) in [
        ("a.", ErrorKind::Syntax),
        ("a.secret.matches('(')", ErrorKind::Syntax),
        ("a.secret.shout()", ErrorKind::UnknownFunction),
        ("a.other", ErrorKind::Missing),
        ("a.none.deeper", ErrorKind::Missing),
        ("a.list[0]", ErrorKind::Missing),
        ("a[a.secret]", ErrorKind::Missing),
        ("unbound.x", ErrorKind::Missing),
        ("a.secret + 1", ErrorKind::Type),
        ("{1: a.secret}", ErrorKind::Type),
        ("int(a.secret)", ErrorKind::Other),
        ("url(a.secret)", ErrorKind::Other),
        ("json.unmarshal(a.secret)", ErrorKind::Other),
        ("''.matches(a.secret)", ErrorKind::Other),
        ("timestamp(0).getHours(a.secret)", ErrorKind::Other),
        (
            "[1, 2].transformMapEntry(i, v, {a.secret: v})",
            ErrorKind::Other,
        ),
    ] {
        let error = evaluate(Dialect::Kro, source, &variables).unwrap_err();
        assert_eq!(error.kind(), kind, "{source}: {error}");
        assert!(!format!("{error} {error:?}").contains("hunter"), "{source}");
    }
}

#[test]
fn error_text_escapes_control_characters() {
    assert_eq!(
        evaluate(Dialect::Kro, r"{}['\x1b']", &json!({}))
            .unwrap_err()
            .to_string(),
        r"no such key: \u{1b}"
    );
}

#[test]
fn an_undeclared_variable_comes_with_those_in_scope() {
    let error = Program::compile("slef.orValue(1)", Dialect::Kubernetes, &["self"]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::UndeclaredVariable);
    let error =
        Program::compile("self.all(x, slef > x)", Dialect::Kubernetes, &["self"]).unwrap_err();
    assert_eq!(
        (error.kind(), error.name()),
        (ErrorKind::UndeclaredVariable, Some("slef"))
    );
    assert_eq!(error.known_names(), ["self", "x"]);
}

#[test]
fn typed_plain_and_optional_variables_mix() {
    let (three, text) = (json!(3), json!("1d"));
    let source = "[type(typed) == double, type(plain) == int, some.value() == duration('24h'), !none.hasValue()]";
    let bindings = |name: &str| match name {
        "typed" => Some(Binding::typed(&three, &Shape::Double)),
        "plain" => Some(Binding::json(&three)),
        "some" => Some(Binding::optional(Some(Binding::typed(
            &text,
            &Shape::Duration,
        )))),
        _ => Some(Binding::optional(None)),
    };
    let program = Program::compile_open(source, Dialect::Kubernetes).unwrap();
    assert_eq!(
        program.evaluate(bindings, &mut Budget::default()),
        Ok(json!([true, true, true, true]))
    );
    assert_eq!(
        program
            .holds(bindings, &mut Budget::default())
            .unwrap_err()
            .kind(),
        ErrorKind::Type
    );
}

#[test]
fn only_validation_rules_are_blind_to_preserved_fields() {
    for (dialect, visible) in [(Dialect::Kubernetes, false), (Dialect::Kro, true)] {
        let program = Program::compile_open("has(self.op[0].u)", dialect).unwrap();
        assert_eq!(
            program.holds(
                |_| Some(Binding::typed(&FIELDS.1, &FIELDS.0)),
                &mut Budget::default()
            ),
            Ok(visible)
        );
    }
}

#[test]
fn threads_share_a_program() {
    let program = Program::compile_open("name.matches('^a+$')", Dialect::Kubernetes).unwrap();
    let holds = |name| program.holds(|_| Some(Binding::json(name)), &mut Budget::default());
    let names = [json!("aa"), json!("ab")];
    std::thread::scope(|scope| {
        let threads = names
            .each_ref()
            .map(|name| scope.spawn(move || holds(name)));
        assert_eq!(
            threads.map(|thread| thread.join().unwrap()),
            [Ok(true), Ok(false)]
        );
    });
}
