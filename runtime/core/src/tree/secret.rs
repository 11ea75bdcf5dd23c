//! Secrets from outside the cluster, as leaves of an expression.

use std::fmt;
use std::path::PathBuf;
use std::pin::Pin;

/// A user's future, with its error as text.
pub type UserFuture<T> = Pin<Box<dyn Future<Output = Result<T, String>> + Send>>;

/// Where a deployer gets a secret value from.
pub enum SecretSource {
    /// The environment variable of this name.
    Environment(String),
    /// The content of a file.
    File(PathBuf),
    /// A name for messages, and the user's own code.
    Resolver(String, Box<dyn Fn() -> UserFuture<String> + Send + Sync>),
}

impl fmt::Display for SecretSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Environment(name) => write!(f, "the secret in the environment variable {name}"),
            Self::File(path) => write!(f, "the secret in the file {}", path.display()),
            Self::Resolver(name, _) => write!(f, "the secret {name}"),
        }
    }
}
