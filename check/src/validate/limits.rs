//! The limits of depth and size, which are checked before any walk that a huge value could hurt.

use std::io;

use crdsmith_schema_model::{MAX_DEPTH, holds_secret};
use serde_json::Value;

use super::{Cause, Findings, Location};

/// kube-apiserver's limit on the body of a request, which no flag changes.
const MAX_REQUEST_BYTES: usize = 3 << 20;

/// Hides the values if a Secret is among them, and tells whether the value can be walked.
pub(super) fn precheck(value: &Value, old: Option<&Value>, findings: &mut Findings) -> bool {
    let mut values = [value].into_iter().chain(old);
    if !values.clone().all(|value| fits(value, MAX_DEPTH)) {
        let message = format!("lists and mappings are nested more than {MAX_DEPTH} deep");
        findings.error(Cause::Size, Location::ROOT, message);
        return false;
    }
    findings.show_values = findings.show_values && !values.any(holds_secret);
    true
}

fn fits(value: &Value, depth: usize) -> bool {
    match value {
        Value::Array(items) => depth > 0 && items.iter().all(|item| fits(item, depth - 1)),
        Value::Object(fields) => depth > 0 && fields.values().all(|field| fits(field, depth - 1)),
        _ => true,
    }
}

/// Tells whether the server would read the object at all.
pub(super) fn check_size(object: &Value, findings: &mut Findings) -> bool {
    if max_json_bytes(object) <= MAX_REQUEST_BYTES
        || serde_json::to_writer(LimitedWriter(MAX_REQUEST_BYTES), object).is_ok()
    {
        return true;
    }
    let message = format!(
        "as JSON the object is larger than the {} MiB that the server takes",
        MAX_REQUEST_BYTES >> 20
    );
    findings.error(Cause::Size, Location::ROOT, message);
    false
}

/// A quick upper bound on the size as JSON: an escape takes six bytes, and no number over 24.
fn max_json_bytes(value: &Value) -> usize {
    32 + match value {
        Value::String(text) => text.len() * 6,
        Value::Array(items) => items.iter().map(max_json_bytes).sum(),
        Value::Object(fields) => fields
            .iter()
            .map(|(name, field)| name.len() * 6 + max_json_bytes(field))
            .sum(),
        _ => 0,
    }
}

/// Takes so many bytes, and then fails.
struct LimitedWriter(usize);

impl io::Write for LimitedWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let left = self.0.checked_sub(bytes.len());
        self.0 = left.ok_or(io::ErrorKind::FileTooLarge)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
