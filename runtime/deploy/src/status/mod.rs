//! Reading deployed instances, from any process.

mod result;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use crdsmith_check::{Evaluator, State, Verdict};
use futures::FutureExt;
use futures::future::BoxFuture;
pub use result::{InstanceStatus, InstanceSummary, Member, MemberRole, ObjectStatus, Phase};
use serde_json::{Value, json};

use super::apply::waits_for_consumer;
use super::cluster::{Api, Snapshot, Target};
use super::inventory::{self, Head, Inventory, Record, Relation};
use super::session::Session;
use super::{ObjectId, desired, text};
use crate::blueprint::Known;
use crate::{Error, ErrorKind};

/// Singletons may use singletons, but inventories that were edited by hand could name each other.
const MAX_SINGLETON_DEPTH: usize = 16;

pub(super) async fn list(
    api: &Api,
    namespace: Option<&str>,
) -> Result<Vec<InstanceSummary>, Error> {
    let instance = |(name, config_map): (String, Value)| {
        let head = inventory::read_head(&config_map).unwrap_or_else(|_| Head::unreadable());
        InstanceSummary::new(&name, text(&config_map["metadata"]["namespace"]), head)
    };
    let mut instances: Vec<_> = inventory::heads(api, namespace)
        .await?
        .into_iter()
        .map(instance)
        .collect();
    instances
        .sort_by(|one, other| (&one.namespace, &one.name).cmp(&(&other.namespace, &other.name)));
    Ok(instances)
}

async fn load_existing(session: &Session) -> Result<Inventory, Error> {
    let inventory = Inventory::load(&session.api, &session.owner).await?;
    let missing = || {
        format!(
            "there is no instance {} in the namespace {}",
            session.owner.name, session.owner.namespace
        )
    };
    if inventory.existed {
        Ok(inventory)
    } else {
        Err(Error::new(ErrorKind::NotFound, missing()))
    }
}

pub(super) async fn members(session: &Session) -> Result<Vec<Member>, Error> {
    let member = |record: &Record| Member {
        object: record.object.clone(),
        node: record.node.clone(),
        role: match record.relation {
            Relation::Managed if record.stale => MemberRole::Retained,
            Relation::Managed => MemberRole::Managed,
            Relation::External => MemberRole::External,
            Relation::Singleton => MemberRole::Singleton,
        },
        needs: record.needs.clone(),
        scopes: record.scopes.iter().cloned().collect(),
        persistent: record.persistent,
    };
    Ok(load_existing(session)
        .await?
        .read(|contents| contents.records().into_iter().map(member).collect()))
}

pub(super) async fn status(session: &Session) -> Result<InstanceStatus, Error> {
    observe(session, &load_existing(session).await?, true, 0).await
}

/// A composition's status, for which only the objects that it names are read.
pub(super) async fn evaluate(
    session: &Session,
    inventory: &Inventory,
) -> Result<Option<Value>, Error> {
    Ok(observe(session, inventory, false, 0).await?.status)
}

/// Where each wanted record's object is; `None` for the others, and for a kind that the cluster no longer has.
pub(super) async fn locate_all(
    session: &Session,
    records: Vec<&Record>,
    is_wanted: fn(&Record) -> bool,
) -> Vec<Result<Option<Target>, Error>> {
    let (mut kinds, mut targets) = (HashMap::new(), Vec::new());
    for record in records {
        let (id, key) = (
            &record.object,
            (&record.object.api_version, &record.object.kind),
        );
        if is_wanted(record) && !kinds.contains_key(&key) {
            kinds.insert(key, session.catalog.locate(id).await);
        }
        let found = kinds
            .get(&key)
            .filter(|_| is_wanted(record))
            .cloned()
            .unwrap_or(Ok(None));
        targets.push(found.map(|sibling| sibling.map(|sibling| sibling.resource.at(id))));
    }
    targets
}

