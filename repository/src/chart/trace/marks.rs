//! Marks the lines of templates, so that the same marks in helm's output tell who wrote what.
//!
//! A mark is a YAML anchor before a key or an item, as in `&crdsmith-7 name: web`. It changes no
//! value, and stays with its line through `include`, `nindent` and `trim`. An action that prints
//! lines marks those that have no mark yet, and adds its own number to the rest.

use std::ops::Range;

use crate::chart::template::{Action, Line, Template};

const MARK: &str = "&crdsmith-";

/// The start of a line that has a key, or else an item, and no mark.
const UNMARKED: &str = r"(?m)^( *(?:- +)*)(\w[\w./-]*:(?:\s|$))|^( *(?:- +)+)([^&*\s-]|-\S)";

/// A line or an action of a member of the chart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Site {
    pub(super) member: usize,
    pub(super) part: Part,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Line(usize),
    Action(usize),
}

/// How much is marked. A chart that takes its own output apart as text may not bear all marks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    All,
    /// No action, and nothing in a named template.
    OwnLines,
}

/// Gives the marked text, and adds to `sites` what each new number stands for.
pub(super) fn mark(
    text: &str,
    template: &Template,
    member: usize,
    extent: Extent,
    sites: &mut Vec<Site>,
) -> String {
    let mut number = |part| {
        sites.push(Site { member, part });
        sites.len() - 1
    };
    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
    for (index, line) in template.lines.iter().enumerate() {
        let start = line.bytes.start;
        let is_named = template.is_in_definition(start);
        // A named template may be JSON, whose keys are in quotes.
        let is_left = is_named && (extent == Extent::OwnLines || text[start..].starts_with('"'));
        if !is_left && takes_mark(text, template, line) {
            let mark = format!("{MARK}{} ", number(Part::Line(index)));
            edits.push((start..start, mark));
        }
    }
    for (index, action) in template.actions.iter().enumerate() {
        if extent == Extent::All && action.prints_block && !action.has_name(text, "template") {
            let body = marking(text, action, number(Part::Action(index)));
            edits.push((action.body.clone(), body));
        }
    }
    edits.sort_by_key(|(bytes, _)| bytes.start);
    let mut marked = String::new();
    let mut done = 0;
    for (bytes, new) in edits {
        marked.push_str(&text[done..bytes.start]);
        marked.push_str(&new);
        done = bytes.end;
    }
    marked + &text[done..]
}

fn takes_mark(text: &str, template: &Template, line: &Line) -> bool {
    let written = &text[line.bytes.clone()];
    let first = template.actions_in(&line.bytes).first();
    match first.filter(|action| action.bytes.start == line.bytes.start) {
        // It would no longer trim what is before it, or the mark would be left on another line.
        Some(_) if written.starts_with("{{-") => false,
        Some(action) if action.has_name(text, "nindent") || action.has_name(text, "indent") => {
            false
        }
        // Its first line gets a mark, and YAML allows one anchor.
        Some(action) if action.prints_block => line.key.is_some(),
        _ => !written.starts_with(['&', '*']),
    }
}

fn marking(text: &str, action: &Action, number: usize) -> String {
    let body = &text[action.body.clone()];
    let called = format!("(toString ({body}) | replace `{MARK}` `{MARK}{number}-`)");
    format!(" regexReplaceAll `{UNMARKED}` {called} `${{1}}${{3}}{MARK}{number} ${{2}}${{4}}` ")
}

/// Where a mark stood in the output.
pub(super) struct Mark {
    pub(super) offset: usize,
    /// The actions through which the line came, outermost first, and then its writer.
    pub(super) sites: Vec<Site>,
}

/// Gives the output as it would be without marks, and the marks in their order.
pub(super) fn strip(output: &str, sites: &[Site]) -> (String, Vec<Mark>) {
    let mut pieces = output.split(MARK);
    let mut text = pieces.next().unwrap_or_default().to_owned();
    let mut marks = Vec::new();
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-');
        let numbers = piece[..piece.len() - rest.len()].split('-');
        let found = numbers.filter_map(|number| sites.get(number.parse::<usize>().ok()?));
        marks.push(Mark {
            offset: text.len(),
            sites: found.copied().collect(),
        });
        text.push_str(rest.strip_prefix(' ').unwrap_or(rest));
    }
    (text, marks)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chart::template::only_definitions;

    #[test]
    fn any_text_can_be_marked_and_stripped_again() {
        let pieces = "{{|}}|{{- | -}}|/*|*/|\"|`|'|\\|\n|\r\n|  |- |a|é|:|: |$a|:=|.b|(|)|\u{1}|end|else|range |define \"a\"|include \"a\" ";
        let pieces = Vec::from_iter(pieces.split('|'));
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let text = String::from_iter((0..40).filter_map(|_| random.choice(&pieces).copied()));
            let (template, mut sites) = (Template::parse(&text), Vec::new());
            let marked = mark(&text, &template, 0, Extent::OwnLines, &mut sites);
            let (stripped, marks) = strip(&marked, &sites);
            assert_eq!((&stripped, marks.len()), (&text, sites.len()));
            assert!(mark(&text, &template, 0, Extent::All, &mut sites).len() >= marked.len());
            assert!(only_definitions(&text).len() <= text.len() + 1);
        }
    }
}
