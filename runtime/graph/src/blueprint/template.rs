//! A template whose expressions are compiled.

use std::collections::BTreeMap;
use std::sync::Arc;

use crdsmith_cel::{Budget, Dialect, Program};
use crdsmith_schema::Step;
use serde_json::Value;

use super::print::{Names, print};
use crate::Error;
use crate::tree::Key;
use crate::tree::Tree;

#[derive(Clone)]
pub enum CompiledTemplate {
    Literal(Value),
    List(Vec<CompiledTemplate>),
    Map(BTreeMap<String, CompiledTemplate>),
    Formula(Arc<Program>),
}

impl CompiledTemplate {
    pub(crate) fn compile(tree: &Tree, names: &mut dyn Names) -> Result<Self, Error> {
        Self::compile_at(tree, names, &mut Vec::new())
    }

    /// `None` for a tree that reads anything.
    pub fn constant(tree: &Tree) -> Option<Self> {
        struct NoNames;
        impl Names for NoNames {
            fn variable(&mut self, _: Key) -> Result<String, String> {
                Err(String::new())
            }
        }
        Self::compile(tree, &mut NoNames).ok()
    }

    fn compile_at(tree: &Tree, names: &mut dyn Names, path: &mut Vec<Step>) -> Result<Self, Error> {
        let mut child = |step: Step, tree| {
            path.push(step);
            let body = Self::compile_at(tree, names, path);
            path.pop();
            body
        };
        Ok(match tree {
            Tree::Unset => Self::Literal(Value::Null),
            Tree::Literal(value) => Self::Literal(value.clone()),
            Tree::List(items) => Self::List(
                items
                    .iter()
                    .enumerate()
                    .map(|(index, item)| child(index.into(), item))
                    .collect::<Result<_, _>>()?,
            ),
            Tree::Map(entries) => {
                let compiled = entries
                    .iter()
                    .map(|(key, value)| Ok((key.clone(), child(key.as_str().into(), value)?)));
                Self::Map(compiled.collect::<Result<_, Error>>()?)
            }
            Tree::Expression(_) | Tree::Invalid(_) => {
                let compile = |cel: String| {
                    Program::compile_open(&cel, Dialect::Kro).map_err(|error| error.to_string())
                };
                let program = print(tree, names).and_then(compile);
                Self::formula(
                    program.map_err(|cause| Error::at(&path.iter().cloned().collect(), cause))?,
                )
            }
        })
    }

    /// One that reads nothing is worked out at once.
    fn formula(program: Program) -> Self {
        let constant = program
            .variables()
            .next()
            .is_none()
            .then(|| program.evaluate(|_| None, &mut Budget::default()));
        match constant {
            Some(Ok(value)) if !value.is_null() => Self::Literal(value),
            _ => Self::Formula(Arc::new(program)),
        }
    }

    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        self.expressions().into_iter().map(|(_, program)| program)
    }

    /// Each expression, with its place.
    pub fn expressions(&self) -> Vec<(crdsmith_schema::FieldPath, &Program)> {
        let (mut found, mut pending) = (
            Vec::new(),
            vec![(crdsmith_schema::FieldPath::default(), self)],
        );
        while let Some((path, body)) = pending.pop() {
            match body {
                Self::Literal(_) => {}
                Self::List(items) => pending.extend(
                    items
                        .iter()
                        .enumerate()
                        .rev()
                        .map(|(at, it)| (path.join(at), it)),
                ),
                Self::Map(fields) => pending.extend(
                    fields
                        .iter()
                        .rev()
                        .map(|(key, it)| (path.join(key.as_str()), it)),
                ),
                Self::Formula(program) => found.push((path, &**program)),
            }
        }
        found
    }

    /// Whether this is a condition that holds for no instance.
    pub fn is_never(&self) -> bool {
        matches!(self, Self::Literal(Value::Bool(false) | Value::Null))
    }

    /// The literal text at a path of keys.
    pub fn text_at(&self, path: &[&str]) -> Option<&str> {
        match self.text_or_cel_at(path)? {
            TextOrCel::Text(text) => Some(text),
            TextOrCel::Cel(_) => None,
        }
    }

    /// The literal text at a path of keys, or the CEL that gives it. Two that are equal have the same value.
    pub fn text_or_cel_at(&self, path: &[&str]) -> Option<TextOrCel<'_>> {
        match (self, path) {
            (Self::Literal(value), _) => path
                .iter()
                .fold(value, |value, key| &value[*key])
                .as_str()
                .map(TextOrCel::Text),
            (Self::Map(entries), [key, rest @ ..]) => entries.get(*key)?.text_or_cel_at(rest),
            (Self::Formula(program), []) => Some(TextOrCel::Cel(program.source())),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum TextOrCel<'a> {
    Text(&'a str),
    Cel(&'a str),
}
