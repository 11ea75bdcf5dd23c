//! Names the many sites of a change in one line.

use std::collections::{BTreeSet, HashMap};

use crdsmith_manifests::review::Site;
use crdsmith_schema::Change;

/// Knows where a kind's name alone would be unclear.
#[derive(Default)]
pub(super) struct Places<'a> {
    /// By kind.
    groups: HashMap<&'a str, BTreeSet<&'a str>>,
    /// The versions in which a kind has changed fields.
    versions: HashMap<&'a str, BTreeSet<&'a str>>,
}

impl<'a> Places<'a> {
    pub(super) fn new(changes: &'a [Change]) -> Self {
        let mut places = Self::default();
        for change in changes {
            places
                .groups
                .entry(&change.kind)
                .or_default()
                .insert(&change.group);
            if !change.path.is_empty() {
                places
                    .versions
                    .entry(&change.kind)
                    .or_default()
                    .insert(&change.version);
            }
        }
        places
    }

    fn kind(&self, site: &Site<'_>) -> String {
        match self.groups.get(site.kind) {
            Some(groups) if groups.len() > 1 => format!("{}.{}", site.kind, site.group),
            _ => site.kind.to_owned(),
        }
    }

    pub(super) fn one(&self, site: &Site<'_>) -> String {
        let text = format!("{} {} {}", self.kind(site), site.version, site.path);
        text.trim_end().to_owned()
    }

    /// The kinds and then the paths, in about `width` characters.
    pub(super) fn many(&self, sites: &[Site<'_>], width: usize) -> String {
        let mut versions = HashMap::<_, BTreeSet<&str>>::new();
        for site in sites {
            versions
                .entry((site.kind, site.group))
                .or_default()
                .insert(site.version);
        }
        let mut kinds = BTreeSet::new();
        for site in sites {
            let own = &versions[&(site.kind, site.group)];
            if site.path.is_empty() || self.versions.get(site.kind) != Some(own) {
                let own = Vec::from_iter(own.iter().copied()).join("/");
                kinds.insert(format!("{} {own}", self.kind(site)));
            } else {
                kinds.insert(self.kind(site));
            }
        }
        let paths = sites
            .iter()
            .map(|site| site.path)
            .filter(|path| !path.is_empty());
        let paths: BTreeSet<&str> = paths.collect();
        if paths.is_empty() {
            return list(Vec::from_iter(kinds), width);
        }
        let kinds = list(Vec::from_iter(kinds), width * 2 / 5);
        format!(
            "{kinds}: {}",
            name_paths(paths, width.saturating_sub(kinds.len() + 2))
        )
    }
}

/// Whole paths if they fit. Otherwise the shortest, if all end alike, and else as much of their ends
/// as fits.
fn name_paths(paths: BTreeSet<&str>, width: usize) -> String {
    let mut paths = Vec::from_iter(paths);
    paths.sort_by_key(|path| (!path.starts_with("spec"), path.len()));
    let length = |texts: &[&str]| texts.iter().map(|text| text.len() + 2).sum::<usize>();
    if length(&paths) <= width || paths.len() == 1 {
        return paths.join(", ");
    }
    let ends = |fields| {
        let mut seen = BTreeSet::new();
        let ends = paths.iter().map(|path| last_fields(path, fields));
        ends.filter(|end| seen.insert(*end)).collect::<Vec<_>>()
    };
    let count = format!(" ({} paths)", paths.len());
    if ends(1).len() == 1 {
        return format!("{} and the like{count}", paths[0]);
    }
    let width = width.saturating_sub(count.len());
    let longest = [4, 3, 2]
        .map(ends)
        .into_iter()
        .find(|it| length(it) <= width);
    let ends = longest.unwrap_or_else(|| ends(1));
    list(ends.into_iter().map(str::to_owned).collect(), width) + &count
}

fn last_fields(path: &str, count: usize) -> &str {
    // A quoted name may hold dots.
    let unquoted = &path[..path.find('"').unwrap_or(path.len())];
    let dot = unquoted.rmatch_indices('.').nth(count - 1);
    dot.map_or(path, |(index, _)| &path[index + 1..])
}

/// As many as fit, at least one, and how many do not.
pub(super) fn list(items: Vec<String>, width: usize) -> String {
    let mut text = String::new();
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            let left = items.len() - index;
            let room_for_count = if left > 1 { 10 } else { 0 };
            if text.len() + item.len() + room_for_count > width {
                return format!("{text} +{left} more");
            }
            text += ", ";
        }
        text += item;
    }
    text
}
