//! Waiting for one object to be ready.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use crdsmith_check::{Evaluator, ReadinessSource, State, Verdict};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until};

use super::Run;
use super::parts::Job;
use crate::cluster::{Api, Call, Resource};
use crate::session::after;
use crate::{Error, ErrorKind};
use crate::{Progress, has_succeeded, is_finished, is_terminating, status, text, uid, workload};

impl Run<'_> {
    /// Returns the object as it was when it counted as done.
    pub(super) async fn await_ready(
        &self,
        job: &Job<'_>,
        mut live: Option<Arc<Value>>,
    ) -> Result<Arc<Value>, Error> {
        let (session, settings) = (self.session, &self.session.settings);
        let mut follower = session.watches.follow(&job.target, live.clone());
        let written = if job.is_managed { live.clone() } else { None };
        let (start, mut grace_ends) = (Instant::now(), None);
        let evaluator_limit = job
            .rule
            .evaluator
            .timeout()
            .map(|limit| after(limit) + Duration::from_millis(1));
        loop {
            if let Some(written) = &written
                && live.as_deref().map(uid) != Some(uid(written))
            {
                return Box::pin(self.judge_vanished(job, written, follower.last_seen())).await;
            }
            let Some(object) = live else {
                self.board
                    .waiting(job.place(), "it does not exist".to_owned());
                live = follower.next().await?;
                continue;
            };
            let verdict = session
                .api
                .redactor
                .clean_verdict(judge(job, &object, start.elapsed()));
            self.board.judged(job.place(), verdict.clone());
            let must_wait = settings.waits || job.target.id.is_crd();
            if settings.normal_events || (must_wait && !verdict.is_ready()) {
                self.events.follow(session, job, &object);
            }
            if self.counts_as_done(job, &verdict) || !must_wait {
                self.board.done(
                    job.place(),
                    Some(Progress::Ready).filter(|_| must_wait || verdict.is_ready()),
                );
                return Ok(object);
            }
            grace_ends = match verdict.state {
                State::Failed if is_final(job, &object, &verdict) => Some(start),
                State::Failed => grace_ends.or_else(|| Some(after(settings.grace_period))),
                _ => None,
            };
            if grace_ends.is_some_and(|end| end <= Instant::now()) {
                return Err(Error::new(ErrorKind::Failed, verdict.to_string()));
            }
            self.board.waiting(job.place(), verdict.to_string());
            let has_status = object["status"]
                .as_object()
                .is_some_and(|status| !status.is_empty());
            self.board
                .lacks_status(job.place(), job.target.id.is_custom() && !has_status);
            let alarm = grace_ends
                .into_iter()
                .chain(evaluator_limit.filter(|limit| *limit > Instant::now()))
                .min();
            let is_unbound_claim =
                job.target.id.is_claim() && job.part.readiness.closures.is_empty();
            live = tokio::select! {
                next = follower.next() => next?,
                () = sleep_until(alarm.unwrap_or(start)), if alarm.is_some() => Some(object),
                verdict = first_consumer(&session.api, &job.rule.evaluator, &object), if is_unbound_claim => {
                    self.board.judged(job.place(), verdict);
                    self.board.done(job.place(), Some(Progress::Ready));
                    return Ok(object);
                }
            };
        }
    }

    /// A Job with no time to live goes the moment that it ends, which may be before a watch has seen how it ended.
    async fn judge_vanished(
        &self,
        job: &Job<'_>,
        written: &Value,
        last: Option<Arc<Value>>,
    ) -> Result<Arc<Value>, Error> {
        let deleted = |cause: &str| Err(Error::new(ErrorKind::Failed, cause));
        if !job.target.id.is("batch", "Job")
            || !written["spec"]["ttlSecondsAfterFinished"].is_number()
        {
            return deleted("someone deleted it before it was ready");
        }
        let last = match last {
            Some(last) if has_succeeded(&last) => last,
            Some(last) => {
                return deleted(&format!(
                    "it has gone; {}",
                    job.rule.evaluator.evaluate(&last)
                ));
            }
            None if has_completion_event(&self.session.api, written).await => {
                let mut ended = written.clone();
                ended["status"] = json!({"conditions": [{"type": "Complete", "status": "True"}]});
                Arc::new(ended)
            }
            None => return deleted("it has gone, and is not known to have succeeded"),
        };
        self.board.judged(job.place(), status::finished_verdict());
        self.board.done(job.place(), Some(Progress::Ready));
        Ok(last)
    }

    /// Some objects will never say that they are ready. They do not hold the run up, but it warns of them.
    fn counts_as_done(&self, job: &Job<'_>, verdict: &Verdict) -> bool {
        let warning = match verdict.state {
            State::Ready if job.rule.is_blind && job.part.readiness.closures.is_empty() => {
                "its CRD cannot be read, so nothing is known of its readiness".to_owned()
            }
            State::Ready => return true,
            State::Suspended => "it is suspended".to_owned(),
            _ if verdict.no_signal => verdict.message.clone(),
            _ => return false,
        };
        self.session
            .reporter
            .warn(&job.subject(), format!("not waited for: {warning}"));
        true
    }
}

