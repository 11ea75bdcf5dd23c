//! Where each part and object of a run stands. It outlives the work, so a timeout can say what was not ready and why.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use crdsmith_check::Verdict;

use super::AppliedObject;
use super::cluster_events::ClusterEvents;
use crate::prepare::Prepared;
use crate::progress::Subject;
use crate::session::Stop;
use crate::{Action, Progress, lock, some_of};
use crate::{Error, ErrorKind};

/// A part, or one of its objects.
pub(super) type Place = (usize, Option<usize>);

enum Standing {
    Queued,
    /// With no reason while a request is under way.
    Working(Option<String>),
    Done,
    Failed(Error),
}

struct Row {
    subject: Subject,
    standing: Standing,
    action: Option<Action>,
    verdict: Option<Box<Verdict>>,
    /// It is a custom object whose status nobody has written.
    lacks_status: bool,
}

pub(super) struct Board<'a> {
    prepared: &'a Prepared,
    rows: Mutex<BTreeMap<Place, Row>>,
}

impl Row {
    fn new(subject: Subject, standing: Standing) -> Self {
        Self {
            subject,
            standing,
            action: None,
            verdict: None,
            lacks_status: false,
        }
    }
}

impl<'a> Board<'a> {
    pub(super) fn new(prepared: &'a Prepared) -> Self {
        let parts = prepared.blueprint.parts.iter().enumerate();
        let rows = parts.map(|(index, part)| {
            (
                (index, None),
                Row::new(Subject::node(&part.id, &part.label), Standing::Queued),
            )
        });
        Self {
            prepared,
            rows: Mutex::new(rows.collect()),
        }
    }

    pub(super) fn announce(&self) {
        let parts = &self.prepared.blueprint.parts;
        for index in self.prepared.order.sorted() {
            let edges = self.prepared.order.schedule.edges(index).iter();
            let after = edges
                .filter_map(|edge| Some(parts.get(edge.on)?.id.clone()))
                .collect();
            self.update((index, None), |_| Some(Progress::Queued { after }));
        }
    }

    fn update(&self, place: Place, change: impl FnOnce(&mut Row) -> Option<Progress>) {
        if let Some(row) = lock(&self.rows).get_mut(&place)
            && let Some(progress) = change(row)
        {
            self.prepared.session.reporter.tell(&row.subject, progress);
        }
    }

    /// Replaces a part's row by those of its objects.
    pub(super) fn split(&self, index: usize, subjects: impl Iterator<Item = Subject>) {
        let mut rows = lock(&self.rows);
        rows.remove(&(index, None));
        rows.extend(
            subjects
                .enumerate()
                .map(|(item, it)| ((index, Some(item)), Row::new(it, Standing::Working(None)))),
        );
    }

    pub(super) fn waiting(&self, place: Place, reason: String) {
        self.update(place, |row| {
            let is_new = !matches!(&row.standing, Standing::Working(Some(last)) if *last == reason);
            row.standing = Standing::Working(Some(reason.clone()));
            is_new.then_some(Progress::Waiting { message: reason })
        });
    }

    pub(super) fn did(&self, place: Place, action: Action) {
        self.update(place, |row| Some(Progress::Did(*row.action.insert(action))));
    }

    pub(super) fn judged(&self, place: Place, verdict: Verdict) {
        self.update(place, |row| {
            row.verdict = Some(Box::new(verdict));
            None
        });
    }

    pub(super) fn lacks_status(&self, place: Place, lacks_status: bool) {
        self.update(place, |row| {
            row.lacks_status = lacks_status;
            None
        });
    }

    pub(super) fn done(&self, place: Place, progress: Option<Progress>) {
        self.update(place, |row| {
            row.standing = Standing::Done;
            progress
        });
    }

    pub(super) fn failed(&self, place: Place, error: Error) {
        self.update(place, |row| {
            let progress = Progress::Failed {
                message: error.to_string(),
            };
            row.standing = Standing::Failed(error);
            Some(progress)
        });
    }

    /// Whether nothing is missing but readiness.
    pub(super) fn has_written_all(&self) -> bool {
        lock(&self.rows)
            .values()
            .all(|row| row.action.is_some() || matches!(row.standing, Standing::Done))
    }

    pub(super) fn objects(&self) -> Vec<AppliedObject> {
        let applied = |row: &Row| {
            let verdict = row.verdict.as_deref().cloned();
            Some(AppliedObject::new(
                row.subject.object.clone()?,
                row.action?,
                verdict,
                None,
            ))
        };
        let rows = lock(&self.rows);
        let mut rows: Vec<_> = rows.iter().collect();
        rows.sort_by_key(|((part, _), _)| self.prepared.order.ranks[*part]);
        rows.into_iter()
            .filter_map(|(_, row)| applied(row))
            .collect()
    }

    /// What is not ready and why, if anything is.
    pub(super) fn failure(&self, stop: Option<Stop>, events: &ClusterEvents) -> Option<Error> {
        let (mut kind, mut failed, mut waiting, mut unstarted) =
            (None, Vec::new(), Vec::new(), Vec::new());
        let mut silent_kinds = BTreeSet::new();
        for (
            place,
            Row {
                subject,
                standing,
                lacks_status,
                ..
            },
        ) in lock(&self.rows).iter()
        {
            let line = |cause: &str| {
                let cause = cause
                    .strip_prefix(&format!("{}: ", subject.label))
                    .unwrap_or(cause);
                let warnings = events
                    .warnings(*place)
                    .into_iter()
                    .map(|warning| format!("\n  warning: {warning}"));
                format!("{}: {cause}{}", subject.label, warnings.collect::<String>())
            };
            match standing {
                Standing::Done => {}
                Standing::Queued => unstarted.push(subject.label.clone()),
                Standing::Working(reason) => {
                    if *lacks_status {
                        silent_kinds.extend(subject.object.as_ref().map(|id| id.kind.clone()));
                    }
                    waiting.push(line(
                        reason.as_deref().unwrap_or("no answer from the server yet"),
                    ))
                }
                Standing::Failed(error) => {
                    kind.get_or_insert(error.kind());
                    failed.push(line(&error.to_string()));
                }
            }
        }
        let mut details = some_of(failed) + &some_of(waiting);
        if !unstarted.is_empty() {
            let more = if unstarted.len() > 5 {
                format!(" and {} more", unstarted.len() - 5)
            } else {
                String::new()
            };
            details += &format!(
                "\n  not started: {}{more}",
                unstarted[..unstarted.len().min(5)].join(", ")
            );
        }
        if stop == Some(Stop::Timeout) && !silent_kinds.is_empty() {
            let kinds = Vec::from_iter(silent_kinds).join(", ");
            details += &format!(
                "\n  help: nothing has written the status of {kinds}; check that the controller runs. If the kind never \
                 gets a status, give it a readiness rule whose `current` is \"true\", or annotate its objects with \
                 crdsmith.dev/wait: \"false\""
            );
        }
        let session = &self.prepared.session;
        match (stop, kind) {
            _ if details.is_empty() => None,
            (Some(stop @ (Stop::Cancelled | Stop::LockLost | Stop::Unreachable)), _)
            | (Some(stop), None) => Some(session.stopped(stop, &format!("; not ready:{details}"))),
            (_, kind) => {
                let message = format!("the instance {} is not ready:{details}", session.owner.name);
                Some(Error::new(kind.unwrap_or(ErrorKind::Failed), message))
            }
        }
    }
}
