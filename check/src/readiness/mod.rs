//! Is an object ready? An evaluator reads one object: it makes no request and reads no clock.

mod as_cel;
mod check;
mod contracts;
mod evaluator;
#[cfg(feature = "cel")]
mod expressions;
mod infer;
mod object;
mod rules;
mod stored;
mod verdict;

pub use contracts::kinds_that_copy_labels;
pub use evaluator::{Evaluator, ReadinessSource};
#[cfg(feature = "cel")]
pub use expressions::{double_quoted, ready_when_alone};
pub use rules::Rules;
pub use verdict::{State, Verdict, VerdictDetails};
