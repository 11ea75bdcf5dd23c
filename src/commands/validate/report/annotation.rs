//! Findings as a forge shows them: each by itself, beside its line.

use std::collections::HashSet;

use super::files::{Place, Places};
use super::{Diagnostic, Style, Verdict, sentence};

pub(super) struct Annotation {
    file: String,
    /// The line and the column.
    pub(super) start: Option<(usize, usize)>,
    /// How many characters it marks, at least one.
    pub(super) width: usize,
    pub(super) severity: &'static str,
    pub(super) code: String,
    pub(super) message: String,
    /// What it says of which object, without anything that moves when lines or items do. It is
    /// made only of what is printed, and so holds nothing of a Secret's values.
    pub(super) identity: String,
}

impl Annotation {
    pub(super) fn all(verdict: &Verdict<'_>, style: Style) -> Vec<Self> {
        let annotate = |diagnostic: &Diagnostic| Self {
            file: diagnostic.file.clone(),
            start: diagnostic.line_and_column(),
            width: width(verdict, diagnostic).unwrap_or(0).max(1),
            severity: style.severity(diagnostic),
            code: diagnostic.code.clone(),
            message: sentence(verdict, diagnostic),
            identity: identity(verdict, diagnostic),
        };
        verdict.diagnostics.iter().map(annotate).collect()
    }
}

fn width(verdict: &Verdict<'_>, diagnostic: &Diagnostic) -> Option<usize> {
    let excerpt = verdict.excerpt(diagnostic)?;
    Some(excerpt.line.get(excerpt.marked)?.chars().count())
}

fn identity(verdict: &Verdict<'_>, diagnostic: &Diagnostic) -> String {
    let api_version = verdict.object()["apiVersion"].as_str().unwrap_or_default();
    let (group, _) = api_version.split_once('/').unwrap_or_default();
    let subject = verdict.subject().unwrap_or_default();
    let mut parts = vec![group, &subject, &diagnostic.code, &diagnostic.message];
    parts.extend(diagnostic.path.iter().filter_map(|step| step.key()));
    parts.join("\0")
}

/// Lets each annotation through once. A mistake in a base is found again in each of its overlays.
#[derive(Default)]
pub(super) struct Distinct {
    places: Places,
    seen: HashSet<Sighting>,
}

#[derive(PartialEq, Eq, Hash)]
struct Sighting {
    place: Place,
    start: Option<(usize, usize)>,
    severity: &'static str,
    message: String,
}

impl Distinct {
    /// Where the annotation belongs, unless it has been seen there.
    pub(super) fn place(&mut self, annotation: &Annotation) -> Option<&Place> {
        let place = self.places.of(&annotation.file);
        let is_new = self.seen.insert(Sighting {
            place: place.clone(),
            start: annotation.start,
            severity: annotation.severity,
            message: annotation.message.clone(),
        });
        is_new.then_some(place)
    }
}
