//! What crdsmith's generated code builds on: factories, references, composition and deployment.
//!
//! # Features
//!
//! None is on by default, and when one is off its items are absent.
//!
//! | Feature | Adds |
//! |---|---|
//! | `validate` | `validate()` on objects, factories and graphs, and readiness rules in CEL |
//! | `compose` | Compositions, overlays and kro's definitions; implies `validate` and `schemars` |
//! | `client` | `Deployer`, `connect`, and all of `validate` |
//! | `rustls-tls`, `openssl-tls`, `ring`, `aws-lc-rs` | kube's features of those names. The final binary chooses a TLS stack |
//! | `schemars` | `JsonSchema` for generated types |
//!
//! This crate chooses no Kubernetes version: the final binary enables one feature of `k8s-openapi`, such as `latest`.

#[cfg(feature = "validate")]
mod blueprint;
#[cfg(feature = "compose")]
mod compose;
#[cfg(feature = "client")]
pub mod connect;
mod data;
#[cfg(feature = "client")]
pub mod deploy;
mod error;
mod expr;
mod factory;
mod graph;
mod kind;
#[cfg(feature = "compose")]
pub mod kro;
#[cfg(feature = "validate")]
mod manifests;
mod readiness;
#[cfg(feature = "validate")]
pub mod secret;
mod support;
mod template;
#[cfg(feature = "validate")]
mod validate;
#[cfg(feature = "validate")]
mod yaml;

#[cfg(feature = "compose")]
pub use compose::{Composable, Composition, Instance, InstanceRef, Nested, Overlay, SingletonRef};
#[cfg(feature = "validate")]
pub use crdsmith_check::{Cause, Finding, Outcome, Report, Validator};
pub use crdsmith_check::{Evaluator, ReadinessSource, Rules, State, Verdict, VerdictDetails};
#[cfg(feature = "compose")]
pub use crdsmith_runtime_derive::Referable;
#[cfg(feature = "validate")]
pub use crdsmith_schema::{FieldPath, Kind, Source};
pub use data::{IntOrString, UnknownFields};
#[cfg(feature = "client")]
pub use deploy::Deployer;
pub use error::{Error, ErrorKind};
#[cfg(feature = "compose")]
pub use expr::Optional;
pub use expr::{Expr, MetadataRef, ObjectReference, Referable, Reference, cel};
pub use factory::{Factory, ObjectFactory};
pub use graph::{Dependency, Graph, GraphObject, Node, ReadyCheck};
pub use readiness::{Readiness, is_ready, is_ready_by};
pub use template::{Input, Null, Template, Unset};
#[cfg(feature = "validate")]
pub use validate::{GraphReport, ObjectReport, Validate};
pub use {k8s_openapi, kube, serde_json};

/// The traits and macros that code on generated factories needs.
pub mod prelude {
    #[cfg(feature = "validate")]
    pub use crate::Validate;
    #[cfg(feature = "compose")]
    pub use crate::{Composition, Overlay, Referable};
    pub use crate::{
        Factory, Graph, ObjectFactory, Readiness, Reference, list, map, template, text,
    };
}

/// Not for users. Generated code calls only the numbered modules in here, and they only ever grow.
#[doc(hidden)]
pub mod __private {
    pub use crate::support::{internal, v1};
}

/// Includes the modules that `crdsmith_codegen::Config::compile` wrote in this crate's build script.
#[macro_export]
macro_rules! include_crds {
    () => {
        ::core::include!(::core::concat!(
            ::core::env!(
                "OUT_DIR",
                "include_crds! needs a build.rs that calls crdsmith_codegen::Config::compile"
            ),
            "/crdsmith/mod.rs"
        ));
    };
}
