//! All that can be settled before the first write, for a plan and an apply alike.

mod intent;
mod namespaces;
mod outside;
mod validate;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use crdsmith_check::Validator;
use crdsmith_schema::{FieldPath, Kind};
use futures::FutureExt;
use futures::future::{BoxFuture, try_join_all};

use self::outside::Outside;
use super::cluster::{Resource, Target};
use super::inventory::{Inventory, StoredStatus};
use super::kinds::{Kinds, Rule};
use super::session::Session;
use super::{ObjectId, desired, group_of, secrets};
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
    pub(super) blueprint: Blueprint,
    /// The instance and the secrets.
    pub(super) values: Values,
    pub(super) kinds: Kinds,
    pub(super) modes: Vec<Mode>,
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
}

/// The kinds that the graph uses, by `apiVersion` and kind; `None` where the cluster does not serve one.
type Served<'a> = HashMap<(&'a str, &'a str), Option<Arc<Resource>>>;

impl Prepared {
    pub(super) fn new(
        session: Session,
        graph: &Graph,
        fingerprint: Option<String>,
        purpose: Purpose,
    ) -> BoxFuture<'_, Result<Self, Error>> {
        async move {
            let blueprint = Blueprint::new(graph, Some(&session.owner.namespace))?;
            let modes = modes(&session, &blueprint);
            let mut values = blueprint.initial_values();
            let is_wanted = |index: usize| modes[index] != Mode::Skip;
            session.within_limits(secrets::bind(&session, &blueprint, is_wanted, purpose, &mut values)).await?;
            let preview = blueprint.preview(values.clone())?;
            let mut prepared = Self {
                kinds: Kinds::new(own_kinds(&blueprint, &preview)),
                is_read: read_parts(&blueprint),
                needs: recorded_needs(&blueprint),
                expected: Vec::new(),
                outside: Outside::new(&blueprint, &preview, &modes, &session.owner),
                missing_namespaces: BTreeSet::new(),
                singletons: HashMap::new(),
                session,
                blueprint,
                values,
                modes,
                fingerprint,
            };
            let found = prepared.session.within_limits(prepared.consult_cluster(preview, purpose)).await?;
            (prepared.expected, prepared.singletons) = found;
            prepared.missing_namespaces = prepared.session.within_limits(prepared.find_missing_namespaces()).await?;
            Ok(prepared)
        }
        .boxed()
    }

    async fn consult_cluster(
        &self,
        preview: Vec<Expansion>,
        purpose: Purpose,
    ) -> Result<(Vec<Expected>, HashMap<usize, Self>), Error> {
        StoredStatus::check(&self.blueprint)?;
        let is_included =
            |index: usize| self.modes[index] != Mode::Skip && !matches!(preview[index], Expansion::Excluded);
        let included: Vec<usize> = (0..preview.len()).filter(|&index| is_included(index)).collect();
        let served = match self.discover(&included).await {
            Ok(served) => served,
            Err(error) => {
                // What is wrong with the graph is worth hearing even with no cluster.
                self.blueprint.validate(self.values.clone(), &self.session.settings.validator)?;
                return Err(error);
            }
        };
        let (mut expected, mut singletons) = (Vec::new(), HashMap::new());
        let mut seen = std::collections::HashSet::new();
        for (index, expansion) in preview.into_iter().enumerate().filter(|(index, _)| self.modes[*index] == Mode::Run) {
            let part = &self.blueprint.parts[index];
            match (&part.role, expansion) {
                (Role::Managed, Expansion::Objects(objects)) => {
                    let resource = served.get(&kind_of(part)).and_then(Option::as_ref);
                    for object in self.expect(index, resource, &objects).await? {
                        if !seen.insert(object.id.identity()) {
                            return Err(Error::definition(format!("{} is in the graph twice", object.id)));
                        }
                        expected.push(object);
                    }
                }
                (Role::Singleton(singleton), Expansion::Objects(_) | Expansion::Undecided(_)) => {
                    let session = self.session.for_singleton(singleton.graph.name(), &singleton.namespace)?;
                    let prepared = Self::new(session, &singleton.graph, Some(singleton.fingerprint.clone()), purpose);
                    let prepared = prepared.await.map_err(|error| error.about(&part.label))?;
                    // It is checked again under its lock, but by then the consumer has begun to write.
                    prepared.admit(&Inventory::load(&prepared.session.api, &prepared.session.owner).await?)?;
                    singletons.insert(index, prepared);
                }
                _ => {}
            }
        }
        validate::validate(self, &included, &served).await?;
        Ok((expected, singletons))
    }

    async fn discover(&self, included: &[usize]) -> Result<Served<'_>, Error> {
        let parts = included.iter().map(|&index| &self.blueprint.parts[index]);
        let kinds: BTreeSet<_> = parts.filter(|part| is_object(part)).map(kind_of).collect();
        let lookups: Vec<_> = kinds.iter().map(|(version, kind)| self.session.catalog.find(version, kind)).collect();
        let found = try_join_all(lookups).await?;
        Ok(kinds.into_iter().zip(found).collect())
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
        let namespaced = self.kinds.is_namespaced(session, part, served.map(Arc::as_ref));
        let rule = self.kinds.rule(session, part, served.map(Arc::as_ref)).await?;
        let mut expected = Vec::new();
        for (item, object) in objects.iter().enumerate() {
            if let Some(id) = desired::identify(part, object, namespaced, &session.owner)? {
                let (target, secret) =
                    (served.map(|resource| resource.at(&id)), desired::secret_paths(&id, &object.secret));
                desired::Desired::new(object.clone(), &id, &session.owner)?;
                expected.push(Expected { part: index, item, id, target, secret, rule: rule.clone() });
            }
        }
        Ok(expected)
    }

    /// Whether this run writes a part's objects.
    pub(super) fn manages(&self, index: usize) -> bool {
        matches!(self.blueprint.parts[index].role, Role::Managed) && self.modes[index] == Mode::Run
    }

    pub(super) fn dependencies(&self) -> Vec<Vec<usize>> {
        self.blueprint.parts.iter().map(|part| part.dependencies().collect()).collect()
    }
}