fn observe<'a>(
    session: &'a Session,
    inventory: &'a Inventory,
    judges_all: bool,
    depth: usize,
) -> BoxFuture<'a, Result<InstanceStatus, Error>> {
    async move {
        let head = inventory.read(|contents| contents.head.clone());
        let compiled = head
            .status
            .as_ref()
            .map(|status| status.compile())
            .transpose()?;
        let formulas = compiled.iter().flat_map(|(body, _)| body.programs());
        let read: BTreeSet<String> = formulas
            .flat_map(|program| program.variables())
            .map(str::to_owned)
            .collect();
        let is_wanted =
            |record: &&Record| !record.stale && (judges_all || read.contains(&record.node));
        let records: Vec<Record> = inventory.read(|all| {
            all.records()
                .into_iter()
                .filter(is_wanted)
                .cloned()
                .collect()
        });
        let targets = locate_all(session, records.iter().collect(), |it| {
            it.relation != Relation::Singleton
        })
        .await;
        let targets = targets.into_iter().collect::<Result<Vec<_>, _>>()?;
        let snapshot = Snapshot::read(
            &session.api,
            &session.owner.selector(),
            targets.iter().flatten().collect(),
        )
        .await;

        let (mut objects, mut rules) = (Vec::new(), HashMap::new());
        let mut nodes: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for (record, target) in records.iter().zip(targets) {
            let (verdict, known) = match target {
                _ if record.relation == Relation::Singleton => {
                    singleton(session, &record.object, depth).await?
                }
                Some(target) => {
                    judge(
                        session,
                        record,
                        snapshot.take(&session.api, &target).await?,
                        &mut rules,
                    )
                    .await?
                }
                None => judge(session, record, None, &mut rules).await?,
            };
            objects.push(ObjectStatus {
                object: record.object.clone(),
                verdict,
            });
            if read.contains(&record.node) {
                nodes
                    .entry(&record.node)
                    .or_default()
                    .push((record.item, known));
            }
        }
        // Only now are all the secrets known that a message could quote.
        objects
            .iter_mut()
            .for_each(|it| it.verdict = session.api.redactor.clean_verdict(it.verdict.clone()));
        let status = compiled.map(|(body, mut values)| {
            values.0.extend(
                nodes
                    .into_iter()
                    .filter_map(|(node, objects)| Some((node.to_owned(), variable(objects)?))),
            );
            body.render_status(&values, &mut |error| {
                session.reporter.warn(
                    &session.reporter.instance(),
                    session.api.redactor.clean(&error.to_string()),
                );
            })
        });
        Ok(InstanceStatus {
            instance: InstanceSummary::new(&session.owner.name, &session.owner.namespace, head),
            objects,
            status,
        })
    }
    .boxed()
}

/// A node as expressions read it, unless one of its objects is missing.
fn variable(objects: Vec<(Option<usize>, Option<Known>)>) -> Option<Known> {
    let is_loop = objects.iter().any(|(item, _)| item.is_some());
    let mut objects: Vec<Known> = objects
        .into_iter()
        .map(|(_, known)| known)
        .collect::<Option<_>>()?;
    if is_loop {
        Some(Known::list(&objects))
    } else {
        objects.pop()
    }
}

pub(super) fn finished_verdict() -> Verdict {
    Verdict::new(
        State::Ready,
        "Complete",
        "it has gone, and need not run again",
    )
}

async fn judge(
    session: &Session,
    record: &Record,
    live: Option<Value>,
    rules: &mut HashMap<Arc<str>, Arc<Evaluator>>,
) -> Result<(Verdict, Option<Known>), Error> {
    let (owner, recorded_uid) = (&session.owner, record.uid.as_deref());
    let live = match live {
        None if record.finished => return Ok((finished_verdict(), None)),
        None if recorded_uid.is_some() => {
            return Ok((
                Verdict::new(State::Failed, "NotFound", "it has been deleted"),
                None,
            ));
        }
        None => {
            return Ok((
                Verdict::new(State::Progressing, "NotFound", "it does not exist yet"),
                None,
            ));
        }
        Some(live) if record.is_managed() && !owner.recognises(&live, recorded_uid) => {
            return Ok((
                Verdict::new(State::Failed, "NotOurs", owner.refusal(&live, recorded_uid)),
                None,
            ));
        }
        Some(live) => live,
    };
    let evaluator = match rules.get(&record.rule) {
        Some(evaluator) => evaluator.clone(),
        None => {
            let unreadable =
                |error: serde_json::Error| Error::new(ErrorKind::Inventory, error.to_string());
            let evaluator = serde_json::from_str(&record.rule)
                .map_err(|error| unreadable(error).about(&record.object))?;
            rules
                .entry(record.rule.clone())
                .or_insert(Arc::new(evaluator))
                .clone()
        }
    };
    let unbound = if record.object.is_claim() {
        waits_for_consumer(&session.api, &evaluator, &live).await
    } else {
        None
    };
    let verdict = unbound.unwrap_or_else(|| evaluator.evaluate(&live));
    let known = desired::as_known(&record.object, live, &record.secret_paths());
    session.api.redactor.learn_at(&known.value, &known.secret);
    Ok((verdict, Some(known)))
}

async fn singleton(
    consumer: &Session,
    id: &ObjectId,
    depth: usize,
) -> Result<(Verdict, Option<Known>), Error> {
    if depth == MAX_SINGLETON_DEPTH {
        return Err(Error::new(
            ErrorKind::Inventory,
            format!("{id}: singletons are nested more than {depth} deep"),
        ));
    }
    let session = consumer.for_singleton(&id.name, id.namespace_or_empty())?;
    let inventory = Inventory::load(&session.api, &session.owner).await?;
    if !inventory.existed {
        return Ok((
            Verdict::new(
                State::Failed,
                "NotFound",
                "the shared instance does not exist",
            ),
            None,
        ));
    }
    let found = observe(&session, &inventory, true, depth + 1).await?;
    let verdict = found.verdict();
    Ok((verdict, Some(singleton_as_known(id, found.status))))
}

/// A shared instance as its consumers' expressions read it.
pub(super) fn singleton_as_known(id: &ObjectId, status: Option<Value>) -> Known {
    Known::complete(
        json!({"metadata": {"name": id.name}, "status": status.unwrap_or_else(|| json!({}))}),
    )
}
