//! The functions that came with Kubernetes 1.33 or later.

use crate::error::{Error, ErrorKind, Result};
use crate::syntax::{Fold, Node};

/// The first release whose new expressions may call a function. The release before it has the
/// function too, for what is stored already, in case a cluster is rolled back.
fn first_release(function: &str) -> u32 {
    match function {
        "semver" | "isSemver" | "major" | "minor" | "patch" => 34,
        "distinct" | "flatten" | "lists.range" | "reverse" | "slice" | "sort" | "sortBy" => 35,
        _ => 0,
    }
}

/// Refuses a call of a function that the release does not offer yet.
pub(super) fn check(node: &Node, minor: u32) -> Result<()> {
    for child in node.children() {
        check(child, minor)?;
    }
    let name = match node {
        Node::Call(call) => call.callee.name,
        Node::Loop(plan) if plan.fold == Fold::SortBy => "sortBy",
        _ => return Ok(()),
    };
    if first_release(name) <= minor {
        return Ok(());
    }
    let first = first_release(name);
    let message = format!("a new expression may call `{name}` only from Kubernetes 1.{first}");
    Err(Error::new(ErrorKind::UnknownFunction, message).named(name))
}
