//! A CRD under validation, with its schemas decoded.

use crdsmith_schema_model::KubernetesVersion;
use crdsmith_schema_model::json::items;
use serde_json::Value;

use super::{decode, walk};
use crate::validate::{Findings, Location};

pub(super) struct Definition<'a> {
    pub(super) object: &'a Value,
    pub(super) spec: &'a Value,
    pub(super) versions: Vec<Version<'a>>,
    pub(super) kubernetes: KubernetesVersion,
}

pub(super) struct Version<'a> {
    pub(super) written: &'a Value,
    pub(super) schema: Option<Value>,
}

impl<'a> Definition<'a> {
    pub(super) fn read(
        object: &'a Value,
        kubernetes: KubernetesVersion,
        findings: &mut Findings,
    ) -> Self {
        let spec = &object["spec"];
        let mut versions = Vec::new();
        for (index, written) in items(&spec["versions"]).iter().enumerate() {
            let root = &written["schema"]["openAPIV3Schema"];
            let schema = at_schema(index, |at| {
                (!root.is_null()).then(|| decode::schema(root, at, findings))
            });
            versions.push(Version { written, schema });
        }
        Self {
            object,
            spec,
            versions,
            kubernetes,
        }
    }

    pub(super) fn for_each_version(&self, mut visit: impl FnMut(&Version<'a>, Location<'_>)) {
        for (index, version) in self.versions.iter().enumerate() {
            visit(
                version,
                Location::ROOT.key("spec").key("versions").index(index),
            );
        }
    }

    /// Calls `visit` on the root of each version's schema.
    pub(super) fn for_each_schema<'s>(
        &'s self,
        mut visit: impl FnMut(&'s Version<'a>, &'s Value, Location<'_>),
    ) {
        for (index, version) in self.versions.iter().enumerate() {
            if let Some(schema) = &version.schema {
                at_schema(index, |at| visit(version, schema, at));
            }
        }
    }

    /// Whether one of these keywords is anywhere in its schemas.
    pub(super) fn uses(&self, keywords: &[&str]) -> bool {
        let mut found = false;
        self.for_each_schema(|_, root, at| {
            walk::each_schema(root, at, &mut |schema, _| {
                found |= keywords.iter().any(|keyword| walk::has(schema, keyword))
            });
        });
        found
    }

    /// Whether the server serves it. A manifest with no conditions stands for one that it does.
    pub(super) fn is_established(&self) -> bool {
        let conditions = items(&self.object["status"]["conditions"]);
        let is_established =
            |condition: &Value| condition["type"] == "Established" && condition["status"] == "True";
        conditions.is_empty() || conditions.iter().any(is_established)
    }
}

fn at_schema<T>(index: usize, visit: impl FnOnce(Location<'_>) -> T) -> T {
    let spec = Location::ROOT.key("spec");
    visit(
        spec.key("versions")
            .index(index)
            .key("schema")
            .key("openAPIV3Schema"),
    )
}
