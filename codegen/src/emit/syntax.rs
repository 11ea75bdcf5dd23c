//! Turns names into tokens, and tokens into text.

use proc_macro2::{Ident, Literal, Span, TokenStream};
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

/// Text as a string literal.
pub(super) fn literal(text: &str) -> String {
    Literal::string(text).to_string()
}

/// A type or a path as people write it, with spaces only between words and after commas.
pub(super) fn text(tokens: &TokenStream) -> String {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut text = String::new();
    for token in tokens.to_string().split(' ') {
        if text.ends_with(',') || (text.ends_with(is_word) && token.starts_with(is_word)) {
            text.push(' ');
        }
        text += token;
    }
    text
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
