//! Bounds the work of one diff, so that it grows no faster than the number of claims.

/// Work that all claims share. Each brings an allowance, so a hard claim cannot starve the easy
/// ones after it.
pub(super) struct Budget {
    left: usize,
    allowance: usize,
}

impl Budget {
    pub(super) fn new(reserve: usize, allowance: usize) -> Self {
        Self {
            left: reserve,
            allowance,
        }
    }

    pub(super) fn left(&self) -> usize {
        self.left
    }

    pub(super) fn add_allowance(&mut self) {
        self.left = self.left.saturating_add(self.allowance);
    }

    /// Tells whether any is left afterwards.
    pub(super) fn spend(&mut self, work: usize) -> bool {
        self.left = self.left.saturating_sub(work);
        self.left > 0
    }
}
