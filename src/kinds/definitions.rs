//! kro's ResourceGraphDefinitions, which use kinds and define one.

use std::collections::BTreeSet;

use crdsmith_check::{Report, Validator};
use crdsmith_runtime::kro;
use crdsmith_schema::json::items;
use crdsmith_schema::{Document, Kind};
use serde_json::Value;

use super::KnownKinds;

const CRD: &str = "CustomResourceDefinition";
const DEFINITION: &str = "ResourceGraphDefinition";

pub(crate) fn is_definition(object: &Value) -> bool {
    object["kind"] == DEFINITION && object["apiVersion"] == "kro.run/v1alpha1"
}

/// Whether the text is worth parsing for [`defined_kinds`].
pub(crate) fn may_define_kinds(text: &str) -> bool {
    text.contains(CRD) || text.contains(DEFINITION)
}

/// The kinds of a sound CRD, or of a sound definition's instances.
pub(crate) fn defined_kinds(document: &Document) -> Vec<Kind> {
    if document.value["kind"] == CRD {
        document.kinds().unwrap_or_default()
    } else if is_definition(&document.value) {
        Vec::from_iter(instance_kind(&document.value))
    } else {
        Vec::new()
    }
}

fn instance_kind(definition: &Value) -> Option<Kind> {
    let definition = kro::Definition::from_objects([definition.clone()]).ok()?;
    let mut crd = definition.crd();
    // kro labels the CRD that it makes, and the label chooses the readiness contract.
    crd["metadata"]["labels"]["kro.run/resource-graph-definition-id"] = "any".into();
    Kind::from_crd(&crd).ok()
}

impl KnownKinds {
    /// Checks a definition against the kinds that it uses.
    pub(crate) fn check_definition(&self, definition: &Value) -> anyhow::Result<Report> {
        Ok(kro::validate(definition, &self.used_by([definition])?))
    }

    /// The kinds of the definitions' resources.
    pub(crate) fn used_by<'a>(
        &self,
        definitions: impl IntoIterator<Item = &'a Value>,
    ) -> anyhow::Result<Validator> {
        let mut names = BTreeSet::new();
        for definition in definitions {
            for resource in items(&definition["spec"]["resources"]) {
                for object in [&resource["template"], &resource["externalRef"]] {
                    names.extend(object["apiVersion"].as_str().zip(object["kind"].as_str()));
                }
            }
        }
        let mut kinds = Validator::default();
        for (api_version, kind) in names {
            kinds.extend(self.find(api_version, kind)?);
        }
        Ok(kinds)
    }
}
