//! Shows a run's events on standard error: as a live tree in a terminal, and as plain lines elsewhere.

use std::collections::HashSet;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use console::Term;
use crdsmith_runtime::Deployer;
use crdsmith_runtime::deploy::{Action, Event, Events, Progress};
use futures::{FutureExt, StreamExt};
use indicatif::{ProgressBar, ProgressStyle};

use super::tree::Tree;
use crate::output;

const FRAME: Duration = Duration::from_millis(100);
const BATCH: usize = 1000;

/// The `heading` says what is done, and on which cluster.
pub(crate) async fn with_progress<T>(
    heading: String,
    mut deployer: Deployer,
    work: impl AsyncFnOnce(Deployer) -> T,
) -> T {
    let events = deployer.events();
    let is_live = io::stderr().is_terminal() && !console::is_dumb();
    let display = if is_live {
        draw_tree(events).boxed()
    } else {
        write_lines(events).boxed()
    };
    // On a thread of its own, since a write blocks while nobody reads, and the lock must still be renewed.
    let display = tokio::task::spawn_blocking(|| {
        output::note(heading);
        tokio::runtime::Handle::current().block_on(display);
    });
    let result = work(deployer).await;
    // The stream has ended with the deployer. A display that failed must not cost the result.
    let _ = display.await;
    result
}

/// Leaves out what the results will say anyway.
async fn write_lines(events: Events) {
    let (mut batches, mut waiting) = (events.ready_chunks(BATCH), HashSet::new());
    while let Some(batch) = batches.next().await {
        let is_news = |event: &Event| match &event.progress {
            Progress::Queued { .. }
            | Progress::Did(Action::Unchanged | Action::Retain)
            | Progress::Skipped => false,
            Progress::Ready => waiting.remove(&event.subject) && !event.node.is_empty(),
            Progress::Waiting { .. } => {
                waiting.insert(event.subject.clone());
                true
            }
            _ => true,
        };
        let lines: String = batch
            .into_iter()
            .filter(is_news)
            .map(|event| format!("{event}\n"))
            .collect();
        let _ = io::stderr().write_all(lines.as_bytes());
    }
}

async fn draw_tree(mut events: Events) {
    let (terminal, mut tree) = (Term::stderr(), Tree::default());
    let display = ProgressBar::new_spinner().with_style(
        ProgressStyle::with_template("{msg}").unwrap_or_else(|_| ProgressStyle::default_spinner()),
    );
    let mut frames = tokio::time::interval(FRAME);
    loop {
        tokio::select! {
            event = events.next() => match event {
                // These stay on the screen when the tree has gone.
                Some(event @ Event { progress: Progress::Warning { .. } | Progress::Note { .. }, .. }) => display.println(event.to_string()),
                Some(event) => tree.take(event),
                None => return display.finish_and_clear(),
            },
            _ = frames.tick() => {
                let (height, width) = terminal.size();
                let lines = tree.lines(usize::from(height).saturating_sub(2));
                let fitted: Vec<_> = lines.iter().map(|line| console::truncate_str(line, usize::from(width).saturating_sub(1), "…")).collect();
                display.set_message(fitted.join("\n"));
            }
        }
    }
}
