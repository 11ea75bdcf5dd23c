//! Chooses each kind's evaluator.

use crdsmith_check::{Evaluator, Rules};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::Value;

use crate::Error;
use crate::model::Root;

/// The user's rules, or else the kind's contract, or else what its schema tells.
pub(crate) fn evaluator(root: &Root<'_>) -> Result<Evaluator, Error> {
    let found = root.overrides.iter().fold(None, |found, overrides| {
        overrides
            .rules(root.kind)
            .map(|rules| (overrides, rules))
            .or(found)
    });
    match found {
        Some((overrides, rules)) => from_rules(rules, root).map_err(|error| overrides.blame(error)),
        None => Ok(Evaluator::for_kind(root.kind, root.version)),
    }
}

/// An item that fails to compile against a runtime which is too old to read this stored evaluator.
pub(crate) fn revision_guard(stored: &Value) -> Option<TokenStream> {
    let revision = stored["revision"]
        .as_u64()
        .filter(|revision| *revision > 1)?;
    let marker = format_ident!("READS_EVALUATOR_REVISION_{revision}");
    Some(quote!(const _: () = rt::#marker;))
}

#[cfg(feature = "cel")]
fn from_rules(rules: &Rules, root: &Root<'_>) -> Result<Evaluator, Error> {
    rules
        .check(root.kind, root.version)
        .and_then(|()| Evaluator::from_rules(rules))
        .map_err(|error| {
            let (kind, version) = (&root.kind.name, &root.version.name);
            let cause = format!(
                "the readiness rule `{}` does not fit {version}/{kind}: {}",
                error.path(),
                error.cause()
            );
            Error::new(
                cause,
                error
                    .remedy()
                    .unwrap_or("correct the expression, or exclude that version"),
            )
        })
}

#[cfg(not(feature = "cel"))]
fn from_rules(_: &Rules, root: &Root<'_>) -> Result<Evaluator, Error> {
    let cause = format!("{} has a readiness rule in CEL", root.kind.name);
    Err(Error::new(
        cause,
        "turn on the `cel` feature of crdsmith-codegen, and `validate` of crdsmith-runtime",
    ))
}
