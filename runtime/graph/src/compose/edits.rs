//! The edits of an overlay, on templates in which any part may be a reference.

use crdsmith_runtime_core::tree::{Expression, Selector, Tree};
use crdsmith_schema::{FieldPath, Step};
use serde_json::Value;

use crate::error::{Error, ErrorExt, Result};

#[derive(Clone)]
pub(super) struct Edit {
    pub(super) operation: Operation,
    /// A JSON path, or the name of an environment variable.
    pub(super) target: String,
    pub(super) value: Tree,
}

#[derive(Clone, Copy)]
pub(super) enum Operation {
    Set,
    Merge,
    Append,
    Env,
}

impl Edit {
    pub(super) fn apply(&self, object: &mut Tree) -> Result<()> {
        let path = match self.operation {
            Operation::Env => {
                containers_path(object).ok_or_else(|| Error::definition("it has no containers"))?
            }
            _ => self
                .target
                .parse::<FieldPath>()
                .map_err(|error| Error::definition(error.cause()).with_source(error))?,
        };
        let new = match (self.operation, at(object, &path), self.value.clone()) {
            (Operation::Set, _, new) => new,
            (Operation::Merge, Tree::Expression(_), Tree::Expression(_)) => unmergeable(),
            (Operation::Merge, old, new) => merged(old, new),
            (Operation::Append, list, item) => appended(list, item),
            (Operation::Env, mut containers, value) => {
                if let Tree::List(containers) = &mut containers {
                    for container in containers {
                        set_variable(container, &self.target, &value);
                    }
                }
                containers
            }
        };
        object.set(&path, new);
        Ok(())
    }
}

fn at(tree: &Tree, path: &[Step]) -> Tree {
    let mut found = path.iter().fold(tree.clone(), |tree, step| match step {
        Step::Key(key) => tree.select(Selector::Field(key.clone())),
        Step::Index(index) => tree.select(Selector::Index(*index)),
    });
    found.open();
    found
}

/// Where a Deployment or its like, a CronJob or a Pod has its containers.
pub(super) fn containers_path(object: &Tree) -> Option<FieldPath> {
    const POD_SPECS: [&[&str]; 3] = [
        &["spec", "template", "spec"],
        &["spec", "jobTemplate", "spec", "template", "spec"],
        &["spec"],
    ];
    let paths = POD_SPECS.map(|spec| FieldPath::from_iter(spec.iter().copied()).join("containers"));
    paths
        .into_iter()
        .find(|path| matches!(at(object, path), Tree::List(_)))
}

/// CEL's `merge` goes only one level deep, so each deeper level is merged by itself.
fn merged(mut old: Tree, mut new: Tree) -> Tree {
    old.open();
    if !matches!(new, Tree::Literal(Value::Null)) {
        new.open();
    }
    match (old, new) {
        (Tree::Map(mut old), Tree::Map(new)) => {
            for (key, value) in new {
                let value = merged(old.remove(&key).unwrap_or_default(), value);
                old.insert(key, value);
            }
            Tree::Map(old)
        }
        (old @ Tree::Expression(_), Tree::Map(new)) => {
            let old = or_else(old, Tree::map([]));
            let new = Tree::map(new.into_iter().map(|(key, value)| {
                let inner = Expression::SelectOptional(old.clone(), Selector::Key(key.clone()));
                (key, merged(inner.into(), value))
            }));
            call_merge(old, new)
        }
        (Tree::Map(old), new @ Tree::Expression(_)) => {
            let is_map = |tree| matches!(tree, &Tree::Map(_) | Tree::Literal(Value::Object(_)));
            if old.values().any(is_map) {
                return unmergeable();
            }
            call_merge(Tree::Map(old), or_else(new, Tree::map([])))
        }
        (old, new) => or_else(new, old),
    }
}

fn call_merge(target: Tree, new: Tree) -> Tree {
    Tree::from(Expression::Method {
        target,
        name: "merge",
        arguments: vec![new],
    })
}

fn unmergeable() -> Tree {
    let error = Error::definition("an overlay cannot merge a reference here at every depth");
    Tree::Invalid(error.with_help("write out its keys, or use `set`"))
}

fn appended(list: Tree, item: Tree) -> Tree {
    match list {
        Tree::Unset => Tree::list([item]),
        Tree::List(items) => Tree::list(items.into_iter().chain([item])),
        Tree::Expression(_) => {
            Expression::Infix(or_else(list, Tree::list([])), "+", Tree::list([item])).into()
        }
        _ => Tree::invalid("an overlay appends to it, but it is not a list"),
    }
}

fn or_else(tree: Tree, fallback: Tree) -> Tree {
    if tree.may_be_unset() {
        tree.or(fallback)
    } else {
        tree
    }
}

fn set_variable(container: &mut Tree, name: &str, value: &Tree) {
    let path = ["env".into()];
    let mut env = at(container, &path);
    // It keeps its position, since later variables may be made from it.
    if let Tree::List(all) = &mut env
        && let Some(old) = all.iter_mut().find(|old| variable_name(old) == Some(name))
    {
        *old = variable(name, value, old.clone());
    } else {
        env = appended(env, variable(name, value, Tree::Unset));
    }
    container.set(&path, env);
}

/// An entry of `env`, which stays the `old` one if `value` is unset.
fn variable(name: &str, value: &Tree, old: Tree) -> Tree {
    if value.is_unset() {
        return old;
    }
    let new = Tree::map([
        ("name".to_owned(), Tree::Literal(name.into())),
        ("value".to_owned(), value.clone().unwrapped()),
    ]);
    if !value.may_be_unset() {
        return new;
    }
    Tree::from(Expression::Conditional {
        condition: value.is_set(),
        then: new,
        otherwise: old,
    })
}

fn variable_name(variable: &Tree) -> Option<&str> {
    match variable.expression() {
        Some(Expression::Conditional { then, .. }) => variable_name(then),
        _ => variable.text_at(&["name"]),
    }
}
