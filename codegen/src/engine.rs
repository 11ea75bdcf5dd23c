//! One run of the generator: kinds in, files out. The build script's API and the command both come here.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crdsmith_check::{ReadinessSource, Rules};
use crdsmith_schema::{Kind, Source, Version, embed, files, version_priority};

use crate::emit::manifest::Package;
use crate::emit::tree::ModuleTree;
use crate::input::{Packed, Settings};
use crate::model::{Module, Root, Unit};
use crate::naming::ident;
use crate::options::Options;
use crate::overrides::Overrides;
use crate::record::Records;
use crate::selector::Place;
use crate::sources::Project;
use crate::{Error, Part, cycles, emit, lower, merge, naming};

/// The kinds of one output, which is a module tree or a crate.
pub struct Job {
    own: Rc<Overrides>,
    settings: Vec<Rc<Settings>>,
    custom: Vec<Packed>,
    built_in: Vec<(Kind, Rc<Settings>)>,
    pub(crate) records: Records,
    pub(crate) watched: Vec<PathBuf>,
    pub package: Option<Package>,
}

#[derive(Default)]
pub struct Generated {
    /// By their path from the output's folder.
    pub files: BTreeMap<String, String>,
    pub kinds: Vec<GeneratedKind>,
    pub warnings: Vec<String>,
    pub(crate) records: Records,
}

pub struct GeneratedKind {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub rust_path: String,
    /// `None` when readiness is left out.
    pub readiness: Option<ReadinessSource>,
    /// A rule to start from, for a kind that gives no signal.
    pub suggested_rules: Option<Rules>,
}

/// A kind, with where it came from and the static that will hold its schema.
struct Member<'a> {
    kind: Kind,
    settings: &'a Settings,
    overrides: Vec<&'a Overrides>,
    schemas: Option<Vec<String>>,
}

impl Job {
    /// `options` apply to every input.
    pub fn new(options: Options) -> Result<Self, Error> {
        let own = Rc::new(Overrides::new(options, None)?);
        let settings = vec![Rc::new(Settings { overrides: vec![own.clone()], feature: None })];
        Ok(Self {
            own,
            settings,
            custom: Vec::new(),
            built_in: Vec::new(),
            records: Records::new(),
            watched: Vec::new(),
            package: None,
        })
    }

    /// Reads a file, a folder, or a folder's `sources.yaml`.
    pub fn read(&mut self, path: &Path) -> Result<(), Error> {
        self.watched.push(path.to_owned());
        match Project::at(path)? {
            Some(project) => project.add_sources(self, None),
            None => read_kinds(path, &mut |kind| self.add(kind)),
        }
    }

    /// Adds a kind that belongs to no source.
    pub fn add(&mut self, kind: Kind) {
        self.add_with(kind, &self.settings[0].clone());
    }

    pub(crate) fn new_source(&mut self, overrides: Overrides, feature: Option<String>) -> Rc<Settings> {
        let settings = Rc::new(Settings { overrides: vec![Rc::new(overrides), self.own.clone()], feature });
        self.settings.push(settings.clone());
        settings
    }

    pub(crate) fn add_with(&mut self, mut kind: Kind, settings: &Rc<Settings>) {
        if settings.any(|options| options.strip_text) {
            kind.strip_text();
        }
        if kind.built_in {
            self.built_in.push((kind, settings.clone()));
        } else {
            self.custom.push(Packed::new(kind, settings.clone()));
        }
    }

    pub(crate) fn watched(&self) -> &[PathBuf] {
        &self.watched
    }

    pub fn run(self) -> Result<Generated, Error> {
        if self.custom.is_empty() && self.built_in.is_empty() {
            return Err(Error::new("there is nothing to generate", "name a file or a folder that holds CRDs"));
        }
        let mut run = Run {
            records: &self.records,
            tree: ModuleTree::default(),
            defaults: HashMap::new(),
            generated: Generated::default(),
        };
        let mut groups = BTreeMap::<_, Vec<Packed>>::new();
        for packed in self.custom {
            groups
                .entry((packed.group.clone(), packed.settings.module(&packed.group), packed.settings.feature.clone()))
                .or_default()
                .push(packed);
        }
        run.built_in(self.built_in)?;
        for ((group, chosen, _), packed) in groups {
            let path = run.group_module(&group, chosen);
            run.group(&path, packed)?;
        }
        self.settings
            .iter()
            .flat_map(|settings| &settings.overrides)
            .try_for_each(|overrides| overrides.check_used())?;
        let Run { tree, mut generated, .. } = run;
        tree.finish(self.package.as_ref(), &mut generated)?;
        Ok(generated)
    }
}

