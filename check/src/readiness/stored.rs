//! The form in which generated code and inventories keep an evaluator. Every later release must
//! read it.

use std::time::Duration;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::check::Check;
use super::contracts::REVISION;
use super::evaluator::{Clause, Evaluator};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    /// The newest that any of its checks needs, so that older releases read all that they can.
    revision: u64,
    all: Vec<Clause>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    timeout: Option<Duration>,
}

impl Evaluator {
    /// Reads an evaluator's JSON form, for a caller that cannot return an error. Others deserialize
    /// it.
    ///
    /// If this release cannot read it, the result finds every object failed (`UnreadableEvaluator`)
    /// with the cause as its message, and cannot be written as CEL or read back.
    pub fn from_stored(json: &str) -> Self {
        serde_json::from_str(json).unwrap_or_else(|error| {
            Self::of(Check::Failed {
                reason: "UnreadableEvaluator".into(),
                message: error.to_string(),
            })
        })
    }
}

impl Serialize for Evaluator {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let revisions = self.clauses.iter().map(|clause| clause.check.revision());
        let stored = Stored {
            revision: revisions.max().unwrap_or(1),
            all: self.clauses.clone(),
            timeout: self.timeout,
        };
        stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Evaluator {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read(Value::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

fn read(value: Value) -> Result<Evaluator, String> {
    // The revision comes first, since the rest of a newer one may be anything.
    let revision = value["revision"].as_u64().unwrap_or_default();
    if revision > REVISION {
        return Err(format!(
            "the readiness evaluator has revision {revision}, and this release reads up to {REVISION}; update crdsmith"
        ));
    }
    let cause = match Stored::deserialize(value) {
        Ok(stored) if stored.all.is_empty() => "it holds no check".to_owned(),
        Ok(Stored { all, timeout, .. }) => {
            return Ok(Evaluator {
                clauses: all,
                timeout,
            });
        }
        Err(error) => error.to_string(),
    };
    Err(format!("cannot read the readiness evaluator: {cause}"))
}
