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

use crate::graph::{Entry, Role, user_future};
use crate::tree::Tree;
use crate::tree::{Expression, Key, SecretSource, Selector};
use crate::{Expr, Node, Reference, Template, cel};

/// The value of an environment variable of the deploying process.
pub fn from_env(variable: impl Into<String>) -> Expr<String> {
    reference(SecretSource::Environment(variable.into()))
}

/// The whole content of a UTF-8 file of up to 1 MiB, with its last line break if it has one.
pub fn from_file(path: impl Into<PathBuf>) -> Expr<String> {
    reference(SecretSource::File(path.into()))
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
    reference(SecretSource::Resolver(
        name.into(),
        Box::new(move || user_future(resolve())),
    ))
}

/// The decoded text under one key of a Secret in the graph, usually an [external](crate::Graph::external) one. Its
/// reader waits until the Secret exists and has that key.
pub fn from_cluster<R: Reference>(secret: &Node<R>, key: impl Into<String>) -> Expr<String> {
    let encoded = Tree::behind::<R>(secret)
        .field("data")
        .select(Selector::Key(key.into()));
    cel::<String>(
        "string(base64.decode(encoded))",
        [("encoded", encoded.into_reference::<Expr<String>>())],
    )
}

/// Whether `value` belongs in a Secret: a part of it comes from one of this module's functions, from the data of a
/// Secret, or from a step that takes a secret.
pub fn is_secret<T>(value: &Template<T>) -> bool {
    holds_secret(&Tree::of(value))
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
        .into_iter()
        .any(|it| matches!(it, Expression::Secret(..) | Expression::SecretHolder { .. }))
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

fn reference(source: SecretSource) -> Expr<String> {
    Tree::from(Expression::Secret(Key::unique(), Arc::new(source))).into_reference()
}

/// The variable by which CEL reads a blueprint's secret. Ids have no underscore, so it hides none.
pub fn variable(index: usize) -> String {
    format!("secret_{index}")
}
