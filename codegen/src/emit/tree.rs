//! The modules above the versions, the schemas that they hold, and the output's entry file.

use std::collections::{BTreeMap, BTreeSet};

use crdsmith_check::ReadinessSource;
use crdsmith_schema::Kind;
use proc_macro2::TokenStream;
use quote::quote;

use super::docs::{Docs, code};
use super::manifest::Package;
use super::{name, print};
use crate::Error;
use crate::job::Generated;
use crate::naming::ident;

#[derive(Default)]
pub(crate) struct ModuleTree {
    root: Branch,
    /// The group, the kind and the static of each schema that is behind no feature.
    index: BTreeSet<(String, String, Vec<String>)>,
}

#[derive(Default)]
struct Branch {
    children: BTreeMap<String, Branch>,
    /// Set for the module of a version, whose files are written elsewhere.
    api_version: Option<String>,
    /// The features that anything at or below it is behind.
    features: BTreeSet<Option<String>>,
    /// By file stem: the text, and the feature.
    schemas: BTreeMap<String, (String, Option<String>)>,
}

impl ModuleTree {
    fn branch(&mut self, path: &[String], feature: &Option<String>) -> &mut Branch {
        path.iter().fold(&mut self.root, |branch, segment| {
            let child = branch.children.entry(segment.clone()).or_default();
            child.features.insert(feature.clone());
            child
        })
    }

    pub(crate) fn add_version(
        &mut self,
        path: &[String],
        api_version: &str,
        feature: &Option<String>,
    ) -> Result<(), Error> {
        match self
            .branch(path, feature)
            .api_version
            .replace(api_version.to_owned())
        {
            None => Ok(()),
            Some(other) => Err(clash(
                &path.join("::"),
                &format!("{other} and {api_version}"),
            )),
        }
    }

