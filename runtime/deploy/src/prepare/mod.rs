//! All that can be settled before the first write, for a plan and an apply alike.

mod hooks;
mod intent;
mod namespaces;
mod ordering;
mod outside;
mod validate;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use crdsmith_check::Validator;
use crdsmith_schema::{FieldPath, Kind};
use futures::FutureExt;
use futures::future::{BoxFuture, try_join_all};

use self::outside::Outside;
use super::cluster::{Resource, Target};
use super::desired::Desired;
use super::inventory::{Inventory, StoredStatus};
use super::kinds::{Kinds, Rule};
use super::marks::{self, Marks};
use super::order::Order;
use super::session::Session;
use super::sharing::Autoscalers;
use super::{ObjectId, desired, digest, nulls, secrets};
use crate::blueprint::{Blueprint, Expansion, Known, Part, Values};
use crate::graph::Role;
use crate::{Error, ErrorKind, Graph};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Plan,
    Apply,
}

/// What a run does with a part, given the scopes that it is limited to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Run,
    /// Awaited and read like an external object.
    Observe,
    Skip,
}

pub(super) struct Prepared {
    pub(super) session: Session,
    pub(super) purpose: Purpose,
    pub(super) blueprint: Blueprint,
    /// The instance and the secrets.
    pub(super) values: Values,
    pub(super) kinds: Kinds,
    pub(super) modes: Vec<Mode>,
    /// By part.
    pub(super) marks: Vec<Marks>,
    pub(super) order: Order,
    /// For each task, whether it waits for something that runs code, which may install or upgrade a CRD.
    pub(super) follows_installer: Vec<bool>,
    pub(super) autoscalers: Autoscalers,
    /// Whether Helm would call this run an upgrade. It is settled only if the graph has a hook of Helm's.
    is_upgrade: bool,
    /// For each part, whether another part or the status may read it.
    pub(super) is_read: Vec<bool>,
    /// The managed objects whose names are known already.
    pub(super) expected: Vec<Expected>,
    pub(super) outside: Outside,
    /// The namespaces that objects name, and that neither exist nor are made by this run.
    missing_namespaces: BTreeSet<String>,
    /// By part.
    pub(super) singletons: HashMap<usize, Prepared>,
    pub(super) fingerprint: Option<String>,
    /// For each part, the ids of the nodes that the inventory lists as its dependencies.
    needs: Vec<Vec<String>>,
}

pub(super) struct Expected {
    pub(super) part: usize,
    pub(super) item: usize,
    pub(super) id: ObjectId,
    /// `None` until the graph's CRD is applied.
    pub(super) target: Option<Target>,
    secret: Vec<FieldPath>,
    rule: Arc<Rule>,
    /// For a hook that runs, the digest of what it asks for.
    hook_digest: Option<String>,
}

/// Each part's kind; `None` where the cluster does not serve it, or the part is left out.
type Served = Vec<Option<Arc<Resource>>>;

