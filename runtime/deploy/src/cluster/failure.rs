//! What a failed request means. The API server tells many causes apart only by the words of its
//! message.

use std::error::Error as _;
use std::fmt::{self, Display};
use std::sync::Arc;
use std::time::Duration;

use http::StatusCode;
use kube::core::Status;
use kube::core::response::StatusCause;

use crate::{Error, ErrorKind};

/// Its text may quote values that were sent, so it has no `Debug` or `Display`.
pub(crate) struct Failure {
    /// With code 0 unless the origin is [`Origin::Server`].
    status: Box<Status>,
    pub(super) origin: Origin,
    pub(super) retry_after: Duration,
    help: Option<&'static str>,
    source: Option<Arc<kube::Error>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Server,
    /// A 404 that is not a Kubernetes `Status`. A proxy may have sent it, so by itself it proves
    /// nothing absent.
    BareNotFound,
    Connection,
    /// No answer came in time.
    Silence,
    /// A failure on our side, which no retry mends.
    Local(ErrorKind),
}

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        let causes = || std::iter::successors(error.source(), |&error| error.source()).take(16);
        let root = causes().last().unwrap_or(&error);
        if matches!(error, kube::Error::Auth(_)) {
            return Self::local(ErrorKind::Forbidden, format!("cannot log in: {root}"));
        }
        let mut failure = if causes().any(is_out_of_files) {
            let message = format!("this process cannot open another connection: {root}");
            Self::new(Origin::Connection, &message)
                .with_help("raise the limit on open files, or lower the concurrency")
        } else {
            Self::unreachable(root)
        };
        // The error of a login may hold all that its plugin printed.
        if !causes().any(|cause| cause.is::<kube::client::AuthError>()) {
            failure.source = Some(Arc::new(error));
        }
        failure
    }
}

impl Failure {
    fn new(origin: Origin, message: &str) -> Self {
        Self {
            origin,
            ..Self::of_status(Status::failure(message, ""))
        }
    }

    fn with_help(mut self, help: &'static str) -> Self {
        self.help = Some(help);
        self
    }

    pub(super) fn of_status(status: Status) -> Self {
        Self {
            status: Box::new(status),
            origin: Origin::Server,
            retry_after: Duration::ZERO,
            help: None,
            source: None,
        }
    }

    pub(super) fn unreachable(cause: impl Display) -> Self {
        let message = format!("the cluster cannot be reached: {cause}");
        Self::new(Origin::Connection, &message)
            .with_help("check the context, and that it is running")
    }

    pub(super) fn silent(limit: Duration) -> Self {
        Self {
            origin: Origin::Silence,
            ..Self::unreachable(format_args!("no answer within {limit:?}"))
        }
    }

    pub(super) fn local(kind: ErrorKind, cause: impl ToString) -> Self {
        Self::new(Origin::Local(kind), &cause.to_string())
    }

    /// The answer is not what a Kubernetes API server would give.
    pub(super) fn unusable(cause: impl ToString) -> Self {
        Self::local(ErrorKind::Unreachable, cause)
    }

    pub(super) fn of_json(error: serde_json::Error) -> Self {
        if error.is_eof() {
            return Self::unreachable("the answer was cut short");
        }
        Self::unusable(format!("the answer cannot be read as JSON: {error}"))
    }

    /// The cluster's own discovery lacks what was asked for.
    pub(super) fn not_served() -> Self {
        let status = Status::failure("the cluster does not serve this kind", "NotFound");
        Self::of_status(status.with_code(404))
    }

    pub(super) fn of_response(head: &http::response::Parts, body: &[u8]) -> Self {
        let code = head.status.as_u16();
        let mut failure = match read_status(body) {
            Some(status) => Self::of_status(status.with_code(code)),
            None if head.status == StatusCode::NOT_FOUND => {
                let message = "the answer is a 404 that did not come from the Kubernetes API";
                Self::new(Origin::BareNotFound, message)
                    .with_help("check the server's address, and any proxy in front of it")
            }
            // Some other program's page may be anything, an echo of the request included.
            None => {
                let status = Status::failure(&format!("the answer is {}", head.status), "");
                Self::of_status(status.with_code(code))
            }
        };
        let header = head.headers.get(http::header::RETRY_AFTER);
        if let Some(seconds) = header.and_then(|value| value.to_str().ok()?.parse().ok()) {
            failure.retry_after = Duration::from_secs(seconds);
        }
        failure
    }

    /// An error with this failure's kind, help and source. `message` must have been cleared of
    /// secret values.
    pub(crate) fn to_error(&self, message: impl Into<String>) -> Error {
        let mut error = Error::new(self.kind(), message);
        if let Some(help) = self.help {
            error = error.with_help(help);
        }
        match &self.source {
            Some(source) => error.with_source(source.clone()),
            None => error,
        }
    }

