//! JSON values to the schema model.

pub(crate) mod crd;
pub(crate) mod field;
#[cfg(feature = "read")]
mod openapi;
pub(crate) mod schema;

/// The kinds that a document defines, whatever it is.
#[cfg(feature = "read")]
pub(crate) fn kinds(document: &serde_json::Value) -> Result<Vec<crate::Kind>, crate::Error> {
    let api_version = document["apiVersion"].as_str();
    let is_crd = document["kind"] == "CustomResourceDefinition"
        && api_version.is_none_or(|version| version.starts_with("apiextensions"));
    if is_crd {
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
