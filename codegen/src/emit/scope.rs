//! How types are spelt from one generated file.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use super::syntax::{self, name};
use crate::model::{Field, ModuleId, Root, Shape, Type, TypeId, Unit};
use crate::naming::Names;
use crate::{Part, core_types, embedded, ident};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Submodule {
    Factories,
    Refs,
}

impl Submodule {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Factories => "factories",
            Self::Refs => "refs",
        }
    }
}

impl ToTokens for Submodule {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        name(self.name()).to_tokens(tokens);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub(super) unit: &'a Unit<'a>,
    pub(super) types: &'a [Type<'a>],
    pub(super) names: &'a Names,
    pub(super) module: ModuleId,
    pub(super) submodule: Option<Submodule>,
    /// Whether a generated type hides `Option`, `String`, `Vec` or `Box` here.
    hides_prelude: bool,
}

impl<'a> Scope<'a> {
    pub(super) fn new(
        unit: &'a Unit<'a>,
        types: &'a [Type<'a>],
        names: &'a Names,
        module: ModuleId,
    ) -> Self {
        let hides_prelude = names.visible[module]
            .values()
            .any(|name| matches!(name.as_str(), "Option" | "String" | "Vec" | "Box"));
        Self {
            unit,
            types,
            names,
            module,
            submodule: None,
            hides_prelude,
        }
    }

    pub(super) fn within(mut self, submodule: Submodule) -> Self {
        self.submodule = Some(submodule);
        self
    }

    /// Kinds that share types cannot differ in their parts, so the first one tells.
    pub(super) fn has(&self, part: Part) -> bool {
        self.unit.roots[0].settings.has(part)
    }

    pub(super) fn root_of(&self, id: TypeId) -> &'a Root<'a> {
        &self.unit.roots[self.types[id].site().root]
    }

    /// What this module calls a type.
    pub(super) fn local(&self, id: TypeId) -> &'a str {
        &self.names.visible[self.module][&id]
    }

    pub(super) fn name(&self, id: TypeId) -> Ident {
        name(self.local(id))
    }

    pub(super) fn constructor(&self, id: TypeId) -> Ident {
        name(&ident::snake(self.local(id)))
    }

    /// Whether the version's module has a struct's constructor, and not only its `factories`.
    pub(super) fn exports_constructor(&self, id: TypeId) -> bool {
        let record = &self.names.records[id];
        if self.has(Part::CoreNames) {
            !record.yields_name
        } else {
            !embedded::has_core_name(&self.types[id], record)
        }
    }

    /// The core type that it stands in for, if CRDs may embed that.
    pub(super) fn core_type(&self, id: TypeId) -> Option<&'static str> {
        let ty = &self.types[id];
        if !self.unit.k8s_openapi_types {
            return None;
        }
        // One that is mapped to JSON has no definition, but its path still starts at its name.
        let path = &ty.site().path;
        match ty.definition {
            Some(definition) => core_types::embeddable(definition),
            None if path.steps.is_empty() => {
                core_types::embeddable(&format!(".{}.{}.{}", path.group, path.version, path.head))
            }
            None => None,
        }
    }

    /// An item by its path from the output's root, wherever that is mounted.
    pub(super) fn path_from_root(&self, path: &[String]) -> TokenStream {
        let depth =
            self.unit.modules[self.module].path.len() + usize::from(self.submodule.is_some());
        let supers = std::iter::repeat_n(quote!(super), depth);
        let path = syntax::path(path);
        quote!(#(#supers::)* #path)
    }

    /// A type's namesake in this module, or in one of its submodules.
    fn sibling(&self, id: TypeId, wanted: Option<Submodule>) -> TokenStream {
        let name = self.name(id);
        match (self.submodule, wanted) {
            (here, wanted) if here == wanted => quote!(#name),
            (None, _) => quote!(#wanted::#name),
            (Some(_), None) => quote!(super::#name),
            (Some(_), Some(_)) => quote!(super::#wanted::#name),
        }
    }

    /// Whether it is an enum for a field that k8s-openapi has as a `String`. Setters and references
    /// go by the text, and the enum is one more way to give that.
    pub(super) fn is_text_enum(&self, id: TypeId) -> bool {
        self.unit.k8s_openapi_types && !self.types[id].is_struct()
    }

    pub(super) fn has_data_type(&self, id: TypeId) -> bool {
        !self.unit.k8s_openapi_types || self.is_text_enum(id) || self.types[id].definition.is_some()
    }

    pub(super) fn data(&self, id: TypeId) -> TokenStream {
        if self.has_data_type(id) {
            self.sibling(id, None)
        } else {
            quote!(rt::Value)
        }
    }

    pub(super) fn reference(&self, id: TypeId) -> TokenStream {
        self.sibling(id, Some(Submodule::Refs))
    }

    /// The type that setters ask for. The orphan rules need it to be local, which k8s-openapi's is
    /// not.
    pub(super) fn target(&self, id: TypeId) -> TokenStream {
        if self.is_text_enum(id) {
            self.string()
        } else if self.unit.k8s_openapi_types {
            self.reference(id)
        } else {
            self.data(id)
        }
    }

    fn prelude(&self, module: &str, item: &str) -> TokenStream {
        let (module, item) = (name(module), name(item));
        if self.hides_prelude {
            quote!(::std::#module::#item)
        } else {
            quote!(#item)
        }
    }

    pub(super) fn string(&self) -> TokenStream {
        self.prelude("string", "String")
    }

    fn option(&self, inner: &TokenStream) -> TokenStream {
        let option = self.prelude("option", "Option");
        quote!(#option<#inner>)
    }

    pub(super) fn field_type(&self, field: &Field<'_>) -> TokenStream {
        let value = self.data_type(&field.shape, field.boxed);
        if field.is_optional() {
            self.option(&value)
        } else {
            value
        }
    }

    /// A shape as a field of a data type has it.
    pub(super) fn data_type(&self, shape: &Shape, boxed: bool) -> TokenStream {
        match shape {
            Shape::Named(id) if boxed => {
                let (wrapper, inner) = (self.prelude("boxed", "Box"), self.data(*id));
                quote!(#wrapper<#inner>)
            }
            Shape::Named(id) => self.data(*id),
            Shape::Nullable(inner) => self.option(&self.data_type(inner, boxed)),
            Shape::Extern(path, _) => path.parse().unwrap_or_default(),
            _ => self.plain_type(shape, &|inner| self.data_type(inner, false)),
        }
    }

    /// A shape as setters and references have it.
    pub(super) fn input_type(&self, shape: &Shape) -> TokenStream {
        match shape {
            Shape::Named(id) => self.target(*id),
            Shape::Nullable(inner) | Shape::Extern(_, inner) => self.input_type(inner),
            _ => self.plain_type(shape, &|inner| self.input_type(inner)),
        }
    }

    pub(super) fn reference_type(&self, shape: &Shape) -> TokenStream {
        match shape {
            Shape::Named(id) if self.types[*id].is_struct() => self.reference(*id),
            Shape::Nullable(inner) | Shape::Extern(_, inner) => self.reference_type(inner),
            _ => {
                let value = self.input_type(shape);
                quote!(rt::Expr<#value>)
            }
        }
    }

    fn plain_type(&self, shape: &Shape, spell: &dyn Fn(&Shape) -> TokenStream) -> TokenStream {
        match shape {
            Shape::Bool => quote!(bool),
            Shape::I32 => quote!(i32),
            Shape::I64 => quote!(i64),
            Shape::F64 => quote!(f64),
            Shape::Text => self.string(),
            Shape::IntOrString => quote!(rt::IntOrString),
            Shape::List(items) => {
                let (list, items) = (self.prelude("vec", "Vec"), spell(items));
                quote!(#list<#items>)
            }
            Shape::Map(values) => {
                let (keys, values) = (self.string(), spell(values));
                quote!(rt::BTreeMap<#keys, #values>)
            }
            _ => quote!(rt::Value),
        }
    }
}
