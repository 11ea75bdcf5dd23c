//! Small changes to a CRD, which may or may not break it.

use std::sync::LazyLock;

use crdsmith_check::Validator;
use crdsmith_schema::json::{entries, items, text};
use fastrand::Rng;
use serde_json::{Value, json};

use super::expressions;
use crate::crds::estimated_cost;
use crate::objects_in;

const RULES: &str = "x-kubernetes-validations";

static EDITS: LazyLock<Value> = LazyLock::new(|| objects_in(include_str!("edits.yaml")).remove(0));

/// Makes one change, and says what it did.
pub(super) fn mutate(crd: &mut Value, validator: &Validator, rng: &mut Rng) -> String {
    let index = rng.usize(..items(&crd["spec"]["versions"]).len());
    let version = &mut crd["spec"]["versions"][index];
    let has_schema = version["schema"]["openAPIV3Schema"].is_object();
    match rng.u8(..24) {
        0 | 1 => edit(crd, "crd", rng),
        2 => {
            let client = json!({"service": {"name": "a", "namespace": "b"}});
            let webhook = json!({"conversionReviewVersions": ["v1"], "clientConfig": client});
            crd["spec"]["conversion"] = json!({"strategy": "Webhook", "webhook": webhook});
            edit(&mut crd["spec"]["conversion"]["webhook"], "webhook", rng)
        }
        3 => {
            let mut copy = version.clone();
            (copy["name"], copy["storage"]) = ("v9".into(), false.into());
            let change = edit(&mut copy, "version", rng);
            crd["spec"]["versions"].as_array_mut().unwrap().push(copy);
            format!("a copy of version {index} with {change}")
        }
        4 if has_schema => {
            let paths = (0..rng.usize(1..3)).map(
                |_| json!({"jsonPath": field_path(&version["schema"]["openAPIV3Schema"], rng)}),
            );
            version["selectableFields"] = paths.collect();
            format!("selectableFields = {}", version["selectableFields"])
        }
        7.. if has_schema => {
            mutate_schema(&mut version["schema"]["openAPIV3Schema"], validator, rng)
        }
        _ => edit(version, "version", rng),
    }
}

fn mutate_schema(root: &mut Value, validator: &Validator, rng: &mut Rng) -> String {
    let kind = rng.u8(..20);
    let pointer = pick(root, rng, |schema| match kind {
        0 | 1 => schema.get(RULES).is_some(),
        2 => ["maxItems", "maxLength", "maxProperties"]
            .iter()
            .any(|limit| schema.get(limit).is_some()),
        3 | 4 => schema["type"] == "array",
        5..=7 => schema.to_string().len() < 20_000,
        _ => true,
    });
    let schema = root.pointer_mut(&pointer).unwrap();
    let change = match kind {
        0 | 1 => edit_rule(schema, rng),
        2 => {
            let limit = rng
                .choice([json!(null), json!(1_000), json!(1_000_000)])
                .unwrap();
            for keyword in ["maxItems", "maxLength", "maxProperties"] {
                schema[keyword] = limit.clone();
            }
            format!("limits = {limit}")
        }
        3 | 4 => set_list_type(schema, rng),
        5..=7 => {
            let list = at_the_budget(schema.clone(), validator, rng);
            let change = format!(
                "a list of {} with {}",
                list["maxItems"], list["items"][RULES]
            );
            root["properties"]["edge"] = list;
            change
        }
        8..=10 => {
            let rule = json!({"rule": expressions::rule(schema, rng)});
            schema[RULES] = items(&schema[RULES])
                .iter()
                .chain([&rule])
                .cloned()
                .collect();
            rule.to_string()
        }
        11 | 12 => {
            schema["default"] = sample(schema, 3, rng);
            format!("default = {}", schema["default"])
        }
        _ => edit(schema, "schema", rng),
    };
    format!("at `{pointer}`, {change}")
}

/// Applies one edit of a section of `edits.yaml`.
fn edit(mut target: &mut Value, section: &str, rng: &mut Rng) -> String {
    let edits: Vec<_> = entries(&EDITS[section]).collect();
    let (pointer, values) = rng.choice(edits).unwrap();
    let value = rng.choice(items(values)).unwrap();
    let (parents, last) = pointer.rsplit_once('/').unwrap();
    for key in parents.split('/').skip(1) {
        target = &mut target[key];
    }
    target[last] = value.clone();
    if value.is_null() {
        target.as_object_mut().unwrap().remove(last);
    }
    format!("{section}{pointer} = {value}")
}

