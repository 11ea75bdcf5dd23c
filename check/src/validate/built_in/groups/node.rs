//! RuntimeClasses.

use super::core::{overhead, toleration_identity};
use crate::validate::built_in::field::{Field, refuse_repeats};
use crate::validate::built_in::rule::Rule::Check;
use crate::validate::built_in::rule::Rules;

pub(super) const RULES: Rules = &[
    (
        "node.v1.Overhead",
        &[Check(|all| overhead(all.get("podFixed")))],
    ),
    ("node.v1.Scheduling", &[Check(tolerations_differ)]),
];

fn tolerations_differ(scheduling: Field<'_>) {
    let tolerations = scheduling.get("tolerations").items();
    let identities = tolerations.map(|one| (toleration_identity(one), one));
    refuse_repeats(identities, "key, operator, value and effect");
}
