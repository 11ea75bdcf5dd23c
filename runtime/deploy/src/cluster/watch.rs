//! Watches, shared by all who wait for an object of one kind.
//!
//! Each watch holds a connection, and so an open file. A kind that is awaited in many namespaces gets one watch on the
//! whole cluster, and once there are too many watches the remaining objects are polled.

use std::collections::{HashMap, HashSet};
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::StreamExt;
use kube::api::{ApiResource, DynamicObject};
use kube::runtime::watcher::{self, Event, watcher};
use serde_json::Value;
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::{Api, Failure, Resource, Target};
use crate::Error;
use crate::{group_of, lock, text, uid};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// A kind is watched in this many namespaces one by one.
const NAMESPACES_PER_KIND: usize = 4;
const MAX_WATCHES: usize = 64;
const POLL_EVERY: Duration = Duration::from_secs(1);

#[derive(Clone)]
enum Seen {
    NotYet,
    Object(Arc<Value>),
    /// Not in the watch. That proves nothing: the watch may lag, or the object may have lost its label.
    Missing,
    /// It has left the watch in this state.
    Left(Arc<Value>),
    Refused(Arc<Failure>),
}

/// What one watch has seen.
struct Slots {
    /// By `namespace/name`.
    by_name: HashMap<String, watch::Sender<Seen>>,
    /// What holds for every other name.
    others: Seen,
}

/// Its watches end when it is dropped.
pub(crate) struct Watches {
    api: Api,
    /// The label that this instance's objects have, and its value.
    label: (&'static str, String),
    open: Mutex<Open>,
    tasks: Mutex<JoinSet<()>>,
}

#[derive(Default)]
struct Open {
    /// By the URL of the collection or the object.
    by_url: HashMap<String, Arc<Mutex<Slots>>>,
    /// For each kind's URL, how many namespaces have a watch of their own.
    namespaces: HashMap<String, usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Object,
    Namespace,
    Cluster,
}

enum Feed {
    Watch(Reach, watch::Receiver<Seen>),
    Poll,
}

/// Follows one object from a state that the caller has already seen.
pub(crate) struct Follower<'a> {
    watches: &'a Watches,
    target: &'a Target,
    current: Option<Arc<Value>>,
    /// The last state in which it existed, so that a lagging watch cannot bring an older one back.
    newest: Option<Arc<Value>>,
    /// The state in which the watch saw it go.
    last_seen: Option<Arc<Value>>,
    /// With whether the object had the instance's label when it was chosen.
    feed: Option<(bool, Feed)>,
    may_watch_cluster: bool,
    must_read: bool,
}

impl Watches {
    pub(crate) fn new(api: Api, label: (&'static str, String)) -> Self {
        Self {
            api,
            label,
            open: Mutex::default(),
            tasks: Mutex::default(),
        }
    }

    /// Nothing is watched until the follower is first asked.
    pub(crate) fn follow<'a>(
        &'a self,
        target: &'a Target,
        current: Option<Arc<Value>>,
    ) -> Follower<'a> {
        let newest = current.clone();
        Follower {
            watches: self,
            target,
            newest,
            current,
            last_seen: None,
            feed: None,
            may_watch_cluster: true,
            must_read: false,
        }
    }

    fn subscribe(&self, target: &Target, has_label: bool, may_watch_cluster: bool) -> Feed {
        let mut open = lock(&self.open);
        let everywhere = target.resource.url(None);
        let is_widespread = open
            .namespaces
            .get(&everywhere)
            .is_some_and(|count| *count >= NAMESPACES_PER_KIND);
        let (reach, url) = if !has_label {
            (Reach::Object, target.url())
        } else if is_widespread
            && may_watch_cluster
            && !open.by_url.contains_key(&target.collection_url())
        {
            (Reach::Cluster, everywhere.clone())
        } else {
            (Reach::Namespace, target.collection_url())
        };
        let slots = match open.by_url.get(&url) {
            Some(slots) => slots.clone(),
            None if open.by_url.len() >= MAX_WATCHES => return Feed::Poll,
            None => {
                let slots = self.start(target, reach);
                open.by_url.insert(url, slots.clone());
                *open.namespaces.entry(everywhere).or_default() +=
                    usize::from(reach == Reach::Namespace);
                slots
            }
        };
        let name = format!("{}/{}", target.id.namespace_or_empty(), target.id.name);
        let mut receiver = lock(&slots).slot(&name).subscribe();
        receiver.mark_changed();
        Feed::Watch(reach, receiver)
    }

    fn start(&self, target: &Target, reach: Reach) -> Arc<Mutex<Slots>> {
        let config = if reach == Reach::Object {
            let name = target
                .id
                .name
                .replace('\\', r"\\")
                .replace(',', r"\,")
                .replace('=', r"\=");
            watcher::Config::default().fields(&format!("metadata.name={name}"))
        } else {
            watcher::Config::default().labels(&format!("{}={}", self.label.0, self.label.1))
        };
        let namespace = if reach == Reach::Cluster {
            None
        } else {
            target.id.namespace.clone()
        };
        let slots = Arc::new(Mutex::new(Slots {
            by_name: HashMap::new(),
            others: Seen::NotYet,
        }));
        let (shared, mut listed) = (slots.clone(), HashSet::new());
        let take = move |event| lock(&shared).take(event, &mut listed);
        self.spawn(
            self.api
                .watch(target.resource.clone(), namespace, config, take),
        );
        slots
    }

    /// Runs a task for as long as the watches run.
    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        lock(&self.tasks).spawn(task);
    }
}

