//! Ready-made parts for crdsmith's graphs and compositions.
//!
//! - [`helm`]: a chart from an HTTP or OCI repository, installed by Flux.
//! - [`valkey`]: the hyperspike Valkey operator, and a cluster on it.
//! - [`workload`]: a container with its configuration, storage and exposure.

pub mod helm;
pub mod valkey;
pub mod workload;
