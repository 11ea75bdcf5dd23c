//! The prices of macros. The server prices the loop that each one stands for.

use super::calls::sorting;
use super::operand::Operand;
use super::path::Step;
use super::size::{Contents, Size, sum};
use super::{Estimator, NEW_LIST, NEW_MAP};
use crate::syntax::{Binder, Fold, Loop, Node, Selector};
use crate::types::Type;

/// The turn of a loop that adds one item to a list.
const APPEND: u64 = NEW_LIST + 2;

impl<'a> Estimator<'a, '_> {
    pub(super) fn comprehension(&mut self, plan: &Loop) -> Operand<'a> {
        let mut range = self.visit(&plan.range);
        let outer = self.locals.len();
        self.declare(plan, &range);
        let filter = plan.filter.as_ref().map_or(0, |test| self.visit(test).cost);
        let body = self.visit(&plan.body);
        self.locals.truncate(outer);
        // The server looks up the size of a named range only now, when the body may have changed
        // its path.
        match &plan.range {
            Node::Local(distance) => range = self.local(*distance, &plan.range),
            Node::Access(access) if matches!(access.selector, Selector::Field(_)) => {
                range = Operand {
                    cost: range.cost,
                    ..self.at(range.path)
                };
            }
            _ => {}
        }
        let turns = self.weigh(&range);

        let (once, each_turn) = match plan.fold {
            Fold::All => (1, 3),
            Fold::Exists => (1, 4),
            Fold::ExistsOne => (2, 2),
            Fold::List => (NEW_LIST + 1, APPEND),
            Fold::Map => (NEW_MAP + 1, 3),
            Fold::MapEntries => (NEW_MAP + 1, 2),
            Fold::SortBy => {
                let sorting = sorting(turns, self.types.of(&plan.body));
                (sorting.saturating_add(2 * NEW_LIST + 3), APPEND)
            }
        };
        let all_turns = turns.saturating_mul(sum([each_turn, filter, body.cost]));
        let result = Operand::costing(sum([range.cost, once, all_turns]));
        match plan.fold {
            Fold::All | Fold::Exists | Fold::ExistsOne => result,
            Fold::List => Operand {
                contents: Some(Contents::of_list(body.size())),
                ..result.sized(range.size())
            },
            Fold::Map | Fold::MapEntries => result.sized(range.size()),
            Fold::SortBy => result.sized(Size::up_to(turns.saturating_mul(turns))),
        }
    }

    fn declare(&mut self, plan: &Loop, range: &Operand<'a>) {
        let is_list = matches!(self.types.of(&plan.range), Type::List(_));
        if plan.pairs || !is_list {
            let mut key = self.inside(range, if is_list { Step::Index } else { Step::Key });
            key.size = range.contents.map(|contents| contents.keys);
            self.locals.push(key);
        }
        if plan.pairs || is_list {
            let mut element = self.inside(range, Step::Element);
            element.size = range.contents.map(|contents| contents.values);
            self.locals.push(element);
        }
    }

    pub(super) fn bind(&mut self, binder: Binder, [value, body]: &[Node; 2]) -> Operand<'a> {
        let value = self.visit(value);
        let once = value.cost;
        self.locals.push(match binder {
            Binder::Bind => value,
            Binder::OptMap | Binder::OptFlatMap => Operand {
                label: "the value of an optional".to_owned(),
                ..Operand::default()
            },
        });
        let body = self.visit(body);
        self.locals.pop();
        let cost = sum([once, NEW_LIST, body.cost]);
        // The other two read their receiver twice: to test it, and to take its value.
        match binder {
            Binder::Bind => Operand {
                size: body.size,
                ..Operand::costing(cost)
            },
            Binder::OptMap => Operand::costing(sum([cost, once, 3])),
            Binder::OptFlatMap => Operand::costing(sum([cost, once, 2])),
        }
    }
}
