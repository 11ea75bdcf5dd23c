//! Boxes the fields by which a struct holds itself. Only OpenAPI documents have any.

use std::collections::HashSet;

use crate::model::{Field, Origin, Presence, Shape, Type, TypeId};

pub(crate) fn break_cycles(types: &mut [Type<'_>]) {
    if types.iter().all(|ty| ty.origin != Origin::Definition) {
        return;
    }
    let mut holders = vec![Vec::new(); types.len()];
    for (id, ty) in types.iter().enumerate() {
        for child in ty.fields().filter_map(|(_, field)| held(field)) {
            holders[child].push(id);
        }
    }
    for (id, ty) in types.iter_mut().enumerate() {
        // A field closes a cycle if its type holds this one in turn, however indirectly.
        let mut ancestors = HashSet::new();
        let mut pending = vec![id];
        while let Some(next) = pending.pop() {
            if ancestors.insert(next) {
                pending.extend(&holders[next]);
            }
        }
        for field in ty.fields_mut() {
            if held(field).is_some_and(|child| ancestors.contains(&child)) {
                field.boxed = true;
                // If it were required, no value could be finite, not even the default.
                field.presence = Presence::Optional;
            }
        }
    }
}

/// The type that a field holds with no list or map between.
fn held(field: &Field<'_>) -> Option<TypeId> {
    let mut layers = field.shape.layers();
    match layers.find(|layer| !matches!(layer, Shape::Nullable(_)))? {
        Shape::Named(id) => Some(*id),
        _ => None,
    }
}
