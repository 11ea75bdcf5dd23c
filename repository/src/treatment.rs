//! The last steps between a manifest and the cluster: decryption and substitution.

use std::sync::Arc;

use serde_json::Value;

use crate::flux::Variables;
use crate::prepared::{Extent, Prepared};
use crate::sops;

/// What happens to the objects of a file on their way to the cluster.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Treatment {
    pub(crate) variables: Option<Arc<Variables>>,
    pub(crate) extent: Extent,
}

impl Treatment {
    /// Turns a document into the object that the cluster would get.
    pub fn prepare(&self, object: &mut Value) -> Prepared {
        let mut prepared = Prepared {
            extent: self.extent,
            ..Prepared::default()
        };
        if self.extent == Extent::Patch {
            drop_directives(object);
        }
        sops::open(object, &mut prepared);
        if let Some(variables) = &self.variables {
            variables.substitute(object, &mut prepared);
        }
        prepared
    }
}

/// Leaves of a patch the fields that it sets. A null deletes a field, and `$patch` and its like say
/// how to merge.
fn drop_directives(patch: &mut Value) {
    match patch {
        Value::Object(fields) => {
            fields.retain(|key, value| !key.starts_with('$') && !value.is_null());
            fields.values_mut().for_each(drop_directives);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_directives),
        _ => {}
    }
}
