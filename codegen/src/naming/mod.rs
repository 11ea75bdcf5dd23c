//! Gives every type its name in each module that uses it. This pass sees all names at once.

mod candidates;
pub(crate) mod ident;
pub(crate) mod members;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::Error;
use crate::model::{Module, ModuleId, Origin, Site, Type, TypeId, Unit};
use crate::record::{self, Record};
use crate::selector::Step;

pub(crate) struct Names {
    /// For each type, all that the lock keeps of it.
    pub(crate) records: Vec<Record>,
    /// For each root, its type.
    pub(crate) roots: Vec<TypeId>,
    /// For each type, the module that defines it.
    pub(crate) homes: Vec<ModuleId>,
    /// For each module, the types that it uses and what it calls them.
    pub(crate) visible: Vec<BTreeMap<TypeId, String>>,
    /// For each module, `KindSpec` and `KindStatus` where those types have another name.
    pub(crate) aliases: Vec<BTreeMap<String, TypeId>>,
}

pub(crate) fn name(
    unit: &Unit<'_>,
    types: &[Type<'_>],
    recorded: &[Record],
) -> Result<Names, Error> {
    let users = users(unit, types);
    let mut scopes = Scopes {
        unit,
        users: &users,
        taken: vec![HashMap::new(); unit.modules.len()],
        names: vec![None; types.len()],
        numbers: HashMap::new(),
    };
    scopes.name_pinned(types, recorded)?;
    let aliases = scopes.reserve_sections(types);
    scopes.name_the_rest(types);

    let roots = (0..types.len())
        .filter(|&id| types[id].origin == Origin::Root)
        .collect();
    let mut names = Names {
        records: Vec::new(),
        roots,
        homes: Vec::new(),
        visible: vec![BTreeMap::new(); unit.modules.len()],
        aliases,
    };
    for (id, one) in types.iter().enumerate() {
        let name = scopes.names[id].clone().unwrap_or_default();
        let has_it = |module: &&ModuleId| scopes.taken[**module].get(&key(&name)) == Some(&id);
        let home = own_module(unit, one)
            .iter()
            .chain(&users[id])
            .find(has_it)
            .copied()
            .unwrap_or(0);
        for &module in &users[id] {
            // Only a recorded name can be taken here: by a namesake from another version, met through a widened type.
            let qualified = format!("{name}{}", ident::camel_word(unit.modules[home].version));
            let local = if scopes.claim(module, &name, id) {
                name.clone()
            } else {
                scopes.claim_numbered(&[module], &qualified, id)
            };
            names.visible[module].insert(id, local);
        }
        let mut at: Vec<String> = one
            .sites
            .iter()
            .map(|site| record::path(unit, site, one.origin))
            .collect();
        at.sort();
        let described = members::describe(one, types, one.record.map(|index| &recorded[index]))?;
        names.records.push(Record {
            name,
            at,
            ..described
        });
        names.homes.push(home);
    }
    for (aliases, visible) in names.aliases.iter_mut().zip(&names.visible) {
        aliases.retain(|alias, id| visible.get(id) != Some(alias));
    }
    Ok(names)
}

/// The module of a named definition's own group and version, if that is generated too.
fn own_module(unit: &Unit<'_>, one: &Type<'_>) -> Option<ModuleId> {
    let place = &one.site().place;
    let is_own = |module: &Module<'_>| {
        let label = module
            .group
            .split('.')
            .next()
            .filter(|label| !label.is_empty())
            .unwrap_or("core");
        module.version == place.version && label == place.group
    };
    unit.modules
        .iter()
        .position(is_own)
        .filter(|_| one.origin == Origin::Definition)
}

/// For each type, the modules that use it.
fn users(unit: &Unit<'_>, types: &[Type<'_>]) -> Vec<BTreeSet<ModuleId>> {
    let start = |(id, one): (TypeId, &Type<'_>)| match one.origin {
        Origin::Root => Some((id, unit.roots[one.site().root].module)),
        _ => Some((id, own_module(unit, one)?)),
    };
    let mut pending: Vec<_> = types.iter().enumerate().filter_map(start).collect();
    let mut users = vec![BTreeSet::new(); types.len()];
    while let Some((id, module)) = pending.pop() {
        if users[id].insert(module) {
            pending.extend(types[id].children().map(|child| (child, module)));
        }
    }
    users
}

/// Two names with one key would give their factories one name.
fn key(name: &str) -> String {
    ident::snake(name)
}

struct Scopes<'a, 'k> {
    unit: &'a Unit<'k>,
    users: &'a [BTreeSet<ModuleId>],
    taken: Vec<HashMap<String, TypeId>>,
    names: Vec<Option<String>>,
    /// The last number given to each stem.
    numbers: HashMap<(Vec<ModuleId>, String), usize>,
}

impl Scopes<'_, '_> {
    fn claim(&mut self, module: ModuleId, name: &str, id: TypeId) -> bool {
        *self.taken[module].entry(key(name)).or_insert(id) == id
    }

    fn claim_all(&mut self, modules: &[ModuleId], name: &str, id: TypeId) -> bool {
        let key = key(name);
        modules.iter().all(|&module| {
            self.taken[module]
                .get(&key)
                .is_none_or(|&holder| holder == id)
        }) && modules.iter().all(|&module| self.claim(module, name, id))
    }

