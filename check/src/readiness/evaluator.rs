//! The evaluator: how one is chosen, made stricter and run.

use std::fmt;
use std::time::Duration;

use crdsmith_schema::{Error, Kind, Version, printable};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::check::Check;
use super::contracts::{self, Contract, kro};
use super::infer::{self, Signals};
use super::object::Object;
use super::{Rules, State, Verdict, as_cel};

/// Decides whether an object is ready, from that object alone.
///
/// ```
/// use crdsmith_check::{Evaluator, State};
///
/// let claim = serde_json::json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "status": {"phase": "Lost"}});
/// assert_eq!(Evaluator::default().evaluate(&claim).state, State::Failed);
/// ```
///
/// It is plain data. Its JSON form carries a revision: every later release reads it, and one from a newer release is
/// refused. So is one that holds CEL, when the `cel` feature is off.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluator {
    /// Never empty, and sorted by stage.
    pub(super) clauses: Vec<Clause>,
    pub(super) timeout: Option<Duration>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Clause {
    pub(super) check: Check,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) controller_name: Option<String>,
}

/// Where an [`Evaluator`]'s verdicts come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ReadinessSource {
    /// Steps written for this kind, from what its controller does.
    Contract,
    /// The user's own expressions, or choice to turn the check off.
    Rule,
    /// General rules, applied to the signals in the schema or the object.
    Inference,
    /// The kind cannot hold a status, so it is ready once it exists.
    NoStatus,
    /// The kind can hold a status, but its schema shows nothing that tells of readiness.
    NoSignal,
}

impl fmt::Display for ReadinessSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Contract => "contract",
            Self::Rule => "user's rule",
            Self::Inference => "inference",
            Self::NoStatus => "no status",
            Self::NoSignal => "no signal",
        })
    }
}

/// Acts as [`Evaluator::for_object`] on whatever it is given.
impl Default for Evaluator {
    fn default() -> Self {
        Self::of(Check::Detect)
    }
}

impl Evaluator {
    pub(super) fn of(check: Check) -> Self {
        Self {
            clauses: vec![Clause {
                check,
                controller_name: None,
            }],
            timeout: None,
        }
    }

    /// The kind's contract if it has one, and otherwise what its schema lets infer. Descriptions play no part.
    pub fn for_kind(kind: &Kind, version: &Version) -> Self {
        let contract = Contract::of(&kind.group, &kind.name)
            .or(kind.label(kro::LABEL).map(|_| Contract::KroInstance));
        Self::of(contract.map_or_else(
            || Check::Inferred(Signals::of(kind, version)),
            Check::Contract,
        ))
    }

    /// For objects of this one's kind, with no schema at hand: the kind's contract if it has one, and otherwise
    /// inference from each object alone. Only `apiVersion`, `kind` and the labels are read.
    pub fn for_object(object: &Value) -> Self {
        Self::of(Check::for_object(object))
    }

    /// Turns the check off: any object is ready, unless it is being deleted.
    pub fn exists() -> Self {
        Self::of(Check::Off)
    }