    /// Stores schemas in the module at `path`, and gives the path of their static.
    pub(crate) fn add_schemas<'a>(
        &mut self,
        path: &[String],
        stem: &str,
        text: String,
        kinds: impl IntoIterator<Item = &'a Kind>,
        feature: &Option<String>,
    ) -> Vec<String> {
        let (stem, schemas) = (ident::snake(stem), &mut self.branch(path, feature).schemas);
        let mut stems = [stem.clone()]
            .into_iter()
            .chain((2..).map(|number: usize| format!("{stem}_{number}")));
        let stem = stems
            .find(|stem| !schemas.contains_key(stem))
            .unwrap_or_default();
        let item = [path.to_vec(), vec![static_name(&stem)]].concat();
        schemas.insert(stem, (text, feature.clone()));
        let listed = kinds.into_iter().filter(|_| feature.is_none());
        self.index
            .extend(listed.map(|kind| (kind.group.clone(), kind.name.clone(), item.clone())));
        item
    }

    /// Adds the remaining files, moves all below `src` for a crate, and marks each as ours.
    pub(crate) fn finish(
        self,
        package: Option<&Package>,
        generated: &mut Generated,
    ) -> Result<(), Error> {
        let needs_cel = generated
            .kinds
            .iter()
            .any(|kind| kind.readiness == Some(ReadinessSource::Rule));
        let files = &mut generated.files;
        let features = self
            .root
            .children
            .values()
            .flat_map(|child| &child.features)
            .flatten()
            .cloned()
            .collect();
        if let Some(module) = ["bin", "lib"]
            .into_iter()
            .find(|name| package.is_some() && self.root.children.contains_key(*name))
        {
            return Err(clash(module, "Cargo and a group"));
        }
        let items = self.root.items("", None, files)?;
        match package {
            None => files.extend([("mod.rs".to_owned(), print(items)?)]),
            Some(package) => {
                let rows = self.index.iter().map(|(group, kind, path)| {
                    let path = path.iter().map(|segment| name(segment));
                    quote!((#group, #kind, &#(#path)::*))
                });
                let doc = format!(
                    " {}",
                    super::docs::prose(&package.description()).replace('\n', " ")
                );
                let top = quote!(#![doc = #doc] pub use ::crdsmith_runtime;);
                let index = quote! {
                    #[doc(hidden)]
                    #[rustfmt::skip]
                    pub static __SCHEMAS: &[(&str, &str, &::crdsmith_runtime::__private::v1::Schemas)] = &[#(#rows),*];
                };
                files.insert(
                    "lib.rs".to_owned(),
                    print([top].into_iter().chain(items).chain([index]))?,
                );
                *files = std::mem::take(files)
                    .into_iter()
                    .map(|(path, text)| (format!("src/{path}"), text))
                    .collect();
                files.insert(
                    "Cargo.toml".to_owned(),
                    package.manifest(&features, needs_cel, &mut generated.warnings)?,
                );
            }
        }
        for (path, text) in files {
            crate::output::mark(path, text);
        }
        Ok(())
    }
}

fn static_name(stem: &str) -> String {
    format!("SCHEMAS_{}", stem.to_uppercase())
}

fn clash(module: &str, between: &str) -> Error {
    Error::new(
        format!("{between} would share the module `{module}`"),
        "give one of them another, under `modules`",
    )
}

impl Branch {
    /// The declarations in this module. `inherited` is the feature that it is behind itself.
    fn items(
        self,
        folder: &str,
        inherited: Option<&String>,
        files: &mut BTreeMap<String, String>,
    ) -> Result<Vec<TokenStream>, Error> {
        let gate = |feature: Option<&String>| {
            feature
                .filter(|_| inherited.is_none())
                .map(|feature| quote!(#[cfg(feature = #feature)]))
        };
        // The output compiles under its user's lints, and must stay as it is under their rustfmt.
        let outer = folder.is_empty().then(|| {
            quote! {
                #[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction, dead_code, deprecated, nonstandard_style, unreachable_pub, unused_imports, unused_qualifications)]
                #[rustfmt::skip]
            }
        });
        let mut items = Vec::new();
        for (segment, child) in self.children {
            let feature = child
                .features
                .first()
                .filter(|_| child.features.len() == 1)
                .cloned()
                .flatten();
            let (cfg, module, docs) = (gate(feature.as_ref()), name(&segment), child.docs());
            items.push(quote!(#docs #cfg #outer pub mod #module;));
            let inner = format!("{folder}{segment}/");
            match &child.api_version {
                Some(version) if !child.children.is_empty() => {
                    return Err(clash(&segment, &format!("{version} and a group")));
                }
                Some(_) => {}
                None => {
                    let text = print(child.items(&inner, feature.as_ref(), files)?)?;
                    files.insert(format!("{inner}mod.rs"), text);
                }
            }
        }
        for (stem, (text, feature)) in self.schemas {
            let (cfg, item, file) = (
                gate(feature.as_ref()),
                name(&static_name(&stem)),
                format!("{stem}.json"),
            );
            items.push(quote! {
                #cfg
                #[allow(dead_code)]
                #[rustfmt::skip]
                pub(crate) static #item: ::crdsmith_runtime::__private::v1::Schemas =
                    ::crdsmith_runtime::__private::v1::Schemas::new(::core::include_str!(#file));
            });
            files.insert(format!("{folder}{file}"), text);
        }
        Ok(items)
    }

    fn docs(&self) -> Docs {
        let group = self
            .children
            .values()
            .find_map(|child| child.api_version.as_ref())
            .map(|version| version.rsplit_once('/'));
        Docs::new(match (&self.api_version, group) {
            (Some(api_version), _) => format!("The kinds of {}.", code(api_version)),
            (None, Some(Some((group, _)))) => format!("The API group {}.", code(group)),
            (None, Some(None)) => "The core API group.".to_owned(),
            (None, None) => "API groups.".to_owned(),
        })
    }
}
