//! `crdsmith add --list`.

use std::io::{self, BufWriter, Write};

use crdsmith_sources::{Index, IndexEntry};
use serde::Serialize;

use crate::output::{self, Format};

#[derive(Serialize)]
struct Line<'a> {
    name: &'a str,
    aliases: &'a [String],
    groups: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    repository: Option<&'a str>,
    /// Those of a family.
    #[serde(skip_serializing_if = "Option::is_none")]
    projects: Option<&'a [String]>,
}

impl Line<'_> {
    fn row(&self) -> [String; 3] {
        let from = match self.projects {
            Some(projects) => format!("{} of the projects here", projects.len()),
            None => self.repository.unwrap_or_default().replace("https://", ""),
        };
        [self.name.to_owned(), from, self.aliases.join(", ")]
    }
}

fn groups<'a>(entries: &[&'a IndexEntry]) -> Vec<&'a str> {
    let mut groups = Vec::new();
    for entry in entries {
        let own = entry.groups.iter().chain(entry.kinds.keys());
        groups.extend(own.map(String::as_str));
    }
    groups.sort_unstable();
    groups.dedup();
    groups
}

pub(super) fn print(format: Format) -> anyhow::Result<()> {
    let index = Index::load()?;
    let mut lines = Vec::new();
    for entry in &index.projects {
        lines.push(Line {
            name: &entry.name,
            aliases: &entry.aliases,
            groups: groups(&[entry]),
            repository: entry.source.git.as_ref().map(|git| git.url.as_str()),
            projects: None,
        });
    }
    for family in &index.families {
        lines.push(Line {
            name: &family.name,
            aliases: &family.aliases,
            groups: groups(&index.named(&family.name)?),
            repository: None,
            projects: Some(&family.projects),
        });
    }
    lines.sort_by_key(|line| line.name);

    let mut out = BufWriter::new(io::stdout().lock());
    if format == Format::Json {
        for line in &lines {
            output::json_line(&mut out, line)?;
        }
    } else {
        let rows = Vec::from_iter(lines.iter().map(Line::row));
        output::table(&mut out, ["NAME", "FROM", "OTHER NAMES"], &rows)?;
    }
    Ok(out.flush()?)
}
