//! A container with its configuration, storage and exposure.
//!
//! ```
//! use crdsmith_recipes::workload::{Probe, Port, Volume, Workload};
//! use crdsmith_runtime::{Graph, secret};
//!
//! let mut blog = Graph::new("blog");
//! let database = Workload::new("db", "postgres:18")
//!     .port(Port::tcp("sql", 5432))
//!     .env("POSTGRES_PASSWORD", secret::from_env("DB_PASSWORD"))
//!     .volume(Volume::new("data", "/var/lib/postgresql", "5Gi"))
//!     .add_to(&mut blog);
//! Workload::new("web", "example.com/blog:2")
//!     .port(Port::tcp("http", 8080))
//!     .env("DATABASE", database.endpoint())
//!     .health(Probe::http("/healthz", 8080))
//!     .ingress("blog.example.com", "traefik")
//!     .after(&database)
//!     .add_to(&mut blog);
//! blog.validate()?;
//! # Ok::<(), crdsmith_runtime::Error>(())
//! ```

mod network;
mod pod;
mod settings;

use crdsmith_gateway_api::v1::ParentReference;
use crdsmith_kubernetes::apps::v1::refs::Deployment;
use crdsmith_kubernetes::core::v1::refs::Service;
use crdsmith_kubernetes::core::v1::{container, factories, resource_requirements};
use crdsmith_runtime::{Dependency, Expr, Graph, Input, Node, Template, secret};
use serde_json::Value;
pub use settings::{Port, Probe, Volume};

/// A Deployment of one container, and what it needs. Every value may be a reference. A variable or
/// a file whose value is unset is left out.
///
/// Its objects are named after it, and its Pods restart when its environment, files or secrets
/// change.
#[derive(Clone, Debug)]
#[must_use = "nothing is added until `add_to`"]
pub struct Workload {
    name: Expr<String>,
    id: Option<String>,
    image: Template<String>,
    container: factories::Container,
    replicas: Template<i32>,
    ports: Vec<Port>,
    env: Vec<(String, Content)>,
    files: Vec<(String, Content)>,
    volumes: Vec<Volume>,
    after: Vec<Node<Expr<Value>>>,
    exposure: Exposure,
}

#[derive(Clone, Debug)]
enum Content {
    Plain(Template<String>),
    /// It goes into the workload's own Secret.
    Secret(Template<String>),
    /// It is in somebody else's.
    SecretKey {
        secret: Template<String>,
        key: Template<String>,
    },
}

impl Content {
    fn of(value: impl Input<String>) -> Self {
        let value = Template::new(value);
        if secret::is_secret(&value) {
            Self::Secret(value)
        } else {
            Self::Plain(value)
        }
    }
}

#[derive(Clone, Debug)]
enum Exposure {
    Internal,
    LoadBalancer,
    Ingress {
        host: Expr<String>,
        class: Template<String>,
    },
    Route {
        host: Expr<String>,
        parent: Template<ParentReference>,
    },
}

/// A later setting replaces an earlier one of the same name, in its place.
fn put(settings: &mut Vec<(String, Content)>, name: String, content: Content) {
    match settings.iter_mut().find(|(known, _)| *known == name) {
        Some(setting) => setting.1 = content,
        None => settings.push((name, content)),
    }
}

impl Workload {
    /// One replica of `image`. The name must be a DNS label.
    pub fn new(name: impl Input<String>, image: impl Input<String>) -> Self {
        let image = Template::new(image);
        Self {
            name: Template::new(name).to_ref(),
            id: None,
            container: container("main").image(&image),
            image,
            replicas: Template::new(1),
            ports: Vec::new(),
            env: Vec::new(),
            files: Vec::new(),
            volumes: Vec::new(),
            after: Vec::new(),
            exposure: Exposure::Internal,
        }
    }

    /// Starts the [ids](Node::id) of its objects with this word, as in `webDeployment`.
    pub fn id(mut self, prefix: impl Into<String>) -> Self {
        self.id = Some(prefix.into());
        self
    }

    /// Replaces the image's entry point.
    pub fn command(mut self, command: impl Input<Vec<String>>) -> Self {
        self.container = self.container.command(command);
        self
    }

    /// Replaces the image's arguments.
    pub fn args(mut self, args: impl Input<Vec<String>>) -> Self {
        self.container = self.container.args(args);
        self
    }

    /// The number of Pods.
    pub fn replicas(mut self, count: impl Input<i32>) -> Self {
        self.replicas = Template::new(count);
        self
    }

    /// Requests CPU and memory, such as `250m` and `128Mi`. It sets no limits.
    pub fn requests(mut self, cpu: impl Input<String>, memory: impl Input<String>) -> Self {
        let cpu = ("cpu", Template::new(cpu).to_ref());
        let memory = ("memory", Template::new(memory).to_ref());
        let resources = resource_requirements().requests([cpu, memory]);
        self.container = self.container.resources(resources);
        self
    }

