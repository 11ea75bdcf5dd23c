//! kro's ResourceGraphDefinitions, which use kinds and define one.

use std::collections::BTreeSet;

use crdsmith_check::{Report, Validator};
use crdsmith_runtime::kro;
use crdsmith_schema::Kind;
use serde_json::Value;

use super::KnownKinds;

pub(crate) const DEFINITION: &str = "ResourceGraphDefinition";

pub(crate) fn is_definition(object: &Value) -> bool {
    object["kind"] == DEFINITION && object["apiVersion"] == "kro.run/v1alpha1"
}

/// The kind of a sound definition's instances.
pub(crate) fn defined_kind(definition: &Value) -> Option<Kind> {
    Kind::from_crd(&kro::Definition::from_objects([definition.clone()]).ok()?.crd()).ok()
}

impl KnownKinds {
    /// Checks a definition against the kinds that it uses.
    pub(crate) fn check_definition(&self, definition: &Value) -> anyhow::Result<Report> {
        Ok(kro::validate(definition, &self.used_by([definition])?))
    }

    pub(crate) fn used_by<'a>(&self, definitions: impl IntoIterator<Item = &'a Value>) -> anyhow::Result<Validator> {
        let resources = definitions.into_iter().filter_map(|it| it["spec"]["resources"].as_array()).flatten();
        let objects = resources.flat_map(|resource| [&resource["template"], &resource["externalRef"]]);
        let names: BTreeSet<_> = objects.filter_map(|it| it["apiVersion"].as_str().zip(it["kind"].as_str())).collect();
        let mut kinds = Validator::default();
        for (api_version, kind) in names {
            kinds.extend(self.find(api_version, kind)?);
        }
        Ok(kinds)
    }
}
