//! References: for each struct, a path into a live object with a getter for each field.

use quote::quote;

use super::calls::call;
use super::docs::{self, Docs};
use super::links;
use super::methods::Methods;
use super::scope::Scope;
use super::syntax::{print, text};
use crate::Error;
use crate::model::{Origin, TypeId};
use crate::naming::members;

pub(super) fn items(scope: &Scope<'_>, id: TypeId) -> Result<String, Error> {
    let ty = &scope.types[id];
    let (reference, target) = (scope.name(id), text(&scope.target(id)));
    if scope.is_text_enum(id) {
        return Ok(String::new());
    } else if !ty.is_struct() {
        return Ok(format!(
            "\n{}",
            call("reference", &[&format!("enum {target}")])
        ));
    }
    let mut methods = Methods::default();
    if ty.origin == Origin::Root {
        let output = quote!(rt::MetadataRef);
        methods.getter(&Docs::default(), "metadata", "metadata", &output);
    }
    for (json, field) in ty.fields() {
        let name = members::method(&scope.names.records[id].members[json]);
        let mut docs = Docs::default();
        if !docs::is_spelt_like(&name, json) {
            docs.push(docs::json_name(json).trim_start());
        }
        methods.getter(&docs, &name, json, &scope.reference_type(&field.shape));
    }
    let docs = Docs::new(&format!(
        "A reference to one {} in a live object. To write one, start with {}.",
        links::data(scope, id),
        links::constructor(scope, id)
    ));
    let items = print(quote!(#docs pub struct #reference(rt::Template);))?;
    Ok(items + &call("reference", &[&reference, &target]) + &methods.block(&reference))
}
