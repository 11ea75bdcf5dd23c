//! The parts of a workload that have settings of their own.

use crdsmith_kubernetes::core::v1::{
    exec_action, factories, http_get_action, probe, tcp_socket_action,
};
use crdsmith_runtime::{Expr, Input, Template, Unset};

/// A port of the container, and of the Service.
#[derive(Clone, Debug)]
#[must_use]
pub struct Port {
    pub(super) name: String,
    pub(super) number: Expr<i32>,
    pub(super) protocol: &'static str,
    pub(super) published: Template<i32>,
}

impl Port {
    /// A TCP port.
    pub fn tcp(name: impl Into<String>, number: impl Input<i32>) -> Self {
        Self {
            name: name.into(),
            number: Template::new(number).to_ref(),
            protocol: "TCP",
            published: Template::new(Unset),
        }
    }

    /// A UDP port.
    pub fn udp(name: impl Into<String>, number: impl Input<i32>) -> Self {
        Self {
            protocol: "UDP",
            ..Self::tcp(name, number)
        }
    }

    /// Also opens it on the node, as `hostPort`.
    pub fn published(mut self, number: impl Input<i32>) -> Self {
        self.published = Template::new(number);
        self
    }
}

/// A ReadWriteOnce volume. Pruning and deleting keep it, unless it is
/// [disposable](Self::disposable).
#[derive(Clone, Debug)]
#[must_use]
pub struct Volume {
    pub(super) name: String,
    pub(super) mount_path: String,
    pub(super) size: Template<String>,
    pub(super) storage_class: Template<String>,
    pub(super) is_retained: bool,
    pub(super) is_seeded: bool,
}

impl Volume {
    /// The claim `WORKLOAD-NAME`, of a size such as `5Gi`.
    pub fn new(
        name: impl Into<String>,
        mount_path: impl Into<String>,
        size: impl Input<String>,
    ) -> Self {
        Self {
            name: name.into(),
            mount_path: mount_path.into(),
            size: Template::new(size),
            storage_class: Template::new(Unset),
            is_retained: true,
            is_seeded: false,
        }
    }

    /// Names its StorageClass.
    pub fn storage_class(mut self, name: impl Input<String>) -> Self {
        self.storage_class = Template::new(name);
        self
    }

    /// Lets it be deleted with the workload. kro takes no other volume, since it deletes
    /// everything.
    pub fn disposable(mut self) -> Self {
        self.is_retained = false;
        self
    }

    /// Fills it once with what the image holds at the mount path. The image needs `sh`, and the Pod
    /// does not start on a volume that holds something else.
    pub fn seeded(mut self) -> Self {
        self.is_seeded = true;
        self
    }
}

/// A check that serves as both the readiness probe and the liveness probe.
#[derive(Clone, Debug)]
#[must_use]
pub struct Probe(pub(super) factories::Probe);

impl Probe {
    /// Healthy while a GET of `path` succeeds.
    pub fn http(path: impl Input<String>, port: impl Input<i32>) -> Self {
        Self(probe().http_get(http_get_action(Template::new(port).to_ref()).path(path)))
    }

    /// Healthy while the port takes connections.
    pub fn tcp(port: impl Input<i32>) -> Self {
        Self(probe().tcp_socket(tcp_socket_action(Template::new(port).to_ref())))
    }

    /// Healthy while the command exits with 0.
    pub fn command(command: impl Input<Vec<String>>) -> Self {
        Self(probe().exec(exec_action().command(command)))
    }

    /// The time between two checks.
    pub fn interval_seconds(self, seconds: impl Input<i32>) -> Self {
        Self(self.0.period_seconds(seconds))
    }

    /// How long one check may take.
    pub fn timeout_seconds(self, seconds: impl Input<i32>) -> Self {
        Self(self.0.timeout_seconds(seconds))
    }

    /// How many checks in a row must fail.
    pub fn failure_threshold(self, count: impl Input<i32>) -> Self {
        Self(self.0.failure_threshold(count))
    }
}
