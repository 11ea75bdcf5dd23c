//! What to do with one object of the graph. A plan and an apply both ask [`decide`], and only carry
//! out its answer.

use crate::Action;

/// What the cluster has under the object's name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Found {
    #[default]
    Nothing,
    Terminating,
    Foreign,
    /// A copy that came back from a backup, along with the inventory.
    Restored,
    Ours,
}

/// All that the decision depends on.
#[derive(Clone, Copy, Default)]
pub(crate) struct Facts {
    pub(crate) found: Found,
    /// It is a Job that has done its work and gone.
    pub(crate) has_run: bool,
    pub(crate) may_adopt: bool,
    /// kubectl, Helm or another instance still manages some of its fields.
    pub(crate) has_former_owner: bool,
    pub(crate) is_create_only: bool,
    /// It is a hook that has failed, or whose manifest has changed since it ran.
    pub(crate) is_spent_hook: bool,
    /// Neither the graph nor the cluster has changed it since it was written.
    pub(crate) is_current: bool,
    /// Its `managedFields` have to be edited. Only `Update::decide` knows that.
    pub(crate) needs_manager_edits: bool,
    pub(crate) prior: PriorAttempts,
}

/// What earlier attempts of this run have begun. In a plan, that is nothing.
#[derive(Clone, Copy, Default)]
pub(crate) struct PriorAttempts {
    pub(crate) creation: bool,
    pub(crate) takeover: Option<Takeover>,
    pub(crate) recreation: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Takeover {
    FromOwner,
    FromBackup,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decision {
    Create,
    /// Leave a finished Job absent.
    Skip,
    /// Wait until it has gone, and decide again.
    AwaitDeletion,
    /// Fail, since it is someone else's.
    Refuse,
    /// Make someone else's object ours.
    Adopt,
    /// Take the fields that a former owner still has in our object.
    TakeOver,
    /// Make a restored copy ours.
    TakeBack,
    /// Send no request.
    Keep,
    /// Delete a hook, so that it is created again.
    Rerun,
    Update,
}

pub(crate) fn decide(facts: Facts) -> Decision {
    let prior = facts.prior;
    match facts.found {
        Found::Nothing if facts.has_run && !prior.recreation => Decision::Skip,
        Found::Nothing => Decision::Create,
        Found::Terminating => Decision::AwaitDeletion,
        Found::Restored => Decision::TakeBack,
        Found::Foreign if facts.may_adopt => Decision::Adopt,
        Found::Foreign => Decision::Refuse,
        Found::Ours => {
            if facts.may_adopt && facts.has_former_owner && !facts.is_create_only {
                Decision::TakeOver
            } else if prior.creation || prior.takeover.is_some() {
                // The earlier attempt's answer was lost, so its write must be finished and
                // recorded.
                Decision::Update
            } else if facts.is_create_only {
                Decision::Keep
            } else if facts.is_spent_hook && !prior.recreation {
                Decision::Rerun
            } else if facts.is_current && !facts.needs_manager_edits {
                Decision::Keep
            } else {
                Decision::Update
            }
        }
    }
}

impl Decision {
    pub(crate) fn takeover(self) -> Option<Takeover> {
        match self {
            Self::Adopt | Self::TakeOver => Some(Takeover::FromOwner),
            Self::TakeBack => Some(Takeover::FromBackup),
            _ => None,
        }
    }
}

impl PriorAttempts {
    /// Notes a decision that is about to be carried out. An object that is taken over is not one
    /// that this run created.
    pub(crate) fn add(&mut self, decision: Decision) {
        if let Some(takeover) = decision.takeover() {
            self.takeover = Some(takeover);
            self.creation = false;
        }
    }

    /// What to report once the write has succeeded, unless that depends on whether it changed a
    /// field.
    pub(crate) fn action(self) -> Option<Action> {
        if self.recreation || self.takeover.is_some() {
            Some(Action::Update)
        } else {
            self.creation.then_some(Action::Create)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Decision::*;
    use super::Found::*;
    use super::*;

    type Fact = fn(&mut Facts);
    const HAS_RUN: Fact = |facts| facts.has_run = true;
    const MAY_ADOPT: Fact = |facts| facts.may_adopt = true;
    const FORMER_OWNER: Fact = |facts| facts.has_former_owner = true;
    const CREATE_ONLY: Fact = |facts| facts.is_create_only = true;
    const SPENT_HOOK: Fact = |facts| facts.is_spent_hook = true;
    const CURRENT: Fact = |facts| facts.is_current = true;
    const MANAGER_EDITS: Fact = |facts| facts.needs_manager_edits = true;
    const CREATING: Fact = |facts| facts.prior.creation = true;
    const ADOPTING: Fact = |facts| facts.prior.takeover = Some(Takeover::FromOwner);
    const RECREATING: Fact = |facts| facts.prior.recreation = true;

    const CASES: &[(Found, &[Fact], Decision)] = &[
        (Nothing, &[], Create),
        (Nothing, &[HAS_RUN], Skip),
        (Nothing, &[HAS_RUN, RECREATING], Create),
        (Terminating, &[MAY_ADOPT], AwaitDeletion),
        (Foreign, &[], Refuse),
        (Foreign, &[CURRENT, CREATE_ONLY], Refuse),
        (Foreign, &[CREATING], Refuse),
        (Foreign, &[MAY_ADOPT], Adopt),
        (Restored, &[], TakeBack),
        (Ours, &[], Update),
        (Ours, &[MAY_ADOPT], Update),
        (Ours, &[CURRENT], Keep),
        (Ours, &[CURRENT, MANAGER_EDITS], Update),
        (Ours, &[CREATE_ONLY, MANAGER_EDITS], Keep),
        (Ours, &[CURRENT, MANAGER_EDITS, SPENT_HOOK], Rerun),
        (Ours, &[CURRENT, FORMER_OWNER], Keep),
        (Ours, &[CURRENT, FORMER_OWNER, MAY_ADOPT], TakeOver),
        (Ours, &[CREATE_ONLY, FORMER_OWNER, MAY_ADOPT], Keep),
        (Ours, &[CREATE_ONLY, SPENT_HOOK], Keep),
        (Ours, &[CREATE_ONLY, CREATING], Update),
        (Ours, &[CURRENT, ADOPTING], Update),
        (Ours, &[CURRENT, SPENT_HOOK], Rerun),
        (Ours, &[SPENT_HOOK, CREATING], Update),
        (Ours, &[SPENT_HOOK, RECREATING], Update),
    ];

    #[test]
    fn each_case_has_its_decision() {
        for (row, &(found, given, expected)) in CASES.iter().enumerate() {
            let mut facts = Facts {
                found,
                ..Facts::default()
            };
            for fact in given {
                fact(&mut facts);
            }
            assert_eq!(decide(facts), expected, "row {row}");
        }
    }
}
