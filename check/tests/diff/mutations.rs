//! Seeded schemas, each against itself after an edit or two. The names and values are few, so that
//! objects meet the edges of the demands often.

use crdsmith_check::{Outcome, Validator};
use crdsmith_schema::Kind;
use crdsmith_schema::json::{entries, items};
use fastrand::Rng;
use rayon::prelude::*;
use serde_json::{Map, Value, json};

use crate::support::lamp;
use crate::trial::{Tally, Trial};

const PAIRS: u64 = 6000;
const TEXTS: [&str; 6] = ["", "a", "b", "ab", "aaa", "é"];
const PATTERNS: [&str; 7] = ["^a", "^a*$", "^[ab]+$", "b$", "^.?$", "^(a|b)$", "."];

fn pick<T>(rng: &mut Rng, all: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>) -> T {
    rng.choice(all).unwrap()
}

/// A field's name decides its first type: text, number, flag, list or object.
fn first_schema(name: char) -> Value {
    let object = || json!({"type": "object", "properties": {"t": first_schema('t'), "n": first_schema('n')}});
    match name {
        't' | 'u' => json!({"type": "string", "maxLength": 9}),
        'n' => json!({"type": "integer"}),
        'f' => json!({"type": "boolean"}),
        'l' => json!({"type": "array", "maxItems": 5, "items": object()}),
        _ => object(),
    }
}

fn value(rng: &mut Rng, schema: &Value) -> Value {
    if let Some(listed) = rng.choice(items(&schema["enum"])) {
        return listed.clone();
    }
    match schema["type"].as_str() {
        Some("string") => pick(rng, TEXTS).into(),
        Some("integer") => rng.i64(-1..4).into(),
        Some("number") => pick(rng, [0.5, 1.0, 2.0]).into(),
        Some("boolean") => rng.bool().into(),
        Some("array") => (0..rng.u8(..3))
            .map(|_| value(rng, &schema["items"]))
            .collect(),
        Some(_) => {
            let mut fields = Map::new();
            for (name, field) in entries(&schema["properties"]) {
                let is_required = items(&schema["required"]).contains(&json!(name));
                if rng.u8(..16) == 0 {
                    fields.insert(name.clone(), Value::Null);
                } else if is_required || rng.bool() {
                    fields.insert(name.clone(), value(rng, field));
                }
            }
            if schema["x-kubernetes-preserve-unknown-fields"] == true && rng.bool() {
                fields.insert(pick(rng, ["u", "f"]).into(), 7.into());
            }
            fields.into()
        }
        None => pick(rng, [json!("a"), json!(1), json!("")]),
    }
}

/// A condition on the value `at`.
fn condition(rng: &mut Rng, schema: &Value, at: &str, depth: u8) -> String {
    if depth > 0 && rng.bool() {
        let [one, other] = [(); 2].map(|()| condition(rng, schema, at, depth - 1));
        return match rng.u8(..6) {
            0 => format!("({one} && {other})"),
            1 => format!("({one} ? {other} : true)"),
            2 => format!("(({one}) == ({other}))"),
            3 => format!("!({one})"),
            _ => format!("({one} || {other})"),
        };
    }
    if at.starts_with("self") && rng.u8(..12) == 0 {
        return format!("{at} == {}", at.replacen("self", "oldSelf", 1));
    }
    let (text, number) = (pick(rng, TEXTS), rng.u8(..4));
    let operator = pick(rng, ["<", "<=", ">", ">=", "==", "!="]);
    let (item, choice) = (format!("x{}", at.len()), rng.usize(..60));
    let one_of = |all: &[String]| all[choice % all.len()].clone();
    match schema["type"].as_str() {
        Some("string") => one_of(&[
            format!("{at} != '{text}'"),
            format!("{at} in ['a', '{text}']"),
            format!("size({at}) {operator} {number}"),
            format!("{at}.matches('{}')", pick(rng, PATTERNS)),
            format!("{at}.startsWith('{text}')"),
        ]),
        Some("integer") => format!("{at} {operator} {number}"),
        Some("boolean") => at.to_owned(),
        Some("array") => {
            let body = condition(rng, &schema["items"], &item, 1);
            one_of(&[
                format!("{at}.all({item}, {body})"),
                format!("{at}.exists({item}, {body})"),
                format!("!{at}.exists_one({item}, {body})"),
                format!("{at}.filter({item}, {body}).size() {operator} {number}"),
                format!("{at}.size() {operator} {number}"),
            ])
        }
        _ => {
            let fields: Vec<_> = entries(&schema["properties"]).collect();
            let Some((name, field)) = rng.choice(fields) else {
                return "true".to_owned();
            };
            let inner = condition(rng, field, &format!("{at}.{name}"), 0);
            one_of(&[
                format!("has({at}.{name})"),
                format!("!has({at}.{name})"),
                format!("!{at}.?{name}.hasValue()"),
                format!("(!has({at}.{name}) || {inner})"),
                format!("(!has({at}.{name}) || {inner})"),
                inner,
            ])
        }
    }
}

