//! A graph's objects as records of the inventory.

use std::collections::{HashMap, HashSet};

use crdsmith_schema::FieldPath;

use super::Prepared;
use crate::blueprint::Values;
use crate::cluster::Snapshot;
use crate::desired::Desired;
use crate::graph::{Role, Update};
use crate::inventory::{Contents, Inventory, Position, Record, Relation, Slot, StoredStatus};
use crate::kinds::Rule;
use crate::object::RESTORED;
use crate::remove::{check_settings, recover_lost_records};
use crate::session::Session;
use crate::{Error, ErrorKind};
use crate::{Identity, ObjectId, Phase, digest};

/// Ends the digest of a hook that an install has passed over, and that has never run.
const AWAITS_UPGRADE: &str = "-upgrade";

impl Prepared {
    /// Whether it is a hook for upgrades that is due as soon as an apply changes anything.
    pub(crate) fn awaits_upgrade(&self, record: &Record) -> bool {
        self.is_upgrade
            && record.finished
            && record
                .digest
                .as_ref()
                .is_some_and(|it| it.ends_with(AWAITS_UPGRADE))
    }

    /// Refuses an instance that this graph must not change.
    pub(crate) fn admit(&self, inventory: &Inventory) -> Result<(), Error> {
        check_settings(
            &self.session,
            inventory,
            self.blueprint.parts.iter().flat_map(|part| &part.scopes),
        )?;
        let name = format!(
            "the instance {}/{}",
            self.session.owner.namespace, self.session.owner.name
        );
        let (head, manages_anything) =
            inventory.read(|contents| (contents.head.clone(), contents.manages_anything()));
        let conflict = |cause: String, help| {
            Err(Error::new(
                ErrorKind::Conflict,
                format!("{name} {cause}\n  help: {help}"),
            ))
        };
        let mut parts = self.blueprint.parts.iter().zip(&self.marks);
        let is_empty = !parts
            .any(|(part, marks)| matches!(part.role, Role::Managed) && !marks.is_never_applied());
        if !inventory.existed || head.phase == Phase::Retained {
            Ok(())
        } else if head.composition != self.blueprint.kind {
            let what = head
                .composition
                .map_or("is a plain graph".to_owned(), |kind| format!("is a {kind}"));
            conflict(
                format!("exists, and {what}"),
                "choose another name, or delete that instance first",
            )
        } else if head.fingerprint != self.fingerprint {
            let cause = match (&head.fingerprint, &self.fingerprint) {
                (Some(theirs), Some(ours)) => {
                    format!("is a singleton with another spec (fingerprint {theirs}, not {ours})")
                }
                (Some(_), None) => "is a singleton, which others may depend on".to_owned(),
                (None, _) => "exists, and is not a singleton".to_owned(),
            };
            conflict(
                cause,
                "give every consumer the same spec; to change it, delete the instance first",
            )
        } else if is_empty && manages_anything && !self.session.settings.allows_empty {
            let help = "delete the instance, or allow an empty graph (--allow-empty)";
            Err(Error::definition(format!(
                "there is no object to apply, so all of {name} would be pruned\n  help: {help}"
            )))
        } else {
            Ok(())
        }
    }

    async fn snapshot(&self) -> Snapshot {
        let targets = self
            .expected
            .iter()
            .filter_map(|it| it.target.as_ref())
            .collect();
        Snapshot::read(&self.session.api, &self.session.owner.selector(), targets).await
    }

    /// The inventory, and the live objects that the graph names.
    pub(crate) async fn read_state(&self) -> Result<(Inventory, Snapshot), Error> {
        let Session { api, owner, .. } = &self.session;
        let (inventory, snapshot) = futures::join!(Inventory::load(api, owner), self.snapshot());
        let inventory = inventory?;
        self.admit(&inventory)?;
        inventory.read(|contents| self.autoscalers.note_kept(contents));
        let is_ours = |target| {
            snapshot.peek(
                target,
                |found| matches!(found, Ok(Some(live)) if owner.has_written(live)),
            )
        };
        // The home namespace is made before the inventory, and outlives it.
        let others = self
            .expected
            .iter()
            .filter(|it| it.id != self.session.home().id);
        if !inventory.existed
            && others
                .filter_map(|it| it.target.as_ref())
                .any(|it| is_ours(it) == Some(true))
        {
            Box::pin(recover_lost_records(&self.session, &inventory)).await;
        }
        Ok((inventory, snapshot))
    }

