//! Makes one type of many: first those that the lock has together, then those of equal shape.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::model::{Body, Field, Origin, Presence, Shape, Type, TypeId, Unit};
use crate::record::{self, Record};
use crate::selector::Step;

pub(crate) fn merge<'k>(
    unit: &Unit<'k>,
    mut types: Vec<Type<'k>>,
    records: &[Record],
) -> Vec<Type<'k>> {
    let recorded = record::by_path(records);
    for one in types.iter_mut().filter(|_| !recorded.is_empty()) {
        one.record = recorded
            .get(record::path(unit, one.site(), one.origin).as_str())
            .copied();
    }
    let mut merger = Merger {
        merged_into: (0..types.len()).collect(),
        types,
    };
    merger.reunite_recorded(records);
    merger.merge_equal();
    merger.compact()
}

struct Merger<'k> {
    types: Vec<Type<'k>>,
    merged_into: Vec<TypeId>,
}

/// What two types must share to be one. Docs, bounds and defaults are not part of it, but for the default of a required
/// field, whose getter is promised.
#[derive(PartialEq, Eq, Hash)]
enum Signature<'k> {
    Struct(Vec<FieldSignature<'k>>),
    /// Structs with no fields say nothing by their shape, so they go by the field that holds them.
    Empty(Option<&'k str>),
    Enum(Vec<&'k str>, bool),
}

#[derive(PartialEq, Eq, Hash)]
struct FieldSignature<'k> {
    name: &'k str,
    shape: Shape,
    presence: Presence,
    default: Option<String>,
    rename: Option<&'k str>,
}

impl<'k> Merger<'k> {
    fn find(&self, mut id: TypeId) -> TypeId {
        while self.merged_into[id] != id {
            id = self.merged_into[id];
        }
        id
    }

    /// Paths that shared a type go on sharing it, unless a field that it had now has two types. Then the largest part
    /// keeps the name.
    fn reunite_recorded(&mut self, records: &[Record]) {
        let mut groups = BTreeMap::<usize, Vec<TypeId>>::new();
        for (id, one) in self.types.iter().enumerate() {
            if let Some(record) = one.record {
                groups.entry(record).or_default().push(id);
            }
        }
        let heights = self.heights();
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by_key(|(_, members)| members.iter().map(|&id| heights[id]).max());
        for (record, members) in groups {
            self.settle_fields(&records[record], &members);
            let mut parts: Vec<TypeId> = Vec::new();
            for id in members {
                let id = self.find(id);
                match parts.iter().find(|&&part| self.can_widen(part, id)) {
                    Some(&part) => self.unite(part, id),
                    None => parts.push(id),
                }
            }
            let keeper = parts.iter().copied().rev().max_by_key(|&part| {
                (
                    self.types[part].rename.is_none(),
                    self.types[part].sites.len(),
                )
            });
            parts
                .into_iter()
                .filter(|part| Some(*part) != keeper)
                .for_each(|part| self.types[part].record = None);
        }
    }

    /// A new field on which the paths of a recorded type disagree becomes JSON, so that the type stays one.
    fn settle_fields(&mut self, record: &Record, members: &[TypeId]) {
        let members: Vec<TypeId> = members.iter().map(|&id| self.find(id)).collect();
        let is_renamed = |one: &Type<'_>| one.rename.is_some_and(|name| name != record.name);
        let is_shared = |id: &&TypeId| !is_renamed(&self.types[**id]);
        let (mut first, mut mixed) = (HashMap::<&str, &Shape>::new(), HashSet::new());
        for (name, field) in members
            .iter()
            .filter(is_shared)
            .flat_map(|&id| self.types[id].fields())
        {
            let is_open = !record.members.contains_key(name)
                || record.mixed.iter().any(|known| known == name);
            if is_open && !self.can_unify(first.entry(name).or_insert(&field.shape), &field.shape) {
                mixed.insert(name);
            }
        }
        let is_split = members.iter().filter(is_shared).count() < members.len();
        for id in members {
            let is_renamed = is_renamed(&self.types[id]);
            let Body::Struct(fields) = &mut self.types[id].body else {
                continue;
            };
            for (name, field) in fields {
                field.had_default = record.defaults.iter().any(|known| known == name);
                let was_mixed = !is_split && record.mixed.iter().any(|known| known == name);
                if was_mixed || (!is_renamed && mixed.contains(name)) {
                    (field.shape, field.is_mixed) = (Shape::Json, true);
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

    fn can_widen(&self, one: TypeId, other: TypeId) -> bool {
        let (one, other) = (self.find(one), self.find(other));
        let (a, b) = (&self.types[one], &self.types[other]);
        one == other
            || (a.origin == Origin::Inline
                && b.origin == Origin::Inline
                && agree(a.record, b.record)
                && agree(a.rename, b.rename)
                && match (&a.body, &b.body) {
                    (Body::Struct(a), Body::Struct(b)) => a.iter().all(|(name, field)| {
                        b.get(name)
                            .is_none_or(|other| self.can_unify(&field.shape, &other.shape))
                    }),
                    (Body::Enum { .. }, Body::Enum { .. }) => true,
                    _ => false,
                })
    }

    fn can_unify(&self, one: &Shape, other: &Shape) -> bool {
        match (one, other) {
            (Shape::Named(one), Shape::Named(other)) => self.can_widen(*one, *other),
            (Shape::List(one), Shape::List(other))
            | (Shape::Map(one), Shape::Map(other))
            | (Shape::Nullable(one), Shape::Nullable(other)) => self.can_unify(one, other),
            (Shape::Extern(a, one), Shape::Extern(b, other)) => {
                a == b && self.can_unify(one, other)
            }
            _ => one == other,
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
        into.rename = into.rename.or(from.rename);
        into.record = into.record.or(from.record);
        let mut children = Vec::new();
        match (
            &mut into.body,
            std::mem::replace(&mut from.body, Body::Struct(BTreeMap::new())),
        ) {
            (Body::Struct(fields), Body::Struct(others)) => children = unite_fields(fields, others),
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
        for (kept, other) in children {
            self.unite(kept, other);
        }
    }

    /// How many inline types lie below each type. Equal types are equally high, and their children are lower.
    fn heights(&self) -> Vec<usize> {
        fn height(merger: &Merger<'_>, id: TypeId, known: &mut [usize]) -> usize {
            if known[id] == 0 {
                known[id] = 1;
                let children = merger.types[id].children().map(|child| merger.find(child));
                let inline = children.filter(|&child| merger.types[child].origin == Origin::Inline);
                known[id] = 1 + inline
                    .map(|child| height(merger, child, known))
                    .max()
                    .unwrap_or(0);
            }
            known[id]
        }
        let mut known = vec![0; self.types.len()];
        (0..self.types.len())
            .map(|id| height(self, id, &mut known))
            .collect()
    }

    fn merge_equal(&mut self) {
        let (heights, reachable) = (self.heights(), self.reachable());
        let mut levels = BTreeMap::<usize, Vec<TypeId>>::new();
        for id in (0..self.types.len())
            .filter(|&id| reachable[id] && self.types[id].origin == Origin::Inline)
        {
            levels.entry(heights[id]).or_default().push(id);
        }
        for mut level in levels.into_values() {
            // Those with a name go first, so that the others can join them.
            level.sort_by_key(|&id| {
                (
                    self.types[id].record.is_none(),
                    self.types[id].rename.is_none(),
                )
            });
            let mut buckets = HashMap::<Signature<'k>, Vec<TypeId>>::new();
            for id in level {
                let bucket = buckets.entry(self.signature(id)).or_default();
                match self.host(bucket, id) {
                    Some(host) => self.unite(host, id),
                    None => bucket.push(id),
                }
            }
        }
    }

    /// Which of the equal types a newcomer joins: by preference one that stands under a field of the same name.
    fn host(&self, equals: &[TypeId], id: TypeId) -> Option<TypeId> {
        let newcomer = &self.types[id];
        let takes = |host: &&TypeId| {
            let host = &self.types[**host];
            let keeps_getters = |(name, field): (&str, &Field<'_>)| {
                field.default().is_none_or(|default| {
                    newcomer.field(name).and_then(Field::default) == Some(default)
                })
            };
            newcomer.record.is_none()
                && (newcomer.rename.is_none() || newcomer.rename == host.rename)
                && (host.record.is_none() || host.fields().all(keeps_getters))
        };
        let field = newcomer.site().place.field();
        let mut hosts = equals.iter().filter(takes).copied();
        let is_namesake = |&host: &TypeId| {
            self.types[host]
                .sites
                .iter()
                .any(|site| site.place.field() == field)
        };
        hosts
            .clone()
            .filter(|_| equals.len() > 1)
            .find(is_namesake)
            .or(hosts.next())
    }

    fn signature(&self, id: TypeId) -> Signature<'k> {
        let one = &self.types[id];
        match &one.body {
            Body::Struct(fields) if fields.is_empty() => Signature::Empty(one.site().place.field()),
            Body::Struct(fields) => {
                let entry = |(name, field): (&&'k str, &Field<'k>)| {
                    let mut shape = field.shape.clone();
                    shape
                        .named()
                        .into_iter()
                        .for_each(|child| shape.set_named(self.find(child)));
                    let default = field
                        .default()
                        .filter(|_| field.presence == Presence::Defaulted);
                    FieldSignature {
                        name,
                        shape,
                        presence: field.presence,
                        default: default.map(ToString::to_string),
                        rename: field.rename,
                    }
                };
                Signature::Struct(fields.iter().map(entry).collect())
            }
            Body::Enum { values, open } => {
                let mut values = values.clone();
                values.sort_unstable();
                Signature::Enum(values, *open)
            }
        }
    }

    /// Drops the types that were folded into others, and numbers the rest in the order of their first path.
    fn compact(self) -> Vec<Type<'k>> {
        let (reachable, mut numbers, mut order) = (self.reachable(), HashMap::new(), Vec::new());
        let renumbered: Vec<TypeId> = (0..self.types.len())
            .map(|id| {
                *numbers.entry(self.find(id)).or_insert_with(|| {
                    order.extend(reachable[self.find(id)].then(|| self.find(id)));
                    order.len().saturating_sub(1)
                })
            })
            .collect();
        let mut types: Vec<_> = self.types.into_iter().map(Some).collect();
        let mut kept: Vec<Type<'k>> = order
            .into_iter()
            .filter_map(|id| types[id].take())
            .collect();
        for one in &mut kept {
            one.sites.sort_by_cached_key(|site| {
                (
                    site.route.first() == Some(&Step::Field("status")),
                    site.route.len(),
                    site.root,
                    site.place.to_string(),
                )
            });
            for field in one.fields_mut() {
                field
                    .shape
                    .named()
                    .into_iter()
                    .for_each(|child| field.shape.set_named(renumbered[child]));
            }
        }
        kept
    }
}

fn agree<T: PartialEq>(one: Option<T>, other: Option<T>) -> bool {
    one.is_none() || other.is_none() || one == other
}

/// Gives the pairs of types that must now be one too.
fn unite_fields<'k>(
    fields: &mut BTreeMap<&'k str, Field<'k>>,
    others: BTreeMap<&'k str, Field<'k>>,
) -> Vec<(TypeId, TypeId)> {
    for (_, field) in fields
        .iter_mut()
        .filter(|(name, _)| !others.contains_key(*name))
    {
        field.presence = Presence::Optional;
    }
    let mut children = Vec::new();
    for (name, mut other) in others {
        let Some(field) = fields.get_mut(name) else {
            fields.insert(
                name,
                Field {
                    presence: Presence::Optional,
                    ..other
                },
            );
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
