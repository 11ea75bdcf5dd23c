//! Naming objects, and the marks by which an instance knows its own.

use serde_json::Value;

use super::{digest, fields, items, text};
use crate::{Error, ObjectId};

/// Selects an instance's objects for people and for watches. It decides nothing, since operators copy labels.
pub(crate) const INSTANCE_LABEL: &str = "crdsmith.dev/instance";
const MANAGER_PREFIX: &str = "crdsmith:";
const MAX_MANAGER_LENGTH: usize = 128;
pub(crate) const RBAC: &str = "rbac.authorization.k8s.io";
pub(crate) const ADMISSION: &str = "admissionregistration.k8s.io";
/// Recorded in place of a UID when the inventory has been restored from a backup, which makes every UID new.
pub(crate) const RESTORED: &str = "restored";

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
