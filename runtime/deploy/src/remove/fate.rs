//! Deleting one object, and what becomes of it.

use std::sync::Mutex;

use serde_json::{Value, json};

use super::{Blocker, Deletion, Remaining, Retained, Retention};
use crate::cluster::{Api, Call, Target};
use crate::progress::Subject;
use crate::session::Session;
use crate::{Action, ObjectId, Progress, is_terminating, items, lock, text, uid};
use crate::{Error, ErrorKind};

#[derive(Clone)]
pub(super) enum Fate {
    /// Not looked at yet.
    Open,
    /// To be deleted, with this UID.
    Doomed(Target, String),
    Absent,
    Deleted,
    Retained(Retention, String),
    /// It is on its way out: why it is still there, and its finalizers.
    Held(String, Vec<String>),
    Failed(Blocker, Error),
}

impl Fate {
    pub(super) fn unreadable(error: &Error) -> Self {
        Self::Failed(Blocker::Unreadable, error.clone())
    }

    pub(super) fn is_gone_or_going(&self) -> bool {
        matches!(self, Self::Doomed(..) | Self::Absent | Self::Deleted)
    }
}

impl Deletion {
    pub(super) fn add(&mut self, object: &ObjectId, fate: Fate) {
        let object = object.clone();
        match fate {
            Fate::Absent => {}
            Fate::Deleted => self.deleted.push(object),
            Fate::Retained(reason, message) => self.retained.push(Retained {
                object,
                reason,
                message,
            }),
            Fate::Held(message, finalizers) => {
                self.remaining.push(Remaining {
                    object,
                    blocker: Blocker::Finalizers,
                    message,
                    finalizers,
                });
            }
            Fate::Failed(blocker, error) => {
                self.lacks_rights |= error.kind() == ErrorKind::Forbidden;
                self.remaining.push(Remaining {
                    object,
                    blocker,
                    message: error.to_string(),
                    finalizers: Vec::new(),
                });
            }
            Fate::Open | Fate::Doomed(..) => {
                let message = "its turn has not come".to_owned();
                self.remaining.push(Remaining {
                    object,
                    blocker: Blocker::NotReached,
                    message,
                    finalizers: Vec::new(),
                });
            }
        }
    }
}

pub(super) fn announce(session: &Session, subject: &Subject, fate: &Fate) {
    let progress = match fate {
        Fate::Deleted => Progress::Did(Action::Delete),
        Fate::Retained(..) => Progress::Did(Action::Retain),
        Fate::Failed(_, error) => Progress::Failed {
            message: error.to_string(),
        },
        Fate::Held(message, _) => Progress::Failed {
            message: message.clone(),
        },
        Fate::Open | Fate::Doomed(..) | Fate::Absent => return,
    };
    session.reporter.tell(subject, progress);
}

/// The object if it is still there, on its way out; otherwise its fate.
pub(super) async fn request_deletion(
    api: &Api,
    target: &Target,
    expected_uid: &str,
) -> Result<Value, Fate> {
    let failure = match api
        .send(&Call::delete(target, json!({"uid": expected_uid})))
        .await
    {
        Ok(reply) if is_terminating(&reply.body) => return Ok(reply.body),
        Ok(_) => return Err(Fate::Deleted),
        Err(failure) if failure.code() == 404 => return Err(Fate::Deleted),
        Err(failure) => failure,
    };
    let refused = Fate::Failed(Blocker::Refused, api.explain(&failure, "cannot delete it"));
    if failure.code() != 409 {
        return Err(refused);
    }
    match Box::pin(api.get(target)).await {
        Ok(None) => Err(Fate::Deleted),
        Ok(Some(live)) if uid(&live) != expected_uid => Err(Fate::Retained(
            Retention::NotOurs,
            "someone else has deleted it and created it again".to_owned(),
        )),
        Ok(Some(live)) if is_terminating(&live) => Ok(live),
        _ => Err(refused),
    }
}

/// Gives `note` the fate that the object would have if the run stopped now.
pub(super) async fn await_deletion(
    session: &Session,
    subject: &Subject,
    target: &Target,
    dying: Value,
    note: impl Fn(Fate),
) -> Fate {
    let last = Mutex::new(String::new());
    let report = |object: &Value| {
        let message = describe_blockers(&session.api, object);
        if std::mem::replace(&mut *lock(&last), message.clone()) != message {
            session.reporter.tell(
                subject,
                Progress::Waiting {
                    message: message.clone(),
                },
            );
        }
        note(Fate::Held(message, finalizers(object)));
    };
    session
        .await_gone(target, dying, report)
        .await
        .map_or_else(|error| Fate::unreadable(&error), |()| Fate::Deleted)
}

fn finalizers(object: &Value) -> Vec<String> {
    let of_namespace = if object["kind"] == "Namespace" {
        items(&object["spec"]["finalizers"])
    } else {
        &[]
    };
    items(&object["metadata"]["finalizers"])
        .iter()
        .chain(of_namespace)
        .map(|name| text(name).to_owned())
        .collect()
}

pub(crate) fn describe_blockers(api: &Api, object: &Value) -> String {
    let conditions = if object["kind"] == "Namespace" {
        items(&object["status"]["conditions"])
    } else {
        &[]
    };
    let contents = conditions
        .iter()
        .filter(|condition| condition["status"] == "True");
    let mut causes: Vec<String> = contents
        .map(|condition| text(&condition["message"]).to_owned())
        .collect();
    let finalizers = finalizers(object).join(", ");
    causes.extend(
        (causes.is_empty() && !finalizers.is_empty())
            .then(|| format!("held by the finalizers {finalizers}")),
    );
    api.redactor.clean(
        &["it is being deleted".to_owned()]
            .into_iter()
            .chain(causes)
            .collect::<Vec<_>>()
            .join("; "),
    )
}
