//! What serde's attributes, and ours, say about a type or a field.

use syn::meta::ParseNestedMeta;
use syn::{Attribute, ExprPath, LitStr, Result, Token, parse_quote};

#[derive(Default)]
pub(crate) struct Attributes {
    pub(crate) rename: Option<String>,
    pub(crate) rename_all: String,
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
                    if !meta.path.is_ident("untyped") {
                        return Err(meta.error("expected `untyped`"));
                    }
                    read.is_reshaped = true;
                    Ok(())
                })?;
            }
        }
        Ok(read)
    }

    fn serde(&mut self, meta: &ParseNestedMeta<'_>) -> Result<()> {
        let key = meta.path.get_ident().map(ToString::to_string);
        match (&*key.unwrap_or_default(), serialized(meta)?) {
            ("rename", Some(text)) => self.rename = Some(text.value()),
            ("rename_all", Some(text)) => self.rename_all = text.value(),
            ("default", Some(text)) => self.default = Some(text.parse()?),
            ("default", None) => {
                self.default = Some(parse_quote!(::core::default::Default::default))
            }
            ("skip" | "skip_serializing", _) => self.is_skipped = true,
            ("skip_serializing_if", _) => self.is_sometimes_skipped = true,
            ("flatten", _) => self.is_flattened = true,
            ("with" | "serialize_with" | "into" | "transparent" | "tag" | "untagged", _) => {
                self.is_reshaped = true;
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
