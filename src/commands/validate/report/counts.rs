//! How many verdicts of each sort there were.

use std::fmt;

use crdsmith_check::Outcome;

use super::{Entry, Subject};

#[derive(Default)]
pub(in super::super) struct Counts {
    valid: usize,
    pub(super) invalid: usize,
    pub(super) unchecked: usize,
    skipped: usize,
    pub(super) warnings: usize,
    left_aside: usize,
    /// The patches, and the parts of kustomizations and charts, that are at fault.
    pub(super) broken: usize,
    pub(super) not_built: usize,
    pub(in super::super) unreadable: usize,
}

impl Counts {
    pub(super) fn add(&mut self, entry: &Entry) {
        self.warnings += entry.warnings;
        let count = match (entry.counts_as, entry.outcome) {
            (_, None) | (Subject::Unreadable, _) => &mut self.unreadable,
            (Subject::Object | Subject::Skipped, Some(Outcome::Invalid)) => &mut self.invalid,
            (Subject::Skipped, _) => &mut self.skipped,
            (Subject::Object, Some(Outcome::Valid)) => &mut self.valid,
            (Subject::Object, Some(Outcome::Unchecked)) => &mut self.unchecked,
            (Subject::Part, Some(Outcome::Invalid)) => &mut self.broken,
            (Subject::Part, Some(Outcome::Unchecked)) => &mut self.not_built,
            (Subject::Part, Some(Outcome::Valid)) => return,
        };
        *count += 1;
        self.left_aside += entry.left_aside;
    }

    fn objects(&self) -> usize {
        self.valid + self.invalid + self.unchecked + self.skipped
    }

    pub(in super::super) fn is_empty(&self) -> bool {
        self.objects() + self.broken + self.not_built == 0
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = |count: usize| if count == 1 { "" } else { "s" };
        let (objects, valid) = (self.objects(), self.valid);
        write!(f, "{objects} object{}: {valid} valid", plural(objects))?;
        // Each is a count, a word that takes an `s`, and the words after that.
        for (separator, count, noun, rest) in [
            (',', self.invalid, None, "invalid"),
            (',', self.unchecked, None, "unchecked"),
            (',', self.skipped, None, "skipped"),
            (',', self.warnings, Some("warning"), ""),
            (';', self.broken, Some("other error"), ""),
            (';', self.not_built, Some("part"), " not built"),
            (';', self.left_aside, Some("value"), " left aside"),
        ] {
            if count > 0 {
                let noun = noun.map(|noun| format!("{noun}{}", plural(count)));
                write!(f, "{separator} {count} {}{rest}", noun.unwrap_or_default())?;
            }
        }
        Ok(())
    }
}
