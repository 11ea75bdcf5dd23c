//! Agreement with kube-apiserver 1.34.3, from its recorded answers.

use crdsmith_cel::{Budget, Dialect, Format, Program, Type};

use crate::fixture::{FIELDS, evaluate_on_fields};

fn outcome(source: &str) -> String {
    let program = Program::compile(source, Dialect::Kubernetes, &["self"]);
    if !program.is_ok_and(|program| program.check(|_| Type::of(&FIELDS.0)).is_ok()) {
        return "refused".to_owned();
    }
    match evaluate_on_fields(
        &format!("'%s'.format([[dyn({source})]])"),
        &mut Budget::default(),
    ) {
        Ok(printed) => printed
            .as_str()
            .and_then(|list| list.strip_prefix('[')?.strip_suffix(']'))
            .unwrap()
            .to_owned(),
        Err(_) => "fails".to_owned(),
    }
}

#[test]
fn expressions_give_the_servers_results() {
    let cases: Vec<_> = include_str!("recorded.txt")
        .lines()
        .filter_map(|line| line.split_once("  =>  "))
        .collect();
    assert!(cases.len() > 900);
    let misses: Vec<_> = cases
        .iter()
        .map(|(source, wanted)| (source, wanted, outcome(source)))
        .filter(|(_, a, b)| **a != b)
        .collect();
    assert!(misses.is_empty(), "{misses:#?}");
}

/// Each was measured by padding the rule until the server cancelled it.
#[test]
fn expressions_cost_what_the_server_charges() {
    for (source, cost) in [
        ("self.o.a", 3),
        ("self.li[self.z]", 4),
        ("has(self.o.a)", 2),
        ("self.?o.b", 2),
        ("self.t ? self.i : self.z", 3),
        ("[self.i][0]", 14),
        ("self.i in [1, 2, 3]", 2),
        ("self.i in self.li", 7),
        ("self.s == self.s", 6),
        ("self.li.all(x, x > 0)", 18),
        ("self.li.exists(x, x == 1)", 18),
        ("self.li.exists_one(x, x > 1)", 14),
        ("self.li.filter(x, x > 1)", 35),
        ("self.m.transformMap(k, v, v)", 15),
        ("self.s.matches('^[a-z]+$')", 6),
        ("self.s.split(' ')", 5),
        ("self.du > duration('1h')", 3),
        ("sets.equivalent(self.li, self.li)", 23),
        ("format.uri().validate(self.s).hasValue()", 556),
    ] {
        let mut budget = Budget::new(1000, 1000);
        evaluate_on_fields(source, &mut budget).unwrap();
        assert_eq!(1000 - budget.remaining(), cost, "{source}");
    }
}

#[test]
fn formats_that_cel_does_not_name_have_the_servers_quirks() {
    for (format, text, accepted) in [
        (Format::Duration, "about 5 minutes", true),
        (Format::Duration, "2 weeks 3d", true),
        (Format::Duration, "5", false),
        (Format::Duration, "soon", false),
        (Format::Quantity, "Mi", true),
        (Format::Quantity, "1K", false),
        (Format::Uri, "/path", true),
        (Format::Uri, "path", false),
        (Format::Date, "2023-02-29", false),
    ] {
        assert_eq!(format.accepts(text), accepted, "{format:?} {text}");
    }
}
