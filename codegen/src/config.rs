//! The builder through which build scripts and programs use the generator.

use std::path::{Path, PathBuf};

use crdsmith_schema::Kind;

use crate::emit::ModuleTree;
use crate::input::Inputs;
use crate::options::{Effect, Options};
use crate::{Error, Generated, Part, engine};

/// What to generate, and how. Repeated calls add up.
///
/// # Selectors
///
/// Overrides say where they apply as `[group/][version/]Kind.field[].field`, in JSON names. `[]`
/// stands for the items of a list or the values of a map, `*` for any kind or field, `**` for any
/// number of steps, and `["a.b"]` for a field with an odd name. A selector that matches nothing is
/// an error.
///
/// ```no_run
/// use crdsmith_codegen::{Config, Part};
///
/// Config::new()
///     .input("crds")
///     .include("v1/Widget")
///     .module("example.com", "example")
///     .rename("Widget.spec.ports[]", "WidgetPort")
///     .extern_type("Widget.**.resources", "::k8s_openapi::api::core::v1::ResourceRequirements")
///     .derive("Widget.spec.ports[]", "Eq")
///     .attribute("Widget.spec", "#[must_use]")
///     .known_values("Widget.spec.ports[].protocol", ["HTTP", "HTTPS"])
///     .without(Part::Factories)
///     .compile()?;
/// # Ok::<(), crdsmith_codegen::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Config {
    paths: Vec<PathBuf>,
    kinds: Vec<Kind>,
    options: Options,
    pub(crate) out_dir: Option<PathBuf>,
    pub(crate) unwatched: bool,
}

impl Config {
    /// No input yet, and every part of the output on.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a file or a folder of CRDs or OpenAPI v3 documents. A folder that holds `sources.yaml`
    /// is read through it: those of its sources that name no crate.
    pub fn input(mut self, path: impl AsRef<Path>) -> Self {
        self.paths.push(path.as_ref().to_owned());
        self
    }

    /// Adds kinds that are already loaded, such as those of a cluster.
    pub fn kinds(mut self, kinds: impl IntoIterator<Item = Kind>) -> Self {
        self.kinds.extend(kinds);
        self
    }

    /// Generates only the kinds that this or another `include` selects.
    pub fn include(self, selector: impl Into<String>) -> Self {
        self.with(selector, Effect::Include)
    }

    /// Leaves out the selected kinds.
    pub fn exclude(self, selector: impl Into<String>) -> Self {
        self.with(selector, Effect::Exclude)
    }

    /// Puts a group's versions in the module at `path`, such as `gateway`, `net::gateway`, or
    /// `self` for the root.
    pub fn module(mut self, group: impl Into<String>, path: impl Into<String>) -> Self {
        self.options.modules.insert(group.into(), path.into());
        self
    }

    /// Names the selected type, or, with a name in lower case, the selected field.
    pub fn rename(self, selector: impl Into<String>, name: impl Into<String>) -> Self {
        self.with(selector, Effect::rename(name.into()))
    }

    /// Puts another type in the selected place of the data types. It must have serde's traits,
    /// `Clone` and `PartialEq`, and `Default` if the field is required. For a type of k8s-openapi,
    /// a warning lists what it would lose.
    pub fn extern_type(self, selector: impl Into<String>, rust_type: impl Into<String>) -> Self {
        self.with(selector, Effect::Extern(rust_type.into()))
    }

    /// Adds a derive to the selected types.
    pub fn derive(self, selector: impl Into<String>, path: impl Into<String>) -> Self {
        self.with(selector, Effect::Derive(path.into()))
    }

    /// Adds an attribute to the selected types.
    pub fn attribute(self, selector: impl Into<String>, attribute: impl Into<String>) -> Self {
        self.with(selector, Effect::Attribute(attribute.into()))
    }

    /// Makes an enum of a bare string. Other values stay valid, and setters still take text.
    pub fn known_values(
        self,
        selector: impl Into<String>,
        values: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let values = values.into_iter().map(Into::into).collect();
        self.with(selector, Effect::KnownValues(values))
    }

    /// Judges a kind's readiness by CEL rules, which are checked against its schema.
    #[cfg(feature = "cel")]
    pub fn readiness(mut self, rules: crate::Rules) -> Self {
        self.options.readiness.push(rules);
        self
    }

    /// Leaves out a part of the output.
    pub fn without(mut self, part: Part) -> Self {
        self.options.without.push(part);
        self
    }

    /// With `false`, the output holds no descriptions and no CEL rules, and so no `crd()` either.
    pub fn upstream_text(mut self, keep: bool) -> Self {
        self.options.strip_text = !keep;
        self
    }

    /// With `false`, prints no `cargo::rerun-if-changed`, so that Cargo watches the whole package.
    pub fn rerun_if_changed(mut self, watch: bool) -> Self {
        self.unwatched = !watch;
        self
    }

    /// Makes [`compile`](Self::compile) write `mod.rs` and its modules into this folder. Declare
    /// them with `mod`, since `include_crds!()` looks only in `OUT_DIR`.
    pub fn out_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.out_dir = Some(folder.as_ref().to_owned());
        self
    }

    /// Generates `mod.rs` and its modules in memory. It writes and prints nothing.
    ///
    /// ```
    /// # std::env::set_current_dir("../crd-sources/demo")?;
    /// let generated = crdsmith_codegen::Config::new().input("websites.yaml").generate()?;
    /// assert_eq!(generated.kinds[0].rust_path, "demo_crdsmith_dev::v1::Website");
    /// assert!(generated.files["mod.rs"].contains("pub mod demo_crdsmith_dev;"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// An input is broken or missing, or an override matches nothing.
    pub fn generate(self) -> Result<Generated, Error> {
        let mut tree = ModuleTree::default();
        let mut generated = self.generate_into(&mut tree)?;
        generated.files = tree.into_files()?;
        Ok(generated)
    }

    /// Generates a whole crate in memory, with its `Cargo.toml`.
    ///
    /// # Errors
    /// Those of [`generate`](Self::generate), or the crate has a name that Cargo refuses.
    #[cfg(feature = "package")]
    pub fn generate_package(self, package: &crate::Package) -> Result<Generated, Error> {
        let mut tree = ModuleTree::default();
        let generated = self.generate_into(&mut tree)?;
        package.assemble(tree, generated)
    }

    pub(crate) fn generate_into(self, tree: &mut ModuleTree) -> Result<Generated, Error> {
        let mut inputs = Inputs::new(self.options)?;
        for path in &self.paths {
            inputs.read(path)?;
        }
        for kind in self.kinds {
            inputs.add(kind);
        }
        engine::generate(inputs, tree)
    }

    fn with(mut self, selector: impl Into<String>, effect: Effect) -> Self {
        self.options.overrides.push((selector.into(), effect));
        self
    }
}
