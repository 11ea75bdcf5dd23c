//! References: for each struct, a path into a live object with a getter for each field.

use proc_macro2::TokenStream;
use quote::quote;

use super::docs::{Docs, code};
use super::name;
use super::scope::Scope;
use crate::model::{Origin, TypeId};
use crate::naming::members;

pub(super) fn items(scope: &Scope<'_, '_>, id: TypeId) -> TokenStream {
    let (one, reference, target) = (&scope.types[id], scope.name(id), scope.target(id));
    if !one.is_struct() {
        return quote!(rt::reference! { enum #target });
    }
    let metadata = (one.origin == Origin::Root).then(|| getter("metadata", "metadata", &quote!(rt::MetadataRef)));
    let names = &scope.names.records[id].members;
    let getters = one.fields().map(|(json, field)| getter(json, &names[json], &scope.reference_type(&field.shape)));
    let docs = Docs::new(format!("A reference to one {} in a live object.", code(scope.local(id))));
    quote! {
        #docs
        pub struct #reference(rt::Template);
        rt::reference! { #reference, #target }
        impl #reference { #metadata #(#getters)* }
    }
}

fn getter(json: &str, member: &str, output: &TokenStream) -> TokenStream {
    let (docs, method) = (Docs::new(code(json)), name(&members::method(member)));
    quote! {
        #docs
        #[inline]
        pub fn #method(&self) -> #output {
            rt::field(&self.0, #json)
        }
    }
}
