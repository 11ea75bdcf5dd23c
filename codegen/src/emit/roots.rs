//! What a kind has beyond its struct: kube's traits, readiness and the schema.

use crdsmith_check::{Evaluator, ReadinessSource};
use proc_macro2::TokenStream;
use quote::quote;

use super::data::{field_type, is_optional};
use super::docs::{self, Docs, code};
use super::not_rust;
use super::scope::Scope;
use crate::job::GeneratedKind;
use crate::model::{Origin, TypeId};
use crate::{Error, Part, readiness};

pub(super) fn items(
    scope: &Scope<'_, '_>,
    id: TypeId,
    evaluator: Option<Evaluator>,
    kinds: &mut Vec<GeneratedKind>,
) -> Result<TokenStream, Error> {
    if scope.types[id].origin != Origin::Root {
        return Ok(TokenStream::new());
    }
    let (root, type_name) = (scope.root_of(id), scope.name(id));
    kinds.push(GeneratedKind {
        group: root.kind.group.clone(),
        version: root.version.name.clone(),
        kind: root.kind.name.clone(),
        rust_path: format!(
            "{}::{type_name}",
            scope.unit.modules[scope.module].path.join("::")
        ),
        readiness: evaluator.as_ref().map(Evaluator::source),
        suggested_rules: evaluator
            .as_ref()
            .filter(|evaluator| evaluator.source() == ReadinessSource::NoSignal)
            .and_then(|_| Evaluator::suggested_rules(root.kind, root.version)),
    });

    let (api_version, kind, plural) = (
        root.kind.api_version(root.version),
        &root.kind.name,
        &root.kind.plural,
    );
    let namespaced = root.kind.namespaced.then(|| quote!(.namespaced()));
    let stored = evaluator
        .as_ref()
        .map(serde_json::to_value)
        .transpose()
        .map_err(not_rust)?;
    let needs_revision = stored.as_ref().and_then(crate::readiness::revision_guard);
    let stored = stored.iter().map(docs::json);
    let schemas = root
        .schemas
        .map(|path| scope.path_from_root(path))
        .into_iter();
    let needs_cel = evaluator
        .as_ref()
        .filter(|evaluator| evaluator.source() == ReadinessSource::Rule)
        .map(|_| quote!(rt::needs_cel! { #kind }));
    let target = scope.target(id);
    let info = quote! {
        rt::kind! { #target, rt::KindInfo::new(#api_version, #kind, #plural) #namespaced #(.readiness(#stored))* #(.schemas(&#schemas))* }
        #needs_cel
        #needs_revision
    };
    if scope.unit.k8s_openapi_types {
        return Ok(if scope.has(Part::Factories) {
            info
        } else {
            TokenStream::new()
        });
    }

    let resource_scope = if root.kind.namespaced {
        quote!(NamespaceResourceScope)
    } else {
        quote!(ClusterResourceScope)
    };
    let readiness = evaluator
        .map(|evaluator| docs::prose(&evaluator.describe()))
        .map(|doc| quote!(rt::readiness! { #type_name, #doc }));
    let validate = root.schemas.map(|_| quote!(rt::validate! { #type_name }));
    let crd = root
        .schemas
        .filter(|_| root.kind.is_crd() && !root.kind.text_withheld)
        .map(|_| {
            let (crd_name, short_names) = (
                format!("{plural}.{}", root.kind.group),
                &root.kind.short_names,
            );
            quote!(rt::crd! { #type_name, #crd_name, [#(#short_names),*] })
        });
    let sections = sections(scope, id);
    Ok(
        quote!(#info rt::object! { #type_name, #resource_scope } #readiness #validate #crd #sections),
    )
}

pub(super) fn evaluator(scope: &Scope<'_, '_>, id: TypeId) -> Result<Option<Evaluator>, Error> {
    let has_one = scope.types[id].origin == Origin::Root && scope.has(Part::Readiness);
    has_one
        .then(|| readiness::evaluator(scope.root_of(id)))
        .transpose()
}

/// `new`, `HasSpec` and `HasStatus`, as kube's derive would give them.
fn sections(scope: &Scope<'_, '_>, id: TypeId) -> TokenStream {
    let (one, type_name) = (&scope.types[id], scope.name(id));
    let section = |json: &str| {
        one.field(json)
            .filter(|_| scope.names.records[id].members[json] == json)
    };
    let spec = section("spec").map(|field| {
        let (whole, given) = (
            field_type(scope, field),
            scope.data_type(&field.shape, field.boxed),
        );
        let value = if is_optional(field) {
            quote!(::core::option::Option::Some(spec))
        } else {
            quote!(spec)
        };
        quote! {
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
        }
    });
    let status = section("status")
        .map(|field| scope.data_type(&field.shape, field.boxed))
        .into_iter();
    quote!(#spec #(rt::section! { #type_name, status: #status })*)
}

pub(super) fn docs(
    scope: &Scope<'_, '_>,
    id: TypeId,
    evaluator: Option<&Evaluator>,
    described: Docs,
) -> Docs {
    let root = scope.root_of(id);
    let lives = if root.kind.namespaced {
        "in a namespace"
    } else {
        "outside namespaces"
    };
    let mut withheld = 0;
    root.version
        .schema
        .walk(&mut |schema| withheld += schema.withheld_rules);
    let rules = match withheld {
        0 => String::new(),
        _ => format!(
            "It was generated without its CEL rules ({withheld} of them), so validation reports those as unchecked."
        ),
    };
    let identity = format!(
        "The kind {} in {}. Its objects live {lives}.",
        code(&root.kind.name),
        code(&root.kind.api_version(root.version))
    );
    let docs = described
        .and(identity)
        .and(rules)
        .and(reference_link(scope, id));
    match evaluator {
        Some(evaluator) => docs
            .and("# Readiness")
            .and(docs::prose(&evaluator.describe())),
        None => docs,
    }
}

pub(super) fn reference_link(scope: &Scope<'_, '_>, id: TypeId) -> String {
    let url = scope
        .root_of(id)
        .overrides
        .iter()
        .find_map(|overrides| overrides.options.reference.as_ref());
    url.map(|url| format!("See the [API reference](<{url}>)."))
        .unwrap_or_default()
}

pub(super) fn deprecation(scope: &Scope<'_, '_>, id: TypeId) -> Option<TokenStream> {
    let root = scope.root_of(id);
    (scope.types[id].origin == Origin::Root && root.version.deprecated).then(|| {
        let standard = || {
            format!(
                "{} {} is deprecated",
                root.kind.api_version(root.version),
                root.kind.name
            )
        };
        let note = root
            .version
            .deprecation_warning
            .as_deref()
            .map_or_else(standard, docs::summary);
        quote!(#[deprecated(note = #note)])
    })
}
