//! Sending requests, with a bound on their number, retries for what is temporary, and no write
//! without the lock.
//!
//! They go through `Client::send`, because kube's typed calls log the server's error messages,
//! which can quote a secret.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crdsmith_schema::json::text;
use http::response::Parts;
use kube::Client;
use kube::client::Body;
use serde_json::Value;
use tokio::sync::{Semaphore, watch};
use tokio::time::{Instant, timeout, timeout_at};

use super::failure::Origin;
use super::retry::retry;
use super::{Call, Failure, Resource, Target, served};
use crate::redact::Redactor;
use crate::{Error, ErrorExt, ErrorKind, Result};

/// A cluster that has never answered is more likely misconfigured than restarting, so it gets less
/// time.
pub(super) const SHORT_TIMEOUT: Duration = Duration::from_secs(10);
pub(super) const SHORT_PATIENCE: Duration = Duration::from_millis(500);
/// Above the 60 s after which the API server gives up on a request itself.
pub(super) const REQUEST_TIMEOUT: Duration = Duration::from_secs(65);
const PATIENCE: Duration = Duration::from_secs(60);
/// Discovery follows a CRD that has come or gone within moments. A 404 that lasts longer is a
/// proxy's.
const BARE_NOT_FOUND_PATIENCE: Duration = Duration::from_secs(5);
const PAGE_SIZE: u32 = 500;

/// Until when this run may write.
#[derive(Clone, Copy)]
pub(crate) enum Tenure {
    Until(Instant),
    Lost,
}

#[derive(Clone)]
pub(crate) struct Api {
    pub(crate) client: Client,
    pub(crate) redactor: Arc<Redactor>,
    permits: Arc<Semaphore>,
    has_answered: Arc<AtomicBool>,
    tenure: Arc<OnceLock<watch::Receiver<Tenure>>>,
}

pub(crate) struct Reply {
    pub(crate) body: Value,
    /// The server's `Warning` headers, such as deprecations.
    pub(crate) warnings: Vec<String>,
}

impl Api {
    pub(crate) fn new(client: Client, concurrency: usize) -> Self {
        Self {
            client,
            redactor: Arc::default(),
            permits: Arc::new(Semaphore::new(concurrency.clamp(1, Semaphore::MAX_PERMITS))),
            has_answered: Arc::default(),
            tenure: Arc::default(),
        }
    }

    /// From now on, each write waits until the lock is known to be held.
    pub(crate) fn guard(&self, tenure: watch::Receiver<Tenure>) {
        self.tenure.get_or_init(|| tenure);
    }

    /// For requests that must neither queue behind the others nor wait for the lock.
    pub(crate) fn side_channel(&self) -> Self {
        Self {
            permits: Arc::new(Semaphore::new(2)),
            tenure: Arc::default(),
            ..self.clone()
        }
    }

    /// Ends once another run has taken the lock, or it has long been impossible to renew, and says
    /// which.
    pub(crate) async fn lock_ended(&self) -> ErrorKind {
        if let Some(mut tenure) = self.tenure.get().cloned() {
            loop {
                let Tenure::Until(end) = *tenure.borrow_and_update() else {
                    return ErrorKind::Locked;
                };
                match timeout_at(end.max(Instant::now()) + PATIENCE, tenure.changed()).await {
                    Ok(Ok(())) => {}
                    // It has been released.
                    Ok(Err(_)) => break,
                    Err(_) => return ErrorKind::Unreachable,
                }
            }
        }
        std::future::pending().await
    }

    /// A write may have taken effect even when an attempt fails, so its caller must expect to meet
    /// its own work.
    pub(crate) async fn send(&self, call: &Call) -> Result<Reply, Failure> {
        self.send_unless(call, |_| false).await
    }

    /// For a dry run, which does not wait for a webhook or a ServiceAccount that the graph itself
    /// may bring.
    pub(crate) async fn send_unless_refused(&self, call: &Call) -> Result<Reply, Failure> {
        self.send_unless(call, |failure| matches!(failure.code(), 403 | 500))
            .await
    }

    /// For a write whose caller waits for a webhook by itself, and says so meanwhile.
    pub(crate) async fn send_unless_webhook_is_down(&self, call: &Call) -> Result<Reply, Failure> {
        self.send_unless(call, Failure::is_webhook_down).await
    }

    async fn send_unless(
        &self,
        call: &Call,
        is_final: fn(&Failure) -> bool,
    ) -> Result<Reply, Failure> {
        // Pauses hold the permit, so that a struggling server gets fewer requests.
        let _permit = self.permits.acquire().await;
        let patience = |failure: &Failure| {
            if !failure.is_temporary() || is_final(failure) {
                Duration::ZERO
            } else if !self.has_answered.load(Ordering::Relaxed) {
                SHORT_PATIENCE
            } else if failure.origin == Origin::BareNotFound {
                BARE_NOT_FOUND_PATIENCE
            } else {
                PATIENCE
            }
        };
        // Boxed, since thousands of callers may be queueing for a permit.
        Box::pin(retry(|| self.attempt(call), patience)).await
    }

    async fn attempt(&self, call: &Call) -> Result<Reply, Failure> {
        let failure = match self.send_once(call).await {
            Ok(reply) => return Ok(reply),
            Err(failure) => failure,
        };
        tracing::debug!(method = %call.method, url = call.url, code = failure.code(), "a request failed");
        if failure.origin == Origin::BareNotFound
            && Box::pin(served::is_absent(self, &call.url)).await
        {
            return Err(Failure::not_served());
        }
        Err(failure)
    }

