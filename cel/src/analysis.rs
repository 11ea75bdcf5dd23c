//! Which variables a program uses, and rewriting them.

use std::collections::{HashMap, HashSet};

use crate::Program;
use crate::error::Result;
use crate::syntax::{self, Mode, Name, Node, Selector};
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
pub(crate) fn references(program: &Program, only_required: bool) -> Vec<Reference> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    // Each node waits with the selections made on it, innermost last.
    let mut pending = vec![(&program.root, Vec::new())];
    while let Some((node, mut path)) = pending.pop() {
        let children: Vec<&Node> = match node {
            Node::Variable(index) => {
                path.reverse();
                let reference = Reference {
                    variable: program.variables[*index].clone(),
                    path,
                };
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
                match (step(&access.selector), &access.selector) {
                    (Some(step), _) => path.push(step),
                    (None, selector) => {
                        path.clear();
                        if let Selector::Index(computed) = selector {
                            pending.push((computed, Vec::new()));
                        }
                    }
                }
                pending.push((&access.operand, path));
                continue;
            }
            Node::Constant(_) | Node::Local(_) => continue,
            Node::List(items) => items.iter().map(|item| &item.node).collect(),
            Node::Map(entries) => entries
                .iter()
                .flat_map(|(key, item)| [key, &item.node])
                .collect(),
            Node::Logic { terms, .. } => terms.iter().collect(),
            Node::Not(operand) => vec![operand],
            Node::Conditional(operands) => operands.iter().collect(),
            Node::Equal { operands, .. }
            | Node::Fallback { operands, .. }
            | Node::Bind(_, operands) => operands.iter().collect(),
            Node::Call(call) => call.arguments.iter().collect(),
            Node::Loop(plan) => [&plan.range]
                .into_iter()
                .chain(&plan.filter)
                .chain([&plan.body])
                .collect(),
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

pub(crate) fn substitute(
    program: &Program,
    replacement: &mut dyn FnMut(&str) -> Option<String>,
) -> Result<String> {
    let source = program.source();
    let replacements: Vec<_> = program
        .variables()
        .map(|name| replacement(name).map(as_operand).transpose())
        .collect::<Result<_>>()?;
    let introduced: HashSet<&str> = replacements
        .iter()
        .flatten()
        .flat_map(|text| names_in(text))
        .collect();
    let mut taken: HashSet<String> = names_in(source)
        .chain(introduced.iter().copied())
        .map(Into::into)
        .collect();
    let mut renamed = HashMap::new();

    let (mut rewritten, mut copied) = (String::new(), 0);
    for (span, name) in syntax::name_spans(source).into_iter().zip(&program.names) {
        let written = &source[span.clone()];
        let text = match name {
            Name::Variable(index) => replacements[*index].as_ref(),
            Name::Local if introduced.contains(written) => Some(
                &*renamed
                    .entry(written)
                    .or_insert_with(|| fresh_name(written, &mut taken)),
            ),
            Name::Local | Name::Builtin => None,
        };
        if let Some(text) = text {
            rewritten.push_str(&source[copied..span.start]);
            // A leading dot may be all that parts the name from the `in` before it.
            if rewritten.ends_with("in") && written.starts_with('.') {
                rewritten.push(' ');
            }
            rewritten.push_str(text);
            copied = span.end;
        }
    }
    Ok(rewritten + &source[copied..])
}

fn names_in(source: &str) -> impl Iterator<Item = &str> {
    syntax::name_spans(source)
        .into_iter()
        .map(|span| &source[span])
}

fn fresh_name(base: &str, taken: &mut HashSet<String>) -> String {
    let mut name = format!("{base}_");
    while !taken.insert(name.clone()) {
        name.push('_');
    }
    name
}

/// An expression in a form that can take a name's place.
fn as_operand(expression: String) -> Result<String> {
    syntax::parse(&expression)?;
    Ok(match syntax::ends_in_comment(&expression) {
        true => format!("({expression}\n)"),
        false if syntax::is_primary(&expression) => expression,
        false => format!("({expression})"),
    })
}
