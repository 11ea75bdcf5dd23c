//! One run of the generator: sorts kinds into units, and takes each through the passes.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use crdsmith_schema::{Kind, Version, embed, version_priority};

use crate::emit::tree::ModuleTree;
use crate::input::{Inputs, Packed, Settings};
use crate::job::Generated;
use crate::model::{Module, Root, Unit};
use crate::naming::ident;
use crate::overrides::Overrides;
use crate::record::{Records, UnitRecord};
use crate::selector::Place;
use crate::{Error, Part, cycles, emit, lower, merge, naming, promises};

/// What the lock calls the kinds of OpenAPI documents, whatever their groups.
const BUILT_IN: &str = "built-in kinds";

/// A kind, with where it came from and the static that will hold its schema.
struct Member<'a> {
    kind: Kind,
    settings: &'a Settings,
    overrides: Vec<&'a Overrides>,
    schemas: Option<Vec<String>>,
}

pub(crate) struct Run<'a> {
    records: &'a Records,
    emits: bool,
    tree: ModuleTree,
    /// The default module name of each group.
    defaults: BTreeMap<String, String>,
    generated: Generated,
}

impl<'r> Run<'r> {
    pub(crate) fn new(records: &'r Records, emits: bool) -> Self {
        let defaults = records
            .units
            .iter()
            .filter_map(|unit| Some((unit.group.clone(), unit.module.clone()?)));
        let defaults = defaults
            .filter(|(_, module)| ident::is_plain(module))
            .collect();
        Self {
            records,
            emits,
            tree: ModuleTree::default(),
            defaults,
            generated: Generated::default(),
        }
    }

    pub(crate) fn all(mut self, inputs: Inputs) -> Result<(ModuleTree, Generated), Error> {
        let mut groups = BTreeMap::<_, Vec<Packed>>::new();
        for packed in inputs.custom {
            let key = (
                packed.group.clone(),
                packed.settings.module(&packed.group),
                packed.settings.feature.clone(),
            );
            groups.entry(key).or_default().push(packed);
        }
        self.built_in(inputs.built_in)?;
        for ((group, chosen, _), packed) in groups {
            self.group(&group, chosen, packed)?;
        }
        Ok((self.tree, self.generated))
    }

    fn default_module(&mut self, group: &str) -> String {
        if let Some(name) = self.defaults.get(group) {
            return name.clone();
        }
        // `a-b.c` and `a.b-c` are different groups.
        let mut name = if group.is_empty() {
            "core".to_owned()
        } else {
            ident::snake(&group.replace('.', " "))
        };
        while self.defaults.values().any(|taken| *taken == name) {
            name.push('_');
        }
        self.defaults.insert(group.to_owned(), name.clone());
        name
    }

