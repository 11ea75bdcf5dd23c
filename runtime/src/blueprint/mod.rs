//! The one graph model: a checked graph whose nodes have ids, and whose expressions are CEL over those ids.
//!
//! Validation, direct deployment and the exports all start from here.

mod body;
mod freeze;
mod ids;
mod instance;
mod known;
mod order;
mod render;
mod secrecy;

use std::collections::BTreeSet;
use std::sync::Arc;

pub(crate) use body::Body;
#[cfg(feature = "client")]
pub(crate) use body::Spelling;
use crdsmith_cel::Program;
use crdsmith_check::{Evaluator, Verdict};
#[cfg(feature = "compose")]
pub(crate) use ids::{Ids, fault as id_fault, hides_built_in};
pub(crate) use instance::INSTANCE;
pub(crate) use known::{Known, Values, overlap, steps};
#[cfg(any(feature = "client", feature = "compose"))]
pub(crate) use order::places;
pub(crate) use render::Expansion;
#[cfg(feature = "compose")]
pub(crate) use render::{DECODED_SECRET, MAX_OBJECTS_PER_LOOP, OneField};
use serde_json::Value;

use crate::graph::{Role, Update};
use crate::kind::KindInfo;

#[cfg_attr(
    not(feature = "client"),
    allow(dead_code, reason = "only a deployer reads all of it")
)]
pub(crate) struct Blueprint {
    /// Each comes after all that it needs, and otherwise as it was added.
    pub(crate) parts: Vec<Part>,
    /// The `Kind.group` of the composition that this is an instance of.
    pub(crate) kind: Option<String>,
    /// The value of [`INSTANCE`]. The status may read it, so whoever stores one stores the other.
    pub(crate) instance: Option<Value>,
    /// It reads parts by id. [`Body::render_status`] gives its value.
    pub(crate) status: Option<Body>,
    /// The secrets from outside the cluster, which formulas read as [`secret::variable`](crate::secret::variable).
    pub(crate) secrets: Vec<Arc<crate::secret::Source>>,
}

/// One node. It stands for one object, or with conditions and loops for any number.
#[cfg_attr(
    not(feature = "client"),
    allow(dead_code, reason = "only a deployer reads all of it")
)]
pub(crate) struct Part {
    pub(crate) id: String,
    /// How messages name it.
    pub(crate) label: String,
    pub(crate) role: Role,
    pub(crate) api_version: String,
    pub(crate) kind: String,
    pub(crate) info: Option<&'static KindInfo>,
    pub(crate) body: Body,
    pub(crate) conditions: Vec<Body>,
    /// Each loop's variable and list.
    pub(crate) loops: Vec<(String, Body)>,
    /// The parts that it reads or was put after, by index. It is left out when one of them is.
    pub(crate) needs: BTreeSet<usize>,
    /// The graph's Namespace that it lives in, and the graph's CRD that defines it.
    pub(crate) implied: BTreeSet<usize>,
    pub(crate) readiness: Judge,
    pub(crate) scopes: BTreeSet<String>,
    pub(crate) persistent: Option<bool>,
    pub(crate) update: Update,
    /// The file and line of a manifest.
    pub(crate) place: Option<String>,
    pub(crate) is_read_as_by_kro: bool,
}

type Closure = Arc<dyn Fn(&Value) -> Verdict + Send + Sync>;

/// How a part's objects are judged: by the base, and once that says ready by each stricter check.
#[derive(Clone, Default)]
pub(crate) struct Judge {
    /// The user's replacement or the generated kind's evaluator. `None` for a manifest that nothing is known about.
    pub(crate) base: Option<Evaluator>,
    pub(crate) stricter: Vec<Evaluator>,
    pub(crate) closures: Vec<Closure>,
    /// Whether a closure replaces the base, which then only serves other processes.
    pub(crate) closure_replaces_base: bool,
}

impl Part {
    /// Unless the user has said, claims, volumes and CRDs are, since data goes with them.
    #[cfg(any(feature = "client", feature = "compose"))]
    pub(crate) fn is_persistent(&self) -> bool {
        self.persistent.unwrap_or(self.holds_data())
    }

    #[cfg(any(feature = "client", feature = "compose"))]
    pub(crate) fn holds_data(&self) -> bool {
        matches!(
            (
                crdsmith_schema::group_of(&self.api_version),
                self.kind.as_str()
            ),
            ("", "PersistentVolumeClaim" | "PersistentVolume")
                | ("apiextensions.k8s.io", "CustomResourceDefinition")
        )
    }

    /// The expressions of its conditions, its lists and its template.
    pub(crate) fn programs(&self) -> impl Iterator<Item = &Program> {
        let lists = self.loops.iter().map(|(_, list)| list);
        self.conditions
            .iter()
            .chain(lists)
            .chain([&self.body])
            .flat_map(Body::programs)
    }

    pub(crate) fn dependencies(&self) -> impl Iterator<Item = usize> {
        self.needs.union(&self.implied).copied()
    }
}
