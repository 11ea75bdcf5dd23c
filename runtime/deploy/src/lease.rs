//! The Lease that keeps two runs on one instance apart.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};

use super::cluster::{Api, Call, Failure, Resource, Target, Tenure};
use super::inventory::INSTANCE_OF;
use super::{Owner, text};
use crate::Error;

/// A lease that has not changed for this long is free. Waiters time that themselves, so no two clocks are compared.
const DURATION: Duration = Duration::from_secs(10);
/// The holder stops writing well before that.
const TENURE: Duration = Duration::from_secs(7);
const RENEW_EVERY: Duration = Duration::from_secs(2);
const RELEASE_TIMEOUT: Duration = Duration::from_secs(3);

pub(crate) enum Attempt {
    Held,
    HeldBy(String),
    NoNamespace,
    NamespaceTerminating,
}

/// Dropping it releases the lease in the background.
pub(crate) struct Lease {
    claim: Option<Claim>,
    instance: String,
    /// The version of another's lease, and since when it has had it.
    watched: Option<(String, Instant)>,
    renewal: Option<JoinHandle<()>>,
    /// Whether a request that would take the lease may have reached the server.
    may_hold: bool,
}

#[derive(Clone)]
struct Claim {
    api: Api,
    target: Target,
    holder: String,
}

fn now() -> Value {
    json!(MicroTime(Timestamp::now()))
}

impl Lease {
    pub(crate) fn new(api: &Api, owner: &Owner) -> Self {
        let claim = Claim {
            api: api.side_channel(),
            target: Resource::leases().object(&owner.namespace, &owner.state_name()),
            holder: format!(
                "process-{}-{:x}",
                std::process::id(),
                RandomState::new().hash_one(())
            ),
        };
        Self {
            claim: Some(claim),
            instance: owner.name.clone(),
            watched: None,
            renewal: None,
            may_hold: false,
        }
    }

    /// Tries once. On success the lease renews itself, and `guarded` writes only while it is held.
    pub(crate) async fn try_acquire(&mut self, guarded: &Api) -> Result<Attempt, Error> {
        let Some(claim) = self.claim.clone() else {
            return Ok(Attempt::NoNamespace);
        };
        let explain = |failure: Failure| claim.api.explain(&failure, "cannot lock the instance");
        let spec = json!({
            "holderIdentity": claim.holder,
            "leaseDurationSeconds": DURATION.as_secs(),
            "acquireTime": now(),
            "renewTime": now(),
        });
        loop {
            let start = Instant::now();
            let existing = if self.watched.is_some() {
                claim.api.get(&claim.target).await?
            } else {
                None
            };
            let call = match &existing {
                None => {
                    let metadata = json!({"name": claim.target.id.name, "labels": {INSTANCE_OF: self.instance}});
                    Call::create(&claim.target, &json!({"metadata": metadata, "spec": spec}))
                }
                Some(lease) => {
                    let (version, holder) = (
                        &lease["metadata"]["resourceVersion"],
                        &lease["spec"]["holderIdentity"],
                    );
                    if !["", &claim.holder].contains(&text(holder)) && !self.has_expired(lease) {
                        return Ok(Attempt::HeldBy(text(holder).to_owned()));
                    }
                    Call::patch(
                        &claim.target,
                        &json!({"metadata": {"resourceVersion": version}, "spec": spec}),
                    )
                }
            };
            self.may_hold = true;
            match claim.api.send(&call).await {
                Ok(_) => {
                    let (sender, receiver) = watch::channel(Tenure::Until(start + TENURE));
                    guarded.guard(receiver);
                    self.renewal = Some(tokio::spawn(claim.renew(sender)));
                    return Ok(Attempt::Held);
                }
                Err(failure) if failure.is_namespace_missing() => return Ok(Attempt::NoNamespace),
                Err(failure) if failure.is_namespace_terminating() => {
                    return Ok(Attempt::NamespaceTerminating);
                }
                Err(failure)
                    if failure.code() == 409 || (failure.code() == 404 && existing.is_some()) =>
                {
                    self.watched.get_or_insert_with(|| (String::new(), start));
                }
                Err(failure) => {
                    self.may_hold = false;
                    return Err(explain(failure));
                }
            }
        }
    }

    fn has_expired(&mut self, lease: &Value) -> bool {
        let version = text(&lease["metadata"]["resourceVersion"]);
        self.watched.take_if(|(watched, _)| watched != version);
        let (_, since) = self
            .watched
            .get_or_insert_with(|| (version.to_owned(), Instant::now()));
        since.elapsed()
            > lease["spec"]["leaseDurationSeconds"]
                .as_u64()
                .map_or(DURATION, Duration::from_secs)
    }

    pub(crate) async fn release(&mut self) {
        if let Some(claim) = self.stop() {
            // As a task, so that it goes on if the caller is dropped.
            let _ = tokio::spawn(claim.release()).await;
        }
    }

    fn stop(&mut self) -> Option<Claim> {
        self.renewal.take().inspect(JoinHandle::abort);
        self.claim.take().filter(|_| self.may_hold)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let (Some(claim), Ok(runtime)) = (self.stop(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(claim.release());
        }
    }
}

impl Claim {
    /// A lease that lapsed while the server was away is still ours if it still names us, so this never gives up.
    async fn renew(self, tenure: watch::Sender<Tenure>) {
        let mut pause = RENEW_EVERY;
        loop {
            sleep(pause).await;
            let start = Instant::now();
            let patch = json!([
                {"op": "test", "path": "/spec/holderIdentity", "value": self.holder},
                {"op": "replace", "path": "/spec/renewTime", "value": now()},
            ]);
            pause = match timeout(
                TENURE,
                self.api.send_once(&Call::patch(&self.target, &patch)),
            )
            .await
            {
                Ok(Ok(_)) => {
                    tenure.send_replace(Tenure::Until(start + TENURE));
                    RENEW_EVERY
                }
                Ok(Err(failure)) if matches!(failure.code(), 404 | 422) => {
                    tenure.send_replace(Tenure::Lost);
                    return;
                }
                _ => RENEW_EVERY / 8,
            };
        }
    }

    /// If this fails, the lease expires.
    async fn release(self) {
        let delete = async {
            while let Ok(Some(lease)) = self.api.get(&self.target).await
                && lease["spec"]["holderIdentity"] == self.holder
            {
                let unchanged = json!({"resourceVersion": lease["metadata"]["resourceVersion"]});
                // A last renewal may still be on its way.
                if !self
                    .api
                    .send(&Call::delete(&self.target, unchanged))
                    .await
                    .is_err_and(|it| it.code() == 409)
                {
                    break;
                }
            }
        };
        let _ = timeout(RELEASE_TIMEOUT, delete).await;
    }
}
