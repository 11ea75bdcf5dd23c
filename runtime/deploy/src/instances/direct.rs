//! Instances that have an inventory.

use crdsmith_check::{State, Verdict};
use serde_json::Value;

use crate::{Deletion, Deployer, Error, ErrorKind, Phase, Result};

fn check_kind(name: &str, found: Option<&str>, wanted: &str) -> Result<()> {
    if found == Some(wanted) {
        return Ok(());
    }
    let found = found.unwrap_or("no composition");
    let message = format!("{name} is an instance of {found}, not of {wanted}");
    Err(Error::new(ErrorKind::Conflict, message))
}

pub(super) async fn observe(
    deployer: &Deployer,
    kind: &str,
    name: &str,
) -> Result<(Verdict, Value)> {
    let found = deployer.status(name).await?;
    check_kind(name, found.instance.composition.as_deref(), kind)?;
    let verdict = match found.instance.phase {
        Phase::Deleting | Phase::Retained => {
            let message = "it is being deleted, or has been";
            Verdict::new(State::Terminating, "Deleting", message)
        }
        _ => found.verdict(),
    };
    Ok((verdict, found.status.unwrap_or_default()))
}

pub(super) async fn list(deployer: &Deployer, kind: &str) -> Result<Vec<String>> {
    let mut instances = deployer.list().await?;
    instances.retain(|instance| {
        instance.composition.as_deref() == Some(kind)
            && instance.fingerprint.is_none()
            && instance.phase != Phase::Retained
    });
    Ok(instances.into_iter().map(|found| found.name).collect())
}

pub(super) async fn delete(deployer: &Deployer, kind: &str, name: &str) -> Result<Deletion> {
    let session = deployer.session(name)?;
    let inventory = session.within_limits(session.load_inventory()).await?;
    if inventory.existed {
        inventory.read(|contents| check_kind(name, contents.head.composition.as_deref(), kind))?;
    }
    deployer.delete(name).await
}
