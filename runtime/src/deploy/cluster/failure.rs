//! What a failed request means.

use std::error::Error as _;
use std::time::Duration;

use kube::core::Status;
use kube::core::response::StatusCause;

use crate::ErrorKind;

/// Its text may quote values that were sent, so it has no `Debug` or `Display`.
pub(crate) struct Failure {
    /// With code 0 when the server did not answer.
    status: Box<Status>,
    /// Set for a failure on our side, which no retry mends.
    local: Option<ErrorKind>,
    retry_after: Duration,
}

impl Failure {
    pub(super) fn unanswered(cause: String) -> Self {
        let message =
            format!("the cluster cannot be reached: {cause}\n  help: check the context, and that it is running");
        Self::of_status(Status::failure(&message, ""))
    }

    pub(super) fn local(kind: ErrorKind, cause: impl ToString) -> Self {
        Self { local: Some(kind), ..Self::of_status(Status::failure(&cause.to_string(), "")) }
    }

    pub(super) fn of_status(status: Status) -> Self {
        Self { status: Box::new(status), local: None, retry_after: Duration::ZERO }
    }

    pub(super) fn of_transport(error: &kube::Error) -> Self {
        let innermost = std::iter::successors(error.source(), |error| (*error).source()).take(16).last();
        let cause = innermost.map_or_else(|| error.to_string(), ToString::to_string);
        match error {
            kube::Error::Auth(_) => Self::local(ErrorKind::Forbidden, format!("cannot log in: {cause}")),
            _ => Self::unanswered(cause),
        }
    }

    pub(super) fn of_response(head: &http::response::Parts, body: &[u8]) -> Self {
        let parsed = serde_json::from_slice::<Status>(body).ok().filter(|status| !status.message.is_empty());
        // Some other program's page may be anything, an echo of the request included.
        let status = parsed.unwrap_or_else(|| Status::failure(&format!("the answer is {}", head.status), ""));
        let seconds = head.headers.get(http::header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let failure = Self::of_status(status.with_code(head.status.as_u16()));
        Self { retry_after: Duration::from_secs(seconds.unwrap_or(0)), ..failure }
    }

    pub(crate) fn code(&self) -> u16 {
        self.status.code
    }

    pub(crate) fn message(&self) -> &str {
        &self.status.message
    }

    pub(super) fn retry_after(&self) -> Duration {
        self.retry_after
    }

    fn causes(&self) -> impl Iterator<Item = &StatusCause> {
        self.status.details.iter().flat_map(|details| &details.causes)
    }

    pub(crate) fn is_temporary(&self) -> bool {
        match self.code() {
            0 => self.local.is_none(),
            // A new namespace gets its default ServiceAccount a moment later.
            403 => self.message().contains("error looking up service account") && self.message().contains("/default:"),
            408 | 429 | 502..=504 => true,
            // The server also says 500 of an object that does not fit its schema, or etcd.
            500 => !["failed to create typed", "too large", "larger than max"]
                .iter()
                .any(|words| self.message().contains(words)),
            _ => false,
        }
    }

    pub(crate) fn kind(&self) -> ErrorKind {
        match (self.local, self.code()) {
            (Some(kind), _) => kind,
            _ if self.is_namespace_terminating() || self.is_denied_by_admission() => ErrorKind::Rejected,
            (_, 401 | 403) => ErrorKind::Forbidden,
            _ if self.is_temporary() => ErrorKind::Unreachable,
            (_, 409) => ErrorKind::Conflict,
            _ => ErrorKind::Rejected,
        }
    }

    /// A 403 that is about the object, such as Pod Security's, a quota's or a webhook's, and not about the caller.
    pub(crate) fn is_denied_by_admission(&self) -> bool {
        let says = |words| self.message().to_ascii_lowercase().contains(words);
        self.code() == 403 && (says("admission webhook") || (says("is forbidden: ") && !says("is forbidden: user \"")))
    }

    /// Whether all that keeps an object from being created is its namesake. The server looks at the name last.
    pub(crate) fn is_only_taken(&self) -> bool {
        let is_allocated = |cause: &StatusCause| cause.message.contains("already allocated");
        self.status.reason == "AlreadyExists" || (self.causes().any(is_allocated) && self.causes().all(is_allocated))
    }

    pub(crate) fn is_namespace_missing(&self) -> bool {
        self.code() == 404 && self.status.details.as_ref().is_some_and(|details| details.kind == "namespaces")
    }

    pub(crate) fn is_namespace_terminating(&self) -> bool {
        self.causes().any(|cause| cause.reason == "NamespaceTerminating")
    }

    pub(crate) fn has_undeclared_field(&self) -> bool {
        self.message().contains("field not declared in schema")
    }

    /// The object has been created, replaced or deleted since it was read.
    pub(crate) fn is_lost_race(&self) -> bool {
        let is_other_uid = self.causes().any(|cause| cause.field == "metadata.uid");
        is_other_uid || (self.code() == 409 && self.conflicts().is_empty())
    }

    pub(crate) fn is_immutable(&self) -> bool {
        let words =
            ["immutable", "updates to statefulset spec", "pod updates may not", "may not change", "cannot change"];
        self.code() == 422 && words.iter().any(|words| self.message().contains(words))
    }

    /// Each field that another manager has set to something else, with that manager.
    pub(crate) fn conflicts(&self) -> Vec<String> {
        let conflicts = self.causes().filter(|cause| cause.reason == "FieldManagerConflict");
        conflicts.map(|cause| format!("{} ({})", cause.field.trim_start_matches('.'), cause.message)).collect()
    }
}
