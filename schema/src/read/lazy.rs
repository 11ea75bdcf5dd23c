//! Files of CRDs that are parsed only when one of their kinds is asked for.

use std::sync::{Arc, OnceLock};

use super::Source;
use crate::{Error, Kind, KindSource};

/// The kinds in some files, for a [`Catalog`](crate::Catalog). Earlier files outrank later ones.
#[derive(Debug)]
pub struct LazyKinds(Vec<LazyFile>);

#[derive(Debug)]
struct LazyFile {
    source: Source,
    kinds: OnceLock<Result<Vec<Arc<Kind>>, Error>>,
}

impl LazyKinds {
    /// Keeps the files, and parses none.
    pub fn new(sources: impl IntoIterator<Item = Source>) -> Self {
        let files = sources.into_iter().map(|source| LazyFile {
            source,
            kinds: OnceLock::new(),
        });
        Self(files.collect())
    }
}

impl KindSource for LazyKinds {
    fn find(&self, group: &str, name: &str) -> Result<Vec<Arc<Kind>>, Error> {
        let mut found = Vec::new();
        for LazyFile { source, kinds } in &self.0 {
            // Searching the text is far cheaper than parsing it.
            if source.text().contains(name) && source.text().contains(group) {
                let parse = || Ok(source.kinds()?.into_iter().map(Arc::new).collect());
                let kinds = kinds.get_or_init(parse).as_ref().map_err(Error::clone)?;
                found.extend(kinds.iter().filter(|kind| kind.is(group, name)).cloned());
            }
        }
        Ok(found)
    }
}
