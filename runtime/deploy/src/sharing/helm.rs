//! Taking objects out of a Helm release.
//!
//! `helm uninstall` deletes all that the release's stored manifest lists, whatever the live objects
//! say. So adoption takes the objects off that list. Helm then treats them as someone else's.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::{Read, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use crdsmith_schema::json::text;
use crdsmith_schema::{Source, group_of};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::cluster::{Api, Call, Resource, Target};
use crate::session::Session;
use crate::{Error, ErrorExt, ErrorKind, ObjectId, ObjectIdExt, Result};

/// The annotations by which Helm knows an object's release, and that release's namespace.
pub(crate) const HELM_MARKS: [&str; 2] = [
    "meta.helm.sh/release-name",
    "meta.helm.sh/release-namespace",
];
/// Far above what a Secret's megabyte unpacks to in practice.
const MAX_RELEASE_BYTES: u64 = 128 << 20;
/// Helm starts each document of a manifest so.
const SEPARATOR: &str = "---\n# Source: ";

/// The objects to take out of one release.
#[derive(Default)]
struct Taken<'a> {
    /// The group, kind, namespace and name of each. The namespace of a cluster-scoped one is empty.
    names: HashSet<[&'a str; 4]>,
    /// Where the release's records may be. Flux keeps them beside its HelmRelease.
    stores: BTreeSet<&'a str>,
}

/// Takes each of these objects, given with its live metadata, out of the release that it belongs
/// to.
pub(crate) async fn release_from_helm(
    session: &Session,
    adopted: &[(ObjectId, Value)],
) -> Result<()> {
    let mut releases: BTreeMap<[&str; 2], Taken<'_>> = BTreeMap::new();
    for (id, metadata) in adopted {
        let release = HELM_MARKS.map(|key| text(&metadata["annotations"][key]));
        if release.contains(&"") {
            continue;
        }
        let Taken { names, stores } = releases.entry(release).or_default();
        names.insert([id.group(), &id.kind, id.namespace_or_empty(), &id.name]);
        // Deleting its namespace or its CRD would take it just the same.
        names.insert(["", "Namespace", "", id.namespace_or_empty()]);
        names.insert([id.group(), &id.kind, "", ""]);
        stores.insert(release[1]);
        stores.extend(metadata["labels"]["helm.toolkit.fluxcd.io/namespace"].as_str());
    }
    for ([name, namespace], taken) in releases {
        let subject = format!("the Helm release {namespace}/{name}");
        let was_found = edit_release(&session.api, name, namespace, &taken)
            .await
            .map_err(|error| error.about(format_args!("cannot take over from {subject}")))?;
        if !was_found {
            let warning = format!(
                "no record of {subject} was found; if there is one, uninstalling it still deletes what was adopted"
            );
            session.reporter.warn_of_instance(warning);
        }
    }
    Ok(())
}

