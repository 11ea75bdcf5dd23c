//! The calls that most tests make on the instance `app`.

use crdsmith_runtime::deploy::{Applied, Deletion};
use crdsmith_runtime::{Deployer, Error};
use serde_json::Value;

use super::proxy::{Proxy, Request, Treatment};
use super::{Deployers, World};
use crate::app;

pub(super) trait Shortcuts {
    async fn apply(&self, objects: impl IntoIterator<Item = Value>) -> Applied;
    /// Why applying these objects fails.
    async fn refusal(&self, objects: impl IntoIterator<Item = Value>) -> Error;
    /// A deployer whose requests pass a proxy.
    async fn deployer_through(
        &self,
        treat: impl Fn(&Request) -> Treatment + Send + Sync + 'static,
    ) -> Deployer;
}

impl Shortcuts for World {
    async fn apply(&self, objects: impl IntoIterator<Item = Value>) -> Applied {
        self.deployer().apply(&app(objects)).await.unwrap()
    }

    async fn refusal(&self, objects: impl IntoIterator<Item = Value>) -> Error {
        self.deployer().apply(&app(objects)).await.unwrap_err()
    }

    async fn deployer_through(
        &self,
        treat: impl Fn(&Request) -> Treatment + Send + Sync + 'static,
    ) -> Deployer {
        let proxy = Proxy::start(self.plane.admin(), treat).await;
        self.deployer_as(&proxy.access).await
    }
}

pub(super) trait DeleteApp {
    async fn delete_app(&self) -> Deletion;
}

impl DeleteApp for Deployer {
    async fn delete_app(&self) -> Deletion {
        self.delete("app").await.unwrap()
    }
}
