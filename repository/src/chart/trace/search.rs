//! Finds the value that a rendered field came from.
//!
//! The template says where to look, and the content says which it was: the item of a `range`, or
//! the side of a `default`. Every list of candidates is cut short, so a search takes bounded time.

use std::collections::{BTreeMap, HashMap};

use crdsmith_schema::json::entries;
use crdsmith_schema::{FieldPath, Step, try_value_at, value_at};
use serde_json::Value;

use super::templates::{Templates, scalar_text};
use super::values::Values;
use crate::chart::spot::within_place;
use crate::chart::template::Read;
use crate::{Aim, Place};

const MAX_CANDIDATES: usize = 128;
const MAX_SIBLINGS: usize = 16;

/// A sibling whose value is written more often than this does not tell one item from another.
const MAX_REPEATS: usize = 4;

pub(super) struct Search<'a> {
    pub(super) values: &'a Values,
    /// Where the values of the template's chart stand.
    pub(super) scope: &'a [Step],
    pub(super) object: &'a Value,
    pub(super) digests: &'a HashMap<FieldPath, u64>,
    pub(super) path: &'a [Step],
    /// What the actions that printed the field read.
    pub(super) near: Vec<&'a Read>,
    /// What their callers read, and the templates that they call.
    pub(super) far: Vec<&'a Read>,
}

/// How surely the template reads a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// It has the field's name and content, and the template reads something that is not known.
    Alike,
    Far,
    /// A named template reads such a path below its argument.
    Unrooted,
    /// And the argument holds it.
    Passed,
    Rooted,
}

