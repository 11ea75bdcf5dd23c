//! Namespaces other than the home, which no run creates unless the graph has them.

use std::collections::BTreeSet;

use futures::future::join_all;

use super::Prepared;
use crate::cluster::Resource;
use crate::{Error, ErrorKind};
use crate::{ObjectId, some_of};

impl Prepared {
    /// One that cannot be read is left for the write to find out about.
    pub(super) async fn find_missing_namespaces(&self) -> Result<BTreeSet<String>, Error> {
        let follows = &self.follows_installer;
        // Code that runs first may create a namespace, and so may a singleton's consumer.
        let early = self
            .expected
            .iter()
            .filter(|it| !follows[it.part] && self.fingerprint.is_none());
        let mut names: BTreeSet<&String> =
            early.filter_map(|it| it.id.namespace.as_ref()).collect();
        let made = self
            .expected
            .iter()
            .filter(|it| it.id.is_namespace())
            .map(|it| &it.id.name);
        for name in made.chain([&self.session.owner.namespace]) {
            names.remove(name);
        }
        let targets: Vec<_> = names
            .into_iter()
            .map(|name| Resource::namespaces().object("", name))
            .collect();
        let found = join_all(
            targets
                .iter()
                .map(|target| self.session.api.get(target))
                .collect::<Vec<_>>(),
        )
        .await;
        Ok(targets
            .into_iter()
            .zip(found)
            .filter(|(_, it)| matches!(it, Ok(None)))
            .map(|(it, _)| it.id.name)
            .collect())
    }

    pub(crate) fn lacks_namespace(&self, id: &ObjectId) -> Option<String> {
        let name = id
            .namespace
            .as_ref()
            .filter(|name| self.missing_namespaces.contains(*name))?;
        Some(format!(
            "the namespace {name} does not exist; create it, or add it to the graph"
        ))
    }

    pub(crate) fn check_namespaces(&self) -> Result<(), Error> {
        let line = |id| Some(format!("{id}: {}", self.lacks_namespace(id)?));
        let lines: Vec<String> = self
            .expected
            .iter()
            .map(|it| &it.id)
            .filter_map(line)
            .collect();
        match lines.is_empty() {
            true => Ok(()),
            false => Err(Error::new(
                ErrorKind::Invalid,
                format!("nothing was written:{}", some_of(lines)),
            )),
        }
    }
}
