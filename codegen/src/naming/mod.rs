//! Gives every type its name in each module that uses it. This pass sees all names at once.

mod candidates;
pub(crate) mod members;

use std::collections::{BTreeMap, HashMap, HashSet};

use crdsmith_sources::TypeRecord;

use crate::model::{Module, ModuleId, Origin, Type, TypeId, Unit};
use crate::{Error, ident, record};

#[derive(Default)]
pub(crate) struct Names {
    /// For each type, all that the lock keeps of it.
    pub(crate) records: Vec<TypeRecord>,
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
    recorded: &[TypeRecord],
) -> Result<Names, Error> {
    let users = users(unit, types);
    let mut namer = Namer {
        unit,
        types,
        users: &users,
        taken: HashMap::new(),
        names: vec![None; types.len()],
        numbers: HashMap::new(),
    };
    namer.name_renamed()?;
    namer.name_recorded(recorded);
    namer.name_roots();
    let mut names = Names {
        visible: vec![BTreeMap::new(); unit.modules.len()],
        aliases: namer.reserve_sections(),
        ..Names::default()
    };
    namer.name_the_rest();

    for (id, ty) in types.iter().enumerate() {
        let name = namer.names[id].clone().unwrap_or_default();
        let mut modules = own_module(unit, ty).into_iter().chain(users[id].clone());
        let home = modules.find(|&module| namer.holder(module, &name) == Some(id));
        let home = home.unwrap_or(0);
        for &module in &users[id] {
            // Only a recorded name can be taken here: by a namesake from another version, met
            // through a widened type.
            let local = if namer.claim(&[module], &name, id) {
                name.clone()
            } else {
                let version = ident::camel_word(unit.modules[home].version);
                namer.claim_numbered(&[module], &format!("{name}{version}"), id)
            };
            names.visible[module].insert(id, local);
        }
        let mut record = members::describe(ty, types, ty.record.map(|index| &recorded[index]))?;
        record.name = name;
        for site in &ty.sites {
            record.at.push(record::path(unit, site, ty.origin));
        }
        record.at.sort();
        names.records.push(record);
        names.homes.push(home);
        if ty.origin == Origin::Root {
            names.roots.push(id);
        }
    }
    for (aliases, visible) in names.aliases.iter_mut().zip(&names.visible) {
        aliases.retain(|alias, id| visible.get(id) != Some(alias));
    }
    Ok(names)
}

/// The module of a named definition's own group and version, if that is generated too.
fn own_module(unit: &Unit<'_>, ty: &Type<'_>) -> Option<ModuleId> {
    if ty.origin != Origin::Definition {
        return None;
    }
    let path = &ty.site().path;
    unit.modules
        .iter()
        .position(|Module { group, version, .. }| {
            let label = group.split('.').next().filter(|label| !label.is_empty());
            *version == path.version && label.unwrap_or("core") == path.group
        })
}

/// For each type, the modules that use it, in order.
fn users(unit: &Unit<'_>, types: &[Type<'_>]) -> Vec<Vec<ModuleId>> {
    let mut pending = Vec::new();
    for (id, ty) in types.iter().enumerate() {
        if ty.origin == Origin::Root {
            pending.push((id, unit.roots[ty.site().root].module));
        } else if let Some(module) = own_module(unit, ty) {
            pending.push((id, module));
        }
    }
    let mut users = vec![Vec::new(); types.len()];
    while let Some((id, module)) = pending.pop() {
        if let Err(position) = users[id].binary_search(&module) {
            users[id].insert(position, module);
            pending.extend(types[id].children().map(|child| (child, module)));
        }
    }
    users
}

/// Two names with one key would give their factories one name.
fn key(name: &str) -> String {
    ident::snake(name)
}

struct Namer<'a, 'k> {
    unit: &'a Unit<'k>,
    types: &'a [Type<'k>],
    users: &'a [Vec<ModuleId>],
    /// The type that holds each key in each module.
    taken: HashMap<(ModuleId, String), TypeId>,
    names: Vec<Option<String>>,
    /// The last number given to each stem.
    numbers: HashMap<(Vec<ModuleId>, String), usize>,
}

impl Namer<'_, '_> {
    fn holder(&self, module: ModuleId, name: &str) -> Option<TypeId> {
        self.taken.get(&(module, key(name))).copied()
    }

    /// Takes a name in all of `modules`, unless another type has it in one.
    fn claim(&mut self, modules: &[ModuleId], name: &str, id: TypeId) -> bool {
        let key = key(name);
        let slots = modules.iter().map(|&module| (module, key.clone()));
        let is_free = |slot| self.taken.get(&slot).is_none_or(|&holder| holder == id);
        if !slots.clone().all(is_free) {
            return false;
        }
        self.taken.extend(slots.map(|slot| (slot, id)));
        true
    }

    /// Gives a type a name, if that is free in each module that uses the type.
    fn try_name(&mut self, id: TypeId, name: &str) -> bool {
        let is_free = self.claim(&self.users[id], name, id);
        if is_free {
            self.names[id] = Some(name.to_owned());
        }
        is_free
    }

