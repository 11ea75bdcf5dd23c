//! Tells a kind that the cluster lacks from one that cannot be reached.

use std::time::Duration;

use serde_json::Value;

use super::api::escape;
use super::{Api, Call};
use crate::{items, text};

const CHECK_EVERY: Duration = Duration::from_secs(1);

/// Whether discovery confirms that nothing is served at `url`.
///
/// The API server answers a URL that it has no route for with plain text, as a proxy in front of it would. So the
/// proof is a listing, from the server, that lacks the API version or the resource.
pub(super) async fn is_absent(api: &Api, url: &str) -> bool {
    let path = url.split('?').next().unwrap_or_default();
    let segments: Vec<&str> = path.split('/').skip(1).collect();
    let (version_url, rest) = match segments[..] {
        ["apis", group] => return lacks_group(api, group, None).await,
        ["apis", group, version, ref rest @ ..] => {
            if lacks_group(api, group, Some(version)).await {
                return true;
            }
            (format!("/apis/{group}/{version}"), rest)
        }
        ["api", "v1", ref rest @ ..] => ("/api/v1".to_owned(), rest),
        // The core group has no other version.
        ["api", _, ..] => return true,
        _ => return false,
    };
    let (["namespaces", _, plural, ..] | [plural, ..]) = rest else {
        return false;
    };
    let Some(list) = read(api, version_url, "APIResourceList").await else {
        return false;
    };
    !items(&list["resources"])
        .iter()
        .any(|resource| resource["name"] == *plural)
}

async fn lacks_group(api: &Api, group: &str, version: Option<&str>) -> bool {
    let Some(list) = read(api, "/apis".to_owned(), "APIGroupList").await else {
        return false;
    };
    let Some(found) = items(&list["groups"])
        .iter()
        .find(|found| found["name"] == group)
    else {
        return true;
    };
    version.is_some_and(|version| {
        !items(&found["versions"])
            .iter()
            .any(|served| served["version"] == version)
    })
}

async fn read(api: &Api, url: String, kind: &str) -> Option<Value> {
    let body = api.send_once(&Call::get(url)).await.ok()?.body;
    (body["kind"] == kind).then_some(body)
}

/// Ends, with the cause, once the APIService behind an API version says that it is unavailable.
///
/// It runs beside the request that hangs or fails, since the caller's client may hide a 503 by retrying it for minutes.
pub(super) async fn until_unavailable(api: &Api, group: &str, version: &str) -> String {
    let name = format!("{version}.{group}");
    let call = Call::get(format!(
        "/apis/apiregistration.k8s.io/v1/apiservices/{}",
        escape(&name)
    ));
    loop {
        tokio::time::sleep(CHECK_EVERY).await;
        let service = match api.send_once(&call).await {
            Ok(reply) => reply.body,
            Err(failure) if failure.is_temporary() => continue,
            Err(_) => return std::future::pending().await,
        };
        let is_down =
            |condition: &&Value| condition["type"] == "Available" && condition["status"] == "False";
        if let Some(condition) = items(&service["status"]["conditions"]).iter().find(is_down) {
            let cause = text(&condition["message"]);
            return format!(
                "the APIService {name} is unavailable: {cause}\n  help: repair it, or delete it"
            );
        }
    }
}
