//! Tells a kind that the cluster lacks from one that cannot be reached.

use std::time::Duration;

use crdsmith_schema::json::{items, text};
use serde_json::Value;

use super::call::escape;
use super::{Api, Call};
use crate::object::name_of;
use crate::{Error, ErrorKind};

pub(super) const API_SERVICES: &str = "/apis/apiregistration.k8s.io/v1/apiservices";
const CHECK_EVERY: Duration = Duration::from_secs(1);

/// Whether discovery confirms that nothing is served at `url`.
///
/// The API server answers a URL that it has no route for with plain text, as a proxy in front of it
/// would. So the proof is a listing, from the server, that lacks the API version or the resource.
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
    let list = read(api, &version_url, "APIResourceList").await;
    list.is_some_and(|list| find(&list["resources"], "name", plural).is_none())
}

async fn lacks_group(api: &Api, group: &str, version: Option<&str>) -> bool {
    let Some(list) = read(api, "/apis", "APIGroupList").await else {
        return false;
    };
    let Some(found) = find(&list["groups"], "name", group) else {
        return true;
    };
    version.is_some_and(|version| find(&found["versions"], "version", version).is_none())
}

fn find<'a>(list: &'a Value, key: &str, value: &str) -> Option<&'a Value> {
    items(list).iter().find(|item| item[key] == value)
}

async fn read(api: &Api, url: &str, kind: &str) -> Option<Value> {
    let body = api.send_once(&Call::get(url)).await.ok()?.body;
    (body["kind"] == kind).then_some(body)
}

/// Ends once the APIService behind an API version says that it is unavailable.
///
/// It runs beside the request that hangs or fails, since the caller's client may hide a 503 by
/// retrying it for minutes.
pub(super) async fn until_unavailable(api: &Api, group: &str, version: &str) -> Error {
    let name = format!("{version}.{group}");
    let call = Call::get(format!("{API_SERVICES}/{}", escape(&name)));
    loop {
        tokio::time::sleep(CHECK_EVERY).await;
        let service = match api.send_once(&call).await {
            Ok(reply) => reply.body,
            Err(failure) if failure.is_temporary() => continue,
            Err(_) => return std::future::pending().await,
        };
        if let Some(cause) = outage(&service) {
            return Error::new(ErrorKind::Unreachable, cause).with_help("repair it, or delete it");
        }
    }
}

/// Why an APIService is unavailable, if it is.
pub(super) fn outage(service: &Value) -> Option<String> {
    let condition = find(&service["status"]["conditions"], "type", "Available")?;
    let (name, cause) = (name_of(service), text(&condition["message"]));
    (condition["status"] == "False")
        .then(|| format!("the APIService {name} is unavailable: {cause}"))
}
