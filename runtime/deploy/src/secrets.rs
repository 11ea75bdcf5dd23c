//! Resolves the secrets that come from outside the cluster.

use std::collections::HashSet;
use std::io::Read;
use std::path::Path;

use crdsmith_schema::FieldPath;
use futures::{StreamExt, stream};

use super::prepare::Purpose;
use super::session::Session;
use super::some_of;
use crate::blueprint::{Blueprint, Expansion, Known, Values};
use crate::secret::variable;
use crate::tree::SecretSource;
use crate::{Error, ErrorKind};

/// As much as a Secret can hold.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// Binds each secret that a wanted part reads. A plan goes on without those that it cannot get.
pub(super) async fn bind(
    session: &Session,
    blueprint: &Blueprint,
    is_wanted: impl Fn(usize) -> bool,
    purpose: Purpose,
    values: &mut Values,
) -> Result<(), Error> {
    if blueprint.secrets.is_empty() {
        return Ok(());
    }
    let mut read = HashSet::new();
    for (index, (part, expansion)) in blueprint
        .parts
        .iter()
        .zip(blueprint.preview(values.clone())?)
        .enumerate()
    {
        if is_wanted(index) && !matches!(expansion, Expansion::Excluded) {
            read.extend(part.programs().flat_map(|program| program.variables()));
        }
    }
    let named = blueprint
        .secrets
        .iter()
        .enumerate()
        .map(|(index, source)| (variable(index), &**source));
    let (names, sources): (Vec<String>, Vec<&SecretSource>) =
        named.filter(|(name, _)| read.contains(&**name)).unzip();
    let resolutions: Vec<_> = sources.iter().map(|source| resolve(source)).collect();
    let resolved: Vec<_> = stream::iter(resolutions)
        .buffered(session.settings.concurrency.max(1))
        .collect()
        .await;

    let mut failures = Vec::new();
    for ((name, source), resolved) in names.into_iter().zip(sources).zip(resolved) {
        let mut known = Known {
            secret: vec![FieldPath::default()],
            ..Known::default()
        };
        match resolved {
            Ok(text) => {
                (known.value, known.complete) = (text.into(), true);
                session.api.redactor.learn(&known.value);
            }
            Err(cause) => failures.push(format!("{source} cannot be resolved: {cause}")),
        }
        values.0.insert(name, known);
    }
    let failures: Vec<_> = failures
        .iter()
        .map(|failure| session.api.redactor.clean(failure))
        .collect();
    if purpose == Purpose::Apply && !failures.is_empty() {
        return Err(Error::new(
            ErrorKind::Secret,
            format!("nothing was written:{}", some_of(failures)),
        ));
    }
    failures
        .into_iter()
        .for_each(|failure| session.reporter.warn(&session.reporter.instance(), failure));
    Ok(())
}

async fn resolve(source: &SecretSource) -> Result<String, String> {
    match source {
        // The standard error would quote a value that is not Unicode.
        SecretSource::Environment(name) => match std::env::var_os(name) {
            Some(value) => value
                .into_string()
                .map_err(|_| "it is not UTF-8".to_owned()),
            None => Err("the variable is not set".to_owned()),
        },
        SecretSource::File(path) => {
            let path = path.clone();
            tokio::task::spawn_blocking(move || read_file(&path))
                .await
                .map_err(|error| error.to_string())?
        }
        SecretSource::Resolver(_, resolver) => resolver().await,
    }
}

fn read_file(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    match read.map_err(|error| error.to_string())? as u64 {
        0..=MAX_FILE_BYTES => {
            String::from_utf8(bytes).map_err(|_| "it is not UTF-8; encode it as base64".to_owned())
        }
        _ => Err("it is larger than 1 MiB".to_owned()),
    }
}
