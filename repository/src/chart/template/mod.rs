//! Reads a Go template far enough to tell its actions from its YAML. It runs nothing.

mod actions;
mod outline;
mod reads;

use std::ops::Range;

pub(super) use self::actions::Action;
pub(super) use self::outline::Line;
pub(super) use self::reads::Read;

pub(super) struct Template {
    pub(super) actions: Vec<Action>,
    /// The lines that start with a key or an item of a list.
    pub(super) lines: Vec<Line>,
    /// The named templates that it defines, each from its `define` to its `end`.
    pub(super) definitions: Vec<(String, Range<usize>)>,
}

impl Template {
    pub(super) fn parse(text: &str) -> Self {
        let mut actions = actions::find(text);
        let definitions = reads::resolve(text, &mut actions);
        Self {
            lines: outline::lines(text, &actions, &definitions),
            actions,
            definitions,
        }
    }

    /// The actions that start within some bytes.
    pub(super) fn actions_in(&self, bytes: &Range<usize>) -> &[Action] {
        let before = |offset| self.actions.partition_point(|it| it.bytes.start < offset);
        &self.actions[before(bytes.start)..before(bytes.end.max(bytes.start))]
    }

    pub(super) fn is_in_definition(&self, offset: usize) -> bool {
        let next = self.definitions.partition_point(|it| it.1.end <= offset);
        let next = self.definitions.get(next);
        next.is_some_and(|(_, bytes)| bytes.contains(&offset))
    }
}

/// A template that gives nothing, but still defines what this one does, on the same lines.
pub(super) fn only_definitions(text: &str) -> String {
    let mut kept = String::new();
    let mut done = 0;
    for (_, bytes) in Template::parse(text).definitions {
        kept.extend(text[done..bytes.start].matches('\n'));
        done = bytes.end;
        kept.push_str(&text[bytes]);
    }
    kept + "\n"
}