impl Slots {
    fn slot(&mut self, name: &str) -> &watch::Sender<Seen> {
        self.by_name
            .entry(name.to_owned())
            .or_insert_with(|| watch::Sender::new(self.others.clone()))
    }

    fn take(&mut self, event: Result<Event<Value>, Failure>, listed: &mut HashSet<String>) {
        let name = |object: &Value| {
            format!(
                "{}/{}",
                text(&object["metadata"]["namespace"]),
                text(&object["metadata"]["name"])
            )
        };
        match event {
            Ok(Event::Init) => listed.clear(),
            Ok(Event::InitApply(object)) => {
                listed.insert(name(&object));
                self.slot(&name(&object))
                    .send_replace(Seen::Object(Arc::new(object)));
            }
            Ok(Event::Apply(object)) => drop(
                self.slot(&name(&object))
                    .send_replace(Seen::Object(Arc::new(object))),
            ),
            Ok(Event::Delete(object)) => drop(
                self.slot(&name(&object))
                    .send_replace(Seen::Left(Arc::new(object))),
            ),
            Ok(Event::InitDone) => self.set_all_but(listed, Seen::Missing),
            // The kind has gone, and its objects with it.
            Err(failure) if failure.code() == 404 => {
                self.set_all_but(&HashSet::new(), Seen::Missing)
            }
            Err(failure) => self.set_all_but(&HashSet::new(), Seen::Refused(Arc::new(failure))),
        }
    }

    fn set_all_but(&mut self, spared: &HashSet<String>, seen: Seen) {
        for (_, slot) in self
            .by_name
            .iter()
            .filter(|(name, _)| !spared.contains(*name))
        {
            slot.send_replace(seen.clone());
        }
        self.others = seen;
    }
}

impl Api {
    /// Watches for ever. After any error it lists again, which also mends a resource version that has expired. `take`
    /// hears only of a 404, and of a refusal that repeats: a server that is starting may refuse what it later allows.
    pub(crate) fn watch<F: FnMut(Result<Event<Value>, Failure>) + Send>(
        &self,
        resource: Arc<Resource>,
        namespace: Option<String>,
        config: watcher::Config,
        mut take: F,
    ) -> impl Future<Output = ()> + Send + use<F> {
        let dynamic = ApiResource {
            group: group_of(&resource.api_version).to_owned(),
            version: crdsmith_schema::split_api_version(&resource.api_version)
                .1
                .to_owned(),
            api_version: resource.api_version.clone(),
            kind: resource.kind.clone(),
            plural: resource.plural.clone(),
        };
        let api: kube::Api<DynamicObject> = match &namespace {
            Some(namespace) => kube::Api::namespaced_with(self.client.clone(), namespace, &dynamic),
            None => kube::Api::all_with(self.client.clone(), &dynamic),
        };
        async move {
            let (mut pause, mut refusals) = (FIRST_PAUSE, 0);
            loop {
                let mut events = pin!(watcher(api.clone(), config.clone()));
                while let Some(event) = events.next().await {
                    let status = match event {
                        Ok(event) => {
                            if matches!(event, Event::Apply(_) | Event::Delete(_)) {
                                (pause, refusals) = (FIRST_PAUSE, 0);
                            }
                            take(Ok(as_json(event, &resource)));
                            continue;
                        }
                        Err(error) => status_of(error),
                    };
                    let code = status.as_ref().map(Failure::code);
                    tracing::debug!(
                        kind = resource.kind,
                        namespace,
                        code,
                        "a watch ended, and starts again"
                    );
                    refusals = if matches!(code, Some(401 | 403 | 405)) {
                        refusals + 1
                    } else {
                        0
                    };
                    let gives_up = code == Some(404) || refusals > 3;
                    if gives_up && let Some(status) = status {
                        take(Err(status));
                    }
                    break;
                }
                tokio::time::sleep(pause).await;
                pause = LONGEST_PAUSE.min(pause * 2);
            }
        }
    }
}

