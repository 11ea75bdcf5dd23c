//! One object of a graph, and the handle to it.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crdsmith_check::Evaluator;
use serde_json::Value;

use super::Singleton;
use super::ready::{Check, ReadyCheck};
use crate::KindInfo;
use crate::tree::Tree;
use crate::tree::{Expression, Key};
use crate::{Expr, Input, Reference};

#[derive(Clone)]
pub enum Role {
    Managed,
    /// Awaited and read, never changed.
    External,
    /// A shared instance, which others read as `{"status": ..}`. The node's tree is that instance as an object of the
    /// composition's kind; direct deployment never sends it.
    #[allow(dead_code, reason = "only compositions make one")]
    Singleton(Arc<Singleton>),
    /// A user's own code. The node's tree holds its `input`, and others read its output.
    #[cfg(feature = "validate")]
    Step(super::step::StepFn),
}

/// What becomes of an object that exists and differs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UpdatePolicy {
    InPlace,
    /// In place, unless the server calls a changed field immutable.
    Recreate,
    Never,
}

/// All that a user has said about one node.
#[derive(Clone)]
#[cfg_attr(
    not(feature = "validate"),
    expect(dead_code, reason = "only a blueprint reads these")
)]
pub(crate) struct Entry {
    pub(crate) key: Key,
    pub(crate) id: Option<String>,
    /// A word for each composition that it is nested in, innermost first.
    pub(crate) id_prefixes: Vec<String>,
    pub(crate) role: Role,
    pub(crate) tree: Tree,
    pub(crate) kind: Option<&'static KindInfo>,
    pub(crate) after: Vec<Key>,
    pub(crate) conditions: Vec<Tree>,
    /// Each loop's variable and list; several give every combination.
    pub(crate) loops: Vec<(Key, Tree)>,
    /// Replaces the kind's own evaluator.
    pub(crate) ready_when: Option<Check>,
    pub(crate) also_ready_when: Vec<Check>,
    pub(crate) scopes: BTreeSet<String>,
    /// `None` leaves it to the kind.
    pub(crate) persistent: Option<bool>,
    pub(crate) update: UpdatePolicy,
    /// The file and line of a manifest.
    pub(crate) place: Option<String>,
    /// Its expressions were written for kro, to which the values of a Secret are bytes and not base64.
    pub(crate) is_read_as_by_kro: bool,
}

impl Entry {
    pub(crate) fn new(tree: Tree) -> Self {
        Self {
            key: Key::unique(),
            id: None,
            id_prefixes: Vec::new(),
            role: Role::Managed,
            tree,
            kind: None,
            after: Vec::new(),
            conditions: Vec::new(),
            loops: Vec::new(),
            ready_when: None,
            also_ready_when: Vec::new(),
            scopes: BTreeSet::new(),
            persistent: None,
            update: UpdatePolicy::InPlace,
            place: None,
            is_read_as_by_kro: false,
        }
    }

    /// How messages name it.
    pub(crate) fn describe(&self) -> String {
        let kind = self.tree.text_at(&["kind"]).unwrap_or("object");
        match self
            .tree
            .text_at(&["metadata", "name"])
            .or(self.id.as_deref())
        {
            Some(name) => format!("{kind} {name}"),
            None => kind.to_owned(),
        }
    }
}

/// No change to an entry can be left half done, so a panic elsewhere does not spoil it.
pub(crate) fn lock(entry: &Mutex<Entry>) -> MutexGuard<'_, Entry> {
    entry.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An object in a [`Graph`](crate::Graph). It derefs to references into the live object, such as `node.status()`.
///
/// Its own methods change the object's place in the graph, and give the handle back so that they chain. They hide a
/// top-level field of the same name, such as `id`, `name`, `scope`, `when` or `after`. To read that field, dereference
/// first: `(*node).id()`.
#[derive(Clone)]
pub struct Node<R> {
    pub(crate) key: Key,
    entry: Arc<Mutex<Entry>>,
    reference: R,
}

impl<R: Reference> Node<R> {
    pub(super) fn new(entry: Entry) -> Self {
        Self::of(Arc::new(Mutex::new(entry)))
    }

    pub(crate) fn of(entry: Arc<Mutex<Entry>>) -> Self {
        let key = lock(&entry).key;
        let variable = Expression::Variable(key);
        #[cfg(feature = "validate")]
        let variable = crate::secret::holder(&lock(&entry)).unwrap_or(variable);
        Self {
            key,
            entry,
            reference: Tree::from(variable).into_reference(),
        }
    }

