//! Checks paths that come from a lock, a URL or a download.

use std::path::{Component, Path};

/// Whether a path stays below the folder that it is joined to.
pub(crate) fn stays_inside(path: &str) -> bool {
    let mut components = Path::new(path).components();
    components.all(|component| matches!(component, Component::Normal(_)))
}
