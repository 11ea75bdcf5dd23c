//! What the deployer asks of an object's name.

use crdsmith_runtime_core::outcome::ObjectId;

/// An [`ObjectId`] without the version, which makes no difference to the cluster.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Identity(String);

pub(crate) trait ObjectIdExt {
    /// What is equal for all versions of this object.
    fn identity(&self) -> Identity;

    /// Its namespace, which is empty for a cluster-scoped object.
    fn namespace_or_empty(&self) -> &str;

    fn is_namespace(&self) -> bool;

    /// Whether it is a PersistentVolumeClaim.
    fn is_claim(&self) -> bool;

    /// Whether it is a PersistentVolume.
    fn is_volume(&self) -> bool;

    fn is_crd(&self) -> bool;

    /// Whether it is a Job or a Pod, which can run to an end.
    fn is_job_or_pod(&self) -> bool;

    /// Whether an operator, and not Kubernetes itself, acts on it.
    fn is_custom(&self) -> bool;
}

impl ObjectIdExt for ObjectId {
    fn identity(&self) -> Identity {
        let namespace = self.namespace_or_empty();
        Identity([self.group(), &self.kind, namespace, &self.name].join("/"))
    }

    fn namespace_or_empty(&self) -> &str {
        self.namespace.as_deref().unwrap_or_default()
    }

    fn is_namespace(&self) -> bool {
        self.is("", "Namespace")
    }

    fn is_claim(&self) -> bool {
        self.is("", "PersistentVolumeClaim")
    }

    fn is_volume(&self) -> bool {
        self.is("", "PersistentVolume")
    }

    fn is_crd(&self) -> bool {
        crdsmith_schema::is_crd(&self.api_version, &self.kind)
    }

    fn is_job_or_pod(&self) -> bool {
        self.is("batch", "Job") || self.is("", "Pod")
    }

    fn is_custom(&self) -> bool {
        !crdsmith_schema::built_in::is_group(self.group())
    }
}
