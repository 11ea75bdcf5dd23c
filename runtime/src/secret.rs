//! Secret values, as references that a deployer resolves.
//!
//! ```
//! use crdsmith_runtime::{Graph, secret, template, text};
//!
//! let url = text!("postgres://shop:{}@db/shop", secret::from_env("DB_PASSWORD"));
//! Graph::new("shop").add_manifest(template!({
//!     "apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"url": url},
//! }));
//! ```
//!
//! Whatever is computed from a secret is secret too, and no such value reaches a plan, an event, an error or the
//! inventory. All but [`from_cluster`] are resolved once for each run, before its first write.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use crate::expr::{Expression, Key, Names, Selector, print};
use crate::graph::{UserFuture, user_future};
use crate::{Expr, Node, Reference, Template, cel};

/// The value of an environment variable of the deploying process.
pub fn from_env(variable: impl Into<String>) -> Expr<String> {
    reference(Origin::Environment(variable.into()))
}

/// The whole content of a UTF-8 file of up to 1 MiB, with its last line break if it has one.
pub fn from_file(path: impl Into<PathBuf>) -> Expr<String> {
    reference(Origin::File(path.into()))
}

/// What `resolve` gives, such as a value from a vault. Errors show `name` and the resolver's own error.
pub fn from_resolver<F, E>(name: impl Into<String>, resolve: impl Fn() -> F + Send + Sync + 'static) -> Expr<String>
where
    F: Future<Output = Result<String, E>> + Send + 'static,
    E: fmt::Display,
{
    reference(Origin::Resolver(name.into(), Box::new(move || user_future(resolve()))))
}

/// The decoded text under one key of a Secret in the graph, usually an [external](crate::Graph::external) one. Its
/// reader waits until the Secret exists and has that key.
pub fn from_cluster<R: Reference>(secret: &Node<R>, key: impl Into<String>) -> Expr<String> {
    let encoded = secret.as_template().tree.field("data").select(Selector::Key(key.into()));
    cel::<String>(format!("string({DECODE}encoded))"), [("encoded", Expr::<String>::of(encoded))])
}

const DECODE: &str = "base64.decode(";

/// Whether any part of `value` comes from one of this module's functions, so that it belongs in a Secret.
pub fn is_secret<T>(value: &Template<T>) -> bool {
    struct Finder(bool);
    impl Names for Finder {
        fn variable(&mut self, _: Key) -> Result<String, String> {
            Ok("any".to_owned())
        }

        fn secret(&mut self, source: &Arc<Source>) -> Result<String, String> {
            self.0 = true;
            self.variable(source.key)
        }
    }
    let mut finder = Finder(false);
    print(&value.tree, &mut finder).is_ok_and(|cel| cel.contains(&format!("{DECODE}any.data["))) || finder.0
}

fn reference(origin: Origin) -> Expr<String> {
    Expr::of(Expression::Secret(Arc::new(Source { key: Key::new(), origin })).into())
}

/// A secret from outside the cluster.
pub(crate) struct Source {
    pub(crate) key: Key,
    pub(crate) origin: Origin,
}

#[cfg_attr(not(feature = "client"), expect(dead_code, reason = "only a deployer resolves secrets"))]
pub(crate) enum Origin {
    Environment(String),
    File(PathBuf),
    Resolver(String, Box<dyn Fn() -> UserFuture<String> + Send + Sync>),
}

/// The variable by which CEL reads a blueprint's secret. Ids have no underscore, so it hides none.
pub(crate) fn variable(index: usize) -> String {
    format!("secret_{index}")
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.origin {
            Origin::Environment(variable) => write!(f, "the secret in the environment variable {variable}"),
            Origin::File(path) => write!(f, "the secret in the file {}", path.display()),
            Origin::Resolver(name, _) => write!(f, "the secret {name}"),
        }
    }
}
