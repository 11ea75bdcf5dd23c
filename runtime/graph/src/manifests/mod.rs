//! Plain manifests as nodes of a graph. Their annotations say what a [`Node`]'s methods would.

mod names;
mod read;

use std::collections::BTreeSet;
use std::path::Path;

use crdsmith_runtime_core::{ErrorKind, Expr};
use crdsmith_schema::{Error as ReadError, Input, Objects, Source};
pub use names::ObjectName;
use serde_json::Value;

use crate::error::{Error, ErrorExt, Result, definition_error};
pub use crate::model::check_inputs;
use crate::model::{Graph, Node, lock};

impl Graph {
    /// Adds the objects in files and folders of YAML or JSON, read as kubectl reads them; `-` is
    /// standard input.
    ///
    /// What is missing from a graph gets pruned. So a deployer refuses the graph if a path holds no
    /// object, or a folder holds a blank file, unless it allows empty input. Two objects with no
    /// `---` between them are an error, and so is a folder with a kustomization.
    ///
    /// These annotations, each after `crdsmith.dev/`, stand for a node's methods. On an error
    /// nothing is added.
    ///
    /// | Annotation | Value | As |
    /// |---|---|---|
    /// | `after` | `Kind/name` or `Kind/namespace/name`, separated by commas | [`Node::after`] |
    /// | `wait` | `"false"` | [`Node::no_wait`] |
    /// | `ready-when` | CEL over `self` | [`Node::ready_when`] |
    /// | `scopes` | names, separated by commas | [`Node::scope`] |
    /// | `persistent` | `"true"` or `"false"` | [`Node::persistent`] |
    /// | `update` | `recreate` or `never` | [`Node::recreate_if_immutable`], [`Node::create_only`] |
    /// | `id` | an id | [`Node::id`] |
    pub fn add_files(
        &mut self,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Vec<Node<Expr<Value>>>> {
        self.add_inputs(paths.into_iter().map(|path| Input::read(path.as_ref())))
    }

    /// As [`add_files`](Self::add_files), for text that is already at hand.
    pub fn add_yaml(&mut self, text: &str) -> Result<Vec<Node<Expr<Value>>>> {
        self.add_inputs([Source::new("YAML text", text).map(Input::from)])
    }

    fn add_inputs(
        &mut self,
        inputs: impl IntoIterator<Item = Result<Input, ReadError>>,
    ) -> Result<Vec<Node<Expr<Value>>>> {
        let inputs = inputs.into_iter().collect::<Result<Vec<_>, _>>();
        let inputs = inputs.map_err(|error| Error::from_source(ErrorKind::File, error))?;
        let objects = inputs.into_iter().map(Input::objects);
        let objects = objects.collect::<Result<Vec<_>, _>>();
        add_objects(self, objects.map_err(definition_error)?)
    }
}

/// As [`Graph::add_files`], for inputs that have been parsed already.
pub fn add_objects(graph: &mut Graph, inputs: Vec<Objects>) -> Result<Vec<Node<Expr<Value>>>> {
    let mut documents = Vec::new();
    let mut empty = Vec::new();
    for objects in inputs {
        documents.extend(objects.documents);
        empty.extend(objects.empty);
    }
    let entries = read::entries(graph, documents).map_err(definition_error)?;
    graph.empty_inputs.extend(empty);
    Ok(entries.into_iter().map(|entry| graph.push(entry)).collect())
}

/// The `apiVersion` and the kind of each node of a graph.
pub fn used_kinds(graph: &Graph) -> BTreeSet<(String, String)> {
    let mut kinds = BTreeSet::new();
    for entry in graph.entries.iter().map(|entry| lock(entry)) {
        if let Some((api_version, kind)) = entry.tree.text_at(&["apiVersion"]).zip(entry.kind()) {
            kinds.insert((api_version.to_owned(), kind.to_owned()));
        }
    }
    kinds
}

/// The group and the kind that each CRD in a graph defines.
pub fn defined_kinds(graph: &Graph) -> BTreeSet<(String, String)> {
    let mut kinds = BTreeSet::new();
    for entry in graph.entries.iter().map(|entry| lock(entry)) {
        if let Some((api_version, kind)) = entry.tree.text_at(&["apiVersion"]).zip(entry.kind())
            && crdsmith_schema::is_crd(api_version, kind)
            && let Some(group) = entry.tree.text_at(&["spec", "group"])
            && let Some(kind) = entry.tree.text_at(&["spec", "names", "kind"])
        {
            kinds.insert((group.to_owned(), kind.to_owned()));
        }
    }
    kinds
}
