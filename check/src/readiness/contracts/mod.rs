//! The kinds whose readiness is written out by hand, from what their controllers do.
//!
//! A contract is a list of [steps](steps), which is both evaluated and written as CEL. To add one,
//! put it in its project's file with a new [revision](evaluator_revisions), and list any new file
//! in [`PROJECTS`].

mod built_in;
pub(super) mod flux;
pub(super) mod gateway;
mod istio;
pub(super) mod kro;
mod no_status;
mod prometheus;
pub(super) mod steps;
mod valkey;
mod victoria_metrics;

use std::fmt;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(super) use self::no_status::PRESENT;
use self::steps::ContractStep;

const PROJECTS: &[&[Contract]] = &[
    built_in::CONTRACTS,
    flux::CONTRACTS,
    gateway::CONTRACTS,
    istio::CONTRACTS,
    kro::CONTRACTS,
    no_status::CONTRACTS,
    prometheus::CONTRACTS,
    valkey::CONTRACTS,
    victoria_metrics::CONTRACTS,
];

/// The newest revision of the stored form of evaluators.
pub(super) const REVISION: u64 = 2;

/// A constant for each revision of an evaluator's stored form, after the first, that this release
/// reads.
///
/// Generated code names the one that it needs, so that it does not compile with an older runtime.
pub mod evaluator_revisions {
    /// The second revision, which added contracts.
    pub const READS_EVALUATOR_REVISION_2: () = ();
}

pub(crate) struct Contract {
    /// Its name in the stored form, which never changes.
    name: &'static str,
    /// The first revision of the stored form that has it.
    pub(super) revision: u64,
    /// Groups, each with kinds of it. A leading `*` in either stands for any text.
    kinds: &'static [(&'static str, &'static [&'static str])],
    pub(super) description: &'static str,
    /// If none gives a verdict, the object is ready because it exists.
    pub(super) steps: &'static [ContractStep],
    /// The steps read fields that some releases of these kinds do not declare.
    pub(super) schemas_vary: bool,
    /// The `apiVersion` and kind of those whose operator copies their labels to the objects that it
    /// creates.
    copies_labels: &'static [(&'static str, &'static str)],
}

impl Contract {
    const DEFAULT: Self = Self {
        name: "",
        revision: 1,
        kinds: &[],
        description: "",
        steps: &[],
        schemas_vary: false,
        copies_labels: &[],
    };

    fn all() -> impl Iterator<Item = &'static Self> {
        PROJECTS.iter().copied().flatten()
    }

    pub(super) fn of(group: &str, kind: &str) -> Option<&'static Self> {
        let found = Self::all().find(|contract| contract.covers(group, kind));
        if found.is_none() && crdsmith_schema_model::built_in::is_group(group) {
            return Some(&PRESENT);
        }
        found
    }

    fn covers(&self, group: &str, kind: &str) -> bool {
        self.kinds.iter().any(|(pattern, kinds)| {
            matches(pattern, group) && kinds.iter().any(|pattern| matches(pattern, kind))
        })
    }
}

fn matches(pattern: &str, text: &str) -> bool {
    match pattern.strip_prefix('*') {
        Some(suffix) => text.ends_with(suffix),
        None => text == pattern,
    }
}

/// The `apiVersion` and `kind` of each kind whose operator copies an object's labels to the objects
/// that it creates. A tool that prunes by label would take those for its own.
pub fn kinds_that_copy_labels() -> impl Iterator<Item = (&'static str, &'static str)> {
    Contract::all().flat_map(|contract| contract.copies_labels.iter().copied())
}

impl PartialEq for Contract {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for Contract {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Serialize for Contract {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

impl<'de> Deserialize<'de> for &'static Contract {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let found = Contract::all().find(|contract| contract.name == name);
        found.ok_or_else(|| D::Error::custom(format_args!("unknown contract `{name}`")))
    }
}

#[cfg(test)]
mod tests {
    use super::{Contract, REVISION};

    #[test]
    fn each_contract_has_its_own_name_and_kinds_and_a_revision_that_is_read() {
        for contract in Contract::all() {
            assert_eq!(
                Contract::all().filter(|other| *other == contract).count(),
                1
            );
            assert!(contract.revision <= REVISION && !contract.description.is_empty());
            for (group, kinds) in contract.kinds {
                for kind in *kinds {
                    assert_eq!(Contract::of(group, kind), Some(contract));
                }
            }
        }
    }
}
