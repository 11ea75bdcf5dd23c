//! Releases: the objects of Flux and Argo CD whose controllers install other objects, and may
//! delete them again.

use crdsmith_schema::json::text;
use serde_json::Value;

use crate::object::{Live, finalizers, name_of, namespace_of};
use crate::{ObjectId, ObjectIdExt};

/// An API version and a kind.
pub(super) type Type<'a> = (&'a str, &'a str);

pub(super) const HELM_RELEASE: Type<'_> = ("helm.toolkit.fluxcd.io/v2", "HelmRelease");
pub(super) const KUSTOMIZATION: Type<'_> = ("kustomize.toolkit.fluxcd.io/v1", "Kustomization");
pub(super) const APPLICATION: Type<'_> = ("argoproj.io/v1alpha1", "Application");

/// Pruning this many objects is never too much, however small the instance.
pub(crate) const HANDFUL: usize = 5;

/// In any version.
pub(super) fn is(id: &ObjectId, (api_version, kind): Type<'_>) -> bool {
    id.is(crdsmith_schema::group_of(api_version), kind)
}

/// Whether it is a release whose deletion removes all that it has installed.
pub(super) fn uninstalls(live: Live<'_>) -> bool {
    let spec = &live.object["spec"];
    if is(live.id, KUSTOMIZATION) {
        match text(&spec["deletionPolicy"]) {
            "" | "MirrorPrune" => spec["prune"] == true,
            policy => policy != "Orphan",
        }
    } else if is(live.id, APPLICATION) {
        finalizers(live.object)
            .any(|name| name.starts_with("resources-finalizer.argocd.argoproj.io"))
    } else {
        is(live.id, HELM_RELEASE)
    }
}

/// How many objects deleting it would uninstall. A release of unknown size is more than a handful,
/// counting itself.
pub(super) fn uninstalled(live: Live<'_>) -> usize {
    if !uninstalls(live) {
        return 0;
    }
    let status = &live.object["status"];
    let of_flux = status["inventory"]["entries"].as_array();
    let installed = of_flux.or(status["resources"].as_array());
    installed.map_or(HANDFUL, Vec::len)
}

/// Whether Flux answers this update of a HelmRelease by uninstalling it and installing it anew.
pub(super) fn is_reinstalled(before: Live<'_>, after: &Value) -> bool {
    let (old, new) = (chart_name(before.object), chart_name(after));
    let is_other_chart = old != new && !old.is_empty() && !new.is_empty();
    is(before.id, HELM_RELEASE)
        && (is_other_chart || helm_identity(before.object) != helm_identity(after))
}

/// A chart in a git repository is named by its path, of which only the end counts.
fn chart_name(release: &Value) -> &str {
    let path = text(&release["spec"]["chart"]["spec"]["chart"]);
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The fields by which Helm knows a release, with Flux's defaults.
fn helm_identity(release: &Value) -> [String; 3] {
    let field = |key: &str, default: &str| match text(&release["spec"][key]) {
        "" => default.to_owned(),
        value => value.to_owned(),
    };
    let default_name = match text(&release["spec"]["targetNamespace"]) {
        "" => name_of(release).to_owned(),
        target => format!("{target}-{}", name_of(release)),
    };
    [
        field("releaseName", &default_name),
        field("targetNamespace", namespace_of(release)),
        field("storageNamespace", namespace_of(release)),
    ]
}

pub(super) fn installs_elsewhere(live: Live<'_>) -> bool {
    let spec = &live.object["spec"];
    let server = text(&spec["destination"]["server"]).trim_end_matches('/');
    let is_local = spec["kubeConfig"].is_null()
        && matches!(text(&spec["destination"]["name"]), "" | "in-cluster")
        && matches!(server, "" | "https://kubernetes.default.svc");
    !is_local && uninstalls(live)
}

/// An object's own namespace, and the one that it installs into.
pub(super) fn namespaces_reached(live: Live<'_>) -> impl Iterator<Item = &str> {
    let mut namespaces = vec![live.id.namespace_or_empty()];
    if uninstalls(live) {
        let spec = &live.object["spec"];
        namespaces.push(text(&spec["targetNamespace"]));
        namespaces.push(text(&spec["destination"]["namespace"]));
    }
    namespaces.into_iter().filter(|name| !name.is_empty())
}
