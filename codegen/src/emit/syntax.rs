//! Turns names into tokens, and tokens into text.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

use crate::Error;

/// Every name that reaches this has been through `naming`, or was checked as an override.
pub(super) fn name(text: &str) -> Ident {
    Ident::new(text, Span::call_site())
}

pub(super) fn path(segments: &[String]) -> TokenStream {
    let segments = segments.iter().map(|segment| name(segment));
    quote!(#(#segments)::*)
}

/// `original`, or `original as local`.
pub(super) fn import(original: &str, local: &str) -> TokenStream {
    let (original, local) = (name(original), name(local));
    if original == local {
        quote!(#original)
    } else {
        quote!(#original as #local)
    }
}

/// Prints items after a blank line. They are parsed, so that a fault shows here and not in the
/// user's build.
pub(super) fn print(items: TokenStream) -> Result<String, Error> {
    if items.is_empty() {
        return Ok(String::new());
    }
    let file = syn::parse2(items).map_err(not_rust)?;
    Ok(format!("\n{}", prettyplease::unparse(&file)))
}

pub(super) fn not_rust(error: impl std::fmt::Display) -> Error {
    let message = format!("the generated code is not valid Rust: {error}");
    Error::new(message, "report this, with the CRD and the overrides")
}