    fn group(
        &mut self,
        group: &str,
        chosen: Option<Vec<String>>,
        packed: Vec<Packed>,
    ) -> Result<(), Error> {
        let module = chosen.is_none().then(|| self.default_module(group));
        let path: &[String] = &chosen.unwrap_or_else(|| module.clone().into_iter().collect());
        let settings: Vec<_> = packed
            .iter()
            .map(|packed| packed.settings.clone())
            .collect();
        let mut members: Vec<Member<'_>> = Vec::new();
        for (packed, settings) in packed.into_iter().zip(&settings) {
            for kind in packed.unpack()? {
                let Some(mut member) = self.select(kind, settings, &members) else {
                    continue;
                };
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
        self.unit(group, module, &members, &|_| path.to_vec())
    }

    /// Built-in kinds share their types across groups, so they are one unit with one file of schemas.
    fn built_in(&mut self, kinds: Vec<(Kind, Rc<Settings>)>) -> Result<(), Error> {
        let Some(first) = kinds.first().map(|(_, settings)| settings.clone()) else {
            return Ok(());
        };
        let mut members: Vec<Member<'_>> = Vec::new();
        let mut kept = Vec::new();
        for (kind, settings) in &kinds {
            let member = self.select(kind.clone(), settings, &members);
            kept.extend(
                (member.is_some() || settings.any(|options| options.all_schemas)).then_some(kind),
            );
            members.extend(member);
        }
        if !kept.is_empty() && !first.any(|options| options.without.contains(&Part::Schema)) {
            let schemas = self.tree.add_schemas(
                &[],
                "built_in",
                embed::encode(kept.iter().copied()),
                kept,
                &first.feature,
            );
            members
                .iter_mut()
                .for_each(|member| member.schemas = Some(schemas.clone()));
        }
        let mut paths = HashMap::new();
        for Member { kind, settings, .. } in &members {
            let path = settings
                .module(&kind.group)
                .unwrap_or_else(|| vec![self.default_module(&kind.group)]);
            paths.insert(kind.group.clone(), path);
        }
        self.unit(BUILT_IN, None, &members, &|group| paths[group].clone())
    }

    /// The kind with only the versions to generate, if there are any.
    fn select<'a>(
        &mut self,
        mut kind: Kind,
        settings: &'a Settings,
        earlier: &[Member<'_>],
    ) -> Option<Member<'a>> {
        let overrides: Vec<&Overrides> = settings.overrides.iter().map(Rc::as_ref).collect();
        let file = |kind: &Kind| {
            kind.origin
                .as_ref()
                .map_or_else(String::new, |origin| origin.file.clone())
        };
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
            let Some((other, same)) = namesakes
                .filter_map(|other| Some((other, other.version(&version.name)?)))
                .next()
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
            let place = Place {
                group: &kind.group,
                version: &version.name,
                head: &kind.name,
                steps: Vec::new(),
            };
            // Not `all`: each set of overrides must be asked, to notice that its selectors were used.
            (version.served || none_served)
                && overrides
                    .iter()
                    .filter(|overrides| !overrides.selects(&place))
                    .count()
                    == 0
                && is_new(version, &mut self.generated.warnings)
        });
        if let Some(version) = versions.first().filter(|_| none_served) {
            let warning = format!(
                "{}: {} serves no version, so {} is generated",
                file(&kind),
                kind.name,
                version.name
            );
            self.generated.warnings.push(warning);
        }
        kind.versions = versions;
        (!kind.versions.is_empty()).then_some(Member {
            kind,
            settings,
            overrides,
            schemas: None,
        })
    }

    fn unit(
        &mut self,
        group: &str,
        module: Option<String>,
        members: &[Member<'_>],
        group_module: &dyn Fn(&str) -> Vec<String>,
    ) -> Result<(), Error> {
        let Some(first) = members.first() else {
            return Ok(());
        };
        check_same_parts(members)?;
        let mut versions: Vec<_> = members
            .iter()
            .flat_map(|member| {
                member
                    .kind
                    .versions
                    .iter()
                    .map(move |version| (member, version))
            })
            .collect();
        versions.sort_by_key(|(member, version)| {
            (
                &member.kind.group,
                version_priority(&version.name),
                &member.kind.name,
            )
        });
        let k8s_openapi_types =
            first.kind.built_in && first.settings.any(|options| options.k8s_openapi_types);
        let mut unit = Unit {
            modules: Vec::new(),
            roots: Vec::new(),
            k8s_openapi_types,
        };
        for (member, version) in versions {
            let (group, name) = (member.kind.group.as_str(), version.name.as_str());
            if unit
                .modules
                .last()
                .is_none_or(|module| (module.group, module.version) != (group, name))
            {
                let path = [group_module(group), vec![ident::snake(name)]].concat();
                self.tree.add_version(
                    &path,
                    &member.kind.api_version(version),
                    &member.settings.feature,
                )?;
                unit.modules.push(Module {
                    path,
                    group,
                    version: name,
                });
            }
            let (module, schemas) = (unit.modules.len() - 1, member.schemas.as_deref());
            unit.roots.push(Root {
                kind: &member.kind,
                version,
                module,
                overrides: &member.overrides,
                schemas,
            });
        }
        let sources: BTreeSet<String> = members
            .iter()
            .filter_map(|member| member.settings.source.clone())
            .collect();
        let recorded = self.records.of(group, &sources);
        let lowered = lower::lower(&unit, &mut self.generated.warnings);
        let mut types = merge::merge(&unit, lowered, &recorded);
        cycles::break_cycles(&mut types);
        let names = naming::name(&unit, &types, &recorded)
            .map_err(|error| first.overrides[0].blame(error))?;
        let is_unkept = self.records.is_read_only
            && members
                .iter()
                .all(|member| member.settings.source.is_some());
        promises::review(
            &unit,
            &types,
            &names.records,
            &recorded,
            is_unkept,
            &mut self.generated,
        );
        if self.emits {
            emit::emit(&unit, &types, &names, &mut self.generated)?;
        }
        if !sources.is_empty() {
            let mut types = names.records;
            types.sort_by(|a, b| (&a.name, &a.at).cmp(&(&b.name, &b.at)));
            self.generated.records.units.push(UnitRecord {
                group: group.to_owned(),
                sources,
                module,
                types,
            });
        }
        Ok(())
    }
}

/// Kinds that share types cannot differ in what those types have.
fn check_same_parts(members: &[Member<'_>]) -> Result<(), Error> {
    let left_out = |member: &Member<'_>| {
        [Part::Factories, Part::Readiness, Part::Docs].map(|part| {
            member
                .settings
                .any(|options| options.without.contains(&part))
        })
    };
    match members
        .array_windows()
        .find(|[one, other]| left_out(one) != left_out(other))
    {
        Some([one, other]) => Err(other.overrides[0].blame(Error::new(
            format!(
                "{} and {} share their types, but differ in `without`",
                one.kind.name, other.kind.name
            ),
            "leave the same parts out of both, or give one another module",
        ))),
        None => Ok(()),
    }
}
