//! A first look at a whole value, before any walk that could be hurt by it.

use std::io;

use serde_json::Value;

use super::findings::Findings;
use super::place::Place;
use super::report::Cause;

/// As for files.
const MAX_DEPTH: usize = 200;

/// kube-apiserver's limit on the body of a request, which no flag changes.
const MAX_REQUEST_BYTES: usize = 3 << 20;

/// Hides the values if a Secret is among them, and tells whether the value can be walked.
pub(super) fn screen(value: &Value, old: Option<&Value>, findings: &mut Findings) -> bool {
    let mut holds_secret = value["kind"] == "Secret";
    let fits = [value].into_iter().chain(old).all(|value| fits(value, MAX_DEPTH, &mut holds_secret));
    if !fits {
        findings.error(Cause::Size, Place::PLAIN, format!("lists and mappings are nested more than {MAX_DEPTH} deep"));
    }
    findings.show_values &= !holds_secret;
    fits
}

fn fits(value: &Value, depth: usize, holds_secret: &mut bool) -> bool {
    match value {
        Value::Array(items) => depth > 0 && items.iter().all(|item| fits(item, depth - 1, holds_secret)),
        Value::Object(fields) => {
            // A reference to a Secret has its kind too, but no data.
            let has_data = || ["data", "stringData", "metadata"].into_iter().any(|key| fields.contains_key(key));
            depth > 0
                && fields.iter().all(|(name, field)| {
                    *holds_secret |= name == "kind" && field == "Secret" && has_data();
                    fits(field, depth - 1, holds_secret)
                })
        }
        _ => true,
    }
}

pub(super) fn check_size(object: &Value, findings: &mut Findings) {
    if most_bytes(object) > MAX_REQUEST_BYTES && serde_json::to_writer(Allowance(MAX_REQUEST_BYTES), object).is_err() {
        let message =
            format!("as JSON the object is larger than the {} MiB that the server takes", MAX_REQUEST_BYTES >> 20);
        findings.error(Cause::Size, Place::PLAIN, message);
    }
}

/// A quick upper bound on the size as JSON: an escape takes six bytes, and no number over 24.
fn most_bytes(value: &Value) -> usize {
    32 + match value {
        Value::String(text) => text.len() * 6,
        Value::Array(items) => items.iter().map(most_bytes).sum(),
        Value::Object(fields) => fields.iter().map(|(name, field)| name.len() * 6 + most_bytes(field)).sum(),
        _ => 0,
    }
}

/// Takes so many bytes, and then fails.
struct Allowance(usize);

impl io::Write for Allowance {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 = self.0.checked_sub(bytes.len()).ok_or(io::ErrorKind::FileTooLarge)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
