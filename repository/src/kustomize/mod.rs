//! Builds kustomizations with the user's `kustomize` or `kubectl`.
//!
//! A kustomization is read as a list of steps, one for each item or field. The program never sees
//! the user's own file, but a copy with only the steps that can run offline. That keeps it from
//! connecting, and lets a failure be narrowed down to one step.

mod build;
pub(crate) mod complaint;
mod library;
mod origin;
mod plan;
mod program;
mod step;
mod step_reader;
mod written_path;

pub(crate) use build::{Build, build};
pub(crate) use library::{Kustomization, Library};
pub(crate) use plan::Plan;
pub(crate) use program::build_in_place;
pub(crate) use step::{Link, Step};
