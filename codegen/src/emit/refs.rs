//! References: for each struct, a path into a live object with a getter for each field.

use quote::quote;

use super::docs::Docs;
use super::markdown::code;
use super::methods::Methods;
use super::scope::Scope;
use super::syntax::print;
use crate::Error;
use crate::model::{Origin, TypeId};
use crate::naming::members;

pub(super) fn items(scope: &Scope<'_>, id: TypeId) -> Result<String, Error> {
    let ty = &scope.types[id];
    let (reference, target) = (scope.name(id), scope.target(id));
    if scope.is_text_enum(id) {
        return Ok(String::new());
    } else if !ty.is_struct() {
        return print(quote!(rt::reference! { enum #target }));
    }
    let mut methods = Methods::default();
    if ty.origin == Origin::Root {
        let output = quote!(rt::MetadataRef);
        methods.getter(&Docs::new("`metadata`"), "metadata", "metadata", &output);
    }
    for (json, field) in ty.fields() {
        let name = members::method(&scope.names.records[id].members[json]);
        let output = scope.reference_type(&field.shape);
        methods.getter(&Docs::new(&code(json)), &name, json, &output);
    }
    let local = code(scope.local(id));
    let docs = Docs::new(&format!("A reference to one {local} in a live object."));
    let items = quote! {
        #docs
        pub struct #reference(rt::Template);
        rt::reference! { #reference, #target }
    };
    Ok(print(items)? + &methods.block(&reference))
}
