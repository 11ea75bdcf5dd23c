//! Which variables a program uses, and which of their fields.

use std::collections::HashSet;

use crate::syntax::{Mode, Node, Selector, Tree};
use crate::value::Value;

/// A use of a variable, with the selections that follow it up to the first computed one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Reference {
    /// The variable's name.
    pub variable: String,
    /// The selections, outermost first. Optional ones and those under `has` count too.
    pub path: Vec<Step>,
}

/// One selection in a [`Reference`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Step {
    /// A field or a key, by its JSON name: `a__dash__b` and `["a-b"]` both give `a-b`.
    Field(String),
    /// A position in a list.
    Index(usize),
}

/// With `only_required`, it passes over all that an evaluation may skip, or may find unset.
pub(crate) fn find(tree: &Tree, only_required: bool) -> Vec<Reference> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    // Each node waits with the selections made on it, innermost last.
    let mut pending = vec![(&tree.root, Vec::new())];
    while let Some((node, mut path)) = pending.pop() {
        let children: Vec<&Node> = match node {
            Node::Variable(index) => {
                path.reverse();
                let variable = tree.variables[*index].clone();
                let reference = Reference { variable, path };
                if seen.insert(reference.clone()) {
                    found.push(reference);
                }
                continue;
            }
            Node::Access(access) if only_required && access.mode != Mode::Required => {
                vec![&access.operand]
            }
            Node::Logic { .. } | Node::Bind(..) if only_required => continue,
            Node::Conditional(operands) if only_required => vec![&operands[0]],
            Node::Fallback { operands, .. } if only_required => vec![&operands[0]],
            Node::Loop(plan) if only_required => vec![&plan.range],
            Node::Access(access) => {
                if let Some(step) = step(&access.selector) {
                    path.push(step);
                } else if let Selector::Index(computed) = &access.selector {
                    path.clear();
                    pending.push((computed, Vec::new()));
                }
                pending.push((&access.operand, path));
                continue;
            }
            _ => node.children(),
        };
        pending.extend(children.into_iter().rev().map(|child| (child, Vec::new())));
    }
    found
}

fn step(selector: &Selector) -> Option<Step> {
    match selector {
        Selector::Field(field) => Some(Step::Field(
            field.unescaped.as_ref().unwrap_or(&field.written).clone(),
        )),
        Selector::Index(Node::Constant(Value::String(key))) => Some(Step::Field(key.to_string())),
        Selector::Index(Node::Constant(index)) => index.whole()?.try_into().ok().map(Step::Index),
        Selector::Index(_) => None,
    }
}
