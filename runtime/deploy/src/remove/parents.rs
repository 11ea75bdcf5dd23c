//! The objects whose deletion deletes a given one: through the garbage collector, or through Flux, kro or Argo CD.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tokio::sync::OnceCell;

use crate::cluster::{Call, Resource};
use crate::marks::{ARGO_KEEP, FLUX_KEEP, HELM_KEEP, Marks};
use crate::object::Live;
use crate::session::Session;
use crate::sharing::HELM_MARKS;
use crate::{Error, ErrorKind};
use crate::{Identity, ObjectId, items, lock, text, uid};

const HELM_RELEASE: (&str, &str) = ("helm.toolkit.fluxcd.io/v2", "HelmRelease");
const KUSTOMIZATION: (&str, &str) = ("kustomize.toolkit.fluxcd.io/v1", "Kustomization");
const APPLICATION: (&str, &str) = ("argoproj.io/v1alpha1", "Application");

type Found = Option<Arc<(ObjectId, Value)>>;

/// One object's mention of a parent.
struct Link {
    id: ObjectId,
    /// Empty if the mention is by name alone.
    uid: String,
    /// Whether it is a mark, on which the parent's controller acts only if it is set to.
    is_mark: bool,
}

#[derive(Default)]
pub(super) struct Ancestors {
    /// Their UIDs.
    pub(super) doomed: HashSet<String>,
    /// One that this identity may not read, so that what is above it is unknown.
    pub(super) unreadable: Option<ObjectId>,
    /// Why one could not be read although that is allowed.
    pub(super) failure: Option<Error>,
}

/// It reads each object once.
pub(super) struct Finder<'a> {
    session: &'a Session,
    doomed: &'a [Live<'a>],
    doomed_by_uid: HashMap<&'a str, Live<'a>>,
    dooms_custom_object: bool,
    read: Mutex<HashMap<Identity, Arc<OnceCell<Found>>>>,
    applications: OnceCell<Vec<ObjectId>>,
}

