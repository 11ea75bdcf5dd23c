//! The pieces with which contracts and inference are written as CEL, for kro's `readyWhen`.
//!
//! An expression says only when an object is ready. An evaluation error means "wait" to kro, so it
//! is as safe as false.

mod conditions;
mod field;
mod term;

pub(super) use conditions::{Conditions, is_false, is_fresh, is_fresh_and_true, is_true};
pub(super) use field::Field;
pub(super) use term::{FALSE, TRUE, Term, integer, list};
