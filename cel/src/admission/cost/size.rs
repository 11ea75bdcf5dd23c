//! Sizes, and sums that never overflow.

/// The range of a value's bytes, items or entries.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Size {
    pub(super) least: u64,
    pub(super) most: u64,
}

impl Size {
    pub(super) const UNKNOWN: Self = Self::up_to(u64::MAX);
    /// That of the items of an empty literal. It adds nothing to a union.
    pub(super) const NONE: Self = Self {
        least: u64::MAX,
        most: 0,
    };

    pub(super) const fn exactly(size: u64) -> Self {
        Self {
            least: size,
            most: size,
        }
    }

    pub(super) const fn up_to(most: u64) -> Self {
        Self { least: 0, most }
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            most: self.most.max(other.most),
        }
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            least: self.least.saturating_add(other.least),
            most: self.most.saturating_add(other.most),
        }
    }
}

/// The sizes of what is inside a collection that the expression builds.
#[derive(Clone, Copy)]
pub(super) struct Contents {
    pub(super) keys: Size,
    pub(super) values: Size,
}

impl Contents {
    pub(super) fn of_list(values: Size) -> Self {
        let keys = Size::exactly(1);
        Self { keys, values }
    }

    /// Unknown unless both are known.
    pub(super) fn union(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        Some(Self {
            keys: a?.keys.union(b?.keys),
            values: a?.values.union(b?.values),
        })
    }
}

pub(super) fn sum(costs: impl IntoIterator<Item = u64>) -> u64 {
    costs.into_iter().fold(0, u64::saturating_add)
}

/// It rounds up, in floating point as the server does.
pub(super) fn scaled(size: u64, factor: f64) -> u64 {
    (size as f64 * factor).ceil() as u64
}
