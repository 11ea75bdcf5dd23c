//! Kubernetes events of the awaited objects and of their children, at any depth and of any kind.
//!
//! They only explain a wait, so nothing that goes wrong here fails a run.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use futures::StreamExt;
use futures::channel::mpsc::{UnboundedReceiver, unbounded};
use kube::runtime::watcher;
use serde_json::Value;

use super::board::Place;
use super::parts::Job;
use crate::cluster::{Api, Discovery, Resource};
use crate::progress::{Reporter, Subject};
use crate::session::Session;
use crate::{Progress, items, lock, text, uid};

const MAX_NORMAL: usize = 10;
const MAX_WARNINGS: usize = 20;
const WARNINGS_IN_ERROR: usize = 3;
const MAX_OWNER_DEPTH: usize = 6;
/// How many objects' events are kept in case they turn out to be ours.
const MAX_UNCLAIMED: usize = 5000;
/// Each watch holds a connection. Past this many namespaces, one more watch covers the rest of the cluster.
const MAX_NAMESPACES: usize = 8;

#[derive(Clone)]
struct Note {
    is_warning: bool,
    /// The UID and the kind and name of the object that it is about.
    about: (String, String),
    reason: String,
    message: String,
    time: String,
}

struct Followed {
    subject: Subject,
    /// When we last changed the object. Earlier events are about another spec.
    since: String,
    seen: HashSet<(String, String)>,
    normal: usize,
    warnings: Vec<String>,
}

#[derive(Default)]
struct Feed {
    namespaces: HashSet<String>,
    uids: HashMap<Place, String>,
    /// By UID.
    followed: HashMap<String, Followed>,
    unclaimed: HashMap<String, Vec<Note>>,
}

#[derive(Clone)]
pub(super) struct ClusterEvents {
    api: Api,
    catalog: Arc<Discovery>,
    reporter: Arc<Reporter>,
    feed: Arc<Mutex<Feed>>,
}

impl ClusterEvents {
    pub(super) fn new(session: &Session) -> Self {
        let (catalog, reporter) = (session.catalog.clone(), session.reporter.clone());
        Self {
            api: session.api.side_channel(),
            catalog,
            reporter,
            feed: Arc::default(),
        }
    }

    /// Events are stored, so a watch that starts only now still sees those since the object was written.
    pub(super) fn follow(&self, session: &Session, job: &Job<'_>, object: &Value) {
        let mut feed = lock(&self.feed);
        if feed.followed.contains_key(uid(object)) {
            return;
        }
        let entries = items(&object["metadata"]["managedFields"]).iter();
        let ours = entries.filter(|entry| entry["manager"] == session.owner.manager);
        let since = ours
            .map(|entry| seconds(&entry["time"]))
            .max()
            .unwrap_or_default();
        let mut followed = Followed {
            subject: job.subject(),
            since,
            seen: HashSet::new(),
            normal: 0,
            warnings: Vec::new(),
        };
        for note in feed.unclaimed.remove(uid(object)).unwrap_or_default() {
            self.report(uid(object), &mut followed, &note);
        }
        feed.uids.insert(job.place(), uid(object).to_owned());
        feed.followed.insert(uid(object).to_owned(), followed);

        // That is where the events of cluster-scoped objects go.
        let namespace = job.target.id.namespace.as_deref().unwrap_or("default");
        if feed.namespaces.insert(namespace.to_owned())
            && feed.namespaces.len() <= MAX_NAMESPACES + 1
        {
            let namespace = (feed.namespaces.len() <= MAX_NAMESPACES).then(|| namespace.to_owned());
            let (sender, receiver) = unbounded();
            let config = watcher::Config::default();
            let config = if session.settings.normal_events {
                config
            } else {
                config.fields("type=Warning")
            };
            let take = move |event| {
                if let Ok(watcher::Event::Apply(event) | watcher::Event::InitApply(event)) = event {
                    let _ = sender.unbounded_send(event);
                }
            };
            session
                .watches
                .spawn(self.api.watch(Resource::events(), namespace, config, take));
            session.watches.spawn(self.clone().attribute(receiver));
        }
    }

