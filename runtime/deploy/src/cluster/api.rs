//! Requests, with a bound on their number and retries for what is temporary.
//!
//! They go through `Client::send`, because kube's typed calls log the server's error messages, which can quote a secret.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use http::{Method, header};
use kube::Client;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use serde_json::{Value, json};
use tokio::sync::{Semaphore, watch};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::{Failure, Target, served};
use crate::redact::Redactor;
use crate::{Error, ErrorKind};

/// A cluster that has never answered is more likely misconfigured than restarting, so it gets less time.
const FIRST_CONTACT_TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_CONTACT_PATIENCE: Duration = Duration::from_millis(500);
/// Above the 60 s after which the API server gives up on a request itself.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(65);
const PATIENCE: Duration = Duration::from_secs(60);
/// Discovery follows a CRD that has come or gone within moments. A 404 that lasts longer is a proxy's.
const BARE_NOT_FOUND_PATIENCE: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const PAGE_SIZE: &str = "500";
/// The field manager of every write but an apply.
pub(crate) const PATCH_MANAGER: &str = "crdsmith";

/// Until when this run may write.
#[derive(Clone, Copy)]
pub(crate) enum Tenure {
    Until(Instant),
    Lost,
}

#[derive(Clone)]
pub(crate) struct Api {
    pub(super) client: Client,
    pub(crate) redactor: Arc<Redactor>,
    permits: Arc<Semaphore>,
    has_answered: Arc<AtomicBool>,
    tenure: Arc<OnceLock<watch::Receiver<Tenure>>>,
}

pub(crate) struct Call {
    method: Method,
    url: String,
    content_type: &'static str,
    accept: &'static str,
    body: Vec<u8>,
    writes: bool,
}

pub(crate) struct Reply {
    pub(crate) body: Value,
    /// The server's `Warning` headers, such as deprecations.
    pub(crate) warnings: Vec<String>,
}

pub(super) fn escape(text: &str) -> PercentEncode<'_> {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    utf8_percent_encode(text, RESERVED)
}

impl Call {
    pub(crate) fn get(url: String) -> Self {
        let json = "application/json";
        Self {
            method: Method::GET,
            url,
            content_type: json,
            accept: json,
            body: Vec::new(),
            writes: false,
        }
    }

    fn write(method: Method, url: String, content_type: &'static str, body: &Value) -> Self {
        Self {
            method,
            content_type,
            body: body.to_string().into(),
            writes: true,
            ..Self::get(url)
        }
    }

    pub(crate) fn create(target: &Target, object: &Value) -> Self {
        Self::write(
            Method::POST,
            target.collection_url(),
            "application/json",
            object,
        )
        .with("fieldManager", PATCH_MANAGER)
    }

    pub(crate) fn apply(target: &Target, object: &Value, manager: &str, force: bool) -> Self {
        let call = Self::write(
            Method::PATCH,
            target.url(),
            "application/apply-patch+yaml",
            object,
        );
        // The server refuses an apply's unknown fields regardless. This spares it a second parse, for duplicate keys.
        let call = call.with("fieldValidation", "Ignore");
        call.with("fieldManager", manager)
            .with("force", if force { "true" } else { "false" })
    }

    /// A JSON Patch for a list of operations, and otherwise a merge patch.
    pub(crate) fn patch(target: &Target, patch: &Value) -> Self {
        let format = if patch.is_array() {
            "application/json-patch+json"
        } else {
            "application/merge-patch+json"
        };
        Self::write(Method::PATCH, target.url(), format, patch).with("fieldManager", PATCH_MANAGER)
    }

    /// Without a propagation policy, a Job would orphan its Pods. `Foreground` never ends with no garbage collector.
    pub(crate) fn delete(target: &Target, preconditions: Value) -> Self {
        let options = json!({"propagationPolicy": "Background", "preconditions": preconditions});
        Self::write(Method::DELETE, target.url(), "application/json", &options)
    }

