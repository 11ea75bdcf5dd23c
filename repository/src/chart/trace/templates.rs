//! All the templates of a chart, and searches in their text.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use crdsmith_schema::{Step, value_at};
use serde_json::Value;

use crate::Place;
use crate::chart::contents::{Chart, Role};
use crate::chart::spot::Lines;
use crate::chart::template::{Action, Read, Template};

/// How many lines of one key, and how many of their siblings, a search compares.
const MAX_LINES: usize = 512;
const MAX_SIBLINGS: usize = 16;

/// Some bytes of a member.
pub(super) type Span = (usize, Range<usize>);

pub(super) struct Parsed {
    pub(super) lines: Lines,
    pub(super) template: Template,
    pub(super) packed: Option<Place>,
    /// The lines of each key.
    keys: HashMap<String, Vec<usize>>,
}

impl Parsed {
    pub(super) fn text(&self, bytes: &Range<usize>) -> &str {
        self.lines.text().get(bytes.clone()).unwrap_or_default()
    }

    fn key(&self, line: usize) -> Option<&str> {
        let key = self.template.lines[line].key.as_ref()?;
        Some(self.text(key).trim_matches(['"', '\'']))
    }

    /// What a line has after its key.
    pub(super) fn value(&self, line: usize) -> Range<usize> {
        let line = &self.template.lines[line];
        let start = line.key.as_ref().map_or(line.bytes.start, |key| key.end);
        let mut value = self.text(&(start..line.bytes.end));
        if line.key.is_some() {
            value = value.trim_start().trim_start_matches(':').trim_start();
        }
        line.bytes.end - value.len()..line.bytes.end
    }

    /// How many of the last keys of a path the line and its parents have. `None` if one differs.
    fn depth_of_match(&self, line: usize, path: &[Step]) -> Option<usize> {
        let lines = &self.template.lines;
        let parents = std::iter::successors(Some(line), |line| lines[*line].parent);
        let mut depth = 0;
        for (line, key) in parents.zip(path.iter().rev().filter_map(Step::key)) {
            match self.key(line) {
                Some(written) if written == key => depth += 1,
                Some(written) if written.contains("{{") => {}
                _ => return None,
            }
        }
        Some(depth)
    }

    /// A line's value, if that is one word which YAML reads as it stands.
    fn plain_value(&self, line: usize) -> Option<&str> {
        let written = self.text(&self.value(line)).trim_matches(['"', '\'']);
        let is_plain = |c: char| c.is_alphanumeric() || "-_./".contains(c);
        (!written.is_empty() && written.chars().all(is_plain)).then_some(written)
    }

    fn may_give(&self, line: usize, value: &Value) -> bool {
        match (self.plain_value(line), value) {
            (Some(written), Value::String(text)) => written == text,
            (Some(_), Value::Array(_) | Value::Object(_)) => false,
            // `0644` and `yes` are printed in other ways.
            _ => true,
        }
    }

    /// How well the lines of this line's mapping agree with a rendered one.
    fn agreement(&self, line: usize, mapping: &Value) -> i32 {
        let lines = &self.template.lines;
        let first = lines[line].first;
        let nearby = (first..lines.len()).take(4 * MAX_SIBLINGS);
        let mut score = 0;
        for sibling in nearby.filter(|other| lines[*other].first == first) {
            let rendered = self.key(sibling).and_then(|key| mapping.get(key));
            score += match rendered {
                None => -1,
                Some(value) if !self.may_give(sibling, value) => -4,
                Some(_) if self.plain_value(sibling).is_some() => 4,
                Some(_) => 1,
            };
        }
        score
    }
}

pub(super) fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        _ => None,
    }
}

pub(super) struct Templates {
    /// By their members. Among them are the YAML files that templates read.
    pub(super) files: BTreeMap<usize, Parsed>,
    definitions: HashMap<String, Span>,
    readers: HashMap<Read, usize>,
}

