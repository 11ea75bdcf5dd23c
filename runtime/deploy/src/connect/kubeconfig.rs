//! Reads kubeconfig files and merges them.
//!
//! As in Go, an empty string, a null and a missing key all mean that a setting is unset. The types
//! that can hold a credential have no `Debug`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Deref;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::general_purpose::{GeneralPurpose, PAD};
use crdsmith_schema::{Document, FieldPath, Position, Source, value_at};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use crate::{Error, ErrorExt, ErrorKind, Result};

#[derive(Default)]
pub(super) struct Kubeconfig {
    /// The files that were found.
    pub(super) files: Vec<PathBuf>,
    pub(super) current_context: String,
    pub(super) contexts: BTreeMap<String, Entry<Context>>,
    pub(super) clusters: BTreeMap<String, Entry<Cluster>>,
    pub(super) users: BTreeMap<String, Entry<User>>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a mapping")]
pub(super) struct Context {
    pub(super) cluster: String,
    pub(super) user: String,
    pub(super) namespace: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", expecting = "a mapping")]
pub(super) struct Cluster {
    pub(super) server: String,
    pub(super) tls_server_name: String,
    pub(super) insecure_skip_tls_verify: bool,
    pub(super) certificate_authority: String,
    pub(super) certificate_authority_data: String,
    pub(super) proxy_url: String,
    pub(super) disable_compression: bool,
    pub(super) extensions: Vec<Extension>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a mapping")]
pub(super) struct Extension {
    pub(super) name: String,
    pub(super) extension: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", expecting = "a mapping")]
pub(super) struct User {
    pub(super) token: String,
    #[serde(rename = "tokenFile")]
    pub(super) token_file: String,
    pub(super) username: String,
    pub(super) password: String,
    pub(super) client_certificate: String,
    pub(super) client_certificate_data: String,
    pub(super) client_key: String,
    pub(super) client_key_data: String,
    #[serde(rename = "as")]
    pub(super) as_user: String,
    pub(super) as_uid: String,
    pub(super) as_groups: Vec<String>,
    pub(super) as_user_extra: BTreeMap<String, Vec<String>>,
    pub(super) auth_provider: Option<AuthProvider>,
    pub(super) exec: Option<Exec>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a mapping")]
pub(super) struct AuthProvider {
    pub(super) name: String,
    pub(super) config: BTreeMap<String, String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a mapping")]
pub(super) struct Exec {
    pub(super) api_version: String,
    pub(super) command: String,
    pub(super) args: Vec<String>,
    pub(super) env: Vec<Variable>,
    pub(super) install_hint: String,
    pub(super) interactive_mode: String,
    pub(super) provide_cluster_info: bool,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, expecting = "a mapping")]
pub(super) struct Variable {
    pub(super) name: String,
    pub(super) value: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", expecting = "a kubeconfig")]
struct Header {
    kind: String,
    current_context: String,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a mapping")]
struct Named {
    name: String,
}

impl Kubeconfig {
    /// Adds a file. What an earlier file has defined stays as it is.
    pub(super) fn add(&mut self, path: &Path) -> Result<()> {
        let absolute = std::path::absolute(path).map_err(|error| {
            let message = format!("{}: cannot be read: {error}", path.display());
            unusable(message).with_source(error)
        })?;
        let source = Source::read(&absolute).map_err(file_error)?;
        self.files.push(path.to_owned());
        // kubectl reads no further than the first document.
        let Some(document) = source.documents().next() else {
            return Ok(());
        };
        let mut document = document.map_err(file_error)?;
        remove_nulls(&mut document.value);
        let file = Arc::new(File {
            document,
            folder: absolute.parent().unwrap_or(&absolute).to_owned(),
        });

        let header: Header = file.read(&FieldPath::default())?;
        if !matches!(header.kind.as_str(), "" | "Config") {
            let kind = FieldPath::from_iter(["kind"]);
            return Err(file.error(&kind, "must be `Config` in a kubeconfig"));
        }
        if self.current_context.is_empty() {
            self.current_context = header.current_context;
        }
        add_entries(&mut self.contexts, &file, "context")?;
        add_entries(&mut self.clusters, &file, "cluster")?;
        add_entries(&mut self.users, &file, "user")
    }
}

fn add_entries<T: DeserializeOwned + Default>(
    merged: &mut BTreeMap<String, Entry<T>>,
    file: &Arc<File>,
    noun: &str,
) -> Result<()> {
    let list = FieldPath::from_iter([format!("{noun}s").as_str()]);
    let items: Vec<Named> = file.read(&list)?;
    for (index, Named { name }) in items.into_iter().enumerate() {
        let path = list.join(index).join(noun);
        let settings = file.read(&path)?;
        if let Some(earlier) = merged.get(&name)
            && Arc::ptr_eq(&earlier.file, file)
        {
            let cause = format!("the {noun} `{name}` is defined twice");
            return Err(file
                .error(&list.join(index), cause)
                .with_help("remove or rename one"));
        }
        let file = file.clone();
        merged.entry(name).or_insert(Entry {
            settings,
            file,
            path,
        });
    }
    Ok(())
}

fn remove_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(remove_nulls),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            for (key, field) in fields {
                // An extension is passed on to a plugin as it was written.
                if key != "extension" {
                    remove_nulls(field);
                }
            }
        }
        _ => {}
    }
}

/// An error in the settings, from a kubeconfig or the environment.
pub(super) fn unusable(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::File, message)
}

fn file_error(error: crdsmith_schema::Error) -> Error {
    let mut bare = crdsmith_schema::Error::new(error.cause()).with_path(error.path().clone());
    if let Some(file) = error.file() {
        bare = bare.in_file(file, error.position().cloned());
    }
    let converted = unusable(bare.to_string());
    match error.remedy() {
        Some(help) => converted.with_help(help),
        None => converted,
    }
}

struct File {
    document: Document,
    folder: PathBuf,
}

impl File {
    fn read<T: DeserializeOwned + Default>(&self, path: &FieldPath) -> Result<T> {
        let value = value_at(&self.document.value, path);
        if value.is_null() {
            return Ok(T::default());
        }
        serde_path_to_error::deserialize(value).map_err(|error| {
            let mut path = path.clone();
            for segment in error.path() {
                match segment {
                    Segment::Seq { index } => path.push(*index),
                    Segment::Map { key } => path.push(key.as_str()),
                    _ => break,
                }
            }
            // The start of serde's message quotes the value, which may be a credential.
            let message = error.inner().to_string();
            match message.rsplit_once(", expected ") {
                Some((_, expected)) => self.error(&path, format!("must be {expected}")),
                None => self.error(&path, "is not valid in a kubeconfig"),
            }
        })
    }

