//! Decides which definition of a kind counts when several sources have one.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use crate::error::Error;
use crate::model::{Kind, split_api_version};

/// A source of kinds that a [`Catalog`] asks only when it needs one.
pub trait KindSource: Send + Sync {
    /// Its definitions of this kind, highest rank first.
    fn find(&self, group: &str, name: &str) -> Result<Vec<Arc<Kind>>, Error>;
}

/// Kinds from sources of different rank.
///
/// The first source that has a kind decides its versions too, so a CRD that has dropped a version
/// never falls back on an older CRD. Built-in kinds are the exception, since OpenAPI documents give
/// them one version at a time.
#[derive(Default)]
pub struct Catalog {
    /// By name, lowest rank first.
    added: HashMap<String, Vec<Arc<Kind>>>,
    fallbacks: Vec<Box<dyn KindSource>>,
}

impl Catalog {
    /// Adds a kind that outranks all others so far.
    pub fn add(&mut self, kind: Kind) {
        let namesakes = self.added.entry(kind.name.clone()).or_default();
        namesakes.push(Arc::new(kind));
    }

    /// Adds a source that ranks below all others so far.
    pub fn add_fallback(&mut self, source: impl KindSource + 'static) {
        self.fallbacks.push(Box::new(source));
    }

    /// The definition for objects of this `apiVersion` and kind. When none has that version, one
    /// that lacks it.
    ///
    /// A source may parse files to answer, so keep the result.
    pub fn find(&self, api_version: &str, name: &str) -> Result<Option<Arc<Kind>>, Error> {
        let (group, version) = split_api_version(api_version);
        let has_version = |kind: &Kind| kind.version(version).is_some();
        let added = self.added.get(name).into_iter().flatten().rev();
        let mut found: Vec<_> = added.filter(|kind| kind.group == group).cloned().collect();
        for source in &self.fallbacks {
            if found.iter().any(|kind| !kind.built_in || has_version(kind)) {
                break;
            }
            found.extend(source.find(group, name)?);
        }
        let best = found.iter().find(|kind| has_version(kind));
        Ok(best.or(found.first()).cloned())
    }
}

impl Extend<Kind> for Catalog {
    fn extend<I: IntoIterator<Item = Kind>>(&mut self, kinds: I) {
        for kind in kinds {
            self.add(kind);
        }
    }
}

impl fmt::Debug for Catalog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Catalog").finish_non_exhaustive()
    }
}
