//! Naming objects, and the marks by which an instance knows its own.

use std::fmt;

use crdsmith_schema::{group_of, printable};
use serde::Serialize;
use serde_json::Value;

use super::{digest, fields, items, text};
use crate::Error;

/// Selects an instance's objects for people and for watches. It decides nothing, since operators copy labels.
pub(crate) const INSTANCE_LABEL: &str = "crdsmith.dev/instance";
const MANAGER_PREFIX: &str = "crdsmith:";
const MAX_MANAGER_LENGTH: usize = 128;
pub(crate) const RBAC: &str = "rbac.authorization.k8s.io";
pub(crate) const ADMISSION: &str = "admissionregistration.k8s.io";
/// Recorded in place of a UID when the inventory has been restored from a backup, which makes every UID new.
pub(crate) const RESTORED: &str = "restored";

/// Names one object. It prints as `Kind namespace/name`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ObjectId {
    /// Such as `apps/v1`.
    pub api_version: String,
    /// Such as `Deployment`.
    pub kind: String,
    /// `None` for a cluster-scoped object.
    pub namespace: Option<String>,
    /// Its `metadata.name`.
    pub name: String,
}

/// Equal for all versions of one object.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Identity(String);

impl ObjectId {
    pub(crate) fn identity(&self) -> Identity {
        let namespace = self.namespace_or_empty();
        Identity(
            [
                group_of(&self.api_version),
                &self.kind,
                namespace,
                &self.name,
            ]
            .join("/"),
        )
    }

    pub(crate) fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && group_of(&self.api_version) == group
    }

    pub(crate) fn is_namespace(&self) -> bool {
        self.is("", "Namespace")
    }

    pub(crate) fn is_claim(&self) -> bool {
        self.is("", "PersistentVolumeClaim")
    }

    pub(crate) fn is_volume(&self) -> bool {
        self.is("", "PersistentVolume")
    }

    pub(crate) fn is_crd(&self) -> bool {
        self.is("apiextensions.k8s.io", "CustomResourceDefinition")
    }

    pub(crate) fn is_job_or_pod(&self) -> bool {
        self.is("batch", "Job") || self.is("", "Pod")
    }

    pub(crate) fn group(&self) -> &str {
        group_of(&self.api_version)
    }

    /// Whether an operator, and not Kubernetes itself, acts on it.
    pub(crate) fn is_custom(&self) -> bool {
        const BUILT_IN: &str = "admissionregistration apiextensions apiregistration certificates coordination discovery \
            events flowcontrol.apiserver networking node rbac.authorization resource scheduling storage";
        match self.group().strip_suffix(".k8s.io") {
            Some(stem) => !BUILT_IN.split(' ').any(|known| known == stem),
            None => self.group().contains('.'),
        }
    }

    pub(crate) fn namespace_or_empty(&self) -> &str {
        self.namespace.as_deref().unwrap_or_default()
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let namespace = self
            .namespace
            .as_ref()
            .map(|namespace| format!("{namespace}/"))
            .unwrap_or_default();
        f.pad(&printable(&format!(
            "{} {namespace}{}",
            self.kind, self.name
        )))
    }
}

pub(crate) fn uid(object: &Value) -> &str {
    text(&object["metadata"]["uid"])
}

