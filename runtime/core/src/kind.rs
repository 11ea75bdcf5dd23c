//! What generated code knows about one version of a kind.
#![allow(
    missing_docs,
    reason = "public only to generated code and the runtime's other crates"
)]

use std::sync::{Arc, OnceLock};

use crdsmith_check::Evaluator;
use crdsmith_schema::{Kind, embed, split_api_version};

/// Schemas that generated code carries, read on first use.
pub struct Schemas {
    text: &'static str,
    kinds: OnceLock<Result<Vec<Arc<Kind>>, crdsmith_schema::Error>>,
}

impl Schemas {
    pub const fn new(text: &'static str) -> Self {
        Self {
            text,
            kinds: OnceLock::new(),
        }
    }

    pub fn kinds(&self) -> Result<&[Arc<Kind>], &crdsmith_schema::Error> {
        self.kinds
            .get_or_init(|| {
                Ok(embed::decode(self.text)?
                    .into_iter()
                    .map(Arc::new)
                    .collect())
            })
            .as_deref()
    }
}

/// One version of a kind. It is put together with `const` setters, so that later generators can say
/// more.
pub struct KindInfo {
    api_version: &'static str,
    kind: &'static str,
    plural: &'static str,
    namespaced: bool,
    readiness: Option<&'static str>,
    schemas: Option<&'static Schemas>,
    evaluator: OnceLock<Evaluator>,
    #[cfg(feature = "validate")]
    validator: OnceLock<crdsmith_check::Validator>,
}

impl KindInfo {
    pub const fn new(api_version: &'static str, kind: &'static str, plural: &'static str) -> Self {
        Self {
            api_version,
            kind,
            plural,
            namespaced: false,
            readiness: None,
            schemas: None,
            evaluator: OnceLock::new(),
            #[cfg(feature = "validate")]
            validator: OnceLock::new(),
        }
    }

    pub const fn namespaced(mut self) -> Self {
        self.namespaced = true;
        self
    }

    /// The evaluator's stored form.
    pub const fn readiness(mut self, json: &'static str) -> Self {
        self.readiness = Some(json);
        self
    }

    pub const fn schemas(mut self, schemas: &'static Schemas) -> Self {
        self.schemas = Some(schemas);
        self
    }

    pub fn api_version(&self) -> &'static str {
        self.api_version
    }

    pub fn is_namespaced(&self) -> bool {
        self.namespaced
    }

    pub fn group(&self) -> &'static str {
        split_api_version(self.api_version).0
    }

    pub fn version(&self) -> &'static str {
        split_api_version(self.api_version).1
    }

    pub fn kind(&self) -> &'static str {
        self.kind
    }

    pub fn plural(&self) -> &'static str {
        self.plural
    }

    /// The kind's definition, unless it was generated without one.
    pub fn definition(&self) -> Option<&'static Arc<Kind>> {
        let is_this = |kind: &&Arc<Kind>| {
            kind.name == self.kind
                && kind.group == self.group()
                && kind.version(self.version()).is_some()
        };
        self.schemas?.kinds().ok()?.iter().find(is_this)
    }

    pub fn evaluator(&self) -> &Evaluator {
        let read = || {
            self.readiness
                .map_or_else(Evaluator::default, Evaluator::from_stored)
        };
        self.evaluator.get_or_init(read)
    }

    #[cfg(feature = "validate")]
    pub fn validator(&self) -> &crdsmith_check::Validator {
        self.validator
            .get_or_init(|| self.definition().cloned().into_iter().collect())
    }
}

/// A generated root, or the stand-in for one of k8s-openapi's.
pub trait HasKind {
    fn kind_info() -> &'static KindInfo;
}
