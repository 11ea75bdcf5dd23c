//! The releases of Kubernetes whose verdicts crdsmith can give.

use std::fmt;
use std::str::FromStr;

use crate::error::Error;

/// A minor release of Kubernetes. The default is the newest.
///
/// ```
/// use crdsmith_schema::KubernetesVersion;
///
/// assert_eq!("v1.34.3-gke.100".parse::<KubernetesVersion>()?, KubernetesVersion::V1_34);
/// assert_eq!(KubernetesVersion::V1_34.to_string(), "1.34");
/// assert!("1.20".parse::<KubernetesVersion>().is_err());
/// # Ok::<(), crdsmith_schema::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum KubernetesVersion {
    /// 1.33
    V1_33 = 33,
    /// 1.34
    V1_34,
    /// 1.35
    V1_35,
    /// 1.36
    V1_36,
    /// 1.37
    #[default]
    V1_37,
}

impl KubernetesVersion {
    /// Every supported release, oldest first.
    pub const ALL: &[Self] = &[
        Self::V1_33,
        Self::V1_34,
        Self::V1_35,
        Self::V1_36,
        Self::V1_37,
    ];

    /// The number after `1.`.
    pub fn minor(self) -> u32 {
        self as u32
    }

    /// The supported release that is closest to Kubernetes 1.`minor`.
    pub fn nearest(minor: u32) -> Self {
        let supported = Self::ALL.iter().copied();
        let nearest = supported.min_by_key(|release| release.minor().abs_diff(minor));
        nearest.unwrap_or_default()
    }

    /// Its place in [`Self::ALL`].
    pub fn index(self) -> usize {
        self as usize - Self::ALL[0] as usize
    }
}

impl fmt::Display for KubernetesVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.minor())
    }
}

impl FromStr for KubernetesVersion {
    type Err = Error;

    /// Takes `1.34`, and any full version of that release, such as `v1.34.3`.
    fn from_str(text: &str) -> Result<Self, Error> {
        let mut numbers = text.trim_start_matches('v').split('.');
        let (major, minor) = (numbers.next(), numbers.next().and_then(|n| n.parse().ok()));
        let mut supported = Self::ALL.iter().copied();
        let found = supported.find(|one| major == Some("1") && minor == Some(one.minor()));
        found.ok_or_else(|| {
            let remedy = format!("use one from {} to {}", Self::ALL[0], Self::default());
            Error::new(format!("`{text}` is not a supported Kubernetes version"))
                .with_remedy(remedy)
        })
    }
}
