//! Names that the deployer still uses. Each goes when its last user does.
#![allow(missing_docs)]

use std::collections::BTreeSet;

use crate::blueprint::*;
use crate::{Error, Graph, Validator, manifests};

impl Graph {
    pub fn check_inputs(&self) -> Result<(), Error> {
        manifests::check_inputs(self)
    }
    pub fn kinds(&self) -> BTreeSet<(String, String)> {
        manifests::used_kinds(self)
    }
    pub fn defined_kinds(&self) -> BTreeSet<(String, String)> {
        manifests::defined_kinds(self)
    }
}

impl Blueprint {
    pub fn initial_values(&self) -> Variables {
        self.initial_variables()
    }
    pub fn validate_each<'a>(
        &'a self,
        values: Variables,
        given: &Validator,
        mut found: impl FnMut(&'a CompiledNode, &PartialValue, String, crdsmith_check::Report),
    ) -> Result<(), Error> {
        for one in self.validate_objects(values, given)? {
            found(one.node, &one.object, one.label, one.report);
        }
        Ok(())
    }
}

impl CompiledNode {
    pub fn placed_label(&self) -> String {
        self.located_label()
    }
}

impl CompiledTemplate {
    pub fn spelling(&self, path: &[&str]) -> Option<TextOrCel<'_>> {
        self.text_or_cel_at(path)
    }
    pub fn formulas(&self) -> Vec<(crdsmith_schema::FieldPath, &crdsmith_cel::Program)> {
        self.expressions()
    }
}

#[cfg(feature = "compose")]
impl<K: crate::Composable> crate::Composition<K> {
    pub fn check_no_overlay(&self, danger: &str, remedy: &str) -> Result<(), Error> {
        crate::compose::check_no_overlay(self, danger, remedy)
    }
    pub fn signature() -> Result<std::sync::Arc<crate::compose::Signature>, Error> {
        crate::compose::Signature::of::<K>()
    }
}
