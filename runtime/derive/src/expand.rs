//! The code that the derive writes for a type.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Error, Fields, FieldsNamed, Ident, Result};

use crate::attributes::Attributes;
use crate::field::Field;

pub(crate) fn expand(input: &DeriveInput) -> Result<TokenStream> {
    if !input.generics.params.is_empty() {
        let cause = "a type with parameters cannot derive `Referable`";
        return Err(Error::new_spanned(&input.generics, cause));
    }
    let attributes = Attributes::read(&input.attrs)?;
    let cause = if attributes.is_reshaped {
        "serde gives this type another shape in JSON"
    } else if let Data::Struct(data) = &input.data
        && let Fields::Named(fields) = &data.fields
    {
        return structure(input, &attributes, fields);
    } else if let Data::Enum(data) = &input.data {
        let mut variants = data.variants.iter();
        if variants.all(|variant| matches!(variant.fields, Fields::Unit)) {
            return Ok(enumeration(&input.ident));
        }
        "a variant holds data"
    } else {
        "`Referable` needs a struct with named fields, or an enum of unit variants"
    };
    let help = "drop the derive, and mark the fields that hold it `#[referable(untyped)]`";
    Err(Error::new_spanned(&input.ident, format!("{cause}; {help}")))
}

fn enumeration(name: &Ident) -> TokenStream {
    quote! {
        ::crdsmith_runtime::__private::v1::reference!(enum #name);
        ::crdsmith_runtime::__private::v1::input!(#name: #name);
        impl ::crdsmith_runtime::__private::internal::Word for #name {}
    }
}

fn structure(
    input: &DeriveInput,
    container: &Attributes,
    written: &FieldsNamed,
) -> Result<TokenStream> {
    let (name, vis) = (&input.ident, &input.vis);
    let (reference, factory) = (format_ident!("{name}Ref"), format_ident!("{name}Factory"));
    let mut fields = Vec::new();
    for field in &written.named {
        fields.extend(Field::read(field, name, container)?);
    }
    let getters = fields.iter().map(Field::getter);
    let setters = fields.iter().map(|field| field.setters(&fields));
    let cleaners = fields.iter().map(Field::cleaner);
    let reference_doc = format!("References into a [`{name}`].");
    let factory_doc = format!("A [`{name}`] whose fields may be references.");
    Ok(quote! {
        #[doc = #reference_doc]
        #vis struct #reference(::crdsmith_runtime::Template);

        #[allow(dead_code, clippy::all)]
        impl #reference {
            #(#getters)*
        }

        #[doc = #factory_doc]
        #[must_use]
        #vis struct #factory(::crdsmith_runtime::__private::v1::Draft);

        #[allow(dead_code, clippy::all)]
        impl #factory {
            #(#setters)*
        }

        #[allow(dead_code)]
        impl #name {
            /// Starts one whose fields may be references.
            #vis fn factory() -> #factory {
                #factory(::crdsmith_runtime::__private::v1::Draft::empty())
            }
        }

        impl ::crdsmith_runtime::Referable for #name {
            type Ref = #reference;

            fn drop_nones(_json: &mut ::crdsmith_runtime::serde_json::Value) {
                #(#cleaners;)*
            }
        }

        impl ::crdsmith_runtime::Input<#name> for #name {
            fn into_template(self) -> ::crdsmith_runtime::Template<#name> {
                ::crdsmith_runtime::__private::internal::literal(&self)
            }
        }

        ::crdsmith_runtime::__private::v1::reference!(@struct #reference, #name);
        ::crdsmith_runtime::__private::v1::factory!(#factory, #name, #name);
    })
}

#[cfg(test)]
mod tests {
    use syn::parse_quote;

    #[test]
    fn says_what_it_cannot_follow() {
        let error = |input| super::expand(&input).unwrap_err().to_string();
        assert!(error(parse_quote! { struct A<T> { a: T } }).contains("parameters"));
        assert!(error(parse_quote! { struct A(String); }).contains("named fields"));
        assert!(error(parse_quote! { enum A { B(String) } }).contains("holds data"));
        assert!(
            error(parse_quote! { #[serde(tag = "type")] enum A { B } }).contains("another shape")
        );
        assert!(error(parse_quote! { struct A { #[referable(raw)] a: B } }).contains("`untyped`"));
    }

    #[test]
    fn keeps_the_written_name_beside_one_for_reading() {
        let input = parse_quote! {
            struct A { #[serde(rename(serialize = "written"), rename(deserialize = "read"))] a: String }
        };
        let code = super::expand(&input).unwrap().to_string();
        assert!(code.contains("\"written\""));
    }
}