    fn says(&self, phrase: &str) -> bool {
        self.message().contains(phrase)
    }

    fn says_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.says(phrase))
    }

    pub(crate) fn code(&self) -> u16 {
        self.status.code
    }

    pub(crate) fn message(&self) -> &str {
        &self.status.message
    }

    fn causes(&self) -> &[StatusCause] {
        self.status
            .details
            .as_ref()
            .map_or(&[], |details| &details.causes)
    }

    pub(crate) fn is_temporary(&self) -> bool {
        match self.code() {
            0 => !matches!(self.origin, Origin::Local(_)),
            // A new namespace gets its default ServiceAccount a moment later.
            403 => self.says("error looking up service account") && self.says("/default:"),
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
        if let Origin::Local(kind) = self.origin {
            kind
        } else if self.is_namespace_terminating() || self.is_denied_by_admission() {
            ErrorKind::Rejected
        } else if matches!(self.code(), 401 | 403) {
            ErrorKind::Forbidden
        } else if self.is_temporary() {
            ErrorKind::Unreachable
        } else if self.code() == 409 {
            ErrorKind::Conflict
        } else {
            ErrorKind::Rejected
        }
    }

    /// A refusal by Pod Security, a quota, a policy or a webhook. It is about the object, and not
    /// about the caller.
    pub(crate) fn is_denied_by_admission(&self) -> bool {
        let message = self.message().to_ascii_lowercase();
        let says = |words| message.contains(words);
        let is_by_plugin =
            self.code() == 403 && says("is forbidden: ") && !says("is forbidden: user \"");
        is_by_plugin || says("admission webhook") || says("validatingadmissionpolicy '")
    }

    /// Admission looked for another object, such as a ServiceAccount or a PriorityClass, and did
    /// not find it.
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
        self.causes().iter().any(is_allocated)
    }

    /// The fields that validation has refused, as the server spells them.
    pub(crate) fn invalid_fields(&self) -> Vec<&str> {
        if self.code() != 422 {
            return Vec::new();
        }
        self.causes()
            .iter()
            .map(|cause| cause.field.as_str())
            .collect()
    }

    /// Server-side apply could not read the object in the API version that one of its managers
    /// used.
    pub(crate) fn is_stuck_in_other_version(&self) -> bool {
        self.code() == 500
            && self.has_undeclared_field()
            && !self.says("failed to create typed patch")
    }

    /// Whether all that keeps an object from being created is its namesake. The server looks at the
    /// name last.
    pub(crate) fn is_only_taken(&self) -> bool {
        self.status.reason == "AlreadyExists"
            || (self.is_allocated() && self.causes().iter().all(is_allocated))
    }

    pub(crate) fn is_namespace_missing(&self) -> bool {
        let details = self.status.details.as_ref();
        self.code() == 404 && details.is_some_and(|details| details.kind == "namespaces")
    }

    pub(crate) fn is_namespace_terminating(&self) -> bool {
        self.causes()
            .iter()
            .any(|cause| cause.reason == "NamespaceTerminating")
    }

    pub(crate) fn has_undeclared_field(&self) -> bool {
        self.says("field not declared in schema")
    }

    /// The object has been created, replaced or deleted since it was read.
    pub(crate) fn is_lost_race(&self) -> bool {
        let is_other_uid = self
            .causes()
            .iter()
            .any(|cause| cause.field == "metadata.uid");
        is_other_uid || (self.code() == 409 && self.conflicts().is_empty())
    }

    /// Whether an update may have been refused only because of the old object. The server has many
    /// wordings for that, so a dry run of the creation decides.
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

    pub(crate) fn conflicts(&self) -> Vec<Conflict<'_>> {
        self.causes()
            .iter()
            .filter(|cause| cause.reason == "FieldManagerConflict")
            .map(|cause| Conflict {
                field: cause.field.trim_start_matches('.'),
                message: &cause.message,
            })
            .collect()
    }
}

/// A field that another manager has set to something else.
pub(crate) struct Conflict<'a> {
    pub(crate) field: &'a str,
    /// The server's words, which name the manager.
    pub(crate) message: &'a str,
}

impl Display for Conflict<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.field, self.message)
    }
}

fn is_allocated(cause: &StatusCause) -> bool {
    cause.message.contains("already allocated")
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
fn is_out_of_files(error: &(dyn std::error::Error + 'static)) -> bool {
    let code = error.downcast_ref().and_then(std::io::Error::raw_os_error);
    cfg!(unix) && matches!(code, Some(23 | 24))
}
