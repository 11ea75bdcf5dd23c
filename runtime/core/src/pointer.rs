//! The types of fields that point at another object.

use crate::{Factory, Input};

/// A type that points at an object by its name, such as `RoleRef`, `ParentReference` or any CRD's
/// `issuerRef`. A setter for one takes a node of a graph.
///
/// Only the code that crdsmith generates implements this trait. Its hidden items may change.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a type that points at an object, so a node cannot be given for it",
    note = "give a field of the node, such as `node.name()`; for a built-in type, name the one in `refs`"
)]
pub trait ObjectPointer: Sized {
    /// Its factory.
    type Factory: Factory + Input<Self>;

    /// Those of its fields that identify the object.
    #[doc(hidden)]
    const FIELDS: &'static [&'static str];

    /// Those of them that are required.
    #[doc(hidden)]
    const REQUIRED: &'static [&'static str];
}
