//! What `#[derive(Referable)]` expands to, beyond what generated code uses too.
#![allow(missing_docs, reason = "public only to the derive's output")]

use serde::Serialize;
use serde_json::Value;

use crate::factory::Draft;
use crate::tree::Tree;
use crate::tree::{Expression, Selector};
use crate::{Input, Optional, Referable, Reference, Template};

fn select(whole: &Template, name: &str) -> Tree {
    let mut field = whole
        .tree
        .clone()
        .select_by(Selector::Field(name.to_owned()), Expression::SelectOptional);
    // serde writes `None` as a null.
    if matches!(field, Tree::Literal(Value::Null)) {
        field = Tree::Unset;
    }
    field
}

pub fn optional_field<T: Referable>(whole: &Template, name: &str) -> Optional<T> {
    Optional::of(select(whole, name))
}

pub fn defaulted_field<R: Reference>(whole: &Template, name: &str, default: &impl Serialize) -> R {
    let field = select(whole, name);
    let default = || Tree::serialize(default);
    (if field.may_be_unset() {
        field.or(default())
    } else {
        field
    })
    .into_reference()
}

pub fn flatten<T>(mut draft: Draft, value: impl Input<T>) -> Draft {
    let mut fields = Tree::of(value);
    fields.open();
    match fields {
        Tree::Map(fields) => fields
            .into_iter()
            .for_each(|(key, value)| draft.0.set(&[key.as_str().into()], value)),
        Tree::Unset => {}
        _ => {
            draft.0 =
                Tree::invalid("a flattened field takes a factory or a literal, not a reference")
        }
    }
    draft
}

/// A derived type, whose JSON may hold nulls that only stand for `None`.
pub fn literal<T: Referable + Serialize>(value: &T) -> Template<T> {
    let json = serde_json::to_value(value).map(|mut json| {
        T::drop_nones(&mut json);
        json
    });
    Tree::from_json(json).typed()
}

/// For a field that holds `T`s inside so many lists or maps.
pub fn drop_nones<T: Referable>(whole: &mut Value, name: &str, depth: usize) {
    fn within<T: Referable>(value: &mut Value, depth: usize) {
        match (value, depth.checked_sub(1)) {
            (Value::Array(items), Some(depth)) => {
                items.iter_mut().for_each(|item| within::<T>(item, depth))
            }
            (Value::Object(entries), Some(depth)) => entries
                .values_mut()
                .for_each(|item| within::<T>(item, depth)),
            (value, _) => T::drop_nones(value),
        }
    }
    let Some(fields) = whole.as_object_mut() else {
        return;
    };
    match fields.get_mut(name) {
        Some(Value::Null) => _ = fields.remove(name),
        Some(field) => within::<T>(field, depth),
        None => {}
    }
}