impl Templates {
    pub(super) fn parse(chart: &Chart) -> Self {
        let mut files = BTreeMap::new();
        let mut definitions = HashMap::new();
        let mut readers = HashMap::new();
        for (index, member) in chart.members.iter().enumerate() {
            let is_yaml = [".yaml", ".yml", ".tpl"].map(|it| member.within.ends_with(it));
            let is_read = member.role == Role::Read && is_yaml.contains(&true);
            if member.role != Role::Template && !is_read {
                continue;
            }
            let Ok(source) = member.file.source() else {
                continue;
            };
            let mut parsed = Parsed {
                lines: Lines::new(source),
                template: Template::parse(source.text()),
                packed: member.file.packed.clone(),
                keys: HashMap::new(),
            };
            for line in 0..parsed.template.lines.len() {
                if let Some(key) = parsed.key(line).map(str::to_owned) {
                    parsed.keys.entry(key).or_default().push(line);
                }
            }
            // An outer chart comes first, and its definition is the one that counts.
            for (name, bytes) in &parsed.template.definitions {
                let span = (index, bytes.clone());
                definitions.entry(name.clone()).or_insert(span);
            }
            for read in parsed.template.actions.iter().flat_map(|it| &it.reads) {
                *readers.entry(read.clone()).or_default() += 1;
            }
            files.insert(index, parsed);
        }
        Self {
            files,
            definitions,
            readers,
        }
    }

    /// How many actions read a value.
    pub(super) fn readers(&self, read: &Read) -> usize {
        self.readers.get(read).copied().unwrap_or_default()
    }

    pub(super) fn actions(&self, (member, bytes): &Span) -> &[Action] {
        let file = self.files.get(member);
        file.map_or(&[], |file| file.template.actions_in(bytes))
    }

    /// The named templates that some actions call, and those that these call in turn.
    pub(super) fn called_by(&self, actions: &[&Action]) -> Vec<Span> {
        let mut names = Vec::from_iter(actions.iter().flat_map(|action| &action.calls));
        let mut seen = HashSet::new();
        let mut called = Vec::new();
        let mut next = 0;
        while let Some(&name) = names.get(next) {
            next += 1;
            if seen.insert(name)
                && let Some(span) = self.definitions.get(name)
            {
                names.extend(self.actions(span).iter().flat_map(|action| &action.calls));
                called.push(span.clone());
            }
        }
        called
    }

    /// The member and the line that most likely wrote the key or the item at a path, by the keys
    /// above it and beside it. This serves where marks are lost, as in `fromYaml`.
    pub(super) fn likeliest_line(
        &self,
        within: &[Span],
        object: &Value,
        path: &[Step],
    ) -> Option<(usize, usize)> {
        let (last, parent) = path.split_last()?;
        let Some(key) = last.key() else {
            let item = value_at(object, path).as_object()?;
            let keys = item.keys().filter(|key| *key == "name");
            let (member, line) = keys.chain(item.keys()).take(MAX_SIBLINGS).find_map(|key| {
                let path = [path, &[key.as_str().into()]].concat();
                self.likeliest_line(within, object, &path)
            })?;
            return Some((member, self.files.get(&member)?.template.lines[line].first));
        };
        let mut best = None;
        for (member, bytes) in within {
            let file = self.files.get(member)?;
            let lines = file.keys.get(key).map_or(&[][..], Vec::as_slice);
            let start = |line: &usize| file.template.lines[*line].bytes.start;
            let lines = &lines[lines.partition_point(|line| start(line) < bytes.start)..];
            let lines = lines.iter().take_while(|line| start(line) < bytes.end);
            for &line in lines.take(MAX_LINES) {
                if let Some(depth) = file.depth_of_match(line, path) {
                    let score = (depth, file.agreement(line, value_at(object, parent)));
                    let is_better = best.is_none_or(|(other, _)| score > other);
                    if is_better && file.may_give(line, value_at(object, path)) {
                        best = Some((score, (*member, line)));
                    }
                }
            }
        }
        best.map(|(_, line)| line)
    }

    /// Where a text stands as a word of its own, outside actions or as a whole string in one.
    pub(super) fn find_word(&self, span: &Span, word: &str) -> Option<Span> {
        let (member, bytes) = span;
        let file = self.files.get(member).filter(|_| !word.is_empty())?;
        let (text, actions) = (file.text(bytes), self.actions(span));
        let is_edge =
            |c: Option<char>| c.is_none_or(|c| c.is_whitespace() || "\"'`{}[],:".contains(c));
        for (offset, _) in text.match_indices(word) {
            let before = text[..offset].chars().next_back();
            let after = text[offset + word.len()..].chars().next();
            let start = bytes.start + offset;
            let next = actions.partition_point(|action| action.bytes.end <= start);
            let is_whole = match actions.get(next).filter(|it| it.bytes.contains(&start)) {
                Some(action) => {
                    action.body.contains(&start) && before == Some('"') && after == Some('"')
                }
                None => is_edge(before) && is_edge(after),
            };
            if is_whole {
                return Some((*member, start..start + word.len()));
            }
        }
        None
    }
}