pub(crate) fn is_terminating(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

/// Whether an object has this condition, with the status `True`.
pub(crate) fn is_true(object: &Value, condition: &str) -> bool {
    items(&object["status"]["conditions"])
        .iter()
        .any(|it| it["type"] == condition && it["status"] == "True")
}

/// Whether it is a Job or a Pod that has run to its end without a fault.
pub(crate) fn has_succeeded(object: &Value) -> bool {
    match text(&object["apiVersion"]) {
        "batch/v1" => is_true(object, "Complete"),
        "v1" => object["status"]["phase"] == "Succeeded",
        _ => false,
    }
}

/// Whether it is a Job that has succeeded, and that the cluster deletes by itself.
pub(crate) fn is_finished(object: &Value) -> bool {
    object["spec"]["ttlSecondsAfterFinished"].is_number() && has_succeeded(object)
}

/// One instance.
pub(crate) struct Owner {
    pub(crate) name: String,
    /// Where its inventory is, and where objects go that name no namespace.
    pub(crate) namespace: String,
    /// Its field manager in server-side apply.
    pub(crate) manager: String,
}

impl Owner {
    pub(crate) fn new(name: &str, namespace: &str) -> Result<Self, Error> {
        check_label("an instance", name)?;
        check_label("a namespace", namespace)?;
        let mut manager = format!("{MANAGER_PREFIX}{namespace}/{name}");
        if manager.len() > MAX_MANAGER_LENGTH {
            let hash = digest::of_text(&manager);
            manager.truncate(MAX_MANAGER_LENGTH - hash.len());
            manager.push_str(&hash);
        }
        Ok(Self {
            name: name.to_owned(),
            namespace: namespace.to_owned(),
            manager,
        })
    }

    /// The name of the inventory's head and of the lock.
    pub(crate) fn state_name(&self) -> String {
        format!("crdsmith-{}", self.name)
    }

    pub(crate) fn selector(&self) -> String {
        format!("{INSTANCE_LABEL}={}", self.name)
    }

    /// Whether a live object is this instance's, given the UID that the inventory has for its name.
    pub(crate) fn owns(&self, live: &Value, recorded_uid: Option<&str>) -> bool {
        let has_written = self.has_written(live);
        match recorded_uid {
            None | Some(RESTORED) => has_written,
            // An instance that adopts an object takes the last one's mark off it.
            Some(recorded) => recorded == uid(live) && (has_written || self.rival(live).is_none()),
        }
    }

    pub(crate) fn has_written(&self, live: &Value) -> bool {
        fields::managers(live).any(|manager| manager == self.manager)
    }

    /// Whether an object that this instance does not own may well be a copy of its own, as a restore makes them.
    pub(crate) fn may_own(&self, live: &Value, recorded_uid: Option<&str>) -> bool {
        let is_marked =
            live["metadata"]["labels"][INSTANCE_LABEL] == *self.name || self.has_written(live);
        self.rival(live).is_none()
            && (recorded_uid == Some(RESTORED) || (recorded_uid.is_some() && is_marked))
    }

    /// Whether an apply may write the object without being told to adopt it. Not every backup keeps the managers.
    pub(crate) fn recognises(&self, live: &Value, recorded_uid: Option<&str>) -> bool {
        let has_label = live["metadata"]["labels"][INSTANCE_LABEL] == *self.name;
        self.owns(live, recorded_uid)
            || (recorded_uid == Some(RESTORED) && has_label && self.rival(live).is_none())
    }

    /// Another instance that has written the object, as `namespace/name`.
    pub(crate) fn rival<'a>(&self, live: &'a Value) -> Option<&'a str> {
        fields::managers(live).find_map(|manager| self.as_rival(manager))
    }

    pub(crate) fn as_rival<'a>(&self, manager: &'a str) -> Option<&'a str> {
        manager
            .strip_prefix(MANAGER_PREFIX)
            .filter(|_| manager != self.manager)
    }

    /// Why a live object that is not this instance's may not be written.
    pub(crate) fn refusal(&self, live: &Value, recorded_uid: Option<&str>) -> String {
        match (self.rival(live), recorded_uid) {
            (Some(rival), _) => format!("it belongs to the instance {rival}"),
            (None, Some(RESTORED)) => {
                "it is not known to have been restored with the inventory".to_owned()
            }
            (None, Some(_)) => "someone else has deleted it and created it again".to_owned(),
            (None, None) => "it exists, and this instance did not create it".to_owned(),
        }
    }
}

pub(crate) fn check_label(what: &str, name: &str) -> Result<(), Error> {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    if (1..=63).contains(&name.len())
        && name.chars().all(is_allowed)
        && name.trim_matches('-') == name
    {
        return Ok(());
    }
    Err(Error::definition(format!(
        "{name:?} cannot be the name of {what}\n  help: use up to 63 lower-case letters and digits, with `-` between them"
    )))
}

/// An object with its name, as the cluster has it or is about to.
#[derive(Clone, Copy)]
pub(crate) struct Live<'a> {
    pub(crate) id: &'a ObjectId,
    pub(crate) object: &'a Value,
}
