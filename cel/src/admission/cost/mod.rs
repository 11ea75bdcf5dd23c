//! The server's estimate of the most that an expression can cost.
//!
//! The prices were measured on real servers, whose refusals state the factor by which a budget was
//! exceeded. `check/tests/validate/recorded/definitions/rules.tsv` keeps the measurements.

mod calls;
mod loops;
mod operand;
mod path;
mod size;

use crate::check::Types;
use crate::schema::Schema;
use crate::syntax::{Access, Item, Mode, Node, Selector, Tree};
use crate::types::Type;
use crate::value::Value;
use operand::Operand;
pub use operand::Unbounded;
use path::{Path, Step};
use size::{Contents, Size, sum};

const NEW_LIST: u64 = 10;
const NEW_MAP: u64 = 30;

/// More than a message can list.
const MAX_UNBOUNDED: usize = 16;

pub(super) fn estimate<'a>(
    tree: &Tree,
    types: &Types<'a>,
    root: &'a dyn Schema,
    minor: u32,
) -> (u64, Vec<Unbounded>) {
    let mut estimator = Estimator {
        types,
        root,
        minor,
        locals: Vec::new(),
        unbounded: Vec::new(),
    };
    (estimator.visit(&tree.root).cost, estimator.unbounded)
}

struct Estimator<'a, 't> {
    types: &'t Types<'a>,
    root: &'a dyn Schema,
    minor: u32,
    locals: Vec<Operand<'a>>,
    unbounded: Vec<Unbounded>,
}

impl<'a> Estimator<'a, '_> {
    fn visit(&mut self, node: &Node) -> Operand<'a> {
        let mut found = match node {
            // The server reads the name of a type as it reads a variable.
            Node::Variable(_) | Node::Constant(Value::Type(_)) => Operand {
                cost: 1,
                ..self.inside(&Operand::default(), Step::Element)
            },
            Node::Constant(value) => Operand::default().sized(Size::exactly(value.size() as u64)),
            Node::Local(distance) => return self.local(*distance, node),
            Node::Access(access) => self.access(access),
            Node::List(items) => self.list(items),
            Node::Map(entries) => self.map(entries),
            // No place that has these estimates costs.
            Node::Message(_) => Operand::default(),
            Node::Logic { terms, .. } => Operand::costing(self.cost_of(terms)),
            Node::Not(operand) => Operand::costing(self.visit(operand).cost.saturating_add(1)),
            Node::Conditional(operands) => self.conditional(operands),
            Node::Equal { negated, operands } => self.equal(*negated, operands),
            Node::Fallback { unwrap, operands } => Operand {
                label: if *unwrap { "orValue(...)" } else { "or(...)" }.to_owned(),
                ..Operand::costing(self.cost_of(&**operands).saturating_add(1))
            },
            Node::Call(call) => self.call(call),
            Node::Loop(plan) => self.comprehension(plan),
            Node::Bind(binder, operands) => self.bind(*binder, operands),
        };
        found.size = found.size.or(scalar_size(self.types.of(node)));
        found
    }

    fn cost_of(&mut self, nodes: &[Node]) -> u64 {
        sum(nodes.iter().map(|node| self.visit(node).cost))
    }

    /// The size of a value, for a price that depends on it.
    fn weigh(&mut self, operand: &Operand<'_>) -> u64 {
        if self.unbounded.len() < MAX_UNBOUNDED
            && let Some(unbounded) = operand.unbounded()
            && !self.unbounded.contains(&unbounded)
        {
            self.unbounded.push(unbounded);
        }
        operand.size().most
    }

    /// A value inside another, with the size that the schema gives it, and no cost.
    fn inside(&self, outer: &Operand<'a>, step: Step) -> Operand<'a> {
        self.at(outer.path.join(step))
    }

    fn at(&self, path: Path) -> Operand<'a> {
        let (origin, label) = path.follow(self.root);
        Operand {
            size: origin.size(),
            path,
            origin,
            label,
            ..Operand::default()
        }
    }

    fn local(&self, distance: usize, node: &Node) -> Operand<'a> {
        let declared = self.locals.iter().nth_back(distance);
        let declared = declared.cloned().unwrap_or_default();
        let mut found = self.at(declared.path);
        found.size = found
            .size
            .or(scalar_size(self.types.of(node)))
            .or(declared.size);
        if found.label.is_empty() {
            found.label = declared.label;
        }
        Operand { cost: 1, ..found }
    }

    fn access(&mut self, access: &Access) -> Operand<'a> {
        let outer = self.visit(&access.operand);
        let outer_type = self.types.of(&access.operand);
        let is_optional = access.mode == Mode::Optional;
        let (price, found) = match &access.selector {
            Selector::Field(_) if access.mode == Mode::Presence => (0, Operand::default()),
            Selector::Field(_) if is_optional => (1, Operand::default()),
            Selector::Field(field) => {
                let name = field.unescaped.as_deref().unwrap_or(&field.written);
                let is_typed = matches!(outer_type, Type::Object(_) | Type::Map(..));
                (
                    is_typed.into(),
                    self.inside(&outer, Step::Field(name.into())),
                )
            }
            Selector::Index(index) => {
                let (index, mut element) = (self.visit(index), Operand::default());
                if !is_optional && !matches!(outer_type, Type::Optional(_)) {
                    element = self.inside(&outer, Step::Element);
                    element.size = outer.contents.map(|inner| inner.values).or(element.size);
                }
                (index.cost.saturating_add(1), element)
            }
        };
        let cost = outer.cost.saturating_add(price);
        Operand { cost, ..found }
    }

    fn list(&mut self, items: &[Item]) -> Operand<'a> {
        let (mut cost, mut values) = (NEW_LIST, Size::NONE);
        for item in items {
            let item = self.visit(&item.node);
            cost = cost.saturating_add(item.cost);
            values = values.union(item.size());
        }
        Operand {
            contents: Some(Contents::of_list(values)),
            ..Operand::costing(cost).sized(Size::exactly(items.len() as u64))
        }
    }

    fn map(&mut self, entries: &[(Node, Item)]) -> Operand<'a> {
        let (mut cost, mut keys, mut values) = (NEW_MAP, Size::NONE, Size::NONE);
        for (key, item) in entries {
            let (key, value) = (self.visit(key), self.visit(&item.node));
            cost = sum([cost, key.cost, value.cost]);
            keys = keys.union(key.size());
            values = values.union(value.size());
        }
        Operand {
            contents: Some(Contents { keys, values }),
            ..Operand::costing(cost).sized(Size::exactly(entries.len() as u64))
        }
    }

    fn conditional(&mut self, operands: &[Node; 3]) -> Operand<'a> {
        let [test, then, otherwise] = operands.each_ref().map(|node| self.visit(node));
        Operand {
            cost: test.cost.saturating_add(then.cost.max(otherwise.cost)),
            size: Some(then.size().union(otherwise.size())),
            contents: Contents::union(then.contents, otherwise.contents),
            label: "... ? ... : ...".to_owned(),
            ..Operand::default()
        }
    }
}

fn scalar_size(of: &Type<'_>) -> Option<Size> {
    use Type::*;
    match of {
        Bool | Int | Uint | Double | Duration | Timestamp => Some(Size::exactly(1)),
        Optional(content) => scalar_size(content),
        _ => None,
    }
}