    fn claim_numbered(&mut self, modules: &[ModuleId], stem: &str, id: TypeId) -> String {
        let key = (modules.to_vec(), stem.to_owned());
        let (mut number, mut name) = (
            self.numbers.get(&key).copied().unwrap_or(1),
            stem.to_owned(),
        );
        while !self.claim_all(modules, &name, id) {
            number += 1;
            name = format!("{stem}{number}");
        }
        self.numbers.insert(key, number);
        name
    }

    fn modules(&self, id: TypeId) -> Vec<ModuleId> {
        self.users[id].iter().copied().collect()
    }

    /// The user's names, then the kinds', then the lock's.
    fn name_pinned(&mut self, types: &[Type<'_>], recorded: &[Record]) -> Result<(), Error> {
        for (id, one, name) in types
            .iter()
            .enumerate()
            .filter_map(|(id, one)| Some((id, one, one.rename?)))
        {
            let modules = self.modules(id);
            if !self.claim_all(&modules, name, id) {
                let holder = modules
                    .iter()
                    .find_map(|&module| self.taken[module].get(&key(name)))
                    .unwrap_or(&id);
                let cause = format!(
                    "{} and {} are both renamed to `{name}`, but are different types",
                    types[*holder].site().place,
                    one.site().place
                );
                return Err(Error::new(cause, "give each a name of its own"));
            }
            self.names[id] = Some(name.to_owned());
        }
        for (id, one) in types
            .iter()
            .enumerate()
            .filter(|(_, one)| one.rename.is_none())
        {
            let Some(record) = one
                .record
                .map(|index| &recorded[index])
                .filter(|record| ident::is_plain(&record.name))
            else {
                continue;
            };
            let paths: HashSet<&str> = record.at.iter().map(String::as_str).collect();
            let was_here = |site: &&Site<'_>| {
                paths.contains(record::path(self.unit, site, one.origin).as_str())
            };
            let modules: BTreeSet<_> = one
                .sites
                .iter()
                .filter(was_here)
                .map(|site| self.unit.roots[site.root].module)
                .collect();
            if self.claim_all(&modules.into_iter().collect::<Vec<_>>(), &record.name, id) {
                self.names[id] = Some(record.name.clone());
            }
        }
        for (id, name) in self
            .names
            .clone()
            .into_iter()
            .enumerate()
            .filter_map(|(id, name)| Some((id, name?)))
        {
            for module in self.modules(id) {
                self.claim(module, &name, id);
            }
        }
        for (id, one) in types
            .iter()
            .enumerate()
            .filter(|(_, one)| one.origin == Origin::Root)
        {
            if self.names[id].is_none() {
                self.names[id] = Some(self.claim_numbered(
                    &self.modules(id),
                    &ident::kind(one.site().place.head),
                    id,
                ));
            }
        }
        Ok(())
    }

    fn reserve_sections(&mut self, types: &[Type<'_>]) -> Vec<BTreeMap<String, TypeId>> {
        let mut aliases = vec![BTreeMap::new(); self.unit.modules.len()];
        for (id, one) in types
            .iter()
            .enumerate()
            .filter(|(_, one)| one.origin == Origin::Inline)
        {
            for (site, section) in one
                .sites
                .iter()
                .filter_map(|site| Some((site, candidates::section(site)?)))
            {
                let (module, alias) = (
                    self.unit.roots[site.root].module,
                    format!("{}{section}", ident::kind(site.place.head)),
                );
                if self.claim(module, &alias, id) {
                    aliases[module].insert(alias, id);
                }
            }
        }
        aliases
    }

    /// In each round every type asks for its next candidate. Where several ask for one name, only one that stands higher
    /// than all the others gets it, so that `HTTPRouteRule` and `GRPCRouteRule` are named alike.
    fn name_the_rest(&mut self, types: &[Type<'_>]) {
        let unnamed = (0..types.len()).filter(|&id| self.names[id].is_none());
        let mut waiting: Vec<(TypeId, Vec<String>)> = unnamed
            .map(|id| (id, candidates::candidates(&types[id])))
            .collect();
        let depth = |id: TypeId| {
            let route = &types[id].site().route;
            (
                types[id].origin != Origin::Definition,
                route.first() == Some(&Step::Field("status")),
                route.len(),
            )
        };
        for round in 0..waiting
            .iter()
            .map(|(_, names)| names.len())
            .max()
            .unwrap_or(0)
        {
            let mut asked = HashMap::<(ModuleId, String), Vec<_>>::new();
            let wishes = || {
                waiting
                    .iter()
                    .filter_map(|(id, names)| Some((*id, names.get(round)?)))
            };
            for (id, name) in wishes() {
                self.users[id].iter().for_each(|&module| {
                    asked
                        .entry((module, key(name)))
                        .or_default()
                        .push(depth(id))
                });
            }
            asked.values_mut().for_each(|depths| depths.sort_unstable());
            for (id, name) in wishes() {
                let wins = |&module: &ModuleId| {
                    asked[&(module, key(name))]
                        .get(1)
                        .is_none_or(|second| depth(id) < *second)
                };
                if self.users[id].iter().all(wins) && self.claim_all(&self.modules(id), name, id) {
                    self.names[id] = Some(name.clone());
                }
            }
            waiting.retain(|(id, _)| self.names[*id].is_none());
        }
        for (id, candidates) in waiting {
            let modules = self.modules(id);
            let free = candidates
                .iter()
                .skip(1)
                .find(|name| self.claim_all(&modules, name, id))
                .cloned();
            let stem = candidates
                .get(1)
                .or(candidates.first())
                .map_or("Unnamed", String::as_str);
            self.names[id] = Some(free.unwrap_or_else(|| self.claim_numbered(&modules, stem, id)));
        }
    }
}
