//! Hostile input. Test threads have 2 MB of stack.

use crdsmith_cel::{Binding, Budget, Dialect, ErrorKind, Format, Pattern, Program, Type};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use crate::fixture::{FIELDS, evaluate, evaluate_on_fields};

/// Does all that can be done with an expression, if it compiles.
fn exercise(source: &str) -> Result<(), ErrorKind> {
    let program = Program::compile_open(source, Dialect::Kro).map_err(|error| error.kind())?;
    let _ = program.check(|_| Type::of(&FIELDS.0));
    let _ = program.evaluate(
        |_| Some(Binding::typed(&FIELDS.1, &FIELDS.0)),
        &mut Budget::new(10_000, 10_000),
    );
    assert_eq!(
        program.references().is_empty(),
        program.variables().count() == 0
    );
    let renamed = program
        .substitute(|name| Some(format!("{name}_renamed")))
        .unwrap();
    let renamed = Program::compile_open(&renamed, Dialect::Kro).unwrap();
    assert!(
        renamed
            .variables()
            .eq(program.variables().map(|name| format!("{name}_renamed"))),
        "{source}"
    );
    Ok(())
}

#[test]
fn every_way_of_nesting_works_up_to_the_limit_and_is_refused_past_it() {
    for (before, core, after, least) in [
        ("(", "a", " + 1)", 64),
        ("[", "a", "]", 64),
        ("{1: ", "a", "}", 64),
        ("dyn(", "a", ")", 64),
        ("a[", "0", "]", 64),
        ("[1].map(x, true, ", "x", ")", 62),
        ("false || true && 1 == 1 + 1 * -dyn(", "1", ")", 35),
        ("", "a", ".b", 250),
        ("", "a", ".?b", 250),
        ("", "a", "[0]", 248),
        ("", "a.s", ".trim()", 248),
        ("", "a.li", ".map(x, [[x]])", 245),
        ("", "a.li", ".map(x, {x: x})", 245),
        ("", "1", " + 1", 250),
        ("", "true", " == true", 250),
        ("false ? 1 : ", "2", "", 250),
        ("!-", "a", "", 125),
    ] {
        let nested =
            |times: usize| format!("{}{core}{}", before.repeat(times), after.repeat(times));
        let compiles = |times: &usize| Program::compile_open(&nested(*times), Dialect::Kro).is_ok();
        let deepest = (least..300)
            .take_while(compiles)
            .last()
            .unwrap_or_else(|| panic!("{}", nested(2)));
        assert_eq!(exercise(&nested(deepest)), Ok(()));
        assert_eq!(
            exercise(&nested(deepest + 1)),
            Err(ErrorKind::Syntax),
            "{}",
            nested(2)
        );
        assert_eq!(exercise(&nested(2000)), Err(ErrorKind::Syntax));
        assert_eq!(exercise(&before.repeat(2000)), Err(ErrorKind::Syntax));
    }
}

#[test]
fn the_limits_of_brackets_and_of_depth_hold_together() {
    let source = format!(
        "{}{}x{}",
        "[1].map(x, true, ".repeat(62),
        "false ? 1 : ".repeat(120),
        ")".repeat(62)
    );
    assert_eq!(exercise(&source), Ok(()));
    for step in [".map(x, x)", ".trim()", ".optMap(x, x)"] {
        let (opening, closing) = ("[1].map(x, ".repeat(63), ")".repeat(63));
        let source = format!("{opening}a.li{}{closing}", step.repeat(186));
        assert_eq!(exercise(&source), Ok(()));
    }
}

#[test]
fn long_flat_expressions_work_up_to_the_limit() {
    let terms = |count| vec!["1 == 2"; count].join(" || ");
    assert_eq!(
        evaluate(Dialect::Kro, &terms(10_000), &json!({})),
        Ok(json!(false))
    );
    assert_eq!(exercise(&terms(10_001)), Err(ErrorKind::Syntax));
}

