//! Graphs with a typed spec and status.

mod guard;
mod instance;
mod nest;
mod overlay;
mod signature;
mod singleton;
pub(crate) mod types;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

pub(crate) use guard::Guard;
pub use instance::{Instance, InstanceRef};
use kube::core::CustomResourceExt;
use kube::core::object::{HasSpec, HasStatus};
pub use nest::Nested;
pub use overlay::Overlay;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
pub use signature::Signature;
pub(crate) use signature::normalize;
pub use singleton::SingletonRef;
pub(crate) use singleton::{share_singletons, singleton_of};

use crate::blueprint::Blueprint;
use crate::graph::CompositionInfo;
use crate::tree::Tree;
use crate::tree::{Expression, Key};
use crate::{Error, Graph, GraphReport, Input, Referable, Validator};

/// A kind that can be a composition's own: it derives `CustomResource` with a `status`, and its spec and status derive
/// [`Referable`](macro@crate::Referable).
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the kind of a composition",
    note = "derive `CustomResource` with `#[kube(status = \"..\")]`, and `Referable` on the spec and on the status"
)]
pub trait Composable:
    CustomResourceExt
    + HasSpec<Spec: Referable + Serialize>
    + HasStatus<Status: Referable + DeserializeOwned>
    + 'static
{
}

impl<K> Composable for K where
    K: CustomResourceExt
        + HasSpec<Spec: Referable + Serialize>
        + HasStatus<Status: Referable + DeserializeOwned>
        + 'static
{
}

/// Adds the objects for an instance, and gives its status.
type Build = dyn Fn(&mut Graph, Tree) -> Tree + Send + Sync;

/// An application that is defined once, and then deployed directly, handed to kro, or nested in another.
///
/// ```
/// use crdsmith_runtime::prelude::*;
/// use serde::{Deserialize, Serialize};
///
/// #[derive(kube::CustomResource, schemars::JsonSchema, Referable, Serialize, Deserialize, Clone, Debug)]
/// #[kube(group = "example.com", version = "v1", kind = "Greeter", namespaced, status = "GreeterStatus")]
/// struct GreeterSpec {
///     audience: String,
/// }
///
/// #[derive(schemars::JsonSchema, Referable, Serialize, Deserialize, Clone, Debug)]
/// struct GreeterStatus {
///     settings: String,
/// }
///
/// let greeter = Composition::<Greeter>::new(|graph, this| {
///     let settings = graph.add_manifest(template!({
///         "apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": this.name()},
///         "data": {"greeting": text!("Hello, {}", this.spec().audience())},
///     }));
///     GreeterStatus::factory().settings(settings.name())
/// });
/// let instance = greeter.instance("hello", GreeterSpec { audience: "world".into() })?;
/// assert!(instance.to_yaml()?.contains("Hello, world"));
/// assert!(greeter.to_kro()?.to_yaml()?.contains("audience: string | required=true"));
/// # Ok::<(), crdsmith_runtime::Error>(())
/// ```
pub struct Composition<K> {
    build: Arc<Build>,
    overlays: Vec<Overlay>,
    kind: PhantomData<fn() -> K>,
}

impl<K: Composable> Composition<K> {
    /// `body` adds the objects and gives the status. It sees references and never an instance's values, so it must
    /// build the same graph whenever it is called.
    pub fn new<S: Input<K::Status>>(
        body: impl Fn(&mut Graph, InstanceRef<K>) -> S + Send + Sync + 'static,
    ) -> Self {
        let build =
            move |graph: &mut Graph, instance| Tree::of(body(graph, InstanceRef::of(instance)));
        Self {
            build: Arc::new(build),
            overlays: Vec::new(),
            kind: PhantomData,
        }
    }

    /// The same composition, with one more overlay on its objects. It can be no singleton, and is deployed through kro
    /// only by way of [`to_kro`](Self::to_kro), since there others share it.
    #[must_use]
    pub fn with_overlay(&self, overlay: Overlay) -> Self {
        let mut changed = self.clone();
        changed.overlays.push(overlay);
        changed
    }

    /// Checks the definition with no instance and no I/O: its structure, the types of its expressions, and the literal
    /// parts of its objects.
    pub fn validate(&self) -> Result<GraphReport, Error> {
        self.validate_with(&Validator::default())
    }

