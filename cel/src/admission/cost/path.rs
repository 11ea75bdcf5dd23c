//! The paths by which the server looks up the size of a value in the schema.

use std::cell::RefCell;
use std::rc::Rc;

use super::size::Size;
use crate::schema::{KEYS, MaxSize, Schema, Shape};

/// A step from a value to one inside it.
#[derive(Clone)]
pub(super) enum Step {
    Field(Rc<str>),
    Element,
    Key,
    Index,
}

/// The steps from a variable to a value. A literal or a result has none.
///
/// Paths share their steps as Go's slices do, which shows in the server's estimates: in
/// `self.rows.all(r, r.tags.all(t, t == r.name))` the path of `r.name` overwrites that of `r.tags`,
/// so the inner loop counts as many turns as the name has bytes.
#[derive(Clone, Default)]
pub(super) struct Path {
    shared: Rc<RefCell<Vec<Step>>>,
    length: usize,
}

impl Path {
    pub(super) fn join(&self, step: Step) -> Self {
        let mut joined = self.clone();
        // The room for steps doubles whenever it is used up.
        if self.length == 0 || self.length.is_power_of_two() {
            joined.shared = Rc::new(RefCell::new(self.shared.borrow().clone()));
        }
        let mut steps = joined.shared.borrow_mut();
        match steps.get_mut(self.length) {
            Some(overwritten) => *overwritten = step,
            None => steps.push(step),
        }
        drop(steps);
        joined.length += 1;
        joined
    }

    /// Where it leads, and its text. The server takes the first step for the name of a variable, so
    /// whatever is inside a result has the size of `self`, which is the `root`.
    pub(super) fn follow<'a>(&self, root: &'a dyn Schema) -> (Origin<'a>, String) {
        if self.length == 0 {
            return (Origin::Computed, String::new());
        }
        let (mut origin, mut text) = (Origin::Schema(root), "self".to_owned());
        for step in self.shared.borrow().iter().take(self.length).skip(1) {
            origin = origin.step(step);
            match step {
                Step::Field(name) => text.extend([".", name]),
                _ => text.push_str("[]"),
            }
        }
        (origin, text)
    }
}

/// Where a path leads.
#[derive(Clone, Copy, Default)]
pub(super) enum Origin<'a> {
    /// There is no path.
    #[default]
    Computed,
    Schema(&'a dyn Schema),
    /// The key of a map, which the server takes to be empty.
    Key,
    /// The steps lead out of the schema.
    Lost,
}

impl Origin<'_> {
    pub(super) fn step(self, step: &Step) -> Self {
        let Self::Schema(schema) = self else {
            return Self::Lost;
        };
        match (step, schema.shape()) {
            (Step::Field(name), _) => schema.property(name).map_or(Self::Lost, Self::Schema),
            (Step::Key, Shape::Map(_)) => schema.property(KEYS).map_or(Self::Key, Self::Schema),
            (
                Step::Element,
                Shape::List(items)
                | Shape::Set(items)
                | Shape::MapList { items, .. }
                | Shape::Map(items),
            ) => Self::Schema(items),
            _ => Self::Lost,
        }
    }

    pub(super) fn size(self) -> Option<Size> {
        match self {
            Self::Schema(schema) => {
                let (MaxSize::Declared(most) | MaxSize::Assumed(most)) = schema.max_size()?;
                Some(Size::up_to(most))
            }
            Self::Key => Some(Size::up_to(0)),
            Self::Computed | Self::Lost => None,
        }
    }
}
