//! What to do with an object of the graph that exists already, for a plan and an apply alike.

use serde_json::Value;

use super::desired::Desired;
use super::digest;
use super::object::{RESTORED, is_true};
use super::prepare::Prepared;
use super::sharing::Managers;
use crate::graph::Update;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Decision {
    /// It is someone else's.
    Refuse,
    Take(Takeover),
    /// It needs no request.
    Keep,
    /// It is a hook that is deleted and created again.
    Rerun,
    Update,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Takeover {
    FromOwner,
    FromBackup,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    is_ours: bool,
    /// It came back from a backup along with the inventory.
    is_restored: bool,
    may_adopt: bool,
    /// kubectl, Helm or another instance still manages some of its fields.
    has_former_owner: bool,
    is_create_only: bool,
    /// It is a hook that has failed, or whose manifest has changed since it ran.
    is_spent_hook: bool,
    /// Neither the graph nor the cluster has changed it since it was written.
    is_current: bool,
}

pub(super) fn decide(facts: Facts) -> Decision {
    if facts.is_restored {
        Decision::Take(Takeover::FromBackup)
    } else if !facts.is_ours {
        if facts.may_adopt {
            Decision::Take(Takeover::FromOwner)
        } else {
            Decision::Refuse
        }
    } else if facts.is_create_only {
        Decision::Keep
    } else if facts.may_adopt && facts.has_former_owner {
        Decision::Take(Takeover::FromOwner)
    } else if facts.is_spent_hook {
        Decision::Rerun
    } else if facts.is_current {
        Decision::Keep
    } else {
        Decision::Update
    }
}

impl Facts {
    pub(super) fn new(
        prepared: &Prepared,
        part: usize,
        desired: &Desired,
        live: &Value,
        recorded_uid: Option<&str>,
        recorded_digest: Option<&str>,
    ) -> Self {
        let (owner, may_adopt) = (&prepared.session.owner, prepared.session.settings.adopts);
        let is_known = desired.unknown.is_empty();
        let has_changed = || {
            is_known
                && recorded_digest.is_some()
                && !digest::is_same_request(recorded_digest, desired)
        };
        Self {
            is_ours: owner.owns(live, recorded_uid),
            is_restored: recorded_uid == Some(RESTORED) && owner.recognises(live, recorded_uid),
            may_adopt,
            has_former_owner: may_adopt && Managers::new(live, owner).has_former_owner(),
            is_create_only: prepared.blueprint.parts[part].update == Update::Never,
            is_spent_hook: prepared.is_running_hook(part) && (has_failed(live) || has_changed()),
            is_current: is_known && digest::is_current(recorded_digest, desired, live, owner),
        }
    }
}

fn has_failed(job_or_pod: &Value) -> bool {
    job_or_pod["status"]["phase"] == "Failed" || is_true(job_or_pod, "Failed")
}

#[cfg(test)]
mod tests {
    use super::Decision::{Keep, Refuse, Rerun, Take, Update};
    use super::Takeover::{FromBackup, FromOwner};
    use super::*;

    #[test]
    fn each_case_has_its_decision() {
        let theirs = Facts::default();
        let ours = Facts {
            is_ours: true,
            ..theirs
        };
        let current = Facts {
            is_current: true,
            ..ours
        };
        let cases = [
            (theirs, Refuse),
            (
                Facts {
                    is_current: true,
                    is_create_only: true,
                    ..theirs
                },
                Refuse,
            ),
            (
                Facts {
                    may_adopt: true,
                    ..theirs
                },
                Take(FromOwner),
            ),
            (
                Facts {
                    is_restored: true,
                    ..theirs
                },
                Take(FromBackup),
            ),
            (ours, Update),
            (
                Facts {
                    may_adopt: true,
                    ..ours
                },
                Update,
            ),
            (
                Facts {
                    is_create_only: true,
                    is_spent_hook: true,
                    ..ours
                },
                Keep,
            ),
            (current, Keep),
            (
                Facts {
                    has_former_owner: true,
                    ..current
                },
                Keep,
            ),
            (
                Facts {
                    has_former_owner: true,
                    may_adopt: true,
                    ..current
                },
                Take(FromOwner),
            ),
            (
                Facts {
                    is_spent_hook: true,
                    ..current
                },
                Rerun,
            ),
        ];
        for (index, (facts, expected)) in cases.into_iter().enumerate() {
            assert_eq!(decide(facts), expected, "case {index}");
        }
    }
}