    pub(super) fn entry(&self) -> Arc<Mutex<Entry>> {
        self.entry.clone()
    }

    pub(crate) fn edit(&self, change: impl FnOnce(&mut Entry)) -> Self {
        change(&mut lock(&self.entry));
        self.clone()
    }

    /// The object's `metadata.name`. Like any reference, it makes its reader wait for this object.
    ///
    /// A node from [`add_each`](crate::Graph::add_each) has no one name, so there using this is an error.
    pub fn name(&self) -> Expr<String> {
        if !lock(&self.entry).loops.is_empty() {
            let help = "read one with `at(0).metadata().name()`, or all with `map`";
            return Tree::invalid(format!(
                "the objects of a loop have no one name\n  help: {help}"
            ))
            .into_reference();
        }
        Tree::behind(&self.reference)
            .field("metadata")
            .field("name")
            .into_reference()
    }

    /// Names the node, for overlays, diagrams and kro: a lower-case letter, then letters and digits. The default is
    /// made of the object's name and kind, such as `webService`.
    pub fn id(&self, id: impl Into<String>) -> Self {
        let id = id.into();
        self.edit(|entry| entry.id = Some(id))
    }

    /// Sets `metadata.namespace`, which is how an external object gets one.
    pub fn in_namespace(&self, namespace: impl Input<String>) -> Self {
        let namespace = Tree::of(namespace);
        self.edit(|entry| {
            entry
                .tree
                .set(&["metadata".into(), "namespace".into()], namespace)
        })
    }

    /// Waits for `other` to be ready, although nothing here reads it.
    pub fn after(&self, other: &impl Dependency) -> Self {
        let others = other.nodes();
        self.edit(|entry| entry.after.extend(others.iter().map(|node| node.key)))
    }

    /// Includes the object only if `condition` holds. What reads it, or comes after it, is left out with it.
    pub fn when(&self, condition: impl Input<bool>) -> Self {
        let condition = Tree::of(condition);
        self.edit(|entry| entry.conditions.push(condition))
    }

    /// Judges readiness by `check` instead of the kind's evaluator.
    pub fn ready_when(&self, check: impl Into<ReadyCheck>) -> Self {
        let check = check.into().0;
        self.edit(|entry| entry.ready_when = Some(check))
    }

    /// Also requires `check`, once the object is otherwise ready.
    pub fn also_ready_when(&self, check: impl Into<ReadyCheck>) -> Self {
        let check = check.into().0;
        self.edit(|entry| entry.also_ready_when.push(check))
    }

    /// Counts the object as ready once it exists.
    pub fn no_wait(&self) -> Self {
        self.ready_when(Evaluator::exists())
    }

    /// Puts the object in a scope. Deleting the instance then spares it, unless that scope is named.
    pub fn scope(&self, name: impl Into<String>) -> Self {
        let name = name.into();
        self.edit(|entry| entry.scopes.extend([name]))
    }

    /// Whether pruning and deleting keep the object. Claims, PersistentVolumes and CRDs are persistent by default, and
    /// so is an object whose deletion would take a claim with it.
    pub fn persistent(&self, persistent: bool) -> Self {
        self.edit(|entry| entry.persistent = Some(persistent))
    }

    /// Deletes the object and creates it anew when an immutable field changes, as a Job's template is.
    pub fn recreate_if_immutable(&self) -> Self {
        self.edit(|entry| entry.update = UpdatePolicy::Recreate)
    }

    /// Creates the object if it is missing, and never updates it.
    pub fn create_only(&self) -> Self {
        self.edit(|entry| entry.update = UpdatePolicy::Never)
    }
}

/// What [`Node::after`] can wait for: a node, or a group of them such as a nested composition.
pub trait Dependency {
    /// The nodes that must be ready.
    fn nodes(&self) -> Vec<Node<Expr<Value>>>;
}

impl<R> Dependency for Node<R> {
    fn nodes(&self) -> Vec<Node<Expr<Value>>> {
        vec![Node::of(self.entry.clone())]
    }
}

impl<R> Deref for Node<R> {
    type Target = R;

    fn deref(&self) -> &R {
        &self.reference
    }
}

impl<R> fmt::Debug for Node<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Node")
            .field(&lock(&self.entry).describe())
            .finish()
    }
}
