//! A memo answers only as an evaluation would, and at the same cost.

use crdsmith_cel::{Binding, Budget, Dialect, Memo, Program, Recall, Schema};
use serde_json::{Value, json};

use crate::fixture::FIELDS;

fn compile(source: &str) -> Option<Program> {
    Program::compile(source, Dialect::Kubernetes, &["self"]).ok()
}

/// Whether the memo knew the value. If it did, the program must agree.
#[track_caller]
fn is_known(memo: &Memo, program: &Program, value: &Value, schema: Option<&dyn Schema>) -> bool {
    let binding = schema.map_or(Binding::json(value), |it| Binding::typed(value, it));
    let (mut recalled, mut evaluated) = (Budget::default(), Budget::default());
    let holds = program.holds(|_| Some(binding), &mut evaluated) == Ok(true);
    match memo.recall(value, &mut recalled) {
        Recall::Holds => {
            let source = program.source();
            assert!(holds && recalled == evaluated, "{source} on {value}");
            return true;
        }
        Recall::Unknown(pending) if holds => pending.remember(&evaluated),
        Recall::Unknown(_) => {}
    }
    false
}

/// Every value that one small change makes of this one.
fn edits(value: &Value) -> Vec<Value> {
    let mut all = Vec::from([
        json!(null),
        json!(-1),
        json!(1.5),
        json!("other"),
        json!([]),
        json!({}),
    ]);
    match value {
        Value::Array(items) => {
            all.push(items.iter().skip(1).cloned().collect());
            for (index, item) in items.iter().enumerate() {
                for edit in edits(item) {
                    all.push_mut(value.clone())[index] = edit;
                }
            }
        }
        Value::Object(fields) => {
            all.push_mut(value.clone())["added"] = 1.into();
            for (name, field) in fields {
                let others = fields.clone().into_iter();
                all.push(others.filter(|(other, _)| other != name).collect());
                for edit in edits(field) {
                    all.push_mut(value.clone())[name] = edit;
                }
            }
        }
        _ => {}
    }
    all
}

#[test]
fn no_edit_of_a_value_gets_a_wrong_answer() {
    let recorded = include_str!("recorded.txt").lines();
    let recorded = recorded.filter_map(|line| Some(line.split_once("  =>  ")?.0));
    let own = [
        "self.os.filter(o, has(o.a)).size() > 1",
        "self.os.filter(o, has(o.a))[1] == self.os[0]",
        "self.os.map(o, o.?a).size() == 8",
        "self.os.all(i, o, i > 0 || o.a == 1)",
        "self.os.exists(a, self.os.exists(b, has(a.b) && b.a__dash__b == 2))",
        "self.m.all(k, k != 'added')",
        "size(self.o) == 6",
        "self.?o.optMap(o, o.a + self.i).orValue(0) == 8",
        "(self.t ? self.o : self.oe).a == 1",
    ];
    let (schema, all_fields) = &*FIELDS;
    let mut known = 0;
    for source in recorded.chain(own) {
        // The second holds for any result but an error, so that its cost alone is compared.
        let conditions = [source.to_owned(), format!("[{source}].size() == 1")];
        let fields = all_fields.as_object().unwrap().clone().into_iter();
        let words = Vec::from_iter(source.split(|c: char| !c.is_alphanumeric()));
        let value = Value::from_iter(fields.filter(|(name, _)| words.contains(&name.as_str())));
        let edits = edits(&value);
        for program in conditions.iter().filter_map(|source| compile(source)) {
            for schema in [Some(schema as &dyn Schema), None] {
                let memo = Memo::new([&program], "self");
                for value in [&value].into_iter().chain(&edits) {
                    known += usize::from(is_known(&memo, &program, value, schema));
                }
            }
        }
    }
    assert!(known > 5_000, "{known}");
}

#[test]
fn values_that_differ_only_in_what_is_not_read_are_equal() {
    let program = compile("self.filter(f, f.type == 'A' && has(f.a)).size() <= 1").unwrap();
    let memo = Memo::new([&program], "self");
    let known = |value: Value| is_known(&memo, &program, &value, None);
    assert!(!known(json!([{"type": "A", "a": {"name": "x"}}])));
    assert!(known(json!([{"type": "A", "a": {"name": "y"}, "b": 1}])));
    assert!(!known(json!([{"type": "B", "a": {"name": "x"}}])));
}

#[test]
fn it_forgets_rather_than_grows() {
    let program = compile("self != ''").unwrap();
    let memo = Memo::new([&program], "self");
    let known = |text: String| is_known(&memo, &program, &text.into(), None);
    let count_known = || (0..20_000).filter(|n| known(n.to_string())).count();
    assert_eq!(count_known(), 0);
    assert!(count_known() < 5_000);
    assert!(!known("x".repeat(1000)) && !known("x".repeat(1000)));
}

#[test]
fn nothing_is_known_near_the_end_of_a_budget() {
    let program = compile("self > 0").unwrap();
    let (memo, value) = (Memo::new([&program], "self"), json!(1));
    is_known(&memo, &program, &value, None);
    for (mut budget, is_known) in [
        (Budget::new(1_000_002, 1_000_000), true),
        (Budget::new(1_000_001, 1_000_000), false),
        (Budget::new(1_000_002, 1), false),
    ] {
        let recall = memo.recall(&value, &mut budget);
        assert_eq!(matches!(recall, Recall::Holds), is_known);
    }
}
