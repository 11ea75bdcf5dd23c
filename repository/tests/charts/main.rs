//! Charts, rendered by the real helm.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a panic fails a test")]

mod fixture;
mod places;
mod problems;
mod real;
mod rendering;
mod seeded;