/// Reads the kinds that a path stands for, a file at a time.
pub(crate) fn read_kinds(path: &Path, take: &mut dyn FnMut(Kind)) -> Result<(), Error> {
    let mut count = 0;
    for file in files(path) {
        let kinds = Source::read(&file?)?.kinds()?;
        count += kinds.len();
        kinds.into_iter().for_each(&mut *take);
    }
    let nothing = || {
        Error::new(
            "holds no CRD and no OpenAPI v3 document with kinds",
            "check the path; other documents are passed over",
        )
    };
    if count == 0 { Err(nothing().in_file(path)) } else { Ok(()) }
}

struct Run<'a> {
    records: &'a Records,
    tree: ModuleTree,
    /// The group that has each default module name.
    defaults: HashMap<String, String>,
    generated: Generated,
}

impl Run<'_> {
    fn group_module(&mut self, group: &str, chosen: Option<Vec<String>>) -> Vec<String> {
        chosen.unwrap_or_else(|| {
            // `a-b.c` and `a.b-c` are different groups.
            let mut name = if group.is_empty() { "core".to_owned() } else { ident::snake(&group.replace('.', " ")) };
            while self.defaults.entry(name.clone()).or_insert_with(|| group.to_owned()) != group {
                name.push('_');
            }
            vec![name]
        })
    }

    fn group(&mut self, path: &[String], packed: Vec<Packed>) -> Result<(), Error> {
        let settings: Vec<_> = packed.iter().map(|packed| packed.settings.clone()).collect();
        let mut members: Vec<Member<'_>> = Vec::new();
        for (packed, settings) in packed.into_iter().zip(&settings) {
            for kind in packed.unpack()? {
                let Some(mut member) = self.select(kind, settings, &members) else { continue };
                if !settings.any(|options| options.without.contains(&Part::Schema)) {
                    let kinds = [&member.kind];
                    member.schemas = Some(self.tree.add_schemas(
                        path,
                        &member.kind.plural,
                        packed.text.clone(),
                        kinds,
                        &settings.feature,
                    ));
                }
                members.push(member);
            }
        }
        let group = members.first().map(|member| member.kind.group.clone()).unwrap_or_default();
        let key = match settings.first().and_then(|settings| settings.module(&group)) {
            Some(chosen) if !chosen.is_empty() => format!("{group} as {}", chosen.join("::")),
            _ => group,
        };
        self.unit(&key, &members, &|_| path.to_vec())
    }

    /// Built-in kinds share their types across groups, so they are one unit with one file of schemas.
    fn built_in(&mut self, kinds: Vec<(Kind, Rc<Settings>)>) -> Result<(), Error> {
        let Some(first) = kinds.first().map(|(_, settings)| settings.clone()) else { return Ok(()) };
        let mut members: Vec<Member<'_>> = Vec::new();
        let mut kept = Vec::new();
        for (kind, settings) in &kinds {
            let member = self.select(kind.clone(), settings, &members);
            kept.extend((member.is_some() || settings.any(|options| options.all_schemas)).then_some(kind));
            members.extend(member);
        }
        if !kept.is_empty() && !first.any(|options| options.without.contains(&Part::Schema)) {
            let schemas =
                self.tree.add_schemas(&[], "built_in", embed::encode(kept.iter().copied()), kept, &first.feature);
            members.iter_mut().for_each(|member| member.schemas = Some(schemas.clone()));
        }
        let mut paths = HashMap::new();
        for Member { kind, settings, .. } in &members {
            paths.insert(kind.group.clone(), self.group_module(&kind.group, settings.module(&kind.group)));
        }
        self.unit("built-in kinds", &members, &|group| paths[group].clone())
    }

    /// The kind with only the versions to generate, if there are any.
    fn select<'a>(&mut self, mut kind: Kind, settings: &'a Settings, earlier: &[Member<'_>]) -> Option<Member<'a>> {
        let overrides: Vec<&Overrides> = settings.overrides.iter().map(Rc::as_ref).collect();
        let file = |kind: &Kind| kind.origin.as_ref().map_or_else(String::new, |origin| origin.file.clone());
        let mut versions = std::mem::take(&mut kind.versions);
        let none_served = versions.iter().all(|version| !version.served);
        if none_served {
            versions.sort_by_key(|version| (!version.storage, version_priority(&version.name)));
            versions.truncate(1);
        }
        let is_new = |version: &Version, warnings: &mut Vec<String>| {
            let namesakes = earlier
                .iter()
                .map(|member| &member.kind)
                .filter(|other| other.name == kind.name && other.group == kind.group);
            let Some((other, same)) = namesakes.filter_map(|other| Some((other, other.version(&version.name)?))).next()
            else {
                return true;
            };
            if same.schema != version.schema {
                let (name, version) = (&kind.name, &version.name);
                warnings.push(format!(
                    "{}: {version}/{name} is passed over: {} defines it first, differently",
                    file(&kind),
                    file(other)
                ));
            }
            false
        };
        versions.retain(|version| {
            let place = Place { group: &kind.group, version: &version.name, head: &kind.name, steps: Vec::new() };
            (version.served || none_served)
                && overrides.iter().filter(|overrides| !overrides.selects(&place)).count() == 0
                && is_new(version, &mut self.generated.warnings)
        });
        if let Some(version) = versions.first().filter(|_| none_served) {
            let warning = format!("{}: {} serves no version, so {} is generated", file(&kind), kind.name, version.name);
            self.generated.warnings.push(warning);
        }
        kind.versions = versions;
        (!kind.versions.is_empty()).then_some(Member { kind, settings, overrides, schemas: None })
    }

    fn unit(
        &mut self,
        key: &str,
        members: &[Member<'_>],
        group_module: &dyn Fn(&str) -> Vec<String>,
    ) -> Result<(), Error> {
        let Some(first) = members.first() else { return Ok(()) };
        let mut versions: Vec<_> = members
            .iter()
            .flat_map(|member| member.kind.versions.iter().map(move |version| (member, version)))
            .collect();
        versions
            .sort_by_key(|(member, version)| (&member.kind.group, version_priority(&version.name), &member.kind.name));
        let k8s_openapi_types = first.kind.built_in && first.settings.any(|options| options.k8s_openapi_types);
        let mut unit = Unit { modules: Vec::new(), roots: Vec::new(), k8s_openapi_types };
        for (member, version) in versions {
            let (group, name) = (member.kind.group.as_str(), version.name.as_str());
            if unit.modules.last().is_none_or(|module| (module.group, module.version) != (group, name)) {
                let path = [group_module(group), vec![ident::snake(name)]].concat();
                self.tree.add_version(&path, &member.kind.api_version(version), &member.settings.feature)?;
                unit.modules.push(Module { path, group, version: name });
            }
            let (module, schemas) = (unit.modules.len() - 1, member.schemas.as_deref());
            unit.roots.push(Root { kind: &member.kind, version, module, overrides: &member.overrides, schemas });
        }
        let recorded = self.records.get(key).map_or(&[][..], Vec::as_slice);
        let lowered = lower::lower(&unit, &mut self.generated.warnings);
        let mut types = merge::merge(&unit, lowered, recorded);
        cycles::break_cycles(&mut types);
        let names = naming::name(&unit, &types, recorded).map_err(|error| first.overrides[0].blame(error))?;
        emit::emit(&unit, &types, &names, &mut self.generated)?;
        let mut records = names.records;
        records.sort_by(|a, b| (&a.name, &a.at).cmp(&(&b.name, &b.at)));
        self.generated.records.insert(key.to_owned(), records);
        Ok(())
    }
}
