//! The shortcut for valid objects, and the memory of rules that held, change no report.

use crdsmith_check::{Outcome, Validator};
use crdsmith_schema::{Kind, Rule};
use crdsmith_testkit::{Fill, Generator};
use serde_json::{Value, json};

use crate::{assert_errors, kinds_in, mapping, recorded, validator, widget, with_rules};

/// The same kind with a rule on its root that always holds, which rules the shortcut out.
fn without_shortcut(kind: &Kind) -> Validator {
    let always = crate::kind(with_rules(json!({}), &["true"]));
    let always: &[Rule] = &always.versions[0].schema.properties["spec"].rules;
    let mut kind = kind.clone();
    for version in &mut kind.versions {
        version.schema.rules.extend_from_slice(always);
    }
    Validator::from_iter([kind])
}

/// Gives the number of objects that had no finding.
fn compare(kind: &Kind, rounds: usize, generator: &mut Generator) -> usize {
    let (short, long) = (Validator::from_iter([kind.clone()]), without_shortcut(kind));
    let (version, mut clean) = (&kind.versions[0], 0);
    for round in 0..rounds {
        let fill = [Fill::Minimal, Fill::Sparse, Fill::Nulls, Fill::Sparse][round % 4];
        let original = generator.object(kind, version, fill);
        for edits in 0..8 {
            let mut object = original.clone();
            for _ in 0..usize::div_ceil(edits, 5) {
                generator.mutate(kind, version, &mut object);
            }
            let report = short.validate(&object);
            assert_eq!(report, long.validate(&object), "{object}");
            clean += usize::from(report.findings().count() == 0);
        }
    }
    clean
}

#[test]
fn generated_objects_get_the_same_reports_either_way() {
    let mut generator = Generator::new(1);
    let kinds = kinds_in(&recorded::path("crds"));
    let each = kinds.iter().map(|kind| compare(kind, 40, &mut generator));
    let clean: usize = each.sum();
    assert!(clean > 200, "{clean}");
}

#[test]
fn what_defaults_add_is_judged() {
    let port =
        mapping(json!({"port": {"type": "integer", "default": 80}, "name": {"type": "string"}}));
    let list = |kind: &str| json!({"type": "array", "items": port, "x-kubernetes-list-type": kind, "x-kubernetes-list-map-keys": ["port"]});
    let mut single = port.clone();
    single["maxProperties"] = 1.into();
    let validator = validator(mapping(json!({
        "set": list("set"), "map": list("map"), "single": single,
        "sized": with_rules(port.clone(), &["size(self) == 2 || self.port != 80"]),
    })));
    for (spec, errors) in [
        (
            json!({"set": [{}, {"port": 81}], "map": [{}, {"port": 81}]}),
            &[][..],
        ),
        (
            json!({"set": [{}, {"port": 80}]}),
            &["spec.set[1] duplicate"],
        ),
        (
            json!({"map": [{}, {"port": 80}]}),
            &["spec.map[1] duplicate"],
        ),
        (json!({"single": {"name": "a"}}), &["spec.single bounds"]),
        (json!({"sized": {"name": "a"}}), &[]),
        (json!({"sized": {"port": 80}}), &["spec.sized rule"]),
        (json!({"sized": {}}), &["spec.sized rule"]),
    ] {
        assert_errors(&validator.validate(&widget(spec)), errors);
    }
}

#[test]
fn a_rule_that_held_on_a_create_still_runs_on_an_update() {
    let validator = validator(with_rules(json!({"type": "integer"}), &["self >= oldSelf"]));
    let [one, two] = [1, 2].map(|size| widget(size.into()));
    for report in [
        validator.validate(&one),
        validator.validate_update(&one, &widget(Value::Null)),
        validator.validate_update(&one, &one),
    ] {
        assert_errors(&report, &[]);
    }
    assert_errors(&validator.validate_update(&one, &two), &["spec rule"]);
}

#[test]
fn remembered_rules_count_against_the_budget() {
    let numbers = json!({"type": "array", "items": {"type": "integer"}});
    let item = with_rules(numbers, &["self.all(a, self.all(b, a + b >= 0))"]);
    let validator = validator(json!({"type": "array", "items": item}));
    // Each item costs some 17,700.
    let outcome = |items: usize| {
        validator
            .validate(&widget(json!(vec![vec![1; 50]; items])))
            .outcome()
    };
    assert_eq!(outcome(500), Outcome::Valid);
    assert_eq!(outcome(600), Outcome::Invalid);
}

mod corpus {
    use crdsmith_schema::Kind;
    use crdsmith_testkit::{Generator, crd_catalog};

    use crate::differential::shuffled_catalog;

    #[test]
    #[ignore = "needs the corpora"]
    fn objects_of_real_kinds_get_the_same_reports_either_way() {
        let mut generator = Generator::new(1);
        let catalog = crd_catalog();
        let crds = shuffled_catalog(&catalog, 1).take(150);
        let kinds = crds.flat_map(|crd| Kind::from_crd(&crd));
        let each = kinds.map(|kind| super::compare(&kind, 12, &mut generator));
        let clean: usize = each.sum();
        assert!(clean > 2000, "{clean}");
    }
}
