//! The derive macro of `crdsmith-runtime`. Use it through that crate's `compose` feature.

mod attributes;
mod field;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DataEnum, DeriveInput, Error, Fields, FieldsNamed, Result};

use self::attributes::Attributes;
use self::field::Field;

/// Gives a composition's spec or status, and each type inside them, typed references.
///
/// For a struct `ShopSpec` it writes `ShopSpecRef`, with a getter for each field, and `ShopSpecFactory`, which
/// `ShopSpec::factory()` starts and whose setters take literals and references. An enum must have only unit variants.
///
/// Field names follow serde's `rename`, `rename_all`, `flatten` and `skip`. Mark a field `#[referable(untyped)]` if its
/// type has no references of its own, as k8s-openapi's types have none.
#[proc_macro_derive(Referable, attributes(referable))]
pub fn derive_referable(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    syn::parse(input)
        .and_then(|input| expand(&input))
        .unwrap_or_else(Error::into_compile_error)
        .into()
}

fn expand(input: &DeriveInput) -> Result<TokenStream> {
    if !input.generics.params.is_empty() {
        return Err(Error::new_spanned(
            &input.generics,
            "a type with parameters cannot derive `Referable`",
        ));
    }
    let attributes = Attributes::read(&input.attrs)?;
    match &input.data {
        _ if attributes.is_reshaped => Err(unsupported(
            input,
            "serde gives this type another shape in JSON",
        )),
        Data::Struct(syn::DataStruct {
            fields: Fields::Named(fields),
            ..
        }) => structure(input, &attributes, fields),
        Data::Enum(data) => enumeration(input, data),
        _ => Err(unsupported(
            input,
            "`Referable` needs a struct with named fields, or an enum of unit variants",
        )),
    }
}

fn unsupported(input: &DeriveInput, cause: &str) -> Error {
    let remedy = "drop the derive, and mark the fields that hold it `#[referable(untyped)]`";
    Error::new_spanned(&input.ident, format!("{cause}; {remedy}"))
}

fn enumeration(input: &DeriveInput, data: &DataEnum) -> Result<TokenStream> {
    if data
        .variants
        .iter()
        .any(|variant| !matches!(variant.fields, Fields::Unit))
    {
        return Err(unsupported(input, "a variant holds data"));
    }
    let name = &input.ident;
    Ok(quote! {
        ::crdsmith_runtime::__private::v1::reference!(enum #name);
        ::crdsmith_runtime::__private::v1::input!(#name: #name);
        impl ::crdsmith_runtime::__private::internal::Word for #name {}
    })
}

fn structure(
    input: &DeriveInput,
    container: &Attributes,
    fields: &FieldsNamed,
) -> Result<TokenStream> {
    let DeriveInput {
        ident: name, vis, ..
    } = input;
    let (reference, factory) = (format_ident!("{name}Ref"), format_ident!("{name}Factory"));
    let fields = fields
        .named
        .iter()
        .filter_map(|field| Field::read(field, name, container).transpose());
    let fields = fields.collect::<Result<Vec<_>>>()?;
    let (getters, setters) = (
        fields.iter().map(Field::getter),
        fields.iter().map(Field::setter),
    );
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
        assert!(
            super::expand(&input)
                .unwrap()
                .to_string()
                .contains("\"written\"")
        );
    }
}
