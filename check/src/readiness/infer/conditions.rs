//! Brings the many ways of writing conditions into the usual one.

use serde_json::{Value, json};

use super::evidence::{trouble, truth};
use super::judge::sorted;
use super::words::{FIRST_STEPS, Words};
use crate::readiness::object::{items, text};

/// The conditions of a status or of one of its parts, as a list whose entries have `type` and `status`.
pub(super) fn listed(holder: &Value) -> Value {
    let is_single = |value: &&Value| value["type"].is_string();
    let mut list: Vec<Value> =
        match [&holder["conditions"], &holder["condition"]].map(|it| Some(it).filter(is_single)) {
            [Some(single), _] => vec![entry("", single)],
            [None, Some(single)] if holder["conditions"].is_null() => vec![entry("", single)],
            _ => {
                let by_key = sorted(&holder["conditions"])
                    .into_iter()
                    .map(|(key, value)| entry(key, value));
                let in_order = items(&holder["conditions"])
                    .iter()
                    .map(|value| entry("", value));
                by_key
                    .filter(|entry| !entry["status"].is_null())
                    .chain(in_order)
                    .collect()
            }
        };
    drop_history(&mut list, holder);
    list.into()
}

fn entry(key: &str, value: &Value) -> Value {
    let Some(fields) = value.as_object() else {
        return json!({"type": key, "status": truth(value)});
    };
    let mut entry = fields.clone();
    entry.entry("type").or_insert_with(|| key.into());
    entry
        .entry("status")
        .or_insert_with(|| value["state"].clone());
    entry.into()
}

/// Some controllers append a True condition for each phase that they enter, and never take one back.
fn drop_history(list: &mut Vec<Value>, holder: &Value) {
    let latest = list
        .last()
        .map_or("", |last| text(&last["type"]))
        .to_owned();
    let is_phase = ["phase", "state"]
        .iter()
        .any(|name| text(&holder[name]).eq_ignore_ascii_case(&latest));
    if !is_phase
        || !Words::of(&latest).as_name().is_good()
        || list.iter().any(|it| truth(&it["status"]) != Some(true))
    {
        return;
    }
    // Only a log lists a type twice. In any other list, trouble may stand beside success.
    let is_log = list.iter().filter(|it| it["type"] == latest).count() > 1;
    list.retain(|it| {
        let words = Words::of(text(&it["type"]));
        let is_first_step = words.sole().is_some_and(|word| FIRST_STEPS.contains(&word));
        !(is_first_step || (is_log && trouble(words.as_name()).is_some()))
    });
}