    pub(crate) async fn send_once(&self, call: &Call) -> Result<Reply, Failure> {
        let mut tenure = match self.tenure.get() {
            Some(tenure) if call.writes => tenure.clone(),
            _ => return self.exchange(call).await,
        };
        if !await_renewal(&mut tenure).await {
            let cause = "another run has taken over the instance's lock";
            return Err(Failure::local(ErrorKind::Locked, cause));
        }
        // The caller's client may retry below this point. Dropping the request is what ends its
        // retries.
        tokio::select! {
            biased;
            () = lapse(tenure) => Err(Failure::unreachable("the instance's lock could not be renewed")),
            reply = self.exchange(call) => reply,
        }
    }

    async fn exchange(&self, call: &Call) -> Result<Reply, Failure> {
        let limit = if self.has_answered.load(Ordering::Relaxed) {
            REQUEST_TIMEOUT
        } else {
            SHORT_TIMEOUT
        };
        let exchange = async { read_body(self.start(call).await?).await };
        let (head, body) = within(limit, exchange).await?;
        let body = serde_json::from_slice(&body).map_err(Failure::of_json)?;
        let headers = head.headers.get_all(http::header::WARNING);
        let warnings = headers.iter().filter_map(warning_text).collect();
        Ok(Reply { body, warnings })
    }

    /// Returns once the answer has begun.
    pub(super) async fn start(&self, call: &Call) -> Result<http::Response<Body>, Failure> {
        let request = call.to_request();
        let request = request.map_err(|error| Failure::local(ErrorKind::Definition, error))?;
        let response = self.client.send(request).await?;
        self.has_answered.store(true, Ordering::Relaxed);
        Ok(response)
    }

    /// `None` only when the server says that there is no such object.
    pub(crate) async fn get(&self, target: &Target) -> Result<Option<Value>> {
        self.get_url(target.url(), &target.id).await
    }

    pub(super) async fn get_url(&self, url: String, what: impl Display) -> Result<Option<Value>> {
        match self.send(&Call::get(url)).await {
            Ok(reply) => Ok(Some(reply.body)),
            Err(failure) if failure.code() == 404 => Ok(None),
            Err(failure) => Err(self.explain(&failure, format_args!("cannot read {what}"))),
        }
    }

    /// Hands each page's items to `take`, until that returns false. Returns whether the list was
    /// read to its end.
    pub(crate) async fn list(
        &self,
        call: &Call,
        mut take: impl FnMut(Vec<Value>) -> bool,
    ) -> Result<bool, Failure> {
        let mut token = String::new();
        loop {
            let mut page = self.send(&call.page(PAGE_SIZE, &token)).await?.body;
            let items = match page.get_mut("items").map(Value::take) {
                Some(Value::Array(items)) => items,
                Some(Value::Null) => Vec::new(),
                _ => return Err(Failure::unusable("the answer is not a list")),
            };
            token = text(&page["metadata"]["continue"]).to_owned();
            if !take(items) || token.is_empty() {
                return Ok(token.is_empty());
            }
        }
    }

    pub(crate) async fn list_all(&self, call: &Call) -> Result<Vec<Value>, Failure> {
        let mut all = Vec::new();
        let keep = |items| {
            all.extend(items);
            true
        };
        self.list(call, keep).await?;
        Ok(all)
    }

    /// The metadata of a kind's objects, in one namespace or in all.
    pub(crate) async fn list_metadata(
        &self,
        kind: &Resource,
        namespace: Option<&str>,
    ) -> Result<Vec<Value>> {
        let call = Call::get(kind.url(namespace)).metadata_only();
        let explain = |failure| self.explain(&failure, format!("cannot list the {}", kind.plural));
        self.list_all(&call).await.map_err(explain)
    }

    /// The error for a failure, cleared of secret values.
    pub(crate) fn explain(&self, failure: &Failure, doing: impl Display) -> Error {
        let message = self.redactor.clean(failure.message());
        failure.to_error(message).about(doing)
    }
}

pub(super) async fn within<T>(
    limit: Duration,
    work: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    timeout(limit, work)
        .await
        .map_err(|_| Failure::silent(limit))?
}

/// Fails unless the status is one of success.
pub(super) async fn read_body(response: http::Response<Body>) -> Result<(Parts, Vec<u8>), Failure> {
    let (head, body) = response.into_parts();
    let body = body.collect_bytes().await?;
    if !head.status.is_success() {
        return Err(Failure::of_response(&head, &body));
    }
    Ok((head, body.into()))
}

/// Waits while the lock is overdue for renewal, and returns whether it is held.
async fn await_renewal(tenure: &mut watch::Receiver<Tenure>) -> bool {
    let is_known = |tenure: &Tenure| match tenure {
        Tenure::Until(end) => *end > Instant::now(),
        Tenure::Lost => true,
    };
    let known = tenure.wait_for(is_known).await;
    matches!(known.as_deref(), Ok(Tenure::Until(_)))
}

/// Ends once the lock is no longer known to be held.
async fn lapse(mut tenure: watch::Receiver<Tenure>) {
    loop {
        let Tenure::Until(end) = *tenure.borrow_and_update() else {
            return;
        };
        let Ok(Ok(())) = timeout_at(end, tenure.changed()).await else {
            return;
        };
    }
}

/// The text of a header such as `299 - "v1beta1 is deprecated"`.
fn warning_text(header: &http::HeaderValue) -> Option<String> {
    let header = header.as_bytes();
    let start = header.iter().position(|byte| *byte == b'"')?;
    let mut values = serde_json::Deserializer::from_slice(&header[start..]).into_iter();
    values.next()?.ok()
}