    /// The latest warnings about one object of the run.
    pub(super) fn warnings(&self, place: Place) -> Vec<String> {
        let feed = lock(&self.feed);
        let all = feed
            .uids
            .get(&place)
            .and_then(|uid| feed.followed.get(uid))
            .map_or(&[][..], |it| &it.warnings);
        all[all.len().saturating_sub(WARNINGS_IN_ERROR)..].to_vec()
    }

    async fn attribute(self, mut events: UnboundedReceiver<Value>) {
        let mut owners: HashMap<String, Option<Value>> = HashMap::new();
        while let Some(event) = events.next().await {
            let namespace = text(&event["metadata"]["namespace"]);
            if !lock(&self.feed).namespaces.contains(namespace) {
                continue;
            }
            let (note, mut object) = (Note::of(&event), event["involvedObject"].clone());
            for _ in 0..MAX_OWNER_DEPTH {
                let id = text(&object["uid"]).to_owned();
                if self.offer(&id, &note) {
                    break;
                }
                if !owners.contains_key(&id) {
                    owners.insert(id.clone(), self.owner_of(namespace, &object).await);
                }
                let Some(Some(owner)) = owners.get(&id) else {
                    break;
                };
                object = owner.clone();
            }
        }
    }

    /// Returns whether the object is one of ours.
    fn offer(&self, uid: &str, note: &Note) -> bool {
        let mut feed = lock(&self.feed);
        if let Some(followed) = feed.followed.get_mut(uid) {
            self.report(uid, followed, note);
            return true;
        }
        if feed.unclaimed.len() < MAX_UNCLAIMED {
            let notes = feed.unclaimed.entry(uid.to_owned()).or_default();
            notes.extend((notes.len() < MAX_WARNINGS).then(|| note.clone()));
        }
        false
    }

    async fn owner_of(&self, namespace: &str, reference: &Value) -> Option<Value> {
        let api_version = reference["apiVersion"].as_str().unwrap_or("v1");
        let resource = self
            .catalog
            .find(api_version, text(&reference["kind"]))
            .await
            .ok()??;
        let name = reference["name"].as_str().filter(|name| !name.is_empty())?;
        let object = self
            .api
            .get(&resource.object(namespace, name))
            .await
            .ok()??;
        let owners = items(&object["metadata"]["ownerReferences"]);
        owners
            .iter()
            .find(|owner| owner["controller"] == true)
            .or(owners.first())
            .cloned()
    }

    fn report(&self, uid: &str, followed: &mut Followed, note: &Note) {
        let (child_uid, child) = &note.about;
        let has_room = if note.is_warning {
            followed.warnings.len() < MAX_WARNINGS
        } else {
            followed.normal < MAX_NORMAL
        };
        // The replicas of one workload say the same, but for their own names.
        let name = child.rsplit(' ').next().unwrap_or_default();
        let gist = (note.reason.clone(), note.message.replace(name, ""));
        if !has_room
            || (!note.time.is_empty() && note.time < followed.since)
            || !followed.seen.insert(gist)
        {
            return;
        }
        let about = if child_uid == uid {
            String::new()
        } else {
            format!("{child}: ")
        };
        let line = self
            .api
            .redactor
            .clean(&format!("{about}{}: {}", note.reason, note.message));
        let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
        if note.is_warning {
            followed.warnings.push(line.clone());
            self.reporter
                .tell(&followed.subject, Progress::Warning { message: line });
        } else {
            followed.normal += 1;
            self.reporter
                .tell(&followed.subject, Progress::Note { message: line });
        }
    }
}

impl Note {
    fn of(event: &Value) -> Self {
        let object = &event["involvedObject"];
        let times = [
            &event["lastTimestamp"],
            &event["eventTime"],
            &event["series"]["lastObservedTime"],
        ];
        Self {
            is_warning: event["type"] != "Normal",
            about: (
                text(&object["uid"]).to_owned(),
                format!("{} {}", text(&object["kind"]), text(&object["name"])),
            ),
            reason: text(&event["reason"]).to_owned(),
            message: text(&event["message"]).to_owned(),
            time: times.into_iter().map(seconds).max().unwrap_or_default(),
        }
    }
}

/// The server writes all times in UTC, so cut to whole seconds they sort as text.
fn seconds(time: &Value) -> String {
    text(time)
        .chars()
        .take("2000-01-01T00:00:00".len())
        .collect()
}
