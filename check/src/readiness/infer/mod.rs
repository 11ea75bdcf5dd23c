//! Readiness for kinds with no contract, by general rules.
//!
//! The object is always read through the names of its own fields, so a kind gets the same logic
//! with its schema and without. The schema adds what an object cannot show: the author's choice of
//! signal, and what is still to come.

pub(super) mod cel;
mod conditions;
mod dialects;
mod evidence;
mod fields;
mod judge;
mod schema;
mod setback;
mod signals;
mod words;

pub(super) use schema::suggest;
pub(super) use signals::Signals;
use signals::StatusSchema;