impl Prepared {
    pub(super) fn new(
        session: Session,
        graph: &Graph,
        fingerprint: Option<String>,
        purpose: Purpose,
    ) -> BoxFuture<'_, Result<Self, Error>> {
        async move {
            if !session.settings.allows_empty {
                graph.check_inputs()?;
            }
            let mut blueprint = Blueprint::new(graph, Some(&session.owner.namespace))?;
            let marks = hooks::heed_marks(&mut blueprint, &session)?;
            let modes = modes(&session, &blueprint);
            let mut values = blueprint.initial_values();
            let is_wanted = |index: usize| modes[index] != Mode::Skip;
            session
                .within_limits(secrets::bind(
                    &session,
                    &blueprint,
                    is_wanted,
                    purpose,
                    &mut values,
                ))
                .await?;
            let preview = blueprint.preview(values.clone())?;
            let mut prepared = Self {
                kinds: Kinds::new(own_kinds(&blueprint, &preview)),
                is_read: read_parts(&blueprint),
                outside: Outside::new(&blueprint, &preview, &modes, &session.owner),
                needs: Vec::new(),
                order: Order::default(),
                follows_installer: Vec::new(),
                autoscalers: Autoscalers::default(),
                is_upgrade: false,
                expected: Vec::new(),
                missing_namespaces: BTreeSet::new(),
                singletons: HashMap::new(),
                session,
                purpose,
                blueprint,
                marks,
                values,
                modes,
                fingerprint,
            };
            prepared.consult_cluster(preview).await?;
            Ok(prepared)
        }
        .boxed()
    }

    async fn consult_cluster(&mut self, preview: Vec<Expansion>) -> Result<(), Error> {
        StoredStatus::check(&self.blueprint)?;
        let is_included = |index: usize| {
            self.modes[index] != Mode::Skip && !matches!(preview[index], Expansion::Excluded)
        };
        let included: Vec<usize> = (0..preview.len())
            .filter(|&index| is_included(index))
            .collect();
        let served = match self.session.within_limits(self.discover(&included)).await {
            Ok(served) => served,
            Err(error) => {
                // What is wrong with the graph is worth hearing even with no cluster.
                self.blueprint
                    .validate(self.values.clone(), &self.session.settings.validator)?;
                return Err(error);
            }
        };
        (self.expected, self.singletons) = self
            .session
            .within_limits(self.expect_all(&preview, &served))
            .await?;
        self.is_upgrade = self
            .session
            .within_limits(self.find_earlier_install())
            .await?;
        self.settle_order(preview, &served);
        self.session
            .within_limits(validate::validate(self, &included, &served))
            .await?;
        self.missing_namespaces = self
            .session
            .within_limits(self.find_missing_namespaces())
            .await?;
        Ok(())
    }

    async fn expect_all(
        &self,
        preview: &[Expansion],
        served: &Served,
    ) -> Result<(Vec<Expected>, HashMap<usize, Self>), Error> {
        let (mut expected, mut singletons) = (Vec::new(), HashMap::new());
        let mut seen = HashSet::new();
        for (index, expansion) in preview
            .iter()
            .enumerate()
            .filter(|(index, _)| self.modes[*index] == Mode::Run)
        {
            let part = &self.blueprint.parts[index];
            match (&part.role, expansion) {
                (Role::Managed, Expansion::Objects(objects)) => {
                    for object in self.expect(index, served[index].as_ref(), objects).await? {
                        if !seen.insert(object.id.identity()) {
                            return Err(Error::definition(format!(
                                "{} is in the graph twice",
                                object.id
                            )));
                        }
                        expected.push(object);
                    }
                }
                (Role::Singleton(singleton), Expansion::Objects(_) | Expansion::Undecided(_)) => {
                    let session = self
                        .session
                        .for_singleton(singleton.graph.name(), &singleton.namespace)?;
                    let fingerprint = Some(singleton.fingerprint.clone());
                    let prepared = Self::new(session, &singleton.graph, fingerprint, self.purpose);
                    let prepared = prepared.await.map_err(|error| error.about(&part.label))?;
                    // It is checked again under its lock, but by then the consumer has begun to write.
                    prepared.admit(
                        &Inventory::load(&prepared.session.api, &prepared.session.owner).await?,
                    )?;
                    singletons.insert(index, prepared);
                }
                _ => {}
            }
        }
        Ok((expected, singletons))
    }

    async fn discover(&self, included: &[usize]) -> Result<Served, Error> {
        let parts = included.iter().map(|&index| &self.blueprint.parts[index]);
        let kinds: BTreeSet<_> = parts.filter(|part| is_object(part)).map(kind_of).collect();
        let lookups: Vec<_> = kinds
            .iter()
            .map(|(version, kind)| self.session.catalog.find(version, kind))
            .collect();
        let found = try_join_all(lookups).await?;
        let found: HashMap<_, _> = kinds.into_iter().zip(found).collect();
        Ok(self
            .blueprint
            .parts
            .iter()
            .map(|part| found.get(&kind_of(part)).cloned().flatten())
            .collect())
    }

    async fn expect(
        &self,
        index: usize,
        served: Option<&Arc<Resource>>,
        objects: &[Known],
    ) -> Result<Vec<Expected>, Error> {
        let (session, part) = (&self.session, &self.blueprint.parts[index]);
        if served.is_none() && !self.kinds.is_own(part) {
            return Ok(Vec::new());
        }
        let namespaced = self
            .kinds
            .is_namespaced(session, part, served.map(Arc::as_ref));
        let rule = self
            .kinds
            .rule(session, part, served.map(Arc::as_ref))
            .await?;
        let mut expected = Vec::new();
        for (item, object) in objects.iter().enumerate() {
            let Some(id) = desired::identify(part, object, namespaced, &session.owner)? else {
                continue;
            };
            let target = served.map(|resource| resource.at(&id));
            let secret = desired::secret_paths(&id, &object.secret);
            let desired = self
                .desired(part, object.clone(), &id, served.map(Arc::as_ref))
                .await?;
            let hook_digest = self
                .is_running_hook(index)
                .then(|| digest::of_desired(&desired));
            expected.push(Expected {
                part: index,
                item,
                id,
                target,
                secret,
                rule: rule.clone(),
                hook_digest,
            });
        }
        Ok(expected)
    }

    /// One object of a part, as it is sent.
    pub(super) async fn desired(
        &self,
        part: &Part,
        object: Known,
        id: &ObjectId,
        served: Option<&Resource>,
    ) -> Result<Desired, Error> {
        let mut desired = Desired::new(object, id, &self.session.owner)?;
        // The inventory only records that an object is persistent. That it is not, although it holds claims, is said here.
        if part.persistent == Some(false) && !part.holds_data() {
            desired.annotate(marks::PERSISTENT, "false");
        }
        if id.is_custom()
            && let Some(resource) = served
        {
            let drop_nulls = |version: &crdsmith_schema::Version| {
                nulls::drop_by_schema(&mut desired.object, &version.schema)
            };
            Box::pin(
                self.kinds
                    .with_crd(&self.session, part, resource, drop_nulls),
            )
            .await?;
        }
        Ok(desired)
    }

    /// Whether this run writes a part's objects.
    pub(super) fn manages(&self, index: usize) -> bool {
        matches!(self.blueprint.parts[index].role, Role::Managed) && self.modes[index] == Mode::Run
    }
}

