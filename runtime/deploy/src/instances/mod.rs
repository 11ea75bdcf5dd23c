//! The instances of one composition, deployed directly or through kro.

mod deletions;
mod direct;
mod health;
mod kro;

use std::fmt;

use crdsmith_check::Verdict;
pub use deletions::Deletions;
use futures::future::join_all;
pub use health::{Health, Observed};
use serde_json::Value;

use self::kro::Kro;
use super::{Deletion, Deployer, some_of};
use crate::{Composable, Composition, Error, ErrorKind, State};

/// The instances of one composition in one namespace, with their typed status.
///
/// ```no_run
/// # use crdsmith_runtime::{Composable, Composition, Deployer, Error};
/// # async fn run<K: Composable>(deployer: Deployer, shop: Composition<K>, spec: K::Spec) -> Result<(), Error> {
/// let shops = deployer.directly(&shop); // or `through_kro`
/// let status = shops.deploy("blue", spec).await?;
/// println!("{}", shops.health().await?);
/// shops.delete("blue").await?.into_result()?;
/// # Ok(()) }
/// ```
#[must_use]
pub struct Instances<K> {
    deployer: Deployer,
    composition: Composition<K>,
    through_kro: bool,
}

impl Deployer {
    /// The instances of `composition` that this process deploys, with no controller.
    pub fn directly<K: Composable>(&self, composition: &Composition<K>) -> Instances<K> {
        Instances {
            deployer: self.clone(),
            composition: composition.clone(),
            through_kro: false,
        }
    }

    /// The instances of `composition` that the cluster's kro reconciles.
    pub fn through_kro<K: Composable>(&self, composition: &Composition<K>) -> Instances<K> {
        Instances {
            through_kro: true,
            ..self.directly(composition)
        }
    }
}

impl<K: Composable> Instances<K> {
    fn kro(&self, name: &str) -> Result<Option<Kro>, Error> {
        self.through_kro
            .then(|| Kro::new(&self.deployer, name, Composition::<K>::signature()?))
            .transpose()
    }

    fn kind() -> Result<String, Error> {
        Ok(Composition::<K>::signature()?.qualified_kind())
    }

    /// Creates or updates an instance, waits until it is ready, and gives its status. The spec is validated first.
    ///
    /// Through kro it applies the definition and those of its singletons, waits for their CRDs, and applies the instance.
    /// A changed definition reaches every instance in the cluster.
    ///
    /// # Errors
    /// Before any write, if the deployer does not [`wait`](Deployer::wait), or if an overlay would go through kro.
    pub async fn deploy(&self, name: &str, spec: K::Spec) -> Result<K::Status, Error> {
        if !self.deployer.waits {
            let help =
                "drop `wait(false)`, or pass the composition's `instance` to `Deployer::apply`";
            return Err(Error::definition(format!(
                "there is no status to give without waiting\n  help: {help}"
            )));
        }
        if self.through_kro {
            let danger = "all instances share one definition, so it would change them all";
            let help = "say it in the spec, or deploy directly; to change them all, apply what `to_kro` gives";
            self.composition
                .check_no_overlay(danger, help)
                .map_err(|error| error.about(format_args!("{name} through kro")))?;
        }
        let instance = self.composition.instance(name, spec)?;
        let (status, warnings) = match self.kro(name)? {
            Some(kro) => (Box::pin(kro.deploy(&instance)).await?, Vec::new()),
            None => self
                .deployer
                .apply(&instance)
                .await
                .map(|it| (it.status.unwrap_or_default(), it.warnings))?,
        };
        typed::<K>(status).map_err(|cause| {
            let help = "make a field an `Option` if it may have no value, as when it reads a conditional object";
            Error::new(
                ErrorKind::Failed,
                format!(
                    "{name} is deployed, but its status is not whole: {cause}{}\n  help: {help}",
                    some_of(warnings)
                ),
            )
        })
    }

    /// How an instance is now. Any process can ask.
    pub async fn status(&self, name: &str) -> Result<Observed<K::Status>, Error> {
        let (verdict, status) = match self.kro(name)? {
            Some(kro) => kro.observe(name).await?,
            None => direct::observe(&self.deployer, &Self::kind()?, name).await?,
        };
        Ok(Observed {
            name: name.to_owned(),
            verdict,
            status: typed::<K>(status).ok(),
        })
    }

    /// The instances' names, sorted. Singletons are not among them.
    pub async fn list(&self) -> Result<Vec<String>, Error> {
        match self.kro("any")? {
            Some(kro) => kro.list().await,
            None => direct::list(&self.deployer, &Self::kind()?).await,
        }
    }

    /// How each instance is now. One that cannot be read counts as failed.
    pub async fn health(&self) -> Result<Health<K::Status>, Error> {
        let observe = async |name: &String| match self.status(name).await {
            Ok(observed) => Some(observed),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => {
                let verdict = Verdict::new(State::Failed, "Unreadable", error.to_string());
                Some(Observed {
                    name: name.clone(),
                    verdict,
                    status: None,
                })
            }
        };
        let mut instances = Vec::new();
        for names in self.list().await?.chunks(AT_ONCE) {
            instances.extend(
                join_all(names.iter().map(observe))
                    .await
                    .into_iter()
                    .flatten(),
            );
        }
        Ok(Health { instances })
    }

    /// Deletes an instance and waits until it has gone, as [`Deployer::delete`] does. Its singletons stay.
    pub async fn delete(&self, name: &str) -> Result<Deletion, Error> {
        match self.kro(name)? {
            Some(kro) => kro.delete(name).await,
            None => direct::delete(&self.deployer, &Self::kind()?, name).await,
        }
    }

    /// Deletes every instance that [`list`](Self::list) gives, and goes on past those that fail.
    pub async fn delete_all(&self) -> Result<Deletions, Error> {
        let mut results = Vec::new();
        for names in self.list().await?.chunks(AT_ONCE) {
            results.extend(
                names
                    .iter()
                    .cloned()
                    .zip(join_all(names.iter().map(|name| self.delete(name))).await),
            );
        }
        Ok(Deletions { instances: results })
    }

    /// Deletes the ResourceGraphDefinition; direct deployment has none. It is refused if somebody else applied it,
    /// and while an instance is left in any namespace, since without its definition that could never finish deleting.
    pub async fn delete_definition(&self) -> Result<(), Error> {
        match self.kro("any")? {
            Some(kro) => kro.delete_definition().await,
            None => Ok(()),
        }
    }
}

/// Each instance makes many requests of its own.
const AT_ONCE: usize = 4;

fn typed<K: Composable>(status: Value) -> Result<K::Status, impl fmt::Display> {
    serde_path_to_error::deserialize(if status.is_null() {
        serde_json::Map::new().into()
    } else {
        status
    })
}

impl<K: Composable> fmt::Debug for Instances<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            deployer,
            composition,
            through_kro,
        } = self;
        f.debug_tuple("Instances")
            .field(composition)
            .field(deployer)
            .field(through_kro)
            .finish()
    }
}
