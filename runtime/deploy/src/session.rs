//! One call on one instance: its connections, its limits and its lock.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::OptionFuture;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::cluster::{Api, Call, Catalog, Resource, Target, Watches};
use super::inventory::Inventory;
use super::lease::{Attempt, Lease};
use super::object::INSTANCE_LABEL;
use super::progress::Reporter;
use super::{Deployer, Owner, Progress, lock, uid};
use crate::{Error, ErrorKind};

const LOCK_POLL: Duration = Duration::from_millis(200);
/// For the last commit of a run that has been stopped. Without it, the next run finds the objects by their intents.
const LAST_COMMIT_TIMEOUT: Duration = Duration::from_secs(3);
/// A singleton times out before its consumer does, so that its own reasons are heard.
const SINGLETON_MARGIN: Duration = Duration::from_millis(500);

pub(super) struct Session {
    pub(super) settings: Deployer,
    pub(super) owner: Owner,
    pub(super) api: Api,
    pub(super) catalog: Arc<Catalog>,
    pub(super) watches: Watches,
    pub(super) reporter: Arc<Reporter>,
    deadline: Mutex<Instant>,
}

/// Why work was dropped before its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Timeout,
    Cancelled,
    LockLost,
    Unreachable,
}

/// `Instant` panics on overflow, and a caller may well ask for `Duration::MAX`.
pub(super) fn after(duration: Duration) -> Instant {
    Instant::now() + duration.min(Duration::from_secs(365 * 24 * 3600))
}

impl Session {
    pub(super) fn new(settings: &Deployer, name: &str) -> Result<Self, Error> {
        let api = Api::new(settings.client.clone(), settings.concurrency);
        Ok(Self {
            owner: Owner::new(name, &settings.namespace)?,
            catalog: Arc::new(Catalog::new(api.clone())),
            watches: Watches::new(api.clone(), (INSTANCE_LABEL, name.to_owned())),
            reporter: Arc::new(Reporter::new(name, settings.listeners.clone())),
            deadline: Mutex::new(after(settings.timeout)),
            settings: settings.clone(),
            api,
        })
    }

    /// A consumer never deletes anything of a singleton's that the singleton's own graph would keep.
    pub(super) fn for_singleton(&self, name: &str, namespace: &str) -> Result<Self, Error> {
        let mut settings = self
            .settings
            .clone()
            .namespace(namespace)
            .rollback(false)
            .allow_empty(false);
        (settings.scopes, settings.only_scopes, settings.confirmed) = Default::default();
        let left = lock(&self.deadline).saturating_duration_since(Instant::now());
        let session = Self::new(&settings, name)?;
        *lock(&session.deadline) = after(left.saturating_sub(SINGLETON_MARGIN));
        Ok(session)
    }

    pub(super) fn restart_clock(&self) {
        *lock(&self.deadline) = after(self.settings.timeout);
    }

    pub(super) fn until_stopped<T>(
        &self,
        work: impl Future<Output = T>,
    ) -> impl Future<Output = Result<T, Stop>> {
        let work = Box::pin(work);
        async move {
            let deadline = *lock(&self.deadline);
            tokio::select! {
                biased;
                Some(()) = OptionFuture::from(self.settings.cancellation.clone()) => Err(Stop::Cancelled),
                cause = self.api.lock_ended() => Err(if cause == ErrorKind::Locked { Stop::LockLost } else { Stop::Unreachable }),
                () = sleep_until(deadline) => Err(Stop::Timeout),
                output = work => Ok(output),
            }
        }
    }

    pub(super) fn within_limits<T>(
        &self,
        work: impl Future<Output = Result<T, Error>>,
    ) -> impl Future<Output = Result<T, Error>> {
        let work = self.until_stopped(work);
        async move {
            work.await
                .unwrap_or_else(|stop| Err(self.stopped(stop, "")))
        }
    }

