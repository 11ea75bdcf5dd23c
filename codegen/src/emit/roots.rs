//! What a kind has beyond its struct: kube's traits, readiness and the schema.

use crdsmith_check::{Evaluator, ReadinessSource};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::docs::{self, Docs};
use super::markdown::{self, code};
use super::scope::Scope;
use super::syntax::not_rust;
use crate::model::{Origin, Root, TypeId};
use crate::{Error, GeneratedKind, Part};

pub(super) fn summary(
    scope: &Scope<'_>,
    id: TypeId,
    evaluator: Option<&Evaluator>,
) -> GeneratedKind {
    let Root { kind, version, .. } = scope.root_of(id);
    let module = scope.unit.modules[scope.module].path.join("::");
    let readiness = evaluator.map(Evaluator::source);
    GeneratedKind {
        group: kind.group.clone(),
        version: version.name.clone(),
        kind: kind.name.clone(),
        rust_path: format!("{module}::{}", scope.local(id)),
        readiness,
        suggested_rules: match readiness {
            Some(ReadinessSource::NoSignal) => Evaluator::suggested_rules(kind, version),
            _ => None,
        },
    }
}

pub(super) fn items(
    scope: &Scope<'_>,
    id: TypeId,
    evaluator: Option<&Evaluator>,
) -> Result<TokenStream, Error> {
    // k8s-openapi's types have kube's traits, and ours can only be on a reference type.
    if scope.unit.k8s_openapi_types && !scope.has(Part::Factories) {
        return Ok(TokenStream::new());
    }
    let mut items = kind_info(scope, id, evaluator)?;
    if scope.unit.k8s_openapi_types {
        return Ok(items);
    }

    let Root { kind, schemas, .. } = scope.root_of(id);
    let type_name = scope.name(id);
    items.extend(if kind.namespaced {
        quote!(rt::object! { #type_name, NamespaceResourceScope })
    } else {
        quote!(rt::object! { #type_name, ClusterResourceScope })
    });
    if let Some(evaluator) = evaluator {
        let doc = markdown::prose(&evaluator.describe());
        items.extend(quote!(rt::readiness! { #type_name, #doc }));
    }
    if schemas.is_some() {
        items.extend(quote!(rt::validate! { #type_name }));
    }
    if schemas.is_some() && kind.is_crd() && !kind.text_withheld {
        let crd_name = format!("{}.{}", kind.plural, kind.group);
        let short_names = &kind.short_names;
        items.extend(quote!(
            rt::crd! { #type_name, #crd_name, [#(#short_names),*] }
        ));
    }
    items.extend(sections(scope, id));
    Ok(items)
}

fn kind_info(
    scope: &Scope<'_>,
    id: TypeId,
    evaluator: Option<&Evaluator>,
) -> Result<TokenStream, Error> {
    let root = scope.root_of(id);
    let api_version = root.kind.api_version(root.version);
    let (kind, plural) = (&root.kind.name, &root.kind.plural);
    let mut info = quote!(rt::KindInfo::new(#api_version, #kind, #plural));
    if root.kind.namespaced {
        info.extend(quote!(.namespaced()));
    }
    // These fail to compile against a runtime that could not run the evaluator.
    let mut guards = TokenStream::new();
    if let Some(evaluator) = evaluator {
        let stored = serde_json::to_value(evaluator).map_err(not_rust)?;
        let text = docs::json(&stored);
        info.extend(quote!(.readiness(#text)));
        if evaluator.source() == ReadinessSource::Rule {
            guards.extend(quote!(rt::needs_cel! { #kind }));
        }
        if let Some(revision @ 2..) = stored["revision"].as_u64() {
            let marker = format_ident!("READS_EVALUATOR_REVISION_{revision}");
            guards.extend(quote!(const _: () = rt::#marker;));
        }
    }
    if let Some(path) = root.schemas {
        let path = scope.path_from_root(path);
        info.extend(quote!(.schemas(&#path)));
    }
    let target = scope.target(id);
    Ok(quote!(rt::kind! { #target, #info } #guards))
}

/// `new`, `HasSpec` and `HasStatus`, as kube's derive would give them.
fn sections(scope: &Scope<'_>, id: TypeId) -> TokenStream {
    let (ty, type_name) = (&scope.types[id], scope.name(id));
    let members = &scope.names.records[id].members;
    let mut items = TokenStream::new();
    if let Some(field) = ty.field("spec")
        && members["spec"] == "spec"
    {
        let whole = scope.field_type(field);
        let given = scope.data_type(&field.shape, field.boxed);
        let value = if field.is_optional() {
            quote!(::core::option::Option::Some(spec))
        } else {
            quote!(spec)
        };
        items.extend(quote! {
            rt::section! { #type_name, spec: #whole }
            impl #type_name {
                /// An object with just a name and a spec.
                #[inline]
                pub fn new(name: &str, spec: #given) -> Self {
                    let mut object = Self { spec: #value, ..::core::default::Default::default() };
                    object.metadata.name = ::core::option::Option::Some(name.into());
                    object
                }
            }
        });
    }
    if let Some(field) = ty.field("status")
        && members["status"] == "status"
    {
        let status = scope.data_type(&field.shape, field.boxed);
        items.extend(quote!(rt::section! { #type_name, status: #status }));
    }
    items
}

/// Says which kind a type is, and which rules it lacks.
pub(super) fn describe(root: &Root<'_>, docs: &mut Docs) {
    let Root { kind, version, .. } = root;
    let scope = if kind.namespaced {
        "in a namespace"
    } else {
        "outside namespaces"
    };
    let (name, api_version) = (code(&kind.name), code(&kind.api_version(version)));
    docs.push(&format!(
        "The kind {name} in {api_version}. Its objects live {scope}."
    ));
    let mut withheld = 0;
    version
        .schema
        .walk(&mut |schema| withheld += schema.withheld_rules);
    if withheld > 0 {
        docs.push(&format!(
            "It was generated without its CEL rules ({withheld} of them), so validation reports those as unchecked."
        ));
    }
}

pub(super) fn reference_link(scope: &Scope<'_>, id: TypeId) -> String {
    let mut options = scope.root_of(id).settings.options();
    match options.find_map(|options| options.reference.as_ref()) {
        Some(url) => format!("See the [API reference](<{url}>)."),
        None => String::new(),
    }
}

pub(super) fn deprecation(scope: &Scope<'_>, id: TypeId) -> Option<TokenStream> {
    let Root { kind, version, .. } = scope.root_of(id);
    if scope.types[id].origin != Origin::Root || !version.deprecated {
        return None;
    }
    let note = match &version.deprecation_warning {
        Some(warning) => markdown::summary(warning),
        None => format!("{} {} is deprecated", kind.api_version(version), kind.name),
    };
    Some(quote!(#[deprecated(note = #note)]))
}
