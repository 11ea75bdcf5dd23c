//! Reads a release of Kubernetes, which YAML takes for a number unless it is quoted.

use std::fmt;

use crdsmith_schema::KubernetesVersion;
use serde::Deserializer;
use serde::de::{Error, Visitor};

pub(super) fn release<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<KubernetesVersion>, D::Error> {
    deserializer.deserialize_any(Release)
}

struct Release;

impl Visitor<'_> for Release {
    type Value = Option<KubernetesVersion>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a release such as {}", KubernetesVersion::default())
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
        let (oldest, newest) = (KubernetesVersion::ALL[0], KubernetesVersion::default());
        let unsupported = |_| {
            E::custom(format!(
                "`{text}` is not a release from {oldest} to {newest}"
            ))
        };
        text.parse().map(Some).map_err(unsupported)
    }

    /// As a number, 1.40 has lost its zero.
    fn visit_f64<E: Error>(self, number: f64) -> Result<Self::Value, E> {
        let padded = format!("{number:.2}");
        if padded.parse() == Ok(number) {
            self.visit_str(&padded)
        } else {
            self.visit_str(&number.to_string())
        }
    }

    fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
        Ok(None)
    }
}
