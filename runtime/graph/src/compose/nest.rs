//! One composition inside another graph.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex};

use crdsmith_schema::Schema;
use heck::ToLowerCamelCase;
use serde_json::Value;

use super::{Composable, Composition, Guard};
use crate::blueprint::{CompiledTemplate, id_fault};
use crate::graph::{Entry, Role, lock};
use crate::tree::Tree;
use crate::tree::{Expression, Key};
use crate::{Dependency, Expr, Graph, Input, Node, Referable, Reference};

/// A composition inside a graph. Its objects are that graph's own, so the graph fails if one of them does.
pub struct Nested<K> {
    status: Tree,
    objects: Vec<Arc<Mutex<Entry>>>,
    guards: Vec<Guard>,
    awaited: Vec<Node<Expr<Value>>>,
    kind: PhantomData<fn() -> K>,
}

impl Graph {
    /// Adds the objects of `composition`, as for an instance of this name and spec. Both may hold references.
    pub fn nest<K: Composable>(
        &mut self,
        composition: &Composition<K>,
        name: impl Input<String>,
        spec: impl Input<K::Spec>,
    ) -> Nested<K> {
        let kind = K::api_resource().kind;
        let expanded = Composition::<K>::signature().and_then(|signature| {
            let spec = conformed(Tree::of(spec), &signature.spec, true);
            let guard = Guard::new(
                format!("the spec of the nested {kind}"),
                spec.clone(),
                &signature.spec,
            );
            let namespace = Tree::from(Expression::Variable(Key::INSTANCE))
                .field("metadata")
                .field("namespace");
            let metadata = Tree::map([
                ("name".to_owned(), Tree::of(name)),
                ("namespace".to_owned(), namespace),
            ]);
            let instance =
                Tree::map([("metadata".to_owned(), metadata), ("spec".to_owned(), spec)]);
            let (mut inner, status) = composition.expand(&signature, instance)?;
            inner.guards.insert(
                0,
                if inner.writes_secret() {
                    guard.hiding_values()
                } else {
                    guard
                },
            );
            Ok((inner, status))
        });
        let (inner, status) = expanded.unwrap_or_else(|error| {
            let guards = vec![Guard::failed(format!("the nested {kind}"), &error)];
            (
                Graph {
                    guards,
                    ..Graph::new("")
                },
                Tree::invalid(error.to_string()),
            )
        });
        inner
            .entries
            .iter()
            .for_each(|entry| lock(entry).id_prefixes.push(kind.to_lower_camel_case()));
        self.entries.extend(inner.entries.iter().cloned());
        self.empty_inputs.extend(inner.empty_inputs);
        self.guards.extend(inner.guards.iter().cloned());
        let awaited = unconditional(&inner.entries);
        Nested {
            status,
            objects: inner.entries,
            guards: inner.guards,
            awaited,
            kind: PhantomData,
        }
    }
}

impl<K: Composable> Nested<K> {
    /// Its status. A reader of a field waits for the objects that the field is computed from.
    pub fn status(&self) -> <K::Status as Referable>::Ref {
        Reference::from_template(self.status.clone().typed())
    }

    /// Sets the word that starts the ids of its objects. The default is its kind.
    pub fn id(&self, prefix: impl Into<String>) -> Self {
        let prefix = prefix.into();
        if let Some(cause) = id_fault(&format!("{prefix}X")) {
            let fault = Tree::invalid(format!("its ids cannot start with `{prefix}`: {cause}"));
            self.guards
                .iter()
                .take(1)
                .for_each(|guard| lock(&guard.entry).tree = fault.clone());
        }
        for entry in &self.objects {
            lock(entry)
                .id_prefixes
                .last_mut()
                .into_iter()
                .for_each(|last| last.clone_from(&prefix));
        }
        self.clone()
    }

    /// Includes its objects only if `condition` holds.
    pub fn when(&self, condition: impl Input<bool>) -> Self {
        let condition = Tree::of(condition);
        for entry in self
            .objects
            .iter()
            .chain(self.guards.iter().map(|guard| &guard.entry))
        {
            lock(entry).conditions.push(condition.clone());
        }
        self.clone()
    }

    /// Makes its objects wait for `other` to be ready.
    pub fn after(&self, other: &impl Dependency) -> Self {
        let keys: Vec<_> = other.nodes().iter().map(|node| node.key).collect();
        for mut entry in self.objects.iter().map(|entry| lock(entry)) {
            if !matches!(entry.role, Role::Singleton(_)) {
                entry.after.extend(&keys);
            }
        }
        self.clone()
    }
}

