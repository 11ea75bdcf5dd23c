//! Options that have been checked, and that notice whether anything used them.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crdsmith_check::Rules;
use crdsmith_schema::Kind;

use crate::Error;
use crate::naming::ident;
use crate::options::Options;
use crate::selector::{Place, Selector};

pub(crate) enum Effect {
    Include,
    Exclude,
    RenameType(String),
    RenameField(String),
    Extern(String),
    Derive(String),
    Attribute(String),
    KnownValues(Vec<String>),
}

pub(crate) struct Override {
    selector: Selector,
    pub(crate) effect: Effect,
    used: Cell<bool>,
}

impl Override {
    /// Says that the override has met something that it can act on.
    pub(crate) fn apply(&self) -> &Effect {
        self.used.set(true);
        &self.effect
    }
}

pub(crate) struct Overrides {
    pub(crate) options: Options,
    all: Vec<Override>,
    modules: BTreeMap<String, (Vec<String>, Cell<bool>)>,
    rules_used: Vec<Cell<bool>>,
    /// The file and the source that hold them; none for a build script or the command line.
    source: Option<(PathBuf, String)>,
}

impl Overrides {
    pub(crate) fn new(options: Options, source: Option<(&Path, &str)>) -> Result<Self, Error> {
        let mut overrides = Self {
            all: Vec::new(),
            modules: BTreeMap::new(),
            rules_used: vec![Cell::new(false); options.readiness.len()],
            source: source.map(|(file, name)| (file.to_owned(), name.to_owned())),
            options,
        };
        overrides.parse().map_err(|error| overrides.blame(error))?;
        Ok(overrides)
    }

    fn parse(&mut self) -> Result<(), Error> {
        let options = &self.options;
        let mut add = |text: &str, effect| -> Result<(), Error> {
            let selector = Selector::parse(text)?;
            if matches!(effect, Effect::Include | Effect::Exclude) && !selector.is_kind() {
                return Err(Error::new(
                    format!("`{text}` names a field"),
                    "include and exclude whole kinds, as in `v1/Widget`",
                ));
            }
            self.all.push(Override {
                selector,
                effect,
                used: Cell::new(false),
            });
            Ok(())
        };
        options
            .include
            .iter()
            .try_for_each(|selector| add(selector, Effect::Include))?;
        options
            .exclude
            .iter()
            .try_for_each(|selector| add(selector, Effect::Exclude))?;
        for (selector, name) in &options.rename {
            check(
                ident::is_plain(name),
                name,
                "a name such as `Listener` for a type, or `pod_ip` for a field",
            )?;
            let is_type = name.starts_with(|c: char| c.is_ascii_uppercase());
            add(
                selector,
                if is_type {
                    Effect::RenameType(name.clone())
                } else {
                    Effect::RenameField(name.clone())
                },
            )?;
        }
        for (selector, path) in &options.extern_types {
            check(
                syn::parse_str::<syn::Type>(path).is_ok(),
                path,
                "a type, such as `::std::net::IpAddr`",
            )?;
            add(selector, Effect::Extern(path.clone()))?;
        }
        for (selector, path) in &options.derive {
            check(
                syn::parse_str::<syn::Path>(path).is_ok(),
                path,
                "the path of one derive, such as `Eq`",
            )?;
            add(selector, Effect::Derive(path.clone()))?;
        }
        for (selector, attribute) in &options.attributes {
            let parses =
                syn::parse::Parser::parse_str(syn::Attribute::parse_outer, attribute).is_ok();
            check(parses, attribute, "an attribute, such as `#[must_use]`")?;
            add(selector, Effect::Attribute(attribute.clone()))?;
        }
        for (selector, values) in &options.known_values {
            check(!values.is_empty(), "[]", "a list of at least one value")?;
            add(selector, Effect::KnownValues(values.clone()))?;
        }
        for (group, path) in &options.modules {
            let segments: Vec<String> = path
                .split("::")
                .filter(|_| path != "self")
                .map(str::to_owned)
                .collect();
            let is_module = |name: &String| {
                ident::is_plain(name) && !name.contains(|c: char| c.is_ascii_uppercase())
            };
            check(
                segments.iter().all(is_module),
                path,
                "a module path such as `gateway`, or `self` for the root",
            )?;
            self.modules
                .insert(group.clone(), (segments, Cell::new(false)));
        }
        Ok(())
    }

