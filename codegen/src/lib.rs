//! Generates typed Rust factories with readiness evaluators from Kubernetes CRDs.
//!
//! In `build.rs`:
//!
//! ```no_run
//! fn main() -> Result<(), crdsmith_codegen::Error> {
//!     crdsmith_codegen::Config::new().input("crd-sources").compile()
//! }
//! ```
//!
//! The crate then calls `crdsmith_runtime::include_crds!()`, which gives it a module for each group and version.
//!
//! Readiness rules in CEL need the `cel` feature.
#![allow(clippy::needless_doctest_main, reason = "a build script is its `main`")]

mod config;
mod core_types;
mod cycles;
#[allow(missing_docs, reason = "public only to the command")]
mod emit;
mod engine;
mod error;
mod input;
#[allow(missing_docs, reason = "public only to the command")]
mod job;
mod lower;
mod merge;
mod model;
mod naming;
mod options;
#[allow(missing_docs, reason = "public only to the command")]
mod output;
mod overrides;
mod promises;
mod readiness;
mod record;
mod selector;
#[allow(missing_docs, reason = "public only to the command")]
mod sources;

pub use config::Config;
pub use crdsmith_check::Rules;
pub use error::Error;
pub use options::Part;

/// What the `crdsmith` command needs, which pins this crate's exact version. It may change in any release.
#[doc(hidden)]
pub mod __cli {
    pub use crate::emit::manifest::{Package, Runtime};
    pub use crate::job::{BrokenPromise, Generated, GeneratedKind, Job};
    pub use crate::options::Options;
    pub use crate::output::Changes;
    pub use crate::sources::{Lock, Pin, PinnedFile, Project, SourceSpec, cache, sha256};
}
