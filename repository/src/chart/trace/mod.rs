//! Traces rendered fields back to templates and values, by a second render of a marked copy.

mod field;
mod marks;
mod origin;
mod search;
mod templates;
mod values;

use std::collections::{BTreeSet, HashMap};
use std::sync::OnceLock;

use crdsmith_schema::{Document, Position, Source};

use self::marks::{Extent, Mark, Part, Site};
pub(super) use self::origin::objects;
use self::templates::{Span, Templates};
pub(super) use self::values::Values;
use super::contents::Role;
use super::helm::{Edits, Helm};
use super::spot::Lines;
use crate::Place;

/// How far after a mark a line without one is looked for.
const NEARBY_LINES: usize = 64;

/// What the objects of one render share. Each part is worked out when a finding first needs it.
pub(super) struct Trace {
    pub(super) helm: Helm,
    /// The templates that were left out, since they fail.
    pub(super) left_out: BTreeSet<usize>,
    templates: OnceLock<Templates>,
    values: OnceLock<Values>,
    marked: OnceLock<HashMap<String, Marked>>,
}

/// What one template of the marked copy gave.
pub(super) struct Marked {
    pub(super) source: Source,
    lines: Lines,
    marks: Vec<Mark>,
    documents: OnceLock<Vec<Document>>,
}

impl Marked {
    fn new(name: &str, output: &str, sites: &[Site]) -> Option<Self> {
        let (text, marks) = marks::strip(output, sites);
        let source = Source::new(name, text).ok()?;
        Some(Self {
            lines: Lines::new(&source),
            source,
            marks,
            documents: OnceLock::new(),
        })
    }

    fn document(&self, index: usize) -> Option<&Document> {
        let parse = || self.source.documents().flatten().collect();
        self.documents.get_or_init(parse).get(index)
    }

    /// The marks up to the end of a line.
    fn marks_until(&self, line: usize) -> &[Mark] {
        let end = self.lines.line(line).end;
        &self.marks[..self.marks.partition_point(|mark| mark.offset <= end)]
    }
}

impl Trace {
    pub(super) fn new(helm: Helm) -> Self {
        Self {
            helm,
            left_out: BTreeSet::new(),
            templates: OnceLock::new(),
            values: OnceLock::new(),
            marked: OnceLock::new(),
        }
    }

    pub(super) fn values(&self) -> &Values {
        self.values.get_or_init(|| Values::of(&self.helm.chart))
    }

    fn templates(&self) -> &Templates {
        self.templates
            .get_or_init(|| Templates::parse(&self.helm.chart))
    }

    fn marked(&self, name: &str) -> Option<&Marked> {
        let render = |extent| {
            let (edits, sites) = self.mark(extent);
            let output = self.helm.render(&edits, &self.left_out).ok()?;
            let all = output.into_iter().filter_map(|(name, bytes)| {
                let marked = Marked::new(&name, &String::from_utf8_lossy(&bytes), &sites)?;
                Some((name, marked))
            });
            Some(all.collect())
        };
        let all = self.marked.get_or_init(|| {
            let all = render(Extent::All).or_else(|| render(Extent::OwnLines));
            all.unwrap_or_default()
        });
        all.get(name)
    }

    /// What a template gives that helm refuses, since it is not YAML.
    pub(super) fn refused_output(&self, name: &str) -> Option<Marked> {
        let (edits, sites) = self.mark(Extent::All);
        let output = self.helm.render_unparsed(&edits, &self.left_out, name)?;
        Marked::new(name, &output, &sites)
    }

    /// The writer of a line at which the YAML goes wrong. If an action's lines start there, the
    /// action has most likely indented them wrongly.
    pub(super) fn place_of_slip(&self, marked: &Marked, position: &Position) -> Option<Place> {
        let line = marked.lines.number(position.bytes.start);
        let (mark, earlier) = marked.marks_until(line).split_last()?;
        let before = earlier.last().map_or(&[][..], |mark| &mark.sites);
        let is_on_line = marked.lines.number(mark.offset) == line;
        let shared = mark.sites.iter().zip(before).take_while(|(a, b)| a == b);
        let new = mark.sites.get(shared.count()).filter(|_| is_on_line);
        let site = *new.or(mark.sites.last())?;
        let span = self.unmarked_line(marked, mark, line);
        self.place(span.unwrap_or(self.span(site)?), &mark.sites)
    }

    fn mark(&self, extent: Extent) -> (Edits, Vec<Site>) {
        let (mut edits, mut sites) = (Edits::new(), Vec::new());
        for (&member, file) in &self.templates().files {
            // The actions of a file that a template reads may never run.
            let is_template = self.helm.chart.members[member].role == Role::Template;
            if is_template || extent == Extent::All {
                let extent = if is_template {
                    extent
                } else {
                    Extent::OwnLines
                };
                let text = file.lines.text();
                let marked = marks::mark(text, &file.template, member, extent, &mut sites);
                edits.insert(member, marked);
            }
        }
        (edits, sites)
    }

    fn span(&self, site: Site) -> Option<Span> {
        let template = &self.templates().files.get(&site.member)?.template;
        let bytes = match site.part {
            Part::Line(index) => &template.lines[index].bytes,
            Part::Action(index) => &template.actions[index].bytes,
        };
        Some((site.member, bytes.clone()))
    }

    /// From a site to the next line that can have a mark.
    fn stretch(&self, site: Site) -> Option<Span> {
        let (member, bytes) = self.span(site)?;
        let file = self.templates().files.get(&member)?;
        let lines = &file.template.lines;
        let next = lines.get(lines.partition_point(|line| line.bytes.start < bytes.end));
        let end = next.map_or(file.lines.text().len(), |line| line.bytes.start);
        Some((member, bytes.start..end))
    }

    /// Where the template has, word for word, a rendered line that follows a mark's own.
    fn unmarked_line(&self, marked: &Marked, mark: &Mark, line: usize) -> Option<Span> {
        let distance = line.checked_sub(marked.lines.number(mark.offset) + 1)? + 1;
        let wanted = marked.lines.text().get(marked.lines.line(line))?;
        let (member, bytes) = self.span(*mark.sites.last()?)?;
        let file = self.templates().files.get(&member)?;
        let first = file.lines.number(bytes.start);
        // Without actions in between, it is as far from the mark as it was.
        let nearby = [first + distance]
            .into_iter()
            .chain(first + 1..first + NEARBY_LINES);
        let mut lines = nearby.map(|number| file.lines.line(number));
        let found = lines.find(|bytes| !wanted.is_empty() && file.text(bytes) == wanted)?;
        Some((member, found))
    }

    /// In a packed chart, that is the last action outside it, or else the dependency.
    fn place(&self, span: Span, callers: &[Site]) -> Option<Place> {
        let files = &self.templates().files;
        let packed = files.get(&span.0)?.packed.clone();
        let outer = callers.iter().rev().filter_map(|site| self.span(*site));
        for (member, bytes) in [span].into_iter().chain(outer) {
            let file = files.get(&member)?;
            if file.packed.is_none() {
                return Some(file.lines.place(bytes));
            }
        }
        packed
    }
}
