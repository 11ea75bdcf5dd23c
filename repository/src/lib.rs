//! Reads a folder of manifests, kustomizations and charts, and traces each object back to what its
//! author wrote.

mod built;
pub mod chart;
pub mod program;

pub use built::{Aim, Built, Origin, Place, Problem};