impl<'a> Finder<'a> {
    pub(super) fn new(session: &'a Session, doomed: &'a [Live<'a>]) -> Self {
        let doomed_by_uid = doomed
            .iter()
            .map(|live| (uid(live.object), *live))
            .collect();
        let dooms_custom_object = doomed.iter().any(|live| live.id.is_custom());
        Self {
            session,
            doomed,
            doomed_by_uid,
            dooms_custom_object,
            read: Mutex::default(),
            applications: OnceCell::new(),
        }
    }

    pub(super) async fn doomed_ancestors(&self, id: &ObjectId, object: &Value) -> Ancestors {
        let (mut ancestors, mut seen) = (
            Ancestors::default(),
            HashSet::from([uid(object).to_owned()]),
        );
        let mut children = vec![Arc::new((id.clone(), object.clone()))];
        while let Some(child) = children.pop() {
            let links = self
                .links(&child.0, &child.1)
                .await
                .unwrap_or_else(|error| {
                    ancestors.failure = Some(error);
                    Vec::new()
                });
            for link in links {
                let parent = match self.resolve(&link).await {
                    Ok(Some(parent)) => parent,
                    Ok(None) => continue,
                    Err(error) if error.kind() != ErrorKind::Forbidden => {
                        ancestors.failure = Some(error);
                        continue;
                    }
                    Err(_) => {
                        // Few may read namespaces and CRDs, and whoever may not cannot have installed them.
                        if !link.id.is_namespace() && !link.id.is_crd() {
                            ancestors.unreadable = Some(link.id);
                        }
                        continue;
                    }
                };
                let live = Live {
                    id: &parent.0,
                    object: &parent.1,
                };
                if !deletes(live, &link, &child.0) || !seen.insert(uid(live.object).to_owned()) {
                    continue;
                }
                // A doomed namespace or CRD is spared by a rule of its own, which looks at all that it holds.
                let is_holder = link.uid.is_empty() && (live.id.is_namespace() || live.id.is_crd());
                if !is_holder && self.doomed_by_uid.contains_key(uid(live.object)) {
                    ancestors.doomed.insert(uid(live.object).to_owned());
                }
                children.push(parent);
            }
        }
        ancestors
    }

    async fn links(&self, id: &ObjectId, object: &Value) -> Result<Vec<Link>, Error> {
        let (metadata, namespace) = (&object["metadata"], id.namespace_or_empty());
        let label = |key: &str| text(&metadata["labels"][key]);
        let link =
            |(api_version, kind): (&str, &str), namespace: &str, name: &str, uid: &str, is_mark| {
                let namespace = (!namespace.is_empty()).then(|| namespace.to_owned());
                let id = ObjectId::new(
                    api_version.to_owned(),
                    kind.to_owned(),
                    namespace,
                    name.to_owned(),
                );
                Link {
                    id,
                    uid: uid.to_owned(),
                    is_mark,
                }
            };
        let mut links = Vec::new();
        for owner in items(&metadata["ownerReferences"]) {
            let kind = (text(&owner["apiVersion"]), text(&owner["kind"]));
            links.push(link(
                kind,
                namespace,
                text(&owner["name"]),
                text(&owner["uid"]),
                false,
            ));
        }
        let kept_from = Marks::of_object(object).keep;
        // Flux labels the CRDs of a chart's `crds` folder too, which are no part of the release.
        let is_in_release = !id.is_crd() || !metadata["annotations"][HELM_MARKS[0]].is_null();
        if is_in_release && !kept_from.contains(&HELM_KEEP) {
            let (namespace, name) = (
                label("helm.toolkit.fluxcd.io/namespace"),
                label("helm.toolkit.fluxcd.io/name"),
            );
            links.push(link(HELM_RELEASE, namespace, name, "", true));
        }
        if !kept_from.contains(&FLUX_KEEP) {
            let namespace = label("kustomize.toolkit.fluxcd.io/namespace");
            links.push(link(
                KUSTOMIZATION,
                namespace,
                label("kustomize.toolkit.fluxcd.io/name"),
                "",
                true,
            ));
        }
        let kro = |key: &str| label(&format!("kro.run/instance-{key}"));
        let api_version = format!("{}/{}", kro("group"), kro("version"));
        links.push(link(
            (&api_version, kro("kind")),
            kro("namespace"),
            kro("name"),
            kro("id"),
            false,
        ));

        // Only an operator's object reaches a claim in these roundabout ways.
        if self.dooms_custom_object {
            let is_spared = text(&metadata["annotations"][ARGO_KEEP]).contains("Delete=false");
            for application in if is_spared {
                Vec::new()
            } else {
                self.applications_of(metadata).await?
            } {
                links.push(Link {
                    id: application,
                    uid: String::new(),
                    is_mark: true,
                });
            }
            links.push(link(("v1", "Namespace"), "", namespace, "", false));
            if id.is_custom()
                && let Some(resource) = self.session.catalog.find(&id.api_version, &id.kind).await?
            {
                let (crds, name) = (
                    Resource::crds(),
                    format!("{}.{}", resource.plural, id.group()),
                );
                links.push(link((&crds.api_version, &crds.kind), "", &name, "", false));
            }
        }
        links.retain(|link| !link.id.name.is_empty() || !link.uid.is_empty());
        Ok(links)
    }

    /// Argo CD's marks give an Application's name, and its namespace only if that is not Argo CD's own.
    async fn applications_of(&self, metadata: &Value) -> Result<Vec<ObjectId>, Error> {
        let tracked = text(&metadata["annotations"]["argocd.argoproj.io/tracking-id"])
            .split(':')
            .next();
        let labelled = ["argocd.argoproj.io/instance", "app.kubernetes.io/instance"]
            .map(|key| metadata["labels"][key].as_str());
        let Some(name) = [tracked]
            .into_iter()
            .chain(labelled)
            .flatten()
            .find(|name| !name.is_empty())
        else {
            return Ok(Vec::new());
        };
        let all = self
            .applications
            .get_or_try_init(|| Box::pin(self.list_applications()))
            .await?;
        let is_named = |id: &&ObjectId| {
            id.name == name || name.split_once('_') == Some((id.namespace_or_empty(), &id.name))
        };
        Ok(all.iter().filter(is_named).cloned().collect())
    }

    async fn list_applications(&self) -> Result<Vec<ObjectId>, Error> {
        let Some(resource) = self
            .session
            .catalog
            .find(APPLICATION.0, APPLICATION.1)
            .await?
        else {
            return Ok(Vec::new());
        };
        match self
            .session
            .api
            .list_all(&Call::get(resource.url(None)).metadata_only())
            .await
        {
            Ok(all) => Ok(all.iter().map(|item| resource.of_item(item).id).collect()),
            Err(failure) if failure.kind() == ErrorKind::Forbidden => Ok(self
                .doomed
                .iter()
                .filter(|live| is(live.id, APPLICATION))
                .map(|live| live.id.clone())
                .collect()),
            Err(failure) => Err(self
                .session
                .api
                .explain(&failure, "cannot list Argo CD's applications")),
        }
    }

    async fn resolve(&self, link: &Link) -> Result<Found, Error> {
        if let Some(live) = self.doomed_by_uid.get(link.uid.as_str()) {
            return Ok(Some(Arc::new((live.id.clone(), live.object.clone()))));
        }
        if link.id.kind.is_empty() || link.id.name.is_empty() {
            return Ok(None);
        }
        let read = async || {
            let Some(target) = self.session.catalog.locate(&link.id).await? else {
                return Ok(None);
            };
            let found = self.session.api.get(&target).await?;
            Ok::<_, Error>(found.map(|object| Arc::new((target.id, object))))
        };
        let cell = lock(&self.read)
            .entry(link.id.identity())
            .or_default()
            .clone();
        let found = cell.get_or_try_init(|| Box::pin(read())).await?.clone();
        Ok(found.filter(|found| link.uid.is_empty() || link.uid == uid(&found.1)))
    }
}

fn is(id: &ObjectId, (api_version, kind): (&str, &str)) -> bool {
    id.is(crdsmith_schema::group_of(api_version), kind)
}

fn deletes(parent: Live<'_>, link: &Link, child: &ObjectId) -> bool {
    if link.is_mark {
        return uninstalls(parent);
    }
    // The claim of an ephemeral volume is scratch space, which goes whenever its Pod does.
    let is_scratch = |volume: &Value| {
        !volume["ephemeral"].is_null()
            && child.name == format!("{}-{}", parent.id.name, text(&volume["name"]))
    };
    !(parent.id.is("", "Pod")
        && child.is_claim()
        && items(&parent.object["spec"]["volumes"])
            .iter()
            .any(is_scratch))
}

/// Whether it is a release of Flux or Argo CD whose deletion removes all that it has installed.
pub(super) fn uninstalls(live: Live<'_>) -> bool {
    let spec = &live.object["spec"];
    if is(live.id, KUSTOMIZATION) {
        match text(&spec["deletionPolicy"]) {
            "" | "MirrorPrune" => spec["prune"] == true,
            policy => policy != "Orphan",
        }
    } else if is(live.id, APPLICATION) {
        let cascades = |finalizer: &Value| {
            text(finalizer).starts_with("resources-finalizer.argocd.argoproj.io")
        };
        items(&live.object["metadata"]["finalizers"])
            .iter()
            .any(cascades)
    } else {
        is(live.id, HELM_RELEASE)
    }
}

/// Whether Flux answers this update of a HelmRelease by uninstalling it and installing it anew.
pub(super) fn is_reinstalled(before: Live<'_>, after: &Value) -> bool {
    let place = |release: &Value| {
        let (spec, metadata) = (&release["spec"], &release["metadata"]);
        let or = |key: &str, default: &str| {
            spec[key]
                .as_str()
                .filter(|it| !it.is_empty())
                .unwrap_or(default)
                .to_owned()
        };
        let default_name = match text(&spec["targetNamespace"]) {
            "" => text(&metadata["name"]).to_owned(),
            target => format!("{target}-{}", text(&metadata["name"])),
        };
        let own = text(&metadata["namespace"]);
        [
            or("releaseName", &default_name),
            or("targetNamespace", own),
            or("storageNamespace", own),
        ]
    };
    // A chart in a git repository is named by its path, of which only the end counts.
    let [old, new] = [before.object, after].map(|it| {
        text(&it["spec"]["chart"]["spec"]["chart"])
            .rsplit('/')
            .next()
    });
    let is_other_chart = old != new && old != Some("") && new != Some("");
    is(before.id, HELM_RELEASE) && (place(before.object) != place(after) || is_other_chart)
}

/// How many objects a release has installed, if its controller has said.
pub(super) fn installed(release: Live<'_>) -> Option<usize> {
    let status = &release.object["status"];
    status["inventory"]["entries"]
        .as_array()
        .or(status["resources"].as_array())
        .map(Vec::len)
}

pub(super) fn installs_elsewhere(live: Live<'_>) -> bool {
    let (spec, destination) = (&live.object["spec"], &live.object["spec"]["destination"]);
    let is_remote = !spec["kubeConfig"].is_null()
        || !["", "in-cluster"].contains(&text(&destination["name"]))
        || !["", "https://kubernetes.default.svc"]
            .contains(&text(&destination["server"]).trim_end_matches('/'));
    is_remote && uninstalls(live)
}

/// An object's own namespace, and the one that it installs into.
pub(super) fn namespaces_reached(live: Live<'_>) -> Vec<&str> {
    let mut namespaces = vec![live.id.namespace_or_empty()];
    if uninstalls(live) {
        let spec = &live.object["spec"];
        namespaces.extend([
            text(&spec["targetNamespace"]),
            text(&spec["destination"]["namespace"]),
        ]);
    }
    namespaces.retain(|namespace| !namespace.is_empty());
    namespaces
}
