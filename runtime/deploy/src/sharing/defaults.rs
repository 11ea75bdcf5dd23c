//! Defaults that the server derives from other fields, and then keeps when those fields change.

use crdsmith_schema::FieldPath;
use crdsmith_schema::json::{items, text};
use serde_json::{Value, json};

use super::Managers;
use crate::desired::items_mut;
use crate::{ObjectId, ObjectIdExt, workload};

/// Sends an empty value for each such default that is out of date, so that the server derives it
/// again.
pub(super) fn refresh(id: &ObjectId, desired: &mut Value, live: &Value, managers: &Managers<'_>) {
    let theirs = &managers.of_others();
    if id.is("networking.k8s.io", "NetworkPolicy") {
        refresh_policy_types(desired, live, theirs);
    } else if !id.is_custom() && !id.is("", "Pod") {
        refresh_account(desired, live, managers.ours(), theirs);
        refresh_volumes(desired, live);
    }
}

/// A claim that names no class or volume takes any, and the server never lets go of those that it
/// has.
pub(super) fn keep_binding(claim: &Value, managers: &mut Managers<'_>) {
    for field in ["storageClassName", "volumeName"] {
        if claim["spec"].get(field).is_none() {
            managers.release(&FieldPath::from_iter(["spec", field]));
        }
    }
}

/// Otherwise a first egress rule would have no effect, and dropping the last would deny all egress.
fn refresh_policy_types(desired: &mut Value, live: &Value, theirs: &Value) {
    let has_egress = !items(&desired["spec"]["egress"]).is_empty();
    let covers_egress = items(&live["spec"]["policyTypes"]).contains(&json!("Egress"));
    let theirs = &theirs["f:spec"];
    let is_theirs = !theirs["f:policyTypes"].is_null() || !theirs["f:egress"].is_null();
    if has_egress != covers_egress
        && !is_theirs
        && let Some(Value::Object(spec)) = desired.get_mut("spec")
    {
        spec.entry("policyTypes").or_insert(json!([]));
    }
}

/// The server copies `serviceAccountName` to the older `serviceAccount`, and from there puts a
/// dropped name back.
fn refresh_account(desired: &mut Value, live: &Value, ours: &Value, theirs: &Value) {
    let Some(pointer) = workload::pointer(desired) else {
        return;
    };
    let spec = format!("{}/f:spec", pointer.replace('/', "/f:"));
    let has_set = |tree: &Value, field| tree.pointer(&format!("{spec}/f:{field}")).is_some();
    let has_account =
        workload::pod(live).is_some_and(|pod| !text(&pod["spec"]["serviceAccountName"]).is_empty());
    let is_theirs = has_set(theirs, "serviceAccountName") || has_set(theirs, "serviceAccount");
    if has_account
        && has_set(ours, "serviceAccountName")
        && !is_theirs
        && let Some(spec) = workload::pod_mut(desired).and_then(|pod| pod["spec"].as_object_mut())
        && spec.get("serviceAccountName").is_none_or(|name| name == "")
    {
        spec.entry("serviceAccount").or_insert(json!(""));
    }
}

/// A volume without a source gets an `emptyDir`, and the server then refuses any other source
/// beside it.
fn refresh_volumes(desired: &mut Value, live: &Value) {
    let (Some(pod), Some(old)) = (workload::pod_mut(desired), workload::pod(live)) else {
        return;
    };
    for volume in items_mut(&mut pod["spec"], "volumes") {
        let is_default =
            |old: &Value| old["name"] == volume["name"] && old["emptyDir"] == json!({});
        if items(&old["spec"]["volumes"]).iter().any(is_default)
            && let Some(fields) = volume.as_object_mut()
            && fields.len() > 1
        {
            fields.entry("emptyDir").or_insert(Value::Null);
        }
    }
}
