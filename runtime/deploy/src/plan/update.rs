//! The plan for an object that exists.

use crdsmith_schema::value_at;
use serde_json::Value;

use super::estimate::estimate;
use super::object::Case;
use super::{Action, Change, Planner, diff};
use crate::apply::ADOPTION_HELP;
use crate::cluster::{Call, Failure};
use crate::decide::{Decision, Facts, Takeover, decide};
use crate::digest;
use crate::graph::Update;
use crate::remove::{objection, objection_to_update};
use crate::sharing::{Request, find_remedy, rehearse};
use crate::{Error, ErrorKind};

impl Planner<'_> {
    /// Fills in the change, and returns what the object would be, if it would stay the same one.
    pub(super) async fn compare(
        &self,
        case: &Case<'_>,
        live: &Value,
        change: &mut Change,
    ) -> Result<Option<Value>, Error> {
        let (owner, record) = (&self.session.owner, case.record);
        let (recorded_uid, recorded_digest) = (record.uid.as_deref(), record.digest.as_deref());
        let decision = decide(Facts::new(
            self.prepared,
            case.index,
            case.desired,
            live,
            recorded_uid,
            recorded_digest,
        ));
        change.action = Action::Unchanged;
        match decision {
            Decision::Keep => return Ok(None),
            Decision::Refuse => {
                let cause = owner.refusal(live, recorded_uid);
                change.refuse(&Error::new(
                    ErrorKind::Conflict,
                    format!("{cause}\n  help: {ADOPTION_HELP}"),
                ));
            }
            Decision::Take(Takeover::FromBackup) => {
                change.add_note("it was restored from a backup, and is taken back");
            }
            Decision::Take(_) if owner.owns(live, recorded_uid) => {
                change.add_note("it is taken over from its former owner")
            }
            Decision::Take(_) => change.add_note(format_args!(
                "it is adopted: {}",
                owner.refusal(live, recorded_uid)
            )),
            Decision::Rerun | Decision::Update => {}
        }
        let takeover = match decision {
            Decision::Take(takeover) => Some(takeover),
            // The plan shows what adopting it would change.
            Decision::Refuse => Some(Takeover::FromOwner),
            _ => None,
        };
        let adopting = takeover.is_some();
        let request = Request::new(
            self.prepared,
            case.part,
            case.target,
            case.desired,
            live,
            takeover,
            true,
        )
        .await?;
        let desired = &request.desired;
        if let Some((path, autoscaler)) = &request.autoscaled {
            let (wanted, count) = (
                value_at(&case.desired.object, path.steps()),
                value_at(live, path.steps()),
            );
            if wanted != count {
                change.add_note(format_args!(
                    "{path} stays {count}, since {} sets it",
                    autoscaler.label
                ));
            }
        }
        if request.leaves_placeholder {
            change.add_note(
                "a field that the graph leaves empty stays as a controller has filled it",
            );
        }
        let is_known = desired.unknown.is_empty();
        if decision == Decision::Update
            && is_known
            && digest::is_current(recorded_digest, desired, live, owner)
        {
            return Ok(None);
        }

        let mut is_recreated = decision == Decision::Rerun;
        let mut answer = None;
        if case.can_ask && !is_recreated {
            match self.ask(case, live, &request, adopting, change).await {
                Ok(after) => answer = Some(after),
                Err(failure)
                    if case.part.update == Update::Recreate && failure.may_need_recreation() =>
                {
                    is_recreated = true
                }
                Err(failure) => self.heed(case, &failure, change).await,
            }
        }
        if is_recreated {
            Box::pin(self.try_recreate(case, live, change)).await;
        }
        if let Some(after) = &answer {
            self.check_stored(case, desired, after, change);
        }
        let is_exact = answer.is_some();
        let after =
            answer.unwrap_or_else(|| estimate(live, &desired.object, request.managers.ours()));
        change.fields = diff::changes(live, &after, &record.secret_paths(), &desired.unknown);
        if !is_recreated
            && let Some(cause) =
                objection_to_update(self.session, &case.target.id, live, &desired.object, &after)
                    .await
        {
            change.refuse(&Error::new(ErrorKind::Rejected, cause));
        }
        let may_differ = !is_exact
            && recorded_digest.is_some()
            && !digest::is_same_request(recorded_digest, desired);
        if adopting
            || is_recreated
            || may_differ
            || !change.fields.is_empty()
            || change.refusal.is_some()
        {
            change.action = Action::Update;
        }
        change.interruption = match is_recreated {
            true if self.prepared.is_running_hook(case.index) => {
                change.add_note("it is a hook, and runs again");
                None
            }
            true => Some("it is recreated".to_owned()),
            false => diff::interruption(&change.object, &change.fields).map(str::to_owned),
        };
        if case.target.id.is_crd() && !change.fields.is_empty() {
            Box::pin(self.review_crd(live, &after, &desired.unknown, change)).await;
        }
        if !is_exact
            && change.action == Action::Update
            && change.refusal.is_none()
            && !is_recreated
            && change.note.is_none()
        {
            change.add_note("compared without a dry run, so the server may see it otherwise");
        }
        Ok((!is_recreated).then_some(after))
    }

    /// The object as the server would store it after the steps that an apply takes.
    async fn ask(
        &self,
        case: &Case<'_>,
        live: &Value,
        request: &Request<'_>,
        adopting: bool,
        change: &mut Change,
    ) -> Result<Value, Failure> {
        let (api, target) = (&self.session.api, case.target);
        let mut desired = request.desired.clone();
        // An apply gives the count up first. Here it must be sent, or it would be dropped.
        if let Some((path, _)) = &request.autoscaled {
            desired.set(path, value_at(live, path.steps()).clone());
        }
        let dry_run = async |force| {
            let call =
                Call::apply(target, &desired.object, &self.session.owner.manager, force).dry_run();
            api.send_unless_refused(&call).await.map(|reply| reply.body)
        };
        let mut answer = dry_run(adopting || self.session.settings.forces).await;
        if let Err(failure) = &answer
            && !failure.conflicts().is_empty()
        {
            if !failure
                .conflicts()
                .iter()
                .all(|conflict| request.avoids(conflict))
            {
                change.refuse(&desired.refusal(api, &target.id, failure));
            }
            answer = dry_run(true).await;
        }
        // That dry run kept the former owners' fields, so it only tells whether the object can be applied at all.
        let is_applicable = answer
            .as_ref()
            .err()
            .is_none_or(|failure| failure.code() != 500);
        if is_applicable && request.needs_rehearsal {
            answer = rehearse(api, target, live, &desired.object, &request.managers).await;
        }
        match answer {
            Err(failure) => match find_remedy(api, target, live, request, &failure).await {
                Some((_, after)) => Ok(after),
                None => Err(failure),
            },
            taken => taken,
        }
    }

    async fn try_recreate(&self, case: &Case<'_>, live: &Value, change: &mut Change) {
        let create = Call::create(case.target, &case.desired.object).dry_run();
        if let Err(failure) = self.session.api.send_unless_refused(&create).await
            && !failure.is_only_taken()
        {
            self.heed(case, &failure, change).await;
        }
        if !self.prepared.is_running_hook(case.index)
            && let Some(cause) =
                objection(self.session, case.target, live, case.record.persistent).await
        {
            change.refuse(&Error::new(ErrorKind::Rejected, cause));
        }
    }
}