fn edit_rules(rng: &mut Rng, schema: &mut Value) {
    let fresh = condition(rng, schema, "self", 2);
    let mut rules = items(&schema["x-kubernetes-validations"]).to_vec();
    let rule = match (rules.last().and_then(|it| it["rule"].as_str()), rng.u8(..5)) {
        (Some(old), 0) => format!("{fresh} || ({old})"),
        (Some(old), 1) => format!("({old}) && {fresh}"),
        (Some(old), 2) => {
            let [from, to] = [(); 2].map(|()| pick(rng, ["||", "&&"]));
            old.replacen(from, to, 1)
        }
        (Some(old), 3) => {
            let [from, to] = [(); 2].map(|()| rng.u8(..4).to_string());
            old.replace(&from, &to)
        }
        _ => fresh,
    };
    if rng.u8(..4) > 0 {
        rules.pop();
    }
    rules.push(json!({"message": format!("<{rule}>"), "rule": rule}));
    schema["x-kubernetes-validations"] = rules.into();
}

/// A keyword that suits the schema, with a value.
fn keyword(rng: &mut Rng, schema: &Value) -> (&'static str, Value) {
    let small = json!(rng.u8(..4));
    let names: Vec<_> = entries(&schema["properties"])
        .map(|(name, _)| name)
        .collect();
    let mut required = || json!({"required": Vec::from_iter(rng.choice(&names))});
    let (one, other) = (required(), required());
    let mut choices = match schema["type"].as_str() {
        Some("object") => vec![
            ("required", one["required"].clone()),
            ("required", other["required"].clone()),
            ("minProperties", small.clone()),
            ("maxProperties", small),
            ("oneOf", json!([one, other])),
            ("anyOf", json!([one, other])),
            ("not", one),
            ("x-kubernetes-preserve-unknown-fields", true.into()),
        ],
        Some("array") => vec![("minItems", small.clone()), ("maxItems", small)],
        Some("boolean") => Vec::new(),
        Some("integer" | "number") => vec![
            ("minimum", small.clone()),
            ("maximum", small),
            ("exclusiveMinimum", true.into()),
            ("multipleOf", rng.u8(1..3).into()),
            ("format", "int32".into()),
            ("type", pick(rng, ["integer", "number"]).into()),
            ("enum", json!([1, rng.u8(2..4)])),
        ],
        _ => vec![
            ("minLength", small.clone()),
            ("maxLength", small),
            ("pattern", pick(rng, PATTERNS).into()),
            ("enum", json!(["a", pick(rng, &TEXTS[2..])])),
            ("format", pick(rng, ["byte", "hostname", "other"]).into()),
        ],
    };
    let default = ("default", value(rng, schema));
    choices.extend([default.clone(), default, ("nullable", true.into())]);
    pick(rng, choices)
}

