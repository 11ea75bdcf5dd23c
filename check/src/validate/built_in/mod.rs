//! Kinds that the server implements itself. Its Go code judges them, so their schemas give only the
//! structure.
//!
//! The rules beyond the structure have one file for each API group. [`check`] calls those for a
//! whole object, and [`check_struct`] those for a Go type wherever it occurs.

mod apiextensions;
mod batch;
mod core;
mod object_meta;
mod required;

use crdsmith_schema::embed::definition_name;

pub use self::core::check_secret_keys;
use super::Findings;
use super::decode::{Decoder, Struct};
use super::validator::Request;

pub(super) fn check(request: Request<'_>, findings: &mut Findings) {
    let Request { kind, version, .. } = request;
    let definition = definition_name(version).unwrap_or_default();
    let mut decoder = Decoder::new(&kind.definitions, check_struct, findings);
    decoder.visit(request.object, &version.schema, definition, request.root);
    object_meta::check(request, is_kubernetes(definition), findings);
    match kind.group.as_str() {
        "" => core::check(request, findings),
        "apiextensions.k8s.io" => apiextensions::check(request, findings),
        "batch" => batch::check(request, findings),
        _ => {}
    }
}

fn check_struct(found: Struct<'_>, findings: &mut Findings) {
    required::check(&found, findings);
    core::check_struct(&found, findings);
}

/// Whether a definition is kube-apiserver's, and not that of an aggregated server.
fn is_kubernetes(definition: &str) -> bool {
    let prefixes = [
        "io.k8s.api.",
        "io.k8s.apimachinery.",
        "io.k8s.apiextensions-apiserver.",
        "io.k8s.kube-aggregator.",
    ];
    prefixes.iter().any(|prefix| definition.starts_with(prefix))
}