    fn error(&self, path: &FieldPath, cause: impl Display) -> Error {
        let Position { line, column, .. } = self.document.locate_key(path);
        let file = self.document.source().name();
        let error = unusable(cause.to_string()).in_field(path);
        error.about(format_args!("{file}:{line}:{column}"))
    }
}

/// A context, a cluster or a user, and where it is defined.
pub(super) struct Entry<T> {
    settings: T,
    file: Arc<File>,
    path: FieldPath,
}

impl<T> Deref for Entry<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.settings
    }
}

impl<T> Entry<T> {
    /// An error at one of its fields, such as `exec.command`.
    pub(super) fn error(&self, field: &str, cause: impl Display) -> Error {
        let mut path = self.path.clone();
        for key in field.split('.') {
            path.push(key);
        }
        self.file.error(&path, cause)
    }

    /// An error at a field that excludes the `other` setting.
    pub(super) fn conflict(&self, field: &str, other: &str) -> Error {
        let error = self.error(field, format!("{other} is set too"));
        error.with_help("remove one of them")
    }

    /// A relative path starts at the kubeconfig's folder. As in kubectl, `..` steps back over a
    /// link, not through it.
    pub(super) fn resolve(&self, path: &str) -> PathBuf {
        if Path::new(path).is_absolute() {
            return path.into();
        }
        let mut resolved = PathBuf::new();
        for component in self.file.folder.join(path).components() {
            if component == Component::ParentDir {
                resolved.pop();
            } else {
                resolved.push(component);
            }
        }
        resolved
    }

    /// The content of a setting that is given either as a file in `field`, or as base64 in
    /// `field-data`.
    pub(super) fn pem(&self, field: &str, file: &str, data: &str) -> Result<Option<Pem>> {
        const BASE64: GeneralPurpose =
            GeneralPurpose::new(&STANDARD, PAD.with_decode_allow_trailing_bits(true));
        let (bytes, path) = match (file, data) {
            ("", "") => return Ok(None),
            (file, "") => {
                let path = self.resolve(file);
                // The path is not shown, since it may be a key that was pasted into the wrong
                // field.
                let bytes = std::fs::read(&path).map_err(|error| {
                    let cause = format!("this file cannot be read: {error}");
                    self.error(field, cause).with_source(error)
                })?;
                (bytes, Some(path))
            }
            ("", data) => {
                let data: String = data.split_ascii_whitespace().collect();
                let bytes = BASE64.decode(data).map_err(|_| {
                    let error = self.error(&format!("{field}-data"), "is not base64");
                    error.with_help("encode the whole PEM file")
                })?;
                (bytes, None)
            }
            _ => return Err(self.conflict(field, &format!("`{field}-data`"))),
        };
        Ok(Some(Pem { bytes, path }))
    }
}

/// Certificates or a key.
pub(super) struct Pem {
    pub(super) bytes: Vec<u8>,
    path: Option<PathBuf>,
}

impl Pem {
    /// What its file holds now. A file that has gone keeps its first content.
    pub(super) fn latest(&self) -> Vec<u8> {
        let reread = self.path.as_ref().and_then(|path| std::fs::read(path).ok());
        reread.unwrap_or_else(|| self.bytes.clone())
    }
}
