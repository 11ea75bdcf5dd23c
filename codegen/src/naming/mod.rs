//! Gives every type its name in each module that uses it. This pass sees all names at once.

mod candidates;
pub(crate) mod families;
pub(crate) mod members;
mod shapes;
mod words;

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

/// For each type, the struct that holds it, if only one does.
fn sole_holders(types: &[Type<'_>]) -> Vec<Option<TypeId>> {
    let mut holders = vec![Vec::new(); types.len()];
    for (id, ty) in types.iter().enumerate() {
        for child in ty.children() {
            if holders[child].last() != Some(&id) {
                holders[child].push(id);
            }
        }
    }
    let sole = |all: &Vec<TypeId>| all.first().copied().filter(|_| all.len() == 1);
    holders.iter().map(sole).collect()
}

/// A name that a type asks for.
struct Request<'a> {
    id: TypeId,
    name: &'a str,
    /// The type has another candidate after this one.
    has_more: bool,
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
                    && let Some(alias) = words::section_name(site)
                {
                    let module = self.unit.roots[site.root].module;
                    if self.claim(&[module], &alias, id) {
                        aliases[module].insert(alias, id);
                    }
                }
            }
        }
        aliases
    }

    /// In each round every type asks for its next candidate. Those that get none take any that is
    /// still free, or a last resort.
    fn name_the_rest(&mut self) {
        let mut waiting = Vec::new();
        for (id, ty) in self.types.iter().enumerate() {
            if self.names[id].is_none() {
                waiting.push((id, candidates::candidates(ty)));
            }
        }
        let rounds = waiting.iter().map(|(_, names)| names.len()).max();
        for round in 0..rounds.unwrap_or(0) {
            let mut requests = Vec::new();
            for (id, names) in &waiting {
                if let Some(name) = names.get(round) {
                    let has_more = round + 1 < names.len();
                    requests.push(Request {
                        id: *id,
                        name,
                        has_more,
                    });
                }
            }
            self.grant(&requests);
            waiting.retain(|(id, _)| self.names[*id].is_none());
        }
        let holders = sole_holders(self.types);
        for (id, names) in waiting {
            let mut names_then_first = names[1..].iter().chain(&names[..1]);
            if !names_then_first.any(|name| self.try_name(id, name)) {
                self.name_as_last_resort(id, &names, holders[id]);
            }
        }
    }

    /// By the struct that holds the type, by how it differs from its namesake, or with a number.
    fn name_as_last_resort(&mut self, id: TypeId, taken: &[String], holder: Option<TypeId>) {
        let mut modules = self.users[id].iter();
        let rival = modules.find_map(|&module| self.holder(module, &taken[0]));
        let names = candidates::last_resorts(
            &self.types[id],
            holder.and_then(|holder| self.names[holder].as_deref()),
            &taken[0],
            &self.types[rival.unwrap_or(id)],
        );
        if !names.iter().any(|name| self.try_name(id, name)) {
            let stem = taken.get(1).unwrap_or(&taken[0]);
            self.names[id] = Some(self.claim_numbered(&self.users[id], stem, id));
        }
    }

    /// Where several types ask for one name, it goes only to one that has no other to ask for, or
    /// that is less deep than all the others. So `HTTPRouteRule` and `GRPCRouteRule` are named
    /// alike, and neither is `Rule`.
    fn grant(&mut self, requests: &[Request<'_>]) {
        let types = self.types;
        let rank = |request: &Request<'_>| {
            let ty = &types[request.id];
            (
                ty.origin != Origin::Definition,
                request.has_more,
                ty.site().is_in_status(),
                ty.site().route.len(),
            )
        };
        let mut rivals = HashMap::<(ModuleId, String), Vec<&Request<'_>>>::new();
        for request in requests {
            for &module in &self.users[request.id] {
                let slot = (module, key(request.name));
                rivals.entry(slot).or_default().push(request);
            }
        }
        for request in requests {
            let modules = self.users[request.id].iter();
            let mut others = modules.flat_map(|&module| &rivals[&(module, key(request.name))]);
            if others.all(|other| other.id == request.id || rank(request) < rank(other)) {
                self.try_name(request.id, request.name);
            }
        }
    }
}