fn kind_of(part: &Part) -> (&str, &str) {
    (&part.api_version, &part.kind)
}

fn is_object(part: &Part) -> bool {
    matches!(part.role, Role::Managed | Role::External)
}

pub(super) fn not_served(part: &Part) -> String {
    format!("the cluster does not serve {} in {}", part.kind, part.api_version)
}

fn unknown_kind(part: &Part) -> Error {
    let help = "check the spelling, add its CRD to the graph, or put the object after whatever installs the CRD";
    Error::new(ErrorKind::Invalid, format!("{}: {}\n  help: {help}", part.placed_label(), not_served(part)))
}

fn own_kinds(blueprint: &Blueprint, preview: &[Expansion]) -> Validator {
    let crds = blueprint.parts.iter().zip(preview).filter_map(|(part, expansion)| match expansion {
        Expansion::Objects(objects) if part.kind == "CustomResourceDefinition" => Some(objects),
        _ => None,
    });
    crds.flatten().filter_map(|crd| Kind::from_crd(&crd.value).ok()).collect()
}

fn modes(session: &Session, blueprint: &Blueprint) -> Vec<Mode> {
    let selected = |part: &Part| if session.settings.selects(&part.scopes) { Mode::Run } else { Mode::Skip };
    let mut modes: Vec<Mode> = blueprint.parts.iter().map(selected).collect();
    for (index, part) in blueprint.parts.iter().enumerate().rev() {
        for &need in &part.needs {
            if modes[index] != Mode::Skip && modes[need] == Mode::Skip {
                modes[need] =
                    if matches!(blueprint.parts[need].role, Role::Managed) { Mode::Observe } else { Mode::Run };
            }
        }
    }
    modes
}

fn read_parts(blueprint: &Blueprint) -> Vec<bool> {
    let formulas = blueprint.status.iter().flat_map(|status| status.programs());
    let by_status: BTreeSet<&str> = formulas.flat_map(|program| program.variables()).collect();
    let mut is_read: Vec<bool> = blueprint.parts.iter().map(|part| by_status.contains(&*part.id)).collect();
    blueprint.parts.iter().flat_map(|part| &part.needs).for_each(|&need| is_read[need] = true);
    is_read
}

/// A step has no record, so its own dependencies stand in for it.
fn recorded_needs(blueprint: &Blueprint) -> Vec<Vec<String>> {
    let mut all: Vec<Vec<String>> = Vec::new();
    for part in &blueprint.parts {
        let ids = part.dependencies().flat_map(|index| match &blueprint.parts[index] {
            Part { role: Role::Step(_), .. } => all[index].clone(),
            other => vec![other.id.clone()],
        });
        all.push(ids.collect::<BTreeSet<_>>().into_iter().collect());
    }
    all
}

/// For each part, whether it waits for something that runs code, which may install or upgrade a CRD.
fn follows_installer(blueprint: &Blueprint) -> Vec<bool> {
    let is_passive = |part: &Part| {
        let group = group_of(&part.api_version);
        matches!(part.role, Role::Managed) && part.kind != "Pod" && (group.is_empty() || group.ends_with(".k8s.io"))
    };
    let mut follows: Vec<bool> = Vec::new();
    for part in &blueprint.parts {
        follows.push(part.needs.iter().any(|&need| follows[need] || !is_passive(&blueprint.parts[need])));
    }
    follows
}