#[test]
fn patterns_have_limits() {
    let nested = |times| format!("{}a{}", "(b|c".repeat(times), ")*".repeat(times));
    assert!(Pattern::new(&nested(32)).unwrap().is_match("ca"));
    assert_eq!(
        Pattern::new(&nested(33)).unwrap_err().kind(),
        ErrorKind::Syntax
    );
    assert_eq!(
        exercise(&vec![r"a.matches(r'\pL{1000}')"; 100].join(" || ")),
        Err(ErrorKind::Syntax)
    );
}

#[test]
fn runaway_work_exhausts_the_budget_and_no_operator_absorbs_that() {
    let doubled =
        |seed: &str, step: &str| format!("[{seed}]{}", format!(".map(x, {step})").repeat(60));
    for source in [
        "lists.range(99).all(a, lists.range(99).all(b, lists.range(99).all(c, true))) || true"
            .to_owned(),
        "lists.range(9223372036854775807)".to_owned(),
        "random.seededString(9223372036854775807, '')".to_owned(),
        doubled("'a'", "x + x"),
        doubled("'ab'", "x.replace('', x)"),
        doubled("[1]", "x + x"),
        doubled("1", "[x, x]"),
        doubled("1", "[x, x]") + ".flatten(99)",
        doubled("1", "[x, x]") + ".indexOf(1)",
        doubled("1", "[x, x]") + ".all(x, x != x)",
        format!("'%s'.format({})", doubled("1", "[x, x]")),
    ] {
        let program = Program::compile_open(&source, Dialect::Kro).unwrap();
        let outcome = program.evaluate(|_| None, &mut Budget::new(10_000, 10_000));
        assert_eq!(
            outcome.map_err(|error| error.kind()),
            Err(ErrorKind::Budget),
            "{source}"
        );
    }
}

#[test]
fn rules_share_the_total_but_not_the_limit_for_one() {
    let cost_18 = |budget: &mut Budget| {
        evaluate_on_fields("self.li.all(x, x > 0)", budget).map_err(|error| error.kind())
    };
    assert_eq!(cost_18(&mut Budget::new(100, 17)), Err(ErrorKind::Budget));
    let mut shared = Budget::new(40, 18);
    assert_eq!(
        [(); 3].map(|()| cost_18(&mut shared)),
        [Ok(json!(true)), Ok(json!(true)), Err(ErrorKind::Budget)]
    );
}

fn mutated_case() -> impl Strategy<Value = String> {
    let cases: Vec<_> = include_str!("recorded.txt")
        .lines()
        .filter_map(|line| Some(line.split_once("  =>")?.0))
        .collect();
    let pieces = select(
        &[
            "",
            "(",
            ")",
            "]",
            ".",
            "?",
            "-",
            ",",
            "'",
            "\\",
            "é",
            "`",
            "x",
            "9223372036854775807",
            "{",
        ][..],
    );
    (select(cases), any::<usize>(), 0..3_usize, pieces).prop_map(|(case, at, removed, piece)| {
        let at = case.floor_char_boundary(at % case.len());
        format!(
            "{}{piece}{}",
            &case[..at],
            &case[case.ceil_char_boundary(at + removed)..]
        )
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(3000))]

    #[test]
    fn no_expression_panics(source in mutated_case()) {
        let _ = exercise(&source);
    }

    #[test]
    fn no_text_panics(text in r"(2024-01-01T00:00:00|https?://|[0-9]{1,40}|[-+.:/%\[\]{}()\\?*eEZsiKxpQé,<>^])*") {
        let _ = Pattern::new(&text);
        for format in [Format::Uri, Format::Uuid, Format::DateTime, Format::Duration, Format::Dns1035LabelPrefix] {
            format.accepts(&text);
        }
        for source in ["timestamp(t)", "double(t)", "url(t).getQuery()", "quantity(t).sub(1).asInteger()", "t.format([1.0])"] {
            let _ = evaluate(Dialect::Kubernetes, source, &json!({"t": text}));
        }
    }
}
