//! What `#[derive(Referable)]` expands to, beyond what generated code uses too.
#![allow(missing_docs, reason = "public only to the derive's output")]

use serde::Serialize;

use crate::expr::{Expression, Selector};
use crate::factory::Draft;
use crate::template::Tree;
use crate::{Input, Optional, Referable, Reference, Template};

fn select(whole: &Template, name: &str) -> Tree {
    let mut field = whole.tree.clone().select_by(Selector::Field(name.to_owned()), Expression::SelectOptional);
    // serde writes `None` as a null.
    if matches!(field, Tree::Literal(serde_json::Value::Null)) {
        field = Tree::Unset;
    }
    field
}

pub fn optional_field<T: Referable>(whole: &Template, name: &str) -> Optional<T> {
    Optional::of(select(whole, name))
}

pub fn defaulted_field<R: Reference>(whole: &Template, name: &str, default: &impl Serialize) -> R {
    let field = select(whole, name);
    let default = || Tree::from_json(serde_json::to_value(default));
    R::from_template(if field.may_be_unset() { field.or(default()) } else { field }.typed())
}

pub fn flatten<T>(mut draft: Draft, value: impl Input<T>) -> Draft {
    let mut fields = Tree::of(value);
    fields.open();
    match fields {
        Tree::Map(fields) => fields.into_iter().for_each(|(key, value)| draft.0.set(&[key.as_str().into()], value)),
        Tree::Unset => {}
        _ => draft.0 = Tree::Fault("a flattened field takes a factory or a literal, not a reference".to_owned()),
    }
    draft
}
