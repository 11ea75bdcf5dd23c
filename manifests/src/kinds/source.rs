//! Where kinds come from.

use std::collections::HashMap;
use std::sync::Arc;

use crdsmith_schema::{Error, Kind};

use super::likeness::Likeness;

/// Tells whether the kinds of a group are wanted.
pub type Groups<'a> = &'a (dyn Fn(&str) -> bool + Sync);

/// A source of kinds that [`KnownKinds`](super::KnownKinds) asks only when it needs one.
pub trait KindSource: Send + Sync {
    /// Its definitions of this kind, the preferred one first. It may leave out a schema that stands
    /// for just one version, unless that is `version`.
    fn find(&self, group: &str, name: &str, version: &str) -> Result<Vec<Arc<Kind>>, Error>;

    /// The `apiVersion` and the name of each of its kinds, in each version. It may leave out those of
    /// the groups that are not wanted, to spare itself a parse.
    fn names(&self, groups: Groups<'_>) -> Result<Vec<(String, String)>, Error>;
}

/// What [`KindSource::names`] lists for one kind.
pub fn names_of(kind: &Kind) -> impl Iterator<Item = (String, String)> {
    let versions = kind.versions.iter();
    versions.map(|version| (kind.api_version(version), kind.name.clone()))
}

/// What puts the definitions of one rank in an order that does not depend on when they were read.
pub(super) fn place(kind: &Kind) -> Option<(&str, usize)> {
    let origin = kind.origin.as_ref()?;
    Some((&origin.file, origin.line))
}

/// Kinds that are in memory, by name. Of several copies it keeps one.
#[derive(Default)]
pub(super) struct LoadedKinds(HashMap<String, Vec<Likeness>>);

impl LoadedKinds {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<K: Into<Arc<Kind>>> Extend<K> for LoadedKinds {
    fn extend<I: IntoIterator<Item = K>>(&mut self, kinds: I) {
        for kind in kinds {
            let new = Likeness::of(kind.into());
            let namesakes = self.0.entry(new.kind.name.clone()).or_default();
            match namesakes.iter_mut().find(|known| known.is_copy_of(&new)) {
                Some(copy) if place(&new.kind) < place(&copy.kind) => *copy = new,
                Some(_) => {}
                None => namesakes.push(new),
            }
        }
    }
}

impl<K: Into<Arc<Kind>>> FromIterator<K> for LoadedKinds {
    fn from_iter<I: IntoIterator<Item = K>>(kinds: I) -> Self {
        let mut loaded = Self::default();
        loaded.extend(kinds);
        loaded
    }
}

impl KindSource for LoadedKinds {
    fn find(&self, group: &str, name: &str, _: &str) -> Result<Vec<Arc<Kind>>, Error> {
        let namesakes = self.0.get(name).into_iter().flatten().rev();
        let in_group = namesakes
            .map(|it| &it.kind)
            .filter(|kind| kind.group == group);
        Ok(in_group.cloned().collect())
    }

    fn names(&self, _: Groups<'_>) -> Result<Vec<(String, String)>, Error> {
        let kinds = self.0.values().flatten().map(|it| &it.kind);
        Ok(kinds.flat_map(|kind| names_of(kind)).collect())
    }
}
