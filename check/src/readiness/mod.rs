//! Is an object ready? An evaluator reads one object: it makes no request and reads no clock.

mod as_cel;
mod check;
mod contracts;
mod evaluator;
#[cfg_attr(not(feature = "cel"), path = "no_expressions.rs")]
mod expressions;
mod infer;
mod object;
#[cfg(feature = "cel")]
mod rule_set;
mod rules;
mod stored;
mod to_cel;
mod verdict;

pub use contracts::{evaluator_revisions, kinds_that_copy_labels};
pub use evaluator::Evaluator;
#[cfg(feature = "cel")]
pub use rule_set::RuleSet;
pub use rules::Rules;
pub use verdict::{ReadinessSource, State, Verdict, VerdictDetails};
