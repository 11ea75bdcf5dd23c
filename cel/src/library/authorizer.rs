//! The functions that only admission has. They need a cluster, so they are checked but never run.

use super::Param::{Bool, Named, Str};
use super::{Function, Param, Signature, global, method};

pub(crate) const AUTHORIZER: &str = "kubernetes.authorization.Authorizer";
pub(crate) const RESOURCE_CHECK: &str = "kubernetes.authorization.ResourceCheck";

const GROUP: Param = Named("kubernetes.authorization.GroupCheck");
const PATH: Param = Named("kubernetes.authorization.PathCheck");
const RESOURCE: Param = Named(RESOURCE_CHECK);
const DECISION: Param = Named("kubernetes.authorization.Decision");

const NARROW: &[Signature] = &[(&[RESOURCE, Str], RESOURCE)];

const fn declared(name: &'static str, signatures: &'static [Signature]) -> Function {
    method(name, signatures, |args| Err(args.mismatch()))
}

#[rustfmt::skip]
pub(crate) const FUNCTIONS: &[Function] = &[
    declared("serviceAccount", &[(&[Named(AUTHORIZER), Str, Str], Named(AUTHORIZER))]),
    declared("path", &[(&[Named(AUTHORIZER), Str], PATH)]),
    declared("group", &[(&[Named(AUTHORIZER), Str], GROUP)]),
    declared("resource", &[(&[GROUP, Str], RESOURCE)]),
    declared("subresource", NARROW),
    declared("namespace", NARROW),
    declared("name", NARROW),
    declared("fieldSelector", NARROW),
    declared("labelSelector", NARROW),
    declared("check", &[(&[PATH, Str], DECISION), (&[RESOURCE, Str], DECISION)]),
    declared("allowed", &[(&[DECISION], Bool)]),
    declared("errored", &[(&[DECISION], Bool)]),
    declared("error", &[(&[DECISION], Str)]),
    declared("reason", &[(&[DECISION], Str)]),
];

/// What a mutation has besides.
pub(crate) const PATCHES: &[Function] =
    &[global("jsonpatch.escapeKey", &[(&[Str], Str)], |args| {
        Err(args.mismatch())
    })];