impl Search<'_> {
    /// The key or the item that the field's key was copied from.
    pub(super) fn key(&self) -> Option<FieldPath> {
        self.best(|candidate, is_equal| match self.path.last() {
            Some(Step::Key(_)) => candidate.last() == self.path.last(),
            _ => is_equal,
        })
    }

    /// The value that the field's value was copied from, or that `tpl` made it of.
    pub(super) fn value(&self) -> Option<FieldPath> {
        self.best(|candidate, is_equal| {
            let text = value_at(&self.values.merged, candidate).as_str();
            is_equal || (text.is_some_and(|it| it.contains("{{")) && self.shared(candidate) > 0)
        })
    }

    /// Whether the field's whole mapping, or the item that it is, is among the values.
    pub(super) fn is_copied(&self) -> bool {
        let whole = match self.path.split_last() {
            Some((Step::Key(_), parent)) => parent,
            _ => self.path,
        };
        !self.equal_to(whole).is_empty()
    }

    /// The key that a `range` over a mapping printed as the field's value.
    pub(super) fn key_as_value(&self) -> Option<FieldPath> {
        let text = scalar_text(value_at(self.object, self.path))?;
        let is_read = |candidate: &&FieldPath| {
            let mut reads = self.near.iter().filter(|it| it.keys.last() == Some(&None));
            reads.any(|read| self.rest(read, candidate) == Some(0))
        };
        let candidates = self.values.with_key(&text).iter();
        candidates.take(MAX_CANDIDATES).find(is_read).cloned()
    }

    /// The only value that is read, if a function such as `int` or `upper` has changed its text.
    /// Where only the type differs, the template's quotes have done that.
    pub(super) fn converted(&self) -> Option<FieldPath> {
        let [read] = self.near[..] else {
            return None;
        };
        let [(path, value)] = &self.expand(read)[..] else {
            return None;
        };
        let text = scalar_text(value).filter(|text| !text.is_empty())?;
        let is_changed = scalar_text(value_at(self.object, self.path))? != text;
        is_changed.then(|| path.clone())
    }

    /// The only value that is read, if it is blank. If it is missing, its mapping, but only where
    /// another action reads it too, since one alone may have misspelt it.
    pub(super) fn blank(&self, templates: &Templates) -> Option<FieldPath> {
        let [read] = self.near[..] else {
            return None;
        };
        let keys: Option<FieldPath> = read.keys.iter().cloned().collect();
        let mut path = FieldPath::from(self.scope).join_all(&keys.filter(|_| read.is_rooted)?);
        match try_value_at(&self.values.merged, &path) {
            Some(value) => (value.is_null() || value == "").then_some(path),
            None => {
                path.pop();
                (templates.readers(read) > 1 && path.len() > self.scope.len()).then_some(path)
            }
        }
    }

    /// Where a rendered line stands in a string of YAML among the values.
    pub(super) fn line_of_text(&self, line: &str) -> Option<Place> {
        let reads = self.near.iter().chain(&self.far).take(MAX_SIBLINGS);
        let mut found = reads.flat_map(|read| self.expand(read));
        // What follows the key may be an action there.
        let key = line.split_inclusive(':').next().unwrap_or(line);
        let has = |value: &Value, text| value.as_str().is_some_and(|it| it.contains(text));
        let (path, _) = match found.clone().find(|(_, value)| has(value, line)) {
            Some(found) => found,
            None => found.find(|(_, value)| has(value, key) && has(value, "{{"))?,
        };
        let place = self.values.place(&path, Aim::Value)?;
        let inner = within_place(&place, line).or_else(|| within_place(&place, key));
        Some(inner.unwrap_or(place))
    }

    fn best(&self, accepts: impl Fn(&FieldPath, bool) -> bool) -> Option<FieldPath> {
        let related = self.related();
        let rendered = value_at(self.object, self.path);
        let mut ranked = Vec::new();
        for (candidate, equal_levels) in self.candidates(&related) {
            let Some(value) = try_value_at(&self.values.merged, &candidate) else {
                continue;
            };
            let is_equal = equal_levels > 0 || (scalar_text(value).is_some() && value == rendered);
            if accepts(&candidate, is_equal)
                && let Some(fit) = self.fit(&candidate, is_equal)
            {
                let parents = (0..candidate.len()).map(|length| &candidate[..length]);
                let votes: usize = parents.filter_map(|parent| related.get(parent)).sum();
                let shared = self.shared(&candidate);
                let same_end = candidate.ends_with(&self.path[self.path.len() - shared..]);
                let rank = (is_equal, fit, equal_levels.max(1), votes, shared, same_end);
                ranked.push((rank, candidate));
            }
        }
        let top = ranked.iter().map(|(rank, _)| *rank).max()?;
        ranked.retain(|(rank, _)| *rank == top);
        let is_guess = top.1 == Fit::Alike && ranked.len() > 1;
        (!is_guess).then(|| ranked.swap_remove(0).1)
    }

    /// Each with how many levels, from the field upwards, are known to be equal to the object's.
    fn candidates(&self, related: &HashMap<FieldPath, usize>) -> BTreeMap<FieldPath, usize> {
        let mut candidates = BTreeMap::new();
        for length in 0..=self.path.len() {
            let (parent, rest) = self.path.split_at(length);
            for equal in self.equal_to(parent).iter().take(MAX_CANDIDATES) {
                let levels = rest.len() + 1;
                candidates.entry(equal.join_all(rest)).or_insert(levels);
            }
        }
        let mut add = |candidate| {
            candidates.entry(candidate).or_insert(0);
        };
        for read in &self.near {
            let known = read.keys.iter().map_while(Option::as_deref);
            let start = FieldPath::from(self.scope).join_all(&FieldPath::from_iter(known));
            for length in 0..=self.path.len() {
                add(start.join_all(&self.path[length..]));
            }
            let after_range = read.keys.rsplit(Option::is_none).next().unwrap_or_default();
            let after_range = FieldPath::from_iter(after_range.iter().flatten().cloned());
            for parent in related.keys() {
                add(parent.join_all(&after_range));
            }
        }
        if let Some(Step::Key(key)) = self.path.last() {
            let named = self.values.with_key(key).iter();
            named.take(MAX_CANDIDATES).cloned().for_each(add);
        }
        candidates
    }

    fn equal_to(&self, path: &[Step]) -> &[FieldPath] {
        let digest = self.digests.get(path);
        digest.map_or(&[], |digest| self.values.with_digest(*digest))
    }

    /// The mappings among the values that the field's siblings, or its parent's, seem to come from.
    fn related(&self) -> HashMap<FieldPath, usize> {
        let mut votes = HashMap::new();
        for length in (0..self.path.len()).rev().take(2) {
            let parent = FieldPath::from(&self.path[..length]);
            for (key, value) in entries(value_at(self.object, &parent)).take(MAX_SIBLINGS) {
                let equal = self.equal_to(&parent.join(key.as_str()));
                let named = value
                    .as_str()
                    .map_or(&[][..], |it| self.values.with_key(it));
                let mut mappings = Vec::new();
                if equal.len() <= MAX_REPEATS {
                    mappings.extend(equal.iter().filter_map(|it| Some(it.split_last()?.1)));
                }
                if named.len() <= MAX_REPEATS {
                    mappings.extend(named.iter().map(FieldPath::steps));
                }
                for mapping in mappings {
                    *votes.entry(mapping.into()).or_default() += 1;
                }
            }
        }
        votes
    }

    fn fit(&self, candidate: &[Step], is_equal: bool) -> Option<Fit> {
        let shared = self.shared(candidate);
        // A block keeps the names below what was read.
        let gives = |read: &&Read| self.rest(read, candidate).is_some_and(|it| it <= shared);
        let holds = |read: &&Read| read.is_rooted && self.rest(read, candidate).is_some();
        let (rooted, unrooted): (Vec<&Read>, Vec<&Read>) =
            self.near.iter().partition(|read| read.is_rooted);
        if rooted.iter().any(gives) {
            Some(Fit::Rooted)
        } else if unrooted.iter().any(gives) {
            let is_passed = self.far.iter().any(holds);
            Some(if is_passed {
                Fit::Passed
            } else {
                Fit::Unrooted
            })
        } else if self.far.iter().any(|read| read.is_rooted && gives(read)) {
            Some(Fit::Far)
        } else {
            let last = candidate.last().and_then(Step::key);
            let names = |read: &&Read| read.keys.last().map(Option::as_deref) == Some(last);
            let is_named = shared > 0 || self.near.iter().any(names);
            let may_be_read = !unrooted.is_empty() || rooted.iter().any(holds);
            (is_equal && is_named && may_be_read).then_some(Fit::Alike)
        }
    }

    /// How many steps a path goes on below what is read. `None` if it does not pass through that.
    fn rest(&self, read: &Read, path: &[Step]) -> Option<usize> {
        let first = read.keys.first()?;
        let start = if read.is_rooted {
            // An outer chart's `global` is also every subchart's.
            let is_global = first.as_deref() == Some("global");
            let lowest = if is_global { 0 } else { self.scope.len() };
            (lowest..=self.scope.len()).find(|length| {
                let within = path.strip_prefix(&self.scope[..*length]);
                within.is_some_and(|within| read.starts(within))
            })
        } else {
            (0..path.len()).rfind(|start| read.starts(&path[*start..]))
        };
        Some(path.len() - start? - read.keys.len())
    }

    /// How many of their last steps a path and the field's share, whatever their indices.
    fn shared(&self, path: &[Step]) -> usize {
        let pairs = path.iter().rev().zip(self.path.iter().rev());
        pairs.take_while(|(a, b)| a.key() == b.key()).count()
    }

    /// The first values that a rooted read stands for.
    fn expand(&self, read: &Read) -> Vec<(FieldPath, &Value)> {
        let root = try_value_at(&self.values.merged, self.scope).filter(|_| read.is_rooted);
        let mut found = Vec::from_iter(root.map(|root| (FieldPath::from(self.scope), root)));
        for key in &read.keys {
            let mut next = Vec::new();
            for (path, value) in found {
                let room = MAX_CANDIDATES.saturating_sub(next.len());
                let steps: Vec<Step> = match (key, value) {
                    (Some(key), _) => vec![key.as_str().into()],
                    (None, Value::Array(all)) => (0..all.len().min(room)).map(Step::from).collect(),
                    (None, _) => {
                        Vec::from_iter(entries(value).take(room).map(|it| it.0.clone().into()))
                    }
                };
                for step in steps {
                    next.extend(step.get(value).map(|child| (path.join(step), child)));
                }
            }
            found = next;
        }
        found
    }
}
