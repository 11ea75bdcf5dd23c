//! References: for each struct, a path into a live object with a getter for each field.

use proc_macro2::TokenStream;
use quote::quote;

use super::docs::{Docs, code};
use super::methods::{self, Method};
use super::scope::Scope;
use super::{name, print};
use crate::Error;
use crate::model::{Origin, TypeId};
use crate::naming::members;

pub(super) fn items(scope: &Scope<'_, '_>, id: TypeId) -> Result<String, Error> {
    let (one, reference, target) = (&scope.types[id], scope.name(id), scope.target(id));
    if !one.is_struct() {
        return print([quote!(rt::reference! { enum #target })]);
    }
    let metadata = (one.origin == Origin::Root)
        .then(|| getter("metadata", "metadata", quote!(rt::MetadataRef)));
    let names = &scope.names.records[id].members;
    let getters = one
        .fields()
        .map(|(json, field)| getter(json, &names[json], scope.reference_type(&field.shape)));
    let docs = Docs::new(format!(
        "A reference to one {} in a live object.",
        code(scope.local(id))
    ));
    let items = quote! {
        #docs
        pub struct #reference(rt::Template);
        rt::reference! { #reference, #target }
    };
    Ok(print([items])? + &methods::block(&reference, metadata.into_iter().chain(getters)))
}

fn getter<'a>(field: &'a str, member: &str, output: TokenStream) -> Method<'a> {
    Method::Getter {
        name: name(&members::method(member)),
        docs: Docs::new(code(field)),
        field,
        output,
    }
}
