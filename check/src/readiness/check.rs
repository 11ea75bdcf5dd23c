//! The tests that an evaluator is made of.

use crdsmith_schema_model::built_in::{UnknownKind, unknown_kind};
use crdsmith_schema_model::group_of;
use crdsmith_schema_model::json::text;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::contracts::{Contract, PRESENT, flux, kro, steps};
use super::expressions::{CompiledRules, ReadyWhen};
use super::infer::Signals;
use super::object::Object;
use super::verdict::{ReadinessSource, Verdict};

/// An alias keeps serde from trying to borrow the contract from the input.
type ContractRef = &'static Contract;

/// The variants' names are part of the stored format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Check {
    /// Chooses anew for each object.
    Detect,
    Off,
    Contract(ContractRef),
    Inferred(Signals),
    Rules(CompiledRules),
    ReadyWhen(ReadyWhen),
    HelmRevision(u32),
    ChartVersion(String),
    TestSuccess,
    /// Stands for an evaluator that cannot be had, and says why.
    #[serde(skip_deserializing)]
    Failed {
        reason: String,
        message: String,
    },
}

impl Check {
    pub(super) fn for_object(object: &Value) -> Self {
        Self::choose(object, true)
    }

    /// A kind that its built-in group lacks is failed, unless it `may_be_newer` than our list and
    /// is no plain mistake.
    fn choose(object: &Value, may_be_newer: bool) -> Self {
        let (api_version, kind) = (text(&object["apiVersion"]), text(&object["kind"]));
        // With no `apiVersion` it must not pass for a kind of the core group.
        if !api_version.is_empty()
            && !kind.is_empty()
            && let Some(contract) = Contract::of(group_of(api_version), kind)
        {
            if *contract == PRESENT
                && let Some(unknown) = unknown_kind(api_version, kind)
                && (unknown == UnknownKind::Mistaken || !may_be_newer)
            {
                return Self::Failed {
                    reason: "UnknownKind".into(),
                    message: format!("{api_version} has no kind {kind}"),
                };
            }
            Self::Contract(contract)
        } else if object["metadata"]["labels"][kro::LABEL].is_string() {
            Self::Contract(&kro::INSTANCE)
        } else {
            Self::Inferred(Signals::without_schema(kind))
        }
    }

    /// The first revision of the stored format that has this check.
    pub(super) fn revision(&self) -> u64 {
        match self {
            Self::Contract(contract) => contract.revision,
            _ => 1,
        }
    }

    /// Checks run stage by stage, and a later stage only looks at an object that the earlier ones
    /// find ready.
    pub(super) fn stage(&self) -> u8 {
        match self {
            Self::HelmRevision(_) | Self::ChartVersion(_) => 1,
            Self::TestSuccess => 2,
            _ => 0,
        }
    }

    /// `None` when it has nothing to add to the verdict so far.
    pub(super) fn evaluate(&self, object: Object<'_>) -> Option<Verdict> {
        match self {
            Self::Detect => {
                // Only a server gives a UID, and then it serves the kind.
                let is_stored = object.metadata["uid"].is_string();
                Self::choose(object.root, is_stored).evaluate(object)
            }
            Self::Off => Some(Verdict::exists()),
            Self::Contract(contract) => {
                steps::evaluate(contract.steps, object).or_else(|| Some(Verdict::exists()))
            }
            Self::Inferred(signals) => Some(signals.evaluate(object)),
            Self::Rules(rules) => Some(rules.evaluate(object)),
            Self::ReadyWhen(expressions) => Some(expressions.evaluate(object)),
            Self::HelmRevision(expected) => flux::other_revision(object, *expected),
            Self::ChartVersion(expected) => flux::other_chart_version(object, expected),
            Self::TestSuccess => flux::untested(object),
            Self::Failed { reason, message } => Some(Verdict::failed(reason, message)),
        }
    }

    pub(super) fn source(&self) -> ReadinessSource {
        match self {
            Self::Detect => ReadinessSource::Inference,
            Self::Inferred(signals) => signals.source(),
            Self::Off | Self::Rules(_) | Self::ReadyWhen(_) | Self::Failed { .. } => {
                ReadinessSource::Rule
            }
            Self::Contract(_)
            | Self::HelmRevision(_)
            | Self::ChartVersion(_)
            | Self::TestSuccess => ReadinessSource::Contract,
        }
    }

    pub(super) fn describe(&self) -> String {
        match self {
            Self::Detect => {
                "Judged by its kind's contract if there is one, and otherwise from its status."
                    .into()
            }
            Self::Off => "Ready once it exists, since its readiness check is turned off.".into(),
            Self::Contract(contract) => contract.description.into(),
            Self::Inferred(signals) => signals.describe(),
            Self::Rules(rules) => rules.describe(),
            Self::ReadyWhen(expressions) => expressions.describe(),
            Self::HelmRevision(expected) => {
                format!("The latest Helm release must be revision {expected}.")
            }
            Self::ChartVersion(expected) => {
                format!("The released chart version must be {expected}.")
            }
            Self::TestSuccess => "TestSuccess must be True.".into(),
            Self::Failed { message, .. } => format!("Always failed: {message}."),
        }
    }
}
