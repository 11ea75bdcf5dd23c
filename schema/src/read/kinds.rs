//! The kinds that a document defines, whatever it is.

use std::collections::BTreeMap;

use openapiv3::Paths;
use serde::Deserialize;
use serde_json::Value;

use crate::json::text;
use crate::{Endpoint, Error, FieldPath, Identity, Kind, is_crd};

pub(super) fn defines_crd(document: &Value) -> bool {
    // A CRD that lacks its `apiVersion` is refused, and not passed over.
    let api_version = document["apiVersion"].as_str();
    let api_version = api_version.unwrap_or("apiextensions.k8s.io/v1");
    is_crd(api_version, text(&document["kind"]))
}

pub(super) fn kinds(document: &Value) -> Result<Vec<Kind>, Error> {
    if defines_crd(document) {
        Kind::from_crd(document).map(|kind| vec![kind])
    } else if document["openapi"].is_string() && document.get("kind").is_none() {
        Kind::from_openapi(document, endpoints(&read_paths(&document["paths"])?))
    } else if document["swagger"].is_string() && document.get("definitions").is_some() {
        Err(Error::new("this is an OpenAPI v2 document")
            .with_remedy("use the v3 documents, which a cluster serves below /openapi/v3"))
    } else {
        Ok(Vec::new())
    }
}

fn read_paths(paths: &Value) -> Result<Paths, Error> {
    if paths.is_null() {
        return Ok(Paths::default());
    }
    Paths::deserialize(paths).map_err(|error| {
        Error::new(format!("is not valid OpenAPI v3: {error}"))
            .with_remedy("use a document as a cluster serves it below /openapi/v3")
            .with_path(FieldPath::from_iter(["paths"]))
    })
}

fn endpoints(paths: &Paths) -> BTreeMap<Identity, Endpoint> {
    let mut found = BTreeMap::<Identity, Endpoint>::new();
    for (url, item) in paths.iter() {
        let Some(item) = item.as_item() else { continue };
        let segments: Vec<&str> = url.trim_matches('/').split('/').collect();
        let (["api", _, resource @ ..] | ["apis", _, _, resource @ ..]) = segments.as_slice()
        else {
            continue;
        };
        let (namespaced, resource) = match resource {
            ["namespaces", "{namespace}", rest @ ..] => (true, rest),
            _ => (false, resource),
        };
        let ([plural] | [plural, "{name}", "status"]) = resource else {
            continue;
        };
        for (_, operation) in item.iter() {
            let listed = operation.extensions.get(Identity::KEY);
            let Some(Ok(identity)) = listed.map(Identity::deserialize) else {
                continue;
            };
            let endpoint = found.entry(identity).or_default();
            (*plural).clone_into(&mut endpoint.plural);
            endpoint.namespaced |= namespaced;
            endpoint.status_subresource |= resource.len() == 3;
        }
    }
    found
}
