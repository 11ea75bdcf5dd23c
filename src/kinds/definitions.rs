//! kro's ResourceGraphDefinitions, which use kinds and define one.

use std::collections::BTreeSet;

use crdsmith_check::{Report, Validator};
use crdsmith_runtime::kro;
pub(crate) use crdsmith_runtime::kro::is_definition;
use crdsmith_schema::{Document, Kind};
use serde_json::Value;

use super::KnownKinds;

const CRD: &str = "CustomResourceDefinition";
const DEFINITION: &str = "ResourceGraphDefinition";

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
    definition.instance_kind().ok()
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
        let names: BTreeSet<_> = definitions.into_iter().flat_map(kro::used_kinds).collect();
        let mut kinds = Validator::default();
        for (api_version, kind) in names {
            kinds.extend(self.find(api_version, kind)?);
        }
        Ok(kinds)
    }
}