fn judge(job: &Job<'_>, object: &Value, waited: Duration) -> Verdict {
    // With a short time to live, a Job's success may first be seen when it is already being deleted.
    if is_terminating(object) && is_finished(object) {
        return status::finished_verdict();
    }
    let judge = &job.part.readiness;
    let mut verdict = match judge.closure_replaces_base {
        true => judge
            .stricter
            .iter()
            .cloned()
            .fold(Evaluator::exists(), Evaluator::and)
            .evaluate_after(object, waited),
        false => job.rule.evaluator.evaluate_after(object, waited),
    };
    for closure in &judge.closures {
        if verdict.is_ready() || verdict.no_signal {
            verdict = closure(object);
        }
    }
    verdict
}

/// The Job controller records the event a moment after the fact.
async fn has_completion_event(api: &Api, job: &Value) -> bool {
    for _ in 0..10 {
        if has_event(api, job, "Completed").await {
            return true;
        }
        sleep(Duration::from_millis(200)).await;
    }
    false
}

async fn has_event(api: &Api, object: &Value, reason: &str) -> bool {
    let events = Call::get(Resource::events().url(Some(text(&object["metadata"]["namespace"]))));
    let selector = format!("involvedObject.uid={},reason={reason}", uid(object));
    api.list_all(&events.with("fieldSelector", &selector))
        .await
        .is_ok_and(|events| !events.is_empty())
}

/// Whether a fault cannot clear, so that a grace period would only waste time.
fn is_final(job: &Job<'_>, object: &Value, verdict: &Verdict) -> bool {
    let id = &job.target.id;
    let has_ended =
        id.is("batch", "Job") || (id.is("", "Pod") && object["status"]["phase"] == "Failed");
    has_ended || (job.rule.evaluator.timeout().is_some() && verdict.reason == "Timeout")
}

/// Ends once a claim is known to be waiting for a Pod. Its StorageClass, or the event that says so, may come later.
async fn first_consumer(api: &Api, evaluator: &Evaluator, claim: &Value) -> Verdict {
    if claim["status"]["phase"] != "Pending" {
        return pending().await;
    }
    let mut pause = Duration::from_millis(50);
    loop {
        if let Some(verdict) = waits_for_consumer(api, evaluator, claim).await {
            return verdict;
        }
        sleep(pause).await;
        pause = Duration::from_secs(2).min(pause * 2);
    }
}

/// A verdict of ready for a claim that will be bound only once a Pod uses it.
pub(crate) async fn waits_for_consumer(
    api: &Api,
    evaluator: &Evaluator,
    claim: &Value,
) -> Option<Verdict> {
    const MODE: &str = "WaitForFirstConsumer";
    let is_pending =
        claim["status"]["phase"] == "Pending" && claim["metadata"]["deletionTimestamp"].is_null();
    // A user's own rule means what it says.
    let is_standard = evaluator.source() != ReadinessSource::Rule;
    let class = workload::storage_class(claim);
    if !is_pending || !is_standard || class.is_empty() {
        return None;
    }
    let waits = match api
        .get(&Resource::storage_classes().object("", class))
        .await
    {
        Ok(class) => class?["volumeBindingMode"] == MODE,
        // Namespaced rights do not reach a StorageClass, but the volume controller says the same in an event.
        Err(_) => has_event(api, claim, MODE).await,
    };
    waits.then(|| Verdict::new(State::Ready, MODE, "it is bound once a Pod uses it"))
}
