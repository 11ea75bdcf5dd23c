//! Structs and enums.

use crdsmith_check::Evaluator;
use proc_macro2::{Literal, TokenStream};
use quote::quote;
use serde_json::Value;

use super::calls::{call, table};
use super::docs::{self, Docs};
use super::markdown::{self, code};
use super::scope::Scope;
use super::syntax::{self, literal, name, not_rust, print, text};
use super::{links, roots};
use crate::model::{Body, Field, Origin, Shape, Type, TypeId};
use crate::selector::Step;
use crate::{Error, Part, core_types, ident};

pub(super) fn items(
    scope: &Scope<'_>,
    id: TypeId,
    evaluator: Option<&Evaluator>,
) -> Result<String, Error> {
    let ty = &scope.types[id];
    if scope.unit.k8s_openapi_types && ty.is_struct() {
        return reexport(scope, id);
    }
    let mut derives = TokenStream::new();
    for path in ty.derives.iter().filter(|path| !is_implemented(ty, path)) {
        let path: TokenStream = path.parse().map_err(not_rust)?;
        derives.extend(quote!(, #path));
    }
    let mut attributes = TokenStream::new();
    for &text in &ty.attributes {
        if ty.is_struct() || text != "#[non_exhaustive]" {
            attributes.extend(text.parse::<TokenStream>().map_err(not_rust)?);
        }
    }
    let docs = type_docs(scope, id, evaluator);
    let items = match &ty.body {
        Body::Struct(_) => {
            let (deprecation, body) = (roots::deprecation(scope, id), structure(scope, id));
            let derives = quote!(#[derive(Clone, Default, PartialEq #derives)]);
            print(quote!(#docs #derives #attributes #deprecation #body))? + &record(scope, id)
        }
        Body::Enum { values, .. } => {
            let (body, choice) = enumeration(scope, id, values);
            let derives = quote!(#[derive(Clone #derives)]);
            print(quote!(#docs #derives #attributes #[non_exhaustive] #body))? + &choice
        }
    };
    Ok(items + &json_schema(scope, id).unwrap_or_default())
}

/// Whether a user's derive would clash with a trait that the type has anyway.
fn is_implemented(ty: &Type<'_>, derive: &str) -> bool {
    match derive.rsplit("::").next().unwrap_or(derive) {
        "Clone" | "Debug" | "Default" | "PartialEq" => true,
        "Serialize" | "Deserialize" | "JsonSchema" => true,
        "Eq" | "Hash" => !ty.is_struct(),
        _ => false,
    }
}

/// `io.k8s.api.core.v1.Pod` is `k8s_openapi::api::core::v1::Pod`.
fn reexport(scope: &Scope<'_>, id: TypeId) -> Result<String, Error> {
    let Some(definition) = scope.types[id].definition else {
        return Ok(String::new());
    };
    let path = definition.trim_start_matches("io.k8s.");
    let (modules, original) = path.rsplit_once('.').unwrap_or_default();
    let modules = modules.split('.').map(|module| name(&ident::snake(module)));
    let original = ident::kind(original);
    if let Some(first) = core_types::added_in(definition) {
        let original = name(&original);
        let path = text(&quote!(#(#modules::)*#original));
        let since = call("since", &[&first.minor(), &scope.local(id), &path]);
        return Ok(format!("\n{since}"));
    }
    let item = syntax::import(&original, scope.local(id));
    print(quote!(pub use rt::k8s_openapi::#(#modules::)*#item;))
}

fn description(scope: &Scope<'_>, text: Option<&String>) -> Docs {
    match text {
        Some(text) if scope.has(Part::Docs) => Docs::new(&markdown::prose(text)),
        _ => Docs::default(),
    }
}

fn type_docs(scope: &Scope<'_>, id: TypeId, evaluator: Option<&Evaluator>) -> Docs {
    let ty = &scope.types[id];
    let mut docs = description(scope, ty.description.as_ref());
    if ty.origin == Origin::Root {
        roots::describe(scope.root_of(id), &mut docs);
    } else {
        docs.push(&format!("The value at {}.", first_paths(ty)));
    }
    if ty.is_struct() && scope.has(Part::Factories) {
        docs.push(&format!(
            "Start one with {}.",
            links::constructor(scope, id)
        ));
    }
    docs.push(&roots::reference_link(scope, id));
    if let Some(evaluator) = evaluator {
        docs.push("# Readiness");
        docs.push(&markdown::prose(&evaluator.describe()));
    }
    docs
}

fn first_paths(ty: &Type<'_>) -> String {
    let mut paths = Vec::new();
    let mut shown = Vec::new();
    for path in ty.sites.iter().map(|site| site.path.to_string()) {
        if paths.contains(&path) {
            continue;
        }
        if paths.len() == 3 {
            shown.push("and elsewhere".to_owned());
            break;
        }
        shown.push(code(&path));
        paths.push(path);
    }
    shown.join(", ")
}

fn structure(scope: &Scope<'_>, id: TypeId) -> TokenStream {
    let (ty, type_name) = (&scope.types[id], scope.name(id));
    let mut fields = TokenStream::new();
    let mut getters = TokenStream::new();
    if ty.origin == Origin::Root {
        fields = quote! {
            #[doc = " The object's name, namespace, labels and the like."]
            pub metadata: rt::ObjectMeta,
        };
    }
    for (json, field) in ty.fields() {
        let member = &scope.names.records[id].members[json];
        getters.extend(default_getter(scope, member, field));
        let mut docs = description(scope, field.description());
        let mut facts = docs::facts(field);
        if !docs::is_spelt_like(member, json) {
            facts.insert_str(0, &docs::json_name(json));
        }
        docs.push(facts.trim_start());
        let (member, rust_type) = (name(member), scope.field_type(field));
        fields.extend(quote!(#docs pub #member: #rust_type,));
    }
    let getters = (!getters.is_empty()).then(|| quote!(impl #type_name { #getters }));
    quote! {
        pub struct #type_name {
            #fields
            #[doc = " Fields that the schema does not declare."]
            pub unknown_fields: rt::UnknownFields,
        }
        #getters
    }
}

/// The table from which the runtime reads and writes a struct.
fn record(scope: &Scope<'_>, id: TypeId) -> String {
    let ty = &scope.types[id];
    let mut head = scope.local(id).to_owned();
    let mut rows = Vec::new();
    if ty.origin == Origin::Root {
        let root = scope.root_of(id);
        let api_version = root.kind.api_version(root.version);
        head += &format!(" {} {}", literal(&api_version), literal(&root.kind.name));
        rows.push("metadata \"metadata\"".to_owned());
    }
    for (json, field) in ty.fields() {
        let member = &scope.names.records[id].members[json];
        let wrapper = if field.shape.has_extern() {
            " Foreign"
        } else {
            ""
        };
        rows.push(format!("{member} {}{wrapper}", literal(json)));
    }
    table("record", &head, &rows)
}

fn default_getter(scope: &Scope<'_>, member: &str, field: &Field<'_>) -> Option<TokenStream> {
    let default = field.default()?;
    if !field.is_optional() || field.shape.has_extern() {
        return None;
    }
    let stem = match member.strip_suffix('_') {
        Some(keyword) if !ident::is_plain(keyword) => keyword,
        _ => member,
    };
    let (method, member) = (name(&format!("{stem}_or_default")), name(member));
    let json = docs::json(default);
    let mut output = scope.data_type(&field.shape, field.boxed);
    let body = match (&field.shape, default, default.as_i64()) {
        (Shape::Bool, Value::Bool(flag), _) => quote!(self.#member.unwrap_or(#flag)),
        (Shape::I32 | Shape::I64, _, Some(number)) => {
            let number = Literal::i64_unsuffixed(number);
            quote!(self.#member.unwrap_or(#number))
        }
        (Shape::Text, Value::String(text), _) => {
            output = quote!(&str);
            quote!(self.#member.as_deref().unwrap_or(#text))
        }
        _ => {
            quote!(::core::clone::Clone::clone(&self.#member).unwrap_or_else(|| rt::default(#json)))
        }
    };
    let docs = Docs::new(&format!(
        "The field, or the default that the server would give it: {}.",
        code(&json)
    ));
    Some(quote!(#docs #[inline] pub fn #method(&self) -> #output { #body }))
}

/// An enum, and the table of its values.
fn enumeration(scope: &Scope<'_>, id: TypeId, values: &[&str]) -> (TokenStream, String) {
    let members = &scope.names.records[id].members;
    let (type_name, string) = (scope.name(id), scope.string());
    // In the order of their text, so that reordering a schema's list changes nothing.
    let mut values = values.to_vec();
    values.sort_unstable();
    let mut variants = TokenStream::new();
    let mut rows = Vec::new();
    for value in values {
        let member = &members[value];
        let mut docs = Docs::default();
        if member != value {
            docs.push(docs::json_name(value).trim_start());
        }
        let variant = name(member);
        variants.extend(quote!(#docs #variant,));
        rows.push(format!("{member} {}", literal(value)));
    }
    let definition = quote! {
        pub enum #type_name {
            #variants
            #[doc = " A value that the schema does not list."]
            Unlisted(#string),
        }
    };
    (definition, table("choice", scope.local(id), &rows))
}

/// The schema is the one at the path where the type has the most fields, which matters once it has
/// widened.
fn json_schema(scope: &Scope<'_>, id: TypeId) -> Option<String> {
    let sites = scope.types[id].sites.iter().rev();
    let site =
        sites.max_by_key(|site| (site.schema.properties.len(), site.schema.enum_values.len()))?;
    let root = &scope.unit.roots[site.root];
    if root.schemas.is_none() || scope.is_text_enum(id) {
        return None;
    }
    let root_id = scope.names.roots[site.root];
    let root_type = if root.module == scope.module {
        scope.data(root_id)
    } else {
        let module = scope.path_from_root(&scope.unit.modules[root.module].path);
        let name = name(&scope.names.visible[root.module][&root_id]);
        quote!(#module::#name)
    };
    let steps = site.route.iter().map(|step| match step {
        Step::Field(name) => literal(name),
        Step::Each => literal("[]"),
    });
    let steps = format!("[{}]", Vec::from_iter(steps).join(", "));
    Some(call(
        "json_schema",
        &[&scope.local(id), &text(&root_type), &steps],
    ))
}
