//! What keep marks and hooks mean for the parts of a graph.

use std::collections::HashMap;

use crdsmith_check::Evaluator;

use super::Prepared;
use crate::Error;
use crate::blueprint::{Blueprint, Body, Part};
use crate::cluster::Snapshot;
use crate::graph::{Role, Update};
use crate::marks::{Hook, Marks};
use crate::progress::Subject;
use crate::session::Session;

/// Reads each part's marks, and changes the part as they ask.
pub(super) fn heed_marks(
    blueprint: &mut Blueprint,
    session: &Session,
) -> Result<Vec<Marks>, Error> {
    let read = |part: &Part| {
        if matches!(part.role, Role::Managed) {
            Marks::of_part(part)
        } else {
            Marks::default()
        }
    };
    let mut all: Vec<Marks> = blueprint.parts.iter().map(read).collect();
    merge_copies(blueprint, &mut all);
    for (part, marks) in blueprint.parts.iter_mut().zip(&all) {
        if marks.keeper().is_some() {
            part.persistent.get_or_insert(true);
        }
        if marks.is_never_applied() {
            part.conditions = vec![Body::Literal(false.into())];
            let warning = "left out: it is a hook for a test, a deletion, a rollback or a failure";
            session
                .reporter
                .warn(&Subject::node(&part.id, &part.label), warning.to_owned());
        } else if let Some(hook) = marks.hook {
            if part.update == Update::InPlace {
                // Charts generate passwords in a Secret for the install, and count on an upgrade leaving them alone.
                let is_generated = hook.upgrade.is_none() && part.kind == "Secret";
                part.update = if is_generated {
                    Update::Never
                } else {
                    Update::Recreate
                };
            }
            if part.kind == "Pod" {
                let has_ended = Evaluator::ready_when("self", ["self.status.phase == 'Succeeded'"]);
                part.readiness
                    .stricter
                    .push(has_ended.map_err(|error| Error::definition(error.to_string()))?);
            }
        }
    }
    Ok(all)
}

/// A chart may have one ServiceAccount or Secret as a hook and again as an ordinary object, or as two hooks. It is
/// applied once, as the ordinary object or else the last copy, and in the turn of the earliest.
fn merge_copies(blueprint: &mut Blueprint, marks: &mut [Marks]) {
    if marks.iter().all(|marks| marks.hook.is_none()) {
        return;
    }
    let mut copies: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, part) in blueprint.parts.iter().enumerate() {
        let (name, namespace) = (
            part.body.spelling(&["metadata", "name"]),
            part.body.spelling(&["metadata", "namespace"]),
        );
        if name.is_some() && !runs(part) && !marks[index].is_never_applied() {
            copies
                .entry((&part.api_version, &part.kind, namespace, name))
                .or_default()
                .push(index);
        }
    }
    let mut spare = Vec::new();
    for indices in copies.into_values().filter(|indices| indices.len() > 1) {
        let (hooks, ordinary): (Vec<usize>, Vec<usize>) = indices
            .iter()
            .partition(|&&index| marks[index].hook.is_some());
        let Some(&kept) = ordinary.first().or(hooks.last()) else {
            continue;
        };
        let first_turn = hooks
            .iter()
            .map(|&index| &marks[index])
            .min_by_key(|it| it.hook.map(Hook::earliest));
        if let Some(Marks {
            hook: Some(hook),
            wave,
            ..
        }) = first_turn.cloned()
        {
            let phase = hook.earliest();
            (marks[kept].hook, marks[kept].wave) = (
                Some(Hook {
                    install: phase,
                    upgrade: phase,
                    ..hook
                }),
                wave,
            );
        }
        spare.extend(hooks.into_iter().filter(|&index| index != kept));
    }
    for index in spare {
        blueprint.parts[index].conditions = vec![Body::Literal(false.into())];
    }
}

fn runs(part: &Part) -> bool {
    matches!(
        (part.api_version.as_str(), part.kind.as_str()),
        ("batch/v1", "Job") | ("v1", "Pod")
    )
}

impl Prepared {
    /// Whether a part is a hook that is a Job or a Pod. Other hooks are ordinary objects but for their turn.
    pub(crate) fn is_running_hook(&self, index: usize) -> bool {
        self.marks[index].hook.is_some() && runs(&self.blueprint.parts[index])
    }

    /// Whether a part is a hook only for an upgrade and this is a first install, or the other way round.
    pub(super) fn is_for_other_occasion(&self, index: usize) -> bool {
        self.marks[index]
            .hook
            .is_some_and(|hook| hook.phase(self.is_upgrade).is_none())
    }

    /// Whether the chart is installed already, by this instance or by whoever it is adopted from.
    pub(super) async fn find_earlier_install(&self) -> Result<bool, Error> {
        if !self
            .marks
            .iter()
            .any(|marks| marks.hook.is_some_and(|hook| hook.is_helms))
        {
            return Ok(false);
        }
        // The others may be left over from an instance that has been deleted.
        let tells = |part: usize| {
            self.marks[part].hook.is_none() && !self.blueprint.parts[part].is_persistent()
        };
        let telling = self
            .expected
            .iter()
            .filter(|it| tells(it.part) && !it.id.is_namespace());
        let targets: Vec<_> = telling.filter_map(|it| it.target.as_ref()).collect();
        let snapshot = Snapshot::read(
            &self.session.api,
            &self.session.owner.selector(),
            targets.clone(),
        )
        .await;
        let exists =
            |target| snapshot.peek(target, |found| matches!(found, Ok(Some(_)))) == Some(true);
        Ok(targets.into_iter().any(exists))
    }
}
