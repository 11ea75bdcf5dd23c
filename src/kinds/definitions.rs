//! kro's ResourceGraphDefinitions, which use kinds and define one.

use std::collections::BTreeSet;

use crdsmith_check::{Report, Validator};
use crdsmith_runtime::kro;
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
    match document.value["kind"] == CRD {
        true => document.kinds().unwrap_or_default(),
        false => instance_kind(&document.value).into_iter().collect(),
    }
}

fn instance_kind(definition: &Value) -> Option<Kind> {
    let mut crd =
        kro::Definition::from_objects([is_definition(definition).then(|| definition.clone())?])
            .ok()?
            .crd();
    // kro labels the CRD that it makes, and the label chooses the readiness contract.
    crd["metadata"]["labels"]["kro.run/resource-graph-definition-id"] = "any".into();
    Kind::from_crd(&crd).ok()
}

impl KnownKinds {
    /// Checks a definition against the kinds that it uses.
    pub(crate) fn check_definition(&self, definition: &Value) -> anyhow::Result<Report> {
        Ok(kro::validate(definition, &self.used_by([definition])?))
    }

    pub(crate) fn used_by<'a>(
        &self,
        definitions: impl IntoIterator<Item = &'a Value>,
    ) -> anyhow::Result<Validator> {
        let resources = definitions
            .into_iter()
            .filter_map(|it| it["spec"]["resources"].as_array())
            .flatten();
        let objects =
            resources.flat_map(|resource| [&resource["template"], &resource["externalRef"]]);
        let names: BTreeSet<_> = objects
            .filter_map(|it| it["apiVersion"].as_str().zip(it["kind"].as_str()))
            .collect();
        let mut kinds = Validator::default();
        for (api_version, kind) in names {
            kinds.extend(self.find(api_version, kind)?);
        }
        Ok(kinds)
    }
}
