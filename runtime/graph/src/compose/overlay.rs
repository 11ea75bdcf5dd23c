//! Edits that are made to a graph from outside.

use std::fmt;

use crdsmith_schema::{FieldPath, Step};
use serde_json::Value;

use crate::blueprint::Ids;
use crate::graph::{Entry, Role, lock};
use crate::tree::Tree;
use crate::tree::{Expression, Selector};
use crate::{Error, Graph, Input};

/// Edits to the objects of a graph that somebody else wrote, such as fewer replicas for development.
///
/// It selects with all of its selectors, makes its edits in order, and fails if it matches nothing.
///
/// ```
/// use crdsmith_runtime::Overlay;
///
/// let small = Overlay::all().kind("Deployment").label("tier", "web").set("spec.replicas", 1).env("LOG", "debug");
/// ```
#[derive(Clone)]
#[must_use]
pub struct Overlay {
    selectors: Vec<Select>,
    edits: Vec<(Edit, String, Tree)>,
    at_least: usize,
    at_most: usize,
}

#[derive(Clone)]
enum Select {
    Workload,
    Kind(String),
    Id(String),
    Label(String, String),
}

#[derive(Clone, Copy)]
enum Edit {
    Set,
    Merge,
    Append,
    Env,
}

impl Overlay {
    /// Selects every object that the graph owns, so no external one and no singleton.
    pub fn all() -> Self {
        Self {
            selectors: Vec::new(),
            edits: Vec::new(),
            at_least: 1,
            at_most: usize::MAX,
        }
    }

    /// Selects the objects that run containers: Pods, and whatever has a pod template as a Deployment or a CronJob has.
    pub fn workloads() -> Self {
        Self::all().select(Select::Workload)
    }

    /// Keeps only objects of this kind.
    pub fn kind(self, kind: impl Into<String>) -> Self {
        self.select(Select::Kind(kind.into()))
    }

    /// Keeps only the node with this [id](crate::Node::id).
    pub fn id(self, id: impl Into<String>) -> Self {
        self.select(Select::Id(id.into()))
    }

    /// Keeps only objects that have this label, written as literal text.
    pub fn label(self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.select(Select::Label(key.into(), value.into()))
    }

    /// Lets it match nothing.
    pub fn optional(self) -> Self {
        Self {
            at_least: 0,
            ..self
        }
    }

    /// Makes it fail if it matches more than one node.
    pub fn single(self) -> Self {
        Self { at_most: 1, ..self }
    }

    /// Replaces the value at a JSON path, such as `spec.ports[0].name`. [`Unset`](crate::Unset) removes it.
    pub fn set(self, path: &str, value: impl Input<Value>) -> Self {
        self.edit(Edit::Set, path, Tree::of(value))
    }

    /// Merges a map into the one at a JSON path, such as `metadata.labels`. Maps merge at any depth; lists are replaced.
    ///
    /// The keys of a reference are not known beforehand, so merging one into a map that may hold maps is an error, and
    /// an entry that is a reference replaces one that is a reference too.
    pub fn merge(self, path: &str, entries: impl Input<Value>) -> Self {
        self.edit(Edit::Merge, path, Tree::of(entries))
    }

    /// Adds an item to the list at a JSON path.
    pub fn append(self, path: &str, item: impl Input<Value>) -> Self {
        self.edit(Edit::Append, path, Tree::of(item))
    }

    /// Sets an environment variable in each container. A value that is unset changes nothing.
    pub fn env(self, name: &str, value: impl Input<String>) -> Self {
        self.edit(Edit::Env, name, Tree::of(value))
    }

    fn select(mut self, selector: Select) -> Self {
        self.selectors.push(selector);
        self
    }

    fn edit(mut self, edit: Edit, target: &str, value: Tree) -> Self {
        self.edits.push((edit, target.to_owned(), value));
        self
    }

