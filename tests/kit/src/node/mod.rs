//! A stand-in for a node. It runs no container: a test says what the programs in its Pods would do.

mod kubelet;
mod network;

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use kubelet::Kubelet;
pub(crate) use network::Network;
use serde_json::Value;

use crate::{Access, Rest, Result};

const SYNC_PERIOD: Duration = Duration::from_millis(250);

/// What stands in for the programs in a node's containers. By default they do nothing, and succeed.
pub trait Containers: Send + Sync + 'static {
    /// Does what a container would do, with the rights of its Pod's ServiceAccount.
    ///
    /// It is called until it succeeds, and only then is the Pod ready, or complete. For a container
    /// that keeps running, it is called again and again until the Pod is deleted.
    fn run(&self, _pod: &Value, _container: &Value, _api: &Rest) -> Result<()> {
        Ok(())
    }

    /// The answer to a request that the API server passes on to an APIService. `None` is a 404.
    fn serve(&self, _path: &str) -> Option<Value> {
        None
    }
}

/// It stops when dropped.
pub(crate) struct Node {
    stop: Option<Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

impl Node {
    pub(crate) fn start(
        admin: &Access,
        folder: &Path,
        containers: Arc<dyn Containers>,
    ) -> Result<Self> {
        let mut kubelet = Kubelet::register(Rest::new(admin, "kubelet")?, folder, containers)?;
        let (stop, stopped) = mpsc::channel();
        let thread = thread::spawn(move || {
            while stopped.recv_timeout(SYNC_PERIOD) == Err(RecvTimeoutError::Timeout) {
                kubelet.sync();
            }
        });
        Ok(Self {
            stop: Some(stop),
            thread: Some(thread),
        })
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.stop = None;
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}