/// Its objects that have no condition of their own: waiting for one that is left out would leave the waiter out too.
impl<K> Dependency for Nested<K> {
    fn nodes(&self) -> Vec<Node<Expr<Value>>> {
        self.awaited.clone()
    }
}

/// The entries that neither have a condition nor need an entry that has one.
fn unconditional(entries: &[Arc<Mutex<Entry>>]) -> Vec<Node<Expr<Value>>> {
    let (mut readers, mut pending) = (HashMap::<Key, Vec<Key>>::new(), Vec::new());
    for entry in entries.iter().map(|entry| lock(entry)) {
        if !entry.conditions.iter().all(|tree| {
            matches!(
                CompiledTemplate::constant(tree),
                Some(CompiledTemplate::Literal(Value::Bool(true)))
            )
        }) {
            pending.push(entry.key);
        }
        let trees = entry
            .loops
            .iter()
            .map(|(_, list)| list)
            .chain([&entry.tree]);
        let reads = trees
            .flat_map(|tree| tree.expressions(|_| true))
            .filter_map(|expression| match expression {
                Expression::Variable(key) | Expression::SecretHolder { key, .. } => Some(key),
                _ => None,
            });
        reads
            .chain(&entry.after)
            .for_each(|read| readers.entry(*read).or_default().push(entry.key));
    }
    let mut conditional = HashSet::new();
    while let Some(key) = pending.pop() {
        conditional.insert(key);
        pending.extend(readers.remove(&key).into_iter().flatten());
    }
    entries
        .iter()
        .cloned()
        .map(Node::of)
        .filter(|node| !conditional.contains(&node.key))
        .collect()
}

/// A value as the API server would store it under `schema`: without the nulls that stand for `None`, and, if asked,
/// with its defaults. A reference to a whole struct is left alone, since what it points at has been through this.
pub(super) fn conformed(mut tree: Tree, schema: &Schema, with_defaults: bool) -> Tree {
    let inner = |tree: &Tree, schema| conformed(tree.clone(), schema, with_defaults);
    if !schema.preserve_unknown_fields
        || !schema.properties.is_empty()
        || matches!(tree, Tree::Literal(Value::Null))
    {
        tree.open();
    }
    match (&mut tree, &schema.items) {
        (Tree::List(items), Some(item)) => {
            return Tree::list(items.iter().map(|tree| inner(tree, item)));
        }
        (Tree::Map(fields), _) => {
            if let Some(values) = schema.map_values() {
                fields
                    .values_mut()
                    .for_each(|value| *value = inner(value, values));
            }
            for (name, property) in &schema.properties {
                let mut field = conformed(
                    fields.remove(name).unwrap_or_default(),
                    property,
                    with_defaults,
                );
                match property
                    .default
                    .as_ref()
                    .filter(|default| !default.is_null())
                {
                    _ if !with_defaults || !field.may_be_unset() => {}
                    Some(default) => {
                        field = field.or(inner(&Tree::Literal(default.clone()), property))
                    }
                    None if schema.requires(name) => field = field.unwrapped(),
                    None => {}
                }
                fields.insert(name.clone(), field);
            }
            return Tree::map(std::mem::take(fields));
        }
        _ => {}
    }
    match (tree.expression(), &schema.items) {
        (
            Some(Expression::Conditional {
                condition,
                then,
                otherwise,
            }),
            _,
        ) => {
            let (then, otherwise) = (inner(then, schema), inner(otherwise, schema));
            Expression::Conditional {
                condition: condition.clone(),
                then,
                otherwise,
            }
            .into()
        }
        (Some(Expression::Or(first, fallback)), _) => {
            Expression::Or(first.clone(), inner(fallback, schema)).into()
        }
        (
            Some(Expression::Comprehension {
                list,
                name: "map",
                item,
                body,
            }),
            Some(items),
        ) => Expression::Comprehension {
            list: list.clone(),
            name: "map",
            item: *item,
            body: inner(body, items),
        }
        .into(),
        _ => tree,
    }
}

impl<K> Clone for Nested<K> {
    fn clone(&self) -> Self {
        let Self {
            status,
            objects,
            guards,
            awaited,
            kind,
        } = self;
        Self {
            status: status.clone(),
            objects: objects.clone(),
            guards: guards.clone(),
            awaited: awaited.clone(),
            kind: *kind,
        }
    }
}

impl<K> fmt::Debug for Nested<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let objects: Vec<_> = self
            .objects
            .iter()
            .map(|entry| lock(entry).describe())
            .collect();
        f.debug_tuple("Nested").field(&objects).finish()
    }
}
