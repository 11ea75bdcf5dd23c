//! Users' expressions, and evaluators joined by `and`.

use crdsmith_check::State::{Failed, Progressing, Ready};
use crdsmith_check::{Evaluator, ReadinessSource, Rules};
use serde_json::{Value, json};

use crate::support::{
    CelForm, assert_verdict, conditions, conditions_schema, for_kind, object, widget, widget_kind,
};

fn rules(current: &str) -> Rules {
    Rules::new("example.com/v1", "Widget", current)
}

#[test]
fn rules_run_in_the_order_of_flux() {
    let all = rules("status.done")
        .in_progress("status.busy")
        .failed("status.step in ['broken']");
    let evaluator = Evaluator::from_rules(&all).unwrap();
    assert_eq!(evaluator.source(), ReadinessSource::Rule);
    let form = CelForm::of(&evaluator, None);
    for (status, state, reason) in [
        (
            json!({"busy": true, "step": "broken", "done": true}),
            Progressing,
            "InProgress",
        ),
        (
            json!({"busy": false, "step": "broken", "done": true}),
            Failed,
            "Failed",
        ),
        (
            json!({"busy": false, "step": "", "done": true}),
            Ready,
            "Current",
        ),
        (
            json!({"busy": false, "step": "", "done": false}),
            Progressing,
            "NotCurrent",
        ),
        (
            json!({"busy": false, "step": "", "done": true, "observedGeneration": 1}),
            Progressing,
            "GenerationNotObserved",
        ),
        (json!({"done": true}), Progressing, "FieldMissing"),
        (json!({"busy": "no"}), Progressing, "RuleError"),
    ] {
        let object = widget(status);
        assert_verdict(&evaluator.evaluate(&object), state, reason);
        assert_eq!(form.holds(&object), state == Ready);
    }
}

#[test]
fn mistakes_are_found_against_the_schema() {
    let time = json!({"type": "string", "format": "date-time"});
    let kind = widget_kind(
        json!({"phase": {"type": "string"}, "conditions": conditions_schema(), "since": time}),
        &[],
    );
    let problem = |rules: Rules| {
        rules
            .check(&kind, &kind.versions[0])
            .err()
            .map(|error| error.to_string())
    };
    assert_eq!(
        problem(rules("true").failed("status.phaes == 'Failed'")).unwrap(),
        "failed: `status` has no field `phaes` in Widget v1\n  help: did you mean `phase`?"
    );
    for (current, expected) in [
        ("stauts.phase == 'Ready'", "did you mean `status`?"),
        (
            "status.conditions.exists(c, c.typ == 'Ready')",
            "did you mean `type`?",
        ),
        ("metadata.generaton > 0", "did you mean `generation`?"),
        ("status.phase", "gives string, not true or false"),
        ("status.phase ==", "current: "),
        (" ", "current: is empty"),
    ] {
        assert!(
            problem(rules(current)).unwrap().contains(expected),
            "{current}"
        );
    }
    assert_eq!(
        problem(rules(
            "status.since != '' && metadata.generation > 0 && kind == 'Widget'"
        )),
        None
    );
}

#[test]
fn rules_for_a_kind_outrank_those_for_its_group() {
    let all = [rules("1 == 1"), Rules::new("example.com/v2", "", "2 == 2")];
    let find = |group, kind| Rules::find(&all, group, kind).map(|rules| rules.current.as_str());
    assert_eq!(
        [
            find("example.com", "Widget"),
            find("example.com", "Gadget"),
            find("", "Widget")
        ],
        [Some("1 == 1"), Some("2 == 2"), None]
    );
}

#[test]
fn ready_when_needs_all_and_comes_back_under_another_name() {
    let evaluator = Evaluator::ready_when(
        "db",
        [
            "${db.status.url != 'db}'}",
            "db.status.ports.all(it, it > 0 && db.status.up)",
        ],
    )
    .unwrap();
    let form = CelForm::of(&evaluator, None);
    for (status, reason) in [
        (json!({"url": "x", "ports": [1], "up": true}), "Ready"),
        (json!({"url": "x", "ports": [1], "up": false}), "NotReady"),
        (json!({"ports": []}), "FieldMissing"),
    ] {
        let object = widget(status);
        assert_eq!(evaluator.evaluate(&object).reason, reason);
        assert_eq!(form.holds(&object), reason == "Ready");
    }
    assert!(
        evaluator
            .to_cel("each", None)
            .unwrap()
            .contains(r#" && (each.status.url != "db}") && "#)
    );
    assert_eq!(
        Evaluator::ready_when("db", ["true", "schema.spec.on"])
            .unwrap_err()
            .path()
            .to_string(),
        "[1]"
    );
}

#[test]
fn a_secret_never_shows_in_a_verdict() {
    let mut secret = object("v1", "Secret", Value::Null, Value::Null);
    secret["data"] = json!({"password": "hunter2", "other": "hunter3"});
    for current in [
        "data.password == 'hunter2'",
        "data.other == 'hunter2'",
        "data[data.password] == ''",
        "int(data.password) > 0",
    ] {
        let verdict = Evaluator::from_rules(&Rules::new("v1", "Secret", current))
            .unwrap()
            .evaluate(&secret);
        assert!(!format!("{verdict:?}").contains("hunter"), "{verdict}");
    }
}

#[test]
fn and_can_only_make_it_stricter() {
    let has_url = || Evaluator::ready_when("it", ["has(it.status.url)"]).unwrap();
    let both = Evaluator::default().and(has_url());
    let state = |listed, url: bool| {
        let mut object = widget(json!({"conditions": conditions(listed)}));
        if url {
            object["status"]["url"] = json!("x");
        }
        both.evaluate(&object).state
    };
    assert_eq!(
        [state("Ready=True", true), state("Ready=True", false)],
        [Ready, Progressing]
    );
    assert_eq!(
        [state("Ready=False", true), state("Stalled=True", false)],
        [Progressing, Failed]
    );
    assert_eq!(state("Paused=True", false), Progressing);

    // A deployer does not wait on "no signal", so that mark must not hide the added rule.
    let silent = for_kind(&widget_kind(json!({"url": {"type": "string"}}), &[])).and(has_url());
    assert!(!silent.evaluate(&widget(json!({}))).no_signal);
    assert_eq!(
        Evaluator::default()
            .and(Evaluator::exists())
            .evaluate(&widget(Value::Null))
            .state,
        Progressing
    );
}
