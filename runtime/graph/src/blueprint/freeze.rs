//! From a graph that is still being put together to a blueprint.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use crdsmith_check::Evaluator;
use serde_json::Value;

use super::ids::Ids;
use super::print::{Names, print};
use super::{Blueprint, CompiledNode, CompiledTemplate, INSTANCE, ReadinessChecks, order};
use crate::graph::{Check, Entry, Role, UpdatePolicy, lock};
use crate::secret;
use crate::tree::Key;
use crate::tree::SecretSource;
use crate::tree::Tree;
use crate::{Error, Graph};

impl Blueprint {
    /// Checks a graph's structure. `namespace` is where objects go that name none, if that is known.
    pub fn new(graph: &Graph, namespace: Option<&str>) -> Result<Self, Error> {
        let entries: Vec<Entry> = graph
            .entries
            .iter()
            .map(|entry| lock(entry).clone())
            .collect();
        #[cfg(feature = "compose")]
        let (entries, aliases) = crate::compose::share_singletons(entries)?;
        let mut fresh = Ids::default();
        let ids = fresh.assign(&entries)?;
        let nodes = entries
            .iter()
            .enumerate()
            .map(|(index, entry)| (entry.key, index));
        #[cfg(feature = "compose")]
        let nodes = nodes.flat_map(|(key, index)| {
            aliases
                .get(&key)
                .into_iter()
                .flatten()
                .copied()
                .chain([key])
                .map(move |key| (key, index))
        });
        let nodes = nodes.collect();
        let origin = graph.origin.as_ref();
        let secrets = RefCell::default();
        let names = |items| GraphNames {
            secrets: &secrets,
            ids: &ids,
            nodes: &nodes,
            instance: origin.map(|origin| origin.key),
            items,
            used: BTreeSet::new(),
        };
        let instance = instance(graph, namespace)?;
        #[cfg(feature = "compose")]
        {
            // A secret that only a guard reads need not be resolved.
            let (values, secrets) = (
                super::Variables::of_instance(instance.as_ref()),
                RefCell::default(),
            );
            for guard in &graph.guards {
                guard.check(
                    &values,
                    &mut GraphNames {
                        secrets: &secrets,
                        ..names(Vec::new())
                    },
                )?;
            }
        }
        let freeze = |(entry, id): (Entry, &String)| {
            let items = entry
                .loops
                .iter()
                .map(|(key, _)| (*key, fresh.fresh(&format!("{id}Item"))))
                .collect();
            let label = entry.describe();
            part(entry, id, names(items)).map_err(|error| error.about(label))
        };
        let mut parts = entries
            .into_iter()
            .zip(&ids)
            .map(freeze)
            .collect::<Result<Vec<_>, _>>()?;
        order::add_implied_edges(&mut parts, namespace);
        let status =
            origin.map(|origin| CompiledTemplate::compile(&origin.status, &mut names(Vec::new())));
        let blueprint = Self {
            parts: order::sort(parts)?,
            kind: origin.map(|origin| origin.kind.clone()),
            instance,
            secrets: secrets.into_inner().sources,
            status: status
                .transpose()
                .map_err(|error| error.about("in the status"))?,
        };
        blueprint.check_secrecy()?;
        Ok(blueprint)
    }
}

/// What expressions read as [`INSTANCE`].
fn instance(graph: &Graph, namespace: Option<&str>) -> Result<Option<Value>, Error> {
    let mut instance = match &graph.origin {
        Some(origin) => origin.instance.clone(),
        // A nested composition may read the namespace.
        #[cfg(feature = "compose")]
        None if !graph.guards.is_empty() => {
            Some(serde_json::json!({"metadata": {"name": graph.name}}))
        }
        None => None,
    };
    if let (Some(instance), Some(namespace)) = (&mut instance, namespace) {
        let own = &mut instance["metadata"]["namespace"];
        if let Some(own) = own
            .as_str()
            .filter(|own| !own.is_empty() && *own != namespace)
        {
            let help = "deploy it to its own namespace, or remove its `metadata.namespace`";
            let cause = format!(
                "the instance is in the namespace {own}, not in {namespace}\n  help: {help}"
            );
            return Err(Error::definition(cause));
        }
        *own = namespace.into();
    }
    Ok(instance)
}

#[derive(Default)]
struct Secrets {
    sources: Vec<Arc<SecretSource>>,
    indices: HashMap<Key, usize>,
}

struct GraphNames<'a> {
    secrets: &'a RefCell<Secrets>,
    ids: &'a [String],
    nodes: &'a HashMap<Key, usize>,
    instance: Option<Key>,
    items: Vec<(Key, String)>,
    used: BTreeSet<usize>,
}

