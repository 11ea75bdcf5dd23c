//! The plan for one object.

use std::sync::Arc;

use crdsmith_check::Evaluator;
use serde_json::Value;

use super::{Action, Change, Planner, diff};
use crate::blueprint::{Known, Part};
use crate::cluster::Target;
use crate::desired::{self, Desired};
use crate::graph::Update;
use crate::inventory::Record;
use crate::kinds::Rule;
use crate::prepare::Mode;
use crate::progress::Subject;
use crate::{Error, ErrorKind};
use crate::{is_terminating, lock};

/// A managed object that the cluster can be asked about.
pub(super) struct Case<'a> {
    pub(super) index: usize,
    pub(super) part: &'a Part,
    pub(super) target: &'a Target,
    pub(super) desired: &'a Desired,
    pub(super) record: &'a Record,
    /// Whether a dry run means anything: not while the graph is yet to change the kind's CRD.
    pub(super) can_ask: bool,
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
        let namespaced = self
            .prepared
            .kinds
            .is_namespaced(session, part, served.as_deref());
        let Some(id) = desired::identify(part, &known, namespaced, &session.owner)? else {
            return Ok((
                self.unnamed(
                    index,
                    &known,
                    "its name is known only after apply".to_owned(),
                ),
                known,
            ));
        };
        let rule = match &served {
            Some(resource) => {
                self.prepared
                    .kinds
                    .rule(session, part, Some(resource))
                    .await?
            }
            None => Arc::new(Rule::new(Evaluator::default(), false)),
        };
        let secret = desired::secret_paths(&id, &known.secret);
        let record = self.inventory.edit(|contents| {
            let is_recorded = self.prepared.modes[index] == Mode::Run;
            let (slot, _) = is_recorded.then(|| {
                self.prepared
                    .intend(contents, (index, item), &id, &rule, &secret)
            })?;
            let record = contents.get(&slot).cloned();
            lock(&self.state).current.insert(slot);
            record
        });
        // A version that the graph's CRD is about to add is not served yet, though the object may exist in another.
        let target = match &served {
            Some(resource) => Some(resource.at(&id)),
            None if record.as_ref().is_some_and(|record| record.uid.is_some()) => {
                session.catalog.locate(&id).await?
            }
            None => None,
        };
        let found = match &target {
            Some(target) => self.snapshot.get(&session.api, target).await,
            None => Ok(None),
        };
        let (live, unreadable) = match found {
            Err(error) if error.kind() == ErrorKind::Forbidden => (None, Some(error)),
            found => (found?, None),
        };
        // Until an object is ready, its status may yet change.
        let as_it_is = |live: Value| Known {
            complete: self.prepared.is_read[index] && rule.evaluator.evaluate(&live).is_ready(),
            ..desired::as_known(&id, live, &secret)
        };

        let Some(record) = record.filter(|_| self.prepared.manages(index)) else {
            let absent = live
                .is_none()
                .then(|| "it does not exist, so an apply would wait for it".to_owned());
            let warning = unreadable.map(|error| error.to_string()).or(absent);
            if let Some(warning) = warning {
                self.warn(&Subject::object(&part.id, &id), warning);
            }
            return Ok((
                None,
                live.map_or(
                    Known {
                        secret: secret.clone(),
                        ..known
                    },
                    as_it_is,
                ),
            ));
        };
        let mut desired = self
            .prepared
            .desired(part, known, &id, served.as_deref())
            .await?;
        session
            .api
            .redactor
            .learn_at(&desired.object, &desired.secret);
        let mut change = Change::new(id.clone(), Action::Create);
        let is_dying = live.as_ref().is_some_and(is_terminating);
        let live = live.filter(|_| !is_dying);
        if live.is_none() && unreadable.is_none() && self.prepared.has_run(index, &record, &desired)
        {
            return Ok((Some(Change::new(id, Action::Unchanged)), Known::default()));
        }
        if let Some(live) = live.as_ref().filter(|_| part.update == Update::Never) {
            desired = desired.mark_only(live, &id, &session.owner)?;
        }
        desired.fill_unknown(live.as_ref().unwrap_or(&Value::Null));
        let case = |target| Case {
            index,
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
        if let Some(cause) = self.prepared.lacks_namespace(&id) {
            change.refuse(&Error::new(ErrorKind::Invalid, cause));
        }
        if is_dying {
            change.note =
                Some("it is being deleted, so an apply would wait and then create it".to_owned());
        }
        if unreadable.is_some() {
            change.action = if record.uid.is_some() {
                Action::Update
            } else {
                Action::Create
            };
            change.note = Some(
                "this identity may not read it, so it may be unchanged, or someone else's"
                    .to_owned(),
            );
        }
        let mut value = expected.unwrap_or(desired.object);
        value["metadata"]
            .as_object_mut()
            .map(|metadata| metadata.remove("resourceVersion"));
        let unknown = desired
            .unknown
            .into_iter()
            .map(|path| (path, String::new()))
            .collect();
        Ok((
            Some(change),
            Known {
                unknown,
                complete: false,
                ..desired::as_known(&id, value, &secret)
            },
        ))
    }

    fn crd_changes(&self, part: &Part) -> bool {
        let state = lock(&self.state);
        let mut changes = part
            .implied
            .iter()
            .filter_map(|index| state.changes.get(index))
            .flatten();
        changes.any(|change| change.object.is_crd() && change.action != Action::Unchanged)
    }
}
