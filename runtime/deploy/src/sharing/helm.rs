//! Taking objects out of a Helm release.
//!
//! `helm uninstall` deletes all that the release's stored manifest lists, whatever the live objects say. So adoption
//! takes the objects off that list. Helm then treats them as someone else's.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::{Read, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use crdsmith_schema::{Source, group_of};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::cluster::{Api, Call, Resource, Target};
use crate::session::Session;
use crate::{Error, ErrorKind};
use crate::{ObjectId, text};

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

/// Takes each of these objects, given with its live metadata, out of the release that it belongs to.
pub(crate) async fn release_from_helm(
    session: &Session,
    adopted: &[(ObjectId, Value)],
) -> Result<(), Error> {
    let mut releases: BTreeMap<[&str; 2], Taken<'_>> = BTreeMap::new();
    for (id, metadata) in adopted {
        let release = HELM_MARKS.map(|key| text(&metadata["annotations"][key]));
        if !release.contains(&"") {
            let taken = releases.entry(release).or_default();
            taken
                .names
                .insert([id.group(), &id.kind, id.namespace_or_empty(), &id.name]);
            // Deleting its namespace or its CRD would take it just the same.
            taken
                .names
                .insert(["", "Namespace", "", id.namespace_or_empty()]);
            taken.names.insert([id.group(), &id.kind, "", ""]);
            taken.stores.insert(release[1]);
            taken
                .stores
                .extend(metadata["labels"]["helm.toolkit.fluxcd.io/namespace"].as_str());
        }
    }
    for ([name, namespace], taken) in releases {
        let subject = format!("the Helm release {namespace}/{name}");
        let about = |error: Error| error.about(format_args!("cannot take over from {subject}"));
        if !edit_release(session, name, namespace, &taken)
            .await
            .map_err(about)?
        {
            let warning = format!(
                "no record of {subject} was found; if there is one, uninstalling it still deletes what was adopted"
            );
            session.reporter.warn(&session.reporter.instance(), warning);
        }
    }
    Ok(())
}

/// Edits every revision, since a rollback makes an old one the newest. Returns whether it found any.
async fn edit_release(
    session: &Session,
    name: &str,
    namespace: &str,
    taken: &Taken<'_>,
) -> Result<bool, Error> {
    let api = &session.api;
    let mut places: Vec<Option<&str>> = taken.stores.iter().copied().map(Some).collect();
    places.push(None);
    // Helm keeps its records in Secrets unless it is told to use ConfigMaps, and Flux can be told to keep them anywhere.
    for place in places {
        for store in [Resource::secrets(), Resource::config_maps()] {
            let list = Call::get(store.url(place))
                .with("labelSelector", "owner=helm")
                .metadata_only();
            let mut records = match api.list_all(&list).await {
                Err(failure) if place.is_none() && failure.kind() == ErrorKind::Forbidden => {
                    continue;
                }
                listed => {
                    listed.map_err(|failure| api.explain(&failure, "cannot list its records"))?
                }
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
) -> Result<bool, Error> {
    let Some(record) = api.get(target).await? else {
        return Ok(false);
    };
    let unreadable = || {
        Error::new(
            ErrorKind::Rejected,
            format!("{} is not a release as Helm stores it", target.id),
        )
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
        let patch = json!({"metadata": {"resourceVersion": record["metadata"]["resourceVersion"]}, "data": {"release": data}});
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
    GzDecoder::new(&packed[..])
        .take(MAX_RELEASE_BYTES)
        .read_to_end(&mut json)
        .ok()?;
    serde_json::from_slice(&json).ok().filter(Value::is_object)
}

fn encode(release: &Value, is_secret: bool) -> Option<String> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::best());
    packer.write_all(release.to_string().as_bytes()).ok()?;
    let stored = BASE64.encode(packer.finish().ok()?);
    Some(if is_secret {
        BASE64.encode(stored)
    } else {
        stored
    })
}

/// The manifest without these objects. All other documents keep their text.
fn without(manifest: &str, taken: &Taken<'_>, release_namespace: &str) -> String {
    let is_taken = |object: &Value| {
        let metadata = &object["metadata"];
        let namespace = metadata["namespace"]
            .as_str()
            .filter(|it| !it.is_empty())
            .unwrap_or(release_namespace);
        let (group, kind) = (group_of(text(&object["apiVersion"])), text(&object["kind"]));
        let defined = [
            text(&object["spec"]["group"]),
            text(&object["spec"]["names"]["kind"]),
            "",
            "",
        ];
        [namespace, ""].iter().any(|namespace| {
            taken
                .names
                .contains(&[group, kind, namespace, text(&metadata["name"])])
        }) || (kind == "CustomResourceDefinition" && taken.names.contains(&defined))
    };
    let mut starts: Vec<usize> = manifest
        .match_indices(&format!("\n{SEPARATOR}"))
        .map(|(at, _)| at + 1)
        .collect();
    starts.insert(0, 0);
    let mut kept = String::new();
    for (&start, end) in starts
        .iter()
        .zip(starts.iter().copied().skip(1).chain([manifest.len()]))
    {
        let piece = &manifest[start..end];
        let documents = Source::new("manifest", piece)
            .into_iter()
            .flat_map(|source| source.documents())
            .flatten();
        let (gone, others): (Vec<Value>, Vec<Value>) =
            documents.map(|document| document.value).partition(is_taken);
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
