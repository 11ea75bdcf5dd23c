//! Resolves the secrets that come from outside the cluster.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crdsmith_runtime_core::tree::SecretSource;
use crdsmith_runtime_graph::blueprint::{Blueprint, PartialValue, Variables};
use futures::{StreamExt, stream};

use super::{Mode, Purpose, is_included};
use crate::session::Session;
use crate::util::some_of;
use crate::{Error, ErrorKind, Result};

/// As much as a Secret can hold.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// The instance, and each secret that an included node reads. A plan goes on without those that it
/// cannot get.
pub(super) async fn initial_variables(
    session: &Session,
    blueprint: &Blueprint,
    modes: &[Mode],
    purpose: Purpose,
) -> Result<Variables> {
    let mut variables = blueprint.initial_variables();
    let mut sources: Vec<_> = blueprint.secret_sources().collect();
    if sources.is_empty() {
        return Ok(variables);
    }
    let mut read = HashSet::new();
    for (index, expansion) in blueprint.preview(variables.clone())?.iter().enumerate() {
        if is_included(modes[index], expansion) {
            let programs = blueprint.nodes()[index].programs();
            read.extend(programs.flat_map(|program| program.variables()));
        }
    }
    sources.retain(|(name, _)| read.contains(name.as_str()));
    let resolutions: Vec<_> = sources.iter().map(|(_, source)| resolve(source)).collect();
    let resolutions = stream::iter(resolutions).buffered(session.settings.concurrency.max(1));
    let resolved: Vec<_> = resolutions.collect().await;

    let redactor = &session.api.redactor;
    let mut failures = Vec::new();
    for ((name, source), resolved) in sources.into_iter().zip(resolved) {
        let mut secret = PartialValue::default();
        match resolved {
            Ok(text) => {
                secret = PartialValue::complete(text.into());
                redactor.learn(&secret.value);
            }
            Err(cause) => failures.push(format!("{source} cannot be resolved: {cause}")),
        }
        variables.insert(name, secret.secret_if(true));
    }
    // Only now, since one secret's failure may quote another secret.
    let failures: Vec<_> = failures.iter().map(|text| redactor.clean(text)).collect();
    if purpose == Purpose::Apply && !failures.is_empty() {
        let message = format!("nothing was written:{}", some_of(failures));
        return Err(Error::new(ErrorKind::Secret, message));
    }
    for failure in failures {
        session.reporter.warn_of_instance(failure);
    }
    Ok(variables)
}

async fn resolve(source: &SecretSource) -> Result<String, String> {
    match source {
        // The error of `env::var` would quote a value that is not Unicode.
        SecretSource::Environment(name) => {
            let value = std::env::var_os(name).ok_or("the variable is not set")?;
            Ok(value.into_string().map_err(|_| "it is not UTF-8")?)
        }
        SecretSource::File(path) => {
            let path = path.clone();
            let reading = tokio::task::spawn_blocking(move || read_file(&path));
            reading.await.map_err(|error| error.to_string())?
        }
        SecretSource::Resolver(_, resolver) => resolver().await,
    }
}

fn read_file(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    let size = File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if size as u64 > MAX_FILE_BYTES {
        return Err("it is larger than 1 MiB".to_owned());
    }
    String::from_utf8(bytes).map_err(|_| "it is not UTF-8; encode it as base64".to_owned())
}
