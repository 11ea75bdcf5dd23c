//! Direct deployment: what a [`Deployer`] reports. The manual's page on deploying describes what it guarantees.

mod apply;
mod cluster;
pub mod connect;
mod decide;
mod deployer;
mod desired;
mod digest;
mod dropped;
mod fields;
mod holders;
#[cfg(feature = "compose")]
mod instances;
mod inventory;
mod kinds;
mod lease;
mod marks;
mod nulls;
mod object;
mod operators;
mod order;
mod plan;
mod prepare;
mod progress;
mod redact;
mod remove;
mod schedule;
mod secrets;
mod session;
mod sharing;
mod status;
mod workload;

use std::sync::{Mutex, MutexGuard, PoisonError};

use crdsmith_runtime_core::outcome::Identity;
pub use crdsmith_runtime_core::outcome::{Action, Applied, AppliedObject, ObjectId};
use crdsmith_runtime_core::{Error, ErrorKind, GraphReport, KindInfo, tree};
use crdsmith_runtime_graph::{Graph, blueprint, graph, manifests, secret};
use crdsmith_schema::{group_of, value_at};
pub use deployer::Deployer;
#[cfg(feature = "compose")]
pub use instances::{Deletions, Health, Instances, Observed};
use object::{Owner, has_succeeded, is_finished, is_terminating, uid};
pub use plan::{Change, FieldChange, FieldValue, Plan};
pub use progress::{Event, Events, Progress};
pub use remove::{Blocker, Deletion, Remaining, Retained, Retention};
use serde_json::Value;
pub use status::{InstanceStatus, InstanceSummary, Member, MemberRole, ObjectStatus, Phase};
#[cfg(feature = "compose")]
use {
    crdsmith_runtime_core::State,
    crdsmith_runtime_graph::{Composable, Composition, compose, kro},
};

use crate::blueprint::overlap;

/// No guard is held across an await or a user's code, and no edit can be left half done.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The first of many lines, for a message that a person reads.
fn some_of(lines: Vec<String>) -> String {
    const SHOWN: usize = 20;
    let more = (lines.len() > SHOWN).then(|| format!("and {} more", lines.len() - SHOWN));
    let lines = lines.into_iter().take(SHOWN).chain(more);
    lines
        .map(|line| format!("\n  {}", line.replace('\n', "\n  ")))
        .collect()
}
