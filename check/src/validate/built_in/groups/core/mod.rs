//! The core group, which is too large for one file.

mod annotations;
mod config;
mod container;
mod persistent;
mod pod;
mod pod_update;
mod quota;
mod resources;
mod scheduling;
mod security;
mod service;
mod service_update;
mod volumes;

pub(super) use self::pod::containers;
pub(super) use self::pod_update::take_node_affinity;
pub(super) use self::resources::{container_resource_name, is_extended_resource, overhead};
pub(super) use self::scheduling::toleration_identity;
use crate::validate::built_in::rule::Rules;

pub(super) const FILES: &[Rules] = &[
    annotations::RULES,
    config::RULES,
    container::RULES,
    persistent::RULES,
    pod::RULES,
    pod_update::RULES,
    quota::RULES,
    resources::RULES,
    scheduling::RULES,
    security::RULES,
    service::RULES,
    service_update::RULES,
    volumes::RULES,
];
