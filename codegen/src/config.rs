//! The build script's API.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::job::Job;
use crate::options::Options;
use crate::output::Changes;
use crate::{Error, Part};

/// What to generate, and how. Repeated calls add up.
///
/// # Selectors
///
/// Overrides say where they apply as `[group/][version/]Kind.field[].field`, in JSON names. `[]` stands for the items
/// of a list or the values of a map, `*` for any kind or field, `**` for any number of steps, and `["a.b"]` for a field
/// with an odd name. A selector that matches nothing is an error.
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
    inputs: Vec<PathBuf>,
    options: Options,
    unwatched: bool,
}

impl Config {
    /// No input yet, and every part of the output on.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a file or a folder of CRDs or OpenAPI v3 documents. A folder that holds `sources.yaml` is read through
    /// it: those of its sources that name no crate.
    pub fn input(mut self, path: impl AsRef<Path>) -> Self {
        self.inputs.push(path.as_ref().to_owned());
        self
    }

    /// Generates only the kinds that this or another `include` selects.
    pub fn include(mut self, selector: impl Into<String>) -> Self {
        self.options.include.push(selector.into());
        self
    }

    /// Leaves out the selected kinds.
    pub fn exclude(mut self, selector: impl Into<String>) -> Self {
        self.options.exclude.push(selector.into());
        self
    }

    /// Puts a group's versions in the module at `path`, such as `gateway`, `net::gateway`, or `self` for the root.
    pub fn module(mut self, group: impl Into<String>, path: impl Into<String>) -> Self {
        self.options.modules.insert(group.into(), path.into());
        self
    }

    /// Names the selected type, or, with a name in lower case, the selected field.
    pub fn rename(mut self, selector: impl Into<String>, name: impl Into<String>) -> Self {
        self.options.rename.push((selector.into(), name.into()));
        self
    }

    /// Puts another type in the selected place of the data types. It must have serde's traits, `Clone` and
    /// `PartialEq`, and `Default` if the field is required. For a type of k8s-openapi, a warning lists what it would lose.
    pub fn extern_type(
        mut self,
        selector: impl Into<String>,
        rust_type: impl Into<String>,
    ) -> Self {
        self.options
            .extern_types
            .push((selector.into(), rust_type.into()));
        self
    }

    /// Adds a derive to the selected types.
    pub fn derive(mut self, selector: impl Into<String>, path: impl Into<String>) -> Self {
        self.options.derive.push((selector.into(), path.into()));
        self
    }

    /// Adds an attribute to the selected types.
    pub fn attribute(mut self, selector: impl Into<String>, attribute: impl Into<String>) -> Self {
        self.options
            .attributes
            .push((selector.into(), attribute.into()));
        self
    }

    /// Makes an enum of a bare string. Other values stay valid, and setters still take text.
    pub fn known_values(
        mut self,
        selector: impl Into<String>,
        values: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.options.known_values.push((
            selector.into(),
            values.into_iter().map(Into::into).collect(),
        ));
        self
    }

    /// Judges a kind's readiness by CEL rules, which are checked against its schema.
    #[cfg(feature = "cel")]
    pub fn readiness(mut self, rules: crate::Rules) -> Self {
        self.options.readiness.push(rules);
        self
    }

    /// Leaves out a part of the output.
    pub fn without(mut self, part: Part) -> Self {
        self.options.without.insert(part);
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

    /// Writes the modules below `OUT_DIR`, for `crdsmith_runtime::include_crds!()`. It never downloads.
    ///
    /// # Errors
    /// A broken or missing input, or an override that matches nothing. Earlier output then stays as it was.
    pub fn compile(self) -> Result<(), Error> {
        let out = std::env::var_os("OUT_DIR").ok_or_else(|| {
            Error::new(
                "OUT_DIR is not set",
                "call `compile` from build.rs, or use `crdsmith generate`",
            )
        })?;
        let mut job = Job::new(self.options)?;
        for path in &self.inputs {
            job.read(path)?;
        }
        let watched = if self.unwatched {
            Vec::new()
        } else {
            job.watched.clone()
        };
        let generated = job.run()?;
        let mut stdout = io::stdout().lock();
        let reruns = watched
            .iter()
            .map(|path| ("rerun-if-changed", path.display().to_string()));
        for (key, value) in reruns.chain(
            generated
                .warnings
                .iter()
                .map(|warning| ("warning", warning.clone())),
        ) {
            // A line break would let a CRD give Cargo instructions of its own.
            writeln!(
                stdout,
                "cargo::{key}={}",
                crdsmith_schema::printable(&value)
            )
            .map_err(|error| Error::io(Path::new("standard output"), "written", &error))?;
        }
        let mut changes = Changes::default();
        changes.replace_folder(&Path::new(&out).join("crdsmith"), generated.files)?;
        changes.commit()
    }
}