    /// Records the expected objects, and the graph's composition and status.
    pub(crate) fn intend_all(&self, contents: &mut Contents, snapshot: &Snapshot) {
        let parts: HashMap<&str, usize> = self
            .blueprint
            .parts
            .iter()
            .map(|part| &*part.id)
            .zip(0..)
            .collect();
        contents.reorder(|record| {
            let rank = self.order.ranks[*parts.get(&*record.node)?];
            Some(Position::Graph(rank, record.item.unwrap_or(0)))
        });
        for expected in &self.expected {
            let was_recorded = contents.get(&Slot::managed(&expected.id)).is_some();
            let (slot, mut is_new) = self.intend(
                contents,
                (expected.part, expected.item),
                &expected.id,
                &expected.rule,
                &expected.secret,
            );
            let is_absent =
                |target| snapshot.peek(target, |found| matches!(found, Ok(None))) == Some(true);
            if let Some(record) = contents.get_mut(&slot).filter(|record| !record.finished)
                && expected.target.as_ref().is_some_and(is_absent)
            {
                is_new |= record.uid.take().is_some();
                // It counts as done, so that the very next apply changes nothing.
                if !was_recorded
                    && expected.hook_digest.is_some()
                    && self.is_for_other_occasion(expected.part)
                {
                    (record.finished, record.digest) = (true, expected.hook_digest.clone());
                    if !self.is_upgrade
                        && let Some(digest) = &mut record.digest
                    {
                        digest.push_str(AWAITS_UPGRADE);
                    }
                }
            }
            if is_new {
                contents.head.phase = Phase::Partial;
            }
        }
        contents.head.composition.clone_from(&self.blueprint.kind);
        contents.head.fingerprint.clone_from(&self.fingerprint);
        if contents.head.phase != Phase::Applied {
            contents.head.phase = Phase::Partial;
        }
    }

    /// Records one object of a part. Returns its slot, and whether it must be durable before the object is written.
    pub(crate) fn intend(
        &self,
        contents: &mut Contents,
        (index, item): (usize, usize),
        id: &ObjectId,
        rule: &Rule,
        secret: &[FieldPath],
    ) -> (Slot, bool) {
        let part = &self.blueprint.parts[index];
        let mut record = Record {
            object: id.clone(),
            node: part.id.clone(),
            item: (!part.loops.is_empty()).then_some(item),
            relation: match part.role {
                Role::Managed => Relation::Managed,
                Role::Singleton(_) => Relation::Singleton,
                _ => Relation::External,
            },
            needs: self.needs[index].clone(),
            scopes: part.scopes.clone(),
            persistent: part.is_persistent(),
            stale: false,
            finished: false,
            secret: secret.iter().map(ToString::to_string).collect(),
            rule: rule.json.clone(),
            uid: None,
            digest: None,
        };
        let slot = Slot::of(&record);
        let old = contents.get(&slot);
        let is_new = old.is_none_or(|old| !record.secret.is_subset(&old.secret));
        if let Some(old) = old {
            (record.uid, record.digest, record.finished) =
                (old.uid.clone(), old.digest.clone(), old.finished);
            // Until the object is written, the old values are still in it.
            record.secret.extend(old.secret.iter().cloned());
        }
        contents.put(Position::Graph(self.order.ranks[index], item), record);
        (slot, is_new)
    }

    /// Whether a Job that is absent has done what is `desired`. One whose fields are read has to exist, so it runs again.
    pub(crate) fn has_run(&self, index: usize, record: &Record, desired: &Desired) -> bool {
        let (parts, job) = (&self.blueprint.parts, &self.blueprint.parts[index]);
        let of_status = self
            .blueprint
            .status
            .iter()
            .flat_map(|body| body.programs());
        let mut programs = parts
            .iter()
            .flat_map(|part| part.programs())
            .chain(of_status);
        record.finished
            && (job.update == Update::Never
                || digest::is_same_request(record.digest.as_deref(), desired))
            && !programs.any(|program| program.uses(&job.id))
    }

    pub(crate) fn stored_status(&self, values: &Values) -> Option<StoredStatus> {
        let parts: HashMap<&str, &Role> = self
            .blueprint
            .parts
            .iter()
            .map(|part| (&*part.id, &part.role))
            .collect();
        let constant = |name: &str| {
            let is_live = parts
                .get(name)
                .is_some_and(|role| !matches!(role, Role::Step(_)));
            values
                .0
                .get(name)
                .filter(|known| !is_live || known.value.as_array().is_some_and(Vec::is_empty))
        };
        Some(StoredStatus::new(self.blueprint.status.as_ref()?, constant))
    }

    /// The records of what has left the graph, given the `current` ones. Those that name no object to remove are dropped.
    pub(crate) fn leftovers(
        &self,
        contents: &mut Contents,
        current: &HashSet<Slot>,
    ) -> Vec<Record> {
        let records = || current.iter().filter_map(|slot| contents.get(slot));
        // One object may be served by two groups, and an external object is never changed.
        let uids: HashSet<String> = records()
            .filter_map(|record| record.uid.clone())
            .filter(|uid| uid != RESTORED)
            .collect();
        let external: HashSet<Identity> = records()
            .filter(|record| !record.is_managed())
            .map(|record| record.object.identity())
            .collect();
        let has_left = |slot: &Slot, record: &Record| {
            !current.contains(slot)
                && self.session.settings.selects(&record.scopes)
                && !self.outside.may_have(&record.object)
        };
        contents.retain(|slot, record| {
            let is_still_used = record.uid.as_ref().is_some_and(|uid| uids.contains(uid))
                || external.contains(&record.object.identity());
            !has_left(slot, record) || (record.is_managed() && !is_still_used)
        });
        contents
            .records()
            .into_iter()
            .filter(|record| has_left(&Slot::of(record), record))
            .cloned()
            .collect()
    }
}
