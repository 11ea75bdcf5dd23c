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
    /// A 404 that is no Kubernetes `Status`. A proxy may have sent it, so by itself it proves nothing absent.
    is_bare_not_found: bool,
}

impl Failure {
    pub(super) fn unanswered(cause: String) -> Self {
        let message = format!(
            "the cluster cannot be reached: {cause}\n  help: check the context, and that it is running"
        );
        Self::of_status(Status::failure(&message, ""))
    }

    pub(super) fn local(kind: ErrorKind, cause: impl ToString) -> Self {
        Self {
            local: Some(kind),
            ..Self::of_status(Status::failure(&cause.to_string(), ""))
        }
    }

    pub(super) fn of_status(status: Status) -> Self {
        Self {
            status: Box::new(status),
            local: None,
            retry_after: Duration::ZERO,
            is_bare_not_found: false,
        }
    }

    /// The cluster's own discovery lacks what was asked for.
    pub(super) fn not_served() -> Self {
        Self::of_status(
            Status::failure("the cluster does not serve this kind", "NotFound").with_code(404),
        )
    }

    pub(super) fn of_transport(error: &kube::Error) -> Self {
        let causes = || std::iter::successors(error.source(), |error| (*error).source()).take(16);
        let cause = causes()
            .last()
            .map_or_else(|| error.to_string(), ToString::to_string);
        if matches!(error, kube::Error::Auth(_)) {
            return Self::local(ErrorKind::Forbidden, format!("cannot log in: {cause}"));
        }
        if causes()
            .filter_map(|cause| cause.downcast_ref())
            .any(is_out_of_files)
        {
            let help = "raise the limit on open files, or lower the concurrency";
            let message =
                format!("this process cannot open another connection: {cause}\n  help: {help}");
            return Self::of_status(Status::failure(&message, ""));
        }
        Self::unanswered(cause)
    }

    pub(super) fn of_response(head: &http::response::Parts, body: &[u8]) -> Self {
        let failure = match read_status(body) {
            Some(status) => Self::of_status(status.with_code(head.status.as_u16())),
            None if head.status == http::StatusCode::NOT_FOUND => {
                let message = "the answer is a 404 that did not come from the Kubernetes API\n  \
                    help: check the server's address, and any proxy in front of it";
                Self {
                    is_bare_not_found: true,
                    ..Self::of_status(Status::failure(message, ""))
                }
            }
            // Some other program's page may be anything, an echo of the request included.
            None => {
                let status = Status::failure(&format!("the answer is {}", head.status), "");
                Self::of_status(status.with_code(head.status.as_u16()))
            }
        };
        let seconds = head
            .headers
            .get(http::header::RETRY_AFTER)
            .and_then(|value| value.to_str().ok()?.parse().ok());
        Self {
            retry_after: Duration::from_secs(seconds.unwrap_or(0)),
            ..failure
        }
    }

    pub(super) fn is_bare_not_found(&self) -> bool {
        self.is_bare_not_found
    }

