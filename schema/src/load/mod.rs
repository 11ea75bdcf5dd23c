//! JSON values to the schema model.

pub(crate) mod crd;
pub(crate) mod field;
#[cfg(feature = "read")]
mod openapi;
pub(crate) mod schema;

/// Whether objects of this type are CustomResourceDefinitions, of any version.
pub fn is_crd(api_version: &str, kind: &str) -> bool {
    kind == "CustomResourceDefinition" && api_version.starts_with("apiextensions")
}

/// The kinds that a document defines, whatever it is.
#[cfg(feature = "read")]
pub(crate) fn kinds(document: &serde_json::Value) -> Result<Vec<crate::Kind>, crate::Error> {
    // A CRD that lacks its `apiVersion` is refused, and not passed over.
    let api_version = document["apiVersion"].as_str();
    let api_version = api_version.unwrap_or("apiextensions.k8s.io/v1");
    if is_crd(api_version, crate::json::text(&document["kind"])) {
        crate::Kind::from_crd(document).map(|kind| vec![kind])
    } else if document["openapi"].is_string() && document.get("kind").is_none() {
        openapi::kinds(document)
    } else if document["swagger"].is_string() && document.get("definitions").is_some() {
        Err(crate::Error::new("this is an OpenAPI v2 document")
            .with_remedy("use the v3 documents, which a cluster serves below /openapi/v3"))
    } else {
        Ok(Vec::new())
    }
}
