//! What serde's attributes, and ours, say about a type or a field.

use syn::meta::ParseNestedMeta;
use syn::{Attribute, ExprPath, LitStr, Result, Token, parse_quote};

#[derive(Default)]
pub(crate) struct Attributes {
    pub(crate) rename: Option<String>,
    pub(crate) rename_all: Option<String>,
    /// The function that gives the default.
    pub(crate) default: Option<ExprPath>,
    pub(crate) is_skipped: bool,
    pub(crate) is_sometimes_skipped: bool,
    pub(crate) is_flattened: bool,
    /// Its JSON does not follow from its Rust type.
    pub(crate) is_reshaped: bool,
}

impl Attributes {
    pub(crate) fn read(attributes: &[Attribute]) -> Result<Self> {
        let mut read = Self::default();
        for attribute in attributes {
            if attribute.path().is_ident("serde") {
                attribute.parse_nested_meta(|meta| read.serde(&meta))?;
            } else if attribute.path().is_ident("referable") {
                attribute.parse_nested_meta(|meta| {
                    read.is_reshaped = true;
                    if meta.path.is_ident("untyped") {
                        Ok(())
                    } else {
                        Err(meta.error("expected `untyped`"))
                    }
                })?;
            }
        }
        Ok(read)
    }

    fn serde(&mut self, meta: &ParseNestedMeta<'_>) -> Result<()> {
        let text = serialized(meta)?;
        match meta
            .path
            .get_ident()
            .map(ToString::to_string)
            .unwrap_or_default()
            .as_str()
        {
            "rename" if text.is_some() => self.rename = text.map(|text| text.value()),
            "rename_all" if text.is_some() => self.rename_all = text.map(|text| text.value()),
            "default" => {
                let named = text.map(|text| text.parse()).transpose()?;
                self.default =
                    Some(named.unwrap_or_else(|| parse_quote!(::core::default::Default::default)));
            }
            "skip" | "skip_serializing" => self.is_skipped = true,
            "skip_serializing_if" => self.is_sometimes_skipped = true,
            "flatten" => self.is_flattened = true,
            "with" | "serialize_with" | "into" | "transparent" | "tag" | "untagged" => {
                self.is_reshaped = true
            }
            _ => {}
        }
        Ok(())
    }
}

/// The text in `key = "text"`, or in `key(serialize = "text")`.
fn serialized(meta: &ParseNestedMeta<'_>) -> Result<Option<LitStr>> {
    let mut text = None;
    if meta.input.peek(Token![=]) {
        text = Some(meta.value()?.parse()?);
    } else if meta.input.peek(syn::token::Paren) {
        meta.parse_nested_meta(|direction| {
            let given = direction.value()?.parse()?;
            if direction.path.is_ident("serialize") {
                text = Some(given);
            }
            Ok(())
        })?;
    }
    Ok(text)
}
