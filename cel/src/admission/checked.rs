//! The steps that the server takes for every expression, wherever it stands.

use super::{literals, releases};
use crate::check::{Names, Types, check_strictly};
use crate::dialect::Dialect;
use crate::error::Error;
use crate::syntax::{self, Extensions, Purpose, Tree};
use crate::types::Type;

/// What an expression may use.
pub(super) struct Scope<'a> {
    /// The release of Kubernetes to which it is new.
    pub(super) minor: u32,
    pub(super) variables: Vec<(&'static str, Type<'a>)>,
    pub(super) names: Names,
    pub(super) extensions: Extensions,
}

pub(super) struct Checked<'c, 'a> {
    pub(super) tree: &'c Tree,
    pub(super) types: &'c Types<'a>,
}

impl<'a> Scope<'a> {
    /// Checks an expression, and leaves what depends on its place to `finish`.
    pub(super) fn check<T>(
        &self,
        source: &str,
        finish: impl FnOnce(Checked<'_, 'a>) -> Result<T, Error>,
    ) -> Result<T, Vec<Error>> {
        let alone = |error| vec![error];
        let names: Vec<_> = self.variables.iter().map(|(name, _)| *name).collect();
        let purpose = Purpose::Admission(self.extensions);
        let tree =
            &syntax::compile(source, Dialect::Kubernetes, Some(&names), purpose).map_err(alone)?;
        releases::check(&tree.root, self.minor).map_err(alone)?;
        let variables = tree.variables.iter().map(|used| self.type_of(used));
        let types = &check_strictly(tree, variables.collect(), self.names)?;
        literals::check(&tree.root, types).map_err(alone)?;
        finish(Checked { tree, types }).map_err(alone)
    }

    fn type_of(&self, variable: &str) -> Type<'a> {
        let found = self.variables.iter().find(|(name, _)| *name == variable);
        found.map_or(Type::Dyn, |(_, of_type)| of_type.clone())
    }
}

impl<'a> Checked<'_, 'a> {
    pub(super) fn result(&self) -> &Type<'a> {
        self.types.of(&self.tree.root)
    }

    /// Refuses a result that is not the `wanted` one.
    pub(super) fn require(&self, is_wanted: bool, wanted: &str) -> Result<(), Error> {
        if is_wanted {
            return Ok(());
        }
        Err(Error::wrong_type(format!(
            "must give {wanted}, but gives {}",
            self.result()
        )))
    }
}