fn edit(rng: &mut Rng, schema: &mut Value) {
    let names: Vec<String> = entries(&schema["properties"])
        .map(|(it, _)| it.clone())
        .collect();
    if !names.is_empty() && rng.bool() {
        let name = pick(rng, &names);
        return edit(rng, &mut schema["properties"][name]);
    }
    if schema["type"] == "array" && rng.bool() {
        return edit(rng, &mut schema["items"]);
    }
    match (rng.u8(..10), schema["type"].as_str()) {
        (0..4, _) => edit_rules(rng, schema),
        (4, Some("object")) => {
            let name = pick(rng, ['t', 'u', 'n', 'f']);
            let mut field = first_schema(name);
            if rng.bool() {
                field["default"] = value(rng, &field);
            }
            schema["properties"][name.to_string()] = field;
        }
        (4, Some("array")) => {
            schema["x-kubernetes-list-type"] = "map".into();
            schema["x-kubernetes-list-map-keys"] = pick(rng, [json!(["t"]), json!(["n", "t"])]);
            for key in ["t", "n"] {
                let field = &mut schema["items"]["properties"][key];
                field["default"] = value(rng, field);
            }
        }
        (4, Some("string")) if rng.u8(..4) == 0 => {
            schema.as_object_mut().unwrap().remove("type");
            schema["x-kubernetes-int-or-string"] = true.into();
        }
        _ => {
            let (name, value) = keyword(rng, schema);
            schema[name] = value;
        }
    }
}

/// Edits until the server would install the result.
fn edited(rng: &mut Rng, spec: &Value, edits: u8, server: &Validator) -> Value {
    for _ in 0..20 {
        let mut next = spec.clone();
        for _ in 0..edits {
            edit(rng, &mut next);
        }
        if server.validate(&lamp(next.clone())).outcome() == Outcome::Valid {
            return next;
        }
    }
    spec.clone()
}

/// Also tells whether the schemas differ in a way that is said to break no manifest.
fn try_pair(seed: u64, server: &Validator) -> (Tally, bool) {
    let rng = &mut Rng::with_seed(seed);
    let names = pick(rng, ["t", "n", "tn", "tuf", "lt", "l", "on"]).chars();
    let fields: Value = names.map(|it| (it.to_string(), first_schema(it))).collect();
    let first = json!({"type": "object", "properties": fields});
    let (before, after) = (rng.u8(1..5), rng.u8(1..3));
    let old = edited(rng, &first, before, server);
    let mut specs = [edited(rng, &old, after, server), old];
    rng.shuffle(&mut specs);
    let [old, new] = specs
        .clone()
        .map(|spec| [Kind::from_crd(&lamp(spec)).unwrap()]);

    let (trial, mut tally) = (Trial::new(&old, &new), Tally::default());
    let mut stored = None;
    for _ in 0..40 {
        let spec = value(rng, &specs[0]);
        let object = json!({"apiVersion": "example.com/v1", "kind": "Lamp", "metadata": {"name": "a"}, "spec": spec});
        if trial.judge(&object, None, &mut tally) {
            trial.judge(&object, stored.as_ref().or(Some(&object)), &mut tally);
            stored = Some(object.clone());
        }
        if let Some(miss) = tally.misses.last_mut() {
            *miss += &format!(
                "\nseed {seed}: {object}\nold: {}\nnew: {}",
                specs[0], specs[1]
            );
            break;
        }
    }
    let changes = &trial.changes;
    let is_safe = !changes.is_empty() && !changes.iter().any(|it| it.breaks_manifests);
    (tally, is_safe)
}

#[test]
fn no_edit_is_called_safe_that_refuses_an_object() {
    let server = Validator::default();
    let each: Vec<_> = (0..PAIRS)
        .into_par_iter()
        .map(|it| try_pair(it, &server))
        .collect();
    let safe = each.iter().filter(|(_, is_safe)| *is_safe).count();
    let shown = each.iter().filter(|(tally, _)| tally.refused > 0).count();
    let tally = each
        .into_iter()
        .fold(Tally::default(), |all, (one, _)| all.and(one));
    println!("{PAIRS} pairs, {safe} called safe, {shown} shown to break: {tally}");
    tally.assert_no_miss();
    assert!(safe > 1000 && shown > 1000, "{safe} and {shown}");
}
