//! What an expression reads, and replacing its variables.

use crdsmith_cel::{Dialect, ErrorKind, Program, Step, escape_property, quote};
use proptest::prelude::*;
use serde_json::json;

use crate::fixture::evaluate;

fn compile(source: &str) -> Program {
    Program::compile_open(source, Dialect::Kro).unwrap()
}

#[test]
fn references_list_the_paths_on_free_variables() {
    let program = compile(
        "has(a.x__dash__y.z) && b.?l[0]['k'] == a.m[c.key].n && d.all(a, a.hidden == int) && b.l[0].k",
    );
    assert_eq!(
        program.variables().collect::<Vec<_>>(),
        ["a", "b", "c", "d"]
    );
    let step = |step: &Step| match step {
        Step::Field(name) => format!("/{name}"),
        other => format!("/{other:?}"),
    };
    let paths = program
        .references()
        .into_iter()
        .map(|r| r.variable + &r.path.iter().map(step).collect::<String>());
    assert_eq!(
        paths.collect::<Vec<_>>(),
        ["a/x-y/z", "b/l/Index(0)/k", "a/m", "c/key", "d"]
    );
}

#[test]
fn substitution_touches_only_the_free_variable() {
    for (source, replacement, wanted) in [
        ("a.a + 'a' + a.?a // a", "web", "web.a + 'a' + web.?a // a"),
        (
            "'é' + a",
            "schema.spec['x'][0]",
            "'é' + schema.spec['x'][0]",
        ),
        ("a * 2", "x + 1", "(x + 1) * 2"),
        ("a.size()", "x // note", "(x // note\n).size()"),
        ("a.filter(a, a > 0) + a", "x", "x.filter(a, a > 0) + x"),
        (
            "b.map(i, i > a, a).exists_one(a, a)",
            "x",
            "b.map(i, i > x, x).exists_one(a, a)",
        ),
        ("b.all(k, a, k == a) || a", "x", "b.all(k, a, k == a) || x"),
        ("cel.bind(a, a, a) + a", "x", "cel.bind(a, x, a) + x"),
        ("a.optMap(a, a) == a", "x", "x.optMap(a, a) == x"),
        ("1 in.a", "x", "1 in x"),
        ("b.all(a, .a == a)", "x", "b.all(a, x == a)"),
        (
            "b.all(x, x == a && x_)",
            "x.y",
            "b.all(x__, x__ == x.y && x_)",
        ),
        (
            "json.marshal({a: [?a]}) + string(type(a) == google.protobuf.Duration ? a : 0)",
            "x",
            "json.marshal({x: [?x]}) + string(type(x) == google.protobuf.Duration ? x : 0)",
        ),
    ] {
        let rewritten =
            compile(source).substitute(|name| (name == "a").then(|| replacement.to_owned()));
        assert_eq!(rewritten.as_deref(), Ok(wanted));
    }
}

#[test]
fn substitutions_are_simultaneous() {
    let swapped =
        compile("a - b").substitute(|name| Some(if name == "a" { "b" } else { "a" }.to_owned()));
    assert_eq!(swapped.as_deref(), Ok("b - a"));
}

#[test]
fn a_replacement_cannot_break_out() {
    let error = compile("a && b")
        .substitute(|_| Some("x) || (true".to_owned()))
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Syntax);
}

proptest! {
    #[test]
    fn quoted_text_evaluates_to_itself(text in "(?s)(.|[\\x00-\\x7f])*") {
        prop_assert_eq!(evaluate(Dialect::Kro, &quote(&text), &json!({})), Ok(json!(text)));
    }

    #[test]
    fn an_escaped_name_selects_its_property(name in "[a-z]([a-z][._/-]|__[a-z]|[a-z0-9]){0,6}|in|true|namespace") {
        let source = format!("o.{}", escape_property(&name).unwrap());
        prop_assert_eq!(evaluate(Dialect::Kro, &source, &json!({"o": {name: 1}})), Ok(json!(1)));
    }
}
