//! The links in doc comments that lead from a type or a field to its constructor, and back.

use super::markdown::code;
use super::scope::{Scope, Submodule};
use crate::ident;
use crate::model::{Shape, TypeId};

/// A link to a struct's constructor, labelled as its version's module has it.
pub(super) fn constructor(scope: &Scope<'_>, id: TypeId) -> String {
    let function = format!("{}()", scope.constructor(id));
    let is_exported = scope.exports_constructor(id);
    let label = if is_exported {
        function.clone()
    } else {
        format!("factories::{function}")
    };
    let is_defined_here = scope.names.homes[id] == scope.module;
    // rustdoc warns of a target that the label already leads to.
    match scope.submodule {
        None => format!("[`{label}`]"),
        Some(Submodule::Factories) if is_exported && is_defined_here => format!("[`{label}`]"),
        Some(_) => format!("[`{label}`](super::{label})"),
    }
}

/// The same, and then the core types' constructors that do as well.
pub(super) fn constructors(scope: &Scope<'_>, id: TypeId) -> String {
    let own = constructor(scope, id);
    let embeds = scope.names.records[id].embeds.iter();
    let core: Vec<String> = embeds
        .map(|name| code(&format!("{}()", ident::snake(name))))
        .collect();
    if core.is_empty() {
        return own;
    }
    format!("{own}, or crdsmith-kubernetes' {}", core.join(" or "))
}

/// What starts a value of this shape, as the end of a sentence, if that takes a constructor.
pub(super) fn start(scope: &Scope<'_>, shape: &Shape) -> Option<String> {
    let id = shape.named().filter(|&id| scope.types[id].is_struct())?;
    let is_collection = |layer| matches!(layer, &Shape::List(_) | &Shape::Map(_));
    let which = if shape.layers().any(is_collection) {
        "each"
    } else {
        "one"
    };
    Some(format!("{which} with {}", constructors(scope, id)))
}

/// A link from `factories` or `refs` to a data type, or just its name if that is JSON.
pub(super) fn data(scope: &Scope<'_>, id: TypeId) -> String {
    let name = scope.local(id);
    if scope.has_data_type(id) {
        format!("[`{name}`](super::{name})")
    } else {
        code(name)
    }
}

/// A link from `factories` to a setter.
pub(super) fn setter(scope: &Scope<'_>, owner: TypeId, method: &str) -> String {
    format!("[`{}::{method}()`]", scope.local(owner))
}
