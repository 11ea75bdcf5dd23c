//! Parallel work whose results arrive in order, in bounded memory.
//!
//! It has threads of its own because the work may wait for a kind that is being loaded on rayon's.

use std::num::NonZero;
use std::sync::{Mutex, mpsc};
use std::thread;

/// How many jobs each thread may be ahead of the first unfinished one.
const LEAD: usize = 4;

/// Runs `work` on every core, and gives the results to `take` in the order of the jobs, until that
/// fails.
pub(super) fn map<T, R: Send, E>(
    jobs: impl Iterator<Item = T> + Send,
    work: impl Fn(T) -> R + Sync,
    take: impl FnMut(R) -> Result<(), E>,
) -> Result<(), E> {
    let threads = thread::available_parallelism().map_or(1, NonZero::get);
    let (queue, queued) = mpsc::sync_channel(threads * LEAD);
    let jobs = &Mutex::new(jobs.fuse());
    let work = &work;
    thread::scope(move |scope| {
        for queue in std::iter::repeat_n(queue, threads) {
            scope.spawn(move || -> Option<()> {
                loop {
                    let (deliver, result) = mpsc::sync_channel(1);
                    // A job joins the queue while the lock is held, so the queue is in the jobs'
                    // order.
                    let mut jobs = jobs.lock().ok()?;
                    let job = jobs.next()?;
                    queue.send(result).ok()?;
                    drop(jobs);
                    deliver.send(work(job)).ok()?;
                }
            });
        }
        let mut results = queued.into_iter().map_while(|result| result.recv().ok());
        results.try_for_each(take)
    })
}