    pub(crate) fn with(mut self, parameter: &str, value: &str) -> Self {
        let separator = if self.url.contains('?') { '&' } else { '?' };
        self.url = format!("{}{separator}{parameter}={}", self.url, escape(value));
        self
    }

    pub(crate) fn dry_run(self) -> Self {
        Self {
            writes: false,
            ..self.with("dryRun", "All")
        }
    }

    /// Asks for a list of the objects' metadata alone.
    pub(crate) fn metadata_only(self) -> Self {
        Self {
            accept: "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json",
            ..self
        }
    }

    fn page(&self, token: &str) -> Self {
        let first = Self {
            accept: self.accept,
            ..Self::get(self.url.clone())
        }
        .with("limit", PAGE_SIZE);
        if token.is_empty() {
            first
        } else {
            first.with("continue", token)
        }
    }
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

    /// Ends once another run has taken the lock, or it has long been impossible to renew, and says which.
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

    /// A write may have taken effect even when an attempt fails, so its caller must expect to meet its own work.
    pub(crate) async fn send(&self, call: &Call) -> Result<Reply, Failure> {
        // Pauses hold the permit, so that a struggling server gets fewer requests.
        let _permit = self.permits.acquire().await;
        Box::pin(self.send_with_retries(call, Failure::is_temporary)).await
    }

    /// For a dry run, which does not wait for a webhook or a ServiceAccount that the graph itself may bring.
    pub(crate) async fn send_unless_refused(&self, call: &Call) -> Result<Reply, Failure> {
        let _permit = self.permits.acquire().await;
        let retries =
            |failure: &Failure| failure.is_temporary() && !matches!(failure.code(), 403 | 500);
        Box::pin(self.send_with_retries(call, retries)).await
    }

    /// For a write whose caller waits for a webhook by itself, and says so meanwhile.
    pub(crate) async fn send_unless_webhook_is_down(&self, call: &Call) -> Result<Reply, Failure> {
        let _permit = self.permits.acquire().await;
        let retries = |failure: &Failure| failure.is_temporary() && !failure.is_webhook_down();
        Box::pin(self.send_with_retries(call, retries)).await
    }

