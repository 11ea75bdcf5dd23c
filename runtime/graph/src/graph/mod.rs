//! Objects and the references between them, as users put them together.

mod node;
mod origin;
mod ready;
#[cfg(feature = "validate")]
mod step;

use std::fmt;
use std::sync::{Arc, Mutex};

pub use UpdatePolicy as Update;
pub use node::{Dependency, Node};
pub(crate) use node::{Entry, lock};
pub use node::{Role, UpdatePolicy};
pub(crate) use origin::CompositionInfo;
pub use origin::Singleton;
#[cfg(feature = "validate")]
pub(crate) use ready::Check;
pub use ready::ReadyCheck;
use serde::Serialize;
use serde_json::Value;
#[cfg(feature = "validate")]
pub(crate) use step::user_future;

use crate::tree::Tree;
use crate::tree::{Expression, Key};
use crate::{Expr, GraphObject, Input, ObjectReference, Referable, Reference, Template};

/// Objects to deploy together. An object that reads another's fields is applied once that one is ready.
///
/// Nothing fails while a graph is put together. Validating, rendering or deploying it reports what is wrong.
pub struct Graph {
    pub(crate) name: String,
    pub(crate) entries: Vec<Arc<Mutex<Entry>>>,
    #[cfg_attr(
        not(feature = "validate"),
        expect(dead_code, reason = "only a blueprint reads it")
    )]
    pub(crate) origin: Option<CompositionInfo>,
    /// The names of the files, folders and texts that were added, but held no object.
    #[cfg(feature = "validate")]
    pub(crate) empty_inputs: Vec<String>,
    #[cfg(feature = "compose")]
    pub(crate) guards: Vec<crate::compose::Guard>,
}

impl Graph {
    /// An empty graph. Its name is that of the deployed instance, so deploying under the same name again is an update.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            entries: Vec::new(),
            origin: None,
            #[cfg(feature = "validate")]
            empty_inputs: Vec::new(),
            #[cfg(feature = "compose")]
            guards: Vec::new(),
        }
    }

    /// The instance's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The instance of the composition that made this graph, with its defaults filled in.
    pub fn instance(&self) -> Option<&Value> {
        self.origin.as_ref()?.instance.as_ref()
    }

    /// Adds an object of a generated kind.
    pub fn add<O: GraphObject>(&mut self, object: O) -> Node<O::Ref> {
        self.push(Entry {
            kind: Some(O::Ref::kind_info()),
            ..Entry::new(Tree::of(object.into_object()))
        })
    }

    /// Adds any kube resource, such as one of k8s-openapi's or one that derives `CustomResource`.
    pub fn add_resource(
        &mut self,
        resource: &(impl kube::Resource + Serialize),
    ) -> Node<Expr<Value>> {
        self.add_manifest(Template::<Value>::from_serializable(resource))
    }

    /// Adds a raw manifest: JSON, or a [`template!`](crate::template!) with references in it.
    pub fn add_manifest(&mut self, manifest: impl Input<Value>) -> Node<Expr<Value>> {
        self.push(Entry::new(Tree::of(manifest)))
    }

    /// Adds one object for each item of a list. Their names must differ, so build them from the item.
    pub fn add_each<T: Referable, O: GraphObject>(
        &mut self,
        items: Expr<Vec<T>>,
        object: impl FnOnce(T::Ref) -> O,
    ) -> Node<Expr<Vec<<O::Ref as ObjectReference>::Target>>> {
        let item = Key::unique();
        let object = object(Tree::from(Expression::Variable(item)).into_reference());
        let tree = Tree::of(object.into_object());
        self.push(Entry {
            kind: Some(O::Ref::kind_info()),
            loops: vec![(item, Tree::behind(&items).clone())],
            ..Entry::new(tree)
        })
    }

    /// Names an object that somebody else owns, as `graph.external::<refs::Secret>("login")`. It is awaited and read,
    /// and never changed.
    pub fn external<R: ObjectReference>(&mut self, name: impl Input<String>) -> Node<R> {
        let identity = Tree::object(R::kind_info(), name);
        self.push(Entry {
            role: Role::External,
            kind: Some(R::kind_info()),
            ..Entry::new(identity)
        })
    }

    /// As [`external`](Self::external), for a kind that has no generated type.
    pub fn external_manifest(
        &mut self,
        api_version: &str,
        kind: &str,
        name: impl Input<String>,
    ) -> Node<Expr<Value>> {
        let name = Template::new(name).untyped();
        let identity =
            crate::template!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}});
        self.push(Entry {
            role: Role::External,
            ..Entry::new(Tree::of(identity))
        })
    }

    /// Whether it writes a Secret, so that the spec of its composition may hold a password.
    #[cfg(feature = "compose")]
    pub(crate) fn writes_secret(&self) -> bool {
        let mut entries = self.entries.iter().map(|entry| lock(entry));
        entries.any(|entry| {
            matches!(entry.role, Role::Managed) && entry.tree.text_at(&["kind"]) == Some("Secret")
        })
    }

    pub(crate) fn push<R: Reference>(&mut self, entry: Entry) -> Node<R> {
        let node = Node::<R>::new(entry);
        self.entries.push(node.entry());
        node
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let objects: Vec<String> = self
            .entries
            .iter()
            .map(|entry| lock(entry).describe())
            .collect();
        f.debug_struct("Graph")
            .field("name", &self.name)
            .field("objects", &objects)
            .finish()
    }
}
