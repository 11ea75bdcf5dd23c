//! Watches, shared by all who wait for an object of one kind.
//!
//! Each watch holds a connection, and so an open file. A kind that is awaited in many namespaces
//! gets one watch on the whole cluster, and once there are too many watches the remaining objects
//! are polled.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crdsmith_schema::split_api_version;
use futures::StreamExt;
use kube::api::{ApiResource, DynamicObject};
use kube::runtime::watcher::{self, Event, watcher};
use serde_json::Value;
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::retry::LONGEST_PAUSE;
use super::{Api, Backoff, Failure, Resource, Target};
use crate::object::{INSTANCE_LABEL, key_of, resource_version, uid};
use crate::util::lock;
use crate::{ObjectIdExt, Result};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// A kind is watched in this many namespaces one by one.
const NAMESPACES_PER_KIND: usize = 4;
const MAX_WATCHES: usize = 64;
const POLL_EVERY: Duration = Duration::from_secs(1);

/// What a watch knows of one object.
#[derive(Clone, Default)]
enum Seen {
    #[default]
    NotYet,
    Object(Arc<Value>),
    /// Not in the watch. That proves nothing: the watch may lag, or the object may have lost its
    /// label.
    Missing,
    /// It has left the watch in this state.
    Left(Arc<Value>),
    Refused(Arc<Failure>),
}

/// What one watch has seen.
#[derive(Default)]
struct Store {
    /// By `namespace/name`.
    by_key: HashMap<String, watch::Sender<Seen>>,
    /// What holds for every other object.
    others: Seen,
    /// The keys in the list that the watch last started with.
    listed: HashSet<String>,
}

/// Its watches end when it is dropped.
pub(crate) struct Watches {
    api: Api,
    /// The value of [`INSTANCE_LABEL`] on the instance's objects.
    instance: String,
    open: Mutex<Open>,
    tasks: Mutex<JoinSet<()>>,
}

#[derive(Default)]
struct Open {
    /// By the URL of the collection or the object.
    by_url: HashMap<String, Arc<Mutex<Store>>>,
    /// For each kind's URL, how many namespaces have a watch of their own.
    namespaces: HashMap<String, usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Object,
    Namespace,
    Cluster,
}

enum Feed {
    Watch(Scope, watch::Receiver<Seen>),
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
    feed: Option<Feed>,
    /// Whether the object had the instance's label when the feed was chosen.
    had_label: bool,
    may_watch_cluster: bool,
    must_read: bool,
}

impl Watches {
    pub(crate) fn new(api: Api, instance: &str) -> Self {
        Self {
            api,
            instance: instance.to_owned(),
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
        Follower {
            watches: self,
            target,
            newest: current.clone(),
            current,
            last_seen: None,
            feed: None,
            had_label: false,
            may_watch_cluster: true,
            must_read: false,
        }
    }

    fn subscribe(&self, target: &Target, has_label: bool, may_watch_cluster: bool) -> Feed {
        let open = &mut *lock(&self.open);
        let everywhere = target.resource.url(None);
        let collection = target.collection_url();
        let namespaces = open.namespaces.entry(everywhere.clone()).or_default();
        let is_widespread = *namespaces >= NAMESPACES_PER_KIND;
        let (scope, url) = if !has_label {
            (Scope::Object, target.url())
        } else if is_widespread && may_watch_cluster && !open.by_url.contains_key(&collection) {
            (Scope::Cluster, everywhere)
        } else {
            (Scope::Namespace, collection)
        };
        if open.by_url.len() >= MAX_WATCHES && !open.by_url.contains_key(&url) {
            return Feed::Poll;
        }
        let store = open.by_url.entry(url).or_insert_with(|| {
            if scope == Scope::Namespace {
                *namespaces += 1;
            }
            self.start(target, scope)
        });
        let key = format!("{}/{}", target.id.namespace_or_empty(), target.id.name);
        let mut receiver = lock(store).sender(key).subscribe();
        receiver.mark_changed();
        Feed::Watch(scope, receiver)
    }

    fn start(&self, target: &Target, scope: Scope) -> Arc<Mutex<Store>> {
        let config = watcher::Config::default();
        let config = if scope == Scope::Object {
            let name = target.id.name.replace('\\', r"\\");
            let name = name.replace(',', r"\,").replace('=', r"\=");
            config.fields(&format!("metadata.name={name}"))
        } else {
            config.labels(&format!("{INSTANCE_LABEL}={}", self.instance))
        };
        let namespace = match scope {
            Scope::Cluster => None,
            _ => target.id.namespace.clone(),
        };
        let store = Arc::<Mutex<Store>>::default();
        let shared = store.clone();
        let take = move |event| lock(&shared).take(event);
        let resource = target.resource.clone();
        self.spawn(self.api.watch(resource, namespace, config, take));
        store
    }

    /// Runs a task for as long as the watches run.
    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        lock(&self.tasks).spawn(task);
    }
}