    /// Sets the readiness and liveness probes.
    pub fn health(mut self, check: Probe) -> Self {
        let container = self.container.readiness_probe(&check.0);
        self.container = container.liveness_probe(check.0);
        self
    }

    /// Adds a port. With any, the workload has a Service.
    pub fn port(mut self, port: Port) -> Self {
        self.ports.push(port);
        self
    }

    /// Sets an environment variable. If any part of it is a [`secret`], it goes through the Secret
    /// `NAME-secrets`.
    pub fn env(mut self, name: impl Into<String>, value: impl Input<String>) -> Self {
        put(&mut self.env, name.into(), Content::of(value));
        self
    }

    /// Sets an environment variable to a key of a Secret that somebody else owns. Only the Pod
    /// reads it, so this also works under kro, and a change to it restarts nothing.
    pub fn env_from_secret(
        mut self,
        name: impl Into<String>,
        secret: impl Input<String>,
        key: impl Input<String>,
    ) -> Self {
        let (secret, key) = (Template::new(secret), Template::new(key));
        let content = Content::SecretKey { secret, key };
        put(&mut self.env, name.into(), content);
        self
    }

    /// Mounts a read-only file from the ConfigMap `NAME-config`, or if any part of it is a
    /// [`secret`] from the Secret.
    pub fn file(mut self, path: impl Into<String>, content: impl Input<String>) -> Self {
        put(&mut self.files, path.into(), Content::of(content));
        self
    }

    /// Mounts a volume. Old Pods then stop before new ones start, since only one node can use it.
    pub fn volume(mut self, volume: Volume) -> Self {
        self.volumes.push(volume);
        self
    }

    /// Starts it only once `other` is ready.
    pub fn after(mut self, other: &impl Dependency) -> Self {
        self.after.extend(other.nodes());
        self
    }

    /// Makes its Service a LoadBalancer.
    pub fn load_balancer(mut self) -> Self {
        self.exposure = Exposure::LoadBalancer;
        self
    }

    /// Sends `host` to its first TCP port through an Ingress. With
    /// [`Unset`](crdsmith_runtime::Unset) for the class, the cluster's default serves it.
    pub fn ingress(mut self, host: impl Input<String>, class: impl Input<String>) -> Self {
        self.exposure = Exposure::Ingress {
            host: Template::new(host).to_ref(),
            class: Template::new(class),
        };
        self
    }

    /// Sends `host` to its first TCP port through an HTTPRoute on the Gateway `parent`.
    pub fn route(mut self, host: impl Input<String>, parent: impl Input<ParentReference>) -> Self {
        self.exposure = Exposure::Route {
            host: Template::new(host).to_ref(),
            parent: Template::new(parent),
        };
        self
    }

    /// Adds its objects to a graph.
    pub fn add_to(self, graph: &mut Graph) -> WorkloadRef {
        let deployment = self.add_deployment(graph);
        let (service, endpoint) = self.add_network(graph);
        WorkloadRef {
            deployment,
            service,
            endpoint,
        }
    }

    fn named<R: crdsmith_runtime::Reference>(&self, node: Node<R>, role: &str) -> Node<R> {
        match &self.id {
            Some(prefix) => node.id(format!("{prefix}{role}")),
            None => node,
        }
    }

    fn labels(&self) -> [(&'static str, &Expr<String>); 1] {
        [("app.kubernetes.io/name", &self.name)]
    }
}

/// A workload in a graph. Whatever comes [after](Node::after) it waits for its Deployment and its
/// Service.
#[derive(Clone, Debug)]
pub struct WorkloadRef {
    deployment: Node<Deployment>,
    service: Option<Node<Service>>,
    endpoint: Expr<String>,
}

impl WorkloadRef {
    /// Its Deployment.
    pub fn deployment(&self) -> &Node<Deployment> {
        &self.deployment
    }

    /// Its Service, if it has a port.
    pub fn service(&self) -> Option<&Node<Service>> {
        self.service.as_ref()
    }

    /// Where to reach it: `https://HOST` through an Ingress, `http://HOST` through a route, a load
    /// balancer's host name or IP, and otherwise `NAME:PORT` within its namespace. Without a port,
    /// using this is an error.
    pub fn endpoint(&self) -> Expr<String> {
        self.endpoint.clone()
    }
}

impl Dependency for WorkloadRef {
    fn nodes(&self) -> Vec<Node<Expr<Value>>> {
        let mut nodes = self.deployment.nodes();
        nodes.extend(self.service.iter().flat_map(Dependency::nodes));
        nodes
    }
}
