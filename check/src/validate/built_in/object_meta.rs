//! What each built-in kind asks of its name and its finalizers.

use crdsmith_schema_model::KubernetesVersion;
use crdsmith_schema_model::json::items;

use crate::validate::metadata::{self, NameRule};
use crate::validate::validator::Request;
use crate::validate::{Cause, Findings};

pub(super) fn check(request: Request<'_>, is_kubernetes: bool, findings: &mut Findings) {
    let (group, kind) = (request.kind.group.as_str(), request.kind.name.as_str());
    let usual = if is_kubernetes {
        NameRule::Subdomain
    } else {
        NameRule::PathSegment
    };
    let rule = match (group, kind) {
        // These requests are answered and never stored.
        ("authentication.k8s.io" | "authorization.k8s.io", _) => return,
        ("", "Namespace") | ("apps", "StatefulSet") => NameRule::Label,
        ("", "Service") if request.kubernetes >= KubernetesVersion::V1_36 => NameRule::Label,
        ("", "Service") => NameRule::ServiceLabel,
        ("", "ReplicationController") | ("resource.k8s.io", "DeviceClass")
            if request.kubernetes >= KubernetesVersion::V1_35 =>
        {
            NameRule::SubdomainOnceWhole
        }
        ("networking.k8s.io", "IPAddress") => NameRule::IpAddress,
        ("", "Event" | "Binding")
        | ("policy" | "certificates.k8s.io" | "apiregistration.k8s.io", _) => NameRule::PathSegment,
        ("rbac.authorization.k8s.io", _) => NameRule::RbacName,
        _ => usual,
    };
    metadata::check_root(request, rule, findings);
    if request.old.is_some() && rechecks_names(group, kind, request.kubernetes) {
        let at = request.root.key("metadata");
        metadata::check_names(&request.object["metadata"], rule, at, findings);
    }
    if is_kubernetes && !takes_bare_finalizers(group, kind) {
        check_finalizer_domains(request, findings);
    }
}

/// Whether an update is held to the rule for new names, which shows only in `generateName`.
fn rechecks_names(group: &str, kind: &str, release: KubernetesVersion) -> bool {
    match group.trim_end_matches(".k8s.io") {
        "admissionregistration"
        | "discovery"
        | "flowcontrol.apiserver"
        | "node"
        | "rbac.authorization" => true,
        "" => !matches!(kind, "PodTemplate" | "ResourceQuota" | "Service"),
        "batch" => kind == "Job" && release < KubernetesVersion::V1_37,
        "networking" if kind == "NetworkPolicy" => release < KubernetesVersion::V1_35,
        "networking" => kind.starts_with("Ingress"),
        "resource" => kind.starts_with("ResourceClaim"),
        "storage" => kind.ends_with("Class"),
        _ => false,
    }
}

fn takes_bare_finalizers(group: &str, kind: &str) -> bool {
    match group.trim_end_matches(".k8s.io") {
        "admissionregistration" | "apiextensions" | "apiregistration" => true,
        "coordination" | "node" | "policy" => true,
        "" => matches!(kind, "Event" | "Binding"),
        _ => false,
    }
}

fn check_finalizer_domains(request: Request<'_>, findings: &mut Findings) {
    let finalizers = items(&request.object["metadata"]["finalizers"]);
    let metadata = request.root.key("metadata");
    let at = metadata.key("finalizers");
    for (index, finalizer) in finalizers.iter().enumerate() {
        if let Some(name) = finalizer.as_str()
            && !name.contains('/')
            && !is_standard_finalizer(name)
        {
            let message = "is not a standard finalizer";
            let finding = findings.error(Cause::Metadata, at.index(index), message);
            finding.set_help("give it a domain, as in `example.com/cleanup`");
        }
    }
}

pub(super) fn is_standard_finalizer(name: &str) -> bool {
    matches!(name, "kubernetes" | "orphan" | "foregroundDeletion")
}
