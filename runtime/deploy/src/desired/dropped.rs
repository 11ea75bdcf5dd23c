//! Fields that the server accepts and then does not store.

use crdsmith_schema::json::entries;
use crdsmith_schema::{FieldPath, Step};
use serde_json::Value;

use super::Desired;
use crate::{Error, ErrorKind, Result};

impl Desired {
    /// Fails if `stored`, the server's reply to a write or a dry run, lacks a field that was sent.
    ///
    /// A schema prunes what it does not declare, and a server drops the fields of a feature that is
    /// off.
    pub(crate) fn check_stored(&self, stored: &Value) -> Result<()> {
        let mut dropped = Vec::new();
        for (key, sent) in entries(&self.object) {
            // The server has its own rules for these.
            if key != "metadata" && key != "status" {
                let mut path = FieldPath::from_iter([key.as_str()]);
                find(sent, &stored[key], &mut path, &mut dropped);
            }
        }
        if dropped.is_empty() {
            return Ok(());
        }
        let shown = dropped.iter().map(|path| {
            let secret = self.secret.iter().find(|secret| path.starts_with(secret));
            secret.unwrap_or(path).to_string()
        });
        let paths = shown.collect::<Vec<_>>().join(", ");
        let message = format!("the server accepts these fields and then drops them: {paths}");
        let help = "check the spelling, and that this cluster's version of the kind has them; or leave them out";
        Err(Error::new(ErrorKind::Rejected, message).with_help(help))
    }
}

fn find(sent: &Value, stored: &Value, path: &mut FieldPath, dropped: &mut Vec<FieldPath>) {
    let mut descend = |step: Step, sent: &Value, stored: &Value| {
        path.push(step);
        find(sent, stored, path, dropped);
        path.pop();
    };
    match (sent, stored) {
        (Value::Object(entries), Value::Object(_)) => {
            for (key, value) in entries {
                descend(key.as_str().into(), value, &stored[key]);
            }
        }
        (Value::Array(list), Value::Array(others)) => {
            for (index, item) in list.iter().enumerate() {
                if let Some(partner) = partner(list, index, others) {
                    descend(index.into(), item, partner);
                }
            }
        }
        (_, Value::Null) if !is_zero(sent) => dropped.push(path.clone()),
        _ => {}
    }
}

/// The stored item that was sent at `index`, if that is certain. Others may add to a list, or
/// reorder it.
fn partner<'a>(sent: &[Value], index: usize, stored: &'a [Value]) -> Option<&'a Value> {
    let item = sent[index].as_object()?;
    let agrees = |other: &&Value| {
        let mut scalars = item
            .iter()
            .filter(|(_, value)| value.is_string() || value.is_number());
        scalars.all(|(key, value)| other[key] == *value || (other[key].is_null() && key != "name"))
    };
    if sent.len() == stored.len() {
        return stored.get(index).filter(agrees);
    }
    item.get("name")?;
    let mut namesakes = stored.iter().filter(agrees);
    namesakes.next().xor(namesakes.next())
}

/// Go leaves these out when it writes JSON, and they mean the same as nothing.
fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(is_set) => !is_set,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(list) => list.is_empty(),
        Value::Object(entries) => entries.values().all(is_zero),
    }
}
