//! Graphs and compositions of Kubernetes objects, and their forms as plain YAML and for kro.
//!
//! Programs use these through `crdsmith-runtime`. A back end, such as the deployer, starts from a
//! graph's blueprint.

#[cfg(feature = "compose")]
pub mod backend;
#[cfg(feature = "validate")]
pub mod blueprint;
#[cfg(feature = "compose")]
pub mod compose;
pub mod graph;
#[cfg(feature = "compose")]
pub mod kro;
#[cfg(feature = "validate")]
pub mod manifests;
#[cfg(feature = "validate")]
mod old_names;
#[cfg(feature = "validate")]
pub mod secret;
#[cfg(feature = "validate")]
mod validate;
#[cfg(feature = "validate")]
mod yaml;

#[cfg(feature = "compose")]
pub use compose::{Composable, Composition, Instance, InstanceRef, Nested, Overlay, SingletonRef};
#[cfg(feature = "validate")]
use crdsmith_check::Validator;
use crdsmith_runtime_core::*;
pub use graph::{Dependency, Graph, Node, ReadyCheck};