impl Store {
    fn sender(&mut self, key: String) -> &watch::Sender<Seen> {
        let unseen = || watch::Sender::new(self.others.clone());
        self.by_key.entry(key).or_insert_with(unseen)
    }

    fn take(&mut self, event: Result<Event<Value>, Failure>) {
        match event {
            Ok(Event::Init) => self.listed.clear(),
            Ok(Event::InitApply(object)) => {
                self.listed.insert(key_of(&object));
                self.set(object, Seen::Object);
            }
            Ok(Event::Apply(object)) => self.set(object, Seen::Object),
            Ok(Event::Delete(object)) => self.set(object, Seen::Left),
            Ok(Event::InitDone) => self.set_unlisted(Seen::Missing),
            Err(failure) => {
                self.listed.clear();
                self.set_unlisted(match failure.code() {
                    // The kind has gone, and its objects with it.
                    404 => Seen::Missing,
                    _ => Seen::Refused(Arc::new(failure)),
                });
            }
        }
    }

    fn set(&mut self, object: Value, seen: fn(Arc<Value>) -> Seen) {
        let sender = self.sender(key_of(&object));
        sender.send_replace(seen(Arc::new(object)));
    }

    fn set_unlisted(&mut self, seen: Seen) {
        for (key, sender) in &self.by_key {
            if !self.listed.contains(key) {
                sender.send_replace(seen.clone());
            }
        }
        self.others = seen;
    }
}

