//! The one graph model: a checked graph whose nodes have ids, and whose expressions are CEL over those ids.
//!
//! Validation, direct deployment and the exports all start from here.

mod freeze;
mod ids;
mod instance;
mod order;
mod print;
mod render;
mod secrecy;
mod template;
mod value;
mod walk;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use crate::graph::Singleton;
pub use crate::validate::ValidatedObject;
pub use secrecy::SecretInputs;
pub use template::{CompiledTemplate, TextOrCel};
pub use walk::Walk;
// Old names.
use crdsmith_cel::Program;
use crdsmith_check::{Evaluator, Verdict};
#[cfg(feature = "compose")]
pub(crate) use ids::{Ids, fault as id_fault, hides_built_in};
pub use instance::INSTANCE;
pub use order::topological_ranks;
pub(crate) use print::{Names, literal, map_literal};
pub use render::Expansion;
#[cfg(feature = "compose")]
pub use render::{DECODED_SECRET, MAX_OBJECTS_PER_LOOP, OneField};
use serde_json::Value;
pub use value::{PartialValue, Variables, overlap, steps};
pub use {
    CompiledNode as Part, CompiledTemplate as Body, PartialValue as Known, TextOrCel as Spelling,
    Variables as Values, topological_ranks as places,
};

use crate::KindInfo;
pub use crate::graph::{Role, UpdatePolicy};

pub struct Blueprint {
    /// Each comes after all that it needs, and otherwise as it was added.
    pub parts: Vec<CompiledNode>,
    /// The `Kind.group` of the composition that this is an instance of.
    pub kind: Option<String>,
    /// The value of [`INSTANCE`]. The status may read it, so whoever stores one stores the other.
    pub instance: Option<Value>,
    /// It reads parts by id. [`CompiledTemplate::render_status`] gives its value.
    pub status: Option<CompiledTemplate>,
    /// The secrets from outside the cluster, which formulas read as [`secret::variable`](crate::secret::variable).
    pub secrets: Vec<Arc<crate::tree::SecretSource>>,
}

/// One node. It stands for one object, or with conditions and loops for any number.
pub struct CompiledNode {
    pub id: String,
    /// How messages name it.
    pub label: String,
    pub role: Role,
    pub api_version: String,
    pub kind: String,
    pub info: Option<&'static KindInfo>,
    pub body: CompiledTemplate,
    pub template: CompiledTemplate,
    pub conditions: Vec<CompiledTemplate>,
    /// Each loop's variable and list.
    pub loops: Vec<(String, CompiledTemplate)>,
    /// The parts that it reads or was put after, by index. It is left out when one of them is.
    pub needs: BTreeSet<usize>,
    /// The graph's Namespace that it lives in, and the graph's CRD that defines it.
    pub implied: BTreeSet<usize>,
    pub readiness: ReadinessChecks,
    pub scopes: BTreeSet<String>,
    pub persistent: Option<bool>,
    pub update: UpdatePolicy,
    /// The file and line of a manifest.
    pub place: Option<String>,
    pub is_read_as_by_kro: bool,
}

type Closure = Arc<dyn Fn(&Value) -> Verdict + Send + Sync>;

/// How a part's objects are judged: by the base, and once that says ready by each stricter check.
#[derive(Clone, Default)]
pub struct ReadinessChecks {
    /// The user's replacement or the generated kind's evaluator. `None` for a manifest that nothing is known about.
    pub base: Option<Evaluator>,
    pub stricter: Vec<Evaluator>,
    pub closures: Vec<Closure>,
    /// Whether a closure replaces the base, which then only serves other processes.
    pub closure_replaces_base: bool,
}

impl Blueprint {
    /// The nodes. Each comes after all that it needs, and otherwise as it was added.
    pub fn nodes(&self) -> &[CompiledNode] {
        &self.parts
    }

    /// As [`nodes`](Self::nodes), for a back end that gives annotations a meaning of its own.
    pub fn nodes_mut(&mut self) -> &mut [CompiledNode] {
        &mut self.parts
    }

    /// The secrets from outside the cluster, each with the variable by which expressions read it.
    pub fn secret_sources(&self) -> impl Iterator<Item = (String, &crate::tree::SecretSource)> {
        let sources = self.secrets.iter().enumerate();
        sources.map(|(index, source)| (crate::secret::variable(index), &**source))
    }
}

impl CompiledNode {
    /// How errors about its template name it.
    pub fn located_label(&self) -> String {
        match &self.place {
            Some(place) => format!("{place}: {}", self.label),
            None => self.label.clone(),
        }
    }

    /// Unless the user has said, claims, volumes and CRDs are, since data goes with them.
    pub fn is_persistent(&self) -> bool {
        self.persistent.unwrap_or(self.holds_data())
    }

    pub fn holds_data(&self) -> bool {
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
    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        let lists = self.loops.iter().map(|(_, list)| list);
        self.conditions
            .iter()
            .chain(lists)
            .chain([&self.template])
            .flat_map(CompiledTemplate::programs)
    }

    pub fn dependencies(&self) -> impl Iterator<Item = usize> {
        self.needs.union(&self.implied).copied()
    }
}
