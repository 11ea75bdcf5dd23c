//! The parts of an `apiVersion`.

use std::cmp::Reverse;

/// The group and the version in an `apiVersion`. The core group is empty.
pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.rsplit_once('/').unwrap_or(("", api_version))
}

/// The group in an `apiVersion`.
pub fn group_of(api_version: &str) -> &str {
    split_api_version(api_version).0
}

/// A sort key that puts version names in Kubernetes' order of preference: `v2`, `v1`, `v1beta2`,
/// `v1alpha1`, others.
pub fn version_priority(name: &str) -> impl Ord + use<> {
    (Reverse(rank(name)), name.to_owned())
}

/// The stability, the major number and the minor number.
fn rank(name: &str) -> Option<(u8, u64, u64)> {
    let rest = name.strip_prefix('v')?;
    let stage = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let major = rest.strip_suffix(stage)?.parse().ok()?;
    if stage.is_empty() {
        Some((2, major, 0))
    } else if let Some(minor) = stage.strip_prefix("beta") {
        Some((1, major, minor.parse().ok()?))
    } else {
        Some((0, major, stage.strip_prefix("alpha")?.parse().ok()?))
    }
}
