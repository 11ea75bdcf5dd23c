//! Makes one type of many: first those that the lock has together, then those of equal shape.

mod equal;

use std::collections::{BTreeMap, HashMap, HashSet};

use crdsmith_sources::TypeRecord;

use crate::model::{Body, Field, Origin, Presence, Shape, Type, TypeId, Unit};
use crate::record;

pub(crate) fn merge<'k>(
    unit: &Unit<'k>,
    mut types: Vec<Type<'k>>,
    records: &[TypeRecord],
) -> Vec<Type<'k>> {
    let recorded = record::by_path(records);
    if !recorded.is_empty() {
        for ty in &mut types {
            let path = record::path(unit, ty.site(), ty.origin);
            ty.record = recorded.get(path.as_str()).copied();
        }
    }
    let mut merger = Merger {
        merged_into: (0..types.len()).collect(),
        types,
    };
    merger.reunite_recorded(records);
    merger.merge_equal(records);
    merger.compact()
}

/// A union-find over the types, which leaves ids valid until `compact` renumbers them.
struct Merger<'k> {
    types: Vec<Type<'k>>,
    merged_into: Vec<TypeId>,
}

impl<'k> Merger<'k> {
    fn find(&self, mut id: TypeId) -> TypeId {
        while self.merged_into[id] != id {
            id = self.merged_into[id];
        }
        id
    }

    /// Paths that shared a type go on sharing it, unless a field that it had now has two types.
    /// Then the largest part keeps the name.
    fn reunite_recorded(&mut self, records: &[TypeRecord]) {
        let mut groups = vec![Vec::new(); records.len()];
        for (id, ty) in self.types.iter().enumerate() {
            if let Some(record) = ty.record {
                groups[record].push(id);
            }
        }
        // Children go before their parents, whose fields can only agree once those are one.
        let heights = self.heights();
        let mut groups: Vec<_> = records.iter().zip(groups).collect();
        groups.sort_by_key(|(_, members)| members.iter().map(|&id| heights[id]).max());
        for (record, members) in groups {
            self.settle_fields(record, &members);
            let mut parts: Vec<TypeId> = Vec::new();
            for id in members {
                let id = self.find(id);
                match parts.iter().find(|&&part| self.can_widen(part, id)) {
                    Some(&part) => self.unite(part, id),
                    None => parts.push(id),
                }
            }
            let keeper = parts.iter().copied().rev().max_by_key(|&part| {
                let ty = &self.types[part];
                (ty.rename.is_none(), ty.sites.len())
            });
            for part in parts {
                if Some(part) != keeper {
                    self.types[part].record = None;
                }
            }
        }
    }

    /// A new field on which the paths of a recorded type disagree becomes JSON, so that the type
    /// stays one.
    fn settle_fields(&mut self, record: &TypeRecord, members: &[TypeId]) {
        let members: Vec<TypeId> = members.iter().map(|&id| self.find(id)).collect();
        let is_renamed = |ty: &Type<'_>| ty.rename.is_some_and(|name| name != record.name);
        let was_mixed = |name: &str| record.mixed.iter().any(|known| known == name);
        let mut first_shapes = HashMap::<&str, &Shape>::new();
        let mut mixed = HashSet::new();
        let mut is_split = false;
        for &id in &members {
            if is_renamed(&self.types[id]) {
                is_split = true;
                continue;
            }
            for (name, field) in self.types[id].fields() {
                if !record.members.contains_key(name) || was_mixed(name) {
                    let first = first_shapes.entry(name).or_insert(&field.shape);
                    if !self.can_unify(first, &field.shape) {
                        mixed.insert(name);
                    }
                }
            }
        }
        for id in members {
            let is_renamed = is_renamed(&self.types[id]);
            let Body::Struct(fields) = &mut self.types[id].body else {
                continue;
            };
            for (name, field) in fields {
                field.had_default = record.defaults.iter().any(|known| known == name);
                if (!is_split && was_mixed(name)) || (!is_renamed && mixed.contains(name)) {
                    field.shape = Shape::Json;
                    field.is_mixed = true;
                }
            }
        }
    }

