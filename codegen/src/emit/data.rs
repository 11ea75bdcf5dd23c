//! Structs and enums.

use crdsmith_check::Evaluator;
use proc_macro2::{Literal, TokenStream};
use quote::quote;
use serde_json::Value;

use super::docs::{self, Docs, code};
use super::scope::Scope;
use super::{name, not_rust, roots};
use crate::model::{Body, Field, Origin, Presence, Shape, Type, TypeId};
use crate::naming::ident;
use crate::selector::Step;
use crate::{Error, Part};

/// A user's derive of one of these would clash with ours.
const ON_STRUCTS: &str = "Clone Debug Default PartialEq Serialize Deserialize JsonSchema";
const ON_ENUMS: &str = "Clone Debug Default PartialEq Serialize Deserialize JsonSchema Eq Hash";

pub(super) fn items(
    scope: &Scope<'_, '_>,
    id: TypeId,
    evaluator: Option<&Evaluator>,
) -> Result<TokenStream, Error> {
    let one = &scope.types[id];
    if scope.unit.k8s_openapi_types {
        return Ok(one
            .definition
            .map(|definition| borrowed(scope, id, definition))
            .unwrap_or_default());
    }
    let docs = type_docs(scope, id, evaluator);
    let ours = if one.is_struct() {
        ON_STRUCTS
    } else {
        ON_ENUMS
    };
    let derives = one.derives.iter().filter(|path| {
        !ours
            .split(' ')
            .any(|ours| path.rsplit("::").next() == Some(ours))
    });
    let derives = derives
        .map(|path| path.parse::<TokenStream>())
        .collect::<Result<Vec<_>, _>>()
        .map_err(not_rust)?;
    let attributes = one
        .attributes
        .iter()
        .filter(|text| one.is_struct() || **text != "#[non_exhaustive]");
    let attributes = attributes
        .map(|text| text.parse::<TokenStream>())
        .collect::<Result<TokenStream, _>>()
        .map_err(not_rust)?;
    let definition = match &one.body {
        Body::Struct(_) => {
            let (deprecation, body) = (roots::deprecation(scope, id), record(scope, id));
            quote!(#[derive(Clone, Default, PartialEq #(, #derives)*)] #attributes #deprecation #body)
        }
        Body::Enum { values, .. } => {
            let body = choice(scope, id, values);
            quote!(#[derive(Clone #(, #derives)*)] #attributes #[non_exhaustive] #body)
        }
    };
    let json_schema = json_schema(scope, id);
    Ok(quote!(#docs #definition #json_schema))
}

/// `io.k8s.api.core.v1.Pod` is `k8s_openapi::api::core::v1::Pod`.
fn borrowed(scope: &Scope<'_, '_>, id: TypeId, definition: &str) -> TokenStream {
    let (modules, original) = definition
        .trim_start_matches("io.k8s.")
        .rsplit_once('.')
        .unwrap_or_default();
    let modules = modules.split('.').map(|module| name(&ident::snake(module)));
    let alias = (original != scope.local(id))
        .then(|| scope.name(id))
        .into_iter();
    let original = name(&ident::kind(original));
    quote!(pub use rt::k8s_openapi::#(#modules::)*#original #(as #alias)*;)
}

pub(super) fn description(
    scope: &Scope<'_, '_>,
    text: Option<&String>,
    clean: fn(&str) -> String,
) -> String {
    text.filter(|_| scope.has(Part::Docs))
        .map(|text| clean(text))
        .unwrap_or_default()
}

fn type_docs(scope: &Scope<'_, '_>, id: TypeId, evaluator: Option<&Evaluator>) -> Docs {
    let one = &scope.types[id];
    let described = Docs::new(description(
        scope,
        one.site().schema.description.as_ref(),
        docs::prose,
    ));
    if one.origin == Origin::Root {
        return roots::docs(scope, id, evaluator, described);
    }
    described
        .and(whereabouts(one))
        .and(roots::reference_link(scope, id))
}

fn whereabouts(one: &Type<'_>) -> String {
    let mut places: Vec<String> = Vec::new();
    for place in one.sites.iter().map(|site| site.place.to_string()) {
        if !places.contains(&place) {
            places.push(place);
        }
        if places.len() > 3 {
            break;
        }
    }
    let more = if places.len() > 3 {
        ", and elsewhere"
    } else {
        ""
    };
    format!(
        "The value at {}{more}.",
        places
            .iter()
            .take(3)
            .map(|place| code(place))
            .collect::<Vec<_>>()
            .join(", ")
    )
}

pub(super) fn field_type(scope: &Scope<'_, '_>, field: &Field<'_>) -> TokenStream {
    let value = scope.data_type(&field.shape, field.boxed);
    if is_optional(field) {
        scope.option(&value)
    } else {
        value
    }
}

/// A nullable field is, even when required, since one `Option` alone would write null as absent.
pub(super) fn is_optional(field: &Field<'_>) -> bool {
    field.presence != Presence::Required || matches!(field.shape, Shape::Nullable(_))
}

fn record(scope: &Scope<'_, '_>, id: TypeId) -> TokenStream {
    let (one, members, type_name) = (
        &scope.types[id],
        &scope.names.records[id].members,
        scope.name(id),
    );
    let (mut fields, mut table, mut getters) = (Vec::new(), Vec::new(), Vec::new());
    let mut identity = TokenStream::new();
    if one.origin == Origin::Root {
        let root = scope.root_of(id);
        let (api_version, kind) = (root.kind.api_version(root.version), &root.kind.name);
        identity = quote!(#api_version #kind);
        fields
            .push(quote!(#[doc = " The object's name, namespace, labels and the like."] pub metadata: rt::ObjectMeta));
        table.push(quote!(metadata "metadata"));
    }
    for (json, field) in one.fields() {
        let (member, rust_type) = (name(&members[json]), field_type(scope, field));
        let text = field
            .schemas
            .iter()
            .find_map(|schema| schema.description.as_ref());
        let docs = Docs::new(description(scope, text, docs::prose))
            .and(format!("{}. {}", code(json), docs::facts(field)).trim_end());
        let wrapper = field.shape.has_extern().then(|| quote!(Foreign));
        fields.push(quote!(#docs pub #member: #rust_type));
        table.push(quote!(#member #json #wrapper));
        getters.extend(getter(scope, &members[json], field));
    }
    let getters = (!getters.is_empty()).then(|| quote!(impl #type_name { #(#getters)* }));
    quote! {
        pub struct #type_name {
            #(#fields,)*
            #[doc = " Fields that the schema does not declare."]
            pub unknown_fields: rt::UnknownFields,
        }
        rt::record! { #type_name #identity { #(#table),* } }
        #getters
    }
}

fn getter(scope: &Scope<'_, '_>, member: &str, field: &Field<'_>) -> Option<TokenStream> {
    let default = field
        .default()
        .filter(|_| is_optional(field) && !field.shape.has_extern())?;
    let stem = member
        .strip_suffix('_')
        .filter(|stem| !ident::is_plain(stem))
        .unwrap_or(member);
    let (method, member) = (name(&format!("{stem}_or_default")), name(member));
    let literal = match (&field.shape, default) {
        (Shape::Bool, Value::Bool(value)) => Some(quote!(#value)),
        (Shape::I32 | Shape::I64, _) => default
            .as_i64()
            .map(Literal::i64_unsuffixed)
            .map(|value| quote!(#value)),
        _ => None,
    };
    let (output, body) = match (literal, default) {
        (Some(literal), _) => (
            scope.data_type(&field.shape, false),
            quote!(self.#member.unwrap_or(#literal)),
        ),
        (_, Value::String(text)) if field.shape == Shape::Text => (
            quote!(&str),
            quote!(self.#member.as_deref().unwrap_or(#text)),
        ),
        _ => {
            let json = docs::json(default);
            let body = quote!(::core::clone::Clone::clone(&self.#member).unwrap_or_else(|| rt::default(#json)));
            (scope.data_type(&field.shape, field.boxed), body)
        }
    };
    let docs = Docs::new(format!(
        "The field, or the default that the server would give it: {}.",
        code(&docs::json(default))
    ));
    Some(quote!(#docs #[inline] pub fn #method(&self) -> #output { #body }))
}

fn choice(scope: &Scope<'_, '_>, id: TypeId, values: &[&str]) -> TokenStream {
    let (members, type_name, string) = (
        &scope.names.records[id].members,
        scope.name(id),
        scope.string(),
    );
    // In the order of their text, so that reordering a schema's list changes nothing.
    let mut values = values.to_vec();
    values.sort_unstable();
    let variants: Vec<_> = values.iter().map(|value| name(&members[*value])).collect();
    let docs = values.iter().map(|value| Docs::new(code(value)));
    quote! {
        pub enum #type_name {
            #(#docs #variants,)*
            #[doc = " A value that the schema does not list."]
            Unlisted(#string),
        }
        rt::choice! { #type_name { #(#variants #values),* } }
    }
}

/// The schema is the one at the path where the type has the most fields, which matters once it has widened.
fn json_schema(scope: &Scope<'_, '_>, id: TypeId) -> Option<TokenStream> {
    let sites = scope.types[id].sites.iter().rev();
    let site =
        sites.max_by_key(|site| (site.schema.properties.len(), site.schema.enum_values.len()))?;
    let root = &scope.unit.roots[site.root];
    root.schemas?;
    let root_id = scope.names.roots[site.root];
    let root_type = match root.module == scope.module {
        true => scope.data(root_id),
        false => {
            let name = scope.names.visible[root.module][&root_id].clone();
            scope.path_from_root(
                &[scope.unit.modules[root.module].path.clone(), vec![name]].concat(),
            )
        }
    };
    let steps = site.route.iter().map(|step| match step {
        Step::Field(name) => *name,
        Step::Each => "[]",
    });
    let type_name = scope.name(id);
    Some(quote!(
        rt::json_schema! { #type_name, #root_type, [#(#steps),*] }
    ))
}
