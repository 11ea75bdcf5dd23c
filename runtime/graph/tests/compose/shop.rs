//! A second kind, whose status has required fields.

use crdsmith_runtime::Referable;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(kube::CustomResource, JsonSchema, Referable, Serialize, Deserialize, Clone, Debug)]
#[kube(group = "example.com", version = "v1alpha1", kind = "Shop")]
#[kube(namespaced, status = "ShopStatus")]
pub(crate) struct ShopSpec {
    host: String,
}

#[derive(JsonSchema, Referable, Serialize, Deserialize, Clone, Debug)]
pub(crate) struct ShopStatus {
    pub(crate) url: String,
    pub(crate) available: i32,
}