/// The pointer to a schema that passes the test, or else to the root. One in ten is the root
/// anyway.
fn pick(root: &Value, rng: &mut Rng, test: impl Fn(&Value) -> bool) -> String {
    let (mut all, mut pending) = (Vec::new(), vec![(String::new(), root)]);
    while let Some((pointer, schema)) = pending.pop() {
        for (name, property) in entries(&schema["properties"]) {
            let name = name.replace('~', "~0").replace('/', "~1");
            pending.push((format!("{pointer}/properties/{name}"), property));
        }
        for keyword in [
            "items",
            "additionalProperties",
            "not",
            "anyOf/0",
            "oneOf/0",
            "allOf/0",
        ] {
            if let Some(inner) = schema.pointer(&format!("/{keyword}")) {
                pending.push((format!("{pointer}/{keyword}"), inner));
            }
        }
        if schema.is_object() {
            all.push((pointer, schema));
        }
    }
    if rng.u8(..10) == 0 && test(root) {
        return String::new();
    }
    rng.shuffle(&mut all);
    // Most schemas are leaves, so half the picks skip those.
    let takes_leaves = rng.bool();
    all.sort_by_key(|(_, schema)| {
        !takes_leaves && !matches!(text(&schema["type"]), "array" | "object")
    });
    let found = all.into_iter().find(|(_, schema)| test(schema));
    found.map(|(pointer, _)| pointer).unwrap_or_default()
}

fn field_path(mut schema: &Value, rng: &mut Rng) -> String {
    let mut path = String::new();
    while let Some((name, property)) =
        rng.choice(entries(&schema["properties"]).collect::<Vec<_>>())
    {
        path += &format!(".{name}");
        schema = property;
    }
    path
}

fn edit_rule(schema: &mut Value, rng: &mut Rng) -> String {
    if items(&schema[RULES]).is_empty() {
        schema[RULES] = json!([{"rule": expressions::rule(schema, rng)}]);
    }
    let path = field_path(schema, rng);
    let index = rng.usize(..items(&schema[RULES]).len());
    let rule = &mut schema[RULES][index];
    if rng.u8(..6) == 0 {
        rule["fieldPath"] = path.into();
    } else {
        edit(rule, "rule", rng);
    }
    rule.to_string()
}

fn set_list_type(list: &mut Value, rng: &mut Rng) -> String {
    let item = &list["items"];
    let names = entries(&item["properties"]).map(|(name, _)| json!(name));
    let keys: Vec<_> = names
        .chain(items(&item["required"]).iter().cycle().take(9).cloned())
        .collect();
    let key = rng.choice(keys).filter(|_| rng.u8(..5) > 0);
    list["x-kubernetes-list-type"] = if key.is_some() { "map" } else { "set" }.into();
    list["x-kubernetes-list-map-keys"] = key.iter().cloned().collect();
    format!("a set, or a map by {key:?}")
}

/// A list of these items with one new rule. By our estimate it has as many as the rule's budget
/// allows, or one more, so that a small error in the estimate changes the verdict.
fn at_the_budget(mut item: Value, validator: &Validator, rng: &mut Rng) -> Value {
    strip_rules(&mut item);
    item[RULES] = json!([{"rule": expressions::rule(&item, rng)}]);
    let cost = estimated_cost(validator, &item).unwrap_or(1).max(1);
    json!({"type": "array", "maxItems": 10_000_000 / cost + rng.u64(..2), "items": item})
}

fn strip_rules(value: &mut Value) {
    if let Some(fields) = value.as_object_mut() {
        fields.remove(RULES);
        fields.values_mut().for_each(strip_rules);
    }
}

/// A value that has the schema's type, and often meets its other demands.
fn sample(schema: &Value, depth: usize, rng: &mut Rng) -> Value {
    if let Some(choice) = rng.choice(items(&schema["enum"])) {
        return choice.clone();
    }
    match text(&schema["type"]) {
        "boolean" => rng.bool().into(),
        "integer" | "number" => rng.choice([0, 1, 80, -1, 1_i64 << 32]).into(),
        "array" if depth > 0 => (0..rng.usize(..3))
            .map(|_| sample(&schema["items"], depth - 1, rng))
            .collect(),
        "array" => json!([]),
        "object" => {
            let mut fields = json!({});
            for (name, property) in entries(&schema["properties"]) {
                let is_required = items(&schema["required"]).contains(&json!(name));
                if depth > 0 && rng.u8(..10) < if is_required { 9 } else { 2 } {
                    fields[name] = sample(property, depth - 1, rng);
                }
            }
            fields
        }
        _ => rng
            .choice(["a", "", "A b", "1s", "2030-01-01T00:00:00Z"])
            .into(),
    }
}