    fn says_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.message().contains(phrase))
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
        self.status
            .details
            .iter()
            .flat_map(|details| &details.causes)
    }

    pub(crate) fn is_temporary(&self) -> bool {
        match self.code() {
            0 => self.local.is_none(),
            // A new namespace gets its default ServiceAccount a moment later.
            403 => {
                self.message().contains("error looking up service account")
                    && self.message().contains("/default:")
            }
            408 | 429 | 502..=504 => true,
            // The server also says 500 of an object that does not fit its schema, or etcd.
            500 => {
                !self.says_any(&["failed to create typed", "too large", "larger than max"])
                    && !self.has_undeclared_field()
                    && !self.is_denied_by_admission()
            }
            _ => false,
        }
    }

    pub(crate) fn kind(&self) -> ErrorKind {
        match (self.local, self.code()) {
            (Some(kind), _) => kind,
            _ if self.is_namespace_terminating() || self.is_denied_by_admission() => {
                ErrorKind::Rejected
            }
            (_, 401 | 403) => ErrorKind::Forbidden,
            _ if self.is_temporary() => ErrorKind::Unreachable,
            (_, 409) => ErrorKind::Conflict,
            _ => ErrorKind::Rejected,
        }
    }

    /// A refusal by Pod Security, a quota, a policy or a webhook. It is about the object, and not about the caller.
    pub(crate) fn is_denied_by_admission(&self) -> bool {
        let says = |words| self.message().to_ascii_lowercase().contains(words);
        let is_by_plugin =
            self.code() == 403 && says("is forbidden: ") && !says("is forbidden: user \"");
        is_by_plugin || says("admission webhook") || says("validatingadmissionpolicy '")
    }

    /// Admission looked for another object, such as a ServiceAccount or a PriorityClass, and did not find it.
    pub(crate) fn misses_object(&self) -> bool {
        self.is_denied_by_admission()
            && self.says_any(&["not found", "was found", "status unknown for quota"])
    }

    pub(crate) fn is_webhook_down(&self) -> bool {
        self.code() == 500 && self.says_any(&["failed calling webhook", "conversion webhook for"])
    }

    /// The object's content is wrong, whatever else the cluster holds.
    pub(crate) fn is_about_content(&self) -> bool {
        matches!(self.code(), 400 | 413 | 422 | 500)
            && !self.is_temporary()
            && !self.is_denied_by_admission()
    }

    /// A Service asks for a port or an address that another has.
    pub(crate) fn is_allocated(&self) -> bool {
        self.causes()
            .any(|cause| cause.message.contains("already allocated"))
    }

    /// The fields that validation has refused, as the server spells them.
    pub(crate) fn invalid_fields(&self) -> Vec<&str> {
        if self.code() != 422 {
            return Vec::new();
        }
        self.causes().map(|cause| cause.field.as_str()).collect()
    }

    /// Server-side apply could not read the object in the API version that one of its managers used.
    pub(crate) fn is_stuck_in_other_version(&self) -> bool {
        self.code() == 500
            && self.has_undeclared_field()
            && !self.says_any(&["failed to create typed patch"])
    }

    /// Whether all that keeps an object from being created is its namesake. The server looks at the name last.
    pub(crate) fn is_only_taken(&self) -> bool {
        let is_allocated = |cause: &StatusCause| cause.message.contains("already allocated");
        self.status.reason == "AlreadyExists"
            || (self.causes().any(is_allocated) && self.causes().all(is_allocated))
    }

    pub(crate) fn is_namespace_missing(&self) -> bool {
        self.code() == 404
            && self
                .status
                .details
                .as_ref()
                .is_some_and(|details| details.kind == "namespaces")
    }

    pub(crate) fn is_namespace_terminating(&self) -> bool {
        self.causes()
            .any(|cause| cause.reason == "NamespaceTerminating")
    }

    pub(crate) fn has_undeclared_field(&self) -> bool {
        self.message().contains("field not declared in schema")
    }

    /// The object has been created, replaced or deleted since it was read.
    pub(crate) fn is_lost_race(&self) -> bool {
        let is_other_uid = self.causes().any(|cause| cause.field == "metadata.uid");
        is_other_uid || (self.code() == 409 && self.conflicts().is_empty())
    }

    /// Whether an update may have been refused only because of the old object. The server has many wordings for that,
    /// so a dry run of the creation decides.
    pub(crate) fn may_need_recreation(&self) -> bool {
        self.code() == 422 && !self.is_allocated() && !self.is_denied_by_admission()
    }

    pub(crate) fn is_immutable(&self) -> bool {
        let phrases = [
            "immutable",
            "updates to ",
            "pod updates may not",
            "may not change",
            "may not be changed",
            "cannot change",
        ];
        self.code() == 422 && self.says_any(&phrases)
    }

    /// Each field that another manager has set to something else, with that manager.
    pub(crate) fn conflicts(&self) -> Vec<String> {
        let conflicts = self
            .causes()
            .filter(|cause| cause.reason == "FieldManagerConflict");
        conflicts
            .map(|cause| {
                format!(
                    "{} ({})",
                    cause.field.trim_start_matches('.'),
                    cause.message
                )
            })
            .collect()
    }
}

/// `None` for anything but a Kubernetes `Status`, such as a gateway's own JSON.
fn read_status(body: &[u8]) -> Option<Status> {
    let json: serde_json::Value = serde_json::from_slice(body).ok()?;
    if json["kind"] != "Status" || !json["message"].is_string() {
        return None;
    }
    serde_json::from_value(json).ok()
}

/// `EMFILE` and `ENFILE`, for which the standard library has no kind.
fn is_out_of_files(error: &std::io::Error) -> bool {
    cfg!(unix) && matches!(error.raw_os_error(), Some(23 | 24))
}
