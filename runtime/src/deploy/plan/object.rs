//! The plan for one object.

use std::sync::Arc;

use crdsmith_check::Evaluator;
use serde_json::Value;

use super::estimate::estimate;
use super::{Action, Change, Planner, diff};
use crate::blueprint::{Known, Part};
use crate::deploy::cluster::{Call, Failure, Target};
use crate::deploy::desired::{self, Desired};
use crate::deploy::inventory::Record;
use crate::deploy::kinds::Rule;
use crate::deploy::prepare::Mode;
use crate::deploy::progress::Subject;
use crate::deploy::remove::objection;
use crate::deploy::{digest, fields, is_terminating, lock};
use crate::graph::Update;
use crate::{Error, ErrorKind};

/// A managed object that the cluster can be asked about.
struct Case<'a> {
    part: &'a Part,
    target: &'a Target,
    desired: &'a Desired,
    record: &'a Record,
    /// Whether a dry run means anything: not while the graph is yet to change the kind's CRD.
    can_ask: bool,
}

impl Planner<'_> {
    /// The change, if the object is managed, and what others may rely on of it.
    pub(super) async fn object(
        &self,
        index: usize,
        item: usize,
        known: Known,
    ) -> Result<(Option<Change>, Known), Error> {
        let (session, part) = (self.session, &self.prepared.blueprint.parts[index]);
        let served = session.catalog.find(&part.api_version, &part.kind).await?;
        let namespaced = self.prepared.kinds.is_namespaced(session, part, served.as_deref());
        let Some(id) = desired::identify(part, &known, namespaced, &session.owner)? else {
            return Ok((self.unnamed(index, &known, "its name is known only after apply".to_owned()), known));
        };
        let rule = match &served {
            Some(resource) => self.prepared.kinds.rule(session, part, Some(resource)).await?,
            None => Arc::new(Rule::new(Evaluator::default(), false)),
        };
        let secret = desired::secret_paths(&id, &known.secret);
        let record = self.inventory.edit(|contents| {
            let is_recorded = self.prepared.modes[index] == Mode::Run;
            let (slot, _) = is_recorded.then(|| self.prepared.intend(contents, (index, item), &id, &rule, &secret))?;
            let record = contents.get(&slot).cloned();
            lock(&self.state).current.insert(slot);
            record
        });
        // A version that the graph's CRD is about to add is not served yet, though the object may exist in another.
        let target = match &served {
            Some(resource) => Some(resource.at(&id)),
            None if record.as_ref().is_some_and(|record| record.uid.is_some()) => session.catalog.locate(&id).await?,
            None => None,
        };
        let found = match &target {
            Some(target) => self.snapshot.take(&session.api, target).await,
            None => Ok(None),
        };
        let (live, unreadable) = match found {
            Err(error) if error.kind() == ErrorKind::Forbidden => (None, Some(error)),
            found => (found?, None),
        };
        // Until an object is ready, its status may yet change.
        let as_it_is = |live: Value| Known {
            complete: rule.evaluator.evaluate(&live).is_ready(),
            ..desired::as_known(&id, live, &secret)
        };

        let Some(record) = record.filter(|_| self.prepared.manages(index)) else {
            let absent = live.is_none().then(|| "it does not exist, so an apply would wait for it".to_owned());
            let warning = unreadable.map(|error| error.to_string()).or(absent);
            warning.into_iter().for_each(|warning| session.reporter.warn(&Subject::object(&part.id, &id), warning));
            return Ok((None, live.map_or(Known { secret: secret.clone(), ..known }, as_it_is)));
        };
        let mut desired = Desired::new(known, &id, &session.owner)?;
        session.api.redactor.learn_at(&desired.object, &desired.secret);
        let mut change = Change::new(id.clone(), Action::Create);
        let is_dying = live.as_ref().is_some_and(is_terminating);
        let live = live.filter(|_| !is_dying);
        if live.is_none() && unreadable.is_none() && self.prepared.has_run(index, &record, &desired) {
            return Ok((Some(Change::new(id, Action::Unchanged)), Known::default()));
        }
        if let Some(live) = live.as_ref().filter(|_| part.update == Update::Never) {
            desired = desired.mark_only(live, &id, &session.owner)?;
        }
        desired.fill_unknown(live.as_ref().unwrap_or(&Value::Null));
        let case = |target| Case {
            part,
            target,
            desired: &desired,
            record: &record,
            can_ask: served.is_some() && !self.crd_changes(part),
        };
        let mut expected = None;
        match (&target, live) {
            (Some(target), Some(live)) => {
                expected = Box::pin(self.compare(&case(target), &live, &mut change)).await?;
                if change.action == Action::Unchanged {
                    return Ok((Some(change), as_it_is(live)));
                }
            }
            (Some(target), None) if unreadable.is_none() && !is_dying => {
                Box::pin(self.try_create(&case(target), &mut change)).await;
            }
            _ => {}
        }
        if change.action == Action::Create {
            change.fields = diff::changes(&Value::Null, &Value::Null, &[], &desired.unknown);
        }
        change.refusal = self.prepared.lacks_namespace(&id).or(change.refusal);
        if is_dying {
            change.note = Some("it is being deleted, so an apply would wait and then create it".to_owned());
        }
        if unreadable.is_some() {
            change.action = if record.uid.is_some() { Action::Update } else { Action::Create };
            change.note = Some("this identity may not read it, so it may be unchanged, or someone else's".to_owned());
        }
        let mut value = expected.unwrap_or(desired.object);
        value["metadata"].as_object_mut().map(|metadata| metadata.remove("resourceVersion"));
        let unknown = desired.unknown.into_iter().map(|path| (path, String::new())).collect();
        Ok((Some(change), Known { unknown, complete: false, ..desired::as_known(&id, value, &secret) }))
    }

    fn crd_changes(&self, part: &Part) -> bool {
        let state = lock(&self.state);
        let mut changes = part.implied.iter().filter_map(|index| state.changes.get(index)).flatten();
        changes.any(|change| change.object.is_crd() && change.action != Action::Unchanged)
    }

    async fn dry_run(&self, case: &Case<'_>, force: bool) -> Result<Value, Failure> {
        let call = Call::apply(case.target, &case.desired.object, &self.session.owner.manager, force).dry_run();
        Ok(self.session.api.send_unless_refused(&call).await?.body)
    }

    /// Much that refuses an object now, such as a missing namespace or webhook, may be there by the time it is applied.
    fn heed(&self, case: &Case<'_>, failure: &Failure, change: &mut Change) {
        let is_about_content = matches!(failure.code(), 400 | 413 | 422 | 500) && !failure.is_temporary();
        if !case.desired.unknown.is_empty() || !(is_about_content || failure.is_denied_by_admission()) {
            return;
        }
        let cause = case.desired.refusal(&self.session.api, &case.target.id, failure).to_string();
        // Admission goes by other objects, such as the namespace's labels, a ServiceAccount or a PriorityClass.
        let misses_object = ["not found", "was found"].iter().any(|words| failure.message().contains(words));
        if is_about_content || !(misses_object || failure.is_namespace_terminating() || self.follows_change(case.part))
        {
            change.refusal.get_or_insert(cause);
        } else {
            change.note = Some(format!("it is refused as the cluster is now: {cause}"));
        }
    }

    fn follows_change(&self, part: &Part) -> bool {
        let state = lock(&self.state);
        let changes = |index| state.changes.get(&index).into_iter().flatten().any(|it| it.action != Action::Unchanged);
        part.dependencies().any(|index| changes(index) || state.steps.contains_key(&index))
    }

    async fn try_create(&self, case: &Case<'_>, change: &mut Change) {
        if case.can_ask
            && case.desired.unknown.is_empty()
            && let Err(failure) = self.dry_run(case, false).await
        {
            self.heed(case, &failure, change);
        }
    }

    async fn try_recreate(&self, case: &Case<'_>, change: &mut Change) {
        let create = Call::create(case.target, &case.desired.object).dry_run();
        if let Some(cause) = objection(self.session, case.target, case.record.persistent).await {
            change.refusal.get_or_insert(cause);
        } else if let Err(failure) = self.session.api.send_unless_refused(&create).await
            && !failure.is_only_taken()
        {
            self.heed(case, &failure, change);
        }
    }

    /// Fills in the change for an object that exists, and returns what the object would be, if it would stay the same one.
    async fn compare(&self, case: &Case<'_>, live: &Value, change: &mut Change) -> Result<Option<Value>, Error> {
        let (Case { part, desired, record, .. }, owner, settings) = (case, &self.session.owner, &self.session.settings);
        let is_ours = owner.owns(live, record.uid.as_deref());
        let is_current =
            desired.unknown.is_empty() && digest::is_current(record.digest.as_deref(), desired, live, owner);
        if is_ours && (is_current || part.update == Update::Never) {
            change.action = Action::Unchanged;
            return Ok(None);
        }
        if !is_ours {
            let cause = owner.refusal(live, record.uid.as_deref());
            match settings.adopts {
                true => change.note = Some(format!("it is adopted: {cause}")),
                false => change.refusal = Some(format!("{cause}\n  help: {}", crate::deploy::apply::ADOPTION_HELP)),
            }
        }
        let mut answer = if case.can_ask { Some(self.dry_run(case, settings.forces || !is_ours).await) } else { None };
        if let Some(Err(failure)) = &answer
            && !failure.conflicts().is_empty()
        {
            change.refusal = Some(desired.refusal(&self.session.api, &case.target.id, failure).to_string());
            answer = Some(self.dry_run(case, true).await);
        }
        let mut is_recreated = false;
        if let Some(Err(failure)) = &answer {
            is_recreated = failure.is_immutable() && part.update == Update::Recreate;
            match is_recreated {
                true => Box::pin(self.try_recreate(case, change)).await,
                false => self.heed(case, failure, change),
            }
        }
        let is_exact = matches!(answer, Some(Ok(_)));
        let after = answer
            .and_then(Result::ok)
            .unwrap_or_else(|| estimate(live, &desired.object, fields::applied_by(live, owner)));
        change.fields = diff::changes(live, &after, &record.secret_paths(), &desired.unknown);
        let may_differ =
            !is_exact && record.digest.is_some() && !digest::is_same_request(record.digest.as_deref(), desired);
        let is_unchanged = is_ours && change.fields.is_empty() && change.refusal.is_none() && !may_differ;
        change.action = if is_unchanged { Action::Unchanged } else { Action::Update };
        let interruption =
            if is_recreated { Some("it is recreated") } else { diff::interruption(&change.object, &change.fields) };
        change.interruption = interruption.map(str::to_owned);
        if !is_exact && !is_unchanged && change.refusal.is_none() && !is_recreated {
            change
                .note
                .get_or_insert_with(|| "compared without a dry run, so the server may see it otherwise".to_owned());
        }
        Ok(Some(after).filter(|_| !is_recreated))
    }
}