    /// As [`validate`](Self::validate), with schemas for raw manifests. They outrank those of the generated types.
    pub fn validate_with(&self, validator: &Validator) -> Result<GraphReport, Error> {
        let signature = Signature::of::<K>()?;
        let blueprint = checked(&self.graph(&signature)?, &signature, validator)?;
        blueprint.validate(blueprint.initial_variables(), validator)
    }

    /// One instance, ready to plan, deploy or render. Deploying under the same name again is an update.
    ///
    /// # Errors
    /// If the name or the spec is invalid, or the definition is faulty.
    pub fn instance(&self, name: &str, spec: K::Spec) -> Result<Instance<K>, Error> {
        let signature = Signature::of::<K>()?;
        let spec =
            serde_json::to_value(spec).map_err(|error| Error::definition(error.to_string()))?;
        let (api_version, kind) = (signature.api_version(), &signature.kind.name);
        let object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec});
        let mut graph = self.graph(&signature)?;
        let object = signature.admit(object, graph.writes_secret())?;
        if let Some(origin) = &mut graph.origin {
            origin.instance = Some(object);
        }
        graph.name = name.to_owned();
        checked(&graph, &signature, &Validator::default())?;
        Ok(Instance::of(graph))
    }

    /// The ResourceGraphDefinition by which kro v0.9.3 reconciles any number of instances.
    ///
    /// # Errors
    /// If the definition is faulty, or uses something that kro cannot express. The error names it.
    pub fn to_kro(&self) -> Result<crate::kro::Definition, Error> {
        self.to_kro_with(&Validator::default())
    }

    /// As [`to_kro`](Self::to_kro), with schemas for raw manifests. They outrank those of the generated types.
    pub fn to_kro_with(&self, validator: &Validator) -> Result<crate::kro::Definition, Error> {
        crate::kro::export(&self.graph(&Signature::of::<K>()?)?, validator)
    }

    fn graph(&self, signature: &Arc<Signature>) -> Result<Graph, Error> {
        let key = Key::unique();
        let (mut graph, status) = self.expand(signature, Expression::Variable(key).into())?;
        graph.origin = Some(CompositionInfo::new(signature.clone(), key, None, status));
        Ok(graph)
    }

    /// The objects and the status for `instance`.
    fn expand(&self, signature: &Signature, instance: Tree) -> Result<(Graph, Tree), Error> {
        let kind = &signature.kind.name;
        let mut graph = Graph::new(kind);
        let status = nest::conformed((self.build)(&mut graph, instance), &signature.status, false);
        for overlay in &self.overlays {
            graph.overlay(overlay).map_err(|error| error.about(kind))?;
        }
        graph.guards.push(Guard::new(
            format!("the status of {kind}"),
            status.clone(),
            &signature.status,
        ));
        Ok((graph, status))
    }
}

/// Refuses a composition with an overlay, where that would reach further than the caller's own instance.
pub fn check_no_overlay<K>(
    composition: &Composition<K>,
    danger: &str,
    help: &str,
) -> Result<(), Error> {
    match composition.overlays.first() {
        Some(overlay) => {
            Err(Error::definition(format!("cannot have {overlay:?}: {danger}")).with_help(help))
        }
        None => Ok(()),
    }
}

impl Signature {
    /// The signature of a composition's kind.
    pub fn of<K: Composable>() -> Result<Arc<Self>, Error> {
        let mut crd =
            serde_json::to_value(K::crd()).map_err(|error| Error::definition(error.to_string()))?;
        crd.pointer_mut("/spec/versions/0/schema/openAPIV3Schema")
            .into_iter()
            .for_each(signature::keep_free_form);
        Self::from_crd(&crd)
            .map(Arc::new)
            .map_err(|error| error.about(K::crd_name()))
    }
}

fn checked(graph: &Graph, signature: &Signature, given: &Validator) -> Result<Blueprint, Error> {
    let blueprint = Blueprint::new(graph, None)?;
    types::check(&blueprint, signature, given)?;
    Ok(blueprint)
}

impl CompositionInfo {
    pub(crate) fn new(
        signature: Arc<Signature>,
        key: Key,
        instance: Option<Value>,
        status: Tree,
    ) -> Self {
        Self {
            kind: signature.qualified_kind(),
            key,
            instance,
            status,
            signature,
        }
    }
}

impl<K> Clone for Composition<K> {
    fn clone(&self) -> Self {
        Self {
            build: self.build.clone(),
            overlays: self.overlays.clone(),
            kind: PhantomData,
        }
    }
}

impl<K: Composable> fmt::Debug for Composition<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Composition").field(&K::crd_name()).finish()
    }
}