    pub(super) fn stopped(&self, stop: Stop, details: &str) -> Error {
        let (kind, cause) = match stop {
            Stop::Timeout => (
                ErrorKind::Timeout,
                format!("timed out after {:?}", self.settings.timeout),
            ),
            Stop::Cancelled => (
                ErrorKind::Cancelled,
                "interrupted; running it again finishes the work".to_owned(),
            ),
            Stop::Unreachable => (
                ErrorKind::Unreachable,
                "the cluster has not answered for a minute".to_owned(),
            ),
            Stop::LockLost => (
                ErrorKind::Locked,
                "stopped, because this run has lost the instance's lock".to_owned(),
            ),
        };
        Error::new(kind, cause + details)
    }

    /// Commits what a run has learnt, however it ended. With the lock lost, the write is refused.
    pub(super) async fn commit_last(
        &self,
        inventory: &Inventory,
        stop: Option<Stop>,
    ) -> Result<(), Error> {
        let stopped = match stop {
            Some(stop) => Err(stop),
            None => self.until_stopped(inventory.commit()).await,
        };
        match stopped {
            Ok(committed) => committed,
            Err(stop) => timeout(LAST_COMMIT_TIMEOUT, inventory.commit())
                .await
                .unwrap_or_else(|_| Err(self.stopped(stop, ""))),
        }
    }

    /// Waits for the lock. With `makes_home`, it waits out and creates the namespace too, and says whether it created it.
    pub(super) async fn acquire(
        &self,
        lease: &mut Lease,
        makes_home: bool,
    ) -> Result<(Attempt, bool), Error> {
        let (mut obstacle, mut created) = (None, false);
        let attempts = async {
            loop {
                let found = match lease.try_acquire(&self.api).await? {
                    Attempt::HeldBy(holder) => (
                        ErrorKind::Locked,
                        format!("another run holds the lock ({holder})"),
                    ),
                    Attempt::NamespaceTerminating if makes_home => (
                        ErrorKind::Timeout,
                        format!("the namespace {} is being deleted", self.owner.namespace),
                    ),
                    Attempt::NoNamespace if makes_home => {
                        created |= self.create_home().await?;
                        continue;
                    }
                    settled => return Ok(settled),
                };
                if obstacle.as_ref() != Some(&found) {
                    self.reporter.tell(
                        &self.reporter.instance(),
                        Progress::Waiting {
                            message: found.1.clone(),
                        },
                    );
                    obstacle = Some(found);
                }
                sleep(LOCK_POLL).await;
            }
        };
        match (self.until_stopped(attempts).await, obstacle) {
            (Ok(attempt), _) => Ok((attempt?, created)),
            (Err(Stop::Timeout), Some((kind, cause))) => Err(Error::new(
                kind,
                format!("timed out after {:?}: {cause}", self.settings.timeout),
            )),
            (Err(stop), _) => Err(self.stopped(stop, "")),
        }
    }

    pub(super) fn home(&self) -> Target {
        Resource::namespaces().object("", &self.owner.namespace)
    }

    /// The namespace's `managedFields` are the record that it is ours, since no inventory can exist before it does.
    async fn create_home(&self) -> Result<bool, Error> {
        let Owner {
            name,
            namespace,
            manager,
        } = &self.owner;
        let metadata =
            json!({"name": namespace, "labels": {INSTANCE_LABEL: name}, "resourceVersion": "1"});
        let object = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
        match self
            .api
            .send(&Call::apply(&self.home(), &object, manager, false))
            .await
        {
            Ok(_) => Ok(true),
            Err(failure) if failure.code() == 409 => Ok(self
                .api
                .get(&self.home())
                .await?
                .is_some_and(|home| self.owner.owns(&home, None))),
            Err(failure) => Err(self.api.explain(
                &failure,
                format_args!("cannot create the namespace {namespace}"),
            )),
        }
    }

    /// Waits until this very object has gone, showing each of its states to `still_there`.
    pub(super) async fn await_gone(
        &self,
        target: &Target,
        object: Value,
        still_there: impl Fn(&Value),
    ) -> Result<(), Error> {
        let first = Arc::new(object);
        let (mut follower, mut current) = (
            self.watches.follow(target, Some(first.clone())),
            Some(first.clone()),
        );
        while let Some(object) = current.filter(|object| uid(object) == uid(&first)) {
            still_there(&object);
            current = follower.next().await?;
        }
        Ok(())
    }
}
