//! Defaults that the server derives from other fields, and then keeps when those fields change.

use crdsmith_schema::FieldPath;
use serde_json::{Value, json};

use super::Managers;
use crate::{ObjectId, items, text, workload};

/// Sends an empty value for each such default that is out of date, so that the server derives it again.
///
/// `ours` and `theirs` are `managedFields` trees.
pub(super) fn refresh(
    id: &ObjectId,
    desired: &mut Value,
    live: &Value,
    ours: &Value,
    theirs: &Value,
) {
    if id.is("networking.k8s.io", "NetworkPolicy") {
        refresh_policy_types(desired, live, theirs);
    } else if !id.is_custom() && !id.is("", "Pod") {
        refresh_account(desired, live, ours, theirs);
        refresh_volumes(desired, live);
    }
}

/// A claim that names no class or volume takes any, and the server never lets go of those that it has.
pub(super) fn keep_binding(claim: &Value, managers: &mut Managers<'_>) {
    for field in ["storageClassName", "volumeName"] {
        if claim["spec"].get(field).is_none() {
            managers.release(&FieldPath::from_iter(["spec", field]));
        }
    }
}

/// Otherwise a first egress rule would have no effect, and dropping the last would deny all egress.
fn refresh_policy_types(desired: &mut Value, live: &Value, theirs: &Value) {
    let Some(spec) = desired.get_mut("spec").and_then(Value::as_object_mut) else {
        return;
    };
    let has_egress = spec
        .get("egress")
        .is_some_and(|rules| !items(rules).is_empty());
    let covers_egress = items(&live["spec"]["policyTypes"]).contains(&json!("Egress"));
    let is_theirs = ["f:policyTypes", "f:egress"]
        .iter()
        .any(|field| !theirs["f:spec"][field].is_null());
    if has_egress != covers_egress && !is_theirs {
        spec.entry("policyTypes").or_insert(json!([]));
    }
}

/// The server copies `serviceAccountName` to the older `serviceAccount`, and from there puts a dropped name back.
fn refresh_account(desired: &mut Value, live: &Value, ours: &Value, theirs: &Value) {
    let Some(pointer) = workload::pointer(desired) else {
        return;
    };
    let has_set = |tree: &Value, field: &str| {
        tree.pointer(&format!("{}/f:spec/f:{field}", pointer.replace('/', "/f:")))
            .is_some()
    };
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

/// A volume without a source gets an `emptyDir`, and the server then refuses any other source beside it.
fn refresh_volumes(desired: &mut Value, live: &Value) {
    let (Some(pod), Some(old)) = (workload::pod_mut(desired), workload::pod(live)) else {
        return;
    };
    for volume in pod["spec"]
        .get_mut("volumes")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
    {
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