impl Names for GraphNames<'_> {
    fn secret(&mut self, key: Key, source: &Arc<SecretSource>) -> Result<String, String> {
        let Secrets { sources, indices } = &mut *self.secrets.borrow_mut();
        Ok(secret::variable(*indices.entry(key).or_insert_with(|| {
            sources.push(source.clone());
            sources.len() - 1
        })))
    }

    fn variable(&mut self, key: Key) -> Result<String, String> {
        if key == Key::INSTANCE || self.instance == Some(key) {
            return Ok(INSTANCE.to_owned());
        }
        if let Some((_, name)) = self.items.iter().find(|(item, _)| *item == key) {
            return Ok(name.clone());
        }
        let index = *self
            .nodes
            .get(&key)
            .ok_or("refers to an object of another graph, or to the item of another loop")?;
        self.used.insert(index);
        Ok(self.ids[index].clone())
    }
}

fn part(mut entry: Entry, id: &str, mut names: GraphNames<'_>) -> Result<CompiledNode, Error> {
    let label = entry.describe();
    if !matches!(entry.role, Role::Managed)
        && (entry.persistent.is_some() || entry.update != UpdatePolicy::InPlace)
    {
        let calls = "`persistent`, `create_only` and `recreate_if_immutable`";
        return Err(Error::definition(format!(
            "{calls} are only for objects that the graph writes"
        )));
    }
    if entry
        .conditions
        .iter()
        .any(|tree| CompiledTemplate::constant(tree).is_some_and(|body| body.is_never()))
    {
        // The rest may be built on the very value that the condition finds unset.
        entry.tree = Tree::map(
            ["apiVersion", "kind"].map(|field| (field.to_owned(), entry.tree.field(field))),
        );
        (entry.conditions, entry.loops) = (vec![Tree::Literal(false.into())], Vec::new());
    }
    let body = CompiledTemplate::compile(&entry.tree, &mut names)?;
    let identity = |field| match entry.tree.text_at(&[field]).filter(|text| !text.is_empty()) {
        Some(text) => Ok(text.to_owned()),
        None => Err(Error::definition(format!(
            "`{field}` must be set, and to literal text"
        ))),
    };
    let (api_version, kind) = (identity("apiVersion")?, identity("kind")?);
    // Conditions and lists are settled before there is an item.
    let items = std::mem::take(&mut names.items);
    let mut compile = |tree, place| {
        CompiledTemplate::compile(tree, &mut names).map_err(|error| error.about(place))
    };
    let conditions = entry
        .conditions
        .iter()
        .map(|tree| compile(tree, "in its condition"))
        .collect::<Result<_, _>>()?;
    let loops = items
        .into_iter()
        .zip(&entry.loops)
        .map(|((_, name), (_, list))| Ok((name, compile(list, "in its list")?)));
    let loops = loops.collect::<Result<_, Error>>()?;
    for key in &entry.after {
        names
            .variable(*key)
            .map_err(|cause| Error::definition(format!("`after` {cause}")))?;
    }
    Ok(CompiledNode {
        id: id.to_owned(),
        label,
        api_version,
        kind,
        info: entry.kind,
        template: body.clone(),
        body,
        conditions,
        loops,
        needs: names.used,
        implied: BTreeSet::new(),
        readiness: judge(&entry)
            .map_err(|cause| Error::definition(format!("in its readiness check: {cause}")))?,
        role: entry.role,
        scopes: entry.scopes,
        persistent: entry.persistent,
        update: entry.update,
        place: entry.place,
        is_read_as_by_kro: entry.is_read_as_by_kro,
    })
}

fn judge(entry: &Entry) -> Result<ReadinessChecks, String> {
    let mut judge = ReadinessChecks {
        base: entry.kind.map(|info| info.evaluator().clone()),
        ..ReadinessChecks::default()
    };
    let replacement = entry.ready_when.iter().map(|check| (check, true));
    for (check, replaces) in
        replacement.chain(entry.also_ready_when.iter().map(|check| (check, false)))
    {
        let evaluator = match check {
            Check::Evaluator(evaluator) => evaluator.clone(),
            Check::Expression(tree) => {
                let cel = print(tree, &mut OnlyItself(entry.key))?;
                Evaluator::ready_when(OnlyItself::NAME, [cel]).map_err(|error| error.to_string())?
            }
            Check::Closure(closure) => {
                judge.closures.push(closure.clone());
                judge.closure_replaces_base |= replaces;
                continue;
            }
        };
        if replaces {
            judge.base = Some(evaluator)
        } else {
            judge.stricter.push(evaluator)
        }
    }
    Ok(judge)
}

struct OnlyItself(Key);

impl OnlyItself {
    const NAME: &str = "self";
}

impl Names for OnlyItself {
    fn variable(&mut self, key: Key) -> Result<String, String> {
        if key == self.0 {
            Ok(Self::NAME.to_owned())
        } else {
            Err("it may read only the object itself".to_owned())
        }
    }
}
