//! Ports, percentages and quantities.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Slot, View, ViewMut};

/// An `x-kubernetes-int-or-string` value. Unlike k8s-openapi's it has 64 bits, which a quantity of
/// bytes needs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum IntOrString {
    /// Such as `8080`.
    Int(i64),
    /// Such as `"http"`, `"25%"` or `"1Gi"`.
    String(String),
}

impl Default for IntOrString {
    fn default() -> Self {
        Self::Int(0)
    }
}

impl From<i64> for IntOrString {
    fn from(integer: i64) -> Self {
        Self::Int(integer)
    }
}

impl From<&str> for IntOrString {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl From<String> for IntOrString {
    fn from(text: String) -> Self {
        Self::String(text)
    }
}

impl fmt::Display for IntOrString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(integer) => integer.fmt(f),
            Self::String(text) => text.fmt(f),
        }
    }
}

impl Slot for IntOrString {
    fn view(&self) -> View<'_> {
        match self {
            Self::Int(integer) => View::Integer(*integer),
            Self::String(text) => View::Text(text),
        }
    }

    fn view_mut(&mut self) -> ViewMut<'_> {
        ViewMut::IntOrString(self)
    }
}

impl Serialize for IntOrString {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        super::write(self, serializer)
    }
}

impl<'de> Deserialize<'de> for IntOrString {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        super::read(deserializer)
    }
}

#[cfg(feature = "schemars")]
impl schemars::JsonSchema for IntOrString {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        "IntOrString".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"x-kubernetes-int-or-string": true})
    }
}
