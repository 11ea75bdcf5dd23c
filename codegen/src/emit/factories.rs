//! Factories: a constructor for each struct, and a setter for each field.

use proc_macro2::TokenStream;
use quote::quote;

use super::data::description;
use super::docs::{self, Docs, code};
use super::methods::{self, Method};
use super::scope::Scope;
use super::{name, print, roots};
use crate::model::{Body, Origin, Presence, TypeId};
use crate::naming::members::{self, Setter};
use crate::{Error, core_types};

pub(super) fn items(scope: &Scope<'_, '_>, id: TypeId) -> Result<String, Error> {
    let (one, record) = (&scope.types[id], &scope.names.records[id]);
    let (factory, target, data) = (scope.name(id), scope.target(id), scope.data(id));
    if let Body::Enum { open, .. } = one.body {
        let string = scope.string();
        let text = open.then(|| quote!(, &str, #string));
        return print([quote!(rt::input! { #target: #data #text })]);
    }
    let setters = members::setters(one, scope.types);
    let names = if one.origin == Origin::Root {
        &record.setters
    } else {
        &record.members
    };
    let setters: Vec<_> = setters
        .iter()
        .map(|setter| (setter, members::method(&names[&setter.key])))
        .collect();
    let methods = setters
        .iter()
        .map(|(setter, method)| self::setter(scope, setter, method));
    let constructor = constructor(scope, id, &setters);

    let lookalikes = record
        .accepts
        .iter()
        .filter_map(|core| core_types::by_name(core))
        .filter_map(|core| core.path().parse::<TokenStream>().ok());
    let docs = Docs::new(format!(
        "Puts together one {}. Start with [`{}()`].",
        code(scope.local(id)),
        scope.constructor(id)
    ));
    let object = (one.origin == Origin::Root).then(|| {
        let reference = scope.reference(id);
        let validate = scope
            .root_of(id)
            .schemas
            .map(|_| quote!(rt::validate! { factory #factory, #target }));
        let data = (!scope.unit.k8s_openapi_types)
            .then(|| quote!(rt::object_factory! { data #data, #reference }));
        quote!(rt::object_factory! { #factory, #reference, #target } #data #validate)
    });
    let items = quote! {
        #constructor
        #docs
        #[must_use]
        pub struct #factory(rt::Draft);
        rt::factory! { #factory, #target, #data }
        rt::input! { #target: #data #(, rt::k8s_openapi::#lookalikes)* }
        #object
    };
    Ok(print([items])? + &methods::block(&factory, methods))
}

fn setter<'a>(scope: &Scope<'_, '_>, setter: &'a Setter<'_, '_>, method: &str) -> Method<'a> {
    let text = setter
        .field
        .schemas
        .iter()
        .find_map(|schema| schema.description.as_ref());
    let sentences = [
        format!("Sets {}.", code(&setter.key)),
        description(scope, text, docs::summary),
        docs::facts(setter.field),
    ];
    let docs = Docs::new(
        sentences
            .into_iter()
            .filter(|sentence| !sentence.is_empty())
            .collect::<Vec<_>>()
            .join(" "),
    );
    Method::Setter {
        name: name(method),
        docs,
        path: &setter.path,
        input: scope.input_type(&setter.field.shape),
    }
}

fn constructor(
    scope: &Scope<'_, '_>,
    id: TypeId,
    setters: &[(&Setter<'_, '_>, String)],
) -> TokenStream {
    let (one, arguments) = (&scope.types[id], &scope.names.records[id].arguments);
    let (is_root, spreads_spec) = (
        one.origin == Origin::Root,
        members::spec_of(one, scope.types).is_some(),
    );
    let (mut parameters, mut calls) = (Vec::new(), Vec::new());
    let mut draft = quote!(rt::Draft::empty());
    if is_root {
        let (string, target) = (scope.string(), scope.target(id));
        let start = spreads_spec.then(|| quote!(.start(&["spec"])));
        parameters.push(quote!(name: impl rt::Input<#string>));
        draft = quote!(rt::Draft::object(<#target as rt::HasKind>::kind_info(), name) #start);
    }
    for (setter, method) in arguments
        .iter()
        .filter_map(|key| setters.iter().find(|(setter, _)| setter.key == *key))
    {
        let mut parameter = method.clone();
        while is_root
            && (parameter == "name"
                || (parameter != *method && setters.iter().any(|(_, other)| *other == parameter)))
        {
            parameter.insert_str(0, "spec_");
        }
        let (parameter, method, input) = (
            name(&parameter),
            name(method),
            scope.input_type(&setter.field.shape),
        );
        parameters.push(quote!(#parameter: impl rt::Input<#input>));
        calls.push(quote!(.#method(#parameter)));
    }
    let is_left = |(setter, _): &&(&Setter<'_, '_>, String)| {
        setter.field.presence == Presence::Required
            && !arguments.contains(&setter.key)
            && (!spreads_spec || setter.path != ["spec"])
    };
    let left: Vec<_> = setters.iter().filter(is_left).collect();
    let paths = left
        .iter()
        .map(|(setter, _)| &setter.path)
        .map(|path| quote!(&[#(#path),*]));
    let still_needed = match left.as_slice() {
        [] => String::new(),
        _ => format!(
            "These setters must be called: {}.",
            left.iter()
                .map(|(_, method)| code(method))
                .collect::<Vec<_>>()
                .join(", ")
        ),
    };
    let docs = Docs::new(format!("Starts a new {}.", code(scope.local(id)))).and(still_needed);
    let docs = if scope.unit.k8s_openapi_types {
        docs.and(roots::reference_link(scope, id))
    } else {
        docs
    };
    let (function, factory, deprecation) = (
        scope.constructor(id),
        scope.name(id),
        roots::deprecation(scope, id),
    );
    quote! {
        #docs
        #deprecation
        #[inline]
        pub fn #function(#(#parameters),*) -> #factory {
            #factory(#draft #(.require(#paths))*) #(#calls)*
        }
    }
}
