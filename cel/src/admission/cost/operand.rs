//! What the estimate knows of a value: its cost, its size, and where in the schema it comes from.

use super::path::{Origin, Path};
use super::size::{Contents, Size};
use crate::schema::{MaxSize, Shape};

/// A value whose size the estimate of a cost had to assume.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unbounded {
    /// Its schema lacks a limit.
    Field {
        /// Such as `self.ports[].name`.
        path: String,
        /// `maxItems`, `maxLength` or `maxProperties`.
        keyword: &'static str,
    },
    /// The server does not follow its size, whatever the schema says. This holds a short
    /// description, such as `string(...)`.
    Computed(String),
}

#[derive(Clone, Default)]
pub(super) struct Operand<'a> {
    pub(super) cost: u64,
    pub(super) size: Option<Size>,
    pub(super) contents: Option<Contents>,
    pub(super) path: Path,
    /// Where the path led when the size was looked up.
    pub(super) origin: Origin<'a>,
    /// What messages call it. For a value with a schema, this is its path.
    pub(super) label: String,
}

impl Operand<'_> {
    pub(super) fn costing(cost: u64) -> Self {
        Self {
            cost,
            ..Self::default()
        }
    }

    pub(super) fn sized(self, size: Size) -> Self {
        let size = Some(size);
        Self { size, ..self }
    }

    pub(super) fn size(&self) -> Size {
        self.size.unwrap_or(Size::UNKNOWN)
    }

    /// Why its size has no limit, if it has none.
    pub(super) fn unbounded(&self) -> Option<Unbounded> {
        if let Origin::Schema(schema) = self.origin
            && let Some(MaxSize::Assumed(_)) = schema.max_size()
        {
            let keyword = match schema.shape() {
                Shape::List(_) | Shape::Set(_) | Shape::MapList { .. } => "maxItems",
                Shape::Map(_) => "maxProperties",
                _ => "maxLength",
            };
            let path = self.label.clone();
            return Some(Unbounded::Field { path, keyword });
        }
        let is_unknown = self.size().most == u64::MAX && !self.label.is_empty();
        is_unknown.then(|| Unbounded::Computed(self.label.clone()))
    }
}