    pub(crate) fn at<'a>(&'a self, place: &Place<'_>) -> Vec<&'a Override> {
        self.all
            .iter()
            .filter(|one| one.selector.matches(place))
            .collect()
    }

    /// Whether a version of a kind is to be generated.
    pub(crate) fn selects(&self, kind: &Place<'_>) -> bool {
        let (mut included, mut excluded) = (self.options.include.is_empty(), false);
        for one in self
            .at(kind)
            .into_iter()
            .filter(|one| matches!(one.effect, Effect::Include | Effect::Exclude))
        {
            if matches!(one.apply(), Effect::Include) {
                included = true
            } else {
                excluded = true
            }
        }
        included && !excluded
    }

    pub(crate) fn module(&self, group: &str) -> Option<&[String]> {
        let (path, used) = self
            .modules
            .get(if group.is_empty() { "core" } else { group })?;
        used.set(true);
        Some(path)
    }

    pub(crate) fn rules(&self, kind: &Kind) -> Option<&Rules> {
        let found = Rules::find(&self.options.readiness, &kind.group, &kind.name)?;
        let same = self
            .options
            .readiness
            .iter()
            .zip(&self.rules_used)
            .filter(|(rules, _)| *rules == found);
        same.for_each(|(_, used)| used.set(true));
        Some(found)
    }

    /// An override that did nothing is a typo, or has been overtaken by an update.
    pub(crate) fn check_used(&self) -> Result<(), Error> {
        let unused = |what: String, remedy: &str| {
            Err(self.blame(Error::new(format!("{what} matches nothing"), remedy)))
        };
        if let Some(one) = self.all.iter().find(|one| !one.used.get()) {
            let of_kind = "check the kind's spelling, and that this version is served";
            let of_type = "it must select an object or an enum; the items of a list are `list[]`";
            let (name, remedy) = match one.effect {
                Effect::Include => ("include", of_kind),
                Effect::Exclude => ("exclude", of_kind),
                Effect::RenameType(_) => ("rename", of_type),
                Effect::RenameField(_) => (
                    "rename",
                    "a name in lower case renames a field, so it must select one",
                ),
                Effect::Extern(_) => (
                    "extern",
                    "it must select a field by its JSON names, or the items of one with `[]`",
                ),
                Effect::Derive(_) => ("derive", of_type),
                Effect::Attribute(_) => ("attribute", of_type),
                Effect::KnownValues(_) => {
                    ("known values", "it must select a string that has no enum")
                }
            };
            return unused(
                format!("the selector `{}` ({name})", one.selector.text),
                remedy,
            );
        }
        if let Some((group, _)) = self.modules.iter().find(|(_, (_, used))| !used.get()) {
            return unused(
                format!("the group `{group}` (modules)"),
                "use the group's whole name, or `core`",
            );
        }
        match self
            .options
            .readiness
            .iter()
            .zip(&self.rules_used)
            .find(|(_, used)| !used.get())
        {
            Some((rules, _)) => unused(
                format!(
                    "the readiness rule for {} {}",
                    rules.api_version, rules.kind
                ),
                "check its apiVersion and kind",
            ),
            None => Ok(()),
        }
    }

    pub(crate) fn blame(&self, error: Error) -> Error {
        match &self.source {
            Some((file, name)) => error.at(file, ["sources", name].into_iter().collect()),
            None => error,
        }
    }
}

fn check(is_right: bool, text: &str, wanted: &str) -> Result<(), Error> {
    if is_right {
        Ok(())
    } else {
        Err(Error::new(
            format!("`{text}` cannot be used here"),
            format!("write {wanted}"),
        ))
    }
}