    fn matches(&self, entry: &Entry, id: &str) -> bool {
        let holds = |selector: &Select| match selector {
            Select::Workload => containers(&entry.tree).is_some(),
            Select::Kind(kind) => entry.tree.text_at(&["kind"]) == Some(kind),
            Select::Id(wanted) => wanted == id,
            Select::Label(key, value) => {
                entry.tree.text_at(&["metadata", "labels", key]) == Some(value)
            }
        };
        matches!(entry.role, Role::Managed) && self.selectors.iter().all(holds)
    }

    fn edited(&self, mut object: Tree) -> Result<Tree, Error> {
        for (edit, target, value) in self.edits.iter().cloned() {
            let path = || {
                target
                    .parse::<FieldPath>()
                    .map_err(|error| Error::definition(error.cause()))
            };
            let (path, new) = match edit {
                Edit::Set => (path()?, value),
                Edit::Merge => match (at(&object, &path()?), value) {
                    (Tree::Expression(_), Tree::Expression(_)) => (path()?, unmergeable()),
                    (old, new) => (path()?, merged(old, new)),
                },
                Edit::Append => (path()?, appended(at(&object, &path()?), value)),
                Edit::Env => {
                    let path = containers(&object)
                        .ok_or_else(|| Error::definition("it has no containers"))?;
                    let new = with_env(at(&object, &path), &target, &value);
                    (path, new)
                }
            };
            object.set(path.steps(), new);
        }
        Ok(object)
    }
}

impl Graph {
    /// Makes an overlay's edits to the objects added so far. On an error nothing changes.
    pub fn overlay(&mut self, overlay: &Overlay) -> Result<(), Error> {
        let entries: Vec<Entry> = self
            .entries
            .iter()
            .map(|entry| lock(entry).clone())
            .collect();
        let ids = Ids::default().assign(&entries)?;
        let matched: Vec<_> = (0..entries.len())
            .filter(|&index| overlay.matches(&entries[index], &ids[index]))
            .collect();
        let refuse =
            |cause: String| Err(Error::definition(cause).about(format_args!("{overlay:?}")));
        if matched.len() < overlay.at_least {
            let help = format!(
                "call `optional` if that is meant; the nodes are {}",
                ids.join(", ")
            );
            return refuse(format!("matches nothing\n  help: {help}"));
        }
        if matched.len() > overlay.at_most {
            let ids: Vec<_> = matched.iter().map(|&index| ids[index].as_str()).collect();
            return refuse(format!(
                "must match one node, but matches {}",
                ids.join(", ")
            ));
        }
        let edit = |&index: &usize| {
            let about = |error: Error| {
                error.about(format_args!("{overlay:?}: {}", entries[index].describe()))
            };
            overlay.edited(entries[index].tree.clone()).map_err(about)
        };
        let edited = matched.iter().map(edit).collect::<Result<Vec<_>, _>>()?;
        matched
            .into_iter()
            .zip(edited)
            .for_each(|(index, tree)| lock(&self.entries[index]).tree = tree);
        Ok(())
    }
}

fn at(tree: &Tree, path: &FieldPath) -> Tree {
    let mut found = path
        .steps()
        .iter()
        .fold(tree.clone(), |tree, step| match step {
            Step::Key(key) => tree.select(Selector::Field(key.clone())),
            Step::Index(index) => tree.select(Selector::Index(*index)),
        });
    found.open();
    found
}

fn containers(object: &Tree) -> Option<FieldPath> {
    let pods = [
        "spec.template.spec",
        "spec.jobTemplate.spec.template.spec",
        "spec",
    ];
    let paths = pods
        .into_iter()
        .map(|pod| pod.split('.').chain(["containers"]).collect());
    paths
        .into_iter()
        .find(|path| matches!(at(object, path), Tree::List(_)))
}

