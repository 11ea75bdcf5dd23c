//! Instances that have an inventory.

use crdsmith_check::{State, Verdict};
use serde_json::Value;

use crate::inventory::Inventory;
use crate::session::Session;
use crate::{Deletion, Deployer, InstanceSummary, Phase};
use crate::{Error, ErrorKind};

fn check_kind(name: &str, found: Option<&str>, wanted: &str) -> Result<(), Error> {
    if found == Some(wanted) {
        return Ok(());
    }
    let found = found.unwrap_or("no composition");
    Err(Error::new(
        ErrorKind::Conflict,
        format!("{name} is an instance of {found}, not of {wanted}"),
    ))
}

pub(super) async fn observe(
    deployer: &Deployer,
    kind: &str,
    name: &str,
) -> Result<(Verdict, Value), Error> {
    let found = deployer.status(name).await?;
    check_kind(name, found.instance.composition.as_deref(), kind)?;
    let verdict = match found.instance.phase {
        Phase::Deleting | Phase::Retained => Verdict::new(
            State::Terminating,
            "Deleting",
            "it is being deleted, or has been",
        ),
        _ => found.verdict(),
    };
    Ok((verdict, found.status.unwrap_or_default()))
}

pub(super) async fn list(deployer: &Deployer, kind: &str) -> Result<Vec<String>, Error> {
    let is_wanted = |instance: &InstanceSummary| {
        instance.composition.as_deref() == Some(kind)
            && instance.fingerprint.is_none()
            && instance.phase != Phase::Retained
    };
    Ok(deployer
        .list()
        .await?
        .into_iter()
        .filter(is_wanted)
        .map(|instance| instance.name)
        .collect())
}

pub(super) async fn delete(deployer: &Deployer, kind: &str, name: &str) -> Result<Deletion, Error> {
    let session = Session::new(deployer, name)?;
    let inventory = session
        .within_limits(Inventory::load(&session.api, &session.owner))
        .await?;
    if inventory.existed {
        check_kind(
            name,
            inventory
                .read(|contents| contents.head.composition.clone())
                .as_deref(),
            kind,
        )?;
    }
    deployer.delete(name).await
}
