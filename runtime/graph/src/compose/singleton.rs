//! Instances that many graphs share.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use crdsmith_schema::Schema;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Composable, Composition, Guard, normalize};
use crate::graph::{Entry, Role, Singleton};
use crate::tree::Key;
use crate::tree::Tree;
use crate::{Error, Graph, Node, Referable, Reference, Template};

type Aliases = HashMap<Key, Vec<Key>>;

const HOME: &str = "crdsmith-singletons";

impl Graph {
    /// Shares one instance of `composition`, such as an operator, with every graph that asks for it by this name.
    ///
    /// The first consumer deploys it, each waits until it is ready, and none deletes it. One that gives another spec is
    /// refused, and so is a composition with an overlay. It lives in the namespace `crdsmith-singletons`, unless
    /// [`in_namespace`](Node::in_namespace) names another.
    pub fn singleton<K: Composable>(
        &mut self,
        composition: &Composition<K>,
        name: &str,
        spec: K::Spec,
    ) -> Node<SingletonRef<K>> {
        let entry = composition
            .check_no_overlay(
                "its consumers would reconfigure it in turn",
                "say it in the spec instead",
            )
            .and_then(|()| composition.instance(name, spec))
            .map(|instance| singleton_of(instance.graph, HOME));
        let entry = entry.unwrap_or_else(|error| {
            self.guards
                .push(Guard::failed(format!("the singleton {name}"), &error));
            let resource = K::api_resource();
            Entry::new(Tree::Literal(
                json!({"apiVersion": resource.api_version, "kind": resource.kind}),
            ))
        });
        self.push(entry)
    }
}

/// The node that stands for an instance's `graph`.
pub(crate) fn singleton_of(graph: Graph, namespace: &str) -> Entry {
    let mut object = graph
        .origin
        .as_ref()
        .and_then(|origin| origin.instance.clone())
        .unwrap_or_default();
    object["metadata"] = json!({"name": graph.name, "namespace": namespace});
    let origin = graph.origin.as_ref();
    let spec =
        origin.map(|origin| without_defaults(object["spec"].clone(), &origin.signature.spec));
    let mut fixed = json!([origin.map(|origin| &origin.kind), spec]);
    fixed.sort_all_objects();
    let digest: String = Sha256::digest(fixed.to_string())
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    let singleton = Singleton {
        graph,
        namespace: namespace.to_owned(),
        fingerprint: format!("sha256:{digest}"),
    };
    Entry {
        role: Role::Singleton(Arc::new(singleton)),
        ..Entry::new(Tree::Literal(object))
    }
}

/// A fingerprint is stored, so it must not change when the kind gains a field that has a default.
fn without_defaults(mut value: Value, schema: &Schema) -> Value {
    match (&mut value, &schema.items) {
        (Value::Array(items), Some(schema)) => {
            items
                .iter_mut()
                .for_each(|item| *item = without_defaults(item.take(), schema));
        }
        (Value::Object(fields), _) => fields.retain(|name, field| {
            let Some(own) = schema.properties.get(name).or(schema.map_values()) else {
                return true;
            };
            *field = without_defaults(field.take(), own);
            // To kro, a required struct may have this default.
            let default = own
                .default
                .clone()
                .or_else(|| schema.requires(name).then(|| json!({})));
            default
                .filter(|_| schema.properties.contains_key(name))
                .is_none_or(|mut default| {
                    normalize(&mut default, own);
                    *field != without_defaults(default, own)
                })
        }),
        _ => {}
    }
    value
}

/// Settles where each singleton lives, and keeps one entry of those that are alike. Gives the keys that each kept one also stands for.
pub(crate) fn share_singletons(mut entries: Vec<Entry>) -> Result<(Vec<Entry>, Aliases), Error> {
    let (mut fingerprints, mut plain, mut aliases) =
        (HashMap::new(), HashMap::new(), Aliases::new());
    for entry in &mut entries {
        let Role::Singleton(singleton) = &entry.role else {
            continue;
        };
        let refuse = |cause| {
            Err(Error::definition(cause).about(format_args!("the singleton {}", entry.describe())))
        };
        let Some(namespace) = entry
            .tree
            .text_at(&["metadata", "namespace"])
            .map(str::to_owned)
        else {
            return refuse(
                "its namespace must be literal text, since all its consumers must agree on it",
            );
        };
        let Singleton {
            graph, fingerprint, ..
        } = &**singleton;
        let place = (namespace.clone(), graph.name.clone());
        if fingerprints
            .entry(place.clone())
            .or_insert_with(|| fingerprint.clone())
            != fingerprint
        {
            return refuse(
                "is asked for with two different specs\n  help: make them equal, or give one another name",
            );
        }
        if entry.conditions.is_empty() && entry.after.is_empty() {
            let kept = *plain.entry(place).or_insert(entry.key);
            aliases
                .entry(kept)
                .or_default()
                .extend((kept != entry.key).then_some(entry.key));
        }
        let graph = Graph {
            name: graph.name.clone(),
            entries: graph.entries.clone(),
            origin: graph.origin.clone(),
            empty_inputs: graph.empty_inputs.clone(),
            guards: graph.guards.clone(),
        };
        entry.role = Role::Singleton(Arc::new(Singleton {
            graph,
            namespace,
            fingerprint: fingerprint.clone(),
        }));
    }
    let dropped: HashSet<_> = aliases.values().flatten().collect();
    entries.retain(|entry| !dropped.contains(&entry.key));
    Ok((entries, aliases))
}

/// References into a shared instance.
pub struct SingletonRef<K> {
    template: Template<Value>,
    kind: PhantomData<fn() -> K>,
}

impl<K: Composable> SingletonRef<K> {
    /// Its status. A reader waits until the whole instance is ready.
    pub fn status(&self) -> <K::Status as Referable>::Ref {
        Tree::behind(self).field("status").into_reference()
    }
}

impl<K> Reference for SingletonRef<K> {
    fn from_template(template: Template) -> Self {
        Self {
            template,
            kind: PhantomData,
        }
    }

    fn as_template(&self) -> &Template {
        &self.template
    }
}

impl<K> Clone for SingletonRef<K> {
    fn clone(&self) -> Self {
        Self::from_template(self.template.clone())
    }
}

impl<K> fmt::Debug for SingletonRef<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.template.fmt(f)
    }
}
