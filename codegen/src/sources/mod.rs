//! A folder with `sources.yaml`: where its CRDs come from, what is pinned, and what is generated from it.

mod format;
mod lock;
mod project;
mod spec;
mod store;

pub use lock::{Lock, Pin, PinnedFile};
pub use project::Project;
pub use spec::SourceSpec;
pub(crate) use store::with_line_feeds;
pub use store::{cache, sha256};
