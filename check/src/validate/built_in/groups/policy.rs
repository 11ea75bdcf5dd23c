//! PodDisruptionBudgets.

use super::apps::at_most_all;
use crate::validate::built_in::field::Field;
use crate::validate::built_in::rule::Rule::Check;
use crate::validate::built_in::rule::Rules;

pub(super) const RULES: Rules = &[("policy.v1.PodDisruptionBudgetSpec", &[Check(budget)])];

fn budget(spec: Field<'_>) {
    let limits = ["minAvailable", "maxUnavailable"];
    spec.at_most_one_of(&limits);
    for key in limits {
        at_most_all(spec.get(key));
    }
}