/// Edits every revision, since a rollback makes an old one the newest. Returns whether it found
/// any.
async fn edit_release(api: &Api, name: &str, namespace: &str, taken: &Taken<'_>) -> Result<bool> {
    // Helm keeps its records in Secrets unless it is told to use ConfigMaps, and Flux can be told
    // to keep them anywhere.
    let mut scopes: Vec<_> = taken.stores.iter().copied().map(Some).collect();
    scopes.push(None);
    for scope in scopes {
        for store in [Resource::secrets(), Resource::config_maps()] {
            let list = Call::get(store.url(scope)).with("labelSelector", "owner=helm");
            let mut records = match api.list_all(&list.metadata_only()).await {
                Ok(records) => records,
                Err(failure) if scope.is_none() && failure.kind() == ErrorKind::Forbidden => {
                    continue;
                }
                Err(failure) => return Err(api.explain(&failure, "cannot list its records")),
            };
            records.retain(|record| record["metadata"]["labels"]["name"] == name);
            let mut has_found = false;
            for record in &records {
                has_found |= edit_record(api, &store.of_item(record), namespace, taken).await?;
            }
            if has_found {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Returns whether the record is of a release in this namespace.
async fn edit_record(
    api: &Api,
    target: &Target,
    namespace: &str,
    taken: &Taken<'_>,
) -> Result<bool> {
    let Some(record) = api.get(target).await? else {
        return Ok(false);
    };
    let unreadable = || {
        let message = format!("{} is not a release as Helm stores it", target.id);
        Error::new(ErrorKind::Rejected, message)
    };
    let is_secret = target.id.kind == "Secret";
    let mut release = decode(text(&record["data"]["release"]), is_secret).ok_or_else(unreadable)?;
    if release["namespace"] != namespace {
        return Ok(false);
    }
    let manifest = without(text(&release["manifest"]), taken, namespace);
    if release["manifest"] != manifest {
        release["manifest"] = manifest.into();
        let data = encode(&release, is_secret).ok_or_else(unreadable)?;
        let guard = json!({"resourceVersion": record["metadata"]["resourceVersion"]});
        let patch = json!({"metadata": guard, "data": {"release": data}});
        api.redactor.learn(&patch["data"]);
        api.send(&Call::patch(target, &patch))
            .await
            .map_err(|failure| api.explain(&failure, "cannot edit its record"))?;
    }
    Ok(true)
}

fn decode(stored: &str, is_secret: bool) -> Option<Value> {
    let mut packed = BASE64.decode(stored).ok()?;
    if is_secret {
        packed = BASE64.decode(packed).ok()?;
    }
    let mut json = Vec::new();
    let mut unpacker = GzDecoder::new(&packed[..]).take(MAX_RELEASE_BYTES);
    unpacker.read_to_end(&mut json).ok()?;
    serde_json::from_slice(&json).ok().filter(Value::is_object)
}

fn encode(release: &Value, is_secret: bool) -> Option<String> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::best());
    packer.write_all(release.to_string().as_bytes()).ok()?;
    let mut stored = BASE64.encode(packer.finish().ok()?);
    if is_secret {
        stored = BASE64.encode(stored);
    }
    Some(stored)
}

impl Taken<'_> {
    /// Whether an object of the release's manifest is one of these, or their Namespace or CRD.
    fn has(&self, object: &Value, release_namespace: &str) -> bool {
        let (group, kind) = (group_of(text(&object["apiVersion"])), text(&object["kind"]));
        let name = text(&object["metadata"]["name"]);
        let namespace = match text(&object["metadata"]["namespace"]) {
            "" => release_namespace,
            namespace => namespace,
        };
        let spec = &object["spec"];
        let defined = [text(&spec["group"]), text(&spec["names"]["kind"]), "", ""];
        self.names.contains(&[group, kind, namespace, name])
            || self.names.contains(&[group, kind, "", name])
            || (kind == "CustomResourceDefinition" && self.names.contains(&defined))
    }
}

/// The manifest without these objects. All other documents keep their text.
fn without(manifest: &str, taken: &Taken<'_>, namespace: &str) -> String {
    let separator = format!("\n{SEPARATOR}");
    let mut bounds = vec![0];
    bounds.extend(manifest.match_indices(&separator).map(|(at, _)| at + 1));
    bounds.push(manifest.len());
    let mut kept = String::new();
    for bounds in bounds.windows(2) {
        let piece = &manifest[bounds[0]..bounds[1]];
        let (gone, others): (Vec<Value>, Vec<Value>) = Source::new("manifest", piece)
            .into_iter()
            .flat_map(|source| source.documents())
            .flatten()
            .map(|document| document.value)
            .partition(|object| taken.has(object, namespace));
        if gone.is_empty() {
            kept.push_str(piece);
            continue;
        }
        // The rest of a `List`.
        for other in others {
            kept.push_str(&format!("{SEPARATOR}list\n{other}\n"));
        }
    }
    kept
}