fn merged(mut old: Tree, mut new: Tree) -> Tree {
    old.open();
    if !matches!(new, Tree::Literal(Value::Null)) {
        new.open();
    }
    match (old, new) {
        (Tree::Map(mut old), Tree::Map(new)) => {
            for (key, value) in new {
                let value = merged(old.remove(&key).unwrap_or_default(), value);
                old.insert(key, value);
            }
            Tree::Map(old)
        }
        // CEL merges only one level.
        (old @ Tree::Expression(_), Tree::Map(new)) => {
            let old = or_else(old, Tree::map([]));
            let entry = |(key, value): (String, Tree)| {
                let inner = Expression::SelectOptional(old.clone(), Selector::Key(key.clone()));
                (key, merged(inner.into(), value))
            };
            let new = Tree::map(new.into_iter().map(entry));
            Expression::Method {
                target: old,
                name: "merge",
                arguments: vec![new],
            }
            .into()
        }
        (Tree::Map(old), new @ Tree::Expression(_)) => {
            if old
                .values()
                .any(|it| matches!(it, Tree::Map(_) | Tree::Literal(Value::Object(_))))
            {
                return unmergeable();
            }
            Expression::Method {
                target: Tree::Map(old),
                name: "merge",
                arguments: vec![or_else(new, Tree::map([]))],
            }
            .into()
        }
        (old, new) => or_else(new, old),
    }
}

fn unmergeable() -> Tree {
    Tree::invalid(
        "an overlay cannot merge a reference here at every depth\n  help: write out its keys, or use `set`",
    )
}

fn appended(list: Tree, item: Tree) -> Tree {
    match list {
        Tree::Unset => Tree::list([item]),
        Tree::List(items) => Tree::list(items.into_iter().chain([item])),
        Tree::Expression(_) => {
            Expression::Infix(or_else(list, Tree::list([])), "+", Tree::list([item])).into()
        }
        _ => Tree::invalid("an overlay appends to it, but it is not a list"),
    }
}

fn or_else(tree: Tree, fallback: Tree) -> Tree {
    if tree.may_be_unset() {
        tree.or(fallback)
    } else {
        tree
    }
}

fn with_env(containers: Tree, name: &str, value: &Tree) -> Tree {
    let Tree::List(mut containers) = containers else {
        return containers;
    };
    let variable = Tree::map([
        ("name".to_owned(), Tree::Literal(name.into())),
        ("value".to_owned(), value.clone().unwrapped()),
    ]);
    let replacing = |old: Tree| match value {
        Tree::Unset => old,
        _ if value.may_be_unset() => Expression::Conditional {
            condition: value.is_set(),
            then: variable.clone(),
            otherwise: old,
        }
        .into(),
        _ => variable.clone(),
    };
    for container in &mut containers {
        let mut env = at(container, &FieldPath::from_iter(["env"]));
        // In its old place, since later variables may be made from it.
        let listed = if let Tree::List(all) = &mut env {
            all.as_mut_slice()
        } else {
            &mut []
        };
        match listed
            .iter_mut()
            .find(|old| variable_name(old) == Some(name))
        {
            Some(old) => *old = replacing(old.clone()),
            None => env = appended(env, replacing(Tree::Unset)),
        }
        container.set(&["env".into()], env);
    }
    Tree::List(containers)
}

fn variable_name(variable: &Tree) -> Option<&str> {
    match variable.expression() {
        Some(Expression::Conditional { then, .. }) => variable_name(then),
        _ => variable.text_at(&["name"]),
    }
}

/// Its selectors. Its values may be secret.
impl fmt::Debug for Overlay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let selectors = self.selectors.iter().map(|selector| match selector {
            Select::Workload => "workloads".to_owned(),
            Select::Kind(kind) => format!("kind {kind}"),
            Select::Id(id) => format!("id {id}"),
            Select::Label(key, value) => format!("label {key}={value}"),
        });
        let selectors = selectors.reduce(|all, next| format!("{all}, {next}"));
        write!(
            f,
            "the overlay on {}",
            selectors.as_deref().unwrap_or("all objects")
        )
    }
}
