//! Scalars near the edges of the server's rules: those of `values.yaml`, and respellings.

use std::sync::LazyLock;

use fastrand::Rng;
use serde::Deserialize;
use serde_json::Value;

use crate::{documents_in, path};

/// The lengths at which the server's strings tend to end.
const LIMITS: [usize; 16] = [
    15, 52, 63, 63, 63, 63, 64, 128, 223, 253, 253, 253, 256, 1024, 4096, 10240,
];

/// The most that all annotations, and all data of a ConfigMap or Secret, may hold.
const TOTAL_LIMITS: [(&str, usize); 2] = [("annotations[", 256 << 10), ("ata[", 1 << 20)];

#[derive(Deserialize)]
struct Pool {
    #[serde(rename = "for")]
    subjects: Vec<String>,
    values: Vec<Value>,
}

static POOLS: LazyLock<Vec<Pool>> = LazyLock::new(|| {
    let pools = documents_in(&path("values.yaml")).remove(0);
    serde_json::from_value(pools).unwrap()
});

/// A value from a pool that stands for a whole type, such as `quantity`.
pub(crate) fn from_pool(rng: &mut Rng, name: &str) -> Value {
    suited_to(rng, &format!("<{name}>")).unwrap()
}

/// A value from a pool that is meant for the subject. Earlier pools get more turns.
pub(crate) fn suited_to(rng: &mut Rng, subject: &str) -> Option<Value> {
    let fits = |pattern: &String| match pattern.strip_suffix('*') {
        Some(part) => subject.contains(part),
        None => subject.ends_with(pattern),
    };
    let mut chosen = None;
    for pool in POOLS.iter().filter(|pool| pool.subjects.iter().any(fits)) {
        chosen = Some(pool);
        if rng.u8(..4) > 0 {
            break;
        }
    }
    rng.choice(&chosen?.values).cloned()
}

pub(crate) fn respelt(rng: &mut Rng, text: &str, subject: &str) -> String {
    let mut letters: Vec<char> = text.chars().collect();
    let anywhere = rng.usize(..=letters.len());
    let position = rng.choice([0, anywhere, letters.len()]).unwrap();
    match rng.u8(..12) {
        0 => return text.to_uppercase(),
        1 if text != text.to_lowercase() => return text.to_lowercase(),
        1 | 2 => letters.insert(position, rng.lowercase()),
        3 => letters.truncate(anywhere),
        4..7 => {
            let total = TOTAL_LIMITS.iter().find(|it| subject.contains(it.0));
            let length = match total {
                Some((_, limit)) if rng.u8(..4) == 0 => limit - rng.usize(..2) * 2000,
                _ => rng.choice(LIMITS).unwrap() + rng.usize(..2),
            };
            let padding = vec!['a'; length.saturating_sub(letters.len())];
            letters.splice(position..position, padding);
        }
        _ => {
            let signs: Vec<_> = "0A--__..//::*@%=,$ \né".chars().collect();
            letters.insert(position, rng.choice(signs).unwrap());
        }
    }
    letters.into_iter().collect()
}

/// A value like the given one that differs for each number, so that a list can grow without
/// duplicates.
pub(crate) fn numbered(value: &Value, number: usize) -> Value {
    match value {
        Value::Number(_) => (number + 1).into(),
        Value::String(text) => match text.rfind(|c: char| c.is_ascii_digit()) {
            Some(last) => {
                let start = text[..last].trim_end_matches(|c: char| c.is_ascii_digit());
                format!("{start}{number}{}", &text[last + 1..]).into()
            }
            None => format!("{text}{number}").into(),
        },
        Value::Object(fields) => {
            let mut fields = fields.clone();
            for key in ["name", "key", "path", "mountPath", "ip", "port", "audience"] {
                if let Some(value) = fields.get_mut(key).filter(|it| !it.is_object()) {
                    *value = numbered(value, number);
                }
            }
            fields.into()
        }
        _ => value.clone(),
    }
}
