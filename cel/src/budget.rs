//! Bounds the work of evaluation, by the API server's measure of cost and by one of our own.

use crate::error::{Error, ErrorKind, Result};

/// How much work evaluations may do, in the API server's units of cost.
///
/// Pass the same budget to every rule of one object, as the server does. The default has the
/// server's limits: 1,000,000 for one evaluation and 10,000,000 in all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Budget {
    remaining: u64,
    per_evaluation: u64,
}

impl Budget {
    /// A budget of `total`, of which one evaluation may spend `per_evaluation`.
    pub fn new(total: u64, per_evaluation: u64) -> Self {
        Self {
            remaining: total,
            per_evaluation,
        }
    }

    /// What is left of the total.
    pub fn remaining(&self) -> u64 {
        self.remaining
    }

    /// Whether the next evaluation may still spend all that one ever may. Until then, the outcome of
    /// an evaluation does not depend on those before it.
    pub fn is_ample(&self) -> bool {
        self.remaining >= self.per_evaluation
    }

    pub(crate) fn per_evaluation(&self) -> u64 {
        self.per_evaluation
    }

    /// Spends this much, unless the budget would no longer be ample.
    pub(crate) fn spend_if_ample(&mut self, cost: u64) -> bool {
        match self.remaining.checked_sub(cost) {
            Some(left) if left >= self.per_evaluation => {
                self.remaining = left;
                true
            }
            _ => false,
        }
    }

    pub(crate) fn meter(&self) -> Meter {
        Meter {
            cost: 0,
            limit: self.remaining.min(self.per_evaluation),
            work: 0,
            fatal: None,
        }
    }

    pub(crate) fn settle(&mut self, meter: &Meter) -> Result<()> {
        let spent = meter.cost.max(meter.work / WORK_PER_COST);
        self.remaining = self.remaining.saturating_sub(spent);
        match &meter.fatal {
            Some(error) => Err(error.clone()),
            None => meter.check(),
        }
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self::new(10_000_000, 1_000_000)
    }
}

/// The server prices some large jobs at next to nothing, such as comparing deep values or joining
/// lists. Those are counted apart as work, in bytes touched, and this many are allowed for each
/// unit of cost.
const WORK_PER_COST: u64 = 256;

/// The work of touching one value.
const VALUE_BYTES: usize = 32;

/// The spending of one evaluation.
pub(crate) struct Meter {
    cost: u64,
    limit: u64,
    work: u64,
    fatal: Option<Error>,
}

impl Meter {
    #[inline]
    pub(crate) fn charge(&mut self, cost: u64) -> Result<()> {
        self.cost = self.cost.saturating_add(cost);
        self.check()
    }

    /// Makes an error the outcome of the whole evaluation, whatever operator may absorb it.
    pub(crate) fn abort(&mut self, error: Error) -> Error {
        self.fatal.get_or_insert(error).clone()
    }

    /// Takes back a cost that the server does not count in this place.
    pub(crate) fn refund(&mut self, cost: u64) {
        self.cost = self.cost.saturating_sub(cost);
    }

    #[inline]
    pub(crate) fn touch_bytes(&mut self, count: usize) -> Result<()> {
        self.work = self.work.saturating_add(count as u64);
        self.check()
    }

    #[inline]
    pub(crate) fn touch_values(&mut self, count: usize) -> Result<()> {
        self.touch_bytes(count.saturating_mul(VALUE_BYTES))
    }

    #[inline]
    fn check(&self) -> Result<()> {
        if self.cost > self.limit || self.work / WORK_PER_COST > self.limit {
            return Err(exceeded());
        }
        Ok(())
    }
}

#[cold]
fn exceeded() -> Error {
    let message = "cost limit exceeded: the expression does too much work on this input";
    Error::new(ErrorKind::Budget, message)
}

/// The cost of passing over so many characters or items. It rounds as the server's floating point
/// does.
pub(crate) fn traversal(size: usize) -> u64 {
    if size <= 20 {
        size.div_ceil(10) as u64
    } else {
        (size as f64 * 0.1).ceil() as u64
    }
}