    fn claim_numbered(&mut self, modules: &[ModuleId], stem: &str, id: TypeId) -> String {
        let key = (modules.to_vec(), stem.to_owned());
        let mut number = self.numbers.get(&key).copied().unwrap_or(1);
        let mut name = stem.to_owned();
        while !self.claim(modules, &name, id) {
            number += 1;
            name = format!("{stem}{number}");
        }
        self.numbers.insert(key, number);
        name
    }

    fn name_renamed(&mut self) -> Result<(), Error> {
        for (id, ty) in self.types.iter().enumerate() {
            let Some(name) = ty.rename else { continue };
            if !self.try_name(id, name) {
                let mut modules = self.users[id].iter();
                let holder = modules.find_map(|&module| self.holder(module, name));
                let message = format!(
                    "{} and {} are both renamed to `{name}`, but are different types",
                    self.types[holder.unwrap_or(id)].site().path,
                    ty.site().path
                );
                return Err(Error::new(message, "give each a name of its own"));
            }
        }
        Ok(())
    }

    /// A type first takes its name in the modules where it had it, and only then in any new ones.
    fn name_recorded(&mut self, recorded: &[TypeRecord]) {
        for (id, ty) in self.types.iter().enumerate() {
            let Some(index) = ty.record else { continue };
            let TypeRecord { name, at, .. } = &recorded[index];
            if ty.rename.is_some() || !ident::is_plain(name) {
                continue;
            }
            let paths: HashSet<&str> = at.iter().map(String::as_str).collect();
            let mut modules = Vec::new();
            for site in &ty.sites {
                if paths.contains(record::path(self.unit, site, ty.origin).as_str()) {
                    modules.push(self.unit.roots[site.root].module);
                }
            }
            if self.claim(&modules, name, id) {
                self.names[id] = Some(name.clone());
            }
        }
        for (id, name) in self.names.clone().into_iter().enumerate() {
            let Some(name) = name else { continue };
            for &module in &self.users[id] {
                self.claim(&[module], &name, id);
            }
        }
    }

    fn name_roots(&mut self) {
        for (id, ty) in self.types.iter().enumerate() {
            if ty.origin == Origin::Root && self.names[id].is_none() {
                let kind = ident::kind(ty.site().path.head);
                self.names[id] = Some(self.claim_numbered(&self.users[id], &kind, id));
            }
        }
    }

    /// Takes `KindSpec` and `KindStatus` in each module.
    fn reserve_sections(&mut self) -> Vec<BTreeMap<String, TypeId>> {
        let mut aliases = vec![BTreeMap::new(); self.unit.modules.len()];
        for (id, ty) in self.types.iter().enumerate() {
            for site in &ty.sites {
                if ty.origin == Origin::Inline
                    && let Some(section) = candidates::section(site)
                {
                    let module = self.unit.roots[site.root].module;
                    let alias = ident::kind(site.path.head) + section;
                    if self.claim(&[module], &alias, id) {
                        aliases[module].insert(alias, id);
                    }
                }
            }
        }
        aliases
    }

    /// In each round every type asks for its next candidate. Those that get none take any that is
    /// still free, or a number.
    fn name_the_rest(&mut self) {
        let mut waiting = Vec::new();
        for (id, ty) in self.types.iter().enumerate() {
            if self.names[id].is_none() {
                waiting.push((id, candidates::candidates(ty)));
            }
        }
        let rounds = waiting.iter().map(|(_, names)| names.len()).max();
        for round in 0..rounds.unwrap_or(0) {
            let requests: Vec<_> = waiting
                .iter()
                .filter_map(|(id, names)| Some((*id, names.get(round)?)))
                .collect();
            self.grant(&requests);
            waiting.retain(|(id, _)| self.names[*id].is_none());
        }
        for (id, names) in waiting {
            if !names[1..].iter().any(|name| self.try_name(id, name)) {
                let stem = names.get(1).unwrap_or(&names[0]);
                self.names[id] = Some(self.claim_numbered(&self.users[id], stem, id));
            }
        }
    }

    /// Where several types ask for one name, it goes only to one that is less deep than all the
    /// others. So `HTTPRouteRule` and `GRPCRouteRule` are named alike, and neither is `Rule`.
    fn grant(&mut self, requests: &[(TypeId, &String)]) {
        let types = self.types;
        let depth = |id: TypeId| {
            let (ty, site) = (&types[id], types[id].site());
            (
                ty.origin != Origin::Definition,
                site.is_in_status(),
                site.route.len(),
            )
        };
        let mut rivals = HashMap::<(ModuleId, String), Vec<TypeId>>::new();
        for &(id, name) in requests {
            for &module in &self.users[id] {
                rivals.entry((module, key(name))).or_default().push(id);
            }
        }
        for &(id, name) in requests {
            let modules = self.users[id].iter();
            let mut others = modules.flat_map(|&module| &rivals[&(module, key(name))]);
            if others.all(|&other| other == id || depth(id) < depth(other)) {
                self.try_name(id, name);
            }
        }
    }
}
