//! Hooks and waves, as stages of which each starts when the one before it is ready.

use std::collections::{BTreeMap, HashSet};

use crate::object::marks::{HookPhase, Marks};
use crate::schedule::{Edge, Schedule, Until};
use crate::{ObjectId, ObjectIdExt};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    /// Namespaces and CRDs that name no wave. Even the first hook may need them.
    Foundation,
    Wave {
        phase: HookPhase,
        wave: i64,
        is_helm_hook: bool,
        /// Helm runs the Jobs of one weight by name, one at a time, after the other hooks of that
        /// weight.
        job: Option<String>,
    },
}

impl Stage {
    pub(super) fn new(id: &ObjectId, marks: &Marks, is_upgrade: bool) -> Self {
        if (id.is_namespace() || id.is_crd()) && marks.wave.is_none() {
            return Self::Foundation;
        }
        let phase = marks
            .hook
            .and_then(|hook| hook.phase(is_upgrade).or(hook.phase(!is_upgrade)));
        let is_helm_hook = marks.hook.is_some_and(|hook| hook.is_helms);
        Self::Wave {
            phase: phase.unwrap_or(HookPhase::During),
            wave: marks.wave.unwrap_or(0),
            is_helm_hook,
            job: (is_helm_hook && id.is_job_or_pod()).then(|| id.name.clone()),
        }
    }

    fn is_helm_hook(&self) -> bool {
        matches!(self, Self::Wave { is_helm_hook, .. } if *is_helm_hook)
    }
}

/// Puts a barrier between each two stages. A task that an earlier stage needs is not held back by
/// its own.
///
/// The `blocked` tasks cannot be written until a Helm hook has run, so no hook waits for them.
pub(super) fn add_stages(
    schedule: &mut Schedule,
    stages: impl IntoIterator<Item = (usize, Stage)>,
    blocked: &HashSet<usize>,
) {
    let mut members: BTreeMap<Stage, Vec<usize>> = BTreeMap::new();
    for (task, stage) in stages {
        members.entry(stage).or_default().push(task);
    }
    let has_foundation = members.contains_key(&Stage::Foundation);
    if members.len() - usize::from(has_foundation) < 2 {
        return;
    }
    let mut previous = None;
    let mut wanted = Vec::new();
    for ((stage, tasks), (next, next_tasks)) in members.iter().zip(members.iter().skip(1)) {
        // By default Helm waits only for its hooks, so a workload may need a later hook to start.
        let is_loose = next.is_helm_hook() && !stage.is_helm_hook();
        let until = if is_loose {
            Until::Settled
        } else if stage.is_helm_hook() && matches!(stage, Stage::Wave { job: None, .. }) {
            // Of its hooks, Helm awaits only those that run.
            Until::Written
        } else {
            Until::Done
        };
        let edges = tasks
            .iter()
            .filter(|task| !(is_loose && blocked.contains(task)))
            .map(|&on| Edge::new(on, until));
        let barrier = schedule.add_barrier(edges.chain(previous).collect());
        let edge = Edge::new(barrier, Until::Done);
        wanted.extend(next_tasks.iter().map(|&task| (task, edge)));
        previous = Some(edge);
    }
    schedule.add_where_acyclic(wanted);
}
