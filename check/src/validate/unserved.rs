//! The verdict on an object whose kind or version no schema is known for.

use crdsmith_schema_model::built_in::{self, Availability};
use crdsmith_schema_model::spelling::nearest;
use crdsmith_schema_model::{KubernetesVersion, group_of};

use super::wording::clip;
use super::{Cause, Findings, Location};

pub(super) fn report(
    api_version: &str,
    kind: &str,
    release: KubernetesVersion,
    root: Location<'_>,
    findings: &mut Findings,
) {
    let group = group_of(api_version);
    let is_kind = built_in::is_kind(group, kind);
    let at = root.key(if is_kind { "apiVersion" } else { "kind" });
    let preferred = release.preferred_api_version(group, kind);
    let use_preferred = preferred.map(|preferred| format!("use {preferred}"));

    let (message, help) = match release.availability(api_version, kind) {
        Availability::Optional => {
            let message =
                format!("Kubernetes {release} does not serve {kind} in {api_version} by default");
            let load = "load the OpenAPI document of a cluster that serves it";
            let help = use_preferred.map_or(load.to_owned(), |other| format!("{other}, or {load}"));
            findings
                .unchecked(Cause::Version, at, message)
                .set_help(help);
            return;
        }
        Availability::AddedIn(first) => (
            format!("Kubernetes {release} does not serve {kind} in {api_version}"),
            format!("Kubernetes {first} adds it"),
        ),
        Availability::RemovedIn(minor) => (
            format!("Kubernetes 1.{minor} removed {kind} from {api_version}"),
            use_preferred.unwrap_or_else(|| "no version of it is served by default".to_owned()),
        ),
        _ if is_kind => (
            format!("{kind} is not served in {}", clip(api_version)),
            use_preferred.unwrap_or_else(|| first_release_help(group, kind)),
        ),
        _ if built_in::unknown_kind(api_version, kind).is_some() => (
            "no such kind is served in this apiVersion".to_owned(),
            unknown_kind_help(api_version, kind, release),
        ),
        _ => {
            let (kind, api_version) = (clip(kind), clip(api_version));
            let message = format!("no schema is known for `{kind}` in `{api_version}`");
            let finding = findings.unchecked(Cause::NoSchema, at, message);
            finding.set_help("check its spelling, or load its CRD");
            return;
        }
    };
    findings.error(Cause::Version, at, message).set_help(help);
}

fn first_release_help(group: &str, kind: &str) -> String {
    for release in KubernetesVersion::ALL {
        if let Some(api_version) = release.preferred_api_version(group, kind) {
            return format!("Kubernetes {release} adds it, in {api_version}");
        }
    }
    "it has only alpha or beta versions".to_owned()
}

/// A kind of the same `apiVersion` is likelier to be meant than a nearer one elsewhere.
fn unknown_kind_help(api_version: &str, kind: &str, release: KubernetesVersion) -> String {
    let is_misplaced = release.preferred_api_version("", kind).is_some();
    let siblings = release.kind_names().filter(|&(own, _)| own == api_version);
    if !is_misplaced && let Some(meant) = nearest(kind, siblings.map(|(_, name)| name)) {
        return format!("did you mean `{meant}`, in {api_version}?");
    }
    let removed =
        "it may have been removed; a custom resource's apiVersion is like `example.com/v1`";
    built_in::suggestion(kind).unwrap_or_else(|| removed.to_owned())
}
