//! Which workloads are the operator of an API group, going by their rights.

use std::collections::HashSet;

use serde_json::Value;

use super::object::{Live, RBAC};
use super::{items, text, workload};

/// The indices of the workloads among `objects` that those same objects let write the group's objects.
pub(super) fn of_group(objects: &[(usize, Live<'_>)], api_group: &str) -> Vec<usize> {
    allowed(objects, api_group, &["update", "patch", "*"])
}

/// Likewise those that may watch them, which every controller does.
pub(super) fn watchers_of_group(objects: &[(usize, Live<'_>)], api_group: &str) -> Vec<usize> {
    allowed(objects, api_group, &["watch", "*"])
}

fn allowed(objects: &[(usize, Live<'_>)], api_group: &str, verbs: &[&str]) -> Vec<usize> {
    let has =
        |list: &Value, words: &[&str]| items(list).iter().any(|item| words.contains(&text(item)));
    let grants =
        |rule: &Value| has(&rule["apiGroups"], &[api_group, "*"]) && has(&rule["verbs"], verbs);
    let rbac = || {
        objects
            .iter()
            .map(|(_, live)| live)
            .filter(|live| live.id.group() == RBAC)
    };
    let mut roles = HashSet::from([("", "cluster-admin")]);
    for role in rbac().filter(|role| items(&role.object["rules"]).iter().any(grants)) {
        roles.insert((role.id.namespace_or_empty(), &role.id.name));
    }
    let mut accounts = HashSet::new();
    for binding in rbac() {
        let (role, namespace) = (&binding.object["roleRef"], binding.id.namespace_or_empty());
        if roles.contains(&(
            if role["kind"] == "Role" {
                namespace
            } else {
                ""
            },
            text(&role["name"]),
        )) {
            accounts.extend(workload::bound_accounts(binding.object, namespace));
        }
    }
    let has_rights = |live: &Live<'_>| {
        workload::pod(live.object).is_some_and(|pod| {
            accounts.contains(&(live.id.namespace_or_empty(), workload::service_account(pod)))
        })
    };
    objects
        .iter()
        .filter(|(_, live)| !live.id.is_custom() && has_rights(live))
        .map(|(index, _)| *index)
        .collect()
}
