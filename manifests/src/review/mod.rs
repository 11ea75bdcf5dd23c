//! What a reviewer needs to know of a new release of some CRDs: its changes, folded and with the
//! gravest first, and the objects that it refuses.

mod entries;
mod refusals;
mod release;

pub use entries::{Entry, Impact, Site, fold};
pub use refusals::{Fault, Refusal, Refusals};
pub use release::Release;
