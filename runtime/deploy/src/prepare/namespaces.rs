//! Namespaces other than the home, which no run creates unless the graph has them.

use std::collections::BTreeSet;

use futures::future::join_all;

use super::Prepared;
use crate::cluster::Resource;
use crate::util::some_of;
use crate::{Error, ErrorKind, ObjectId, ObjectIdExt, Result};

impl Prepared {
    pub(super) async fn find_missing_namespaces(&self) -> Result<BTreeSet<String>> {
        let mut names = BTreeSet::new();
        for expected in &self.expected {
            // Code that runs first may create a namespace, and so may a singleton's consumer.
            if !self.follows_installer[expected.index.node] && self.fingerprint.is_none() {
                names.extend(expected.id.namespace.as_ref());
            }
        }
        names.remove(&self.session.owner.namespace);
        for expected in &self.expected {
            if expected.id.is_namespace() {
                names.remove(&expected.id.name);
            }
        }
        let lookups: Vec<_> = names.iter().map(|name| self.has_namespace(name)).collect();
        let found = names.iter().zip(join_all(lookups).await);
        let missing = found.filter(|(_, exists)| !exists);
        Ok(missing.map(|(&name, _)| name.clone()).collect())
    }

    /// One that cannot be read is taken to exist, and left for the write to find out about.
    pub(crate) async fn has_namespace(&self, name: &str) -> bool {
        let target = Resource::namespaces().object("", name);
        !matches!(self.session.api.get(&target).await, Ok(None))
    }

    /// Why an object cannot be written, if its namespace is missing.
    pub(crate) fn lacks_namespace(&self, id: &ObjectId) -> Option<String> {
        let name = self.missing_namespaces.get(id.namespace.as_ref()?)?;
        let remedy = "create it, or add it to the graph";
        Some(format!("the namespace {name} does not exist; {remedy}"))
    }

    pub(crate) fn check_namespaces(&self) -> Result<()> {
        let mut lines = Vec::new();
        for id in self.expected.iter().map(|expected| &expected.id) {
            if let Some(cause) = self.lacks_namespace(id) {
                lines.push(format!("{id}: {cause}"));
            }
        }
        if lines.is_empty() {
            return Ok(());
        }
        let message = format!("nothing was written:{}", some_of(lines));
        Err(Error::new(ErrorKind::Invalid, message))
    }
}
