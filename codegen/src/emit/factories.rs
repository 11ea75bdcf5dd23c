//! Factories: a constructor for each struct, and a setter for each field.

use proc_macro2::TokenStream;
use quote::quote;

use super::docs::{self, Docs};
use super::markdown::{self, code};
use super::methods::Methods;
use super::roots;
use super::scope::Scope;
use super::syntax::{name, print};
use crate::model::{Body, Origin, TypeId};
use crate::naming::members::{self, Setter};
use crate::{Error, Part, core_types};

pub(super) fn items(scope: &Scope<'_>, id: TypeId) -> Result<String, Error> {
    let ty = &scope.types[id];
    let (factory, target, data) = (scope.name(id), scope.target(id), scope.data(id));
    if let Body::Enum { open, .. } = ty.body {
        let string = scope.string();
        let text = (open && !scope.is_text_enum(id)).then(|| quote!(, &str, #string));
        return print(quote!(rt::input! { #target: #data #text }));
    }
    let setters = members::setters(ty, scope.types);
    let mut methods = Methods::default();
    for setter in &setters {
        let (docs, name) = (setter_docs(scope, setter), method(scope, id, setter));
        let input = scope.input_type(&setter.field.shape);
        methods.setter(&docs, &name, &setter.path, &input);
    }

    let constructor = constructor(scope, id, &setters);
    let accepted = scope.names.records[id].accepts.iter();
    let accepted = accepted.filter_map(|core| core_types::by_name(core)?.path().parse().ok());
    let accepted: Vec<TokenStream> = accepted.collect();
    let docs = Docs::new(&format!(
        "Puts together one {}. Start with [`{}()`].",
        code(scope.local(id)),
        scope.constructor(id)
    ));
    let mut items = quote! {
        #constructor
        #docs
        #[must_use]
        pub struct #factory(rt::Draft);
        rt::factory! { #factory, #target, #data }
        rt::input! { #target: #data #(, rt::k8s_openapi::#accepted)* }
    };
    if ty.origin == Origin::Root {
        let reference = scope.reference(id);
        items.extend(quote!(
            rt::object_factory! { #factory, #reference, #target }
        ));
        if !scope.unit.k8s_openapi_types {
            items.extend(quote!(rt::object_factory! { data #data, #reference }));
        }
        if scope.root_of(id).schemas.is_some() {
            items.extend(quote!(rt::validate! { factory #factory, #target }));
        }
    }
    Ok(print(items)? + &methods.block(&factory))
}

fn method(scope: &Scope<'_>, id: TypeId, setter: &Setter<'_, '_>) -> String {
    let record = &scope.names.records[id];
    members::method(match scope.types[id].origin {
        Origin::Root => &record.setters[&setter.key],
        Origin::Definition | Origin::Inline => &record.members[&setter.key],
    })
}

fn setter_docs(scope: &Scope<'_>, setter: &Setter<'_, '_>) -> Docs {
    let mut text = format!("Sets {}.", code(&setter.key));
    if scope.has(Part::Docs)
        && let Some(description) = setter.field.description()
    {
        text = format!("{text} {}", markdown::summary(description));
    }
    let mut text = [text.trim_end(), &docs::facts(setter.field)].concat();
    if let Some(id) = setter.field.shape.named()
        && scope.is_text_enum(id)
    {
        let name = scope.local(id);
        text += &format!(" Takes text or [`{name}`](super::{name}).");
    }
    Docs::new(&text)
}

fn constructor(scope: &Scope<'_>, id: TypeId, setters: &[Setter<'_, '_>]) -> TokenStream {
    let ty = &scope.types[id];
    let arguments = &scope.names.records[id].arguments;
    let method = |setter| method(scope, id, setter);
    let mut parameters = Vec::new();
    let mut draft = quote!(rt::Draft::empty());
    if ty.origin == Origin::Root {
        let (string, target) = (scope.string(), scope.target(id));
        let start = members::spec_of(ty, scope.types).map(|_| quote!(.start(&["spec"])));
        parameters.push(quote!(name: impl rt::Input<#string>));
        draft = quote!(rt::Draft::object(<#target as rt::HasKind>::kind_info(), name) #start);
    }

    let mut calls = Vec::new();
    for key in arguments {
        let Some(setter) = setters.iter().find(|setter| setter.key == *key) else {
            continue;
        };
        let mut parameter = method(setter);
        // A root's own name is already a parameter.
        if ty.origin == Origin::Root && parameter == "name" {
            while setters.iter().any(|other| method(other) == parameter) {
                parameter.insert_str(0, "spec_");
            }
        }
        let (parameter, method) = (name(&parameter), name(&method(setter)));
        let input = scope.input_type(&setter.field.shape);
        parameters.push(quote!(#parameter: impl rt::Input<#input>));
        calls.push(quote!(.#method(#parameter)));
    }

    let mut still_required = Vec::new();
    for setter in setters {
        if setter.is_required && !arguments.contains(&setter.key) {
            let path = &setter.path;
            draft.extend(quote!(.require(&[#(#path),*])));
            still_required.push(code(&method(setter)));
        }
    }
    let mut docs = Docs::new(&format!("Starts a new {}.", code(scope.local(id))));
    if !still_required.is_empty() {
        let list = still_required.join(", ");
        docs.push(&format!("These setters must be called: {list}."));
    }
    if scope.unit.k8s_openapi_types {
        if let Some(first) = ty.definition.and_then(core_types::added_in) {
            docs.push(&format!("k8s-openapi has this type from Kubernetes {first}. Before that, `build()` gives JSON."));
        }
        docs.push(&roots::reference_link(scope, id));
    }
    let (function, factory) = (scope.constructor(id), scope.name(id));
    let deprecation = roots::deprecation(scope, id);
    quote! {
        #docs
        #deprecation
        #[inline]
        pub fn #function(#(#parameters),*) -> #factory {
            #factory(#draft) #(#calls)*
        }
    }
}
