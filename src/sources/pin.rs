//! Brings the lock and the saved files in line with `sources.yaml`. Nothing is written until the caller commits.

use std::collections::HashSet;

use anyhow::ensure;
use crdsmith_codegen::__cli::{Changes, Pin, PinnedFile, Project};

use super::Downloader;

/// Pins every source, and forgets those that are gone. Those in `anew` are downloaded again, as a branch may have moved.
pub(crate) fn pin_all(
    project: &mut Project,
    anew: &[String],
    downloader: &Downloader,
    changes: &mut Changes,
) -> anyhow::Result<()> {
    let names: Vec<String> = project
        .sources
        .keys()
        .chain(project.lock.sources.keys())
        .cloned()
        .collect();
    let mut done = HashSet::new();
    names
        .iter()
        .filter(|name| done.insert(*name))
        .try_for_each(|name| pin_source(project, name, anew.contains(name), downloader, changes))
}

fn pin_source(
    project: &mut Project,
    name: &str,
    anew: bool,
    downloader: &Downloader,
    changes: &mut Changes,
) -> anyhow::Result<()> {
    let source = project.sources.get(name).cloned().unwrap_or_default();
    let old = project.lock.sources.get(name).cloned().unwrap_or_default();
    let mut pin = Pin {
        version: source.version.clone(),
        ..Pin::default()
    };
    for url in source.expanded_urls() {
        if pin.files.iter().all(|file| file.url != url) {
            let known = old
                .all_files()
                .find(|file| file.url == url && !anew)
                .cloned();
            pin.files
                .push(known.map_or_else(|| downloader.pin(&url), Ok)?);
        }
    }
    if source.keep_dropped {
        pin.dropped = old
            .all_files()
            .filter(|file| pin.files.iter().all(|new| new.sha256 != file.sha256))
            .cloned()
            .collect();
    }
    for file in pin.all_files() {
        // A saved copy is enough to fill the cache from, with no network.
        let copy = project
            .saved_path(name, file)
            .and_then(|path| file.verify(std::fs::read(path).ok()?));
        match copy {
            Some(bytes) => downloader.keep(file, bytes)?,
            None => drop(downloader.fetch(file)?),
        }
    }

    let cached_only = |files: &[PinnedFile]| {
        files
            .iter()
            .map(|file| PinnedFile {
                saved: None,
                ..file.clone()
            })
            .collect()
    };
    (pin.files, pin.dropped) = (cached_only(&pin.files), cached_only(&pin.dropped));
    project.lock.sources.insert(name.to_owned(), pin.clone());
    if !source.urls.is_empty() {
        pin.dropped = still_needed(project, name, pin.dropped)?;
    }
    if source.saves() {
        name_copies(&mut pin);
    }
    replace_copies(project, name, &old, &pin, downloader, changes)?;
    if pin.files.is_empty() {
        project.lock.sources.remove(name);
    } else {
        project.lock.sources.insert(name.to_owned(), pin);
    }
    Ok(())
}

/// Of the earlier files, those that define something that no newer one serves. It also proves that the new files load.
fn still_needed(
    project: &Project,
    name: &str,
    earlier: Vec<PinnedFile>,
) -> anyhow::Result<Vec<PinnedFile>> {
    let (mut kinds, mut needed) = (project.kinds(name)?, Vec::new());
    for file in earlier {
        let dropped = project.dropped_since(name, &file, &kinds)?;
        needed.extend((!dropped.is_empty()).then_some(file));
        kinds.extend(dropped);
    }
    Ok(needed)
}

/// Each copy is named by as much of its URL's end as tells it from the others, and never by its version, so that an
/// update shows as a change to the same file.
fn name_copies(pin: &mut Pin) {
    let tail = |url: &str, count: usize| {
        let segments: Vec<&str> = url
            .split(['?', '#'])
            .next()
            .unwrap_or_default()
            .split('/')
            .filter(|segment| !segment.is_empty())
            .collect();
        let joined = segments[segments.len().saturating_sub(count)..].join("-");
        joined
            .replace(
                |c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c),
                "_",
            )
            .trim_start_matches('.')
            .to_owned()
    };
    let distinct = |count: &usize| {
        let names: HashSet<_> = pin
            .files
            .iter()
            .map(|file| tail(&file.url, *count).to_lowercase())
            .filter(|name| !name.is_empty())
            .collect();
        names.len() == pin.files.len()
    };
    let count = (1..4).find(distinct);
    for (index, file) in pin.files.iter_mut().enumerate() {
        file.saved = Some(count.map_or_else(
            || format!("{}-{}", index + 1, tail(&file.url, 1)),
            |count| tail(&file.url, count),
        ));
    }
    for file in &mut pin.dropped {
        file.saved = Some(format!(
            "dropped/{:.12}-{}",
            file.sha256,
            tail(&file.url, 1)
        ));
    }
}

/// Only a file that holds what a pin says is replaced or removed. Any other is somebody's work.
fn replace_copies(
    project: &mut Project,
    name: &str,
    old: &Pin,
    new: &Pin,
    downloader: &Downloader,
    changes: &mut Changes,
) -> anyhow::Result<()> {
    let is_pinned = |bytes: Vec<u8>| {
        old.all_files()
            .chain(new.all_files())
            .any(|file| file.verify(bytes.clone()).is_some())
    };
    for (file, path) in new
        .all_files()
        .filter_map(|file| Some((file, project.saved_path(name, file)?)))
        .collect::<Vec<_>>()
    {
        ensure!(
            !path.exists() || std::fs::read(&path).is_ok_and(is_pinned),
            "{}: does not have the SHA-256 that the lock pins, so it is not overwritten\n  \
             help: delete it; to keep an edited CRD, move it to a source with `paths`",
            path.display()
        );
        changes.write(path.clone(), downloader.fetch(file)?);
        project.unsaved.insert(path);
    }
    let is_kept = |file: &&PinnedFile| new.all_files().any(|kept| kept.saved == file.saved);
    for path in old
        .all_files()
        .filter(|file| !is_kept(file))
        .filter_map(|file| project.saved_path(name, file))
    {
        if std::fs::read(&path).is_ok_and(is_pinned) {
            changes.remove(path, &project.folder);
        }
    }
    Ok(())
}