fn kind_of(part: &Part) -> (&str, &str) {
    (&part.api_version, &part.kind)
}

fn is_object(part: &Part) -> bool {
    matches!(part.role, Role::Managed | Role::External)
}

pub(super) fn not_served(part: &Part) -> String {
    format!(
        "the cluster does not serve {} in {}",
        part.kind, part.api_version
    )
}

fn unknown_kind(part: &Part) -> Error {
    let help = "check the spelling, add its CRD to the graph, or put the object after whatever installs the CRD";
    Error::new(
        ErrorKind::Invalid,
        format!(
            "{}: {}\n  help: {help}",
            part.placed_label(),
            not_served(part)
        ),
    )
}

fn own_kinds(blueprint: &Blueprint, preview: &[Expansion]) -> Validator {
    let crds =
        blueprint
            .parts
            .iter()
            .zip(preview)
            .filter_map(|(part, expansion)| match expansion {
                Expansion::Objects(objects) if part.kind == "CustomResourceDefinition" => {
                    Some(objects)
                }
                _ => None,
            });
    crds.flatten()
        .filter_map(|crd| Kind::from_crd(&crd.value).ok())
        .collect()
}

fn modes(session: &Session, blueprint: &Blueprint) -> Vec<Mode> {
    let selected = |part: &Part| {
        if session.settings.selects(&part.scopes) {
            Mode::Run
        } else {
            Mode::Skip
        }
    };
    let mut modes: Vec<Mode> = blueprint.parts.iter().map(selected).collect();
    for (index, part) in blueprint.parts.iter().enumerate().rev() {
        for &need in &part.needs {
            if modes[index] != Mode::Skip && modes[need] == Mode::Skip {
                modes[need] = if matches!(blueprint.parts[need].role, Role::Managed) {
                    Mode::Observe
                } else {
                    Mode::Run
                };
            }
        }
    }
    modes
}

fn read_parts(blueprint: &Blueprint) -> Vec<bool> {
    let formulas = blueprint.status.iter().flat_map(|status| status.programs());
    let by_status: BTreeSet<&str> = formulas.flat_map(|program| program.variables()).collect();
    let mut is_read: Vec<bool> = blueprint
        .parts
        .iter()
        .map(|part| by_status.contains(&*part.id))
        .collect();
    blueprint
        .parts
        .iter()
        .flat_map(|part| &part.needs)
        .for_each(|&need| is_read[need] = true);
    is_read
}