impl Api {
    /// Watches for ever. After any error it lists again, which also mends a resource version that
    /// has expired. `take` hears only of a 404, and of a refusal that repeats: a server that is
    /// starting may refuse what it later allows.
    pub(crate) fn watch<F: FnMut(Result<Event<Value>, Failure>) + Send>(
        &self,
        resource: Arc<Resource>,
        namespace: Option<String>,
        config: watcher::Config,
        mut take: F,
    ) -> impl Future<Output = ()> + Send + use<F> {
        let (group, version) = split_api_version(&resource.api_version);
        let dynamic = ApiResource {
            group: group.to_owned(),
            version: version.to_owned(),
            api_version: resource.api_version.clone(),
            kind: resource.kind.clone(),
            plural: resource.plural.clone(),
        };
        let api: kube::Api<DynamicObject> = match &namespace {
            Some(namespace) => kube::Api::namespaced_with(self.client.clone(), namespace, &dynamic),
            None => kube::Api::all_with(self.client.clone(), &dynamic),
        };
        async move {
            let mut backoff = Backoff::new(FIRST_PAUSE, LONGEST_PAUSE);
            let mut refusals = 0;
            loop {
                let mut events = Box::pin(watcher(api.clone(), config.clone()));
                let failure = loop {
                    let event = match events.next().await {
                        Some(Ok(event)) => event,
                        Some(Err(error)) => break status_of(error),
                        None => break None,
                    };
                    if matches!(event, Event::Apply(_) | Event::Delete(_)) {
                        backoff = Backoff::new(FIRST_PAUSE, LONGEST_PAUSE);
                        refusals = 0;
                    }
                    take(Ok(as_json(event, &resource)));
                };
                let code = failure.as_ref().map(Failure::code);
                tracing::debug!(kind = resource.kind, namespace, code, "a watch restarts");
                refusals = match code {
                    Some(401 | 403 | 405) => refusals + 1,
                    _ => 0,
                };
                let gives_up = code == Some(404) || refusals > 3;
                if gives_up && let Some(failure) = failure {
                    take(Err(failure));
                }
                backoff.wait().await;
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
    /// The next state, which is never older than the last; `None` once the server confirms that the
    /// object is gone. Dropping the future loses no change.
    pub(crate) async fn next(&mut self) -> Result<Option<Arc<Value>>> {
        loop {
            let next = if self.must_read {
                let read = Box::pin(self.watches.api.get(self.target)).await?;
                self.must_read = false;
                read.map(Arc::new)
            } else {
                let seen = self.seen().await;
                let Some(object) = self.accept(seen)? else {
                    continue;
                };
                Some(object)
            };
            if next.as_deref().map(resource_version)
                != self.current.as_deref().map(resource_version)
            {
                self.newest = next.clone().or(self.newest.take());
                self.current = next.clone();
                return Ok(next);
            }
        }
    }

    /// The object, if the watch has a newer state of it. Where the watch leaves a doubt, this asks
    /// for a read.
    fn accept(&mut self, seen: Seen) -> Result<Option<Arc<Value>>> {
        let newest = self.newest.as_deref();
        match seen {
            Seen::NotYet => {}
            Seen::Object(object) => match newest.map(|newest| is_newer(&object, newest)) {
                None | Some(Some(true)) => return Ok(Some(object)),
                Some(Some(false)) => {}
                Some(None) => self.must_read = true,
            },
            Seen::Missing => self.must_read = self.current.is_some(),
            Seen::Left(last) => {
                if newest.and_then(|newest| is_newer(&last, newest)) == Some(true) {
                    self.last_seen = Some(last);
                }
                self.must_read = self.current.is_some();
            }
            Seen::Refused(failure) => {
                let Some(Feed::Watch(Scope::Cluster, _)) = self.feed else {
                    let doing = format!("cannot watch {}", self.target.id);
                    return Err(self.watches.api.explain(&failure, doing));
                };
                self.feed = None;
                self.may_watch_cluster = false;
            }
        }
        Ok(None)
    }

    /// The state in which the object was deleted, if the watch saw that.
    pub(crate) fn last_seen(&self) -> Option<Arc<Value>> {
        self.last_seen.clone()
    }

    async fn seen(&mut self) -> Seen {
        let watches = self.watches;
        let object = self.current.as_deref().unwrap_or(&Value::Null);
        let has_label = object["metadata"]["labels"][INSTANCE_LABEL] == watches.instance;
        if has_label != self.had_label {
            self.had_label = has_label;
            self.feed = None;
        }
        let subscribe = || watches.subscribe(self.target, has_label, self.may_watch_cluster);
        match self.feed.get_or_insert_with(subscribe) {
            Feed::Watch(_, receiver) => {
                // The senders live as long as the watches that this borrows.
                let _ = receiver.changed().await;
                receiver.borrow_and_update().clone()
            }
            Feed::Poll => {
                tokio::time::sleep(POLL_EVERY).await;
                self.must_read = true;
                Seen::NotYet
            }
        }
    }
}

/// `None` when only a read can tell: an extension server's resource versions need not be numbers.
fn is_newer(object: &Value, known: &Value) -> Option<bool> {
    if uid(object) != uid(known) {
        return None;
    }
    let number = |object| resource_version(object).parse::<u128>().ok();
    Some(number(object)? > number(known)?)
}
