//! Blocking requests to the API server, in JSON.

use std::sync::Arc;

use http::Method;
use kube::Client;
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};

use crate::{Access, Result};

/// A client that takes paths and JSON. It blocks, so it cannot be used inside a runtime.
#[derive(Clone)]
pub struct Rest {
    client: Client,
    runtime: Arc<Runtime>,
    impersonated: Option<String>,
    agent: String,
}

impl Rest {
    pub(crate) fn new(access: &Access, agent: &str) -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let client = runtime.block_on(access.client());
        Ok(Self {
            client,
            runtime: Arc::new(runtime),
            impersonated: None,
            agent: agent.to_owned(),
        })
    }

    /// The same connection with the rights of another user. The server names the field manager
    /// after `agent`.
    pub(crate) fn acting_as(&self, user: String, agent: &str) -> Self {
        Self {
            impersonated: Some(user),
            agent: agent.to_owned(),
            ..self.clone()
        }
    }

    /// Reads a path.
    pub fn get(&self, path: &str) -> Result<Value> {
        self.send(Method::GET, path, None)
    }

    /// The items of a collection.
    pub fn list(&self, path: &str) -> Result<Vec<Value>> {
        Ok(serde_json::from_value(self.get(path)?["items"].take())?)
    }

    /// Adds an object to a collection, unless one of that name is there.
    pub fn create(&self, path: &str, object: &Value) -> Result<()> {
        match self.post(path, object) {
            Err(error) if matches!(error.downcast_ref(), Some(kube::Error::Api(it)) if it.is_already_exists()) => {
                Ok(())
            }
            other => other.map(drop),
        }
    }

    /// Adds an object to a collection, and returns it as the server stored it.
    pub fn post(&self, path: &str, object: &Value) -> Result<Value> {
        self.send(Method::POST, path, Some(object))
    }

    /// Sends a JSON merge patch.
    pub fn patch(&self, path: &str, patch: &Value) -> Result<()> {
        self.send(Method::PATCH, path, Some(patch)).map(drop)
    }

    /// Replaces an object.
    pub fn update(&self, path: &str, object: &Value) -> Result<()> {
        self.send(Method::PUT, path, Some(object)).map(drop)
    }

    /// Deletes an object, with these `DeleteOptions`.
    pub fn delete(&self, path: &str, options: &Value) -> Result<()> {
        self.send(Method::DELETE, path, Some(options)).map(drop)
    }

    fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Value> {
        let format = if method == Method::PATCH {
            "application/merge-patch+json"
        } else {
            "application/json"
        };
        let mut request = http::Request::builder().method(method).uri(path);
        request = request
            .header("content-type", format)
            .header("user-agent", &self.agent);
        if let Some(user) = &self.impersonated {
            request = request.header("impersonate-user", user);
        }
        let request = request.body(body.map(Value::to_string).unwrap_or_default().into_bytes())?;
        Ok(self.runtime.block_on(self.client.request(request))?)
    }
}
