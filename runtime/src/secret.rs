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

use crate::expr::{Expression, Key, Selector};
use crate::graph::{Entry, Role, UserFuture, user_future};
use crate::template::Tree;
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
pub fn from_resolver<F, E>(
    name: impl Into<String>,
    resolve: impl Fn() -> F + Send + Sync + 'static,
) -> Expr<String>
where
    F: Future<Output = Result<String, E>> + Send + 'static,
    E: fmt::Display,
{
    reference(Origin::Resolver(
        name.into(),
        Box::new(move || user_future(resolve())),
    ))
}

/// The decoded text under one key of a Secret in the graph, usually an [external](crate::Graph::external) one. Its
/// reader waits until the Secret exists and has that key.
pub fn from_cluster<R: Reference>(secret: &Node<R>, key: impl Into<String>) -> Expr<String> {
    let encoded = secret
        .as_template()
        .tree
        .field("data")
        .select(Selector::Key(key.into()));
    cel::<String>(
        "string(base64.decode(encoded))",
        [("encoded", Expr::<String>::of(encoded))],
    )
}

/// Whether `value` belongs in a Secret: a part of it comes from one of this module's functions, from the data of a
/// Secret, or from a step that takes a secret.
pub fn is_secret<T>(value: &Template<T>) -> bool {
    holds_secret(&value.tree)
}

fn holds_secret(tree: &Tree) -> bool {
    let is_more_than_metadata = |expression: &Expression| match expression {
        Expression::Select(whole, Selector::Field(field))
            if field == "metadata" || field == "type" =>
        {
            !matches!(
                whole.expression(),
                Some(Expression::SecretHolder {
                    is_whole: false,
                    ..
                })
            )
        }
        _ => true,
    };
    tree.expressions(is_more_than_metadata)
        .any(|it| matches!(it, Expression::Secret(_) | Expression::SecretHolder { .. }))
}

/// The variable of a node, if it is one that holds a secret.
pub(crate) fn holder(entry: &Entry) -> Option<Expression> {
    let is_whole = matches!(entry.role, Role::Step(_)) && holds_secret(&entry.tree);
    (is_whole || entry.tree.text_at(&["kind"]) == Some("Secret")).then_some(
        Expression::SecretHolder {
            key: entry.key,
            is_whole,
        },
    )
}

fn reference(origin: Origin) -> Expr<String> {
    Expr::of(
        Expression::Secret(Arc::new(Source {
            key: Key::new(),
            origin,
        }))
        .into(),
    )
}

/// A secret from outside the cluster.
pub(crate) struct Source {
    pub(crate) key: Key,
    pub(crate) origin: Origin,
}

#[cfg_attr(
    not(feature = "client"),
    expect(dead_code, reason = "only a deployer resolves secrets")
)]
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
            Origin::Environment(variable) => {
                write!(f, "the secret in the environment variable {variable}")
            }
            Origin::File(path) => write!(f, "the secret in the file {}", path.display()),
            Origin::Resolver(name, _) => write!(f, "the secret {name}"),
        }
    }
}
