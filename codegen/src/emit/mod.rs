//! Named types to Rust: three files for each group and version.

mod data;
mod docs;
mod factories;
pub(crate) mod manifest;
mod methods;
mod refs;
mod roots;
mod scope;
pub(crate) mod tree;

use std::collections::BTreeMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

use self::scope::{Scope, Submodule};
use crate::job::Generated;
use crate::model::{ModuleId, Type, TypeId, Unit};
use crate::naming::{Names, ident};
use crate::{Error, Part};

pub(crate) fn emit(
    unit: &Unit<'_>,
    types: &[Type<'_>],
    names: &Names,
    generated: &mut Generated,
) -> Result<(), Error> {
    for module in 0..unit.modules.len() {
        let scope = |submodule| Scope::new(unit, types, names, module, submodule);
        let folder = unit.modules[module].path.join("/");
        let mut own: Vec<TypeId> = names.visible[module]
            .keys()
            .copied()
            .filter(|&id| names.homes[id] == module)
            .collect();
        own.sort_by_key(|id| &names.visible[module][id]);

        let top = scope(None);
        let mut text = print([header(&top, &own)])?;
        for &id in &own {
            let evaluator = roots::evaluator(&top, id)?;
            let data = data::items(&top, id, evaluator.as_ref())?;
            text += &print([
                data,
                roots::items(&top, id, evaluator, &mut generated.kinds)?,
            ])?;
        }
        let mut keep = |file: &str, mut text: String| {
            text.shrink_to_fit();
            generated.files.insert(format!("{folder}/{file}"), text);
        };
        keep("mod.rs", text);
        if top.has(Part::Factories) {
            keep(
                "factories.rs",
                submodule(&scope(Some(Submodule::Factories)), &own, factories::items)?,
            );
            keep(
                "refs.rs",
                submodule(&scope(Some(Submodule::Refs)), &own, refs::items)?,
            );
        }
    }
    Ok(())
}

fn submodule(
    scope: &Scope<'_, '_>,
    own: &[TypeId],
    items: fn(&Scope<'_, '_>, TypeId) -> Result<String, Error>,
) -> Result<String, Error> {
    [print([imports(scope)])]
        .into_iter()
        .chain(own.iter().map(|&id| items(scope, id)))
        .collect()
}

/// Every name that reaches this has been through `naming`, or was checked as an override.
fn name(text: &str) -> Ident {
    Ident::new(text, Span::call_site())
}

/// Parses the tokens, so that a fault shows here and not in the user's build, and prints them with a blank line between.
fn print(groups: impl IntoIterator<Item = TokenStream>) -> Result<String, Error> {
    let mut text = String::new();
    for tokens in groups.into_iter().filter(|tokens| !tokens.is_empty()) {
        let file = syn::parse2(tokens).map_err(not_rust)?;
        text.push('\n');
        text.push_str(&prettyplease::unparse(&file));
    }
    Ok(text)
}

fn not_rust(error: impl std::fmt::Display) -> Error {
    Error::new(
        format!("the generated code is not valid Rust: {error}"),
        "report this, with the CRD and the overrides",
    )
}

fn header(scope: &Scope<'_, '_>, own: &[TypeId]) -> TokenStream {
    let imports = imports(scope);
    let aliases = scope.names.aliases[scope.module]
        .iter()
        .filter(|_| !scope.unit.k8s_openapi_types)
        .map(|(alias, &id)| {
            let (alias, original) = (name(alias), scope.name(id));
            quote!(pub use self::#original as #alias;)
        });
    let constructors = own
        .iter()
        .filter(|&&id| scope.types[id].is_struct())
        .map(|&id| scope.constructor(id));
    let submodules = scope.has(Part::Factories).then(|| {
        quote! {
            /// The types that this module's constructor functions return.
            pub mod factories;
            /// Typed references into live objects.
            pub mod refs;
            pub use self::factories::{#(#constructors),*};
        }
    });
    quote!(#imports #submodules #(#aliases)*)
}

/// The runtime, and the types that this module uses but another defines.
fn imports(scope: &Scope<'_, '_>) -> TokenStream {
    let mut by_home = BTreeMap::<ModuleId, Vec<(String, String)>>::new();
    for (&id, local) in scope.names.visible[scope.module]
        .iter()
        .filter(|(id, _)| scope.names.homes[**id] != scope.module)
    {
        let (home, is_struct) = (scope.names.homes[id], scope.types[id].is_struct());
        let (original, imports) = (
            &scope.names.visible[home][&id],
            by_home.entry(home).or_default(),
        );
        if scope
            .submodule
            .map_or(scope.has_data_type(id), |_| is_struct)
        {
            imports.push((original.clone(), local.clone()));
        }
        if scope.submodule.is_none() && is_struct && scope.has(Part::Factories) {
            imports.push((ident::snake(original), ident::snake(local)));
        }
    }
    let uses = by_home
        .into_iter()
        .filter(|(_, imports)| !imports.is_empty())
        .map(|(home, mut imports)| {
            imports.sort();
            let items = imports.iter().map(|(original, local)| {
                let (alias, original) = (
                    (original != local).then(|| name(local)).into_iter(),
                    name(original),
                );
                quote!(#original #(as #alias)*)
            });
            let (path, submodule) = (
                scope.path_from_root(&scope.unit.modules[home].path),
                scope.submodule.into_iter(),
            );
            quote!(pub use #path::#(#submodule::)*{#(#items),*};)
        });
    quote! {
        use ::crdsmith_runtime::__private::v1 as rt;
        #(#uses)*
    }
}
