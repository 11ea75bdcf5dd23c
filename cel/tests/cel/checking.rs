//! Type checking against a schema.

use crdsmith_cel::{Dialect, Error, ErrorKind, Program, Schema, Shape, Type};

use crate::fixture::FIELDS;

fn check(dialect: Dialect, source: &str) -> Result<Type<'static>, Vec<Error>> {
    let program = Program::compile_open(source, dialect).unwrap();
    program.check(|name| {
        if name == "self" {
            Type::of(&FIELDS.0)
        } else {
            Type::Dyn
        }
    })
}

#[test]
fn results_have_types() {
    for (source, wanted) in [
        ("self.d * 2.0", "double"),
        ("self.ts - self.da", "duration"),
        ("self.os.filter(o, has(o.a))", "list(object)"),
        (
            "self.m.transformMap(k, v, string(v))",
            "map(string, string)",
        ),
        ("self.?o.a", "optional(int)"),
        ("self.?o.a.orValue(1)", "int"),
        ("self.emb[0].metadata.labels", "map(string, string)"),
        ("self.ll.flatten().max()", "int"),
        ("quantity(self.s).add(1)", "kubernetes.Quantity"),
        ("[1, 'a']", "list(dyn)"),
        ("self.t ? self.s : null", "dyn"),
        ("self.op[0].anything.at[0].all", "dyn"),
        ("self.bare[0].anything", "dyn"),
        ("self.ios + other", "dyn"),
        ("other.x.size() + 1", "int"),
        ("other.all(x, x.y) && self.ios == 'a'", "bool"),
    ] {
        assert_eq!(
            check(Dialect::Kro, source).unwrap().to_string(),
            wanted,
            "{source}"
        );
    }
}

#[test]
fn misspelt_fields_come_with_their_path_and_the_known_fields() {
    let errors = check(
        Dialect::Flux,
        "self.md[0].filter(e, e.v > 0).exists(e, has(e.kk)) || self.?o.c.hasValue()",
    );
    let [first, second] = &errors.unwrap_err()[..] else {
        panic!("two errors")
    };
    assert_eq!(
        (first.kind(), first.name(), first.path()),
        (ErrorKind::UnknownField, Some("kk"), Some("self.md[][]"))
    );
    assert_eq!(first.known_names(), ["k__dash__1", "v", "w"]);
    assert_eq!(second.to_string(), "`self.o` has no field `c`");
}

#[test]
fn certain_mismatches_are_errors_in_every_dialect() {
    for source in [
        "self.i + self.s",
        "self.t == 'True'",
        "self.s.size",
        "self.li.first_item",
        "self.li['0']",
        "self.i.startsWith('a')",
        "self.i && true",
        "self.li.all(x, x)",
        "self.s.all(x, true)",
        "'a' in self.li",
        "self.i.orValue(1)",
        "self.o < self.oe",
    ] {
        for dialect in [Dialect::Kubernetes, Dialect::Kro, Dialect::Flux] {
            assert_eq!(
                check(dialect, source).unwrap_err()[0].kind(),
                ErrorKind::Type,
                "{source}"
            );
        }
    }
}

#[test]
fn each_dialect_is_as_strict_as_its_own_checker() {
    for (source, accepted) in [
        ("self.ts != ''", [false, false, true]),
        ("self.i == 7.0", [false, false, true]),
        ("self.t ? 1 : 'a'", [false, false, true]),
        ("self.i < 7.5", [true, false, true]),
    ] {
        let dialects = [Dialect::Kubernetes, Dialect::Kro, Dialect::Flux];
        assert_eq!(
            dialects.map(|dialect| check(dialect, source).is_ok()),
            accepted,
            "{source}"
        );
    }
}

#[test]
fn results_fit_fields() {
    for (source, field, fits) in [
        ("self.i", Shape::Double, true),
        ("self.d", Shape::Int, false),
        ("self.?s", Shape::String, true),
        ("self.i", Shape::String, false),
        ("self.s", Shape::Duration, true),
        ("other", Shape::Bool, true),
        ("[]", Shape::List(&Shape::Int), true),
        ("self.ls", Shape::List(&Shape::Int), false),
        ("self.m", Shape::Map(&Shape::String), false),
        ("self.o", Shape::Map(&Shape::Any), true),
    ] {
        assert_eq!(
            check(Dialect::Kro, source).unwrap().fits(&Type::of(&field)),
            fits,
            "{source}"
        );
    }
}

#[test]
fn a_schema_may_be_its_own_item() {
    struct Nested;
    impl Schema for Nested {
        fn shape(&self) -> Shape<'_> {
            Shape::List(self)
        }
    }
    assert!(Type::of(&Nested).to_string().starts_with("list(list("));
}
