//! A run's objects as a tree, each under the last thing that it waits for.

use std::collections::HashMap;

use crdsmith_runtime::deploy::{Action, Event, Progress};
use crdsmith_schema::printable;

/// A long chain would otherwise run off the screen.
const MAX_INDENT: usize = 8;

#[derive(Default)]
pub(super) struct Tree {
    nodes: Vec<Node>,
    roots: Vec<usize>,
    /// By instance and id.
    indices: HashMap<(String, String), usize>,
}

#[derive(Default)]
struct Node {
    children: Vec<usize>,
    /// The node itself, until it has objects.
    own: Option<Row>,
    objects: Vec<Row>,
    by_subject: HashMap<String, usize>,
}

struct Row {
    subject: String,
    action: Option<Action>,
    progress: Progress,
}

impl Row {
    fn is_done(&self) -> bool {
        matches!(
            self.progress,
            Progress::Ready | Progress::Skipped | Progress::Did(_) | Progress::Restored
        )
    }

    fn line(&self) -> String {
        let mark = match self.progress {
            Progress::Queued { .. } => '·',
            Progress::Failed { .. } => '✗',
            _ if self.is_done() => '✓',
            _ => '…',
        };
        let action = self
            .action
            .map(Progress::Did)
            .filter(|did| *did != self.progress)
            .map(|did| format!("{did}, "));
        format!(
            "{mark} {}  {}{}",
            printable(&self.subject),
            action.unwrap_or_default(),
            self.progress
        )
    }

    /// Which rows to show first when not all fit.
    fn urgency(&self) -> u8 {
        match self.progress {
            Progress::Failed { .. } => 0,
            Progress::Waiting { .. } => 1,
            Progress::Queued { .. } => 2,
            _ => 3,
        }
    }
}

impl Tree {
    pub(super) fn take(
        &mut self,
        Event {
            instance,
            node,
            object,
            subject,
            progress,
            ..
        }: Event,
    ) {
        let index = self
            .indices
            .get(&(instance.clone(), node.clone()))
            .copied()
            .unwrap_or_else(|| {
                let after = if let Progress::Queued { after, .. } = &progress {
                    &after[..]
                } else {
                    &[]
                };
                let parent = after
                    .iter()
                    .filter_map(|id| self.indices.get(&(instance.clone(), id.clone())))
                    .max()
                    .copied();
                let index = self.nodes.len();
                parent
                    .map_or(&mut self.roots, |parent| &mut self.nodes[parent].children)
                    .push(index);
                self.nodes.push(Node::default());
                self.indices.insert((instance, node), index);
                index
            });
        let node = &mut self.nodes[index];
        let action = if let Progress::Did(action) = progress {
            Some(action)
        } else {
            None
        };
        let row = Row {
            subject,
            action,
            progress,
        };
        match object.map(|_| {
            *node
                .by_subject
                .entry(row.subject.clone())
                .or_insert(node.objects.len())
        }) {
            None => node.own = Some(row),
            Some(known) if known < node.objects.len() => {
                node.objects[known] = Row {
                    action: action.or(node.objects[known].action),
                    ..row
                };
            }
            Some(_) => node.objects.push(row),
        }
    }

    /// At most `height` lines, and then a count.
    pub(super) fn lines(&self, height: usize) -> Vec<String> {
        let mut rows = Vec::new();
        let mut pending: Vec<_> = self.roots.iter().rev().map(|&root| (root, 0)).collect();
        while let Some((index, depth)) = pending.pop() {
            let node = &self.nodes[index];
            rows.extend(
                node.own
                    .iter()
                    .filter(|_| node.objects.is_empty())
                    .chain(&node.objects)
                    .map(|row| (row, depth)),
            );
            pending.extend(
                node.children
                    .iter()
                    .rev()
                    .map(|&child| (child, MAX_INDENT.min(depth + 1))),
            );
        }
        let mut shown: Vec<usize> = (0..rows.len()).collect();
        shown.sort_by_key(|&index| rows[index].0.urgency());
        shown.truncate(height);
        shown.sort_unstable();
        let line = |&index: &usize| match rows[index] {
            (row, 0) => row.line(),
            (row, depth) => format!("{}└ {}", "  ".repeat(depth - 1), row.line()),
        };
        let done = rows.iter().filter(|(row, _)| row.is_done()).count();
        shown
            .iter()
            .map(line)
            .chain((!rows.is_empty()).then(|| format!("{done} of {} done", rows.len())))
            .collect()
    }
}
