//! Makes one type of those that have one shape, as far as one name is true of them all.

use std::cmp::Reverse;
use std::collections::HashMap;

use crdsmith_sources::TypeRecord;

use super::Merger;
use crate::ident;
use crate::model::{Body, Field, Origin, Presence, Shape, Type, TypeId};
use crate::naming::families::{self, Family, Place};

/// What two types must share to be one. Docs, bounds and defaults are not part of it, but for the
/// default of a required field, whose getter is promised.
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
    /// Works from the roots down. Types that become one take their fields along, so keeping two
    /// small types apart never makes two of a large one that holds them.
    pub(super) fn merge_equal(&mut self, records: &[TypeRecord]) {
        let mut holders = vec![0; self.types.len()];
        for id in 0..self.types.len() {
            for child in self.types[id].children() {
                holders[self.find(child)] = id;
            }
            let ty = &mut self.types[id];
            let recorded = ty.record.map(|index| records[index].name.as_str());
            if let Some(name) = ty.rename.or(recorded.filter(|name| ident::is_plain(name))) {
                ty.stem = name.to_owned();
            } else if ty.origin != Origin::Inline {
                ty.stem = ident::kind(ty.site().path.head);
            }
        }
        for mut equals in self.equal_shapes() {
            equals.retain(|&id| self.find(id) == id);
            // Those with a name go first, so that the others can join them.
            equals.sort_by_key(|&id| {
                let ty = &self.types[id];
                (ty.record.is_none(), ty.rename.is_none())
            });
            self.merge_shape(&equals, &holders);
        }
    }

    fn merge_shape(&mut self, equals: &[TypeId], holders: &[TypeId]) {
        let (mut named, mut unnamed) = (Vec::new(), Vec::new());
        for &id in equals {
            match self.named_target(&named, &self.place(id, holders[id])) {
                Some(target) => self.unite(target, id),
                None if self.types[id].stem.is_empty() => unnamed.push(id),
                None => named.push(id),
            }
        }
        let places = unnamed.iter().map(|&id| self.place(id, holders[id]));
        for Family { stem, members } in families::families(&places.collect::<Vec<_>>()) {
            let mut parts: Vec<TypeId> = Vec::new();
            for id in members {
                let place = self.place(id, holders[id]);
                match parts.iter().find(|&&part| self.can_join(&place, part)) {
                    Some(&part) => self.unite(part, id),
                    None => parts.push(id),
                }
            }
            for part in parts {
                self.types[part].stem.clone_from(&stem);
            }
        }
    }

    fn place(&self, id: TypeId, holder: TypeId) -> Place<'_, 'k> {
        let id = self.find(id);
        Place {
            id,
            ty: &self.types[id],
            holder: &self.types[self.find(holder)].stem,
        }
    }

    /// Which of the named types `new` joins: by preference one under a field of the same name.
    fn named_target(&self, named: &[TypeId], new: &Place<'_, 'k>) -> Option<TypeId> {
        let mut targets = named.to_vec();
        targets.retain(|&id| self.can_join(new, id));
        if let [only] = targets[..] {
            return Some(only);
        }
        let namesake = targets
            .iter()
            .find(|&&id| has_same_field(new.ty, &self.types[id]));
        namesake.or(targets.first()).copied()
    }

    /// No type may lose its name by joining another, take a recorded one that is false of it, or
    /// cost a recorded type a getter. The same goes for the types of their fields.
    fn can_join(&self, new: &Place<'_, 'k>, target: TypeId) -> bool {
        let target_id = self.find(target);
        if new.id == target_id {
            return true;
        }
        let target = &self.types[target_id];
        let keeps_name = match (new.ty.rename, target.rename) {
            (Some(own), Some(other)) => own == other,
            (Some(_), None) => target.record.is_none(),
            (None, _) => true,
        };
        if new.ty.record.is_some() || !keeps_name {
            return false;
        }
        if target.record.is_some() && !(keeps_getters(new.ty, target) && suits(new, target)) {
            return false;
        }
        new.ty.fields().all(|(name, field)| {
            let other = target.field(name).and_then(|other| other.shape.named());
            match (field.shape.named(), other) {
                (Some(child), Some(other)) => self.can_join(&self.place(child, target_id), other),
                _ => true,
            }
        })
    }

    /// The inline types, by shape. Each shape comes after those that hold it.
    fn equal_shapes(&self) -> Vec<Vec<TypeId>> {
        let (heights, reachable) = (self.heights(), self.reachable());
        let mut inline: Vec<TypeId> = (0..self.types.len())
            .filter(|&id| reachable[id] && self.types[id].origin == Origin::Inline)
            .collect();
        // From the leaves up, so that a signature can name each child by the first of its shape.
        inline.sort_by_key(|&id| heights[id]);
        let mut firsts: Vec<TypeId> = (0..self.types.len()).collect();
        let mut shapes = HashMap::<_, Vec<TypeId>>::new();
        for id in inline {
            let equals = shapes.entry(self.signature(id, &firsts)).or_default();
            equals.push(id);
            firsts[id] = equals[0];
        }
        let mut shapes: Vec<_> = shapes.into_values().collect();
        shapes.sort_by_key(|equals| (Reverse(heights[equals[0]]), equals[0]));
        shapes
    }

    fn signature(&self, id: TypeId, firsts: &[TypeId]) -> Signature<'k> {
        let ty = &self.types[id];
        if let Body::Enum { values, open } = &ty.body {
            let mut values = values.clone();
            values.sort_unstable();
            return Signature::Enum(values, *open);
        }
        let mut fields = Vec::new();
        for (name, field) in ty.fields() {
            let mut shape = field.shape.clone();
            shape.map_named(&|child| firsts[self.find(child)]);
            let default = match field.presence {
                Presence::Defaulted => field.default().map(ToString::to_string),
                Presence::Required | Presence::Optional => None,
            };
            fields.push(FieldSignature {
                name,
                shape,
                presence: field.presence,
                default,
                rename: field.rename,
            });
        }
        if fields.is_empty() {
            return Signature::Empty(ty.site().path.field());
        }
        Signature::Struct(fields)
    }
}

fn keeps_getters(new: &Type<'_>, recorded: &Type<'_>) -> bool {
    recorded.fields().all(|(name, field)| {
        field.default().is_none() || field.default() == new.field(name).and_then(Field::default)
    })
}

/// Whether a recorded type's name may go to `new`. The user's choice goes wherever its field does,
/// and any name goes with its path into a new version of the kind.
fn suits(new: &Place<'_, '_>, recorded: &Type<'_>) -> bool {
    if new.fits(&recorded.stem) {
        return true;
    }
    if recorded.rename.is_some() && (new.ty.rename.is_some() || has_same_field(new.ty, recorded)) {
        return true;
    }
    new.ty.sites.iter().all(|site| {
        let mut paths = recorded.sites.iter().map(|old| &old.path);
        paths.any(|old| old.head == site.path.head && old.steps == site.path.steps)
    })
}

fn has_same_field(new: &Type<'_>, other: &Type<'_>) -> bool {
    let field = new.site().path.field();
    other.sites.iter().any(|site| site.path.field() == field)
}
