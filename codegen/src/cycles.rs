//! Boxes the fields by which a struct holds itself. Only OpenAPI documents have any.

use std::collections::HashMap;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use crate::model::{Field, Origin, Presence, Shape, Type, TypeId};

pub(crate) fn break_cycles(types: &mut [Type<'_>]) {
    if types.iter().all(|one| one.origin != Origin::Definition) {
        return;
    }
    let edges = types.iter().enumerate().flat_map(|(id, one)| {
        one.fields()
            .filter_map(move |(_, field)| Some((id, held(field)?)))
    });
    let components = kosaraju_scc(&DiGraph::<(), (), usize>::from_edges(edges));
    let numbered = components
        .iter()
        .enumerate()
        .flat_map(|(number, nodes)| nodes.iter().map(move |node| (node.index(), number)));
    let component: HashMap<TypeId, usize> = numbered.collect();
    for (id, one) in types.iter_mut().enumerate() {
        for field in one.fields_mut().filter(|field| {
            held(field).is_some_and(|held| component.get(&held) == component.get(&id))
        }) {
            field.boxed = true;
            // Were it required, no value could be finite, the default included.
            field.presence = Presence::Optional;
        }
    }
}

/// The type that a field holds with no list or map between.
fn held(field: &Field<'_>) -> Option<TypeId> {
    let is_direct = field
        .shape
        .layers()
        .all(|layer| matches!(layer, Shape::Named(_) | Shape::Nullable(_)));
    field.shape.named().filter(|_| is_direct)
}
