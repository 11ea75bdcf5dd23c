//! Conditions as logic, to tell whether one implies another.

use std::collections::BTreeSet;

/// A condition whose negations have been moved down to its terms.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Condition {
    /// An expression, as CEL, has this value.
    Term(String, bool),
    All(BTreeSet<Self>),
    Any(BTreeSet<Self>),
}

impl Condition {
    pub(super) fn constant(holds: bool) -> Self {
        if holds {
            Self::All(BTreeSet::new())
        } else {
            Self::Any(BTreeSet::new())
        }
    }

    pub(super) fn always_holds(&self) -> bool {
        matches!(self, Self::All(parts) if parts.is_empty())
    }

    pub(super) fn and(self, other: Self) -> Self {
        let parts = |condition| match condition {
            Self::All(parts) => parts,
            one => BTreeSet::from([one]),
        };
        let mut all = parts(self);
        all.extend(parts(other));
        Self::All(all)
    }

    pub(super) fn or(self, other: Self) -> Self {
        let parts = |condition| match condition {
            Self::Any(parts) => parts,
            one => BTreeSet::from([one]),
        };
        let mut any = parts(self);
        any.extend(parts(other));
        Self::Any(any)
    }

    /// Whether `goal` certainly holds when this does. It knows nothing of what terms mean, so it
    /// does not see that `n > 2` implies `n > 1`.
    pub(super) fn implies(&self, goal: &Self) -> bool {
        match (self, goal) {
            _ if self == goal => true,
            (_, Self::All(goals)) => goals.iter().all(|goal| self.implies(goal)),
            (Self::Any(cases), _) => cases.iter().all(|case| case.implies(goal)),
            (Self::All(facts), _) if facts.contains(goal) => true,
            (Self::All(facts), _) if facts.iter().any(|fact| fact.implies(goal)) => true,
            (_, Self::Any(goals)) => goals.iter().any(|goal| self.implies(goal)),
            _ => false,
        }
    }
}
