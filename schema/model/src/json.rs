//! Lenient access to JSON, for readers to which a missing or mistyped value means the same as an
//! empty one.
//!
//! ```
//! use crdsmith_schema::json::{entries, items, text};
//!
//! let pod = serde_json::json!({"kind": "Pod"});
//! assert_eq!(text(&pod["kind"]), "Pod");
//! assert_eq!(text(&pod["metadata"]["name"]), "");
//! assert!(items(&pod["spec"]["containers"]).is_empty());
//! assert_eq!(entries(&pod["metadata"]["labels"]).count(), 0);
//! ```

use serde_json::Value;

/// The text of a string. Any other value gives the empty string.
#[inline]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The items of a list. Any other value has none.
#[inline]
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The keys and values of a mapping. Any other value has none.
#[inline]
pub fn entries(value: &Value) -> impl DoubleEndedIterator<Item = (&String, &Value)> + Clone {
    value.as_object().into_iter().flatten()
}