    async fn send_with_retries(
        &self,
        call: &Call,
        retries: fn(&Failure) -> bool,
    ) -> Result<Reply, Failure> {
        let (start, mut pause) = (Instant::now(), Duration::from_millis(50));
        loop {
            let failure = match self.send_once(call).await {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            tracing::debug!(method = %call.method, url = call.url, code = failure.code(), "a request failed");
            if failure.is_bare_not_found() && Box::pin(served::is_absent(self, &call.url)).await {
                return Err(Failure::not_served());
            }
            let patience = if !self.has_answered.load(Ordering::Relaxed) {
                FIRST_CONTACT_PATIENCE
            } else if failure.is_bare_not_found() {
                BARE_NOT_FOUND_PATIENCE
            } else {
                PATIENCE
            };
            if !retries(&failure) || start.elapsed() >= patience {
                return Err(failure);
            }
            sleep(pause.max(failure.retry_after().min(PATIENCE))).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    pub(crate) async fn send_once(&self, call: &Call) -> Result<Reply, Failure> {
        let (true, Some(mut tenure)) = (call.writes, self.tenure.get().cloned()) else {
            return self.exchange(call).await;
        };
        let is_settled =
            |tenure: &Tenure| !matches!(tenure, Tenure::Until(end) if *end <= Instant::now());
        if !matches!(
            tenure.wait_for(is_settled).await.as_deref(),
            Ok(Tenure::Until(_))
        ) {
            return Err(Failure::local(
                ErrorKind::Locked,
                "another run has taken over the instance's lock",
            ));
        }
        // The caller's client may retry below this point. Dropping the request is what ends its retries.
        tokio::select! {
            biased;
            () = lapse(tenure) => Err(Failure::unanswered("the instance's lock could not be renewed".to_owned())),
            reply = self.exchange(call) => reply,
        }
    }

    async fn exchange(&self, call: &Call) -> Result<Reply, Failure> {
        let request = http::Request::builder()
            .method(&call.method)
            .uri(&call.url)
            .header(header::CONTENT_TYPE, call.content_type)
            .header(header::ACCEPT, call.accept)
            .body(call.body.clone().into())
            .map_err(|error| Failure::local(ErrorKind::Definition, error))?;
        let exchange = async {
            let (head, body) = self.client.send(request).await?.into_parts();
            self.has_answered.store(true, Ordering::Relaxed);
            Ok::<_, kube::Error>((head, body.collect_bytes().await?))
        };
        let limit = if self.has_answered.load(Ordering::Relaxed) {
            REQUEST_TIMEOUT
        } else {
            FIRST_CONTACT_TIMEOUT
        };
        let (head, body) = match timeout(limit, exchange).await {
            Ok(answer) => answer.map_err(|error| Failure::of_transport(&error))?,
            Err(_) => return Err(Failure::unanswered(format!("no answer within {limit:?}"))),
        };
        if !head.status.is_success() {
            return Err(Failure::of_response(&head, &body));
        }
        let body = serde_json::from_slice(&body).map_err(|error| match error.is_eof() {
            true => Failure::unanswered("the answer was cut short".to_owned()),
            false => Failure::local(
                ErrorKind::Unreachable,
                format!("the answer cannot be read as JSON: {error}"),
            ),
        })?;
        let warnings = head
            .headers
            .get_all(header::WARNING)
            .iter()
            .filter_map(|value| warning_text(value.as_bytes()));
        Ok(Reply {
            body,
            warnings: warnings.collect(),
        })
    }

    /// `None` only when the server says that there is no such object.
    pub(crate) async fn get(&self, target: &Target) -> Result<Option<Value>, Error> {
        match self.send(&Call::get(target.url())).await {
            Ok(reply) => Ok(Some(reply.body)),
            Err(failure) if failure.code() == 404 => Ok(None),
            Err(failure) => Err(self.explain(&failure, format_args!("cannot read {}", target.id))),
        }
    }

    /// Hands each page's items to `take`, until that returns false. Returns whether the list was read to its end.
    pub(crate) async fn list(
        &self,
        call: &Call,
        mut take: impl FnMut(Vec<Value>) -> bool,
    ) -> Result<bool, Failure> {
        let mut token = String::new();
        loop {
            let mut page = self.send(&call.page(&token)).await?.body;
            let items = match page.get_mut("items").map(Value::take) {
                Some(Value::Array(items)) => items,
                Some(Value::Null) => Vec::new(),
                _ => {
                    return Err(Failure::local(
                        ErrorKind::Unreachable,
                        "the answer is not a list",
                    ));
                }
            };
            page["metadata"]["continue"]
                .as_str()
                .unwrap_or_default()
                .clone_into(&mut token);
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

    pub(crate) fn explain(&self, failure: &Failure, doing: impl std::fmt::Display) -> Error {
        Error::new(
            failure.kind(),
            format!("{doing}: {}", self.redactor.clean(failure.message())),
        )
    }
}

/// Ends once the lock is no longer known to be held.
async fn lapse(mut tenure: watch::Receiver<Tenure>) {
    loop {
        let Tenure::Until(end) = *tenure.borrow_and_update() else {
            return;
        };
        if !matches!(timeout_at(end, tenure.changed()).await, Ok(Ok(()))) {
            return;
        }
    }
}

/// The text of a header such as `299 - "v1beta1 is deprecated"`.
fn warning_text(header: &[u8]) -> Option<String> {
    let start = header.iter().position(|byte| *byte == b'"')?;
    serde_json::Deserializer::from_slice(&header[start..])
        .into_iter()
        .next()?
        .ok()
}
