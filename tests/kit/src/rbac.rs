//! Gives users their rights.

use k8s_openapi::api::authorization::v1::SubjectAccessReview;
use k8s_openapi::api::rbac::v1::{ClusterRole, ClusterRoleBinding, RoleBinding};
use kube::ResourceExt;
use kube::api::{Api, PostParams};
use serde_json::{Value, from_value, json};

use crate::process::wait_for;
use crate::{Access, Result};

pub(crate) fn grant(
    admin: &Access,
    user: &str,
    namespace: Option<&str>,
    rules: Value,
) -> Result<()> {
    let post = PostParams::default();
    let mut rules: Vec<Value> = from_value(rules)?;
    let role = admin.call(async |client| {
        // A right that means nothing, and that only this grant gives, shows when the authorizer has
        // seen the grant.
        let name = format!("{user}-{:x}", crate::random());
        rules.push(json!({"apiGroups": ["testkit.invalid"], "resources": [name], "verbs": ["get"]}));
        let role: ClusterRole = from_value(json!({"metadata": {"name": name}, "rules": rules}))?;
        let binding = json!({
            "metadata": {"name": name},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": name},
            "subjects": [{"kind": "User", "name": user}],
        });
        let role = Api::all(client.clone()).create(&post, &role).await?;
        if let Some(namespace) = namespace {
            Api::<RoleBinding>::namespaced(client, namespace).create(&post, &from_value(binding)?).await?;
        } else {
            Api::<ClusterRoleBinding>::all(client).create(&post, &from_value(binding)?).await?;
        }
        Ok(role.name_any())
    })?;

    let right = json!({"group": "testkit.invalid", "resource": role, "verb": "get", "namespace": namespace});
    let review: SubjectAccessReview =
        from_value(json!({"spec": {"user": user, "resourceAttributes": right}}))?;
    let holds = async |client| {
        Ok(Api::all(client)
            .create(&post, &review)
            .await?
            .status
            .is_some_and(|it| it.allowed))
    };
    wait_for("the grant to hold", || admin.call(holds))
}
