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
//! Whatever is computed from a secret is secret too, and no such value reaches a plan, an event, an
//! error or the inventory. All but [`from_cluster`] are resolved once for each run, before its
//! first write.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use crdsmith_runtime_core::tree::{Expression, Key, SecretSource, Selector, Tree};
use crdsmith_runtime_core::{Expr, Reference, Template, cel};

use crate::model::{Node, holds_secret};
use crate::step::user_future;

/// The value of an environment variable of the deploying process.
pub fn from_env(variable: impl Into<String>) -> Expr<String> {
    reference(SecretSource::Environment(variable.into()))
}

/// The whole content of a UTF-8 file of up to 1 MiB, with its last line break if it has one.
pub fn from_file(path: impl Into<PathBuf>) -> Expr<String> {
    reference(SecretSource::File(path.into()))
}

/// What `resolve` gives, such as a value from a vault. Errors show `name` and the resolver's own
/// error.
pub fn from_resolver<F, E>(
    name: impl Into<String>,
    resolve: impl Fn() -> F + Send + Sync + 'static,
) -> Expr<String>
where
    F: Future<Output = Result<String, E>> + Send + 'static,
    E: fmt::Display,
{
    let resolve = Box::new(move || user_future(resolve()));
    reference(SecretSource::Resolver(name.into(), resolve))
}

/// The decoded text under one key of a Secret in the graph, usually an
/// [external](crate::Graph::external) one. Its reader waits until the Secret exists and has that
/// key.
pub fn from_cluster<R: Reference>(secret: &Node<R>, key: impl Into<String>) -> Expr<String> {
    let data = Tree::behind::<R>(secret).field("data");
    let encoded: Expr<String> = data.select(Selector::Key(key.into())).into_reference();
    cel::<String>("string(base64.decode(encoded))", [("encoded", encoded)])
}

/// Whether `value` belongs in a Secret: a part of it comes from one of this module's functions,
/// from the data of a Secret, or from a step that takes a secret.
pub fn is_secret<T>(value: &Template<T>) -> bool {
    holds_secret(&Tree::of(value))
}

fn reference(source: SecretSource) -> Expr<String> {
    Tree::from(Expression::Secret(Key::unique(), Arc::new(source))).into_reference()
}
