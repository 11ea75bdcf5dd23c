//! The grammar, and writing it.

use crdsmith_cel::{Dialect, Element, ErrorKind, Program, Source};
use serde_json::json;

use crate::fixture::evaluate;

#[test]
fn literals_and_operators_are_read_as_the_specification_says() {
    for (source, wanted) in [
        ("1 + 2 * 3 - 4 - 1", json!(2)),
        ("false ? 1 : true ? 2 : 3", json!(2)),
        ("true || false && 1 > 2", json!(true)),
        ("-9223372036854775808 < -0x10", json!(true)),
        ("[.5, 1e3, 2.5E-1, 0xFu,]", json!([0.5, 1e3, 0.25, 15])),
        ("!!true // a comment", json!(true)),
        (r"'\x41\101\u00e9' + R'\n'", json!("AAé\\n")),
        ("'''a\r\n'b' '''", json!("a\n'b' ")),
        (r"size(b'\xffé')", json!(3)),
        ("{'if': 1, ?'x': optional.none(),}.if", json!(1)),
    ] {
        let found = evaluate(Dialect::Kro, source, &json!({}));
        assert_eq!(found, Ok(wanted), "{source}");
    }
}

#[test]
fn a_syntax_error_gives_its_line_and_column() {
    for (source, wanted) in [
        ("", "1:1: expected an expression"),
        ("a &&\n  (b", "2:5: expected `)`"),
        ("'é' b", "1:5: expected an operator"),
        ("a = 1", "1:3: unexpected character"),
        ("a == 'x", "1:6: unterminated string"),
        (r"'\q'", "1:1: invalid escape in a string"),
        ("1x", "1:1: expected a number that its type can hold"),
        ("f(1,)", "1:5: expected an expression"),
        ("for", "1:1: expected a name, but `for` is reserved"),
    ] {
        let error = Program::compile_open(source, Dialect::Kro).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Syntax);
        assert_eq!(error.to_string(), format!("syntax error at {wanted}"));
    }
}

#[test]
fn a_macro_takes_only_a_simple_name_or_a_field() {
    for source in ["a.all(.x, true)", "a.map(x.y, 1)", "has(a)", "has(a.?b)"] {
        let error = Program::compile_open(source, Dialect::Kro).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Syntax, "{source}");
    }
}

#[test]
fn a_message_is_unknown_rather_than_malformed() {
    let source = "google.protobuf.Duration{seconds: 1}";
    let error = Program::compile_open(source, Dialect::Kubernetes).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::UnknownFunction);
    assert_eq!(error.name(), Some("google.protobuf.Duration"));
}

#[test]
fn every_form_of_literal_can_be_double_quoted() {
    for (source, wanted) in [
        ("a == 'x'", r#"a == "x""#),
        (r#"a == 'say "}" it\'s'"#, r#"a == "say \"}\" it's""#),
        (r"a.contains(r'\d+\')", r#"a.contains("\\d+\\")"#),
        (
            "a == '''one\n'two''' // it's\n  && b",
            r#"a == "one\n'two" && b"#,
        ),
        ("a == 'http://x'", r#"a == "http://x""#),
        ("bar==b'hi'", r#"bar==base64.decode("aGk=")"#),
        ("'' == 'é'", r#""" == "é""#),
    ] {
        let program = Program::compile_open(source, Dialect::Kro).unwrap();
        assert_eq!(program.to_double_quoted(), wanted);
    }
}

#[test]
fn the_writer_adds_only_the_brackets_that_are_needed() {
    let a = Source::name("a");
    let less = a.binary("-", &a);
    let negative = Source::literal(&json!(-1));
    let optional = Element::Optional(a.optional_field("2x"));
    for (source, wanted) in [
        (less.binary("-", &less), "a - a - (a - a)"),
        (less.binary("==", &negative), "a - a == -1"),
        (negative.unary("-"), "-(-1)"),
        (less.method("size", []), "(a - a).size()"),
        (Source::raw("b").conditional(&a, &less), "(b) ? a : a - a"),
        (a.field("namespace").field("if"), "a.namespace.__if__"),
        (Source::map([("k", optional)]), r#"dyn({?"k": a[?"2x"]})"#),
        (
            Source::literal(&json!([u64::MAX])),
            "[18446744073709551615u]",
        ),
    ] {
        assert_eq!(source.to_string(), wanted);
    }
}
