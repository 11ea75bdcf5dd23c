//! What a kind has beyond its struct: kube's traits, readiness and the schema.

use crdsmith_check::{Evaluator, ReadinessSource};
use proc_macro2::TokenStream;
use quote::quote;

use super::calls::call;
use super::docs::{self, Docs};
use super::markdown::{self, code};
use super::scope::Scope;
use super::syntax::{literal, not_rust, print, text};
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
) -> Result<String, Error> {
    // k8s-openapi's types have kube's traits, and ours can only be on a reference type.
    if scope.unit.k8s_openapi_types && !scope.has(Part::Factories) {
        return Ok(String::new());
    }
    let mut items = kind_info(scope, id, evaluator)?;
    if scope.unit.k8s_openapi_types {
        return Ok(items);
    }

    let Root { kind, schemas, .. } = scope.root_of(id);
    let type_name = scope.local(id);
    let resource_scope = if kind.namespaced {
        "NamespaceResourceScope"
    } else {
        "ClusterResourceScope"
    };
    items += &call("object", &[&type_name, &resource_scope]);
    if let Some(evaluator) = evaluator {
        let doc = literal(&markdown::prose(&evaluator.describe()));
        items += &call("readiness", &[&type_name, &doc]);
    }
    if schemas.is_some() {
        items += &call("validate", &[&type_name]);
    }
    if schemas.is_some() && kind.is_crd() && !kind.text_withheld {
        let crd_name = literal(&format!("{}.{}", kind.plural, kind.group));
        let short_names = Vec::from_iter(kind.short_names.iter().map(|name| literal(name)));
        let short_names = format!("[{}]", short_names.join(", "));
        items += &call("crd", &[&type_name, &crd_name, &short_names]);
    }
    Ok(items + &sections(scope, id)?)
}

fn kind_info(
    scope: &Scope<'_>,
    id: TypeId,
    evaluator: Option<&Evaluator>,
) -> Result<String, Error> {
    let root = scope.root_of(id);
    let api_version = literal(&root.kind.api_version(root.version));
    let (kind, plural) = (literal(&root.kind.name), literal(&root.kind.plural));
    let mut info = vec![format!(
        "rt::KindInfo::new({api_version}, {kind}, {plural})"
    )];
    if root.kind.namespaced {
        info.push(".namespaced()".to_owned());
    }
    // These fail to compile against a runtime that could not run the evaluator.
    let mut guards = String::new();
    if let Some(evaluator) = evaluator {
        let stored = serde_json::to_value(evaluator).map_err(not_rust)?;
        info.push(format!(".readiness({})", literal(&docs::json(&stored))));
        if evaluator.source() == ReadinessSource::Rule {
            guards += &call("needs_cel", &[&kind]);
        }
        if let Some(revision @ 2..) = stored["revision"].as_u64() {
            guards += &format!("const _: () = rt::READS_EVALUATOR_REVISION_{revision};\n");
        }
    }
    if let Some(path) = root.schemas {
        info.push(format!(".schemas(&{})", text(&scope.path_from_root(path))));
    }
    Ok(call("kind", &[&text(&scope.target(id)), &info.join("\n    ")]) + &guards)
}

/// `HasSpec`, `HasStatus` and `new`, as kube's derive would give them.
fn sections(scope: &Scope<'_>, id: TypeId) -> Result<String, Error> {
    let (ty, type_name) = (&scope.types[id], scope.name(id));
    let members = &scope.names.records[id].members;
    let mut items = String::new();
    if let Some(field) = ty.field("status")
        && members["status"] == "status"
    {
        let status = text(&scope.data_type(&field.shape, field.boxed));
        items += &call("section", &[&type_name, &format!("status: {status}")]);
    }
    if let Some(field) = ty.field("spec")
        && members["spec"] == "spec"
    {
        let whole = text(&scope.field_type(field));
        items += &call("section", &[&type_name, &format!("spec: {whole}")]);
        let given = scope.data_type(&field.shape, field.boxed);
        let spec = if field.is_optional() {
            quote!(spec: ::core::option::Option::Some(spec))
        } else {
            quote!(spec)
        };
        items += &print(quote! {
            impl #type_name {
                /// An object with just a name and a spec.
                #[inline]
                pub fn new(name: &str, spec: #given) -> Self {
                    let mut object = Self { #spec, ..::core::default::Default::default() };
                    object.metadata.name = ::core::option::Option::Some(name.into());
                    object
                }
            }
        })?;
    }
    Ok(items)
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
