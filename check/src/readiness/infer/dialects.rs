//! Brings the many ways of writing conditions into the usual one.

use crdsmith_schema_model::json::{items, text};
use serde_json::{Value, json};

use super::words::{FIRST_STEPS, Words, truth};
use crate::readiness::object::sorted;

/// The conditions of a status or of one of its parts, as a list whose entries have `type` and
/// `status`.
pub(super) fn listed(holder: &Value) -> Value {
    let written = match &holder["conditions"] {
        Value::Null if holder["condition"]["type"].is_string() => &holder["condition"],
        conditions => conditions,
    };
    let mut list = Vec::new();
    if written["type"].is_string() {
        list.push(entry("", written));
    } else {
        let by_key = sorted(written)
            .into_iter()
            .map(|(key, value)| entry(key, value));
        list.extend(by_key.filter(|entry| !entry["status"].is_null()));
        list.extend(items(written).iter().map(|value| entry("", value)));
    }
    drop_history(&mut list, holder);
    list.into()
}

fn entry(key: &str, value: &Value) -> Value {
    let Some(mut fields) = value.as_object().cloned() else {
        return json!({"type": key, "status": truth(value)});
    };
    fields.entry("type").or_insert(key.into());
    fields.entry("status").or_insert(value["state"].clone());
    fields.into()
}

/// Some controllers append a True condition for each phase that they enter, and never take one
/// back.
fn drop_history(list: &mut Vec<Value>, holder: &Value) {
    let Some(last) = list.last() else { return };
    let latest = text(&last["type"]);
    let names_latest = |field: &str| text(&holder[field]).eq_ignore_ascii_case(latest);
    let is_phase = names_latest("phase") || names_latest("state");
    let all_hold = list.iter().all(|each| truth(&each["status"]) == Some(true));
    if !is_phase || !all_hold || !Words::of(latest).as_name().is_good() {
        return;
    }
    // Only a log lists a type twice. In any other list, trouble may stand beside success.
    let is_log = list.iter().filter(|each| each["type"] == latest).count() > 1;
    list.retain(|condition| {
        let words = Words::of(text(&condition["type"]));
        let is_past_trouble = is_log && words.as_name().trouble().is_some();
        !words.is_one_of(FIRST_STEPS) && !is_past_trouble
    });
}
