//! The Lease that keeps two runs on one instance apart.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use crdsmith_schema::json::text;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};

use crate::Result;
use crate::cluster::{Api, Call, Resource, Target, Tenure};
use crate::inventory::INSTANCE_OF;
use crate::object::{Owner, resource_version};

/// A lease that has not changed for this long is free. Waiters time that themselves, so no two
/// clocks are compared.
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
    claim: Claim,
    instance: String,
    /// The version of another's lease, and since when it has had it.
    watched: Option<(String, Instant)>,
    renewal: Option<JoinHandle<()>>,
    /// Whether a request that would take the lease may have reached the server.
    may_hold: bool,
}

/// This run's claim to the lease.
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
        let random = RandomState::new().hash_one(());
        let claim = Claim {
            api: api.side_channel(),
            target: Resource::leases().object(&owner.namespace, &owner.state_name()),
            holder: format!("process-{}-{random:x}", std::process::id()),
        };
        Self {
            claim,
            instance: owner.name.clone(),
            watched: None,
            renewal: None,
            may_hold: false,
        }
    }

    /// Tries once. On success the lease renews itself, and `guarded` writes only while it is held.
    pub(crate) async fn try_acquire(&mut self, guarded: &Api) -> Result<Attempt> {
        let claim = self.claim.clone();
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
                    let labels = json!({INSTANCE_OF: self.instance});
                    let metadata = json!({"name": claim.target.id.name, "labels": labels});
                    Call::create(&claim.target, &json!({"metadata": metadata, "spec": spec}))
                }
                Some(lease) => {
                    let holder = text(&lease["spec"]["holderIdentity"]);
                    if !holder.is_empty() && holder != claim.holder && !self.has_expired(lease) {
                        return Ok(Attempt::HeldBy(holder.to_owned()));
                    }
                    let metadata = json!({"resourceVersion": resource_version(lease)});
                    Call::patch(&claim.target, &json!({"metadata": metadata, "spec": spec}))
                }
            };
            self.may_hold = true;
            let Err(failure) = claim.api.send(&call).await else {
                let (sender, receiver) = watch::channel(Tenure::Until(start + TENURE));
                guarded.guard(receiver);
                self.renewal = Some(tokio::spawn(claim.renew(sender)));
                return Ok(Attempt::Held);
            };
            if failure.is_namespace_missing() {
                return Ok(Attempt::NoNamespace);
            }
            if failure.is_namespace_terminating() {
                return Ok(Attempt::NamespaceTerminating);
            }
            let is_lost_race =
                failure.code() == 409 || (failure.code() == 404 && existing.is_some());
            if !is_lost_race {
                self.may_hold = false;
                return Err(claim.api.explain(&failure, "cannot lock the instance"));
            }
            // From now on, each attempt reads the lease first.
            self.watched.get_or_insert((String::new(), start));
        }
    }

    fn has_expired(&mut self, lease: &Value) -> bool {
        let version = resource_version(lease);
        let seconds = lease["spec"]["leaseDurationSeconds"].as_u64();
        match &self.watched {
            Some((watched, since)) if watched == version => {
                since.elapsed() > seconds.map_or(DURATION, Duration::from_secs)
            }
            _ => {
                self.watched = Some((version.to_owned(), Instant::now()));
                false
            }
        }
    }

    pub(crate) async fn release(&mut self) {
        if let Some(claim) = self.stop() {
            // As a task, so that it goes on if the caller is dropped.
            let _ = tokio::spawn(claim.release()).await;
        }
    }

    /// Stops renewing, and returns what is still to be released.
    fn stop(&mut self) -> Option<Claim> {
        if let Some(renewal) = self.renewal.take() {
            renewal.abort();
        }
        std::mem::take(&mut self.may_hold).then(|| self.claim.clone())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(claim) = self.stop()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(claim.release());
        }
    }
}

impl Claim {
    /// A lease that lapsed while the server was away is still ours if it still names us, so this
    /// never gives up.
    async fn renew(self, tenure: watch::Sender<Tenure>) {
        let mut pause = RENEW_EVERY;
        loop {
            sleep(pause).await;
            let start = Instant::now();
            let patch = json!([
                {"op": "test", "path": "/spec/holderIdentity", "value": self.holder},
                {"op": "replace", "path": "/spec/renewTime", "value": now()},
            ]);
            let call = Call::patch(&self.target, &patch);
            pause = match timeout(TENURE, self.api.send_once(&call)).await {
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
                let unchanged = json!({"resourceVersion": resource_version(&lease)});
                match self.api.send(&Call::delete(&self.target, unchanged)).await {
                    // A last renewal was still on its way.
                    Err(failure) if failure.code() == 409 => {}
                    _ => break,
                }
            }
        };
        let _ = timeout(RELEASE_TIMEOUT, delete).await;
    }
}