    /// Ready only where both are. Of two timeouts the shorter counts.
    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        self.clauses.extend(other.clauses);
        self.clauses.sort_by_key(|clause| clause.check.stage());
        self.timeout = self.timeout.into_iter().chain(other.timeout).min();
        self
    }

    /// A HelmRelease must also be at this Helm release number; until then it is progressing (`WrongRevision`).
    #[must_use]
    pub fn with_revision(self, revision: u32) -> Self {
        self.and(Self::of(Check::HelmRevision(revision)))
    }

    /// A HelmRelease must also have released this chart version. A `+suffix` is compared only if `version` has one.
    #[must_use]
    pub fn with_chart_version(self, version: impl Into<String>) -> Self {
        self.and(Self::of(Check::ChartVersion(version.into())))
    }

    /// A HelmRelease must also have passed its tests: it is failed (`TestsFailed`) or progressing (`TestsPending`)
    /// otherwise.
    #[must_use]
    pub fn with_test_success(self) -> Self {
        self.and(Self::of(Check::TestSuccess))
    }

    /// Makes [`evaluate_after`](Self::evaluate_after) turn progressing into failed (`Timeout`) past this limit.
    #[must_use]
    pub fn with_timeout(mut self, limit: Duration) -> Self {
        self.timeout = Some(limit);
        self
    }

    /// Reads only this controller's entries among a policy's ancestors or a route's parents.
    #[must_use]
    pub fn with_controller_name(mut self, name: impl Into<String>) -> Self {
        let name = name.into();
        for clause in &mut self.clauses {
            clause.controller_name = Some(name.clone());
        }
        self
    }

    /// The limit of [`with_timeout`](Self::with_timeout), so that a waiter knows when to evaluate again.
    pub fn timeout(&self) -> Option<Duration> {
        self.timeout
    }

    /// Judges an object. Any JSON is taken.
    pub fn evaluate(&self, object: &Value) -> Verdict {
        let object = Object::new(object);
        let mut verdict = match object.metadata["deletionTimestamp"] {
            Value::Null => self.run_checks(object),
            _ => Verdict::new(State::Terminating, "Deleting", "it is being deleted"),
        };
        verdict.details.generation = object.generation;
        verdict
    }

    /// Judges an object for which the caller has been waiting so long.
    pub fn evaluate_after(&self, object: &Value, waited: Duration) -> Verdict {
        let verdict = self.evaluate(object);
        if verdict.state == State::Progressing && self.timeout.is_some_and(|limit| waited > limit) {
            return Verdict {
                state: State::Failed,
                reason: "Timeout".into(),
                no_signal: false,
                ..verdict
            };
        }
        verdict
    }

    fn run_checks(&self, object: Object<'_>) -> Verdict {
        // Deployers go on past a suspended object or one with no signal, so neither may hide another check's objection.
        let strictness = |verdict: &Verdict| match verdict.state {
            State::Ready => 0,
            State::Progressing if verdict.no_signal => 1,
            State::Suspended => 2,
            State::Progressing => 3,
            State::Failed => 4,
            State::Terminating => 5,
        };
        let mut strictest: Option<Verdict> = None;
        for Clause {
            check,
            controller_name,
        } in &self.clauses
        {
            if check.stage() > 0
                && strictest
                    .as_ref()
                    .is_some_and(|verdict| !verdict.is_ready() && !verdict.no_signal)
            {
                break;
            }
            if let Some(verdict) = check.evaluate(object, controller_name.as_deref())
                && strictest
                    .as_ref()
                    .is_none_or(|so_far| strictness(&verdict) > strictness(so_far))
            {
                strictest = Some(verdict);
            }
        }
        strictest.unwrap_or_else(contracts::exists)
    }

    /// Where its verdicts come from. What [`and`](Self::and) has added does not count.
    pub fn source(&self) -> ReadinessSource {
        self.clauses
            .first()
            .map_or(ReadinessSource::Rule, |clause| clause.check.source())
    }

    /// What it looks at, in a few sentences of plain text on one line. They may quote a schema's or a user's words.
    pub fn describe(&self) -> String {
        let mut sentences: Vec<String> = self
            .clauses
            .iter()
            .map(|clause| clause.check.describe())
            .collect();
        let controller = self
            .clauses
            .iter()
            .find_map(|clause| clause.controller_name.as_ref());
        sentences.extend(
            controller.map(|name| format!("Only the entries of the controller {name} count.")),
        );
        sentences.extend(
            self.timeout
                .map(|limit| format!("Failed when still progressing after {limit:?}.")),
        );
        printable(&sentences.join(" ")).into_owned()
    }

    /// Rules for the user to start from, if the kind gives [no signal](ReadinessSource::NoSignal).
    pub fn suggested_rules(kind: &Kind, version: &Version) -> Option<Rules> {
        (Self::for_kind(kind, version).source() == ReadinessSource::NoSignal)
            .then(|| infer::suggest(kind, version))
    }

    /// One boolean CEL expression over `variable`, for kro's `readyWhen` (without the `${}`). It never holds where
    /// this evaluator is not ready, and may be stricter.
    ///
    /// With the kind's schema it names only fields that the schema has, and is more exact for an inferred evaluator.
    ///
    /// # Errors
    /// When `variable` is no CEL identifier, or CEL cannot say it: a timeout, a kind with no signal, a
    /// [default](Self::default) evaluator for a kind with no contract, or a function that kro lacks.
    pub fn to_cel(
        &self,
        variable: &str,
        schema: Option<(&Kind, &Version)>,
    ) -> Result<String, Error> {
        as_cel::write(self, variable, schema)
    }
}
