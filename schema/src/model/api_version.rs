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

/// A sort key that puts version names in Kubernetes' order of preference: `v2`, `v1`, `v1beta2`, `v1alpha1`, others.
pub fn version_priority(name: &str) -> impl Ord + use<> {
    let rank = || {
        let rest = name.strip_prefix('v')?;
        let (major, stage) = rest.split_at(
            rest.find(|c: char| !c.is_ascii_digit())
                .unwrap_or(rest.len()),
        );
        let (stability, minor) = match (stage.strip_prefix("beta"), stage.strip_prefix("alpha")) {
            _ if stage.is_empty() => (2, "0"),
            (Some(minor), _) => (1, minor),
            (_, minor) => (0, minor?),
        };
        Some((
            stability,
            major.parse::<u64>().ok()?,
            minor.parse::<u64>().ok()?,
        ))
    };
    (Reverse(rank()), name.to_owned())
}