    /// Whether each type is still held by a root. One whose field became JSON is not.
    fn reachable(&self) -> Vec<bool> {
        let mut reached = vec![false; self.types.len()];
        let mut pending: Vec<_> = (0..self.types.len())
            .filter(|&id| self.types[id].origin == Origin::Root)
            .collect();
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut reached[id], true) {
                pending.extend(self.types[id].children().map(|child| self.find(child)));
            }
        }
        reached
    }

    /// Whether one type could hold the values of both.
    fn can_widen(&self, a: TypeId, b: TypeId) -> bool {
        if self.find(a) == self.find(b) {
            return true;
        }
        let (a, b) = (&self.types[self.find(a)], &self.types[self.find(b)]);
        a.origin == Origin::Inline
            && b.origin == Origin::Inline
            && a.is_struct() == b.is_struct()
            && agree(a.record, b.record)
            && agree(a.rename, b.rename)
            && a.fields().all(|(name, field)| {
                let other = b.field(name);
                other.is_none_or(|other| self.can_unify(&field.shape, &other.shape))
            })
    }

    fn can_unify(&self, a: &Shape, b: &Shape) -> bool {
        match (a, b) {
            (Shape::Named(a), Shape::Named(b)) => self.can_widen(*a, *b),
            (Shape::List(a), Shape::List(b))
            | (Shape::Map(a), Shape::Map(b))
            | (Shape::Nullable(a), Shape::Nullable(b)) => self.can_unify(a, b),
            (Shape::Extern(x, a), Shape::Extern(y, b)) => x == y && self.can_unify(a, b),
            _ => a == b,
        }
    }

    /// Folds `other` into `kept`, which then holds whatever either could.
    fn unite(&mut self, kept: TypeId, other: TypeId) {
        let (kept, other) = (self.find(kept), self.find(other));
        if kept == other {
            return;
        }
        self.merged_into[other] = kept;
        let Ok([into, from]) = self.types.get_disjoint_mut([kept, other]) else {
            return;
        };
        into.sites.append(&mut from.sites);
        into.derives.append(&mut from.derives);
        into.attributes.append(&mut from.attributes);
        if into.stem.is_empty() {
            into.stem = std::mem::take(&mut from.stem);
        }
        into.rename = into.rename.or(from.rename);
        into.record = into.record.or(from.record);
        let other = std::mem::replace(&mut from.body, Body::Struct(BTreeMap::new()));
        match (&mut into.body, other) {
            (Body::Struct(fields), Body::Struct(others)) => {
                for (kept, other) in unite_fields(fields, others) {
                    self.unite(kept, other);
                }
            }
            (
                Body::Enum { values, open },
                Body::Enum {
                    values: others,
                    open: also_open,
                },
            ) => {
                let known: HashSet<&str> = values.iter().copied().collect();
                values.extend(others.into_iter().filter(|value| !known.contains(value)));
                *open |= also_open;
            }
            _ => {}
        }
    }

    /// How many levels of inline types each type spans. Equal types are equally high.
    fn heights(&self) -> Vec<usize> {
        let mut heights = vec![0; self.types.len()];
        for id in 0..self.types.len() {
            self.height(id, &mut heights);
        }
        heights
    }

    fn height(&self, id: TypeId, heights: &mut [usize]) -> usize {
        if heights[id] == 0 {
            heights[id] = 1;
            let mut below = 0;
            for child in self.types[id].children().map(|child| self.find(child)) {
                if self.types[child].origin == Origin::Inline {
                    below = below.max(self.height(child, heights));
                }
            }
            heights[id] += below;
        }
        heights[id]
    }

    /// Drops the types that were folded into others, and numbers the rest in the order of their
    /// first path.
    fn compact(self) -> Vec<Type<'k>> {
        let reachable = self.reachable();
        let survivors: Vec<TypeId> = (0..self.types.len()).map(|id| self.find(id)).collect();
        let mut old: Vec<_> = self.types.into_iter().map(Some).collect();
        let mut new_ids = vec![0; old.len()];
        let mut kept = Vec::new();
        for &id in &survivors {
            if reachable[id]
                && let Some(ty) = old[id].take()
            {
                new_ids[id] = kept.len();
                kept.push(ty);
            }
        }
        for ty in &mut kept {
            // The first site leads the paths in its docs, and ranks the type among those that want its name.
            ty.sites.sort_by_cached_key(|site| {
                let path = site.path.to_string();
                (site.is_in_status(), site.route.len(), site.root, path)
            });
            for field in ty.fields_mut() {
                field.shape.map_named(&|child| new_ids[survivors[child]]);
            }
        }
        kept
    }
}

fn agree<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
    a.is_none() || b.is_none() || a == b
}

/// Gives the pairs of types that must now be one too.
fn unite_fields<'k>(
    fields: &mut BTreeMap<&'k str, Field<'k>>,
    others: BTreeMap<&'k str, Field<'k>>,
) -> Vec<(TypeId, TypeId)> {
    for (name, field) in fields.iter_mut() {
        if !others.contains_key(name) {
            field.presence = Presence::Optional;
        }
    }
    let mut children = Vec::new();
    for (name, mut other) in others {
        let Some(field) = fields.get_mut(name) else {
            other.presence = Presence::Optional;
            fields.insert(name, other);
            continue;
        };
        children.extend(field.shape.named().zip(other.shape.named()));
        field.schemas.append(&mut other.schemas);
        field.rename = field.rename.or(other.rename);
        field.had_default |= other.had_default;
        field.is_mixed |= other.is_mixed;
        if field.presence != other.presence {
            field.presence = Presence::Optional;
        }
    }
    children
}
