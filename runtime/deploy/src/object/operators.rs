//! Which workloads are the operator of an API group, going by their rights.

use std::collections::HashSet;

use crdsmith_schema::json::{items, text};
use serde_json::Value;

use super::{Live, RBAC};
use crate::{ObjectIdExt, workload};

/// The indices of the workloads among `objects` that those same objects let write the group's
/// objects.
pub(crate) fn of_group(objects: &[(usize, Live<'_>)], api_group: &str) -> Vec<usize> {
    allowed(objects, api_group, &["update", "patch", "*"])
}

/// Likewise those that may watch them, which every controller does.
pub(crate) fn watchers_of_group(objects: &[(usize, Live<'_>)], api_group: &str) -> Vec<usize> {
    allowed(objects, api_group, &["watch", "*"])
}

fn allowed(objects: &[(usize, Live<'_>)], api_group: &str, verbs: &[&str]) -> Vec<usize> {
    let grants = |rule: &Value| {
        has_any(&rule["apiGroups"], &[api_group, "*"]) && has_any(&rule["verbs"], verbs)
    };
    let rbac = objects.iter().filter(|(_, live)| live.id.group() == RBAC);
    let mut roles = HashSet::from([("", "cluster-admin")]);
    for (_, role) in rbac.clone() {
        if items(&role.object["rules"]).iter().any(grants) {
            roles.insert((role.id.namespace_or_empty(), &role.id.name));
        }
    }
    let mut accounts = HashSet::new();
    for (_, binding) in rbac {
        let namespace = binding.id.namespace_or_empty();
        let role = &binding.object["roleRef"];
        let scope = if role["kind"] == "Role" {
            namespace
        } else {
            ""
        };
        if roles.contains(&(scope, text(&role["name"]))) {
            accounts.extend(workload::bound_accounts(binding.object, namespace));
        }
    }
    let mut workloads = Vec::new();
    for &(index, Live { id, object }) in objects {
        if !id.is_custom()
            && let Some(pod) = workload::pod(object)
            && accounts.contains(&(id.namespace_or_empty(), workload::service_account(pod)))
        {
            workloads.push(index);
        }
    }
    workloads
}

fn has_any(list: &Value, words: &[&str]) -> bool {
    items(list).iter().any(|item| words.contains(&text(item)))
}