fn status_of(error: watcher::Error) -> Option<Failure> {
    use watcher::Error::{InitialListFailed, WatchError, WatchFailed, WatchStartFailed};
    match error {
        InitialListFailed(kube::Error::Api(status))
        | WatchStartFailed(kube::Error::Api(status))
        | WatchFailed(kube::Error::Api(status))
        | WatchError(status) => Some(Failure::of_status(*status)),
        _ => None,
    }
}

fn as_json(event: Event<DynamicObject>, resource: &Resource) -> Event<Value> {
    let json = |object| {
        let mut json = serde_json::to_value(object).unwrap_or_default();
        resource.stamp(&mut json);
        json
    };
    match event {
        Event::Apply(object) => Event::Apply(json(object)),
        Event::Delete(object) => Event::Delete(json(object)),
        Event::Init => Event::Init,
        Event::InitApply(object) => Event::InitApply(json(object)),
        Event::InitDone => Event::InitDone,
    }
}

impl Follower<'_> {
    /// The next state, which is never older than the last; `None` once the server confirms that the object is gone.
    /// Dropping the future loses no change.
    pub(crate) async fn next(&mut self) -> Result<Option<Arc<Value>>, Error> {
        loop {
            let next = if self.must_read {
                let read = Box::pin(self.watches.api.get(self.target))
                    .await?
                    .map(Arc::new);
                self.must_read = false;
                read
            } else {
                match self.seen().await {
                    Seen::NotYet => continue,
                    Seen::Object(object) => match self
                        .newest
                        .as_deref()
                        .map(|newest| is_newer(&object, newest))
                    {
                        None | Some(Some(true)) => Some(object),
                        Some(Some(false)) => continue,
                        Some(None) => {
                            self.must_read = true;
                            continue;
                        }
                    },
                    Seen::Missing => {
                        self.must_read = self.current.is_some();
                        continue;
                    }
                    Seen::Left(last) => {
                        if self
                            .newest
                            .as_deref()
                            .is_some_and(|newest| is_newer(&last, newest) == Some(true))
                        {
                            self.last_seen = Some(last);
                        }
                        self.must_read = self.current.is_some();
                        continue;
                    }
                    Seen::Refused(_)
                        if matches!(self.feed, Some((_, Feed::Watch(Reach::Cluster, _)))) =>
                    {
                        (self.feed, self.may_watch_cluster) = (None, false);
                        continue;
                    }
                    Seen::Refused(failure) => {
                        return Err(self
                            .watches
                            .api
                            .explain(&failure, format_args!("cannot watch {}", self.target.id)));
                    }
                }
            };
            if next.as_deref().map(version) != self.current.as_deref().map(version) {
                self.newest = next.clone().or(self.newest.take());
                self.current = next.clone();
                return Ok(next);
            }
        }
    }

    /// The state in which the object was deleted, if the watch saw that.
    pub(crate) fn last_seen(&self) -> Option<Arc<Value>> {
        self.last_seen.clone()
    }

    async fn seen(&mut self) -> Seen {
        let (key, value) = &self.watches.label;
        let has_label = self
            .current
            .as_ref()
            .is_some_and(|object| object["metadata"]["labels"][key] == *value);
        self.feed.take_if(|(had_label, _)| *had_label != has_label);
        let subscribe = || {
            (
                has_label,
                self.watches
                    .subscribe(self.target, has_label, self.may_watch_cluster),
            )
        };
        match self.feed.get_or_insert_with(subscribe) {
            (_, Feed::Watch(_, receiver)) => {
                // The senders live as long as the watches that this borrows.
                let _ = receiver.changed().await;
                receiver.borrow_and_update().clone()
            }
            (_, Feed::Poll) => {
                tokio::time::sleep(POLL_EVERY).await;
                self.must_read = true;
                Seen::NotYet
            }
        }
    }
}

fn version(object: &Value) -> &str {
    text(&object["metadata"]["resourceVersion"])
}

/// `None` when only a read can tell: an extension server's resource versions need not be numbers.
fn is_newer(object: &Value, known: &Value) -> Option<bool> {
    if uid(object) != uid(known) {
        return None;
    }
    Some(version(object).parse::<u128>().ok()? > version(known).parse().ok()?)
}
